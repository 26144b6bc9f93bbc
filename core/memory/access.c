#include "memory/access.h"

#include <inttypes.h>
#include <stdlib.h>

#include "memory/convert.h"
#include "memory/format.h"
#include "memory/host_copy.h"
#include "memory/number.h"

bool cu_read_shape(const cu_value *value, cu_shape *shape) {
  return cu_read_integers(value, INT64_MIN, CU_MAX_RANK, shape->extents, &shape->rank);
}

/* The script holds the type, through an object that lasts as long as the call. */
static bool read_structured_dtype(const char *format, const cu_type **dtype) {
  cu_format_types types;
  if (!cu_read_format(format, CU_SIZE_FROM_FORMAT, &types)) return cu_fail_within("dtype ");
  cu_value model = cu_object_value(types.native), made;
  bool held = cu_script_make(&model, &made);
  *dtype = types.native;
  cu_release(types.native);
  cu_release(types.foreign);
  return held;
}

bool cu_read_dtype(const cu_value *value, const cu_type **dtype) {
  *dtype = cu_value_object(value, CU_CLASS_TYPE);
  if (*dtype || cu_value_absent(value)) return true;
  bool is_text = value->kind == CU_VALUE_STRING;
  const char *name = is_text ? cu_read_text(value) : cu_script_dtype_name(value);
  if (name && !is_text && strncmp(name, "T{", 2) == 0) return read_structured_dtype(name, dtype);
  if (name) return (*dtype = cu_dtype(name)) || cu_fail_within("is an ");
  return !is_text && cu_refuse(value, "a name such as \"float32\", or a module's type");
}

static const char *const memory_names[] = {
    [CU_MEMORY_DEVICE] = "device", [CU_MEMORY_PINNED] = "pinned", [CU_MEMORY_MANAGED] = "managed"};

const char *cu_memory_name(cu_memory memory) { return memory_names[memory]; }

bool cu_read_memory(const cu_value *value, cu_memory *memory) {
  *memory = CU_MEMORY_DEVICE;
  if (cu_value_absent(value)) return true;
  const char *name = cu_read_text(value);
  for (; name && *memory <= CU_MEMORY_MANAGED; ++*memory)
    if (strcmp(name, memory_names[*memory]) == 0) return true;
  return cu_refuse(value, "\"device\", \"pinned\" or \"managed\"");
}

bool cu_read_address(const cu_value *value, uint64_t *address) {
  if (value->kind == CU_VALUE_ADDRESS) {
    *address = value->as.address;
    return true;
  }
  const cu_type *type = cu_scalar_type(CU_TYPE_UINT64);
  return (value->kind == CU_VALUE_OBJECT && cu_bare_address(value, address)) ||
         cu_store_number(type, value, address) || cu_refuse_number(type, value);
}

bool cu_dtype_value(const cu_type *dtype, cu_value *result) {
  if (dtype->object.owner) {
    cu_value model = cu_object_value(dtype);
    return cu_script_make(&model, result);
  }
  *result = cu_string(dtype->name);
  return true;
}

bool cu_array_shape_value(const cu_array *array, cu_value *result) {
  cu_value extents[CU_MAX_RANK];
  for (int axis = 0; axis < array->rank; axis++) extents[axis] = cu_integer(array->extents[axis]);
  cu_value model = cu_sequence(extents, array->rank);
  return cu_script_make(&model, result);
}

bool cu_array_length(const cu_array *array, int64_t *length) {
  if (!array->rank) return cu_fail(CU_ERROR_ARGUMENT, "an array of rank 0 has no length");
  *length = array->extents[0];
  return true;
}

static bool read_index(const cu_value *value, int64_t *index) {
  if (cu_read_integer(value, INT64_MIN, INT64_MAX, index)) return true;
  return cu_fail(CU_ERROR_INDEX, "index %s", cu_error_detail());
}

static bool read_position(const cu_value *value, int64_t extent, int64_t *position) {
  int64_t index, first = cu_script_first_index();
  if (!read_index(value, &index)) return false;
  *position = index >= 0 ? index - first : first ? -1 : index + extent;
  return (*position >= 0 && *position < extent) ||
         cu_fail(CU_ERROR_INDEX, "index %" PRId64 " is out of range for a length of %" PRId64 "%s",
                 index, extent, index < first && first ? "; indices start at 1" : "");
}

