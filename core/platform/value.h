/* Reading plain values, and refusing them in one voice.

   A refusal is a phrase with no subject: "needs an integer, got 2.5". Each caller on the way up
   names its part with cu_fail_within: "field n ", then "argument 2 (x) ". */
#ifndef CU_PLATFORM_VALUE_H
#define CU_PLATFORM_VALUE_H

#include "platform/script.h"

/* "2.5", "the string \"12\"", "nil", "a closed array", "a table of 3" */
void cu_value_describe(const cu_value *value, cu_text *text);
/* "needs <what>, got <value>" */
CU_COLD bool cu_refuse(const cu_value *value, const char *what, ...) CU_PRINTF(2);

static inline bool cu_value_absent(const cu_value *value) {
  return value->kind == CU_VALUE_NIL || value->kind == CU_VALUE_NONE;
}

/* The object if it is one of that class; NULL, with no error, otherwise. */
static inline void *cu_value_object(const cu_value *value, cu_class_id id) {
  return value->kind == CU_VALUE_OBJECT && cu_class_of(value->as.object) == id ? value->as.object
                                                                               : NULL;
}

/* An integer or a whole float, within bounds. */
bool cu_read_integer(const cu_value *value, int64_t least, int64_t most, int64_t *integer);
/* A string with no NUL in it; NULL with an error otherwise. */
const char *cu_read_text(const cu_value *value);
/* Which of `words`, which end with NULL, a string is. An absent value leaves *choice as it was. */
bool cu_read_choice(const cu_value *value, const char *const *words, int *choice);
/* An integer, or a sequence of `most` integers at the most, each from `least` up. */
bool cu_read_integers(const cu_value *value, int64_t least, int most, int64_t *integers,
                      int *count);

/* The shortest digits that give `number` back, whatever the locale. */
void cu_text_add_number(cu_text *text, double number);

/* Names are short, so this beats a call to the C library. */
static inline bool cu_value_is_name(const cu_value *value, const char *name) {
  if (value->kind != CU_VALUE_STRING) return false;
  size_t same = 0;
  while (name[same] && name[same] == value->as.string.data[same]) same++;
  return !name[same] && same == value->as.string.length;
}

#endif
