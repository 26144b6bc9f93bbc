/* The way from Lua into SWIG's wrappers. Nothing raises until the call has ended. */
#include "binding.h"

/* Reading runs no script, so the call holds nothing yet, and they can be added all at once. */
static bool read_arguments(cu_lua_call *call, int count) {
  lua_State *L = call->L;
  cu_value *value = cu_call_slot(&call->call);
  int index = 1;
  for (; index <= count; index++, value++) {
    int type = lua_type(L, index);
    if (CU_RARELY(type == LUA_TTABLE))
      cu_lua_read_table_argument(call, index, value);
    else
      cu_lua_read(call, index, type, value);
  }
  call->call.count = (size_t)index - 1;
  return cu_call_ready(&call->call, call->call.count);
}

/* What to add to an error that probably comes from mixing up a dot and a colon. */
static const char *punctuation_advice(cu_lua_call *call) {
  lua_State *L = call->L;
  cu_class_id class_id = call->call.callee->class_id;
  if (class_id) {
    const cu_lua_handle *self = cu_lua_to_handle(L, 1);
    return self && self->class_id == class_id ? "" : " (call a method with a colon, not a dot)";
  }
  lua_rawgeti(L, LUA_REGISTRYINDEX, call->state->module);
  return lua_rawequal(L, 1, -1) ? " (call cu's functions with a dot, not a colon)" : "";
}

static CU_COLD int raise_error(cu_lua_call *call) {
  lua_State *L = call->L;
  lua_settop(L, call->error_slot);
  if (call->raised) return lua_error(L);
  lua_pushstring(L, cu_error_message()); /* first, since a finalizer may replace the message */
  return luaL_error(L, "%s%s", lua_tostring(L, call->error_slot + 1), punctuation_advice(call));
}

static int return_results(const cu_lua_call *call) {
  int first = (int)call->call.result.handle;
  if (!first) return 0;
  int count = first == call->first_result ? call->result_count : 1;
  lua_settop(call->L, first + count - 1);
  return count;
}

/* Most functions make a handle every time or never. Its userdata is allocated before the call
   begins, where Lua may still raise, which saves a protected call. */
static int push_spare(lua_State *L) {
  lua_newuserdatauv(L, sizeof(cu_lua_handle), 0);
  return lua_gettop(L);
}

static CU_FLAT int invoke(lua_State *L, cu_lua_function *function) {
  int count = lua_gettop(L);
  cu_lua_call call;
  call.L = L;
  call.state = function->state;
  call.raised = call.made_handle = false;
  call.first_result = call.spread_map = 0;
  call.error_slot = count + 1;
  lua_pushnil(L);
  call.spare = function->makes_handle ? push_spare(L) : 0;
  if (cu_call_begin(&call.call, &cu_lua_language, &function->callee, (size_t)count) &&
      read_arguments(&call, count))
    function->wrapper(L);
  cu_call_end(&call.call);
  if (CU_RARELY(cu_keeper_has_returns(call.state->keeper))) cu_lua_drop_returned(L, call.state);
  if (!call.call.succeeded || call.raised) return raise_error(&call);
  function->makes_handle = call.made_handle;
  if (call.made_handle) cu_lua_collect_if_due(L, call.state);
  return return_results(&call);
}

int cu_lua_call_function(lua_State *L) { return invoke(L, lua_touserdata(L, lua_upvalueindex(1))); }

/* Lua gives __len its operand twice. */
int cu_lua_length(lua_State *L) {
  lua_settop(L, 1);
  return cu_lua_call_function(L);
}

int cu_lua_index(lua_State *L) {
  cu_lua_function *by_number;
  lua_pushvalue(L, 2);
  switch (lua_rawget(L, lua_upvalueindex(2))) {
  case LUA_TFUNCTION: return 1;
  case LUA_TUSERDATA: {
    cu_lua_function *getter = lua_touserdata(L, -1);
    lua_settop(L, 1);
    return invoke(L, getter);
  }
  default:
    by_number = lua_touserdata(L, lua_upvalueindex(1));
    if (!by_number || lua_type(L, 2) == LUA_TSTRING) return 1;
    lua_settop(L, 2);
    return invoke(L, by_number);
  }
}

int cu_lua_assign(lua_State *L) {
  cu_lua_function *by_number = lua_touserdata(L, lua_upvalueindex(1));
  if (by_number && lua_type(L, 2) != LUA_TSTRING) return invoke(L, by_number);
  return luaL_error(L, "cu: argument error: cannot set %s: cu's objects are read-only",
                    luaL_tolstring(L, 2, NULL));
}
