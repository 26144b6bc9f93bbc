#include "ops/timer.h"

#include <math.h>

#include "ops/kept.h"
#include "platform/arithmetic.h"
#include "platform/clock.h"
#include "queue/progress.h"
#include "queue/wait.h"

enum { MOST_CALLS = 32, FEWEST_SAMPLES = 3 };

/* In seconds. A sample is long beside the few microseconds that its two events take. */
static const double sample_length = 200e-6, time_budget = 50e-3;
static const double shortest_delay = 20e-6, longest_delay = 2e-3;

/* A short kernel ends before the host has queued the next, so the device would be timed waiting.
   This gives the host a head start. The CPU device runs nothing before a wait anyway. */
static bool delay_stream(const cu_timer *timer, cu_stream *stream) {
  if (stream->device->driver->checker || timer->other_streams) return true;
  double seconds = fmin(shortest_delay + 1.5 * timer->queuing * timer->calls, longest_delay);
  cu_value values[] = {cu_integer(1), cu_integer(1), cu_integer((int64_t)(seconds * 1e9))};
  cu_kernel *delay = cu_delay_kernel();
  bool ok = delay && cu_launch(delay, values, CU_COUNT(values));
  cu_release(delay);
  return ok;
}

/* The events see only their own stream, so the host waits for work on any other. */
static bool await_other_streams(cu_timer *timer, const cu_stream *own) {
  for (cu_stream *stream = cu_first_stream(); stream; stream = stream->next) {
    bool busy = stream != own && cu_stream_has_work(stream) && !stream->device->unusable;
    timer->other_streams |= busy;
    if (busy && !cu_wait_for_stream(stream)) return false;
  }
  return true;
}

static bool call_body(cu_timer *timer) {
  double start = cu_seconds();
  for (int i = 0; i < timer->calls; i++)
    if (!timer->body(timer->data)) return false;
  timer->queuing = (cu_seconds() - start) / timer->calls;
  return true;
}

/* Seconds per call. */
static bool measure(cu_timer *timer, double *seconds) {
  cu_stream *stream = cu_current_stream();
  cu_event *start = stream && delay_stream(timer, stream) ? cu_stream_record(stream) : NULL;
  bool queued = start && call_body(timer) && await_other_streams(timer, stream);
  cu_event *end = queued ? cu_stream_record(stream) : NULL;
  bool ok = end && cu_event_elapsed(end, start, seconds);
  if (ok) *seconds /= timer->calls;
  cu_release(end);
  cu_release(start);
  cu_release(stream);
  return ok;
}

bool cu_timer_start(cu_timer *timer) {
  if (!cu_refuse_if_recording("timing") || !timer->body(timer->data) || !cu_sync()) return false;
  timer->calls = 1;
  double seconds;
  if (!measure(timer, &seconds)) return false;
  timer->call_seconds = fmax(seconds, timer->queuing);
  timer->calls = (int)fmin(ceil(sample_length / timer->call_seconds), MOST_CALLS);
  return true;
}

bool cu_timer_sample(cu_timer *timer) {
  double seconds;
  if (!measure(timer, &seconds)) return false;
  int place = timer->sample_count++;
  for (; place > 0 && timer->samples[place - 1] > seconds; place--)
    timer->samples[place] = timer->samples[place - 1];
  timer->samples[place] = seconds;
  return true;
}

cu_timing cu_timer_result(const cu_timer *timer) {
  const double *samples = timer->samples;
  int last = timer->sample_count - 1;
  return (cu_timing){(samples[last / 2] + samples[(last + 1) / 2]) / 2, samples[0], samples[last]};
}

bool cu_time(bool (*body)(void *data), void *data, cu_timing *timing) {
  cu_timer timer = {.body = body, .data = data};
  if (!cu_timer_start(&timer)) return false;
  double affordable = time_budget / (timer.call_seconds * timer.calls);
  int wanted = (int)fmax(fmin(affordable, CU_MAX_SAMPLES), FEWEST_SAMPLES);
  while (timer.sample_count < wanted)
    if (!cu_timer_sample(&timer)) return false;
  *timing = cu_timer_result(&timer);
  return true;
}
