/* The sweep of failure_spec.c over a world of one, on the CPU device and the stand-in for NCCL. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compile_support.h"
#include "cu.h"
#include "program.h"
#include "sweep.h"

typedef enum outcome { SUCCEEDED = 10, GAVE_ERROR, NOTHING_FAILED, WENT_WRONG } outcome;

static void choose_stand_in(void) {
  setenv("CU_DEVICE", "cpu", 1);
  setenv("CU_NCCL", STAND_IN_NCCL, 1);
  setenv("STAND_IN_FOLDER", test_path(""), 1);
}

/* Afterwards all works, unless the failure came once the ranks had met: then it says to restart. */
static outcome join_and_use(void) {
  if (!start_device()) return WENT_WRONG;
  begin_failing();
  bool joined = cu_world_join(0), succeeded = joined && use_collectives();
  const char *failed = end_failing();
  if (!failed) return succeeded ? NOTHING_FAILED : WENT_WRONG;
  if (!succeeded && !tells_of_failure(cu_error_message())) return WENT_WRONG;
  release_objects();
  if (!use_collectives() && (joined || !strstr(cu_error_message(), "restart the job")))
    return WENT_WRONG;
  return succeeded ? SUCCEEDED : GAVE_ERROR;
}

static outcome in_new_process(void) {
  fflush(stdout);
  pid_t child = fork();
  if (!child) {
    outcome result = join_and_use();
    if (result == WENT_WRONG) fprintf(stderr, "%s\n", cu_error_message());
    _exit((int)result);
  }
  int status = 0;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
  return (outcome)WEXITSTATUS(status);
}

/* A process joins once, and connects once for each kind of collective. */
COMPILE_TEST(joining_and_the_first_collectives) {
  choose_stand_in();
  plan_failures((failure_plan){.turns_per_place = 2});
  int runs = 0, errors = 0;
  for (outcome result; (result = in_new_process()) != NOTHING_FAILED; runs++) {
    CHECK(result == SUCCEEDED || result == GAVE_ERROR);
    errors += result == GAVE_ERROR;
  }
  CHECK(errors > 0);
  printf("%d failures gave %d errors\n", runs, errors);
}

/* Last, since a process that has used the device cannot fork, and the world is never freed. */
COMPILE_TEST(later_collectives) {
  choose_stand_in();
  int64_t objects = cu_live_objects();
  CHECK(use_collectives());
  release_objects();
  settle();
  check_allow_objects(cu_live_objects() - objects);
  fail_in_turn(use_collectives, (failure_plan){.turns_per_place = 8});
  fail_in_turn(use_collectives, lasting);
}
