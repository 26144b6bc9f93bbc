#include "platform/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each allocation is its own, so that sanitizers see its bounds. */
typedef struct cu_arena_piece {
  struct cu_arena_piece *earlier;
  size_t count;
  void *allocations[62];
} piece;

void cu_arena_free(cu_arena *arena) {
  while (arena->pieces) {
    piece *last = arena->pieces;
    for (size_t i = 0; i < last->count; i++) free(last->allocations[i]);
    arena->pieces = last->earlier;
    free(last);
  }
  arena->failed = false;
}

void cu_arena_merge(cu_arena *arena, cu_arena *other) {
  piece **end = &other->pieces;
  while (*end) end = &(*end)->earlier;
  *end = arena->pieces;
  *arena = (cu_arena){other->pieces, arena->failed || other->failed};
  *other = (cu_arena){0};
}

bool cu_arena_check(const cu_arena *arena) { return !arena->failed || cu_fail_host_memory(); }

static bool make_room(cu_arena *arena) {
  piece *last = arena->pieces;
  if (last && last->count < sizeof last->allocations / sizeof *last->allocations) return true;
  piece *fresh = cu_allocate(1, sizeof *fresh);
  if (!fresh) return false;
  fresh->earlier = last;
  arena->pieces = fresh;
  return true;
}

void *cu_arena_adopt(cu_arena *arena, void *memory) {
  if (memory && make_room(arena))
    return arena->pieces->allocations[arena->pieces->count++] = memory;
  free(memory);
  arena->failed = true;
  return NULL;
}

void *cu_arena_new(cu_arena *arena, size_t count, size_t size) {
  return cu_arena_adopt(arena, cu_allocate(count, size));
}

static const char *or_empty(const char *text) { return text ? text : ""; }

const char *cu_arena_copy(cu_arena *arena, const char *bytes, size_t length) {
  char *copy = cu_arena_new(arena, length + 1, 1);
  if (copy && length) memcpy(copy, bytes, length);
  return or_empty(copy);
}

const char *cu_arena_format(cu_arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text;
  if (vasprintf(&text, format, arguments) < 0) text = NULL;
  va_end(arguments);
  return or_empty(cu_arena_adopt(arena, text));
}

const char *cu_arena_finish(cu_arena *arena, cu_text *text) {
  return or_empty(cu_arena_adopt(arena, cu_text_finish(text)));
}

bool cu_arena_reserve(cu_arena *arena, void *items, size_t *capacity, size_t count, size_t size) {
  if (count < *capacity) return true;
  size_t room = count ? 2 * count : 8;
  void *old, *fresh = cu_arena_new(arena, room, size);
  if (!fresh) return false;
  memcpy(&old, items, sizeof old);
  if (count) memcpy(fresh, old, count * size);
  memcpy(items, &fresh, sizeof fresh);
  *capacity = room;
  return true;
}
