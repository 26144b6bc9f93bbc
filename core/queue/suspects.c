#include "queue/suspects.h"

#include <string.h>

enum { MAX_NAMES = 16 };

static cu_suspect *find(cu_stream *stream, const cu_function *function) {
  for (size_t i = 0; i < CU_MAX_SUSPECTS; i++)
    if (CU_USUALLY(stream->suspects[i].function == function)) return &stream->suspects[i];
  return NULL;
}

static CU_APART cu_suspect *replace_oldest(cu_stream *stream, const cu_function *function) {
  cu_suspect *oldest = stream->suspects;
  for (size_t i = 1; i < CU_MAX_SUSPECTS; i++)
    if (stream->suspects[i].epoch < oldest->epoch) oldest = &stream->suspects[i];
  if (oldest->epoch > stream->unlisted_suspect) stream->unlisted_suspect = oldest->epoch;
  *oldest = (cu_suspect){.function = function};
  return oldest;
}

void cu_note_suspect(cu_stream *stream, const cu_function *function) {
  cu_suspect *suspect = find(stream, function);
  if (CU_RARELY(!suspect)) suspect = replace_oldest(stream, function);
  suspect->launches = suspect->epoch > stream->finished ? suspect->launches + 1 : 1;
  suspect->epoch = stream->epoch;
}

void cu_clear_suspect(cu_stream *stream, const cu_function *function) {
  cu_queue_lock();
  cu_suspect *suspect = find(stream, function);
  if (suspect && --suspect->launches == 0) *suspect = (cu_suspect){0};
  cu_queue_unlock();
}

typedef struct name_list {
  const char *names[MAX_NAMES];
  size_t count;
  bool partial;
} name_list;

static void add_name(name_list *list, const char *name) {
  for (size_t i = 0; i < list->count; i++)
    if (strcmp(list->names[i], name) == 0) return;
  if (list->count < MAX_NAMES)
    list->names[list->count++] = name;
  else
    list->partial = true;
}

size_t cu_list_suspects(const cu_device *device, cu_text *names) {
  name_list list = {0};
  cu_queue_lock();
  /* Once the device is unusable, its kernels are freed without regard to their epochs. */
  for (cu_stream *stream = cu_first_stream(); stream && !device->unusable; stream = stream->next) {
    if (stream->device != device) continue;
    list.partial |= stream->unlisted_suspect > stream->finished;
    for (size_t i = 0; i < CU_MAX_SUSPECTS; i++)
      if (stream->suspects[i].epoch > stream->finished)
        add_name(&list, stream->suspects[i].function->name);
  }
  for (size_t i = 0; i < list.count; i++) cu_text_add(names, i ? ", %s" : "%s", list.names[i]);
  cu_queue_unlock();
  if (list.partial && list.count) cu_text_add(names, " and others");
  return list.count + (list.partial && list.count);
}
