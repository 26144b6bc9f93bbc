/* A C program that embeds Lua, and shares one core with the module. */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "check.h"
#include "cu_lua.h"

static const char WORK[] =
    "module = cu.compile 'struct S { int2 at; }; __global__ void f(int *x) { x[0]++; }'\n"
    "array, stream, data = cu.zeros(2, 'int32'), cu.stream(), {1}\n"
    "stream:run(function() module:kernel()(1, 1, array) end)\n"
    "module:kernel():options{shared = 8}(1, 1, data)\n"
    "view = cu.wrap(array.address, 2, 'int32', {owner = array})\n"
    "records = cu.zeros({2, 2}, module:type 'S'):totable()\n"
    "assert(view[1] == 1 and data[1] == 2 and records[2][2].at[2] == 0 and #view:tobytes() == 8)\n"
    "assert(not pcall(cu.empty, {1, 'x'}))";

static const char MORE_WORK[] =
    "local x, add = cu.array({1, 2}, 'int32'), cu.kernel '__global__ void f(int *x) { ++*x; }'\n"
    "cu.graph(function() add(1, 1, x) end)()\n"
    "cu.batch(function() for _ = 1, 30 do add(1, 1, x) end end)\n"
    "cu.map('x + n', {x = x, n = 1}):save(path)\n"
    "assert(cu.reduce('sum', 'x', {x = cu.load_array(path)}) == 36 and #tostring(x) > 0)";

static const char LARGE_STRING[] =
    "local bytes = cu.full(100001, 7, 'uint8'):tobytes()\n"
    "assert(#bytes == 100001 and cu.frombytes(bytes, 'uint8')[100001] == 7)";

static char path[] = "/tmp/cu-spec-XXXXXX";

static int open_libraries(lua_State *L) {
  luaL_requiref(L, LUA_GNAME, luaopen_base, 1);
  luaL_requiref(L, "cu", luaopen_cu, 1);
  lua_pushstring(L, path);
  lua_setglobal(L, "path");
  return 0;
}

static int try_script(lua_State *L, const char *script) {
  lua_pushcfunction(L, open_libraries);
  int status = lua_pcall(L, 0, 0, 0);
  if (status == LUA_OK) status = luaL_loadstring(L, script);
  return status == LUA_OK ? lua_pcall(L, 0, 0, 0) : status;
}

static void run_script(lua_State *L, const char *script) {
  if (try_script(L, script) != LUA_OK) check_fail(__FILE__, __LINE__, "%s", lua_tostring(L, -1));
}

static int64_t live_objects(void) {
  cu_release(cu_current_stream());
  cu_release_kept();
  CHECK(cu_sync());
  return cu_live_objects();
}

TEST(opens_and_closes_a_hundred_states) {
  int64_t before = live_objects();
  for (int i = 0; i < 100; i++) {
    lua_State *L = luaL_newstate();
    run_script(L, WORK);
    lua_close(L);
  }
  CHECK_EQUAL(live_objects(), before);
}

static cu_array *taken;

static int take(lua_State *L) {
  taken = cu_retain(cu_lua_check_array(L, 1));
  return 0;
}

TEST(hands_arrays_both_ways) {
  int64_t before = live_objects();
  lua_State *L = luaL_newstate();
  run_script(L, "");
  cu_array *given =
      cu_frombytes((int[]){1, 2}, 2 * sizeof(int), cu_dtype("int32"), CU_MEMORY_DEVICE);
  cu_lua_push_array(L, given);
  cu_release(given);
  lua_setglobal(L, "given");
  lua_register(L, "take", take);
  run_script(L, "given[2] = 7; take(given:sub(2)); given:close()");
  CHECK(try_script(L, "take(given)") != LUA_OK);
  CHECK_CONTAINS(lua_tostring(L, -1), "the array is closed");
  CHECK(try_script(L, "take(cu.null)") != LUA_OK);
  CHECK_CONTAINS(lua_tostring(L, -1), "cu.Array expected, got cu.Pointer");
  lua_close(L);
  int value = 0;
  CHECK(cu_array_read(taken, &value, sizeof value));
  CHECK_EQUAL(value, 7);
  cu_release(taken);
  CHECK_EQUAL(live_objects(), before);
}

static void *release(void *object) {
  cu_release(object);
  return NULL;
}

TEST(lets_go_of_an_owner_on_another_thread_after_the_state_has_closed) {
  int64_t before = live_objects();
  cu_array *memory = cu_zeros(&(cu_shape){1, {4}}, NULL, CU_MEMORY_DEVICE);
  lua_State *L = luaL_newstate();
  lua_register(L, "take", take);
  lua_pushlightuserdata(L, (void *)cu_array_address(memory));
  lua_setglobal(L, "address");
  run_script(L, "take(cu.wrap(address, 4, 'float64', {owner = {}}))");
  lua_close(L);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, release, taken) == 0);
  pthread_join(thread, NULL);
  cu_release(memory);
  CHECK_EQUAL(live_objects(), before);
}

