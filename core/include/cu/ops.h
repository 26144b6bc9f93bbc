/* Kernels from expressions, timing and tuning. */
#ifndef CU_OPS_H
#define CU_OPS_H

#include "cu/array.h"
#include "cu/kernel.h"

enum { CU_MAX_OPERANDS = 64 };

/* An array, or a number. Arrays have one shape, but one of rank 0 serves for every element. */
typedef struct cu_operand {
  const char *name;
  cu_value value;
} cu_operand;

/* All but `text` may be zero. */
typedef struct cu_expression {
  const char *text; /* C++, over the operands' elements and `i`, the 64-bit index */
  const cu_operand *operands;
  size_t operand_count;
  const char *preamble; /* source that the text may use */
  cu_value out;         /* an array for the result */
  const cu_type *dtype; /* of the result */
  cu_value identity;    /* of the operation */
} cu_expression;

/* The expression's value for each element, in `out` or a new array. */
CU_API cu_array *cu_map(const cu_expression *expression);

/* An `operation` is "sum", "min", "max", or an associative operator on a and b, such as "a ^ b",
   which needs `identity`. Every run gives the same bits. */

/* Combines all the values. With `out`, of one element, it does not wait, and `result` is unused. */
CU_API bool cu_reduce(const char *operation, const cu_expression *expression, cu_value *result);
/* Combines each value with all before it, in row-major order, into `out` or a new array. */
CU_API cu_array *cu_scan(const char *operation, const cu_expression *expression);

/* Lets go of the kernels and memory that the functions here keep for their next call. Graphs that
   another library has recorded from them must not be replayed afterwards. */
CU_API void cu_release_kept(void);

/* Device seconds per call. */
typedef struct cu_timing {
  double median, min, max;
} cu_timing;

/* Calls `body` many times, and times the work that it queues. The first call is not counted. */
CU_API bool cu_time(bool (*body)(void *data), void *data, cu_timing *timing);

enum { CU_MAX_TUNABLES = 32, CU_MAX_CANDIDATES = 10000 };

/* A define, and the values to try for it. */
typedef struct cu_tunable {
  const char *name;
  const cu_bytes *values;
  size_t value_count;
} cu_tunable;

typedef struct cu_tuning {
  cu_bytes source;
  const char *name;                  /* of the kernel; NULL if there is one */
  const cu_compile_options *options; /* may be NULL */
  const cu_tunable *space;
  size_t tunable_count;
  /* Launches the kernel. If it fails with an argument error, as a launch past one of the device's
     limits does, or runs out of memory, the candidate is skipped; any other error ends
     the tuning. */
  bool (*run)(cu_kernel *kernel, const size_t *choice, void *data);
  void *data;
} cu_tuning;

typedef struct cu_candidate {
  size_t choice[CU_MAX_TUNABLES]; /* for each tunable, the position of its value */
  cu_kernel *kernel;              /* NULL if it was skipped, */
  char *error;                    /* for this reason */
  double seconds;                 /* per call of `run` */
} cu_candidate;

/* Compiles every combination, on several threads, and times those that work. Gives all `count` of
   them, the fastest first and the skipped last; fails if none works. On a terminal, it shows its
   progress on stderr. */
CU_API cu_candidate *cu_tune(const cu_tuning *tuning, size_t *count);
CU_API void cu_candidates_free(cu_candidate *candidates, size_t count);

#endif
