/* Arrays in NumPy's terms. */
#include <stdlib.h>

#include "memory/access.h"
#include "memory/elements.h"
#include "memory/layout.h"
#include "memory/number.h"

static const char *const typestrs[CU_TYPE_VOID] = {
    [CU_TYPE_BOOL] = "|b1",    [CU_TYPE_INT8] = "|i1",      [CU_TYPE_INT16] = "<i2",
    [CU_TYPE_INT32] = "<i4",   [CU_TYPE_INT64] = "<i8",     [CU_TYPE_UINT8] = "|u1",
    [CU_TYPE_UINT16] = "<u2",  [CU_TYPE_UINT32] = "<u4",    [CU_TYPE_UINT64] = "<u8",
    [CU_TYPE_CHAR] = "|i1",    [CU_TYPE_FLOAT16] = "<f2",   [CU_TYPE_FLOAT32] = "<f4",
    [CU_TYPE_FLOAT64] = "<f8", [CU_TYPE_COMPLEX64] = "<c8", [CU_TYPE_COMPLEX128] = "<c16",
};

static const char *exact_typestr(const cu_type *type) {
  if (type->kind == CU_TYPE_POINTER) return typestrs[CU_TYPE_UINT64];
  if (type->kind == CU_TYPE_ENUM) type = type->element;
  return cu_type_is_scalar(type) ? typestrs[type->kind] : NULL;
}

const cu_type *cu_numpy_type(const cu_type *dtype) {
  const cu_type *type = cu_type_innermost(dtype);
  if (type->kind == CU_TYPE_POINTER) return cu_scalar_type(CU_TYPE_UINT64);
  return cu_type_is_float(type) && cu_numpy_lacks(type) ? cu_scalar_type(CU_TYPE_FLOAT32) : type;
}

const char *cu_numpy_typestr(const cu_type *dtype) { return exact_typestr(cu_numpy_type(dtype)); }

bool cu_numpy_shape(const cu_array *array, cu_shape *shape) {
  return cu_array_scalar_shape(array, shape) || cu_fail_within("the result ");
}

static void add_descr(cu_text *text, const cu_type *type);

static void add_name(cu_text *text, const char *name) {
  for (; *name; name++) {
    bool needs_escape = (unsigned char)*name < ' ' || *name == '\'' || *name == '\\';
    cu_text_add(text, needs_escape ? "\\x%02x" : "%c", *name);
  }
}

static void add_field(cu_text *text, const cu_field *field) {
  cu_text_add(text, "('");
  add_name(text, field->name);
  if (!field->name[0]) cu_text_add(text, "unnamed at %zu", field->offset);
  cu_text_add(text, "', ");
  const cu_type *inner = field->type;
  while (cu_type_has_items(inner) && !cu_type_is_text(inner)) inner = inner->element;
  add_descr(text, inner);
  if (inner != field->type) cu_text_add(text, ", (");
  for (const cu_type *type = field->type; type != inner; type = type->element)
    cu_text_add(text, "%zu,%s", type->count, type->element == inner ? ")" : " ");
  cu_text_add(text, "), ");
}

static size_t start_of(const cu_field *field) { return field->offset + field->bit_offset / 8; }

/* A run of bit fields becomes one field of plain bytes, named "a|b|c". Gives where it ends. */
static size_t add_bit_fields(cu_text *text, const cu_type *type, size_t *index) {
  size_t start = start_of(&type->fields[*index]), end = start;
  for (const char *separator = "('"; *index < type->count && type->fields[*index].bit_count;
       ++*index, separator = "|") {
    const cu_field *field = &type->fields[*index];
    cu_text_add(text, "%s%s", separator, field->name);
    end = field->offset + (field->bit_offset + field->bit_count + 7) / 8;
  }
  cu_text_add(text, "', '|V%zu'), ", end - start);
  return end;
}

static void add_padding(cu_text *text, size_t from, size_t to) {
  if (to > from) cu_text_add(text, "('', '|V%zu'), ", to - from);
}

static void add_fields(cu_text *text, const cu_type *type) {
  size_t end = 0;
  cu_text_add(text, "[");
  for (size_t i = 0; i < type->count;) {
    const cu_field *field = &type->fields[i];
    if (start_of(field) < end || !field->type->size) { /* a descr cannot overlap */
      i++;
      continue;
    }
    add_padding(text, end, start_of(field));
    if (field->bit_count) {
      end = add_bit_fields(text, type, &i);
    } else {
      add_field(text, field);
      end = field->offset + field->type->size;
      i++;
    }
  }
  add_padding(text, end, type->size);
  cu_text_add(text, "]");
}

static void add_descr(cu_text *text, const cu_type *type) {
  if (exact_typestr(type))
    cu_text_add(text, "'%s'", exact_typestr(type));
  else if (type->kind == CU_TYPE_STRUCT && type->count)
    add_fields(text, type);
  else
    cu_text_add(text, "'|%c%zu'", cu_type_is_text(type) ? 'S' : 'V', type->size);
}

char *cu_numpy_descr(const cu_type *dtype) {
  cu_text text = {0};
  add_descr(&text, cu_numpy_type(dtype));
  return cu_text_finish(&text);
}

void *cu_numpy_download(cu_array *array) {
  const cu_type *stored = cu_type_innermost(array->dtype), *shown = cu_numpy_type(array->dtype);
  size_t count = array->span.size / stored->size;
  void *bytes = cu_array_download(array);
  if (!bytes || shown->size == stored->size) return bytes;
  void *widened = cu_allocate(count, shown->size);
  if (widened) cu_convert_numbers(shown, widened, stored, bytes, count);
  free(bytes);
  return widened;
}

static bool check_out(const cu_array *array, const cu_elements *out) {
  cu_shape shape;
  const cu_type *type = cu_numpy_type(array->dtype);
  if (out->readonly) return cu_fail(CU_ERROR_ARGUMENT, "needs to be writable, but is read-only");
  if (!cu_type_accepts(type, out->type)) return cu_refuse_layout(type, out->type);
  return cu_numpy_shape(array, &shape) &&
         (cu_shape_equal(&shape, &out->shape) ||
          cu_fail(CU_ERROR_ARGUMENT, "needs shape %s, got shape %s", cu_show_shape(&shape).text,
                  cu_show_shape(&out->shape).text));
}

static bool read_into(cu_array *array, const cu_elements *out) {
  if (out->contiguous && !out->foreign && out->size == array->span.size)
    return cu_array_read(array, out->data, out->size);
  void *bytes = cu_numpy_download(array);
  bool done = bytes && cu_elements_write(out, bytes);
  free(bytes);
  return done;
}

bool cu_array_read_into(cu_array *array, const cu_value *out) {
  if (out->kind != CU_VALUE_BUFFER)
    return cu_refuse(out, "a NumPy array or another buffer") || cu_fail_within("out ");
  cu_elements elements;
  bool opened = cu_elements_of_value(out, &elements);
  bool done = (opened && check_out(array, &elements)) || cu_fail_within("out ");
  done = done && read_into(array, &elements);
  if (opened) cu_elements_close(&elements);
  return done;
}
