/* Waiting for a device. The driver's own waits cannot be interrupted, so these poll. */
#include "queue/wait.h"

#include <math.h>
#include <sched.h>

#include "platform/clock.h"
#include "platform/fault.h"
#include "platform/script.h"
#include "queue/batch.h"
#include "queue/foreign.h"
#include "queue/order.h"
#include "queue/output.h"
#include "queue/progress.h"

/* In seconds. A sleep overshoots by some 50 us, so a GPU is polled without one at first. */
static const double keep_script_for = 50e-6, stay_awake_for = 3e-3, longest_sleep = 1e-3,
                    check_interrupt_every = 20e-3;
/* A sleep is this fraction of the time waited so far. */
static const double sleep_fraction = 0.01;

static struct { atomic_int captures, synchronizers; } contexts[CU_MAX_DEVICES];

/* An event if there is one, or else a stream. */
typedef struct target {
  cu_device *device;
  CUstream stream;
  CUevent event;
} target;

static CUresult query(target awaited) {
  const cu_driver *driver = awaited.device->driver;
  return awaited.event ? driver->cuEventQuery(awaited.event)
                       : driver->cuStreamQuery(awaited.stream);
}

static void rest(double waited) {
  if (waited < stay_awake_for) {
    sched_yield();
    return;
  }
  double length = fmin(waited * sleep_fraction, longest_sleep);
  cu_sleep((long)(length * 1e9));
}

/* CUDA_ERROR_NOT_READY means that the user interrupted it. */
static CUresult poll_paused(target awaited, double start) {
  for (;;) {
    CUresult result;
    cu_script_pause();
    double now = cu_seconds(), until = now + check_interrupt_every;
    while ((result = query(awaited)) == CUDA_ERROR_NOT_READY && (now = cu_seconds()) < until)
      rest(now - start);
    if (!cu_script_resume()) return CUDA_ERROR_NOT_READY;
    if (awaited.device->unusable) return CUDA_ERROR_LAUNCH_FAILED; /* cu_check says why */
    if (result != CUDA_ERROR_NOT_READY) return result;
  }
}

/* Other threads may keep a stream busy for ever, so a long wait is for an event on it. */
static CUresult poll_slowly(target awaited, double start) {
  if (awaited.event) return poll_paused(awaited, start);
  const cu_driver *driver = awaited.device->driver;
  CUresult result = driver->cuEventCreate(&awaited.event, CU_EVENT_DISABLE_TIMING);
  if (result != CUDA_SUCCESS) return result;
  result = driver->cuEventRecord(awaited.event, awaited.stream);
  if (result == CUDA_SUCCESS) result = poll_paused(awaited, start);
  if (result == CUDA_SUCCESS) result = driver->cuEventSynchronize(awaited.event);
  driver->cuEventDestroy(awaited.event);
  return result;
}

/* With `synchronize`, it ends with the driver's own wait, which then has nothing to wait for. */
static CUresult poll(target awaited, bool synchronize) {
  const cu_driver *driver = awaited.device->driver;
  double start = cu_seconds();
  CUresult result;
  while ((result = query(awaited)) == CUDA_ERROR_NOT_READY) {
    if (cu_seconds() - start < keep_script_for) continue;
    result = poll_slowly(awaited, start);
    if (!awaited.event) return result;
    break;
  }
  if (result != CUDA_SUCCESS || !synchronize) return result;
  return awaited.event ? driver->cuEventSynchronize(awaited.event)
                       : driver->cuStreamSynchronize(awaited.stream);
}

static bool finish_wait(cu_device *device, CUresult result) {
  if (result != CUDA_ERROR_NOT_READY) return cu_check(device, result, "wait for the device");
  if (device->driver->checker) device->driver->checker->cancel();
  return false;
}

bool cu_wait_for_event(cu_device *device, CUevent event) {
  bool prints = cu_output_before_wait(device);
  cu_visit visit;
  if (!cu_device_enter(device, &visit)) return false;
  bool ok = finish_wait(device, poll((target){device, NULL, event}, prints));
  cu_device_leave(&visit);
  if (prints) cu_output_after_wait();
  return ok;
}

static bool take_flag(atomic_bool *flag) { return *flag && atomic_exchange(flag, false); }

