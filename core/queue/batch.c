/* A batch cuts a stream's launches into runs, and remembers each run's sequence of kernels as a
   pattern. Launches go straight to the driver until they start a pattern that keeps coming; then
   they are held back, and sent as one graph whose nodes are patched with their arguments. */
#include "queue/batch.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "platform/clock.h"
#include "platform/fault.h"
#include "queue/chain.h"
#include "queue/submit.h"

enum {
  SHORTEST_PATTERN = 12, /* below this, a graph saves less than holding back loses */
  USUAL_RUN = 32,        /* a run this long ends when its loop comes round again */
  MAX_PATTERNS = 16,
  /* A pattern gains heat each time it comes, and loses some each time it was expected in vain. */
  HOT = 2,
  HOTTEST = 4,
};

/* Seconds a launch. A slower script gains more from the device working meanwhile. */
static const double slowest_pace = 25e-6;

typedef struct sequence {
  size_t length;
  const cu_function *kernels[CU_MAX_CHAIN];
} sequence;

typedef struct pattern {
  int heat;
  uint64_t last_run;
  cu_chains chains;
  sequence sequence;
} pattern;

typedef struct cu_batch {
  pthread_mutex_t lock; /* held while sending, so that no other thread's work overtakes */
  pattern *expected;    /* if set, the whole run is held back, and this starts with it */
  cu_kept_launches held;
  CUresult unreported;
  double run_start;
  uint64_t run_count;
  sequence run;
  uint64_t shapes[CU_MAX_CHAIN]; /* of the run's launches */
  pattern patterns[MAX_PATTERNS];
} cu_batch;

static bool starts_with(const sequence *whole, const sequence *start) {
  return whole->length >= start->length &&
         memcmp(whole->kernels, start->kernels, start->length * sizeof *start->kernels) == 0;
}

/* The longest hot pattern that starts with the run. */
static pattern *predict(cu_batch *batch) {
  pattern *best = NULL;
  for (pattern *each = batch->patterns; each < batch->patterns + MAX_PATTERNS; each++)
    if (each->heat >= HOT && starts_with(&each->sequence, &batch->run) &&
        (!best || each->sequence.length > best->sequence.length))
      best = each;
  return best;
}

static bool is_worth_less(const pattern *a, const pattern *b, uint64_t run_count) {
  /* Runs that never repeat must not push out those that do, unless these have stopped coming. */
  enum { RECENT_RUNS = 1024 };
  bool a_valued = a->heat >= HOT && run_count - a->last_run < RECENT_RUNS;
  bool b_valued = b->heat >= HOT && run_count - b->last_run < RECENT_RUNS;
  return a_valued == b_valued ? a->last_run < b->last_run : b_valued;
}

/* The pattern that equals the run; a new one if there is none. */
static pattern *remember(cu_batch *batch, const cu_driver *driver) {
  pattern *least = batch->patterns;
  for (pattern *each = batch->patterns; each < batch->patterns + MAX_PATTERNS; each++) {
    if (each->sequence.length == batch->run.length && starts_with(&each->sequence, &batch->run))
      return each;
    if (is_worth_less(each, least, batch->run_count)) least = each;
  }
  cu_chains_destroy(&least->chains, driver);
  *least = (pattern){.sequence = batch->run};
  return least;
}

static void cool(pattern *missed) {
  if (missed->heat > 0) missed->heat--;
}

/* Sends what is held: as a graph if `whole` is its pattern, or else one by one. */
static CUresult send_held(cu_stream *stream, cu_batch *batch, pattern *whole) {
  const cu_driver *driver = stream->device->driver;
  bool sent = whole && cu_chains_launch(&whole->chains, driver, stream->handle, &batch->held);
  if (whole && !sent) whole->heat = 0;
  CUresult result = sent ? CUDA_SUCCESS : cu_launch_kept(driver, stream->handle, &batch->held);
  if (batch->expected != whole) cool(batch->expected);
  batch->held.size = 0;
  batch->expected = NULL;
  return result;
}

static CUresult end_run(cu_stream *stream, cu_batch *batch) {
  pattern *same = NULL;
  if (batch->run.length >= SHORTEST_PATTERN) {
    same = remember(batch, stream->device->driver);
    same->last_run = ++batch->run_count;
    if (cu_seconds() - batch->run_start > (double)batch->run.length * slowest_pace)
      cool(same);
    else if (same->heat < HOTTEST)
      same->heat++;
  }
  batch->run.length = 0;
  if (!batch->expected) return CUDA_SUCCESS;
  return send_held(stream, batch, same && same->heat >= HOT ? same : NULL);
}

/* Whether the run is part of the way through a cycle of shapes. If it ended there, the next would
   have other grids, and need another graph. */
static bool is_mid_cycle(const cu_batch *batch) {
  const uint64_t *shapes = batch->shapes;
  size_t length = batch->run.length;
  for (size_t period = 1; 2 * period <= length; period++)
    if (memcmp(shapes, shapes + period, (length - period) * sizeof *shapes) == 0)
      return length % period != 0;
  return false;
}

