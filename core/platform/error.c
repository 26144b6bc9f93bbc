#include "platform/error.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const headings[] = {
    [CU_ERROR_NONE] = "",
    [CU_ERROR_GENERAL] = "cu: ",
    [CU_ERROR_COMPILE] = "cu: compile error: ",
    [CU_ERROR_ARGUMENT] = "cu: argument error: ",
    [CU_ERROR_INDEX] = "cu: argument error: ",
    [CU_ERROR_FILE] = "cu: ",
    [CU_ERROR_OUT_OF_MEMORY] = "cu: out of memory: ",
    [CU_ERROR_DEVICE_FAULT] = "cu: device fault: ",
    [CU_ERROR_SCRIPT] = "cu: ",
};

static _Thread_local struct {
  cu_error kind;
  int number;
  const char *message;
} latest = {CU_ERROR_NONE, 0, ""};

/* Owns each thread's message, so that it is freed when the thread ends. */
static pthread_key_t message_key;
__attribute__((constructor)) static void create_message_key(void) {
  pthread_key_create(&message_key, free);
}

cu_error cu_error_kind(void) { return latest.kind; }
const char *cu_error_message(void) { return latest.message; }
int cu_error_number(void) { return latest.number; }
const char *cu_error_heading(cu_error kind) { return headings[kind]; }
const char *cu_error_detail(void) { return latest.message + strlen(headings[latest.kind]); }

static void record(cu_error kind, const char *format, va_list arguments, const char *rest) {
  char *text = NULL, *message = NULL;
  if (vasprintf(&text, format, arguments) < 0) text = NULL;
  if (!text || asprintf(&message, "%s%s%s", headings[kind], text, rest) < 0) message = NULL;
  free(text);
  free(pthread_getspecific(message_key));
  pthread_setspecific(message_key, message);
  latest.kind = message ? kind : CU_ERROR_OUT_OF_MEMORY;
  latest.message = message ? message : "cu: out of memory: no host memory left";
}

bool cu_fail(cu_error kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  record(kind, format, arguments, "");
  va_end(arguments);
  return false;
}

bool cu_fail_within(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  record(latest.kind, format, arguments, cu_error_detail());
  va_end(arguments);
  return false;
}

bool cu_fail_file(const char *action, const char *path) {
  latest.number = errno;
  return cu_fail(CU_ERROR_FILE, "cannot %s %s: %m", action, path);
}

bool cu_fail_host_memory(void) { return cu_fail(CU_ERROR_OUT_OF_MEMORY, "no host memory left"); }

static bool fail_to_allocate(size_t count, size_t size) {
  return cu_fail(CU_ERROR_OUT_OF_MEMORY, "cannot allocate %.0f bytes of host memory",
                 (double)count * (double)size);
}

void *cu_allocate(size_t count, size_t size) {
  void *memory = count && size ? calloc(count, size) : calloc(1, 1);
  if (!memory) fail_to_allocate(count, size);
  return memory;
}

bool cu_reserve(void *items, size_t *capacity, size_t needed, size_t item_size) {
  if (needed <= *capacity) return true;
  size_t room = needed > 2 * *capacity ? needed : 2 * *capacity;
  void *list;
  memcpy(&list, items, sizeof list);
  list = reallocarray(list, room, item_size);
  if (!list) return fail_to_allocate(room, item_size);
  memcpy(items, &list, sizeof list);
  *capacity = room;
  return true;
}
