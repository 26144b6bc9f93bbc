#include "queue/progress.h"

#include "platform/fault.h"
#include "queue/batch.h"
#include "queue/order.h"

static _Atomic uint64_t progress_count;

uint64_t cu_progress_count(void) { return progress_count; }

cu_epoch cu_stream_end_epoch(cu_stream *stream) {
  cu_queue_lock();
  cu_epoch epoch = cu_start_epoch(stream);
  cu_queue_unlock();
  return epoch;
}

void cu_stream_note_finished(cu_stream *stream, cu_epoch epoch) {
  cu_queue_lock();
  if (epoch > stream->finished) stream->finished = epoch;
  if (stream->unblocks && epoch >= stream->unblocks) {
    stream->unblocks = 0;
    progress_count++;
  }
  cu_queue_unlock();
}

bool cu_stream_has_work(const cu_stream *stream) {
  cu_queue_lock();
  bool unfinished = stream->used > stream->finished;
  cu_queue_unlock();
  return unfinished;
}

static bool has_finished(const cu_stream *stream, cu_epoch epoch) {
  cu_queue_lock();
  bool finished = stream->finished >= epoch || stream->finished >= stream->used;
  cu_queue_unlock();
  return finished;
}

bool cu_stream_is_capturing(const cu_stream *stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (stream->shared) stream->device->driver->cuStreamIsCapturing(stream->handle, &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static void poll_borrowed(cu_stream *stream) {
  cu_epoch epoch = cu_stream_end_epoch(stream);
  if (stream->device->driver->cuEventQuery(stream->event) == CUDA_SUCCESS)
    cu_stream_note_finished(stream, epoch);
}

static void set_checkpoint(cu_stream *stream, cu_epoch epoch) {
  const cu_driver *driver = stream->device->driver;
  if (!stream->checkpoint &&
      driver->cuEventCreate(&stream->checkpoint, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
    return;
  if (driver->cuEventRecord(stream->checkpoint, stream->handle) == CUDA_SUCCESS)
    stream->checkpoint_covers = epoch;
}

static void poll_own(cu_stream *stream, cu_epoch wanted) {
  const cu_driver *driver = stream->device->driver;
  if (stream->checkpoint_covers) {
    if (driver->cuEventQuery(stream->checkpoint) != CUDA_SUCCESS) return;
    cu_stream_note_finished(stream, stream->checkpoint_covers);
    stream->checkpoint_covers = 0;
  }
  if (has_finished(stream, wanted) || cu_stream_is_capturing(stream)) return;
  cu_epoch epoch = cu_stream_end_epoch(stream);
  cu_batch_send_quietly(stream);
  CUresult result = driver->cuStreamQuery(stream->handle);
  if (result == CUDA_SUCCESS) cu_stream_note_finished(stream, epoch);
  if (result == CUDA_ERROR_NOT_READY) set_checkpoint(stream, epoch);
}

bool cu_stream_poll(cu_stream *stream, cu_epoch epoch) {
  if (has_finished(stream, epoch)) return true;
  cu_visit visit;
  if (!cu_device_try_enter(stream->device, &visit)) return false;
  if (stream->borrowed) {
    poll_borrowed(stream);
  } else if (!atomic_exchange(&stream->polling, true)) {
    poll_own(stream, epoch);
    stream->polling = false;
  }
  cu_device_leave(&visit);
  return has_finished(stream, epoch);
}

bool cu_stream_is_idle(cu_stream *stream) { return cu_stream_poll(stream, UINT64_MAX); }

static CUresult create_event(cu_stream *stream) {
  const cu_driver *driver = stream->device->driver;
  CUevent event, none = NULL;
  CUresult result = driver->cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
  if (result == CUDA_SUCCESS && !atomic_compare_exchange_strong(&stream->event, &none, event))
    driver->cuEventDestroy(event);
  return result;
}

/* Threads may record the one event at once: that only ever moves it later. */
static bool record_event(cu_stream *stream, cu_epoch epoch) {
  cu_device *device = stream->device;
  cu_visit visit;
  if (cu_foreign_recording(stream))
    return cu_fail(CU_ERROR_GENERAL,
                   "cannot order work after a stream while another library records a graph on it");
  if (!cu_device_enter(device, &visit)) return false;
  CUresult result = cu_batch_send(stream);
  if (result == CUDA_SUCCESS && !stream->event) result = create_event(stream);
  if (result == CUDA_SUCCESS) result = device->driver->cuEventRecord(stream->event, stream->handle);
  bool ok = cu_check(device, result, "order two streams");
  cu_device_leave(&visit);
  if (ok) stream->event_covers = epoch;
  return ok;
}

CUevent cu_stream_event(cu_stream *stream, cu_epoch *covered) {
  cu_epoch epoch = stream->event_covers;
  if (epoch < *covered) {
    epoch = cu_stream_end_epoch(stream);
    if (!stream->borrowed && !record_event(stream, epoch)) return NULL;
  }
  *covered = epoch;
  return stream->event;
}
