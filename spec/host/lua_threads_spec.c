/* Lua states on the threads, and in the forks, of one C program. */
#include <dlfcn.h>
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "cu_lua.h"

enum { THREADS = 8 };

/* A script that finds `number` and `shared` among its globals. It may replace `shared`. */
typedef struct task {
  const char *script;
  int number;
  cu_array *shared;
  pthread_t thread;
  bool failed;
} task;

static int run_script(lua_State *L) {
  task *self = lua_touserdata(L, 1);
  luaL_openlibs(L);
  luaL_requiref(L, "cu", luaopen_cu, 1);
  lua_pushinteger(L, self->number);
  lua_setglobal(L, "number");
  if (self->shared) {
    cu_lua_push_array(L, self->shared);
    lua_setglobal(L, "shared");
    cu_release(self->shared);
    self->shared = NULL;
  }
  if (luaL_dostring(L, self->script)) return lua_error(L);
  if (lua_getglobal(L, "shared") != LUA_TNIL) self->shared = cu_retain(cu_lua_check_array(L, -1));
  return 0;
}

static void *run_state(void *argument) {
  task *self = argument;
  lua_State *L = luaL_newstate();
  lua_pushcfunction(L, run_script);
  lua_pushlightuserdata(L, self);
  self->failed = lua_pcall(L, 1, 0, 0) != LUA_OK;
  if (self->failed) puts(lua_tostring(L, -1));
  lua_close(L);
  return NULL;
}

static void start(task *self) { CHECK(pthread_create(&self->thread, NULL, run_state, self) == 0); }

static bool succeeds(task *self) { return pthread_join(self->thread, NULL) == 0 && !self->failed; }

static cu_array *run_on_a_thread(const char *script, cu_array *shared) {
  task only = {script, .shared = shared};
  start(&only);
  CHECK(succeeds(&only));
  return only.shared;
}

static void run_in_a_fork(const char *script, cu_array *shared) {
  fflush(stdout);
  pid_t child = fork();
  if (child == 0) {
    task only = {script, .shared = shared};
    run_state(&only);
    fflush(stdout);
    _exit(only.failed);
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* First, since it needs a process that has not used the device. */
TEST(a_fork_works_before_the_first_use_and_is_refused_after) {
  run_on_a_thread("", NULL);
  run_in_a_fork("assert(cu.array{7}[1] == 7)", NULL);
  cu_array *array = run_on_a_thread("shared = cu.array{8}", NULL);
  run_in_a_fork("assert(select(2, pcall(shared.item, shared)):find 'spawn'); shared = nil", array);
  run_on_a_thread("assert(shared[1] == 8); shared = nil", array);
  CHECK(cu_sync());
}

TEST(allocates_on_one_thread_launches_on_a_second_and_collects_on_a_third) {
  cu_array *array = run_on_a_thread("shared = cu.array({1}, 'int32')", NULL);
  array =
      run_on_a_thread("cu.kernel '__global__ void f(int *x) { *x += 2; }' (1, 1, shared)", array);
  run_on_a_thread("assert(shared[1] == 3); shared = nil", array);
  CHECK(cu_sync());
}

TEST(another_librarys_context_stays_current) {
  cu_device *device = cu_current_device();
  if (strcmp(cu_device_kind(device), "gpu") != 0)
    check_skip("needs a GPU: the CPU device has no other contexts");
  void *driver = dlopen("libcuda.so.1", RTLD_NOW), *theirs = NULL, *current = NULL;
  int (*create)(void **, unsigned, int) = dlsym(driver, "cuCtxCreate_v2");
  int (*get_current)(void **) = dlsym(driver, "cuCtxGetCurrent");
  int (*destroy)(void *) = dlsym(driver, "cuCtxDestroy_v2");
  CHECK_EQUAL(create(&theirs, 0, cu_device_number(device)), 0);
  task only = {.script = "local x = cu.array({1}, 'int32')\n"
                         "local add = cu.kernel '__global__ void f(int *x) { *x += 2; }'\n"
                         "cu.stream():run(function() add(1, 1, x) end)\n"
                         "assert(x[1] == 3)"};
  run_state(&only);
  bool synced = cu_sync();
  get_current(&current);
  destroy(theirs);
  dlclose(driver);
  CHECK(!only.failed && synced && current == theirs);
}

static const char crowd[] =
    "local source = '__global__ void add(int *x) { atomicAdd(x, STEP); }'\n"
    "local add = cu.kernel(source, {defines = {STEP = number}})\n"
    "local count = cu.kernel(source, {defines = {STEP = 1}})\n"
    "for round = 1, 20 do\n"
    "  local stream = round % 2 == 0 and cu.stream() or cu.current_stream()\n"
    "  stream:run(function()\n"
    "    local own, data = cu.zeros(1, 'int32'), {0}\n"
    "    cu.graph(function() add(1, 1, own) end)()\n"
    "    cu.batch(function() for _ = 1, 40 do add(1, 1, own) end end)\n"
    "    add(2, 1, data)\n"
    "    count(1, 1, shared)\n"
    "    assert(data[1] == 2 * number and cu.reduce('sum', 'x', {x = own}) == 41 * number)\n"
    "    assert(not pcall(add, 1, 1, 'wrong'))\n"
    "  end)\n"
    "  if round % 5 == 0 then cu.sync() collectgarbage() end\n"
    "end";

TEST(eight_states_compile_allocate_and_launch_at_once) {
  cu_array *total = run_on_a_thread("shared = cu.zeros(1, 'int32')", NULL);
  task tasks[THREADS];
  for (int i = 0; i < THREADS; i++) {
    tasks[i] = (task){crowd, i + 1, .shared = cu_retain(total)};
    start(&tasks[i]);
  }
  int successes = 0;
  for (int i = 0; i < THREADS; i++) {
    successes += succeeds(&tasks[i]);
    cu_release(tasks[i].shared);
  }
  CHECK_EQUAL(successes, THREADS);
  run_on_a_thread("assert(shared[1] == 8 * 20); shared = nil", total);
  cu_release_kept();
  CHECK(cu_sync());
}