/* Refuses to grow anything once `*left` allocations have been made. */
static void *allocate_until(void *left, void *memory, size_t old_size, size_t size) {
  if (!size) return free(memory), NULL;
  if ((!memory || size > old_size) && --*(long *)left < 0) return NULL;
  return realloc(memory, size);
}

static void fail_each_of_luas_allocations(const char *script) {
  int64_t before = live_objects();
  cu_stream *stream = cu_current_stream();
  int status = LUA_ERRMEM;
  for (long allowed = 0; status != LUA_OK; allowed++) {
    CHECK(allowed < 10000);
    long left = allowed;
    lua_State *L = lua_newstate(allocate_until, &left);
    if (!L) continue;
    status = try_script(L, script);
    if (status != LUA_OK) CHECK_CONTAINS(lua_tostring(L, -1), "memory");
    left = 1000; /* for the finalizers */
    lua_close(L);
    CHECK_EQUAL(live_objects(), before);
    CHECK(cu_current_stream() == stream);
    cu_release(stream);
  }
  cu_release(stream);
}

TEST(survives_the_failure_of_each_of_luas_allocations) {
  CHECK(close(mkstemp(path)) == 0);
  fail_each_of_luas_allocations(WORK);
  fail_each_of_luas_allocations(MORE_WORK);
  fail_each_of_luas_allocations(LARGE_STRING);
  unlink(path);
}

/* An allocator whose blocks are not malloc's, and which knows the size of each. */
typedef struct ledger {
  size_t used, most_used, limit;
} ledger;

static void *allocate_with_ledger(void *data, void *memory, size_t old_size, size_t size) {
  ledger *books = data;
  max_align_t *start = memory ? (max_align_t *)memory - 1 : NULL;
  if (start) CHECK_EQUAL(*(size_t *)start, old_size);
  size_t used = books->used - (start ? old_size : 0) + size;
  if (used > books->limit) return NULL;
  books->used = used;
  if (used > books->most_used) books->most_used = used;
  if (!size) return free(start), NULL;
  CHECK((start = realloc(start, sizeof *start + size)));
  *(size_t *)start = size;
  return start + 1;
}

static void check_allocator_is_the_hosts(lua_State *L, const ledger *books) {
  void *data;
  CHECK(lua_getallocf(L, &data) == allocate_with_ledger && data == books);
  CHECK_EQUAL((size_t)lua_gc(L, LUA_GCCOUNT) * 1024 + (size_t)lua_gc(L, LUA_GCCOUNTB), books->used);
}

TEST(makes_a_large_string_in_one_block_from_the_hosts_allocator) {
  ledger books = {.limit = SIZE_MAX};
  lua_State *L = lua_newstate(allocate_with_ledger, &books);
  run_script(L, "array = cu.full(1 << 20, 7, 'uint8'); bytes = array:tobytes()");
  CHECK(books.most_used > 1 << 20 && books.most_used < 3 << 19);
  lua_getglobal(L, "bytes");
  CHECK_EQUAL(strspn(lua_tostring(L, -1), "\7"), 1 << 20);
  CHECK_EQUAL(lua_tostring(L, -1)[1 << 20], 0);
  check_allocator_is_the_hosts(L, &books);

  /* The block is there when the read fails. */
  CHECK(try_script(L, "cu.graph(function() array:tobytes() end)") != LUA_OK);
  CHECK_CONTAINS(lua_tostring(L, -1), "reading an array");
  check_allocator_is_the_hosts(L, &books);
  run_script(L, "assert(array:totable()[1 << 20] == 7)");
  check_allocator_is_the_hosts(L, &books);
  lua_close(L);
  CHECK_EQUAL(books.used, 0);
}

TEST(collects_garbage_when_a_large_string_does_not_fit) {
  ledger books = {.limit = 3 << 19};
  lua_State *L = lua_newstate(allocate_with_ledger, &books);
  run_script(L, "collectgarbage 'stop'; array = cu.full(1 << 20, 7, 'uint8')\n"
                "for _ = 1, 3 do assert(#array:tobytes() == 1 << 20) end; kept = array:tobytes()");
  CHECK(try_script(L, "array:tobytes()") != LUA_OK);
  CHECK_CONTAINS(lua_tostring(L, -1), "not enough memory");
  CHECK(try_script(L, "array:totable()") != LUA_OK);
  CHECK_CONTAINS(lua_tostring(L, -1), "not enough memory");
  check_allocator_is_the_hosts(L, &books);
  lua_close(L);
  CHECK_EQUAL(books.used, 0);
}
