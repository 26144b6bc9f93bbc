/* A record is read-only, so that a[i].x = 1 or a[i][2] = 1, which could only change a copy, is an
   error. It shows a table of fields or a sequence, which is its user value. */
#include "binding.h"

static const char RECORD[] = "cu.Record";

typedef struct record {
  bool is_sequence;
} record;

static const record *push_fields(lua_State *L) {
  const record *self = luaL_checkudata(L, 1, RECORD);
  lua_getiuservalue(L, 1, 1);
  return self;
}

static int get_field(lua_State *L) {
  lua_settop(L, 2);
  push_fields(L);
  lua_pushvalue(L, 2);
  lua_rawget(L, -2);
  return 1;
}

static int refuse_change(lua_State *L) {
  if (push_fields(L)->is_sequence)
    return luaL_error(L,
                      "cu: argument error: this is a read-only copy of an element, or of part of "
                      "one; assign a whole element, as in a[i] = {1, 2}");
  return luaL_error(L, "cu: argument error: a record is a read-only copy; assign a whole element");
}

static int count_items(lua_State *L) {
  if (!push_fields(L)->is_sequence)
    return luaL_error(L, "cu: argument error: a record of named fields has no length");
  lua_pushinteger(L, (lua_Integer)lua_rawlen(L, -1));
  return 1;
}

static int next_field(lua_State *L) {
  lua_settop(L, 2);
  push_fields(L);
  lua_pushvalue(L, 2);
  return lua_next(L, -2) ? 2 : 0;
}

static int iterate(lua_State *L) {
  lua_pushcfunction(L, next_field);
  lua_pushvalue(L, 1);
  return 2;
}

/* Pushes the key after the one on top, and its value. lua_next promises no order for a sequence. */
static bool next_part(lua_State *L, int table) {
  lua_Integer length = (lua_Integer)lua_rawlen(L, table);
  if (!length) return lua_next(L, table);
  lua_Integer position = lua_tointeger(L, -1) + 1;
  lua_pop(L, 1);
  if (position > length) return false;
  lua_pushinteger(L, position);
  lua_rawgeti(L, table, position);
  return true;
}

/* In a record from totable, vectors and arrays are plain tables. */
static void push_text(lua_State *L, int index, int depth) {
  index = lua_absindex(L, index);
  luaL_checkstack(L, 8, NULL);
  if (!lua_istable(L, index) || depth > CU_MAX_NESTING) {
    luaL_tolstring(L, index, NULL);
    return;
  }
  lua_pushnil(L); /* the latest key, under the buffer's own part of the stack */
  int key = lua_gettop(L);
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  luaL_addchar(&text, '{');
  for (const char *separator = ""; lua_pushvalue(L, key), next_part(L, index); separator = ", ") {
    lua_copy(L, -2, key);
    push_text(L, -1, depth + 1);
    bool is_named = lua_type(L, key) == LUA_TSTRING;
    lua_pushfstring(L, "%s%s%s%s", separator, is_named ? lua_tostring(L, key) : "",
                    is_named ? " = " : "", lua_tostring(L, -1));
    lua_replace(L, -4);
    lua_pop(L, 2);
    luaL_addvalue(&text);
  }
  luaL_addchar(&text, '}');
  luaL_pushresult(&text);
  lua_remove(L, key);
}

static int describe(lua_State *L) {
  push_fields(L);
  push_text(L, -1, 0);
  return 1;
}

void cu_lua_push_record_metatable(lua_State *L) {
  static const luaL_Reg methods[] = {{"__index", get_field},        {"__len", count_items},
                                     {"__newindex", refuse_change}, {"__pairs", iterate},
                                     {"__tostring", describe},      {NULL, NULL}};
  luaL_newmetatable(L, RECORD);
  luaL_setfuncs(L, methods, 0);
  lua_pushstring(L, RECORD);
  lua_setfield(L, -2, "__metatable");
}

void cu_lua_make_record(lua_State *L, const cu_lua_state *state, bool is_sequence) {
  *(record *)lua_newuserdatauv(L, sizeof(record), 1) = (record){is_sequence};
  lua_insert(L, -2);
  lua_setiuservalue(L, -2, 1);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->record_metatable);
  lua_setmetatable(L, -2);
}

bool cu_lua_is_record(lua_State *L, const cu_lua_state *state, int index) {
  if (!lua_getmetatable(L, index)) return false;
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->record_metatable);
  bool same = lua_rawequal(L, -1, -2);
  lua_pop(L, 2);
  return same;
}

cu_value_kind cu_lua_record_kind(lua_State *L, int index) {
  return ((const record *)lua_touserdata(L, index))->is_sequence ? CU_VALUE_SEQUENCE : CU_VALUE_MAP;
}

/* Replaces the value on top. Its depth is that of a type, and so is limited. */
static void wrap_sequences(lua_State *L, const cu_lua_state *state) {
  luaL_checkstack(L, 6, NULL);
  bool is_table = lua_istable(L, -1);
  if (!is_table && !(lua_isuserdata(L, -1) && cu_lua_is_record(L, state, -1))) return;
  if (!is_table) lua_getiuservalue(L, -1, 1);
  for (lua_pushnil(L); lua_next(L, -2); lua_rawset(L, -4)) {
    wrap_sequences(L, state);
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
  }
  if (is_table)
    cu_lua_make_record(L, state, true);
  else
    lua_pop(L, 1);
}

/* element, state */
static int wrap_element(lua_State *L) {
  const cu_lua_state *state = lua_touserdata(L, 2);
  lua_pop(L, 1);
  wrap_sequences(L, state);
  return 1;
}

bool cu_lua_make_read_only(cu_script *script, cu_value *element) {
  cu_lua_call *call = (cu_lua_call *)script;
  if (!cu_lua_reserve(call, 5) || !cu_lua_push(call, element) ||
      !cu_lua_protect(call, wrap_element, call->state, 1, 1))
    return false;
  cu_lua_read(call, lua_gettop(call->L), lua_type(call->L, -1), element);
  return true;
}
