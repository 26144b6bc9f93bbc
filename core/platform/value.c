#include "platform/value.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "platform/letters.h"

enum { LONGEST_QUOTE = 40 };

void cu_text_add_number(cu_text *text, double number) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  locale_t callers = uselocale(plain);
  char digits[32];
  for (int precision = 15; precision <= 17; precision++) {
    snprintf(digits, sizeof digits, "%.*g", precision, number);
    if (strtod(digits, NULL) == number) break;
  }
  uselocale(callers);
  if (plain) freelocale(plain);
  cu_text_add(text, "%s", digits);
}

static void add_wide_integer(cu_text *text, const cu_value *value) {
  unsigned __int128 rest =
      (unsigned __int128)value->as.magnitude.high << 64 | value->as.magnitude.low;
  char digits[48] = "";
  char *first = digits + sizeof digits - 1;
  do *--first = (char)('0' + rest % 10);
  while (rest /= 10);
  cu_text_add(text, "%s%s", value->negative ? "-" : "", first);
}

static void add_quote(cu_text *text, const char *data, size_t length) {
  size_t shown = length > LONGEST_QUOTE ? LONGEST_QUOTE : length;
  while (shown && shown < length && (data[shown] & 0xc0) == 0x80) shown--; /* whole characters */
  cu_text_add(text, "the string \"");
  for (size_t i = 0; i < shown; i++)
    cu_text_add(text, (unsigned char)data[i] < ' ' ? "\\x%02x" : "%c", data[i]);
  cu_text_add(text, "%s\"", shown < length ? "..." : "");
}

static void add_noun(cu_text *text, const char *noun) {
  cu_text_add(text, "%s %s", cu_article(noun), noun);
}

static const char *type_name(const cu_value *value) {
  if (value->handle && cu_calling_script)
    return cu_calling_script->language->type_name(cu_calling_script, value);
  switch (value->kind) {
  case CU_VALUE_SEQUENCE: return "sequence";
  case CU_VALUE_MAP: return "map";
  case CU_VALUE_BUFFER: return "buffer";
  default: return "value of another kind";
  }
}

void cu_value_describe(const cu_value *value, cu_text *text) {
  switch (value->kind) {
  case CU_VALUE_NIL: cu_text_add(text, "nil"); break;
  case CU_VALUE_NONE: cu_text_add(text, "None"); break;
  case CU_VALUE_BOOLEAN: cu_text_add(text, value->as.boolean ? "true" : "false"); break;
  case CU_VALUE_INTEGER: cu_text_add(text, "%" PRId64, value->as.integer); break;
  case CU_VALUE_WIDE_INTEGER: add_wide_integer(text, value); break;
  case CU_VALUE_FLOAT: cu_text_add_number(text, value->as.number); break;
  case CU_VALUE_COMPLEX: cu_text_add(text, "a complex number"); break;
  case CU_VALUE_STRING: add_quote(text, value->as.string.data, value->as.string.length); break;
  case CU_VALUE_ADDRESS: cu_text_add(text, "the address 0x%" PRIx64, value->as.address); break;
  case CU_VALUE_OBJECT: add_noun(text, ((const cu_object *)value->as.object)->type->name); break;
  case CU_VALUE_CLOSED: cu_text_add(text, "a closed %s", value->as.string.data); break;
  default: add_noun(text, type_name(value)); break;
  }
  if (value->kind == CU_VALUE_SEQUENCE)
    cu_text_add(text, " of %" PRId64, value->as.container.length);
  if (value->kind == CU_VALUE_MAP && cu_script_first_index() == 1)
    cu_text_add(text, " whose keys are not 1, 2, 3 and so on");
}

