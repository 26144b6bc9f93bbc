#include "memory/block.h"

#include <inttypes.h>

#include "memory/pointees.h"
#include "memory/pool.h"
#include "platform/fault.h"

void cu_block_release_owner(cu_block *block) {
  if (block->owner.release) block->owner.release(block->owner.data);
  block->owner.release = NULL;
}

static void release_owner(cu_resource *resource) {
  cu_block *block = (cu_block *)resource;
  if (block->is_driver_object) cu_batch_forget(resource->device);
  if (block->on_loan) resource->device->driver->checker->take_back(block->address, block->size);
  cu_block_release_owner(block);
  cu_resource_free(resource);
}

static void give_up_memory(cu_block *block) {
  if (block->capacity)
    cu_pool_give_back(block);
  else
    cu_resource_retire(&block->resource, release_owner);
}

static void destroy_block(void *object) {
  cu_block *block = object;
  if (block->container)
    cu_container_destroy(block, give_up_memory);
  else
    give_up_memory(block);
}

static const cu_class block_class = {CU_CLASS_INTERNAL, "block", destroy_block, NULL};

static cu_block *start_block(cu_device *device, size_t size, cu_memory memory) {
  cu_block *block = cu_resource_new(&block_class, sizeof *block, device);
  if (!block) return NULL;
  block->size = size;
  block->memory = memory;
  block->resource.host_visible = memory != CU_MEMORY_DEVICE;
  return block;
}

cu_block *cu_block_new(cu_device *device, size_t size, cu_memory memory) {
  cu_dispose_retired();
  cu_block *block = memory == CU_MEMORY_DEVICE ? cu_pool_reuse(device, size) : NULL;
  if (block) {
    cu_object_start(&block->resource.object, &block_class);
    block->size = size;
    return block;
  }
  block = start_block(device, size, memory);
  if (!block || !size) return block;
  if (!cu_pool_allocate(block)) {
    cu_release(block);
    return NULL;
  }
  block->resource.slow_to_free = memory != CU_MEMORY_DEVICE;
  return block;
}

static cu_block *borrow(cu_device *device, uint64_t address, size_t size, cu_memory memory,
                        cu_owner owner) {
  cu_dispose_retired();
  cu_block *block = start_block(device, size, memory);
  if (!block) {
    if (owner.release) owner.release(owner.data);
    return NULL;
  }
  block->address = address;
  block->owner = owner;
  return block;
}

cu_block *cu_block_borrow(cu_device *device, uint64_t address, size_t size, cu_memory memory,
                          cu_owner owner) {
  cu_block *block = borrow(device, address, size, memory, owner);
  if (block) cu_block_expose(block);
  return block;
}

cu_block *cu_block_for_driver_object(cu_device *device, cu_owner owner) {
  cu_block *block = borrow(device, 0, SIZE_MAX, CU_MEMORY_DEVICE, owner);
  if (block) block->is_driver_object = block->resource.slow_to_free = true;
  return block;
}

cu_block *cu_block_for_guest(cu_device *device, uint64_t address, size_t size, cu_owner owner) {
  return borrow(device, address, size, CU_MEMORY_DEVICE, owner);
}

bool cu_block_lend(cu_block *block) {
  cu_device *device = block->resource.device;
  CUresult result = device->driver->checker->lend(block->address, block->size);
  block->on_loan = result == CUDA_SUCCESS;
  if (result != CUDA_ERROR_INVALID_VALUE) return cu_check(device, result, "use host memory");
  return cu_fail(CU_ERROR_ARGUMENT, "address 0x%" PRIx64 " is not in memory that %s can reach",
                 block->address, device->label);
}

void cu_block_expose(cu_block *block) { cu_resource_expose(&block->resource); }
