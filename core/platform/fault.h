/* Turning the driver's results into errors. */
#ifndef CU_PLATFORM_FAULT_H
#define CU_PLATFORM_FAULT_H

#include "platform/device.h"

/* "cannot <action>: <the driver's words>". A kernel's fault becomes CU_ERROR_DEVICE_FAULT, naming
   the kernel or the candidates, and makes a GPU unusable. Call it before cu_device_leave. */
CU_COLD bool cu_fail_driver(cu_device *device, CUresult result, const char *action);

/* A device that became unusable meanwhile fails too: its work may have been cut short. */
static inline bool cu_check(cu_device *device, CUresult result, const char *action) {
  return (result == CUDA_SUCCESS && !device->unusable) || cu_fail_driver(device, result, action);
}

/* Whether a result reports a kernel's fault, which the device repeats until it is reported. */
bool cu_is_fault(CUresult result);

/* Adds the names of the kernels that may still be running to `names`, and says how many. */
typedef size_t cu_suspect_lister(const cu_device *device, cu_text *names);
/* The layer that launches kernels says here how to find the candidates for a fault. */
void cu_fault_set_lister(cu_suspect_lister *lister);

/* Where a GPU's kernels write a failed assert (platform/assert_record.h). Call it inside
   a visit. */
bool cu_assert_record_address(cu_device *device, CUdeviceptr *address);

#endif