bool cu_refuse(const cu_value *value, const char *what, ...) {
  char wanted[1024];
  va_list arguments;
  va_start(arguments, what);
  vsnprintf(wanted, sizeof wanted, what, arguments);
  va_end(arguments);
  cu_text text = {0};
  cu_value_describe(value, &text);
  char *got = cu_text_finish(&text);
  if (got) cu_fail(CU_ERROR_ARGUMENT, "needs %s, got %s", wanted, got);
  free(got);
  return false;
}

static bool refuse_range(const cu_value *value, int64_t least, int64_t most) {
  if (most == INT64_MAX && least == INT64_MIN) return cu_refuse(value, "an integer of 64 bits");
  if (most == INT64_MAX && value->kind != CU_VALUE_WIDE_INTEGER)
    return cu_refuse(value, "an integer from %" PRId64 " up", least);
  return cu_refuse(value, "an integer from %" PRId64 " to %" PRId64, least, most);
}

bool cu_read_integer(const cu_value *value, int64_t least, int64_t most, int64_t *integer) {
  if (value->kind == CU_VALUE_INTEGER) {
    *integer = value->as.integer;
  } else if (value->kind == CU_VALUE_FLOAT && value->as.number == floor(value->as.number)) {
    if (value->as.number < -0x1p63 || value->as.number >= 0x1p63)
      return cu_refuse(value, "an integer of 64 bits");
    *integer = (int64_t)value->as.number;
  } else {
    return value->kind == CU_VALUE_WIDE_INTEGER ? refuse_range(value, least, most)
                                                : cu_refuse(value, "an integer");
  }
  return (*integer >= least && *integer <= most) || refuse_range(value, least, most);
}

const char *cu_read_text(const cu_value *value) {
  if (value->kind != CU_VALUE_STRING)
    cu_refuse(value, "a string");
  else if (memchr(value->as.string.data, '\0', value->as.string.length))
    cu_refuse(value, "a string with no NUL byte");
  else
    return value->as.string.data;
  return NULL;
}

bool cu_read_choice(const cu_value *value, const char *const *words, int *choice) {
  if (cu_value_absent(value)) return true;
  for (int i = 0; value->kind == CU_VALUE_STRING && words[i]; i++) {
    if (value->as.string.length != strlen(words[i]) || strcmp(value->as.string.data, words[i]) != 0)
      continue;
    *choice = i;
    return true;
  }
  cu_text text = {0};
  for (int i = 0; words[i]; i++)
    cu_text_add(&text, "%s\"%s\"", !i ? "" : words[i + 1] ? ", " : " or ", words[i]);
  char *wanted = cu_text_finish(&text);
  if (wanted) cu_refuse(value, "%s", wanted);
  free(wanted);
  return false;
}

/* Leaves `length` alone unless the value has items to read. Bytes are no numbers here. */
static bool count_items(const cu_value *value, int64_t *length) {
  if (value->kind == CU_VALUE_SEQUENCE) *length = value->as.container.length;
  if (value->kind != CU_VALUE_BUFFER || !value->handle) return true;
  cu_buffer buffer;
  if (!cu_script_open_buffer(value, &buffer)) return false;
  if (buffer.rank == 1 && buffer.element_size > 1) *length = buffer.extents[0];
  return true;
}

bool cu_read_integers(const cu_value *value, int64_t least, int most, int64_t *integers,
                      int *count) {
  *count = 1;
  if (value->kind == CU_VALUE_INTEGER || value->kind == CU_VALUE_FLOAT ||
      value->kind == CU_VALUE_WIDE_INTEGER)
    return cu_read_integer(value, least, INT64_MAX, integers);
  int64_t length = INT64_MAX;
  if (!count_items(value, &length)) return false;
  if (length > most)
    return cu_refuse(value, "an integer or a sequence of at most %d integers", most);
  cu_value items[CU_ITEM_CHUNK];
  *count = (int)length;
  if (!cu_script_items(value, 0, (size_t)*count, items)) return false;
  for (int i = 0; i < *count; i++)
    if (!cu_read_integer(&items[i], least, INT64_MAX, &integers[i])) return false;
  return true;
}
