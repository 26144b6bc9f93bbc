/* Making Lua's values. Each step that allocates is a small function for cu_lua_protect. */
#include <limits.h>

#include "binding.h"
#include "memory/host_copy.h"

enum { SMALLEST_LARGE_TABLE = 1 << 18 };

static int push_string(lua_State *L) {
  const cu_value *string = lua_touserdata(L, 1);
  lua_pushlstring(L, string->as.string.data, string->as.string.length);
  return 1;
}

static int push_object(lua_State *L) {
  cu_lua_call *call = (cu_lua_call *)cu_this_call();
  const void *object = lua_touserdata(L, 1);
  cu_lua_push_object(L, call->state, object, cu_object_weight(&call->call, object));
  return 1;
}

static int push_table(lua_State *L) {
  const cu_value *model = lua_touserdata(L, 1);
  int length = (int)model->as.container.length;
  bool is_map = model->kind == CU_VALUE_MAP;
  lua_createtable(L, is_map ? 0 : length, is_map ? length : 0);
  return 1;
}

typedef struct item_run {
  int64_t start;
  size_t count;
  const cu_value *items;
} item_run;

static bool is_new_number(const cu_value *value) {
  return !value->handle && (value->kind == CU_VALUE_FLOAT || value->kind == CU_VALUE_INTEGER);
}

/* table, the items that are not new numbers..., run */
static int store_items(lua_State *L) {
  item_run run = *(const item_run *)lua_touserdata(L, -1);
  int next_made = 2;
  for (size_t i = 0; i < run.count; i++) {
    const cu_value *item = &run.items[i];
    if (!is_new_number(item))
      lua_pushvalue(L, next_made++);
    else if (item->kind == CU_VALUE_FLOAT)
      lua_pushnumber(L, item->as.number);
    else
      lua_pushinteger(L, item->as.integer);
    lua_rawseti(L, 1, run.start + (int64_t)i + 1);
  }
  return 0;
}

/* table, value, key */
static int store_entry(lua_State *L) {
  lua_pushstring(L, lua_touserdata(L, 3));
  lua_pushvalue(L, 2);
  lua_rawset(L, 1);
  return 0;
}

/* fields, state */
static int wrap_in_record(lua_State *L) {
  const cu_lua_state *state = lua_touserdata(L, 2);
  lua_pop(L, 1);
  cu_lua_make_record(L, state, false);
  return 1;
}

/* Pushes an empty table, and gives it as a value of the same kind and length as the model. */
static bool new_table(cu_lua_call *call, const cu_value *model, cu_value *table) {
  if (model->as.container.length > INT_MAX)
    return cu_fail(CU_ERROR_OUT_OF_MEMORY, "a table can have %d items at the most, not %lld",
                   INT_MAX, (long long)model->as.container.length);
  if (!cu_lua_protect(call, push_table, model, 0, 1)) return false;
  *table = cu_container(model->kind, lua_topointer(call->L, -1), model->as.container.length);
  table->frozen = false;
  table->handle = lua_gettop(call->L);
  return true;
}

static bool push_sequence(cu_lua_call *call, const cu_value *model) {
  const cu_value *items = model->as.container.identity;
  cu_value table = {0};
  if (!new_table(call, model, &table)) return false;
  for (int64_t start = 0; start < model->as.container.length; start += CU_ITEM_CHUNK) {
    int64_t left = model->as.container.length - start;
    size_t count = left < CU_ITEM_CHUNK ? (size_t)left : CU_ITEM_CHUNK;
    if (!cu_lua_set_items(&call->call.script, &table, start, count, items + start)) return false;
  }
  return true;
}

static bool push_map(cu_lua_call *call, const cu_value *model) {
  const cu_value *pair = model->as.container.identity;
  cu_value table = {0};
  if (!new_table(call, model, &table)) return false;
  for (int64_t i = 0; i < model->as.container.length; i++, pair += 2)
    if (!cu_lua_set_entry(&call->call.script, &table, pair[0].as.string.data, &pair[1]))
      return false;
  return !model->frozen || cu_lua_protect(call, wrap_in_record, call->state, 1, 1);
}

static bool push_complex(cu_lua_call *call, const cu_value *value) {
  cu_value parts[] = {cu_float(value->as.parts.real), cu_float(value->as.parts.imaginary)};
  cu_value pair = cu_sequence(parts, 2);
  return push_sequence(call, &pair);
}

static bool push_wide_integer(lua_State *L, const cu_value *value) {
  if (value->negative || value->as.magnitude.high) {
    cu_refuse(value, "a value that fits its 64 bits (read it as bytes instead)");
    return cu_fail_within("a Lua integer ");
  }
  lua_pushinteger(L, (lua_Integer)value->as.magnitude.low);
  return true;
}

