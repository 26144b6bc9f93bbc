#include "memory/staging.h"

/* Pinning takes 0.5 ms for each MiB, so a transfer gets no larger a ring than it needs. */
enum { LARGE_RINGS = 2, MEDIUM_RINGS = 2, SMALL_RINGS = 16 };
enum {
  FIRST_MEDIUM = LARGE_RINGS,
  FIRST_SMALL = FIRST_MEDIUM + MEDIUM_RINGS,
  RINGS = FIRST_SMALL + SMALL_RINGS,
};

_Static_assert((LARGE_RINGS * CU_LARGE_SLOT + MEDIUM_RINGS * CU_MEDIUM_SLOT +
                SMALL_RINGS * CU_SMALL_SLOT) *
                       CU_STAGING_SLOTS <=
                   64 << 20,
               "the manual promises at most 64 MiB of staging");

/* What one driver has pinned is ordinary memory to the other. */
static cu_staging gpu_rings[RINGS], cpu_rings[RINGS];

static size_t slot_size_of(int ring) {
  return ring < FIRST_MEDIUM ? CU_LARGE_SLOT : ring < FIRST_SMALL ? CU_MEDIUM_SLOT : CU_SMALL_SLOT;
}

static int first_ring_for(size_t size) {
  return size <= CU_SMALL_SLOT ? FIRST_SMALL : size < CU_SMALLEST_LARGE_TRANSFER ? FIRST_MEDIUM : 0;
}

CUresult cu_staging_mark(cu_staging *staging, unsigned slot) {
  staging->in_flight[slot] = true;
  return staging->device->driver->cuEventRecord(cu_staging_event(staging, slot), staging->stream);
}

CUresult cu_staging_poll(cu_staging *staging, unsigned slot) {
  if (!staging->in_flight[slot]) return CUDA_SUCCESS;
  CUresult result = staging->device->driver->cuEventQuery(cu_staging_event(staging, slot));
  staging->in_flight[slot] = result == CUDA_ERROR_NOT_READY;
  return result;
}

static bool waits_for_another_stream(cu_staging *staging, cu_device *device, CUstream stream) {
  if (staging->device == device && staging->stream == stream) return false;
  for (unsigned slot = 0; slot < CU_STAGING_SLOTS; slot++)
    if (cu_staging_poll(staging, slot) == CUDA_ERROR_NOT_READY) return true;
  return false;
}

static bool equip(cu_staging *staging, cu_device *device, size_t slot_size) {
  const cu_driver *driver = device->driver;
  if (!staging->memory) {
    void *memory;
    if (driver->cuMemHostAlloc(&memory, slot_size * CU_STAGING_SLOTS, CU_MEMHOSTALLOC_PORTABLE))
      return false;
    staging->memory = memory;
    staging->slot_size = slot_size;
  }
  CUevent *events = staging->arrived[device->index];
  for (unsigned slot = 0; slot < CU_STAGING_SLOTS; slot++)
    if (!events[slot] && driver->cuEventCreate(&events[slot], CU_EVENT_DISABLE_TIMING))
      return false;
  return true;
}

cu_staging *cu_staging_take(cu_device *device, CUstream stream, size_t size) {
  cu_staging *rings = device->driver->checker ? cpu_rings : gpu_rings;
  for (int i = first_ring_for(size); i < RINGS; i++) {
    cu_staging *staging = &rings[i];
    if (atomic_exchange(&staging->taken, true)) continue;
    if (!waits_for_another_stream(staging, device, stream) &&
        equip(staging, device, slot_size_of(i))) {
      staging->device = device;
      staging->stream = stream;
      return staging;
    }
    cu_staging_give_back(staging);
  }
  return NULL;
}

void cu_staging_give_back(cu_staging *staging) { atomic_store(&staging->taken, false); }
