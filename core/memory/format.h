/* Element formats of Python's buffer protocol (PEP 3118), such as "<f" and "T{f:x:(3)i:n:}". */
#ifndef CU_MEMORY_FORMAT_H
#define CU_MEMORY_FORMAT_H

#include "platform/type.h"

typedef struct cu_format_types {
  const cu_type *native;
  /* NULL, or the same layout with copies in place of the shared scalars that are big-endian. */
  const cu_type *foreign;
} cu_format_types;

#define CU_SIZE_FROM_FORMAT SIZE_MAX

/* An inner struct ends at its last field or padding. The caller holds both types. A plain scalar
   involves no allocation. */
bool cu_read_format(const char *format, size_t element_size, cu_format_types *types);
/* Whether the type came from cu_read_format, and is not a shared one. */
bool cu_type_is_from_format(const cu_type *type);
/* Changes `count` elements of a `foreign` type from one byte order to the other. */
void cu_swap_bytes(const cu_type *foreign, void *bytes, size_t count);

#endif
