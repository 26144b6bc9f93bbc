/* Reading Lua's values. All access is raw, so nothing here allocates, raises or runs a script. */
#include <limits.h>

#include "binding.h"

enum { SLOTS_TO_READ = 4, MOST_SPREAD = 16 };

static int64_t count_keys(lua_State *L, int table) {
  int64_t count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) count++;
  return count;
}

/* A table with index 0, a hole or a stray key has more or fewer keys than its length, and so is a
   map. Where those cancel out, the hole is read as nil, which nothing accepts. */
static void read_table(lua_State *L, int index, cu_value *value) {
  int64_t keys = count_keys(L, index);
  value->kind = keys == (int64_t)lua_rawlen(L, index) ? CU_VALUE_SEQUENCE : CU_VALUE_MAP;
  value->as.container.identity = lua_topointer(L, index);
  value->as.container.length = keys;
  /* A proxy keeps its contents elsewhere, and must not pass for an empty sequence. */
  if (!keys && lua_getmetatable(L, index)) {
    lua_pop(L, 1);
    value->kind = CU_VALUE_OTHER;
  }
}

/* Leaves the table's pairs on the stack, and counts them. 0 if it has none, or too many. */
static int spread(lua_State *L, int table) {
  int count = 0;
  if (!lua_checkstack(L, 2 * MOST_SPREAD + LUA_MINSTACK)) return 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pushvalue(L, -2)) {
    if (++count <= MOST_SPREAD) continue;
    lua_pop(L, 2 * count);
    return 0;
  }
  return count;
}

/* Walking a table is slow, so a call's first small map, its options or a struct, is walked once
   for both its length and its pairs. */
void cu_lua_read_table_argument(cu_lua_call *call, int index, cu_value *value) {
  lua_State *L = call->L;
  int count = call->spread_map || lua_rawlen(L, index) ? 0 : spread(L, index);
  if (!count) {
    cu_lua_read(call, index, LUA_TTABLE, value);
    return;
  }
  *value =
      (cu_value){CU_VALUE_MAP, .as.container = {lua_topointer(L, index), count}, .handle = index};
  call->spread_map = index;
  call->spread_pairs = lua_gettop(L) - 2 * count + 1;
}

static CU_APART void read_userdata(cu_lua_call *call, int index, cu_value *value) {
  lua_State *L = call->L;
  if (cu_lua_is_record(L, call->state, index)) {
    lua_getiuservalue(L, index, 1);
    read_table(L, lua_gettop(L), value);
    lua_pop(L, 1);
    value->kind = cu_lua_record_kind(L, index);
    value->frozen = true;
  } else {
    value->kind = CU_VALUE_OTHER;
  }
}

void cu_lua_read_other(cu_lua_call *call, int index, int type, cu_value *value) {
  lua_State *L = call->L;
  switch (type) {
  case LUA_TUSERDATA: read_userdata(call, index, value); break;
  case LUA_TTABLE: read_table(L, index, value); break;
  case LUA_TBOOLEAN:
    value->kind = CU_VALUE_BOOLEAN;
    value->as.boolean = lua_toboolean(L, index);
    break;
  case LUA_TLIGHTUSERDATA:
    value->kind = CU_VALUE_ADDRESS;
    value->as.address = (uintptr_t)lua_touserdata(L, index);
    break;
  case LUA_TNIL: value->kind = CU_VALUE_NIL; break;
  case LUA_TFUNCTION: value->kind = CU_VALUE_FUNCTION; break;
  default: value->kind = CU_VALUE_OTHER; break;
  }
}

/* Numbers need no place on the stack, and a run of them is popped at once. */
bool cu_lua_items(cu_script *script, const cu_value *sequence, int64_t start, size_t count,
                  cu_value *items) {
  cu_lua_call *call = (cu_lua_call *)script;
  lua_State *L = call->L;
  if (!cu_lua_reserve(call, (int)count + 1 + SLOTS_TO_READ)) return false;
  if (CU_RARELY(sequence->frozen)) lua_getiuservalue(L, (int)sequence->handle, 1);
  int top = lua_gettop(L), needed = top, table = sequence->frozen ? top : (int)sequence->handle;
  for (size_t i = 0; i < count; i++) {
    int type = lua_rawgeti(L, table, start + (int64_t)i + 1);
    cu_lua_read(call, ++top, type, &items[i]);
    if (type == LUA_TNUMBER || type == LUA_TBOOLEAN) {
      items[i].handle = 0;
    } else {
      needed = top;
      if (!cu_call_hold_nested(&call->call, &items[i])) return false;
    }
  }
  lua_settop(L, needed);
  return true;
}

static bool read_nested(cu_lua_call *call, int index, cu_value *value) {
  cu_lua_read(call, index, lua_type(call->L, index), value);
  return cu_call_hold_nested(&call->call, value);
}

static bool read_spread_pairs(cu_lua_call *call, int count, cu_value *entries) {
  if (!cu_lua_reserve(call, SLOTS_TO_READ)) return false;
  for (int i = 0; i < 2 * count; i++)
    if (!read_nested(call, call->spread_pairs + i, &entries[i])) return false;
  return true;
}

bool cu_lua_entries(cu_script *script, const cu_value *map, cu_value *entries) {
  cu_lua_call *call = (cu_lua_call *)script;
  if (map->handle == call->spread_map)
    return read_spread_pairs(call, (int)map->as.container.length, entries);
  lua_State *L = call->L;
  int table = (int)map->handle;
  int64_t left = map->as.container.length;
  int slots = left < INT_MAX / 4 ? 2 * (int)left + 2 * SLOTS_TO_READ : INT_MAX / 2;
  if (!cu_lua_reserve(call, slots)) return false;
  if (map->frozen) lua_getiuservalue(L, table, 1);
  int top = lua_gettop(L);
  if (map->frozen) table = top;
  for (lua_pushnil(L); lua_next(L, table); entries += 2) {
    if (left-- == 0) break;
    top += 2;
    if (!read_nested(call, top - 1, &entries[0]) || !read_nested(call, top, &entries[1]))
      return false;
    lua_pushvalue(L, top - 1);
  }
  return left == 0 || cu_fail_changed();
}
