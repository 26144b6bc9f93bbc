/* Tuning: compile every candidate, and only then time them, so that the host is quiet. They take
   their samples in turns, so a change in the device's clock or temperature touches all alike. */
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "ops/progress_line.h"
#include "ops/timer.h"
#include "platform/clock.h"
#include "platform/process.h"
#include "platform/script.h"
#include "queue/queue.h"

enum { MOST_THREADS = 16 };
/* Every candidate gets the first rounds. The rest go to those near enough to the best. */
enum { FIRST_ROUNDS = 3, ROUNDS = 9 };
static const double near_enough = 1.15;

typedef struct trial {
  const cu_tuning *tuning;
  cu_candidate *candidate;
  cu_error skipped_by;
  cu_timer timer;
} trial;

typedef struct search {
  const cu_tuning *tuning;
  cu_device *device;
  cu_candidate *candidates;
  trial *trials;
  size_t count;
  atomic_size_t next_to_compile, compiled;
  cu_progress_line progress;
} search;

static bool count_candidates(const cu_tuning *tuning, size_t *count) {
  if (tuning->tunable_count > CU_MAX_TUNABLES)
    return cu_fail(CU_ERROR_ARGUMENT, "the space has %zu defines, but the limit is %d",
                   tuning->tunable_count, CU_MAX_TUNABLES);
  double product = 1;
  for (size_t i = 0; i < tuning->tunable_count; i++) {
    if (!tuning->space[i].value_count)
      return cu_fail(CU_ERROR_ARGUMENT, "the space has no values for %.80s", tuning->space[i].name);
    product *= (double)tuning->space[i].value_count;
  }
  if (product > CU_MAX_CANDIDATES)
    return cu_fail(CU_ERROR_ARGUMENT, "the space has %.0f combinations, but the limit is %d",
                   product, CU_MAX_CANDIDATES);
  *count = (size_t)product;
  return true;
}

static bool run_candidate(void *data) {
  const trial *self = data;
  return self->tuning->run(self->candidate->kernel, self->candidate->choice, self->tuning->data);
}

static void prepare_trial(search *work, size_t number) {
  const cu_tuning *tuning = work->tuning;
  trial *self = &work->trials[number];
  *self =
      (trial){tuning, &work->candidates[number], .timer = {.body = run_candidate, .data = self}};
  for (size_t i = tuning->tunable_count; i-- > 0; number /= tuning->space[i].value_count)
    self->candidate->choice[i] = number % tuning->space[i].value_count;
}

/* For the latest error. */
static void skip(trial *self) {
  self->skipped_by = cu_error_kind();
  self->candidate->error = cu_format("%s", cu_error_detail());
  self->candidate->seconds = INFINITY;
  cu_release(self->candidate->kernel);
  self->candidate->kernel = NULL;
}

static cu_kernel *compile(const cu_tuning *tuning, const size_t *choice) {
  cu_compile_options options = tuning->options ? *tuning->options : (cu_compile_options){0};
  cu_named_text *defines =
      cu_allocate(tuning->tunable_count + options.define_count, sizeof *defines);
  if (!defines) return NULL;
  for (size_t i = 0; i < options.define_count; i++) defines[i] = options.defines[i];
  for (size_t i = 0; i < tuning->tunable_count; i++)
    defines[options.define_count++] =
        (cu_named_text){tuning->space[i].name, tuning->space[i].values[choice[i]]};
  options.defines = defines;
  cu_kernel *kernel = cu_compile_kernel(tuning->source, tuning->name, &options);
  free(defines);
  return kernel;
}

static void *compile_candidates(void *data) {
  search *work = data;
  for (size_t number; (number = work->next_to_compile++) < work->count; work->compiled++) {
    cu_candidate *candidate = &work->candidates[number];
    bool entered = cu_device_push(work->device);
    if (entered) candidate->kernel = compile(work->tuning, candidate->choice);
    /* Asking for a fact loads it. */
    if (!candidate->kernel || cu_kernel_registers(candidate->kernel) < 0)
      skip(&work->trials[number]);
    if (entered) cu_device_pop(work->device);
  }
  return NULL;
}

/* If it starts none, errno says why. */
static size_t start_compilers(search *work, pthread_t *threads) {
  size_t wanted = cu_core_count(), started = 0;
  while (started < wanted && started < MOST_THREADS && started < work->count &&
         (errno = pthread_create(&threads[started], NULL, compile_candidates, work)) == 0)
    started++;
  return started;
}

