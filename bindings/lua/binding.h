/* What the files of the Lua binding share. */
#ifndef CU_LUA_BINDING_H
#define CU_LUA_BINDING_H

#include <lauxlib.h>

#include "cu_lua.h"
#include "script/class.h"
#include "script/keeper.h"

_Static_assert(sizeof(lua_Integer) == 8 && sizeof(lua_Number) == 8,
               "cu needs a Lua with 64-bit integers and floats, as it has by default");

/* One for each Lua state that has opened the module; a userdata in its registry. */
typedef struct cu_lua_state {
  lua_State *main_thread;
  int metatables[CU_CLASS_COUNT]; /* registry references, as are the next three */
  int record_metatable;
  int shared_handles; /* weak, by object: so that equal devices are one table key */
  int module;
  size_t weight;       /* of all handles */
  size_t least_weight; /* since the latest collection, as is the next */
  size_t new_handles;
  cu_keeper *keeper; /* NULL once the state is closing */
} cu_lua_state;

/* A value's `handle` is its index on the stack, which only grows until the call is unwound. */
typedef struct cu_lua_call {
  cu_call call;
  lua_State *L;
  cu_lua_state *state;
  int error_slot; /* holds what the script raised, if `raised` */
  bool raised;
  int spare; /* the index of a blank userdata for a new object, or 0 */
  bool made_handle;
  int spread_map, spread_pairs;   /* an argument whose pairs lie on the stack, or 0; and where */
  int first_result, result_count; /* of the latest function that the core called */
} cu_lua_call;

extern const cu_language cu_lua_language;

/* language.c */

/* Whether the stack has room for `count` more values; false with an error if it cannot. */
bool cu_lua_reserve(cu_lua_call *call, int count);
/* Lua must never raise through the core, so all that may allocate runs in here. `function` gets the
   top `count` values and then `data`, and leaves `results`. */
bool cu_lua_protect(cu_lua_call *call, lua_CFunction function, const void *data, int count,
                    int results);
void cu_lua_drop_returned(lua_State *L, cu_lua_state *state);

/* handle.c: the userdata that stands for one of the core's objects. */

typedef struct cu_lua_handle {
  uintptr_t seal;
  void *object; /* NULL once closed */
  size_t weight;
  cu_class_id class_id;
} cu_lua_handle;

/* No script can write a userdata's bytes, and no other library's will hold this by chance. Checking
   it takes half the time of checking the metatable. */
static inline uintptr_t cu_lua_seal(const cu_lua_handle *handle) {
  return (uintptr_t)&cu_lua_language ^ (uintptr_t)handle->object ^
         (uintptr_t)handle->class_id << 56;
}

/* NULL for any other value. */
static inline cu_lua_handle *cu_lua_to_handle(lua_State *L, int index) {
  cu_lua_handle *handle = lua_touserdata(L, index);
  bool fits = CU_USUALLY(handle) && CU_USUALLY(lua_rawlen(L, index) == sizeof *handle);
  return CU_USUALLY(fits && handle->seal == cu_lua_seal(handle)) ? handle : NULL;
}

/* Makes a handle of the blank userdata at that positive index. This allocates nothing. */
void cu_lua_open_handle(lua_State *L, cu_lua_state *state, int index, const void *object,
                        size_t weight);
/* May raise. */
void cu_lua_push_object(lua_State *L, cu_lua_state *state, const void *object, size_t weight);
void cu_lua_close_handle(cu_lua_state *state, cu_lua_handle *handle);
void cu_lua_collect(lua_State *L, cu_lua_state *state);
void cu_lua_collect_if_due(lua_State *L, cu_lua_state *state);
/* __close and __gc, whose upvalue is the state. */
int cu_lua_close(lua_State *L);
int cu_lua_finalize(lua_State *L);
int cu_lua_equal(lua_State *L);

/* read.c */

/* Anything but a number, a string or a handle. */
void cu_lua_read_other(cu_lua_call *call, int index, int type, cu_value *value);

