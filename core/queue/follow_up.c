#include "queue/follow_up.h"

#include <pthread.h>

_Atomic cu_follow_up_state cu_follow_up_status;
static _Atomic(cu_stream *) latest_stream;
static _Atomic(cu_follow_up *) latest_follow_up;
/* Held while a follow-up is being queued, so that later work cannot get in front of it. */
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;

static bool involves_another_library(const cu_stream *stream, cu_uses uses) {
  bool exposed = false;
  for (size_t i = 0; i < uses.count; i++) exposed |= uses.items[i].resource->exposed;
  return exposed || stream->shared;
}

void cu_put_off_follow_up(cu_stream *stream, const cu_job *job) {
  atomic_store_explicit(&latest_stream, stream, memory_order_release);
  atomic_store_explicit(&latest_follow_up, job->follow_up, memory_order_relaxed);
  atomic_store_explicit(&cu_follow_up_status, CU_FOLLOW_UP_DUE, memory_order_release);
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

static bool try_to_send(const cu_stream *stream, cu_follow_up *follow_up) {
  cu_visit visit;
  if (!cu_device_try_enter(stream->device, &visit)) return true; /* it will never run anything */
  bool possible = may_use(stream);
  if (possible) follow_up(stream->device->driver, stream->handle);
  cu_device_leave(&visit);
  return possible;
}

static bool change_state(cu_follow_up_state from, cu_follow_up_state to) {
  return atomic_compare_exchange_strong(&cu_follow_up_status, &from, to);
}

void cu_send_follow_up(void) {
  pthread_mutex_lock(&sending);
  if (change_state(CU_FOLLOW_UP_DUE, CU_FOLLOW_UP_SENDING)) {
    bool sent = try_to_send(latest_stream, latest_follow_up);
    /* This leaves alone one that has fallen due meanwhile. */
    change_state(CU_FOLLOW_UP_SENDING, sent ? CU_FOLLOW_UP_NONE : CU_FOLLOW_UP_DUE);
  }
  pthread_mutex_unlock(&sending);
}