static bool compile_all(search *work) {
  pthread_t threads[MOST_THREADS];
  size_t thread_count = start_compilers(work, threads);
  bool ok = thread_count || cu_fail(CU_ERROR_GENERAL, "cannot start a thread to compile on: %m");
  while (ok && work->compiled < work->count) {
    cu_progress_line_show(&work->progress, "cu.tune: compiled", work->compiled, work->count);
    cu_script_pause();
    cu_sleep(2000000);
    ok = cu_script_resume();
  }
  work->next_to_compile = work->count;
  cu_script_pause();
  for (size_t i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
  return cu_script_resume() && ok;
}

/* Whether an error from `run` speaks of that candidate alone. */
static bool is_candidates_own(cu_error kind) {
  return kind == CU_ERROR_ARGUMENT || kind == CU_ERROR_OUT_OF_MEMORY;
}

/* False if the whole search must end. */
static bool sample(trial *self) {
  cu_timer *timer = &self->timer;
  if ((timer->calls || cu_timer_start(timer)) && cu_timer_sample(timer)) {
    self->candidate->seconds = cu_timer_result(timer).median;
    return true;
  }
  if (!is_candidates_own(cu_error_kind())) return false;
  skip(self);
  return true;
}

static double best_seconds(const search *work) {
  double best = INFINITY;
  for (size_t i = 0; i < work->count; i++) best = fmin(best, work->candidates[i].seconds);
  return best;
}

static bool time_all(search *work) {
  for (int round = 0; round < ROUNDS; round++) {
    double limit = round < FIRST_ROUNDS ? INFINITY : near_enough * best_seconds(work);
    for (size_t i = 0; i < work->count; i++) {
      trial *each = &work->trials[i];
      /* By its best sample, so that a disturbed one does not put a candidate out. */
      if (!each->candidate->kernel || each->timer.samples[0] > limit) continue;
      cu_progress_line_show(&work->progress, "cu.tune: sample", round * work->count + i + 1,
                            ROUNDS * work->count);
      if (!sample(each)) return false;
    }
  }
  return true;
}

static bool check_some_work(const search *work) {
  for (size_t i = 0; i < work->count; i++)
    if (!work->candidates[i].kernel && !work->candidates[i].error) return cu_fail_host_memory();
  if (best_seconds(work) < INFINITY) return true;
  /* One that compiled got further, so says more. */
  const trial *shown = work->trials;
  for (size_t i = work->count; i-- > 0;)
    if (is_candidates_own(work->trials[i].skipped_by)) shown = &work->trials[i];
  cu_fail(shown->skipped_by, "%s", shown->candidate->error);
  for (size_t i = work->tuning->tunable_count; i-- > 0;) {
    const cu_tunable *tunable = &work->tuning->space[i];
    cu_bytes value = tunable->values[shown->candidate->choice[i]];
    cu_fail_within("%s %s = %.*s, ", i ? "and" : "With", tunable->name, (int)value.size,
                   value.data);
  }
  return cu_fail_within("no candidate works. ");
}

static int compare_candidates(const void *first, const void *second) {
  const cu_candidate *a = first, *b = second;
  if (a->seconds != b->seconds) return a->seconds < b->seconds ? -1 : 1;
  size_t i = 0;
  while (i + 1 < CU_MAX_TUNABLES && a->choice[i] == b->choice[i]) i++;
  return (a->choice[i] > b->choice[i]) - (a->choice[i] < b->choice[i]);
}

static bool run_search(search *work) {
  if (!cu_refuse_if_recording("tuning") || !count_candidates(work->tuning, &work->count) ||
      !(work->device = cu_current_device()) ||
      !(work->candidates = cu_allocate(work->count, sizeof *work->candidates)) ||
      !(work->trials = cu_allocate(work->count, sizeof *work->trials)))
    return false;
  for (size_t i = 0; i < work->count; i++) prepare_trial(work, i);
  return compile_all(work) && time_all(work) && check_some_work(work);
}

cu_candidate *cu_tune(const cu_tuning *tuning, size_t *count) {
  search work = {.tuning = tuning};
  bool ok = run_search(&work);
  cu_progress_line_erase(&work.progress);
  free(work.trials);
  if (!ok) {
    cu_candidates_free(work.candidates, work.count);
    cu_fail_within("cu.tune: ");
    return NULL;
  }
  qsort(work.candidates, work.count, sizeof *work.candidates, compare_candidates);
  *count = work.count;
  return work.candidates;
}

void cu_candidates_free(cu_candidate *candidates, size_t count) {
  for (size_t i = 0; candidates && i < count; i++) {
    cu_release(candidates[i].kernel);
    free(candidates[i].error);
  }
  free(candidates);
}