bool cu_wait_for_stream(cu_stream *stream) {
  cu_device *device = stream->device;
  if (!stream->borrowed && cu_foreign_recording(stream))
    return cu_fail(CU_ERROR_GENERAL,
                   "cannot wait for a stream while another library records a graph on it");
  bool prints = cu_output_before_wait(device);
  cu_visit visit;
  if (!cu_device_enter(device, &visit)) return false;
  bool had_output = take_flag(&stream->has_output), had_freed = take_flag(&stream->has_freed);
  cu_epoch epoch = cu_stream_end_epoch(stream);
  target awaited = stream->borrowed ? (target){device, NULL, stream->event}
                                    : (target){device, stream->handle, NULL};
  CUresult result = cu_batch_send(stream);
  if (result == CUDA_SUCCESS) result = poll(awaited, prints || had_output || had_freed);
  bool ok = finish_wait(device, result);
  cu_device_leave(&visit);
  if (prints || had_output) cu_output_after_wait();
  if (ok) cu_stream_note_finished(stream, epoch);
  if (!ok && had_output) stream->has_output = true;
  return ok;
}

static bool needs_wait(const cu_stream *stream) {
  return cu_stream_has_work(stream) || stream->has_output || stream->has_freed;
}

bool cu_wait_for_streams(cu_device *device) {
  for (cu_stream *stream = cu_first_stream(); stream; stream = stream->next)
    if (stream->device == device && needs_wait(stream) && !cu_wait_for_stream(stream)) return false;
  cu_dispose_retired();
  return true;
}

static bool wait_for_conflicting_streams(cu_uses uses) {
  for (cu_stream *stream = cu_first_stream(); stream; stream = stream->next) {
    cu_queue_lock();
    bool needed = cu_needed_epoch(NULL, stream, uses) != 0;
    cu_queue_unlock();
    if (needed && !cu_wait_for_stream(stream)) return false;
  }
  cu_dispose_retired();
  return true;
}

bool cu_wait_for(const cu_use *use) {
  if (!cu_refuse_if_recording("waiting for an array")) return false;
  cu_uses uses = {use, 1};
  cu_device *device = use->resource->device;
  cu_queue_lock();
  bool must_wait = cu_must_wait(NULL, uses), exposed = use->resource->exposed;
  cu_queue_unlock();
  /* Other libraries work on the default stream too. On a lost device, this wait says why. */
  if ((exposed || device->unusable) && !cu_wait_for_stream(cu_default_stream(device))) return false;
  return !must_wait || wait_for_conflicting_streams(uses);
}

bool cu_capture_starts(cu_device *device) {
  contexts[device->index].captures++;
  if (!contexts[device->index].synchronizers) return true;
  cu_script_pause();
  for (double start = cu_seconds(); contexts[device->index].synchronizers;)
    rest(cu_seconds() - start);
  if (cu_script_resume()) return true;
  cu_capture_ends(device);
  return false;
}

void cu_capture_ends(cu_device *device) { contexts[device->index].captures--; }

bool cu_wait_for_context(cu_device *device) {
  cu_visit visit;
  if (!cu_device_enter(device, &visit)) return false;
  cu_parked *parked = cu_take_parked(device);
  cu_script_pause();
  contexts[device->index].synchronizers++;
  bool may_wait = !contexts[device->index].captures;
  CUresult result = may_wait ? device->driver->cuCtxSynchronize() : CUDA_SUCCESS;
  contexts[device->index].synchronizers--;
  bool ok = cu_script_resume() && cu_check(device, result, "wait for the device");
  cu_device_leave(&visit);
  cu_settle_parked(device, parked, ok && may_wait);
  return ok;
}

bool cu_sync(void) {
  if (!cu_refuse_if_recording("waiting for the device")) return false;
  cu_device *device = cu_current_device();
  return device && cu_wait_for_streams(device) && cu_wait_for_context(device);
}

bool cu_stream_sync(cu_stream *stream) {
  static const cu_work nothing = {cu_enqueue_nothing, NULL, "wait for the stream"};
  if (!cu_refuse_if_recording("waiting for a stream")) return false;
  /* That moves a borrowed stream's event behind its owner's work too. */
  if (stream->borrowed && !cu_submit(stream, &nothing, NULL, 0)) return false;
  cu_retain(stream);
  bool ok = cu_wait_for_stream(stream);
  cu_release(stream);
  if (ok) cu_dispose_retired();
  return ok;
}

bool cu_stream_done(cu_stream *stream, bool *done) {
  cu_device *device = stream->device;
  cu_visit visit;
  if (!cu_refuse_if_recording("asking whether a stream is done") ||
      !cu_device_enter(device, &visit))
    return false;
  cu_epoch epoch = cu_stream_end_epoch(stream);
  CUresult result = cu_batch_send(stream);
  if (result == CUDA_SUCCESS) result = device->driver->cuStreamQuery(stream->handle);
  *done = result == CUDA_SUCCESS;
  bool ok = result == CUDA_ERROR_NOT_READY || cu_check(device, result, "query the stream");
  cu_device_leave(&visit);
  if (*done) cu_stream_note_finished(stream, epoch);
  return ok;
}
