#include "memory/npy_header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "memory/shape.h"
#include "platform/arithmetic.h"
#include "platform/letters.h"

typedef struct reader {
  const char *start, *at;
  bool is_latin1;
  cu_text format;
  int depth;
} reader;

static bool damaged(const reader *r, const char *expected) {
  return cu_fail(CU_ERROR_ARGUMENT, "has a damaged header: expected %s after %td bytes of it",
                 expected, r->at - r->start);
}

static char peek(reader *r) {
  r->at += strspn(r->at, " \t\r\n");
  return *r->at;
}

static bool accept(reader *r, const char *token) {
  peek(r);
  if (!cu_starts_with(r->at, token)) return false;
  r->at += strlen(token);
  return true;
}

static bool expect(reader *r, const char *token) { return accept(r, token) || damaged(r, token); }

/* After an item of a list: its comma, unless the list ends there. */
static bool expect_comma(reader *r, char closer) { return peek(r) == closer || expect(r, ","); }

static bool read_digits(const char **at, int64_t *number) {
  if (!cu_is_digit(**at)) return false;
  for (*number = 0; cu_is_digit(**at); ++*at)
    if (__builtin_mul_overflow(*number, 10, number) ||
        __builtin_add_overflow(*number, **at - '0', number))
      return false;
  return true;
}

static bool read_shape(reader *r, cu_shape *shape) {
  shape->rank = 0;
  if (!expect(r, "(")) return false;
  while (!accept(r, ")")) {
    int64_t extent;
    if (!read_digits(&r->at, &extent)) return damaged(r, "an extent below 2^63");
    accept(r, "L"); /* from Python 2 */
    if (!cu_shape_append(shape, extent) || !expect_comma(r, ')')) return false;
  }
  return true;
}

static void add_latin1(cu_text *text, unsigned code) {
  if (code < 0x80)
    cu_text_add(text, "%c", code);
  else
    cu_text_add(text, "%c%c", 0xc0 | code >> 6, 0x80 | (code & 0x3f));
}

static bool read_escape(reader *r, cu_text *text) {
  static const char letters[] = "\\'\"tnr", meanings[] = "\\'\"\t\n\r";
  const char *letter = *r->at ? strchr(letters, *r->at) : NULL;
  unsigned code = 0;
  if (letter)
    code = (unsigned)meanings[letter - letters];
  else if (*r->at == 'x' && strspn(r->at + 1, "0123456789abcdefABCDEF") >= 2)
    code = (unsigned)strtoul((char[]){r->at[1], r->at[2], 0}, NULL, 16);
  if (!code) return damaged(r, "a known escape");
  r->at += letter ? 1 : 3;
  add_latin1(text, code);
  return true;
}

static bool read_characters(reader *r, cu_text *text) {
  r->at += peek(r) == 'u'; /* from Python 2 */
  char quote = *r->at;
  if (quote != '\'' && quote != '"') return damaged(r, "a string");
  for (r->at++; *r->at != quote;) {
    if (!*r->at) return damaged(r, "the end of a string");
    char c = *r->at++;
    if (c == '\\') {
      if (!read_escape(r, text)) return false;
    } else if (r->is_latin1) {
      add_latin1(text, (unsigned char)c);
    } else {
      cu_text_add_bytes(text, &c, 1);
    }
  }
  r->at++;
  return true;
}

/* In UTF-8, for the caller to free. */
static char *read_string(reader *r) {
  cu_text text = {0};
  if (read_characters(r, &text)) return cu_text_finish(&text);
  free(text.data);
  return NULL;
}

static const char *format_code(const char *typestr) {
  static const char *const codes[][2] = {
      {"b1", "?"}, {"i1", "b"}, {"i2", "h"}, {"i4", "i"}, {"i8", "q"}, {"u1", "B"},  {"u2", "H"},
      {"u4", "I"}, {"u8", "Q"}, {"f2", "e"}, {"f4", "f"}, {"f8", "d"}, {"c8", "Zf"}, {"c16", "Zd"},
  };
  for (size_t i = 0; i < CU_COUNT(codes); i++)
    if (strcmp(typestr, codes[i][0]) == 0) return codes[i][1];
  return NULL;
}

static bool add_typestr(reader *r, const char *typestr, int64_t *size) {
  const char *kind = typestr + (*typestr && strchr("<>|=", *typestr));
  if (*kind == 'O')
    return cu_fail(CU_ERROR_ARGUMENT, "holds pickled Python objects, which cu does not load");
  const char *code = format_code(kind), *digits = kind + (*kind != '\0');
  bool sized = read_digits(&digits, size) && !*digits;
  if (code)
    cu_text_add(&r->format, "%c%s", *typestr == '>' ? '>' : '<', code);
  else if (sized && (*kind == 'S' || *kind == 'V'))
    cu_text_add(&r->format, "%" PRId64 "%c", *size, *kind == 'S' ? 's' : 'x');
  else
    return cu_fail(CU_ERROR_ARGUMENT, "holds elements of type '%.20s', which a device lacks",
                   typestr);
  return true;
}

