#include "memory/format.h"

#include <stdio.h>
#include <stdlib.h>

#include "platform/arithmetic.h"
#include "platform/letters.h"
#include "platform/script.h"

enum { LARGEST_ELEMENT = 1 << 30, MOST_FIELDS = 4096, LONGEST_NAME = 64 };

/* Owns the types of one format, and their names and fields. */
typedef struct type_store {
  cu_object object;
  void **parts;
  size_t count, capacity;
} type_store;

static void destroy_store(void *object) {
  type_store *store = object;
  for (size_t i = 0; i < store->count; i++) free(store->parts[i]);
  free(store->parts);
  free(store);
}

static const cu_class store_class = {CU_CLASS_INTERNAL, "format", destroy_store, NULL};

bool cu_type_is_from_format(const cu_type *type) {
  return type->object.owner && type->object.owner->type == &store_class;
}

typedef struct parser {
  const char *format, *at;
  type_store *store;
  char order;        /* the latest of @ = < > ! ^ */
  bool mark_foreign; /* give big-endian scalars types of their own */
  bool met_foreign;
  bool repeats_order; /* as ctypes does, and NumPy does not */
  int depth;
} parser;

static void *refuse(const parser *p, const char *reason) {
  cu_fail(CU_ERROR_ARGUMENT, "has the element format \"%.80s\", %s", p->format, reason);
  return NULL;
}

/* Hands `part` to the store, or frees it. */
static void *keep(parser *p, void *part) {
  if (part && !p->store) p->store = cu_object_new(&store_class, sizeof *p->store);
  type_store *store = p->store;
  if (part && store && cu_reserve(&store->parts, &store->capacity, store->count + 1, sizeof part))
    return store->parts[store->count++] = part;
  free(part);
  return NULL;
}

static cu_type *new_type(parser *p, cu_type_kind kind, const char *name, size_t size) {
  cu_type *type = name ? keep(p, cu_allocate(1, sizeof *type)) : NULL;
  if (!type) return NULL;
  type->object.type = &cu_type_class;
  type->object.owner = &p->store->object;
  type->kind = kind;
  type->name = name;
  type->size = size;
  type->alignment = 1;
  return type;
}

static const cu_type *array_of(parser *p, const cu_type *element, size_t count) {
  if (!element) return NULL;
  if (element->size && count > LARGEST_ELEMENT / element->size)
    return refuse(p, "which is larger than the limit of 1 GiB");
  const char *name = keep(p, cu_format("%.*s[%zu]", LONGEST_NAME, element->name, count));
  cu_type *type = new_type(p, CU_TYPE_ARRAY, name, count * element->size);
  if (!type) return NULL;
  type->element = element;
  type->count = count;
  type->alignment = element->alignment;
  return type;
}

static const cu_type *bytes_of(parser *p, size_t size) {
  return new_type(p, CU_TYPE_OPAQUE, keep(p, cu_format("void%zu", 8 * size)), size);
}

/* A count that is too large stays just too large. */
static size_t read_count(parser *p) {
  size_t count = 0;
  for (; cu_is_digit(*p->at); p->at++)
    if (count <= LARGEST_ELEMENT) count = 10 * count + (size_t)(*p->at - '0');
  return count;
}

static void read_order(parser *p) {
  for (; *p->at && strchr("@=<>!^ ", *p->at); p->at++) {
    p->repeats_order |= *p->at == p->order;
    if (*p->at != ' ') p->order = *p->at;
  }
}

static cu_type_kind scalar_kind(char code, bool complex, bool native_sizes) {
  if (complex)
    return code == 'f' ? CU_TYPE_COMPLEX64 : code == 'd' ? CU_TYPE_COMPLEX128 : CU_TYPE_VOID;
  switch (code) {
  case '?': return CU_TYPE_BOOL;
  case 'c': return CU_TYPE_CHAR;
  case 'b': return CU_TYPE_INT8;
  case 'B': return CU_TYPE_UINT8;
  case 'h': return CU_TYPE_INT16;
  case 'H': return CU_TYPE_UINT16;
  case 'i': return CU_TYPE_INT32;
  case 'I': return CU_TYPE_UINT32;
  case 'l': return native_sizes ? CU_TYPE_INT64 : CU_TYPE_INT32;
  case 'L': return native_sizes ? CU_TYPE_UINT64 : CU_TYPE_UINT32;
  case 'q':
  case 'n': return CU_TYPE_INT64;
  case 'Q':
  case 'N':
  case 'P': return CU_TYPE_UINT64;
  case 'e': return CU_TYPE_FLOAT16;
  case 'f': return CU_TYPE_FLOAT32;
  case 'd': return CU_TYPE_FLOAT64;
  default: return CU_TYPE_VOID;
  }
}

