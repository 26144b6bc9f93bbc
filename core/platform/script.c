#include "platform/script.h"

#include <stdlib.h>
#include <string.h>

_Thread_local cu_script *cu_calling_script;

/* While the script is paused, the core acts as if C were calling: pairs nest for free, and nothing
   can reach the script by mistake. */
static _Thread_local cu_script *paused_script;
static _Thread_local int pause_depth;

#define LANGUAGE (cu_calling_script->language)

static bool needs_script(void) {
  return cu_fail(CU_ERROR_ARGUMENT, "needs a calling script; C cannot give or take such a value");
}

bool cu_fail_script_raised(void) { return cu_fail(CU_ERROR_SCRIPT, "the script raised an error"); }

bool cu_fail_changed(void) { return cu_fail(CU_ERROR_ARGUMENT, "changed while it was being read"); }

bool cu_script_take_back_error(cu_error kind) {
  const char *text = LANGUAGE->error_text(cu_calling_script), *heading = cu_error_heading(kind);
  const char *found = text ? strstr(text, heading) : NULL;
  if (!found) return false;
  LANGUAGE->forget_error(cu_calling_script);
  cu_fail(kind, "%s", found + strlen(heading));
  return true;
}

int cu_script_first_index(void) { return cu_calling_script ? LANGUAGE->first_index : 0; }

bool cu_script_integers_wrap(void) { return cu_calling_script && LANGUAGE->integers_wrap; }

bool cu_script_complex_is_pair(void) { return cu_calling_script && LANGUAGE->complex_is_pair; }

size_t cu_script_mark(void) { return cu_calling_script ? LANGUAGE->mark(cu_calling_script) : 0; }

void cu_script_unwind(size_t mark) {
  if (cu_calling_script) LANGUAGE->unwind(cu_calling_script, mark);
}

static bool copy_items(const cu_value *container, int64_t start, size_t count, cu_value *items) {
  const cu_value *all = container->as.container.identity;
  for (size_t i = 0; i < count; i++) items[i] = all[start + i];
  return true;
}

bool cu_script_items(const cu_value *sequence, int64_t start, size_t count, cu_value *items) {
  if (!sequence->handle) return copy_items(sequence, start, count, items);
  return LANGUAGE->items(cu_calling_script, sequence, start, count, items);
}

bool cu_script_read_entries(const cu_value *map, cu_value *entries) {
  size_t count = 2 * (size_t)map->as.container.length;
  if (!count || !map->handle) return copy_items(map, 0, count, entries);
  return LANGUAGE->entries(cu_calling_script, map, entries);
}

cu_value *cu_script_entries(const cu_value *map) {
  cu_value *entries = cu_allocate(2 * (size_t)map->as.container.length, sizeof *entries);
  if (!entries || cu_script_read_entries(map, entries)) return entries;
  free(entries);
  return NULL;
}

bool cu_script_open_buffer(const cu_value *value, cu_buffer *buffer) {
  if (value->handle) return LANGUAGE->open_buffer(cu_calling_script, value, buffer);
  *buffer = *(const cu_buffer *)value->as.container.identity;
  return true;
}

bool cu_script_open_tensor(const cu_value *value, cu_tensor *tensor) {
  return value->handle ? LANGUAGE->open_tensor(cu_calling_script, value, tensor) : needs_script();
}

bool cu_script_keep_tensor(const cu_value *value, const cu_tensor *tensor, cu_owner *owner) {
  return LANGUAGE->keep_tensor(cu_calling_script, value, tensor, owner);
}

bool cu_script_stream_lasts(const cu_value *value, uintptr_t stream, bool *lasts) {
  return LANGUAGE->stream_lasts(cu_calling_script, value, stream, lasts);
}

const char *cu_script_dtype_name(const cu_value *value) {
  return value->handle ? LANGUAGE->dtype_name(cu_calling_script, value) : NULL;
}

bool cu_script_make(const cu_value *model, cu_value *made) {
  return cu_calling_script ? LANGUAGE->make(cu_calling_script, model, made) : needs_script();
}

bool cu_script_make_read_only(cu_value *value) {
  return !cu_calling_script || !LANGUAGE->make_read_only ||
         LANGUAGE->make_read_only(cu_calling_script, value);
}

bool cu_script_make_bytes(size_t size, cu_filler *fill, void *source, cu_value *made) {
  if (!cu_calling_script) return needs_script();
  return LANGUAGE->make_bytes(cu_calling_script, size, fill, source, made);
}

bool cu_script_new_sequence(int64_t length, cu_value *sequence) {
  if (!cu_calling_script) return needs_script();
  return LANGUAGE->new_sequence(cu_calling_script, length, sequence);
}

bool cu_script_set_items(const cu_value *sequence, int64_t start, size_t count,
                         const cu_value *items) {
  if (!sequence->handle) return needs_script();
  return LANGUAGE->set_items(cu_calling_script, sequence, start, count, items);
}

bool cu_script_set_entry(const cu_value *map, const char *key, const cu_value *value) {
  return map->handle ? LANGUAGE->set_entry(cu_calling_script, map, key, value) : needs_script();
}

bool cu_script_call(const cu_value *function, const cu_value *arguments, size_t count,
                    cu_value *result) {
  static _Thread_local int depth;
  if (!function->handle) return needs_script();
  if (depth == CU_MAX_CALL_DEPTH)
    return cu_fail(CU_ERROR_GENERAL, "functions that cu calls nest more than %d deep",
                   CU_MAX_CALL_DEPTH);
  depth++;
  bool called = LANGUAGE->call(cu_calling_script, function, arguments, count, result);
  depth--;
  return called;
}

bool cu_script_keep(const cu_value *value, cu_owner *owner) {
  *owner = (cu_owner){0};
  return !value->handle || LANGUAGE->keep(cu_calling_script, value, owner);
}

void cu_script_collect(void) {
  if (cu_calling_script) LANGUAGE->collect(cu_calling_script);
}

void cu_script_flush_output(void) {
  if (cu_calling_script) LANGUAGE->flush_output(cu_calling_script);
}

void cu_script_pause(void) {
  if (pause_depth++ || !cu_calling_script) return;
  paused_script = cu_calling_script;
  cu_calling_script = NULL;
  paused_script->language->pause(paused_script);
}

bool cu_script_resume(void) {
  if (--pause_depth || !paused_script) return true;
  cu_calling_script = paused_script;
  paused_script = NULL;
  return LANGUAGE->resume(cu_calling_script);
}
