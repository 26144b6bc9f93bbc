/* Waiting, which is what makes work run. The waiting thread does short copies itself, and leaves
   the rest to a worker thread, so that it can give up waiting at any moment. */
#include <time.h>
#include <unistd.h>

#include "cpu/driver/state.h"
#include "platform/clock.h"
#include "platform/thread.h"

enum {
  MAX_WORKERS = 32, /* streams that can run at once */
  SHORT_COPY = 1 << 20,
  QUERY_NANOSECONDS = 2000000,
};
static const int64_t NO_DEADLINE = INT64_MAX;

typedef struct worker {
  pthread_t thread;
  pthread_cond_t hired;
  cpu_mark goal; /* has no stream while the worker is idle */
} worker;

static worker workers[MAX_WORKERS];
static int worker_count;
static _Atomic pid_t workers_process;
static pthread_cond_t progress;
static bool exiting;
static _Thread_local cpu_mark awaited; /* by this thread's latest query that gave up */

void cpu_waits_prepare(void) {
  pthread_condattr_t monotonic;
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_cond_init(&progress, &monotonic);
  pthread_condattr_destroy(&monotonic);
}

/* Does the worker's next step, or finds that its goal is reached. */
static void pursue_goal(worker *self) {
  CUstream next = cpu_next_for(self->goal);
  if (next && next->first->running) {
    pthread_cond_wait(&progress, &cpu_driver_lock);
    return;
  }
  if (next) cpu_run_first(next);
  if (!cpu_next_for(self->goal)) self->goal.stream = NULL;
  /* Woken while the lock is held, a thread would only block again. */
  pthread_mutex_unlock(&cpu_driver_lock);
  pthread_cond_broadcast(&progress);
  pthread_mutex_lock(&cpu_driver_lock);
}

static void *work_until_exit(void *argument) {
  worker *self = argument;
  CPU_HOLD_LOCK();
  while (!exiting) {
    if (self->goal.stream)
      pursue_goal(self);
    else
      pthread_cond_wait(&self->hired, &cpu_driver_lock);
  }
  return NULL;
}

static worker *start_worker(void) {
  if (worker_count == MAX_WORKERS) return NULL;
  worker *started = &workers[worker_count];
  pthread_cond_init(&started->hired, NULL);
  int error = cu_start_thread(&started->thread, work_until_exit, started);
  if (error) return NULL;
  workers_process = getpid();
  worker_count++;
  return started;
}

/* If all workers are taken, the caller tries again after the next progress.
   False if there is no worker at all. */
static bool hire_worker(cpu_mark goal) {
  worker *idle = NULL;
  for (worker *each = workers; each < workers + worker_count; each++) {
    if (each->goal.stream == goal.stream) {
      if (each->goal.serial < goal.serial) each->goal = goal;
      return true;
    }
    if (!idle && !each->goal.stream) idle = each;
  }
  if (!idle) idle = start_worker();
  if (!idle) return worker_count > 0;
  idle->goal = goal;
  pthread_cond_signal(&idle->hired);
  return true;
}

/* Runs after the exit handlers, which may still wait for work. A forked child has no workers. */
__attribute__((destructor(101))) static void stop_workers(void) {
  if (workers_process != getpid()) return;
  pthread_mutex_lock(&cpu_driver_lock);
  exiting = true;
  cpu_cancel_everything();
  pthread_cond_broadcast(&progress);
  pthread_mutex_unlock(&cpu_driver_lock);
  for (int i = 0; i < worker_count; i++) {
    pthread_cond_signal(&workers[i].hired);
    pthread_join(workers[i].thread, NULL);
  }
}

static void await_progress(int64_t deadline) {
  struct timespec time = {deadline / 1000000000, deadline % 1000000000};
  if (deadline == NO_DEADLINE)
    pthread_cond_wait(&progress, &cpu_driver_lock);
  else
    pthread_cond_timedwait(&progress, &cpu_driver_lock, &time);
}

static CUresult reach_by(cpu_mark goal, int64_t deadline) {
  for (CUstream next; (next = cpu_next_for(goal));) {
    if (exiting) return CUDA_ERROR_DEINITIALIZED;
    const cpu_work *work = next->first;
    bool late = cu_nanoseconds() >= deadline;
    if (!late && !work->running && work->kind != CPU_WORK_KERNEL && work->size <= SHORT_COPY) {
      cpu_run_first(next);
      pthread_cond_broadcast(&progress);
      continue;
    }
    if (!hire_worker(goal)) return CUDA_ERROR_OUT_OF_MEMORY;
    if (late) return CUDA_ERROR_NOT_READY;
    await_progress(deadline);
  }
  return CUDA_SUCCESS;
}

CUresult cpu_reach(cpu_mark goal) { return reach_by(goal, NO_DEADLINE); }

CUresult cpu_synchronize(cpu_mark goal) {
  CUcontext context = goal.stream->context;
  CUresult result = cpu_reach(goal);
  return result ? result : cpu_fault_meet(context);
}

CUresult cpu_query(cpu_mark goal) {
  CUcontext context = goal.stream->context;
  CUresult result = reach_by(goal, cu_nanoseconds() + QUERY_NANOSECONDS);
  if (result == CUDA_ERROR_NOT_READY) awaited = goal;
  return result ? result : cpu_fault_meet(context);
}

/* Sets the whole stream going, but waits only for room, as a GPU's full queue does. */
void cpu_limit_backlog(void) {
  for (CUstream oldest; !exiting && (oldest = cpu_overdue_stream());) {
    if (!hire_worker(cpu_end_of(oldest))) return;
    await_progress(NO_DEADLINE);
  }
}

/* Only the kernel that holds this thread up: other threads' results must stay right. */
void cpu_cancel_awaited(void) {
  CPU_HOLD_LOCK();
  CUstream next = awaited.stream ? cpu_next_for(awaited) : NULL;
  if (next) next->first->cancelled = true;
}