static const cu_type *read_scalar(parser *p) {
  bool complex = *p->at == 'Z';
  p->at += complex;
  cu_type_kind kind = scalar_kind(*p->at, complex, p->order == '@' || p->order == '^');
  if (kind == CU_TYPE_VOID) {
    if (*p->at == 'O') return refuse(p, "which holds Python objects");
    if (*p->at == 'g') return refuse(p, "but a device has no long double");
    if (*p->at == 'w' || *p->at == 'u') return refuse(p, "which holds Unicode text");
    return refuse(p, "which cu cannot read");
  }
  p->at++;
  const cu_type *scalar = cu_scalar_type(kind);
  if ((p->order != '>' && p->order != '!') || scalar->size == 1) return scalar;
  p->met_foreign = true;
  cu_type *copy = p->mark_foreign ? new_type(p, kind, scalar->name, scalar->size) : NULL;
  if (copy) copy->alignment = scalar->alignment;
  return p->mark_foreign ? copy : scalar;
}

/* That of a member of a C struct. */
static size_t natural_alignment(const cu_type *type) {
  type = cu_type_innermost(type);
  return cu_type_is_complex(type) ? type->size / 2 : type->alignment;
}

static const cu_type *read_item(parser *p, size_t offset);

static const char *read_name(parser *p, size_t index) {
  if (*p->at != ':') return keep(p, cu_format("f%zu", index));
  const char *start = p->at + 1, *end = strchr(start, ':');
  if (!end || end == start) return refuse(p, "which cu cannot read");
  p->at = end + 1;
  return keep(p, cu_format("%.*s", (int)(end - start), start));
}

/* `start` is the struct's offset within the whole element, from which '@' aligns. */
static bool read_fields(parser *p, cu_type *type, cu_field **fields, size_t start) {
  size_t capacity = 0;
  bool aligned = true;
  for (read_order(p); *p->at != '}'; read_order(p)) {
    const cu_type *item = read_item(p, start + type->size);
    if (!item) return false;
    size_t offset = type->size, alignment = natural_alignment(item);
    if (p->order == '@' && cu_type_is_scalar(cu_type_innermost(item)))
      offset = cu_round_up(start + offset, alignment) - start;
    type->size = offset + item->size;
    if (type->size > LARGEST_ELEMENT) return refuse(p, "which is larger than the limit of 1 GiB");
    if (item->kind == CU_TYPE_OPAQUE && *p->at != ':') continue;
    if (type->count == MOST_FIELDS) return refuse(p, "which has more than 4096 fields");
    const char *name = read_name(p, type->count);
    if (!name || !cu_reserve(fields, &capacity, type->count + 1, sizeof **fields)) return false;
    (*fields)[type->count++] = (cu_field){name, item, offset, 0, 0};
    aligned &= offset % alignment == 0;
    if (alignment > type->alignment) type->alignment = alignment;
  }
  p->at++;
  if (!aligned || (p->depth > 1 && type->size % type->alignment)) type->alignment = 1;
  return true;
}

static const cu_type *read_struct(parser *p, size_t start) {
  cu_type *type = new_type(p, CU_TYPE_STRUCT, "struct", 0);
  cu_field *fields = NULL;
  if (!type || !read_fields(p, type, &fields, start)) {
    free(fields);
    return NULL;
  }
  type->fields = fields;
  if (fields && !keep(p, fields)) return NULL;
  if (type->count <= CU_FEW_FIELDS) return type;
  return cu_sort_fields(type, keep(p, cu_allocate(type->count, sizeof(cu_field *)))) ? type : NULL;
}

/* After the "(" or "," of "(2,3)f". */
static const cu_type *read_axes(parser *p, size_t offset) {
  if (!cu_is_digit(*p->at)) return refuse(p, "which cu cannot read");
  size_t count = read_count(p);
  if (*p->at == ')')
    p->at++;
  else if (*p->at != ',')
    return refuse(p, "which cu cannot read");
  return array_of(p, read_item(p, offset), count);
}

