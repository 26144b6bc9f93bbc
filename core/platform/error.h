/* Raising errors. Each function returns false, so that a caller can `return cu_fail(...)`. */
#ifndef CU_PLATFORM_ERROR_H
#define CU_PLATFORM_ERROR_H

#include "cu/object.h"
#include "platform/hints.h"

/* The message gains "cu: " and the kind's name. An argument may be cu_error_detail(). */
CU_COLD bool cu_fail(cu_error kind, const char *format, ...) CU_PRINTF(2);
/* Puts text in front of the latest error's detail: where it happened. */
CU_COLD bool cu_fail_within(const char *format, ...) CU_PRINTF(1);
/* "cannot <action> <path>: <what errno says>" */
CU_COLD bool cu_fail_file(const char *action, const char *path);
/* For an allocation whose size says nothing of use. */
CU_COLD bool cu_fail_host_memory(void);
/* What the messages of that kind start with: "cu: argument error: ". */
const char *cu_error_heading(cu_error kind);
/* The latest message without its heading. */
const char *cu_error_detail(void);

/* Zeroed host memory for free(), or NULL with an error. */
void *cu_allocate(size_t count, size_t size) __attribute__((malloc));
/* Makes room for `needed` items in the growing list *items (a `T **`); unchanged on failure. */
bool cu_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);

#endif
