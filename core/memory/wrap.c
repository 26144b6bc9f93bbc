/* Memory that cu knows only by its address. */
#include <inttypes.h>

#include "memory/array.h"
#include "memory/shape.h"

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
  dtype = cu_dtype_or_default(dtype);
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
  return block ? cu_array_of_block(block, size, dtype, shape) : NULL;
}
