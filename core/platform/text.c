#include "platform/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(cu_text *text, size_t more) {
  if (!text->failed && !cu_reserve(&text->data, &text->capacity, text->length + more + 1, 1))
    text->failed = true;
  return !text->failed;
}

static void add_formatted(cu_text *text, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  size_t length = (size_t)vsnprintf(NULL, 0, format, again);
  va_end(again);
  if (!make_room(text, length)) return;
  vsnprintf(text->data + text->length, length + 1, format, arguments);
  text->length += length;
}

void cu_text_add(cu_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_formatted(text, format, arguments);
  va_end(arguments);
}

void cu_text_add_bytes(cu_text *text, const void *bytes, size_t count) {
  if (!make_room(text, count)) return;
  if (count) memcpy(text->data + text->length, bytes, count);
  text->length += count;
  text->data[text->length] = '\0';
}

char *cu_text_finish(cu_text *text) {
  cu_text_add_bytes(text, "", 0);
  if (!text->failed) return text->data;
  free(text->data);
  cu_fail_host_memory();
  return NULL;
}

char *cu_format(const char *format, ...) {
  cu_text text = {0};
  va_list arguments;
  va_start(arguments, format);
  add_formatted(&text, format, arguments);
  va_end(arguments);
  return cu_text_finish(&text);
}