cu_array *cu_array_at(cu_array *array, const cu_value *indices, size_t count) {
  if (count > (size_t)array->rank) {
    cu_fail(CU_ERROR_INDEX, "too many indices: %zu for an array of rank %d", count, array->rank);
    return NULL;
  }
  cu_span span = array->span;
  for (size_t axis = 0; axis < count; axis++) {
    int64_t position;
    if (!read_position(&indices[axis], array->extents[axis], &position)) return NULL;
    span.size /= (size_t)array->extents[axis];
    span.address += (size_t)position * span.size;
  }
  cu_shape shape;
  shape.rank = array->rank - (int)count;
  for (int axis = 0; axis < shape.rank; axis++) shape.extents[axis] = array->extents[count + axis];
  return cu_array_over(span, array->dtype, &shape, array->readonly);
}

static bool is_just_past_end(const cu_array *array, const cu_value *index) {
  int64_t number;
  return cu_script_first_index() == 1 && array->rank &&
         cu_store_number(cu_scalar_type(CU_TYPE_INT64), index, &number) && number > 0 &&
         number - 1 == array->extents[0];
}

bool cu_array_get(cu_array *array, const cu_value *indices, size_t count, cu_value *result) {
  if (count == 1 && is_just_past_end(array, indices)) {
    *result = cu_value_of_kind(CU_VALUE_NIL);
    return true;
  }
  cu_array *view = cu_array_at(array, indices, count);
  if (!view) return false;
  cu_value model = cu_object_value(view);
  bool done = view->rank ? cu_script_make(&model, result) : cu_array_item(view, result);
  cu_release(view);
  return done;
}

bool cu_array_put(cu_array *array, const cu_value *indices, size_t count, const cu_value *value) {
  cu_array *view = cu_array_at(array, indices, count);
  bool done = view && cu_array_assign(view, value);
  cu_release(view);
  return done;
}

/* A slice's bound as a position from 0 to `length`. Where indices start at 1, slices include their
   last, so the same position has different names as a beginning and as an end. */
static bool read_bound(const cu_value *value, int64_t length, bool is_end, int64_t *position) {
  int64_t index, first = cu_script_first_index();
  *position = is_end ? length : 0;
  if (cu_value_absent(value)) return true;
  if (value->kind == CU_VALUE_WIDE_INTEGER)
    index = value->negative ? INT64_MIN : INT64_MAX;
  else if (!read_index(value, &index))
    return false;
  if (index < 0)
    index += length + (is_end ? first : 0);
  else if (!is_end)
    index -= first;
  *position = index < 0 ? 0 : index > length ? length : index;
  return true;
}

CU_FLAT cu_array *cu_array_range(cu_array *array, const cu_value *first, const cu_value *last,
                                 const cu_value *step) {
  int64_t length = array->rank ? array->extents[0] : 0, begin, end, stride = 1;
  if (step && !cu_value_absent(step) && !read_index(step, &stride)) return NULL;
  if (stride != 1) {
    cu_fail(CU_ERROR_ARGUMENT,
            "a slice needs a step of 1, since arrays are contiguous, got %" PRId64, stride);
    return NULL;
  }
  if (!read_bound(first, length, false, &begin) || !read_bound(last, length, true, &end))
    return NULL;
  return cu_array_slice(array, begin, end < begin ? begin : end);
}

static bool read_as_value(cu_array *array, bool keeps_axes, cu_value *result) {
  char few_bytes[64];
  cu_packed packed;
  packed.dtype = array->dtype;
  packed.size = array->span.size;
  bool may_point = !cu_type_is_number(array->dtype) && cu_block_has_pointers(array->span.block);
  packed.origin = may_point ? array->span.block : NULL;
  cu_array_shape(array, &packed.shape);
  if (!keeps_axes) packed.shape.rank = 0;
  packed.bytes = packed.size <= sizeof few_bytes ? few_bytes : cu_host_allocate(packed.size);
  bool done =
      packed.bytes && cu_array_read(array, packed.bytes, packed.size) && cu_unpack(&packed, result);
  if (packed.bytes != few_bytes) free(packed.bytes);
  return done;
}

bool cu_array_item(cu_array *array, cu_value *result) {
  if (array->span.size != array->dtype->size)
    return cu_fail(CU_ERROR_ARGUMENT, "item needs an array of one element, got one of %" PRId64,
                   cu_array_size(array));
  bool has_parts = !cu_type_is_number(array->dtype) || cu_type_is_complex(array->dtype);
  return read_as_value(array, false, result) && (!has_parts || cu_script_make_read_only(result));
}

bool cu_array_tolist(cu_array *array, cu_value *result) {
  return read_as_value(array, true, result);
}
