/* Nested sequences to row-major bytes. The first item at each depth gives the shape. */
#include <inttypes.h>
#include <stdlib.h>

#include "memory/convert.h"
#include "memory/elements.h"
#include "memory/host_copy.h"
#include "memory/number.h"

enum {
  ROWS_AT_ONCE = 16,
  /* Empty rows take no memory, so nothing else bounds the time that visiting them takes. */
  MOST_EMPTY_ROWS = 1 << 24,
};

static bool is_sequence(const cu_value *value) { return value->kind == CU_VALUE_SEQUENCE; }

static bool is_single(const cu_type *type, const cu_value *value, bool *answer);

/* An inner struct may have the same field names as the outer one, so its first is followed too. */
static bool has_fields_of(const cu_type *type, const cu_value *map, bool *answer) {
  cu_value *entries = cu_script_entries(map);
  bool done = entries != NULL;
  *answer = true;
  for (int64_t i = 0; done && *answer && i < map->as.container.length; i++) {
    const cu_value *key = &entries[2 * i];
    const cu_field *field =
        key->kind == CU_VALUE_STRING ? cu_find_field(type, key->as.string.data, NULL) : NULL;
    *answer = field != NULL;
    if (field && field == type->fields) done = is_single(field->type, key + 1, answer);
  }
  free(entries);
  return done;
}

/* A namedtuple with the struct's names is one of it, in whatever order it has them. */
static bool names_fields_of(const cu_type *type, const cu_value *value, bool *answer) {
  *answer = value->named && type->kind == CU_TYPE_STRUCT &&
            (size_t)value->as.container.length == type->count;
  return !*answer || has_fields_of(type, value, answer);
}

static bool holds_just_one(const cu_type *type, const cu_value *buffer, bool *answer) {
  cu_elements elements;
  cu_shape shape;
  if (!cu_elements_of_value(buffer, &elements)) return false;
  *answer = cu_type_is_text(type) ? elements.shape.rank == 1
                                  : cu_elements_shape(&elements, type, &shape) && shape.rank == 0;
  cu_elements_close(&elements);
  return true;
}

/* Vectors and structs are sequences too. A value is one of `type`, rather than a row of them, if
   following its first items leads where following the type's first parts does. */
static bool is_single(const cu_type *type, const cu_value *value, bool *answer) {
  *answer = !is_sequence(value) && value->kind != CU_VALUE_MAP;
  if (value->kind == CU_VALUE_BUFFER && type->kind != CU_TYPE_POINTER)
    return holds_just_one(type, value, answer);
  if (value->kind == CU_VALUE_MAP && cu_type_has_fields(type))
    return has_fields_of(type, value, answer);
  /* A string stands for a whole char array. */
  if (value->kind == CU_VALUE_STRING && type->kind == CU_TYPE_CHAR) *answer = false;
  if (!is_sequence(value) || !value->as.container.length) return true;

  if (!names_fields_of(type, value, answer)) return false;
  if (*answer) return true;

  const cu_type *first_part = NULL;
  if (cu_type_has_items(type)) first_part = type->element;
  if (type->kind == CU_TYPE_STRUCT && type->count) first_part = type->fields[0].type;
  if (cu_type_is_complex(type) && cu_script_complex_is_pair() && value->as.container.length == 2)
    first_part = cu_complex_part(type);
  if (!first_part) return true;
  cu_value first;
  bool is_whole;
  return cu_script_items(value, 0, 1, &first) && names_fields_of(type, &first, &is_whole) &&
         (is_whole || is_single(first_part, &first, answer));
}

static bool is_row(const cu_type *dtype, const cu_value *value, int depth, bool *answer) {
  *answer = is_sequence(value);
  if (!*answer || !dtype) return true;
  /* {1, 2} alone is two numbers, as {1, 2, 3} is three. */
  if (cu_type_is_complex(dtype) && depth == 0) return true;
  bool single;
  if (!is_single(dtype, value, &single)) return false;
  *answer = !single;
  return true;
}

/* The type that NumPy gives a value alone; NULL if it is no number. */
static const cu_type *type_of_number(const cu_value *value) {
  switch (value->kind) {
  case CU_VALUE_BOOLEAN: return cu_scalar_type(CU_TYPE_BOOL);
  case CU_VALUE_INTEGER: return cu_scalar_type(CU_TYPE_INT64);
  case CU_VALUE_WIDE_INTEGER: return cu_scalar_type(CU_TYPE_UINT64);
  case CU_VALUE_FLOAT: return cu_scalar_type(CU_TYPE_FLOAT64);
  case CU_VALUE_COMPLEX: return cu_scalar_type(CU_TYPE_COMPLEX128);
  default: return NULL;
  }
}

