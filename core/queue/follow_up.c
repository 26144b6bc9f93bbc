#include "queue/follow_up.h"

#include <pthread.h>

_Atomic(cu_stream *) cu_stream_to_follow_up;
static cu_follow_up *follow_up;
/* Held while a follow-up is being queued, so that later work cannot get in front of it. */
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;

static bool involves_another_library(const cu_stream *stream, cu_uses uses) {
  bool exposed = false;
  for (size_t i = 0; i < uses.count; i++) exposed |= uses.items[i].resource->exposed;
  return exposed || stream->shared;
}

void cu_put_off_follow_up(cu_stream *stream, const cu_job *job) {
  pthread_mutex_lock(&sending);
  follow_up = job->follow_up;
  atomic_store_explicit(&cu_stream_to_follow_up, stream, memory_order_release);
  pthread_mutex_unlock(&sending);
  /* cu would not see that library's next work coming. */
  if (involves_another_library(stream, job->uses)) cu_send_follow_up();
}

/* Using the default stream would spoil another library's capture on a blocking stream too, and then
   this query fails. */
static bool may_use(const cu_stream *stream) {
  CUstreamCaptureStatus status;
  return stream->device->driver->cuStreamIsCapturing(stream->handle, &status) == CUDA_SUCCESS &&
         status == CU_STREAM_CAPTURE_STATUS_NONE;
}

void cu_send_follow_up(void) {
  pthread_mutex_lock(&sending);
  cu_stream *stream = cu_stream_to_follow_up;
  cu_visit visit;
  if (stream && cu_device_try_enter(stream->device, &visit)) {
    if (may_use(stream)) {
      follow_up(stream->device->driver, stream->handle);
      cu_stream_to_follow_up = NULL;
    }
    cu_device_leave(&visit);
  }
  pthread_mutex_unlock(&sending);
}
