#include "queue/exit.h"

#include <stdio.h>
#include <stdlib.h>

#include "platform/clock.h"
#include "platform/fault.h"
#include "queue/progress.h"

/* In seconds. A kernel may never end, and the process must. */
static const double longest_wait = 1;
enum { POLL_NANOSECONDS = 100000 };

static CUresult query(const cu_stream *stream) {
  const cu_driver *driver = stream->device->driver;
  if (stream->borrowed) return driver->cuEventQuery(stream->event);
  return cu_stream_is_capturing(stream) ? CUDA_SUCCESS : driver->cuStreamQuery(stream->handle);
}

/* A fault, or else whether any stream is still busy. */
static CUresult query_streams(const cu_device *device) {
  CUresult overall = CUDA_SUCCESS;
  for (const cu_stream *stream = cu_first_stream(); stream; stream = stream->next) {
    if (stream->device != device || !cu_stream_has_work(stream)) continue;
    CUresult result = query(stream);
    if (cu_is_fault(result)) return result;
    if (result == CUDA_ERROR_NOT_READY) overall = result;
  }
  return overall;
}

/* A process that fails already says so, and does not wait. A device that is unusable has told. */
static void report_fault(int status, void *data) {
  cu_device *device = data;
  cu_visit visit;
  if (!cu_device_try_enter(device, &visit)) return;
  double deadline = cu_seconds() + (status ? 0 : longest_wait);
  CUresult result;
  while ((result = query_streams(device)) == CUDA_ERROR_NOT_READY && cu_seconds() < deadline)
    cu_sleep(POLL_NANOSECONDS);
  if (cu_is_fault(result)) {
    cu_fail_driver(device, result, "finish its work");
    fflush(stdout);
    fprintf(stderr, "cu: device fault in work that nothing waited for: %s\n", cu_error_detail());
  }
  cu_device_leave(&visit);
}

bool cu_check_at_exit(cu_device *device) {
  static atomic_bool registered[CU_MAX_DEVICES];
  if (atomic_exchange(&registered[device->index], true) || on_exit(report_fault, device) == 0)
    return true;
  registered[device->index] = false;
  return cu_fail(CU_ERROR_OUT_OF_MEMORY, "no host memory left for an exit handler");
}
