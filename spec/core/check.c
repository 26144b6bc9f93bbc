#include "check.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cu/object.h"

enum { MAX_TESTS = 1024 };
typedef enum { PASSED, FAILED, SKIPPED } outcome;

static struct {
  const char *name;
  void (*run)(void);
} tests[MAX_TESTS];
static int test_count;
static const char *running;
static jmp_buf test_end;
static int64_t expected_objects;

void check_allow_objects(int64_t count) { expected_objects += count; }

void check_add(const char *name, void (*test)(void)) {
  if (test_count == MAX_TESTS) abort();
  tests[test_count].name = name;
  tests[test_count++].run = test;
}

void check_skip(const char *reason) {
  printf("skipped %s: %s\n", running, reason);
  longjmp(test_end, SKIPPED);
}

void check_fail(const char *file, int line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  printf("FAILED %s at %s:%d: ", running, file, line);
  vprintf(format, arguments);
  va_end(arguments);
  printf("\n  last error: %s\n", cu_error_message());
  longjmp(test_end, FAILED);
}

void check_equal(const char *file, int line, const char *what, int64_t actual, int64_t expected) {
  if (actual != expected)
    check_fail(file, line, "%s is %" PRId64 ", not %" PRId64, what, actual, expected);
}

void check_contains(const char *file, int line, const char *text, const char *part) {
  if (!text || !strstr(text, part))
    check_fail(file, line, "\"%s\" lacks \"%s\"", text ? text : "(null)", part);
}

static outcome run(void (*test)(void)) {
  switch (setjmp(test_end)) {
  case FAILED: return FAILED;
  case SKIPPED: return SKIPPED;
  default: break;
  }
  expected_objects = cu_live_objects();
  test();
  CHECK_EQUAL(cu_live_objects(), expected_objects);
  return PASSED;
}

int main(int argc, char **argv) {
  int counts[3] = {0};
  for (int i = 0; i < test_count; i++) {
    running = tests[i].name;
    if (argc < 2 || strstr(running, argv[1])) counts[run(tests[i].run)]++;
    fflush(stdout);
  }
  printf("%d passed, %d failed, %d skipped\n", counts[PASSED], counts[FAILED], counts[SKIPPED]);
  return counts[FAILED] > 0;
}
