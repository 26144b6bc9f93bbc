/* A device, and how to call its driver. */
#ifndef CU_PLATFORM_DEVICE_H
#define CU_PLATFORM_DEVICE_H

#include "cu/device.h"
#include "platform/driver.h"
#include "platform/error.h"
#include "platform/object.h"

enum { CU_MAX_DEVICES = 64 };

struct cu_device {
  cu_object object;
  const cu_driver *driver;
  CUdevice handle;
  int number;
  int index; /* below CU_MAX_DEVICES and unique across kinds: it indexes the layers' state */
  _Atomic(CUcontext) context; /* the primary context, from the first cu_device_enter on */
  _Atomic(char *) unusable;   /* why every call now fails: a fault, a fork or a lost rank */
  _Atomic uint64_t peers; /* a bit, by index, for each device whose memory its kernels may use */
  int driver_version;
  int shares_page_tables; /* it can read any of the host's memory in place, as Grace Hopper can */
  /* The device or compute-sanitizer checks every access, so wants each array allocated as it is. */
  bool checks_memory;
  bool starts_kernels_early; /* CUDA's programmatic dependent launch, from sm_90 on */
  int max_block[3], max_grid[3], max_threads, max_shared, default_shared, multiprocessors;
  char name[256], arch[16];
  char label[16]; /* as messages say it: "gpu 0" */
};

/* The device that CU_DEVICE selects. */
cu_device *cu_default_device(void);
/* That GPU, whatever CU_DEVICE says. */
cu_device *cu_gpu_at(int number);
/* Makes the device with this number the default, wrapping round, unless CU_DEVICE gives one. */
cu_device *cu_default_to_rank(int local_rank);

/* Says why. */
CU_COLD bool cu_fail_unusable(const cu_device *device);

typedef struct cu_visit {
  const cu_driver *driver; /* set if there is a context to put back */
  CUcontext previous;
  const cu_driver *relaxed; /* set if there is a capture mode to put back */
  CUstreamCaptureMode mode;
} cu_visit;

/* Every driver call stands between these two, which leave the caller's context as it was.
   Meanwhile the thread's capture mode is relaxed: otherwise allocating, or asking about any stream,
   would spoil a graph that another library is recording. */
bool cu_device_enter(cu_device *device, cu_visit *visit);
/* For destructors: the same, but it sets no error. */
bool cu_device_try_enter(cu_device *device, cu_visit *visit);
/* For queueing work, which every capture mode allows. */
bool cu_device_enter_to_queue(cu_device *device, cu_visit *visit);

static inline void cu_device_leave(const cu_visit *visit) {
  if (CU_RARELY(visit->relaxed))
    visit->relaxed->cuThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){visit->mode});
  if (CU_RARELY(visit->driver)) visit->driver->cuCtxSetCurrent(visit->previous);
}

#endif
