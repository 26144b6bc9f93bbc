/* A module's kernel with its launch settings. It never changes. */
#ifndef CU_LAUNCH_KERNEL_H
#define CU_LAUNCH_KERNEL_H

#include "cu/kernel.h"
#include "launch/module.h"

/* Sizes along x, y and z. */
typedef struct cu_extent {
  int64_t along[3];
} cu_extent;

typedef struct cu_launch_settings {
  int64_t shared;
  cu_stream *stream;
  bool cooperative;
  bool waits_first; /* one of cu's own kernels, which begins with cu::wait_for_earlier_kernels */
  cu_extent cluster, block; /* zeros if not set */
} cu_launch_settings;

struct cu_kernel {
  cu_object object;
  cu_entry *entry; /* the kernel holds its module, and its stream */
  cu_launch_settings settings;
};

#endif
