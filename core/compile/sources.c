/* Compiles a build's sources side by side. Each works on its own copy of the job, and the copies
   are gathered in order, so that neither the result nor the error depends on which ends first. */
#include <pthread.h>

#include "compile/job.h"

enum { MAX_AT_ONCE = 8 };

typedef struct task {
  cu_compile_job job;
  size_t input;
  cu_unit *unit;
  pthread_t thread;
  bool has_thread;
  cu_error error_kind;
  const char *error; /* NULL if it compiled */
} task;

static void *run(void *argument) {
  task *work = argument;
  if (cu_compile_unit(&work->job, work->input, work->unit)) return NULL;
  work->error_kind = cu_error_kind();
  work->error = cu_arena_format(&work->job.arena, "%s", cu_error_detail());
  return NULL;
}

static void gather(cu_compile_job *job, cu_compile_job *part) {
  cu_arena *arena = &job->arena;
  cu_artifact *whole = &job->artifact, *made = &part->artifact;
  cu_arena_merge(arena, &part->arena);
  job->cacheable &= part->cacheable;
  whole->log = cu_arena_format(arena, "%s%s", whole->log, made->log);
  for (size_t i = 0; i < made->debug.count; i++)
    CU_APPEND(arena, whole->debug, made->debug.items[i]);
  for (size_t i = 0; i < made->instance_symbols.count; i++)
    CU_APPEND(arena, whole->instance_symbols, made->instance_symbols.items[i]);
  for (size_t i = 0; i < made->dependencies.count; i++)
    CU_APPEND(arena, whole->dependencies, made->dependencies.items[i]);
}

static bool run_together(cu_compile_job *job, task *tasks, size_t count) {
  for (size_t i = 1; i < count; i++)
    tasks[i].has_thread = pthread_create(&tasks[i].thread, NULL, run, &tasks[i]) == 0;
  for (size_t i = 0; i < count; i++) {
    if (tasks[i].has_thread)
      pthread_join(tasks[i].thread, NULL);
    else
      run(&tasks[i]);
  }
  for (size_t i = 0; i < count; i++) gather(job, &tasks[i].job);
  if (!cu_arena_check(&job->arena)) return false;
  for (size_t i = 0; i < count; i++)
    if (tasks[i].error) return cu_fail(tasks[i].error_kind, "%s", tasks[i].error);
  return true;
}

bool cu_compile_sources(cu_compile_job *job, cu_unit *units) {
  cu_compile_job blank = *job;
  blank.arena = (cu_arena){0};
  blank.artifact = (cu_artifact){.log = ""};
  for (size_t input = 0; input < job->whole->inputs.count;) {
    task tasks[MAX_AT_ONCE];
    size_t count = 0;
    for (; input < job->whole->inputs.count && count < MAX_AT_ONCE; input++)
      if (job->whole->inputs.items[input].format == CU_FORMAT_SOURCE)
        tasks[count++] = (task){.job = blank, .input = input, .unit = &units[input]};
    if (!run_together(job, tasks, count)) return false;
  }
  return true;
}