/* Never narrower than either, so that repeated promotion ends. */
static const cu_type *promote(const cu_type *one, const cu_type *other) {
  if (!one || one == other || one->kind == CU_TYPE_BOOL) return other;
  if (other->kind == CU_TYPE_BOOL) return one;
  if (cu_type_is_complex(one) || cu_type_is_complex(other))
    return cu_scalar_type(CU_TYPE_COMPLEX128);
  if (cu_type_is_float(one) || cu_type_is_float(other)) return cu_scalar_type(CU_TYPE_FLOAT64);
  bool is_unsigned = one->kind == CU_TYPE_UINT64 || other->kind == CU_TYPE_UINT64;
  return cu_scalar_type(is_unsigned ? CU_TYPE_UINT64 : CU_TYPE_INT64);
}

typedef struct packer {
  cu_packed *packed;
  cu_pointer_reader *pointers;
  bool infers;
  /* Set when inferring meets a value that needs a wider dtype: packing stops, and starts again. */
  const cu_type *wider;
  size_t position; /* of the next element */
} packer;

static bool fits_inferred(packer *p, const cu_type *type) {
  const cu_type *both = promote(p->packed->dtype, type);
  if (both != p->packed->dtype) p->wider = both;
  return !p->wider;
}

static bool buffer_fits_inferred(packer *p, const cu_value *buffer) {
  cu_elements elements;
  if (!cu_elements_of_value(buffer, &elements)) return false;
  bool fits = cu_type_is_scalar(elements.type) ? fits_inferred(p, elements.type)
                                               : cu_refuse(buffer, "a dtype, or numbers");
  cu_elements_close(&elements);
  return fits;
}

/* Makes the value one that the inferred dtype takes, unless that must be wider. */
static bool value_fits_inferred(packer *p, cu_value *value) {
  if (value->kind == CU_VALUE_BUFFER) return buffer_fits_inferred(p, value);
  const cu_type *type = type_of_number(value);
  if (!type) return cu_refuse(value, "a number");
  cu_value buffer = cu_prefer_buffer(value);
  if (!(value->typed ? buffer_fits_inferred(p, &buffer) : fits_inferred(p, type))) return false;
  if (value->kind == CU_VALUE_BOOLEAN) *value = cu_integer(value->as.boolean);
  return true;
}

static bool append_buffer_axes(cu_packed *packed, const cu_value *buffer) {
  cu_elements elements;
  if (!cu_elements_of_value(buffer, &elements)) return false;
  cu_shape shape;
  bool done = cu_elements_shape(&elements, packed->dtype ? packed->dtype : elements.type, &shape);
  cu_elements_close(&elements);
  for (int axis = 0; done && axis < shape.rank; axis++)
    done = cu_shape_append(&packed->shape, shape.extents[axis]);
  return done;
}

static bool find_shape(packer *p, const cu_value *data) {
  cu_packed *packed = p->packed;
  cu_value value = *data;
  for (bool row;;) {
    if (!is_row(packed->dtype, &value, packed->shape.rank, &row)) return false;
    if (!row) break;
    if (packed->shape.rank == CU_MAX_RANK)
      return cu_fail(CU_ERROR_ARGUMENT, "nests more than %d deep, or contains itself", CU_MAX_RANK);
    cu_value outer = value;
    packed->shape.extents[packed->shape.rank++] = outer.as.container.length;
    if (!outer.as.container.length) break;
    if (!cu_script_items(&outer, 0, 1, &value)) return false;
  }
  bool is_pointer = packed->dtype && packed->dtype->kind == CU_TYPE_POINTER;
  if (value.kind == CU_VALUE_BUFFER && !is_pointer && !append_buffer_axes(packed, &value))
    return false;
  if (!p->infers) return true;
  value = cu_prefer_buffer(&value);
  if (value.kind == CU_VALUE_BUFFER && !buffer_fits_inferred(p, &value) && !p->wider) return false;
  packed->dtype = p->wider ? p->wider : type_of_number(&value);
  if (!packed->dtype) packed->dtype = cu_scalar_type(CU_TYPE_FLOAT64);
  return true;
}

static char *next_place(const packer *p) {
  return (char *)p->packed->bytes + p->position * p->packed->dtype->size;
}

static bool pack_element(packer *p, cu_value *value) {
  if ((p->infers && !value_fits_inferred(p, value)) ||
      !cu_encode(p->packed->dtype, value, next_place(p), p->pointers)) {
    if (p->wider) return false;
    if (is_sequence(value) && cu_type_is_number(p->packed->dtype) &&
        !cu_type_is_complex(p->packed->dtype))
      cu_fail(CU_ERROR_ARGUMENT, "%s: the data is ragged", cu_error_detail());
    return cu_fail_within_element(&p->packed->shape, p->position);
  }
  p->position++;
  return true;
}

