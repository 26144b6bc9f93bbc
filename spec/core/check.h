/* The C tests' harness. Each *_spec.c is a program; an argument runs only the tests that contain
   it.

     TEST(sums_two_numbers) { CHECK_EQUAL(1 + 1, 2); } */
#ifndef SPEC_CHECK_H
#define SPEC_CHECK_H

#include <stdbool.h>
#include <stdint.h>

#include "cu/object.h"

#define TEST(name)                                                                                 \
  static void name(void);                                                                          \
  __attribute__((constructor)) static void add_##name(void) { check_add(#name, name); }            \
  static void name(void)

/* A failed check ends the test. */
#define CHECK(condition) ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, "%s", #condition))
#define CHECK_EQUAL(actual, expected)                                                              \
  check_equal(__FILE__, __LINE__, #actual, (int64_t)(actual), (int64_t)(expected))
#define CHECK_CONTAINS(text, part) check_contains(__FILE__, __LINE__, text, part)
/* `call` gives false or NULL, and cu's error message contains `part`. */
#define CHECK_REFUSED(call, part) (CHECK(!(call)), CHECK_CONTAINS(cu_error_message(), part))

/* The running test may leave this many objects, which last as long as the process. */
void check_allow_objects(int64_t count);

void check_add(const char *name, void (*test)(void));
_Noreturn void check_skip(const char *reason);
_Noreturn void check_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void check_equal(const char *file, int line, const char *what, int64_t actual, int64_t expected);
void check_contains(const char *file, int line, const char *text, const char *part);

#endif
