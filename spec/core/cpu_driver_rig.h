/* What the specs of the CPU device's driver share: two small devices, and a few kernels. */
#ifndef SPEC_CPU_DRIVER_RIG_H
#define SPEC_CPU_DRIVER_RIG_H

#include "check.h"
#include "platform/driver.h"

#define OK(call) CHECK_EQUAL(call, CUDA_SUCCESS)

enum { RIG_DEVICE_BYTES = 1 << 30 };

extern const cu_driver *rig;
extern CUcontext rig_contexts[2];

/* Starts a test: the first device is current and idle. */
void rig_start(void);
CUstream rig_stream(unsigned flags);
CUmemoryPool rig_pool(int device);
/* A pinned zero, which the host can read without making anything run. */
unsigned *rig_cell(void);
void rig_fill(unsigned *cell, unsigned value, CUstream stream);
void rig_copy(unsigned *to, const unsigned *from, CUstream stream);
/* Makes `later` wait for what `earlier` has been given. */
void rig_order(CUstream earlier, CUstream later);

/* Its kernels take (unsigned *cell, unsigned value). "append" does *cell = *cell * 10 + value,
   "spin" runs until *cell is `value`, and "textured" needs hardware. It has a
   variable "counter". */
CUmodule rig_module(void);
CUfunction rig_function(CUmodule module, const char *name);
CUresult rig_launch(CUfunction function, unsigned *cell, unsigned value, CUstream stream);

#endif
