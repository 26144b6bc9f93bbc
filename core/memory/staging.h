/* The pinned buffers that ordinary memory passes through on its way to and from a device. They are
   allocated on first need and kept, 64 MiB of them at most. */
#ifndef CU_MEMORY_STAGING_H
#define CU_MEMORY_STAGING_H

#include "platform/device.h"

enum {
  CU_STAGING_SLOTS = 4,
  CU_SMALL_SLOT = 256 << 10,
  CU_MEDIUM_SLOT = 1 << 20,
  CU_LARGE_SLOT = 5 << 20,
  CU_SMALLEST_LARGE_TRANSFER = 4 << 20,
};

/* A ring of slots, which one thread uses at a time. */
typedef struct cu_staging {
  atomic_bool taken;
  char *memory;
  size_t slot_size;
  unsigned next_slot;
  cu_device *device; /* where it was last used, */
  CUstream stream;   /* and on which stream */
  bool in_flight[CU_STAGING_SLOTS];
  CUevent arrived[CU_MAX_DEVICES][CU_STAGING_SLOTS];
} cu_staging;

/* Call all of these inside a visit to the device. None sets an error or calls the script. */

/* A ring for a transfer of that size, or else a smaller one, whose slots wait for no stream but
   this one. NULL if there is none to be had. */
cu_staging *cu_staging_take(cu_device *device, CUstream stream, size_t size);
/* Its slots may still be in flight. */
void cu_staging_give_back(cu_staging *staging);

/* The slot is in flight until the stream gets to this point. */
CUresult cu_staging_mark(cu_staging *staging, unsigned slot);
/* CUDA_ERROR_NOT_READY while the slot is in flight. */
CUresult cu_staging_poll(cu_staging *staging, unsigned slot);

static inline char *cu_staging_slot(const cu_staging *staging, unsigned slot) {
  return staging->memory + slot * staging->slot_size;
}

static inline CUevent cu_staging_event(const cu_staging *staging, unsigned slot) {
  return staging->arrived[staging->device->index][slot];
}

#endif
