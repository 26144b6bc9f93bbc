#include "memory/pool.h"

#include <pthread.h>
#include <string.h>

#include "memory/pointees.h"
#include "platform/arithmetic.h"
#include "platform/fault.h"
#include "platform/script.h"
#include "queue/foreign.h"

enum {
  GRANULE = 256,
  MAX_SPARE_BLOCKS = 32,
  MAX_SPARE_BYTES = 64 << 20,
  LARGEST_SPARE = 16 << 20,
  /* The driver's pool keeps about this fraction of the device's memory unused, at most. */
  RESERVE_DIVISOR = 32,
  /* The script's collector cannot see how large a block is, so it is run once blocks hold this
     much, and then whenever what they hold has doubled. */
  FIRST_COLLECTION = 1 << 30,
};

typedef struct pool {
  _Atomic(CUmemoryPool) handle;
  atomic_size_t device_size;
  atomic_size_t allocated[CU_MEMORY_MANAGED + 1], collect_at[CU_MEMORY_MANAGED + 1];
  atomic_size_t release_threshold;
  /* Under the queue's lock, oldest first. They keep their marks, which order their next use. */
  cu_block *spares[MAX_SPARE_BLOCKS];
  size_t spare_count, spare_bytes;
} pool;

static pool pools[CU_MAX_DEVICES];

static pool *pool_of(const cu_block *block) { return &pools[block->resource.device->index]; }

/* A checking device reports an access one byte past the end, so gets the exact size. */
static size_t capacity_for(const cu_device *device, size_t size) {
  bool exact = device->checks_memory || size > LARGEST_SPARE;
  return exact ? size : cu_round_up(size, GRANULE);
}

/* The driver's threshold counts used memory too, so it has to follow that. Call it in a visit. */
static void adjust_release_threshold(pool *self, const cu_driver *driver) {
  size_t reserve = self->device_size / RESERVE_DIVISOR, used = self->allocated[CU_MEMORY_DEVICE];
  size_t current = self->release_threshold;
  if (current >= used + reserve / 2 && current <= used + reserve) return;
  uint64_t threshold = used + reserve * 3 / 4;
  self->release_threshold = threshold;
  driver->cuMemPoolSetAttribute(self->handle, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
}

static void forget(cu_block *block) {
  pool *self = pool_of(block);
  cu_device *device = block->resource.device;
  self->allocated[block->memory] -= block->capacity;
  cu_visit visit;
  if (block->memory == CU_MEMORY_DEVICE && cu_device_try_enter(device, &visit)) {
    adjust_release_threshold(self, device->driver);
    cu_device_leave(&visit);
  }
  cu_resource_free(&block->resource);
}

static void free_unused(cu_resource *resource) {
  cu_block *block = (cu_block *)resource;
  const cu_driver *driver = resource->device->driver;
  cu_visit visit;
  if (cu_device_try_enter(resource->device, &visit)) {
    if (block->memory == CU_MEMORY_PINNED)
      driver->cuMemFreeHost((void *)(uintptr_t)block->address);
    else if (block->memory == CU_MEMORY_MANAGED ||
             !cu_resource_free_in_order(resource, block->address))
      driver->cuMemFree(block->address);
    cu_device_leave(&visit);
  }
  forget(block);
}

static void free_block(cu_block *block) {
  if (block->memory == CU_MEMORY_DEVICE &&
      cu_resource_free_in_order(&block->resource, block->address))
    forget(block);
  else
    cu_resource_retire(&block->resource, free_unused);
}

static cu_block *take_spare(pool *self, size_t position) {
  cu_block *block = self->spares[position];
  self->spare_bytes -= block->capacity;
  if (position < --self->spare_count)
    memmove(&self->spares[position], &self->spares[position + 1],
            (self->spare_count - position) * sizeof block);
  return block;
}

/* Frees the oldest spares until this many more bytes fit. The caller holds the lock. */
static void make_room(pool *self, size_t bytes) {
  while (self->spare_count == MAX_SPARE_BLOCKS || self->spare_bytes + bytes > MAX_SPARE_BYTES) {
    cu_block *oldest = take_spare(self, 0);
    cu_queue_unlock();
    free_block(oldest);
    cu_queue_lock();
  }
}

void cu_pool_give_back(cu_block *block) {
  if (block->memory != CU_MEMORY_DEVICE || block->capacity > LARGEST_SPARE ||
      block->resource.exposed || block->resource.device->checks_memory) {
    free_block(block);
    return;
  }
  pool *self = pool_of(block);
  cu_queue_lock();
  make_room(self, block->capacity);
  self->spares[self->spare_count++] = block;
  self->spare_bytes += block->capacity;
  cu_queue_unlock();
}

cu_block *cu_pool_reuse(cu_device *device, size_t size) {
  if (device->unusable) return NULL;
  pool *self = &pools[device->index];
  const cu_stream *stream = cu_stream_on(device);
  size_t capacity = capacity_for(device, size);
  cu_block *block = NULL;
  cu_queue_lock();
  for (size_t i = self->spare_count; !block && i-- > 0;)
    if (self->spares[i]->capacity == capacity &&
        cu_resource_only_on(&self->spares[i]->resource, stream))
      block = take_spare(self, i);
  cu_queue_unlock();
  return block;
}

static CUresult create_pool(pool *self, const cu_device *device) {
  const cu_driver *driver = device->driver;
  CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location = {CU_MEM_LOCATION_TYPE_DEVICE, device->handle}};
  size_t free_bytes, total_bytes;
  CUmemoryPool handle;
  CUresult result = driver->cuMemGetInfo(&free_bytes, &total_bytes);
  if (result == CUDA_SUCCESS) result = driver->cuMemPoolCreate(&handle, &properties);
  if (result != CUDA_SUCCESS) return result;
  self->device_size = total_bytes;
  self->handle = handle;
  return CUDA_SUCCESS;
}