static bool is_complete(const cu_batch *batch, const cu_function *next) {
  const sequence *run = &batch->run;
  return run->length == CU_MAX_CHAIN ||
         (run->length >= USUAL_RUN && next == run->kernels[0] && !is_mid_cycle(batch));
}

/* Adds the launch to the run, and holds it back if the run may still become a hot pattern. */
static bool hold(cu_batch *batch, const cu_launch_request *launch) {
  size_t position = batch->run.length++;
  batch->run.kernels[position] = launch->function;
  batch->shapes[position] = cu_shape_hash(launch->grid, launch->block, launch->shared);
  pattern *expected = batch->expected;
  if (position == 0) batch->run_start = cu_seconds();
  if (position == 0 || (expected && expected->sequence.kernels[position] != launch->function))
    expected = predict(batch);
  if (!expected || !cu_keep_launch(&batch->held, launch)) return false;
  batch->expected = expected;
  return true;
}

static CUresult first_failure(CUresult first, CUresult second) {
  return first == CUDA_SUCCESS ? second : first;
}

static CUresult add_launch(cu_stream *stream, cu_batch *batch, const cu_launch_request *launch) {
  CUresult result = CUDA_SUCCESS;
  if (is_complete(batch, launch->function)) result = end_run(stream, batch);
  if (hold(batch, launch)) {
    bool whole = batch->run.length == batch->expected->sequence.length;
    return whole ? first_failure(result, end_run(stream, batch)) : result;
  }
  if (batch->expected) result = first_failure(result, send_held(stream, batch, NULL));
  return first_failure(result, cu_enqueue_launch(stream->device->driver, stream->handle, launch));
}

static void publish_state(cu_stream *stream, const cu_batch *batch) {
  cu_batch_state state = batch->expected                          ? CU_BATCH_HOLDING
                         : batch->run.length || batch->unreported ? CU_BATCH_WATCHING
                                                                  : CU_BATCH_IDLE;
  if (stream->batch_state != state) stream->batch_state = state;
}

static cu_batch *batch_of(cu_stream *stream) {
  cu_batch *batch = stream->batch, *other = NULL;
  if (batch || !(batch = calloc(1, sizeof *batch))) return batch;
  pthread_mutex_init(&batch->lock, NULL);
  if (atomic_compare_exchange_strong(&stream->batch, &other, batch)) return batch;
  free(batch);
  return other;
}

CUresult cu_batch_launch(cu_stream *stream, const cu_launch_request *launch) {
  cu_batch *batch = batch_of(stream);
  if (!batch) return CUDA_ERROR_OUT_OF_MEMORY;
  pthread_mutex_lock(&batch->lock);
  CUresult result = add_launch(stream, batch, launch);
  publish_state(stream, batch);
  pthread_mutex_unlock(&batch->lock);
  return result;
}

static CUresult interrupt(cu_stream *stream, bool will_report) {
  cu_batch *batch = stream->batch;
  pthread_mutex_lock(&batch->lock);
  CUresult result = first_failure(batch->unreported, end_run(stream, batch));
  batch->unreported = will_report || cu_is_fault(result) ? CUDA_SUCCESS : result;
  publish_state(stream, batch);
  pthread_mutex_unlock(&batch->lock);
  return result;
}

CUresult cu_batch_interrupt(cu_stream *stream) { return interrupt(stream, true); }

void cu_batch_send_quietly(cu_stream *stream) {
  cu_visit visit;
  if (stream->batch_state != CU_BATCH_HOLDING || !cu_device_try_enter(stream->device, &visit))
    return;
  interrupt(stream, false);
  cu_device_leave(&visit);
}

/* A kernel loaded later may have the address of one that goes, and must not get its graphs. */
void cu_batch_forget(cu_device *device) {
  cu_visit visit;
  if (!cu_device_try_enter(device, &visit)) return;
  for (cu_stream *stream = cu_first_stream(); stream; stream = stream->next) {
    cu_batch *batch = stream->device == device ? stream->batch : NULL;
    if (!batch) continue;
    pthread_mutex_lock(&batch->lock);
    for (size_t i = 0; i < MAX_PATTERNS; i++)
      cu_chains_destroy(&batch->patterns[i].chains, device->driver);
    pthread_mutex_unlock(&batch->lock);
  }
  cu_device_leave(&visit);
}

bool cu_batch_begin(void) {
  cu_this_thread.batch_depth++;
  return true;
}

static bool send_at_end(cu_stream *stream) {
  cu_visit visit;
  if (!cu_device_enter(stream->device, &visit)) return false;
  bool ok = cu_check(stream->device, cu_batch_send(stream), "launch the kernels of a batch");
  cu_device_leave(&visit);
  return ok;
}

bool cu_batch_end(void) {
  if (!cu_this_thread.batch_depth)
    return cu_fail(CU_ERROR_GENERAL, "this thread has not begun a batch");
  if (--cu_this_thread.batch_depth) return true;
  bool ok = true;
  for (cu_stream *stream = cu_first_stream(); stream; stream = stream->next) {
    if (stream->batch_state == CU_BATCH_IDLE) continue;
    ok = send_at_end(stream) && ok;
    if (stream->device->unusable) stream->batch_state = CU_BATCH_IDLE;
  }
  return ok;
}
