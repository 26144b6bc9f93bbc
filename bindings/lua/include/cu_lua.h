/* For a C program that embeds Lua 5.4. Link it with the module itself, cu.so, which also exports
   the whole of cu.h, so that the program and its scripts share one core. */
#ifndef CU_LUA_H
#define CU_LUA_H

#include "cu.h"

#ifdef __cplusplus
extern "C" {
#endif

#include <lua.h>

/* For luaL_requiref or package.preload. The module must be opened before the two below are used. */
CU_API int luaopen_cu(lua_State *L);

/* Pushes a handle with its own hold on the array. It raises if Lua has no memory left, and raises
   cu's latest error if `array` is NULL. */
CU_API void cu_lua_push_array(lua_State *L, cu_array *array);

/* The array at `index`, or an argument error as luaL_check* raises. It is borrowed from the handle,
   which a script may close, so cu_retain it before any more Lua code runs. */
CU_API cu_array *cu_lua_check_array(lua_State *L, int index);

#ifdef __cplusplus
}
#endif

#endif
