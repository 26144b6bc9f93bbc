#include "ops/world/errand.h"

#include <string.h>

#include "platform/clock.h"
#include "platform/script.h"
#include "platform/thread.h"

enum { NANOSECONDS = 1000 * 1000 * 1000, CHECK_INTERRUPT_EVERY = NANOSECONDS / 50 };

static void *run_in_visit(void *data) {
  const cu_errand *errand = data;
  cu_visit visit;
  if (!cu_device_try_enter(errand->device, &visit)) return NULL;
  errand->run(errand->data);
  cu_device_leave(&visit);
  return NULL;
}

bool cu_start_errand(cu_errand *errand) {
  int error = cu_start_thread(&errand->thread, run_in_visit, errand);
  return !error || cu_fail(CU_ERROR_GENERAL, "cannot start a thread: %s", strerror(error));
}

static bool ends_soon(const cu_errand *errand) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_nsec += CHECK_INTERRUPT_EVERY;
  until.tv_sec += until.tv_nsec / NANOSECONDS;
  until.tv_nsec %= NANOSECONDS;
  return pthread_timedjoin_np(errand->thread, NULL, &until) == 0;
}

cu_errand_end cu_await_errand(cu_errand *errand, double timeout) {
  double start = cu_seconds();
  bool done, interrupted;
  do {
    cu_script_pause();
    done = ends_soon(errand);
    interrupted = !cu_script_resume();
  } while (!done && !interrupted && cu_seconds() - start < timeout);
  if (!done) pthread_detach(errand->thread);
  if (interrupted) return CU_ERRAND_FAILED;
  return done ? CU_ERRAND_DONE : CU_ERRAND_LATE;
}

cu_errand_end cu_run_errand(cu_errand *errand, double timeout) {
  return cu_start_errand(errand) ? cu_await_errand(errand, timeout) : CU_ERRAND_FAILED;
}
