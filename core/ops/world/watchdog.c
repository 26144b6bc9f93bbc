#include "ops/world/watchdog.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "platform/clock.h"
#include "platform/fault.h"
#include "platform/value.h"

enum { TICK_NANOSECONDS = 20 * 1000 * 1000 };
/* In seconds: how long an exit waits for one of NCCL's calls that may never return. */
static const double brief_wait = 2;

static struct {
  cu_world *world;
  cu_errand watcher, sender;
  pid_t process;
  /* Collectives record one event while the other is watched, so a busy stream shows progress. */
  CUevent events[2];
  atomic_int watched;
  _Atomic uint64_t recordings; /* odd during one */
  atomic_bool lost, exiting, exit_failed;
} watchdog;

void cu_watchdog_expect(const cu_driver *driver, CUstream stream) {
  watchdog.recordings++;
  driver->cuEventRecord(watchdog.events[!watchdog.watched], stream);
  watchdog.recordings++;
}

void cu_world_lose(cu_world *world, const char *cause) {
  static char unexplained[] = "the world has lost a rank; restart the job";
  cu_device *device = world->device;
  char *reason = cu_format("rank %d of %d gave up on the others: %s. Results on %s may be "
                           "incomplete, so it is unusable until you restart the job",
                           world->place.rank, world->place.size, cause, device->label);
  char *earlier = NULL;
  if (!atomic_compare_exchange_strong(&device->unusable, &earlier, reason ? reason : unexplained))
    free(reason);
  watchdog.lost = true;
}

void cu_world_time_out(cu_world *world) {
  cu_text cause = {0};
  cu_text_add(&cause, "a collective did not finish within ");
  cu_text_add_number(&cause, world->timeout);
  cu_text_add(&cause, " s (CU_WORLD_TIMEOUT), so a rank has died, is stuck or made another call");
  cu_world_lose(world, cause.failed ? "a collective timed out" : cause.data);
  free(cause.data);
}

static void tick(void) { cu_sleep(TICK_NANOSECONDS); }

static bool is_pending(int event) {
  const cu_driver *driver = watchdog.world->device->driver;
  return driver->cuEventQuery(watchdog.events[event]) == CUDA_ERROR_NOT_READY;
}

static void check_nccl(cu_world *world) {
  ncclResult_t error = ncclSuccess;
  world->nccl.CommGetAsyncError(world->communicator, &error);
  if (error == ncclSuccess || error == ncclInProgress) return;
  cu_nccl_fail(&world->nccl, error, "reach another rank");
  cu_world_lose(world, cu_error_detail());
}

/* A call that may block, known by a count that is odd while a thread is inside it. */
typedef struct blocking_call {
  uint64_t count;
  double since;
} blocking_call;

static double seconds_inside(blocking_call *call, uint64_t count, double now) {
  if (count % 2 == 0 || count != call->count) *call = (blocking_call){count, now};
  return now - call->since;
}

/* Returns whether the process is exiting with all its collectives done. */
static bool watch(cu_world *world) {
  double event_since = cu_seconds();
  blocking_call collective = {0}, recording = {0};
  for (; !watchdog.lost && !watchdog.exit_failed; tick()) {
    if (watchdog.exiting && !is_pending(0) && !is_pending(1)) return true;
    double now = cu_seconds();
    if (!is_pending(watchdog.watched)) {
      watchdog.watched = !watchdog.watched;
      event_since = now;
    }
    double blocked = fmax(seconds_inside(&collective, world->turn, now),
                          seconds_inside(&recording, watchdog.recordings, now));
    if (fmax(now - event_since, blocked) > world->timeout) cu_world_time_out(world);
    check_nccl(world);
  }
  return false;
}

static void watch_then_abort(void *data) {
  cu_world *world = data;
  if (watch(world)) return;
  tick(); /* for a call that had just begun to leave the communicator */
  world->nccl.CommAbort(world->communicator);
}

/* For a collective that no work follows. Recording can block, so it is not the watcher's job. */
static void send_follow_ups(void *data) {
  (void)data;
  for (; !watchdog.lost && !watchdog.exiting; tick()) cu_send_follow_up();
}

static void destroy_communicator(void *data) {
  cu_world *world = data;
  world->nccl.CommDestroy(world->communicator);
}

/* Ending a communicator waits until every graph with a collective in it has been destroyed. */
static bool is_in_graphs(const cu_world *world) {
  const cu_resource *token = &world->token->span.block->resource;
  return token->object.holders > 1 || token->exposed;
}

/* What has left the device may not have reached the other rank yet; destroying sees to that. */
static void say_goodbye(cu_world *world) {
  world->errand = (cu_errand){destroy_communicator, world, .device = world->device};
  cu_run_errand(&world->errand, is_in_graphs(world) ? brief_wait : world->timeout);
}

/* Aborting a full stream takes NCCL long, and it crashes if CUDA's own handlers run meanwhile. */
static void skip_other_exit_handlers(int status) {
  fflush(NULL);
  _exit(status);
}

/* A process that fails does not wait for the others. One that succeeds has no call left to report
   a loss from, so this prints it. */
static void finish_at_exit(int status, void *data) {
  cu_world *world = data;
  if (getpid() != watchdog.process) return;
  watchdog.exit_failed = status != 0 || world->turn % 2;
  if (!watchdog.exit_failed) cu_send_follow_up();
  watchdog.exiting = true;
  cu_visit visit;
  while (!watchdog.exit_failed && cu_device_try_enter(world->device, &visit)) {
    bool pending = is_pending(0) || is_pending(1);
    cu_device_leave(&visit);
    if (!pending) break;
    tick();
  }
  bool ended = cu_await_errand(&watchdog.watcher, brief_wait) == CU_ERRAND_DONE;
  cu_await_errand(&watchdog.sender, brief_wait);
  if (!watchdog.exit_failed && watchdog.lost) fprintf(stderr, "cu: %s\n", world->device->unusable);
  if (!ended) skip_other_exit_handlers(status);
  if (!watchdog.exit_failed && !watchdog.lost) say_goodbye(world);
}

bool cu_watchdog_start(cu_world *world) {
  cu_device *device = world->device;
  cu_visit visit;
  if (!cu_device_enter(device, &visit)) return false;
  CUresult result = CUDA_SUCCESS;
  for (size_t i = 0; i < 2 && !result; i++)
    result = device->driver->cuEventCreate(&watchdog.events[i], CU_EVENT_DISABLE_TIMING);
  bool ok = cu_check(device, result, "create an event");
  cu_device_leave(&visit);
  watchdog.world = world;
  watchdog.process = getpid();
  watchdog.watcher = (cu_errand){watch_then_abort, world, .device = device};
  watchdog.sender = (cu_errand){send_follow_ups, .device = device};
  if (!ok || !cu_start_errand(&watchdog.watcher) || !cu_start_errand(&watchdog.sender))
    return false;
  /* Registered after the driver and NCCL have started, so that it runs before they stop. */
  return on_exit(finish_at_exit, world) == 0 ||
         cu_fail(CU_ERROR_OUT_OF_MEMORY, "cannot register the world's exit handler");
}
