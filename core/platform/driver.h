/* The function table that every device stands behind: NVIDIA's driver, or the CPU device.
   The declarations restate the part of the CUDA Driver API that cu calls, so that building needs
   no toolkit. spec/core/driver_abi_spec.c checks them against cuda.h. */
#ifndef CU_PLATFORM_DRIVER_H
#define CU_PLATFORM_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "platform/driver_types.h"

/* X(name, suffix of the exported symbol, parameters). All exist from driver 12.4 on. */
// clang-format off
#define CU_DRIVER_FUNCTIONS(X) CU_COMMON_FUNCTIONS(X) CU_HARDWARE_FUNCTIONS(X)

#define CU_COMMON_FUNCTIONS(X) \
  X(cuInit, "", (unsigned flags)) \
  X(cuDriverGetVersion, "", (int *version)) \
  X(cuGetErrorName, "", (CUresult error, const char **name)) \
  X(cuGetErrorString, "", (CUresult error, const char **text)) \
  X(cuDeviceGetCount, "", (int *count)) \
  X(cuDeviceGet, "", (CUdevice *device, int ordinal)) \
  X(cuDeviceGetName, "", (char *name, int length, CUdevice device)) \
  X(cuDeviceGetAttribute, "", (int *value, CUdevice_attribute attribute, CUdevice device)) \
  X(cuDeviceCanAccessPeer, "", (int *can, CUdevice device, CUdevice peer)) \
  X(cuDevicePrimaryCtxRetain, "", (CUcontext *context, CUdevice device)) \
  X(cuCtxGetCurrent, "", (CUcontext *context)) \
  X(cuCtxSetCurrent, "", (CUcontext context)) \
  X(cuCtxSynchronize, "", (void)) \
  X(cuCtxSetLimit, "", (CUlimit limit, size_t value)) \
  X(cuCtxGetLimit, "", (size_t *value, CUlimit limit)) \
  X(cuCtxEnablePeerAccess, "", (CUcontext peer, unsigned flags)) \
  X(cuMemGetInfo, "_v2", (size_t *free, size_t *total)) \
  X(cuMemPoolCreate, "", (CUmemoryPool *pool, const CUmemPoolProps *properties)) \
  X(cuMemPoolSetAttribute, "", (CUmemoryPool pool, CUmemPool_attribute attribute, void *value)) \
  X(cuMemPoolGetAttribute, "", (CUmemoryPool pool, CUmemPool_attribute attribute, void *value)) \
  X(cuMemPoolSetAccess, "", (CUmemoryPool pool, const CUmemAccessDesc *grants, size_t count)) \
  X(cuMemPoolTrimTo, "", (CUmemoryPool pool, size_t keep)) \
  X(cuMemAllocFromPoolAsync, "", (CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream stream)) \
  X(cuMemFreeAsync, "", (CUdeviceptr address, CUstream stream)) \
  X(cuMemAlloc, "_v2", (CUdeviceptr *address, size_t size)) \
  X(cuMemAllocManaged, "", (CUdeviceptr *address, size_t size, unsigned flags)) \
  X(cuMemFree, "_v2", (CUdeviceptr address)) \
  X(cuMemHostAlloc, "", (void **memory, size_t size, unsigned flags)) \
  X(cuMemFreeHost, "", (void *memory)) \
  X(cuPointerGetAttribute, "", (void *value, CUpointer_attribute attribute, CUdeviceptr address)) \
  X(cuPointerGetAttributes, "", (unsigned count, CUpointer_attribute *attributes, void **values, CUdeviceptr address)) \
  X(cuMemcpyAsync, "", (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)) \
  X(cuMemcpyPeerAsync, "", (CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t size, CUstream stream)) \
  X(cuMemcpyHtoDAsync, "_v2", (CUdeviceptr to, const void *from, size_t size, CUstream stream)) \
  X(cuMemcpyDtoHAsync, "_v2", (void *to, CUdeviceptr from, size_t size, CUstream stream)) \
  X(cuMemsetD8Async, "", (CUdeviceptr to, unsigned char value, size_t count, CUstream stream)) \
  X(cuMemsetD16Async, "", (CUdeviceptr to, unsigned short value, size_t count, CUstream stream)) \
  X(cuMemsetD32Async, "", (CUdeviceptr to, unsigned value, size_t count, CUstream stream)) \
  X(cuStreamCreateWithPriority, "", (CUstream *stream, unsigned flags, int priority)) \
  X(cuStreamDestroy, "_v2", (CUstream stream)) \
  X(cuStreamGetCtx, "", (CUstream stream, CUcontext *context)) \
  X(cuStreamQuery, "", (CUstream stream)) \
  X(cuStreamSynchronize, "", (CUstream stream)) \
  X(cuStreamWaitEvent, "", (CUstream stream, CUevent event, unsigned flags)) \
  X(cuStreamBeginCapture, "_v2", (CUstream stream, CUstreamCaptureMode mode)) \
  X(cuStreamEndCapture, "", (CUstream stream, CUgraph *graph)) \
  X(cuStreamIsCapturing, "", (CUstream stream, CUstreamCaptureStatus *status)) \
  X(cuStreamGetCaptureInfo, "_v3", (CUstream stream, CUstreamCaptureStatus *status, uint64_t *id, CUgraph *graph, const CUgraphNode **last, const struct CUgraphEdgeData_st **edges, size_t *last_count)) \
  X(cuThreadExchangeStreamCaptureMode, "", (CUstreamCaptureMode *mode)) \
  X(cuUserObjectCreate, "", (CUuserObject *object, void *data, CUhostFn destroy, unsigned holders, unsigned flags)) \
  X(cuUserObjectRelease, "", (CUuserObject object, unsigned count)) \
  X(cuGraphRetainUserObject, "", (CUgraph graph, CUuserObject object, unsigned count, unsigned flags)) \
  X(cuEventCreate, "", (CUevent *event, unsigned flags)) \
  X(cuEventDestroy, "_v2", (CUevent event)) \
  X(cuEventRecord, "", (CUevent event, CUstream stream)) \
  X(cuEventQuery, "", (CUevent event)) \
  X(cuEventSynchronize, "", (CUevent event)) \
  X(cuEventElapsedTime, "", (float *milliseconds, CUevent start, CUevent end)) \
  X(cuGraphCreate, "", (CUgraph *graph, unsigned flags)) \
  X(cuGraphAddKernelNode, "_v2", (CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t after_count, const CUDA_KERNEL_NODE_PARAMS *launch)) \
  X(cuGraphDestroy, "", (CUgraph graph)) \
  X(cuGraphInstantiateWithFlags, "", (CUgraphExec *executable, CUgraph graph, unsigned long long flags)) \
  X(cuGraphKernelNodeSetParams, "_v2", (CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *launch)) \
  X(cuGraphExecUpdate, "_v2", (CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *outcome)) \
  X(cuGraphLaunch, "", (CUgraphExec executable, CUstream stream)) \
  X(cuGraphExecDestroy, "", (CUgraphExec executable)) \
  X(cuModuleLoadDataEx, "", (CUmodule *module, const void *image, unsigned option_count, CUjit_option *options, void **values)) \
  X(cuModuleUnload, "", (CUmodule module)) \
  X(cuModuleGetFunction, "", (CUfunction *function, CUmodule module, const char *name)) \
  X(cuModuleGetGlobal, "_v2", (CUdeviceptr *address, size_t *size, CUmodule module, const char *name)) \
  X(cuFuncGetAttribute, "", (int *value, CUfunction_attribute attribute, CUfunction function)) \
  X(cuFuncSetAttribute, "", (CUfunction function, CUfunction_attribute attribute, int value)) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, "", (int *blocks, CUfunction function, int block_size, size_t shared)) \
  X(cuOccupancyMaxPotentialBlockSize, "", (int *grid, int *block, CUfunction function, CUoccupancyB2DSize shared_for_block, size_t shared, int block_limit)) \
  X(cuLaunchKernel, "", (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **parameters, void **extra)) \
  X(cuLaunchKernelEx, "", (const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra))