static pool *open_pool(cu_device *device) {
  pool *self = &pools[device->index];
  if (self->handle) return self;
  cu_visit visit;
  if (!cu_device_enter(device, &visit)) return NULL;
  static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&creating);
  CUresult result = self->handle ? CUDA_SUCCESS : create_pool(self, device);
  pthread_mutex_unlock(&creating);
  bool ok = cu_check(device, result, "create a memory pool");
  cu_device_leave(&visit);
  return ok ? self : NULL;
}

bool cu_pool_grant(cu_device *device, cu_device *peer) {
  pool *self = open_pool(device);
  cu_visit visit;
  if (!self || !cu_device_enter(device, &visit)) return false;
  CUmemAccessDesc grant = {{CU_MEM_LOCATION_TYPE_DEVICE, peer->handle},
                           CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  bool ok = cu_check(device, device->driver->cuMemPoolSetAccess(self->handle, &grant, 1),
                     "grant peer access");
  cu_device_leave(&visit);
  return ok;
}

/* Running out is no failure yet: it leaves the block's address 0. */
static CUresult enqueue_allocation(const cu_driver *driver, CUstream stream, void *data) {
  cu_block *block = data;
  pool *self = pool_of(block);
  size_t capacity = capacity_for(block->resource.device, block->size);
  CUdeviceptr address = 0;
  void *host = NULL;
  CUresult result;
  if (block->memory == CU_MEMORY_DEVICE)
    result = driver->cuMemAllocFromPoolAsync(&address, capacity, self->handle, stream);
  else if (block->memory == CU_MEMORY_MANAGED)
    result = driver->cuMemAllocManaged(&address, capacity, CU_MEM_ATTACH_GLOBAL);
  else
    result = driver->cuMemHostAlloc(&host, capacity,
                                    CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  if (result != CUDA_SUCCESS) return result == CUDA_ERROR_OUT_OF_MEMORY ? CUDA_SUCCESS : result;
  block->address = host ? (uintptr_t)host : address;
  block->capacity = capacity;
  self->allocated[block->memory] += capacity;
  adjust_release_threshold(self, driver);
  return CUDA_SUCCESS;
}

static bool try_to_allocate(cu_block *block) {
  cu_device *device = block->resource.device;
  cu_work work = {enqueue_allocation, block, "allocate memory"};
  /* Pool memory exists only from this point of the stream on, so allocating counts as a write. */
  if (block->memory == CU_MEMORY_DEVICE)
    return cu_submit_unrecorded(cu_stream_on(device), &work,
                                &(cu_use){&block->resource, 0, UINT64_MAX, true}, 1);
  cu_visit visit;
  if (!cu_device_enter(device, &visit)) return false;
  bool ok = cu_check(device, enqueue_allocation(device->driver, NULL, block), work.action);
  cu_device_leave(&visit);
  return ok;
}

static void collect_if_grown(pool *self, const cu_block *block) {
  size_t wanted = self->allocated[block->memory] + block->size;
  if (wanted < FIRST_COLLECTION || wanted < self->collect_at[block->memory]) return;
  cu_script_collect();
  cu_collect_cycles();
  cu_dispose_retired();
  self->collect_at[block->memory] = 2 * (self->allocated[block->memory] + block->size);
}

/* Gives the driver back all that can be. */
static bool reclaim(pool *self, cu_device *device) {
  cu_script_collect();
  if (!cu_limit_parked(device, 0)) return false;
  cu_collect_cycles();
  cu_queue_lock();
  make_room(self, MAX_SPARE_BYTES);
  cu_queue_unlock();
  /* The first wait frees what was retired, and the second sees those frees through. */
  if (!cu_wait_for_streams(device)) return false;
  cu_visit visit;
  if (!cu_wait_for_streams(device) || !cu_device_enter(device, &visit)) return false;
  bool ok = cu_check(device, device->driver->cuMemPoolTrimTo(self->handle, 0), "trim the pool");
  cu_device_leave(&visit);
  return ok;
}

static bool fail_exhausted(const pool *self, const cu_block *block) {
  const double mebibyte = 1 << 20;
  cu_device *device = block->resource.device;
  double held = (double)self->allocated[block->memory] / mebibyte;
  if (block->memory != CU_MEMORY_DEVICE)
    return cu_fail(CU_ERROR_OUT_OF_MEMORY,
                   "cannot allocate %zu bytes of %s memory; cu's arrays hold %.0f MiB of it",
                   block->size, block->memory == CU_MEMORY_PINNED ? "pinned" : "managed", held);
  size_t free_bytes, total_bytes;
  if (!cu_device_memory(device, &free_bytes, &total_bytes)) return false;
  return cu_fail(CU_ERROR_OUT_OF_MEMORY,
                 "cannot allocate %zu bytes (%.0f MiB) on %s: %.0f of its %.0f MiB are free, and "
                 "cu's arrays hold %.0f MiB",
                 block->size, (double)block->size / mebibyte, device->label,
                 (double)free_bytes / mebibyte, (double)total_bytes / mebibyte, held);
}

bool cu_pool_allocate(cu_block *block) {
  const size_t address_space = (size_t)1 << 47;
  cu_device *device = block->resource.device;
  pool *self = open_pool(device);
  if (!self) return false;
  if (block->size > (block->memory == CU_MEMORY_DEVICE ? self->device_size : address_space))
    return fail_exhausted(self, block);
  collect_if_grown(self, block);
  if (!try_to_allocate(block)) return false;
  if (!block->address && !(reclaim(self, device) && try_to_allocate(block))) return false;
  return block->address || fail_exhausted(self, block);
}
