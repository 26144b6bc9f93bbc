/* The least that a launch from Lua can cost: a binding written by hand for saxpy alone. It reads
   its values and checks the context, but converts, checks and orders nothing. */
#include <lauxlib.h>

#include "platform/device.h"

typedef struct bare_kernel {
  const cu_device *device;
  CUfunction function;
} bare_kernel;

static int launch(lua_State *L) {
  const bare_kernel *kernel = lua_touserdata(L, 1);
  const cu_driver *driver = kernel->device->driver;
  CUlaunchConfig config = {
      (unsigned)lua_tointeger(L, 2), 1, 1, (unsigned)lua_tointeger(L, 3), 1, 1, 0, NULL, NULL, 0};
  float a = (float)lua_tonumber(L, 4);
  int n = (int)lua_tointeger(L, 7);
  void *parameters[] = {&a, lua_touserdata(L, 5), lua_touserdata(L, 6), &n};
  CUcontext context;
  if (driver->cuCtxGetCurrent(&context) ||
      driver->cuLaunchKernelEx(&config, kernel->function, parameters, NULL))
    return luaL_error(L, "the launch failed");
  return 0;
}

static int contents(lua_State *L) {
  const cu_driver *driver = cu_default_device()->driver;
  char bytes[256 * sizeof(float)];
  if (driver->cuMemcpyDtoHAsync(bytes, *(CUdeviceptr *)lua_touserdata(L, 1), sizeof bytes, NULL) ||
      driver->cuStreamSynchronize(NULL))
    return luaL_error(L, "the copy failed");
  lua_pushlstring(L, bytes, sizeof bytes);
  return 1;
}

/* Takes the function's handle and two addresses. Gives a kernel, two arrays, and their reader. */
int bare_binding_open(lua_State *L) {
  bare_kernel *kernel = lua_newuserdatauv(L, sizeof *kernel, 0);
  *kernel = (bare_kernel){cu_default_device(), (CUfunction)luaL_checkinteger(L, 1)};
  luaL_newlib(L, ((luaL_Reg[]){{"__call", launch}, {NULL, NULL}}));
  lua_setmetatable(L, -2);
  for (int index = 2; index <= 3; index++)
    *(lua_Integer *)lua_newuserdatauv(L, sizeof(lua_Integer), 0) = luaL_checkinteger(L, index);
  lua_pushcfunction(L, contents);
  return 4;
}
