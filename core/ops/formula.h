/* A formula is all that an expression's kernel depends on. It is compiled once, and then cached. */
#ifndef CU_OPS_FORMULA_H
#define CU_OPS_FORMULA_H

#include "cu/ops.h"
#include "platform/type.h"

/* As in device/elements.cuh. */
enum { CU_FORMULA_THREADS = 256, CU_PACK_BYTES = 16 };
/* The most bytes in a value that reduce or scan combines. */
enum { CU_LARGEST_TOTAL = 256 };

typedef enum cu_pattern { CU_MAP, CU_REDUCE, CU_SCAN } cu_pattern;

typedef enum cu_role {
  CU_ROLE_NUMBER,
  CU_ROLE_SCALAR, /* an array of rank 0 */
  CU_ROLE_ARRAY,
} cu_role;

typedef struct cu_term {
  const char *name;
  cu_role role;
  const cu_type *type;
} cu_term;

typedef struct cu_formula {
  cu_pattern pattern;
  const char *text, *operation, *preamble; /* "" for none */
  const cu_type *dtype;                    /* NULL to follow the expression */
  const cu_type *precision; /* of the arrays' widest floats; float64 if they have none */
  bool has_identity;
  bool aligned; /* every array starts at a multiple of CU_PACK_BYTES */
  size_t term_count;
  const cu_term *terms; /* in the order of their names */
} cu_formula;

/* Its parameters are `out` and the count; for reduce and scan, scratch memory and any identity; and
   then the terms. The types last as long as the kernel. */
typedef struct cu_formula_kernel {
  cu_kernel *kernel;
  const cu_type *result;
  const cu_type *total; /* what values are combined as */
  int64_t tile;         /* elements that a block takes at a time */
} cu_formula_kernel;

/* As strcmp, but quicker for a name of a few letters. */
static inline int cu_compare_names(const char *one, const char *other) {
  while (*one && *one == *other) one++, other++;
  return (unsigned char)*one - (unsigned char)*other;
}

/* "map" */
const char *cu_pattern_name(cu_pattern pattern);
/* The device code's name for "sum", "min" or "max"; NULL for an operator. */
const char *cu_named_operation(const char *operation);

/* The kernel's source, for the caller to free. */
char *cu_formula_source(const cu_formula *formula);
/* With both of these, the caller holds the kernel. */
bool cu_formula_compile(const cu_formula *formula, cu_formula_kernel *compiled);
bool cu_formula_find(const cu_formula *formula, cu_formula_kernel *compiled);
/* Whether the headers that its preamble includes are as they were when it was compiled. */
bool cu_formula_is_current(const cu_formula_kernel *compiled);
void cu_formula_forget_all(void);

#endif
