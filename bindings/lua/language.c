/* Lua, as the core sees it. */
#include <stdio.h>

#include "binding.h"

bool cu_lua_reserve(cu_lua_call *call, int count) {
  return lua_checkstack(call->L, count) ||
         cu_fail(CU_ERROR_OUT_OF_MEMORY, "Lua's stack cannot hold that many values");
}

/* Keeps the error on top of the stack, to be raised again once the core has returned. */
static bool keep_error(cu_lua_call *call) {
  lua_replace(call->L, call->error_slot);
  call->raised = true;
  return cu_fail_script_raised();
}

bool cu_lua_protect(cu_lua_call *call, lua_CFunction function, const void *data, int count,
                    int results) {
  lua_State *L = call->L;
  cu_call_hold(&call->call); /* any allocation may run a finalizer */
  if (!cu_lua_reserve(call, 2)) return false;
  lua_pushcfunction(L, function);
  if (count) lua_insert(L, -count - 1);
  lua_pushlightuserdata(L, (void *)data);
  return lua_pcall(L, count + 1, results, 0) == LUA_OK || keep_error(call);
}

static size_t mark(cu_script *script) { return (size_t)lua_gettop(((cu_lua_call *)script)->L); }

static void unwind(cu_script *script, size_t top) {
  lua_settop(((cu_lua_call *)script)->L, (int)top);
}

static const char *type_name(cu_script *script, const cu_value *value) {
  lua_State *L = ((cu_lua_call *)script)->L;
  int type = lua_type(L, (int)value->handle);
  if (type == LUA_TTABLE && value->kind == CU_VALUE_OTHER) return "proxy table";
  if (value->frozen) return value->kind == CU_VALUE_MAP ? "record" : "read-only sequence";
  return lua_typename(L, type);
}

static const char *dtype_name(cu_script *script, const cu_value *value) {
  (void)script, (void)value;
  return NULL;
}

static bool is_failed_yield(lua_State *L) {
  return lua_type(L, -1) == LUA_TSTRING &&
         strcmp(lua_tostring(L, -1), "attempt to yield across a C-call boundary") == 0;
}

static bool call_function(cu_script *script, const cu_value *function, const cu_value *arguments,
                          size_t count, cu_value *result) {
  cu_lua_call *call = (cu_lua_call *)script;
  lua_State *L = call->L;
  cu_call_hold(&call->call);
  if (!cu_lua_reserve(call, (int)count + 1)) return false;
  int first = lua_gettop(L) + 1;
  lua_pushvalue(L, (int)function->handle);
  for (size_t i = 0; i < count; i++)
    if (!cu_lua_push(call, &arguments[i])) return false;
  if (lua_pcall(L, (int)count, LUA_MULTRET, 0) != LUA_OK) {
    if (!is_failed_yield(L)) return keep_error(call);
    cu_fail(CU_ERROR_GENERAL, "the function cannot yield, as other code would then run inside it");
    return cu_call_blame(&call->call);
  }
  if (!result) {
    lua_settop(L, first - 1);
    return true;
  }
  call->first_result = first;
  call->result_count = lua_gettop(L) - first + 1;
  if (!cu_lua_reserve(call, 5)) return false;
  if (!call->result_count) lua_pushnil(L);
  cu_lua_read(call, first, lua_type(L, first), result);
  return cu_call_hold_nested(&call->call, result);
}

static const char *error_text(cu_script *script) {
  cu_lua_call *call = (cu_lua_call *)script;
  bool is_text = call->raised && lua_type(call->L, call->error_slot) == LUA_TSTRING;
  return is_text ? lua_tostring(call->L, call->error_slot) : NULL;
}

static void forget_error(cu_script *script) { ((cu_lua_call *)script)->raised = false; }

