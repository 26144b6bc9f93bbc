/* Descriptors: arguments that show an array to a GPU's texture units or its bulk copy engine. Each
   holds its array, and a launch that takes one is ordered like any other work on that array. */
#ifndef CU_DESCRIPTOR_H
#define CU_DESCRIPTOR_H

#include "cu/value.h"

/* Settings that are nil (zeroed) take the first choice named. */
typedef struct cu_texture_options {
  cu_value filter;  /* "point" or "linear" */
  cu_value address; /* "clamp", "border", "wrap" or "mirror"; or a sequence of them, as (x, y, z) */
  bool normalized;  /* coordinates run from 0 to 1 */
} cu_texture_options;

/* For a cudaTextureObject_t, over an array of rank 1 to 3. A launch sees the array's latest
   contents. */
CU_API cu_descriptor *cu_texture(cu_array *array, const cu_texture_options *options);

typedef struct cu_tensor_map_options {
  cu_value swizzle;      /* bytes: 0, 32, 64 or 128 */
  cu_value l2_promotion; /* bytes: 0, 64, 128 or 256 */
  cu_value fill;         /* what is read outside the array: "zero" or "nan" */
} cu_tensor_map_options;

/* For a CUtensorMap, over an array of rank 1 to 5. `box` is the shape that one copy moves. */
CU_API cu_descriptor *cu_tensor_map(cu_array *array, const cu_shape *box,
                                    const cu_tensor_map_options *options);

#endif