/* How many of the first items need no more than cu_store_numbers. */
static size_t count_plain(const packer *p, const cu_value *items, size_t count) {
  const cu_type *dtype = p->packed->dtype;
  if (!p->infers) return cu_type_is_number(dtype) ? count : 0;
  unsigned kinds = 0;
  if (dtype->kind == CU_TYPE_BOOL) kinds = 1U << CU_VALUE_BOOLEAN;
  if (dtype->kind == CU_TYPE_INT64) kinds = 1U << CU_VALUE_INTEGER;
  if (dtype->kind == CU_TYPE_FLOAT64) kinds = 1U << CU_VALUE_INTEGER | 1U << CU_VALUE_FLOAT;
  size_t plain = 0;
  while (plain < count && kinds >> items[plain].kind & 1) plain++;
  return plain;
}

/* Not inlined, so that its items are on the stack once rather than at each depth. */
static CU_APART bool pack_last_axis(packer *p, const cu_value *row) {
  cu_value items[CU_ITEM_CHUNK];
  for (int64_t start = 0, length = row->as.container.length; start < length;
       start += CU_ITEM_CHUNK) {
    size_t count = (size_t)(length - start < CU_ITEM_CHUNK ? length - start : CU_ITEM_CHUNK);
    size_t mark = cu_script_mark();
    if (!cu_script_items(row, start, count, items)) return false;
    size_t stored =
        cu_store_numbers(p->packed->dtype, items, count_plain(p, items, count), next_place(p));
    p->position += stored;
    for (size_t i = stored; i < count; i++)
      if (!pack_element(p, &items[i])) return false;
    cu_script_unwind(mark);
  }
  return true;
}

static bool pack_buffer(packer *p, const cu_value *buffer, int axis) {
  const cu_shape *whole = &p->packed->shape;
  cu_shape shape = {whole->rank - axis, {0}};
  memcpy(shape.extents, whole->extents + axis, (size_t)shape.rank * sizeof *shape.extents);
  if (p->infers && !buffer_fits_inferred(p, buffer)) return false;
  if (!cu_encode_buffer(p->packed->dtype, buffer, &shape, next_place(p))) return false;
  p->position += cu_shape_count(&shape);
  return true;
}

static bool fail_within_row(const packer *p, int rank, size_t index) {
  if (p->wider) return false;
  cu_shape rows = p->packed->shape;
  rows.rank = rank;
  return cu_fail_within_element(&rows, index);
}

/* `index` counts the rows at this depth. */
static bool pack_row(packer *p, const cu_value *row, int axis, size_t index) {
  int64_t length = p->packed->shape.extents[axis];
  if (row->kind == CU_VALUE_BUFFER)
    return pack_buffer(p, row, axis) || fail_within_row(p, axis, index);
  if (!is_sequence(row) || row->as.container.length != length) {
    cu_refuse(row, "a sequence of %" PRId64 " like the first", length);
    cu_fail(cu_error_kind(), "%s: the data is ragged", cu_error_detail());
    return fail_within_row(p, axis, index);
  }
  if (axis + 1 == p->packed->shape.rank) return pack_last_axis(p, row);
  cu_value rows[ROWS_AT_ONCE];
  for (int64_t start = 0; start < length; start += ROWS_AT_ONCE) {
    size_t count = (size_t)(length - start < ROWS_AT_ONCE ? length - start : ROWS_AT_ONCE);
    size_t mark = cu_script_mark();
    if (!cu_script_items(row, start, count, rows)) return false;
    for (size_t i = 0; i < count; i++)
      if (!pack_row(p, &rows[i], axis + 1, index * (size_t)length + (size_t)start + i))
        return false;
    cu_script_unwind(mark);
  }
  return true;
}

static bool check_empty_rows(const cu_shape *shape) {
  int64_t rows = 1;
  for (int axis = 0; shape->extents[axis]; axis++) rows *= shape->extents[axis];
  return rows <= MOST_EMPTY_ROWS ||
         cu_fail(CU_ERROR_ARGUMENT, "has %" PRId64 " empty rows, and the limit is %d", rows,
                 MOST_EMPTY_ROWS);
}

static bool pack_once(packer *p, const cu_value *data) {
  cu_packed *packed = p->packed;
  p->wider = NULL;
  p->position = 0;
  if (!cu_shape_size(&packed->shape, packed->dtype, &packed->size)) return false;
  if (!packed->size && !check_empty_rows(&packed->shape)) return false;
  if (!(packed->bytes = cu_host_allocate(packed->size))) return false;
  cu_value only = *data;
  if (packed->shape.rank ? pack_row(p, data, 0, 0) : pack_element(p, &only)) return true;
  free(packed->bytes);
  packed->bytes = NULL;
  return false;
}

bool cu_pack(const cu_value *data, const cu_type *dtype, cu_pointer_reader *pointers,
             cu_packed *packed) {
  *packed = (cu_packed){.dtype = dtype};
  packer p = {.packed = packed, .pointers = pointers, .infers = !dtype};
  size_t mark = cu_script_mark();
  if (!find_shape(&p, data)) return false;
  while (!pack_once(&p, data)) {
    if (!p.wider) return false;
    packed->dtype = p.wider;
  }
  cu_script_unwind(mark);
  return true;
}
