/* The array object: making one, and its facts. */
#include "memory/array.h"

#include <inttypes.h>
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

/* Takes over the caller's hold on the block. */
static cu_array *array_of_block(cu_block *block, size_t size, const cu_type *dtype,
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
  return block ? array_of_block(block, size, dtype, shape) : NULL;
}

static const cu_type *or_default(const cu_type *dtype) {
  return dtype ? dtype : cu_scalar_type(CU_TYPE_FLOAT64);
}

cu_array *cu_empty(const cu_shape *shape, const cu_type *dtype, cu_memory memory) {
  return cu_array_new(cu_current_device(), shape, or_default(dtype), memory);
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

/* What the driver knows of an address. */
typedef struct whereabouts {
  cu_device *device;
  cu_memory memory;
  size_t room;       /* from the address to the end of its allocation */
  bool is_hosts;     /* it is none of the CPU device's own, but may be lent to it */
  CUcontext context; /* of device memory; NULL if it belongs to none */
} whereabouts;

static bool locate(uint64_t address, whereabouts *found) {
  cu_visit visit;
  if (!cu_device_enter(found->device, &visit)) return false;
  CUresult (*ask)(void *, CUpointer_attribute, CUdeviceptr) =
      found->device->driver->cuPointerGetAttribute;
  unsigned type = 0, managed = 0;
  int number = found->device->number;
  CUdeviceptr start = 0;
  size_t size = 0;
  bool known = ask(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) == CUDA_SUCCESS;
  ask(&managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address);
  if (type == CU_MEMORYTYPE_DEVICE) ask(&number, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address);
  if (type == CU_MEMORYTYPE_DEVICE) ask(&found->context, CU_POINTER_ATTRIBUTE_CONTEXT, address);
  if (ask(&start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, address) == CUDA_SUCCESS &&
      ask(&size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, address) == CUDA_SUCCESS)
    found->room = start + size - address;
  cu_device_leave(&visit);
  found->is_hosts = !known && found->device->driver->checker;
  if (!known && !found->is_hosts)
    return cu_fail(CU_ERROR_ARGUMENT, "address 0x%" PRIx64 " is not in memory that %s can reach",
                   address, found->device->label);
  found->memory = managed                      ? CU_MEMORY_MANAGED
                  : type == CU_MEMORYTYPE_HOST ? CU_MEMORY_PINNED
                                               : CU_MEMORY_DEVICE;
  if (number != found->device->number) found->device = cu_device_at(number);
  return found->device != NULL;
}

cu_device *cu_device_of_address(uint64_t address) {
  whereabouts found = {.device = cu_current_device()};
  if (!found.device || !address) return found.device;
  cu_visit visit;
  if (!locate(address, &found) || !cu_device_enter(found.device, &visit)) return NULL;
  cu_device_leave(&visit);
  if (found.is_hosts)
    cu_fail(CU_ERROR_ARGUMENT, "address 0x%" PRIx64 " is not on the current device, %s", address,
            found.device->label);
  else if (found.context && found.context != found.device->context)
    cu_fail(CU_ERROR_ARGUMENT,
            "address 0x%" PRIx64 " is not in the primary context of %s, so its work cannot be "
            "ordered with cu's. With PyCUDA, import pycuda.autoprimaryctx, not autoinit",
            address, found.device->label);
  else
    return found.device;
  return NULL;
}

static bool check_wrapped(uint64_t address, size_t size, const cu_type *dtype, whereabouts *found) {
  if (!size) return true;
  if (!locate(address, found)) return false;
  if (address % dtype->alignment)
    return cu_fail(CU_ERROR_ARGUMENT, "address 0x%" PRIx64 " is not aligned to %zu bytes for %s",
                   address, dtype->alignment, dtype->name);
  return size <= found->room ||
         cu_fail(CU_ERROR_ARGUMENT,
                 "cannot wrap %zu bytes at 0x%" PRIx64 ": the allocation ends after %zu", size,
                 address, found->room);
}

cu_array *cu_wrap(uint64_t address, const cu_shape *shape, const cu_type *dtype, cu_owner owner) {
  dtype = or_default(dtype);
  whereabouts found = {cu_current_device(), CU_MEMORY_DEVICE, UINT64_MAX - address, false, NULL};
  size_t size;
  if (!found.device || !cu_shape_size(shape, dtype, &size) ||
      !check_wrapped(address, size, dtype, &found)) {
    if (owner.release) owner.release(owner.data);
    return NULL;
  }
  cu_block *block = cu_block_borrow(found.device, address, size, found.memory, owner);
  if (block && found.is_hosts && !cu_block_lend(block)) {
    cu_release(block);
    return NULL;
  }
  return block ? array_of_block(block, size, dtype, shape) : NULL;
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