/* NumPy writes a run of padding as one x for each byte. */
static const cu_type *read_bytes(parser *p, size_t count) {
  for (p->at++; p->at[0] == 'x' && p->at[1] != ':'; p->at++) count++;
  return bytes_of(p, count);
}

static const cu_type *read_counted(parser *p, size_t offset) {
  bool counted = cu_is_digit(*p->at);
  size_t count = counted ? read_count(p) : 1;
  if (*p->at == 'x') return read_bytes(p, count);
  if (*p->at == 's') {
    p->at++;
    return array_of(p, cu_scalar_type(CU_TYPE_CHAR), count);
  }
  bool is_struct = p->at[0] == 'T' && p->at[1] == '{';
  p->at += is_struct ? 2 : 0;
  const cu_type *type = is_struct ? read_struct(p, offset) : read_scalar(p);
  return count == 1 ? type : array_of(p, type, count);
}

static const cu_type *read_item(parser *p, size_t offset) {
  if (p->depth == CU_MAX_NESTING) return refuse(p, "which nests more than 64 deep");
  read_order(p);
  bool has_axes = *p->at == '(' || (*p->at == ',' && p->depth && cu_is_digit(p->at[-1]));
  p->at += has_axes;
  p->depth++;
  const cu_type *type = has_axes ? read_axes(p, offset) : read_counted(p, offset);
  p->depth--;
  return type;
}

static const cu_type *read_element(parser *p, size_t size) {
  const cu_type *type = read_item(p, 0);
  if (!type) return NULL;
  if (*p->at) return refuse(p, "which cu cannot read");
  if (size == CU_SIZE_FROM_FORMAT) size = type->size;
  /* NumPy leaves out only the last padding. Before Python 3.12, ctypes left out all of it. */
  bool ends_in_padding = type->kind == CU_TYPE_STRUCT && type->size < size && !p->repeats_order;
  if (!size || size > LARGEST_ELEMENT || (type->size != size && !ends_in_padding))
    return refuse(p, "which does not add up to the size of an element");
  if (type->kind == CU_TYPE_STRUCT) {
    cu_type *whole = (cu_type *)type;
    whole->size = size;
    if (size % whole->alignment) whole->alignment = 1;
  }
  return type;
}

/* The result takes over the hold on the store. */
static const cu_type *parse(parser *p, size_t size) {
  const cu_type *type = read_element(p, size);
  if (!type || !type->object.owner) cu_release(p->store);
  return type;
}

bool cu_read_format(const char *format, size_t element_size, cu_format_types *types) {
  if (!format) format = "B";
  parser native = {.format = format, .at = format, .order = '@'}, foreign = native;
  *types = (cu_format_types){parse(&native, element_size), NULL};
  if (!types->native || !native.met_foreign) return types->native != NULL;
  foreign.mark_foreign = true;
  types->foreign = parse(&foreign, element_size);
  if (!types->foreign) cu_release(types->native);
  return types->foreign != NULL;
}

static void reverse_each(char *bytes, size_t width, size_t count) {
  for (; count; count--, bytes += width) {
    uint64_t bits = 0;
    if (width == 4) {
      memcpy(&bits, bytes, 4);
      memcpy(bytes, &(uint32_t){__builtin_bswap32((uint32_t)bits)}, 4);
    } else if (width == 8) {
      memcpy(&bits, bytes, 8);
      memcpy(bytes, &(uint64_t){__builtin_bswap64(bits)}, 8);
    } else {
      memcpy(bytes, (char[]){bytes[1], bytes[0]}, 2);
    }
  }
}

void cu_swap_bytes(const cu_type *foreign, void *bytes, size_t count) {
  if (!foreign->size || !cu_type_is_from_format(foreign)) return;
  if (foreign->kind == CU_TYPE_ARRAY) {
    cu_swap_bytes(foreign->element, bytes, count * foreign->count);
  } else if (foreign->kind == CU_TYPE_STRUCT) {
    for (char *element = bytes; count; count--, element += foreign->size)
      for (size_t i = 0; i < foreign->count; i++)
        cu_swap_bytes(foreign->fields[i].type, element + foreign->fields[i].offset, 1);
  } else if (cu_type_is_complex(foreign)) {
    reverse_each(bytes, foreign->size / 2, 2 * count);
  } else if (cu_type_is_scalar(foreign)) {
    reverse_each(bytes, foreign->size, count);
  }
}
