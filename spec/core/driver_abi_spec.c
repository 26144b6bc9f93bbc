/* cu restates the CUDA Driver API so that it builds with no toolkit. Here the two must agree. */
#include "check.h"

#ifndef HAVE_CUDA_HEADER
TEST(declarations_match_the_toolkit) { check_skip("no cuda.h was found when building"); }
#else

#include <cuda.h>
#include <stddef.h>
#include <string.h>

#include "our_driver_types.h"

/* With its own types left out, the table is declared in the toolkit's. */
#define CU_PLATFORM_DRIVER_TYPES_H
#include "platform/driver.h"

#define COUNT(items) (sizeof(items) / sizeof *(items))

typedef struct comparison {
  const char *name;
  intptr_t ours, theirs;
} comparison;

static void check_all(const comparison *comparisons, size_t count) {
  for (size_t i = 0; i < count; i++)
    check_equal(__FILE__, __LINE__, comparisons[i].name, comparisons[i].ours,
                comparisons[i].theirs);
}

TEST(constants_have_the_toolkits_values) {
#define VALUE(name) {#name, (intptr_t)OUR_##name, (intptr_t)name},
  const comparison values[] = {OUR_CONSTANTS(VALUE)};
  CHECK(COUNT(values) > 100);
  check_all(values, COUNT(values));
}

TEST(types_have_the_toolkits_sizes_and_alignments) {
#define SHAPE(name)                                                                                \
  {"the size of " #name, sizeof(OUR_##name), sizeof(name)},                                        \
      {"the misalignment of " #name, _Alignof(OUR_##name) % _Alignof(name), 0},
  const comparison shapes[] = {OUR_TYPES(SHAPE)};
  CHECK(COUNT(shapes) > 60);
  check_all(shapes, COUNT(shapes));
}

TEST(fields_lie_where_the_toolkits_do) {
#define FIELD(type, field)                                                                         \
  {"the offset of " #type "." #field, offsetof(OUR_##type, field), offsetof(type, field)}, {       \
    "the size of " #type "." #field, sizeof((OUR_##type *)0)->field, sizeof((type *)0)->field      \
  }
#define LAUNCH_SIZES(type)                                                                         \
  FIELD(type, gridDimX), FIELD(type, gridDimY), FIELD(type, gridDimZ), FIELD(type, blockDimX),     \
      FIELD(type, blockDimY), FIELD(type, blockDimZ), FIELD(type, sharedMemBytes)
  const comparison fields[] = {
      FIELD(CUmemLocation, type),
      FIELD(CUmemLocation, id),
      FIELD(CUmemAccessDesc, location),
      FIELD(CUmemAccessDesc, flags),
      FIELD(CUmemPoolProps, allocType),
      FIELD(CUmemPoolProps, handleTypes),
      FIELD(CUmemPoolProps, location),
      FIELD(CUmemPoolProps, win32SecurityAttributes),
      FIELD(CUmemPoolProps, maxSize),
      FIELD(CUlaunchAttribute, id),
      FIELD(CUlaunchAttribute, value),
      FIELD(CUlaunchAttribute, value.cooperative),
      FIELD(CUlaunchAttribute, value.programmaticStreamSerializationAllowed),
      FIELD(CUlaunchAttribute, value.clusterDim.x),
      FIELD(CUlaunchAttribute, value.clusterDim.y),
      FIELD(CUlaunchAttribute, value.clusterDim.z),
      LAUNCH_SIZES(CUlaunchConfig),
      FIELD(CUlaunchConfig, hStream),
      FIELD(CUlaunchConfig, attrs),
      FIELD(CUlaunchConfig, numAttrs),
      FIELD(CUDA_KERNEL_NODE_PARAMS, func),
      LAUNCH_SIZES(CUDA_KERNEL_NODE_PARAMS),
      FIELD(CUDA_KERNEL_NODE_PARAMS, kernelParams),
      FIELD(CUDA_KERNEL_NODE_PARAMS, extra),
      FIELD(CUDA_KERNEL_NODE_PARAMS, kern),
      FIELD(CUDA_KERNEL_NODE_PARAMS, ctx),
      FIELD(CUDA_ARRAY3D_DESCRIPTOR, Depth),
      FIELD(CUDA_ARRAY3D_DESCRIPTOR, Format),
      FIELD(CUDA_ARRAY3D_DESCRIPTOR, NumChannels),
      FIELD(CUDA_MEMCPY3D, srcMemoryType),
      FIELD(CUDA_MEMCPY3D, srcDevice),
      FIELD(CUDA_MEMCPY3D, srcPitch),
      FIELD(CUDA_MEMCPY3D, srcHeight),
      FIELD(CUDA_MEMCPY3D, dstMemoryType),
      FIELD(CUDA_MEMCPY3D, dstArray),
      FIELD(CUDA_MEMCPY3D, WidthInBytes),
      FIELD(CUDA_MEMCPY3D, Height),
      FIELD(CUDA_MEMCPY3D, Depth),
      FIELD(CUDA_RESOURCE_DESC, res.array.hArray),
      FIELD(CUDA_RESOURCE_DESC, res.linear.numChannels),
      FIELD(CUDA_RESOURCE_DESC, res.linear.sizeInBytes),
      FIELD(CUDA_TEXTURE_DESC, filterMode),
      FIELD(CUDA_TEXTURE_DESC, flags),
  };
  check_all(fields, COUNT(fields));
}

TEST(functions_have_the_toolkits_prototypes) {
#define PROTOTYPE(name, suffix, parameters)                                                        \
  {"whether " #name " matches",                                                                    \
   __builtin_types_compatible_p(__typeof__(name), CUresult parameters), 1},
  const comparison prototypes[] = {CU_DRIVER_FUNCTIONS(PROTOTYPE)};
  check_all(prototypes, COUNT(prototypes));
}

/* cuda.h picks each function's current version with a macro. */
TEST(functions_are_loaded_by_the_toolkits_symbols) {
#define EXPANDED(name) #name
#define SYMBOLS(name, suffix, parameters) {#name suffix, EXPANDED(name)},
  const char *const symbols[][2] = {CU_DRIVER_FUNCTIONS(SYMBOLS)};
  for (size_t i = 0; i < COUNT(symbols); i++) {
    const char *ours = symbols[i][0], *theirs = symbols[i][1];
    /* Its second version has the same prototype, but older drivers lack it. */
    if (strcmp(ours, "cuEventElapsedTime") == 0) continue;
    if (strcmp(ours, theirs) != 0) check_fail(__FILE__, __LINE__, "%s should be %s", ours, theirs);
  }
}
#endif