/* These are NULL on the CPU device. */
#define CU_HARDWARE_FUNCTIONS(X) \
  X(cuArray3DCreate, "_v2", (CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *description)) \
  X(cuArrayDestroy, "", (CUarray array)) \
  X(cuMemcpy3DAsync, "_v2", (const CUDA_MEMCPY3D *copy, CUstream stream)) \
  X(cuTexObjectCreate, "", (CUtexObject *texture, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling, const struct CUDA_RESOURCE_VIEW_DESC_st *view)) \
  X(cuTexObjectDestroy, "", (CUtexObject texture)) \
  X(cuTensorMapEncodeTiled, "", (CUtensorMap *map, CUtensorMapDataType type, uint32_t rank, void *address, const uint64_t *extents, const uint64_t *strides, const uint32_t *box, const uint32_t *steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill))
// clang-format on

/* What a fault report calls a kernel's parameter. element_size is 0 unless it is a
   typed pointer. */
typedef struct cu_parameter_label {
  const char *name;
  size_t element_size;
} cu_parameter_label;

/* What only a device that checks its kernels can do. */
typedef struct cu_checker {
  /* Copies the names that reports of this function's faults will use. */
  CUresult (*label)(CUfunction function, const char *name, const cu_parameter_label *parameters,
                    size_t count);
  /* The report of the fault that a call just returned, for the caller to free, or NULL.
     Taking it clears the fault: the device is usable again. */
  char *(*take_fault)(void);
  /* After Ctrl-C: stops the kernel that this thread's latest unfinished query waited for. */
  void (*cancel)(void);
  /* Between these two, kernels may use that host memory. Loans may overlap. Memory that is not
     mapped, or is the device's own and freed, is an invalid value. */
  CUresult (*lend)(CUdeviceptr address, size_t size);
  void (*take_back)(CUdeviceptr address, size_t size);
} cu_checker;

typedef struct cu_driver {
#define CU_DRIVER_MEMBER(name, suffix, parameters) CUresult(*name) parameters;
  CU_DRIVER_FUNCTIONS(CU_DRIVER_MEMBER)
#undef CU_DRIVER_MEMBER
  /* NULL on a GPU. A checking device takes PTX, and wants one allocation for each array. */
  const cu_checker *checker;
} cu_driver;

/* NVIDIA's driver, loaded and initialised on first use; NULL with an error that says what
   to fix. */
const cu_driver *cu_gpu_driver(void);
/* Whether this machine has an NVIDIA GPU at all, working or not. Call cu_gpu_driver first. */
bool cu_gpu_present(void);
/* The file that cu_gpu_driver loaded, or NULL. */
const char *cu_gpu_driver_path(void);

/* The CPU device, in core/cpu; NULL with an error if CU_CPU_DEVICES or CU_CPU_MEMORY is bad. */
const cu_driver *cu_cpu_driver(void);

#endif