static inline void cu_lua_read_number(lua_State *L, int index, cu_value *value) {
  if (CU_USUALLY(lua_isinteger(L, index))) {
    value->kind = CU_VALUE_INTEGER;
    value->as.integer = lua_tointeger(L, index);
  } else {
    value->kind = CU_VALUE_FLOAT;
    value->as.number = lua_tonumber(L, index);
  }
}

static inline void cu_lua_read_string(lua_State *L, int index, cu_value *value) {
  value->kind = CU_VALUE_STRING;
  value->as.string.data = lua_tolstring(L, index, &value->as.string.length);
}

/* Needs three free slots on the stack. */
static inline void cu_lua_read(cu_lua_call *call, int index, int type, cu_value *value) {
  lua_State *L = call->L;
  value->frozen = value->negative = value->typed = value->named = false;
  value->handle = index;
  const cu_lua_handle *handle = type == LUA_TUSERDATA ? cu_lua_to_handle(L, index) : NULL;
  if (handle)
    cu_read_handle(handle->object, handle->class_id, value);
  else if (CU_USUALLY(type == LUA_TNUMBER))
    cu_lua_read_number(L, index, value);
  else if (type == LUA_TSTRING)
    cu_lua_read_string(L, index, value);
  else
    cu_lua_read_other(call, index, type, value);
}

void cu_lua_read_table_argument(cu_lua_call *call, int index, cu_value *value);

bool cu_lua_items(cu_script *script, const cu_value *sequence, int64_t start, size_t count,
                  cu_value *items);
bool cu_lua_entries(cu_script *script, const cu_value *map, cu_value *entries);

/* make.c */

bool cu_lua_push(cu_lua_call *call, const cu_value *value);
bool cu_lua_make(cu_script *script, const cu_value *model, cu_value *made);
bool cu_lua_new_sequence(cu_script *script, int64_t length, cu_value *sequence);
bool cu_lua_set_items(cu_script *script, const cu_value *sequence, int64_t start, size_t count,
                      const cu_value *items);
bool cu_lua_set_entry(cu_script *script, const cu_value *map, const char *key,
                      const cu_value *value);

/* bytes.c */

bool cu_lua_make_bytes(cu_script *script, size_t size, cu_filler *fill, void *source,
                       cu_value *made);

/* record.c: a read-only view of a table, which is its user value. */

void cu_lua_push_record_metatable(lua_State *L);
/* Replaces the table on top. May raise. */
void cu_lua_make_record(lua_State *L, const cu_lua_state *state, bool is_sequence);
bool cu_lua_is_record(lua_State *L, const cu_lua_state *state, int index);
cu_value_kind cu_lua_record_kind(lua_State *L, int index);
bool cu_lua_make_read_only(cu_script *script, cu_value *element);

/* function.c: Lua functions around SWIG's wrappers. */

typedef struct cu_lua_function {
  cu_callee callee;
  lua_CFunction wrapper;
  cu_lua_state *state;
  bool makes_handle; /* it did last time */
} cu_lua_function;

/* These have a cu_lua_function as their first upvalue. */
int cu_lua_call_function(lua_State *L);
int cu_lua_length(lua_State *L);
/* Its second upvalue maps names to methods, and to attributes' cu_lua_functions. */
int cu_lua_index(lua_State *L);
int cu_lua_assign(lua_State *L);

/* module.c: building the module from the tables that SWIG generated. */

/* Pushes an empty module. */
cu_lua_state *cu_lua_begin_module(lua_State *L);
void cu_lua_add_function(lua_State *L, cu_lua_state *state, const char *name,
                         lua_CFunction wrapper);
cu_class_id cu_lua_begin_class(lua_State *L, cu_lua_state *state, const char *name);
void cu_lua_add_method(lua_State *L, cu_lua_state *state, cu_class_id id, const char *name,
                       lua_CFunction wrapper);
void cu_lua_add_attribute(lua_State *L, cu_lua_state *state, cu_class_id id, const char *name,
                          lua_CFunction getter);
void cu_lua_end_class(lua_State *L, cu_lua_state *state, cu_class_id id);
void cu_lua_end_module(lua_State *L);

#endif