static bool read_descr(reader *r, int64_t *size);

/* A name may come with a title: ('title', 'name'). */
static char *read_field_name(reader *r) {
  if (!accept(r, "(")) return read_string(r);
  char *title = read_string(r), *name = title && expect(r, ",") ? read_string(r) : NULL;
  free(title);
  if (!name || expect(r, ")")) return name;
  free(name);
  return NULL;
}

static bool refuse_size(void) {
  return cu_fail(CU_ERROR_ARGUMENT, "has elements whose size overflows 2^63 bytes");
}

/* A descr gives a field's axes after its type, and a format before it. */
static bool read_field_axes(reader *r, size_t type_at, int64_t *size) {
  cu_shape shape;
  if (!read_shape(r, &shape)) return false;
  for (int axis = shape.rank - 1; axis >= 0; axis--) {
    if (__builtin_mul_overflow(*size, shape.extents[axis], size)) return refuse_size();
    char extent[32];
    size_t length = (size_t)snprintf(extent, sizeof extent, "(%" PRId64 ")", shape.extents[axis]);
    size_t type_length = r->format.length - type_at;
    cu_text_add_bytes(&r->format, extent, length);
    if (r->format.failed) break;
    memmove(r->format.data + type_at + length, r->format.data + type_at, type_length);
    memcpy(r->format.data + type_at, extent, length);
  }
  return expect_comma(r, ')');
}

/* ('name', descr) or ('name', descr, shape). Padding has no name. */
static bool read_field(reader *r, int64_t *size) {
  char *name = expect(r, "(") ? read_field_name(r) : NULL;
  if (!name) return false;
  size_t type_at = r->format.length;
  bool done = (!strchr(name, ':') || damaged(r, "a field name without a colon")) &&
              expect(r, ",") && read_descr(r, size) && expect_comma(r, ')') &&
              (peek(r) == ')' || read_field_axes(r, type_at, size)) && expect(r, ")");
  if (name[0]) cu_text_add(&r->format, ":%s:", name);
  free(name);
  return done;
}

static bool read_descr(reader *r, int64_t *size) {
  if (!accept(r, "[")) {
    char *typestr = read_string(r);
    bool done = typestr && add_typestr(r, typestr, size);
    free(typestr);
    return done;
  }
  if (++r->depth > CU_MAX_NESTING)
    return cu_fail(CU_ERROR_ARGUMENT, "has fields that nest more than %d deep", CU_MAX_NESTING);
  cu_text_add(&r->format, "T{");
  for (*size = 0; !accept(r, "]");) {
    int64_t field_size;
    if (!read_field(r, &field_size) || !expect_comma(r, ']')) return false;
    if (__builtin_add_overflow(*size, field_size, size)) return refuse_size();
  }
  cu_text_add(&r->format, "}");
  r->depth--;
  return true;
}

enum { HAS_DESCR = 1, HAS_ORDER = 2, HAS_SHAPE = 4, HAS_ALL = 7 };

static bool read_entry(reader *r, cu_npy_header *header, unsigned *found) {
  char *key = read_string(r);
  if (!key) return false;
  unsigned entry = strcmp(key, "descr") == 0           ? HAS_DESCR
                   : strcmp(key, "fortran_order") == 0 ? HAS_ORDER
                   : strcmp(key, "shape") == 0         ? HAS_SHAPE
                                                       : 0;
  free(key);
  if (!(entry & ~*found)) return damaged(r, "descr, fortran_order and shape, once each,");
  *found |= entry;
  if (!expect(r, ":")) return false;
  if (entry == HAS_SHAPE) return read_shape(r, &header->shape);
  if (entry == HAS_ORDER) {
    header->fortran_order = accept(r, "True");
    return header->fortran_order || accept(r, "False") || damaged(r, "True or False");
  }
  int64_t size = 0;
  if (!read_descr(r, &size)) return false;
  header->element_size = (size_t)size;
  return true;
}

static bool read_entries(reader *r, size_t length, cu_npy_header *header) {
  unsigned found = 0;
  if (!expect(r, "{")) return false;
  while (!accept(r, "}"))
    if (!read_entry(r, header, &found) || !expect_comma(r, '}')) return false;
  if (found != HAS_ALL) return damaged(r, "descr, fortran_order and shape");
  return (!peek(r) && r->at == r->start + length) || damaged(r, "its end");
}

bool cu_read_npy_header(const char *text, size_t length, bool is_latin1, cu_npy_header *header) {
  reader r = {.start = text, .at = text, .is_latin1 = is_latin1};
  header->format = NULL;
  if (read_entries(&r, length, header))
    header->format = cu_text_finish(&r.format);
  else
    free(r.format.data);
  return header->format != NULL;
}