static bool make_results(cu_script *script, const cu_value *model, cu_value *made) {
  cu_lua_call *call = (cu_lua_call *)script;
  const cu_value *items = model->as.container.identity;
  call->first_result = lua_gettop(call->L) + 1;
  call->result_count = (int)model->as.container.length;
  for (int i = 0; i < call->result_count; i++)
    if (!cu_lua_reserve(call, 1) || !cu_lua_push(call, &items[i])) return false;
  *made = (cu_value){.kind = CU_VALUE_OTHER, .handle = call->first_result};
  return true;
}

/* value, ticket */
static int store_kept(lua_State *L) {
  const void *ticket = lua_touserdata(L, 2);
  lua_pop(L, 1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, ticket);
  return 0;
}

static bool keep(cu_script *script, const cu_value *value, cu_owner *owner) {
  cu_lua_call *call = (cu_lua_call *)script;
  if (!call->state->keeper) return cu_fail(CU_ERROR_GENERAL, "the Lua state is closing");
  cu_ticket *ticket = cu_lua_reserve(call, 1) ? cu_keeper_issue(call->state->keeper, owner) : NULL;
  if (!ticket) return false;
  lua_pushvalue(call->L, (int)value->handle);
  if (cu_lua_protect(call, store_kept, ticket, 1, 0)) return true;
  owner->release(owner->data);
  return false;
}

/* Clearing a key allocates nothing. */
static void drop_kept(cu_ticket *ticket, void *L) {
  lua_pushnil(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, ticket);
}

void cu_lua_drop_returned(lua_State *L, cu_lua_state *state) {
  if (state->keeper && lua_checkstack(L, 1)) cu_keeper_collect(state->keeper, drop_kept, L);
}

static void close_handle(cu_script *script, const cu_value *object) {
  cu_lua_call *call = (cu_lua_call *)script;
  cu_call_hold(&call->call);
  cu_lua_close_handle(call->state, lua_touserdata(call->L, (int)object->handle));
}

/* Twice, since the first may only free the owner of a wrapped array, which is itself a handle. */
static void collect(cu_script *script) {
  cu_lua_call *call = (cu_lua_call *)script;
  cu_call_hold(&call->call);
  cu_lua_collect(call->L, call->state);
  cu_lua_collect(call->L, call->state);
}

static void flush_output(cu_script *script) {
  (void)script;
  fflush(stdout);
}

/* One thread runs a Lua state, so no script code runs during a wait. */
static void pause_script(cu_script *script) { (void)script; }

static int do_nothing(lua_State *L) {
  (void)L;
  return 0;
}

/* At Ctrl-C the standalone interpreter sets a hook on the main thread, which raises at the next
   call there. So this makes one. */
static bool resume_script(cu_script *script) {
  cu_lua_call *call = (cu_lua_call *)script;
  lua_State *main_thread = call->state->main_thread;
  if (!lua_gethook(main_thread) || lua_status(main_thread) != LUA_OK ||
      !lua_checkstack(main_thread, 1) || !lua_checkstack(call->L, 1))
    return true;
  cu_call_hold(&call->call);
  lua_pushcfunction(main_thread, do_nothing);
  if (lua_pcall(main_thread, 0, 0, 0) == LUA_OK) return true;
  lua_xmove(main_thread, call->L, 1);
  return keep_error(call);
}

const cu_language cu_lua_language = {
    .first_index = 1,
    .integers_wrap = true,
    .options_in_map = true,
    .complex_is_pair = true,
    .mark = mark,
    .unwind = unwind,
    .items = cu_lua_items,
    .entries = cu_lua_entries,
    .open_buffer = NULL, /* no Lua value reads as a buffer */
    .type_name = type_name,
    .dtype_name = dtype_name,
    .make = cu_lua_make,
    .make_read_only = cu_lua_make_read_only,
    .make_bytes = cu_lua_make_bytes,
    .new_sequence = cu_lua_new_sequence,
    .set_items = cu_lua_set_items,
    .set_entry = cu_lua_set_entry,
    .call = call_function,
    .error_text = error_text,
    .forget_error = forget_error,
    .make_results = make_results,
    .keep = keep,
    .close = close_handle,
    .collect = collect,
    .flush_output = flush_output,
    .pause = pause_script,
    .resume = resume_script,
};
