/* The least that a slice costs in Lua, with no cu and no checks. A view keeps memory alive, so it
   needs a finalizer, and others may hold it, so it cannot lie inside the userdata. This has a Lua
   state of its own, so that neither it nor cu collects the other's garbage. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

typedef struct view {
  const float *first;
  size_t length;
} view;

static const char SCRIPT[] = "local array = ...\n"
                             "local function step() array:sub(5, 100) end\n"
                             "return function(repeats)\n"
                             "  for _ = 2, repeats do step() end\n"
                             "  return array:sub(5, 100)\n"
                             "end";

static lua_State *state;

static void push_view(lua_State *L, view model) {
  view **handle = lua_newuserdatauv(L, sizeof(view *), 0);
  if (!(*handle = malloc(sizeof model))) abort();
  **handle = model;
}

static int sub(lua_State *L) {
  const view *whole = *(view **)lua_touserdata(L, 1);
  lua_Integer before = lua_tointeger(L, 2) - 1, last = lua_tointeger(L, 3);
  push_view(L, (view){whole->first + before, (size_t)(last - before)});
  lua_getmetatable(L, 1);
  lua_setmetatable(L, -2);
  return 1;
}

static int finalize(lua_State *L) {
  free(*(view **)lua_touserdata(L, 1));
  return 0;
}

void bare_view_start(const float *numbers, size_t length) {
  if (state) lua_close(state);
  state = luaL_newstate();
  luaL_openlibs(state);
  lua_gc(state, LUA_GCGEN, 0, 0);
  luaL_loadstring(state, SCRIPT);
  push_view(state, (view){numbers, length});
  luaL_newlib(state, ((luaL_Reg[]){{"sub", sub}, {"__gc", finalize}, {NULL, NULL}}));
  lua_pushvalue(state, -1);
  lua_setfield(state, -2, "__index");
  lua_setmetatable(state, -2);
  lua_call(state, 1, 1);
}

void bare_view_slice(long repeats) {
  lua_settop(state, 1);
  lua_pushvalue(state, 1);
  lua_pushinteger(state, repeats);
  lua_call(state, 1, 1);
}

/* The latest slice's numbers. */
const float *bare_view_result(size_t *length) {
  const view *latest = *(view **)lua_touserdata(state, -1);
  *length = latest->length;
  return latest->first;
}
