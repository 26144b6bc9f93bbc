/* Making a string of bytes that the core writes.

   Lua makes a string only by copying, on one thread, which for a large one takes several times as
   long as fetching it from a GPU. So the bytes are written into the very block that the string will
   have, and Lua gets that block when it asks its allocator. Its copy is then onto itself, which
   costs nothing, and which every memcpy allows because compilers assign structs that way. */
#include <stdlib.h>

#include "binding.h"
#include "memory/host_copy.h"

enum { SMALLEST_LARGE_STRING = 64 << 10, LARGEST_HEADER = 256 };

typedef struct string_block {
  lua_State *L;
  lua_Alloc allocate; /* the state's own, with its data */
  void *data;
  char *memory; /* a header, the text and a NUL; NULL once Lua has taken it */
  size_t size;
  char *text;
  size_t length;
} string_block;

/* Serves one request. If that is not the one foreseen, Lua simply copies out of the block. */
static void *offer_block(void *data, void *old, size_t old_size, size_t size) {
  string_block *block = data;
  lua_setallocf(block->L, block->allocate, block->data);
  if (old || old_size != LUA_TSTRING || size != block->size)
    return block->allocate(block->data, old, old_size, size);
  void *memory = block->memory;
  block->memory = NULL;
  return memory;
}

/* A string this long is never shared, so Lua allocates it before it does anything else. */
static int push_in_block(lua_State *L) {
  string_block *block = lua_touserdata(L, 1);
  block->allocate = lua_getallocf(L, &block->data);
  lua_setallocf(L, offer_block, block);
  lua_pushlstring(L, block->text, block->length);
  return 1;
}

/* Leaves `memory` NULL if there is none, or if this Lua keeps a string's text somewhere else. */
static bool allocate_block(cu_lua_call *call, size_t length, string_block *block) {
  cu_value empty = cu_string(""), sample;
  if (!cu_lua_make(&call->call.script, &empty, &sample)) return false;
  size_t header = (uintptr_t)sample.as.string.data - (uintptr_t)lua_topointer(call->L, -1);
  *block = (string_block){.L = call->L, .size = header + length + 1, .length = length};
  block->allocate = lua_getallocf(call->L, &block->data);
  if (header <= LARGEST_HEADER)
    block->memory = block->allocate(block->data, NULL, LUA_TSTRING, block->size);
  if (block->memory) block->text = block->memory + header;
  return true;
}

static bool make_in_block(cu_lua_call *call, string_block *block, cu_filler *fill, void *source,
                          cu_value *made) {
  bool done =
      fill(source, block->text, block->length) && cu_lua_protect(call, push_in_block, block, 0, 1);
  if (block->memory) block->allocate(block->data, block->memory, block->size, 0);
  if (done) cu_lua_read(call, lua_gettop(call->L), LUA_TSTRING, made);
  return done;
}

static bool make_by_copying(cu_script *script, size_t size, cu_filler *fill, void *source,
                            cu_value *made) {
  char *bytes = cu_host_allocate(size);
  cu_value string = {.kind = CU_VALUE_STRING, .as.string = {bytes, size}};
  bool done = bytes && fill(source, bytes, size) && cu_lua_make(script, &string, made);
  free(bytes);
  return done;
}

/* With no block, Lua itself collects garbage and tries again, or raises its own error. */
bool cu_lua_make_bytes(cu_script *script, size_t size, cu_filler *fill, void *source,
                       cu_value *made) {
  cu_lua_call *call = (cu_lua_call *)script;
  string_block block = {0};
  if (size >= SMALLEST_LARGE_STRING && !allocate_block(call, size, &block)) return false;
  return block.memory ? make_in_block(call, &block, fill, source, made)
                      : make_by_copying(script, size, fill, source, made);
}
