#include "sweep.h"

#include <stdio.h>
#include <string.h>

#include "check.h"
#include "cu.h"
#include "platform/error.h"
#include "program.h"

const failure_plan every_call = {0}, lasting = {.turns_per_place = 2, .lasting = true};
const failure_plan every_place = {.turns_per_place = 1};

bool tells_of_failure(const char *message) {
  return strstr(message, "memory") || strstr(message, "not supported");
}

static void check_error(const char *failed) {
  if (!failed) check_fail(__FILE__, __LINE__, "the step failed by itself");
  if (!tells_of_failure(cu_error_message()))
    check_fail(__FILE__, __LINE__, "the error does not tell that %s failed", failed);
}

/* Work that failed on the device tells of it at one wait. */
void settle(void) {
  cu_release_kept();
  CHECK(cu_sync() || cu_sync());
}

void fail_in_turn(bool (*step)(void), failure_plan plan) {
  int64_t objects = cu_live_objects();
  int runs = 0, errors = 0;
  plan_failures(plan);
  for (const char *failed = ""; failed; runs++) {
    cu_fail(CU_ERROR_GENERAL, "no error was set");
    begin_failing();
    bool succeeded = step();
    release_objects();
    failed = end_failing();
    if (!succeeded) check_error(failed);
    errors += !succeeded;
    settle();
    if (cu_live_objects() != objects)
      check_fail(__FILE__, __LINE__, "objects leaked when %s failed", failed ? failed : "nothing");
  }
  CHECK(errors > 0);
  printf("%d failures gave %d errors\n", runs - 1, errors);
}