/* Needs one free slot on the stack. */
bool cu_lua_push(cu_lua_call *call, const cu_value *value) {
  lua_State *L = call->L;
  if (value->handle) {
    lua_pushvalue(L, (int)value->handle);
    return true;
  }
  switch (value->kind) {
  case CU_VALUE_FLOAT: lua_pushnumber(L, value->as.number); return true;
  case CU_VALUE_INTEGER: lua_pushinteger(L, value->as.integer); return true;
  case CU_VALUE_BOOLEAN: lua_pushboolean(L, value->as.boolean); return true;
  case CU_VALUE_ADDRESS: lua_pushlightuserdata(L, (void *)value->as.address); return true;
  case CU_VALUE_WIDE_INTEGER: return push_wide_integer(L, value);
  case CU_VALUE_COMPLEX: return push_complex(call, value);
  case CU_VALUE_STRING: return cu_lua_protect(call, push_string, value, 0, 1);
  case CU_VALUE_OBJECT: return cu_lua_protect(call, push_object, value->as.object, 0, 1);
  case CU_VALUE_SEQUENCE: return push_sequence(call, value);
  case CU_VALUE_MAP: return push_map(call, value);
  default: lua_pushnil(L); return true;
  }
}

static void use_spare(cu_lua_call *call, const cu_value *model, cu_value *made) {
  const void *object = model->as.object;
  cu_lua_open_handle(call->L, call->state, call->spare, object,
                     cu_object_weight(&call->call, object));
  *made = *model;
  made->handle = call->spare;
  call->spare = 0;
}

bool cu_lua_make(cu_script *script, const cu_value *model, cu_value *made) {
  cu_lua_call *call = (cu_lua_call *)script;
  if (model->handle) {
    *made = *model;
    return true;
  }
  if (!cu_lua_reserve(call, 5)) return false;
  if (model->kind == CU_VALUE_OBJECT && !cu_class_compares(cu_class_of(model->as.object))) {
    call->made_handle = true;
    if (call->spare) return use_spare(call, model, made), true;
  }
  if (!cu_lua_push(call, model)) return false;
  cu_lua_read(call, lua_gettop(call->L), lua_type(call->L, -1), made);
  return true;
}

typedef struct allocator {
  lua_Alloc allocate;
  void *data;
} allocator;

static void *allocate_huge_pages(void *data, void *old, size_t old_size, size_t size) {
  const allocator *usual = data;
  void *memory = usual->allocate(usual->data, old, old_size, size);
  if (memory && !old) cu_host_prefer_huge_pages(memory, size);
  return memory;
}

/* Lua clears a new table's items at once, so only its allocator can ask for their pages in time. */
static bool new_large_table(cu_lua_call *call, const cu_value *model, cu_value *table) {
  allocator usual;
  usual.allocate = lua_getallocf(call->L, &usual.data);
  lua_setallocf(call->L, allocate_huge_pages, &usual);
  bool done = new_table(call, model, table);
  lua_setallocf(call->L, usual.allocate, usual.data);
  return done;
}

bool cu_lua_new_sequence(cu_script *script, int64_t length, cu_value *sequence) {
  cu_lua_call *call = (cu_lua_call *)script;
  cu_value model = cu_sequence(NULL, length);
  return (length < SMALLEST_LARGE_TABLE ? new_table : new_large_table)(call, &model, sequence);
}

bool cu_lua_set_items(cu_script *script, const cu_value *sequence, int64_t start, size_t count,
                      const cu_value *items) {
  cu_lua_call *call = (cu_lua_call *)script;
  if (!cu_lua_reserve(call, (int)count + 1)) return false;
  lua_pushvalue(call->L, (int)sequence->handle);
  int pushed = 1;
  for (size_t i = 0; i < count; i++) {
    if (is_new_number(&items[i])) continue;
    if (!cu_lua_push(call, &items[i])) return false;
    pushed++;
  }
  return cu_lua_protect(call, store_items, &(item_run){start, count, items}, pushed, 0);
}

bool cu_lua_set_entry(cu_script *script, const cu_value *map, const char *key,
                      const cu_value *value) {
  cu_lua_call *call = (cu_lua_call *)script;
  if (map->frozen) return cu_fail(CU_ERROR_ARGUMENT, "is a record, which cannot be changed");
  if (!cu_lua_reserve(call, 2)) return false;
  lua_pushvalue(call->L, (int)map->handle);
  return cu_lua_push(call, value) && cu_lua_protect(call, store_entry, key, 2, 0);
}
