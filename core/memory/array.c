/* The array object: making one, and its facts. */
#include "memory/array.h"

#include <stdlib.h>

#include "memory/copy.h"
#include "memory/shape.h"

static void destroy(void *object) {
  cu_array *array = object;
  cu_release(array->span.block);
  cu_release(array->dtype);
  free(array);
}

static const cu_class array_class = {CU_CLASS_ARRAY, "array", destroy, cu_array_describe};

cu_array *cu_array_over(cu_span span, const cu_type *dtype, const cu_shape *shape, bool readonly) {
  /* Not cu_object_new: glibc's calloc misses the per-thread cache that makes malloc quick. */
  cu_array *array = malloc(sizeof *array + (size_t)shape->rank * sizeof *array->extents);
  if (!array) {
    cu_fail_host_memory();
    return NULL;
  }
  cu_object_start(&array->object, &array_class);
  array->span = span;
  cu_retain(span.block);
  array->dtype = cu_retain(dtype);
  array->readonly = readonly;
  array->rank = shape->rank;
  for (int axis = 0; axis < shape->rank; axis++) array->extents[axis] = shape->extents[axis];
  return array;
}

cu_array *cu_array_of_block(cu_block *block, size_t size, const cu_type *dtype,
                            const cu_shape *shape) {
  cu_array *array = cu_array_over((cu_span){0}, dtype, shape, false);
  if (array)
    array->span = (cu_span){block, block->address, size};
  else
    cu_release(block);
  return array;
}

cu_array *cu_array_new(cu_device *device, const cu_shape *shape, const cu_type *dtype,
                       cu_memory memory) {
  size_t size;
  if (!device || !cu_shape_size(shape, dtype, &size)) return NULL;
  cu_block *block = cu_block_new(device, size, memory);
  return block ? cu_array_of_block(block, size, dtype, shape) : NULL;
}

cu_array *cu_empty(const cu_shape *shape, const cu_type *dtype, cu_memory memory) {
  return cu_array_new(cu_current_device(), shape, cu_dtype_or_default(dtype), memory);
}

cu_array *cu_zeros(const cu_shape *shape, const cu_type *dtype, cu_memory memory) {
  cu_array *array = cu_empty(shape, dtype, memory);
  if (!array || !array->span.size || cu_fill(array->span, &(char){0}, 1)) return array;
  cu_release(array);
  return NULL;
}

cu_array *cu_frombytes(const void *bytes, size_t size, const cu_type *dtype, cu_memory memory) {
  if (!dtype) dtype = cu_scalar_type(CU_TYPE_UINT8);
  if (dtype->size && size % dtype->size) {
    cu_fail(CU_ERROR_ARGUMENT, "%zu bytes are not a multiple of %zu, the size of %s", size,
            dtype->size, dtype->name);
    return NULL;
  }
  cu_shape shape = {1, {dtype->size ? (int64_t)(size / dtype->size) : 0}};
  cu_array *array = cu_empty(&shape, dtype, memory);
  if (!array || !size || cu_upload(array->span, bytes)) return array;
  cu_release(array);
  return NULL;
}

int cu_array_rank(const cu_array *array) { return array->rank; }
const int64_t *cu_array_extents(const cu_array *array) { return array->extents; }
const cu_type *cu_array_dtype(const cu_array *array) { return array->dtype; }
int64_t cu_array_nbytes(const cu_array *array) { return (int64_t)array->span.size; }
cu_device *cu_array_device(const cu_array *array) { return array->span.block->resource.device; }
cu_memory cu_array_memory(const cu_array *array) { return array->span.block->memory; }

int64_t cu_array_size(const cu_array *array) {
  int64_t count = 1;
  for (int axis = 0; axis < array->rank; axis++) count *= array->extents[axis];
  return count;
}

uint64_t cu_array_address(cu_array *array) {
  cu_block_expose(array->span.block);
  return array->span.address;
}

void cu_array_shape(const cu_array *array, cu_shape *shape) {
  shape->rank = array->rank;
  for (int axis = 0; axis < array->rank; axis++) shape->extents[axis] = array->extents[axis];
}

bool cu_array_scalar_shape(const cu_array *array, cu_shape *shape) {
  cu_array_shape(array, shape);
  for (const cu_type *type = array->dtype; cu_type_has_items(type); type = type->element)
    if (!cu_shape_append(shape, (int64_t)type->count)) return false;
  return true;
}
