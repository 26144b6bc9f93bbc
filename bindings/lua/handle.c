#include "binding.h"

/* Lua sees a handle as a few bytes, so cu starts a collection itself once the handles have gained
   this much weight, and half as much again as they had, and many times the size of Lua's own heap
   (which keeps the cost of collecting in proportion). */
enum { LEAST_GAIN = 64 << 20, GAIN_PER_HEAP_BYTE = 16 };
/* Each handle also weighs this much until it is finalized, since Lua's incremental collector falls
   ever further behind a loop that makes nothing but objects with finalizers. */
enum { HANDLE_WEIGHT = 4096 };
/* After this many new handles a smaller gain will do, so that they are freed while still cached. */
enum { MANY_HANDLES = 1024 };

void cu_lua_open_handle(lua_State *L, cu_lua_state *state, int index, const void *object,
                        size_t weight) {
  cu_lua_handle *handle = lua_touserdata(L, index);
  *handle = (cu_lua_handle){0, cu_retain(object), weight, cu_class_of(object)};
  handle->seal = cu_lua_seal(handle);
  state->weight += weight + HANDLE_WEIGHT;
  state->new_handles++;
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->metatables[handle->class_id]);
  lua_setmetatable(L, index);
}

static void push_new_handle(lua_State *L, cu_lua_state *state, const void *object, size_t weight) {
  lua_newuserdatauv(L, sizeof(cu_lua_handle), 0);
  cu_lua_open_handle(L, state, lua_gettop(L), object, weight);
}

static void push_shared_handle(lua_State *L, cu_lua_state *state, const void *object) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->shared_handles);
  lua_rawgetp(L, -1, object);
  const cu_lua_handle *known = cu_lua_to_handle(L, -1);
  if (!known || known->object != object) {
    lua_pop(L, 1);
    push_new_handle(L, state, object, 0);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, -3, object);
  }
  lua_remove(L, -2);
}

void cu_lua_collect(lua_State *L, cu_lua_state *state) {
  lua_gc(L, LUA_GCCOLLECT);
  cu_lua_drop_returned(L, state);
  state->least_weight = state->weight;
  state->new_handles = 0;
}

void cu_lua_collect_if_due(lua_State *L, cu_lua_state *state) {
  size_t gain = state->weight - state->least_weight;
  size_t least_gain = state->new_handles < MANY_HANDLES ? LEAST_GAIN : MANY_HANDLES * HANDLE_WEIGHT;
  if (gain > least_gain && gain > state->least_weight / 2 && lua_gc(L, LUA_GCISRUNNING) == 1 &&
      gain / GAIN_PER_HEAP_BYTE > (size_t)lua_gc(L, LUA_GCCOUNT) * 1024)
    cu_lua_collect(L, state);
}

void cu_lua_push_object(lua_State *L, cu_lua_state *state, const void *object, size_t weight) {
  if (cu_class_compares(cu_class_of(object)))
    push_shared_handle(L, state, object);
  else
    push_new_handle(L, state, object, weight);
}

static void lose_weight(cu_lua_state *state, size_t weight) {
  state->weight -= weight;
  if (state->weight < state->least_weight) state->least_weight = state->weight;
}

void cu_lua_close_handle(cu_lua_state *state, cu_lua_handle *handle) {
  void *object = handle->object;
  lose_weight(state, handle->weight);
  handle->weight = 0;
  handle->object = NULL;
  handle->seal = cu_lua_seal(handle);
  cu_release(object);
}

static int close_argument(lua_State *L, cu_lua_state *state) {
  cu_lua_handle *handle = cu_lua_to_handle(L, 1);
  if (handle && handle->object) cu_lua_close_handle(state, handle);
  if (cu_keeper_has_returns(state->keeper)) cu_lua_drop_returned(L, state);
  return 0;
}

int cu_lua_close(lua_State *L) { return close_argument(L, lua_touserdata(L, lua_upvalueindex(1))); }

int cu_lua_finalize(lua_State *L) {
  cu_lua_state *state = lua_touserdata(L, lua_upvalueindex(1));
  if (state->weight >= HANDLE_WEIGHT) lose_weight(state, HANDLE_WEIGHT);
  return close_argument(L, state);
}

int cu_lua_equal(lua_State *L) {
  const cu_lua_handle *one = cu_lua_to_handle(L, 1), *other = cu_lua_to_handle(L, 2);
  lua_pushboolean(L, one && other && one->object && other->object &&
                         cu_objects_equal(one->object, other->object));
  return 1;
}

cu_array *cu_lua_check_array(lua_State *L, int index) {
  const cu_lua_handle *handle = cu_lua_to_handle(L, index);
  if (!handle || handle->class_id != CU_CLASS_ARRAY) luaL_typeerror(L, index, "cu.Array");
  luaL_argcheck(L, handle->object, index, "the array is closed");
  return handle->object;
}
