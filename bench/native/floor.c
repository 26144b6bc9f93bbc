/* The floor: the driver called from C with nothing in between, on the legacy default stream. It
   borrows only cu's function table, so that it runs on the CPU device too. floor.py declares these
   functions. Each returns the driver's result, and a timed one does its work `repeats` times. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "platform/device.h"
#include "platform/dlpack.h"
#include "platform/nccl.h"
#include "platform/nvrtc.h"

static cu_device *device;
static const cu_driver *driver;
static CUmemoryPool pool;

typedef struct launch {
  CUfunction function;
  void **parameters;
  unsigned grid, block;
} launch;

/* NULL, or why it failed. The context stays current on this thread. */
const char *floor_start(void) {
  cu_visit visit;
  device = cu_default_device();
  if (!device || !cu_device_enter(device, &visit)) return cu_error_message();
  driver = device->driver;
  return NULL;
}

CUresult floor_sync(void) { return driver->cuCtxSynchronize(); }

CUresult floor_load(CUfunction *function, const void *code, const char *name) {
  CUmodule module;
  CUresult result = driver->cuModuleLoadDataEx(&module, code, 0, NULL, NULL);
  return result ? result : driver->cuModuleGetFunction(function, module, name);
}

/* The code that the device loads, for free(), or NULL. */
static char *compile(const cu_nvrtc *nvrtc, nvrtcProgram program) {
  char arch[32];
  snprintf(arch, sizeof arch, "-arch=%s", device->arch);
  size_t size;
  if (nvrtc->CompileProgram(program, 2, (const char *[]){arch, "-no-cache"}) ||
      (driver->checker ? nvrtc->GetPTXSize : nvrtc->GetCUBINSize)(program, &size))
    return NULL;
  char *code = malloc(size);
  if (code) (driver->checker ? nvrtc->GetPTX : nvrtc->GetCUBIN)(program, code);
  return code;
}

CUresult floor_compile(CUfunction *function, const char *source, const char *name) {
  static cu_nvrtc nvrtc;
  if (!nvrtc.CreateProgram) {
    const cu_toolkit *toolkit = cu_toolkit_find(0);
    if (!toolkit || !cu_nvrtc_load(toolkit, &nvrtc)) return CUDA_ERROR_NOT_FOUND;
  }
  nvrtcProgram program;
  if (nvrtc.CreateProgram(&program, source, "floor.cu", 0, NULL, NULL))
    return CUDA_ERROR_OUT_OF_MEMORY;
  char *code = compile(&nvrtc, program);
  nvrtc.DestroyProgram(&program);
  CUresult result = code ? floor_load(function, code, name) : CUDA_ERROR_INVALID_IMAGE;
  free(code);
  return result;
}

CUresult floor_allocate(CUdeviceptr *address, size_t size) {
  return driver->cuMemAlloc(address, size);
}

CUresult floor_free(CUdeviceptr address) { return driver->cuMemFree(address); }

CUresult floor_pin(void **memory, size_t size) { return driver->cuMemHostAlloc(memory, size, 0); }

CUresult floor_unpin(void *memory) { return driver->cuMemFreeHost(memory); }

static CUresult launch_on(CUstream stream, const launch *kernel) {
  return driver->cuLaunchKernel(kernel->function, kernel->grid, 1, 1, kernel->block, 1, 1, 0,
                                stream, kernel->parameters, NULL);
}

CUresult floor_launch(const launch *kernel, long repeats) {
  CUresult result = CUDA_SUCCESS;
  while (!result && repeats--) result = launch_on(NULL, kernel);
  return result;
}

/* A launch that first asks PyTorch what any binding must: about two tensors, and their stream. */
CUresult floor_ask_and_launch(const launch *kernel, const DLPackExchangeAPI *table, void *x,
                              void *y, long repeats) {
  CUresult result = CUDA_SUCCESS;
  DLTensor tensor;
  void *stream;
  while (!result && repeats--) {
    if (table->describe(x, &tensor) || table->describe(y, &tensor) ||
        table->current_stream(kDLCUDA, tensor.device.device_id, &stream))
      return CUDA_ERROR_INVALID_VALUE;
    result = launch_on(stream, kernel);
  }
  return result;
}

CUresult floor_launch_and_wait(const launch *kernel, long repeats) {
  CUresult result = CUDA_SUCCESS;
  while (!result && repeats--)
    if (!(result = launch_on(NULL, kernel))) result = driver->cuStreamSynchronize(NULL);
  return result;
}

CUresult floor_load_and_launch(const launch *kernel, const void *code, const char *name,
                               long repeats) {
  CUresult result = CUDA_SUCCESS;
  CUmodule module;
  while (!result && repeats-- &&
         !(result = driver->cuModuleLoadDataEx(&module, code, 0, NULL, NULL))) {
    launch loaded = *kernel;
    result = driver->cuModuleGetFunction(&loaded.function, module, name);
    if (!result) result = floor_launch_and_wait(&loaded, 1);
    driver->cuModuleUnload(module);
  }
  return result;
}

CUresult floor_launch_cooperative(const launch *kernel, long repeats) {
  CUlaunchAttribute attribute = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
  CUlaunchConfig config = {kernel->grid, 1, 1, kernel->block, 1, 1, 0, NULL, &attribute, 1};
  CUresult result = CUDA_SUCCESS;
  while (!result && repeats--)
    result = driver->cuLaunchKernelEx(&config, kernel->function, kernel->parameters, NULL);
  return result;
}

CUresult floor_record_graph(CUgraphExec *executable, const launch *kernel, long launches) {
  CUstream stream;
  CUgraph graph;
  CUresult result = driver->cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0);
  if (!result) result = driver->cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
  while (!result && launches--) result = launch_on(stream, kernel);
  if (!result) result = driver->cuStreamEndCapture(stream, &graph);
  return result ? result : driver->cuGraphInstantiateWithFlags(executable, graph, 0);
}

CUresult floor_replay_graph(CUgraphExec executable, long repeats) {
  CUresult result = CUDA_SUCCESS;
  while (!result && repeats--) result = driver->cuGraphLaunch(executable, NULL);
  return result;
}

CUresult floor_launch_and_record(const launch *kernel, long repeats) {
  CUevent event;
  CUresult result = driver->cuEventCreate(&event, 0);
  if (result) return result;
  while (!result && repeats--)
    if (!(result = launch_on(NULL, kernel))) result = driver->cuEventRecord(event, NULL);
  driver->cuEventDestroy(event);
  return result;
}

static CUresult create_pool(void) {
  CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location = {CU_MEM_LOCATION_TYPE_DEVICE, device->handle}};
  uint64_t keep = UINT64_MAX;
  CUresult result = driver->cuMemPoolCreate(&pool, &properties);
  return result ? result
                : driver->cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep);
}

CUresult floor_allocate_and_free(size_t size, long repeats) {
  CUresult result = pool ? CUDA_SUCCESS : create_pool();
  CUdeviceptr address;
  while (!result && repeats--)
    if (!(result = driver->cuMemAllocFromPoolAsync(&address, size, pool, NULL)))
      result = driver->cuMemFreeAsync(address, NULL);
  return result;
}

CUresult floor_upload(CUdeviceptr to, const void *from, size_t size, long repeats) {
  CUresult result = CUDA_SUCCESS;
  while (!result && repeats--) result = driver->cuMemcpyHtoDAsync(to, from, size, NULL);
  return result;
}

CUresult floor_copy(CUdeviceptr to, CUdeviceptr from, size_t size, long repeats) {
  CUresult result = CUDA_SUCCESS;
  while (!result && repeats--) result = driver->cuMemcpyAsync(to, from, size, NULL);
  return result;
}

CUresult floor_download(void *to, CUdeviceptr from, size_t size, long repeats) {
  CUresult result = CUDA_SUCCESS;
  while (!result && repeats--)
    if (!(result = driver->cuMemcpyDtoHAsync(to, from, size, NULL)))
      result = driver->cuStreamSynchronize(NULL);
  return result;
}

static cu_nccl nccl;
static ncclComm_t communicator;

ncclResult_t floor_start_nccl(void) {
  if (communicator) return ncclSuccess;
  if (!cu_nccl_load(device->driver_version, &nccl)) return ncclSystemError;
  ncclUniqueId id;
  ncclResult_t result = nccl.GetUniqueId(&id);
  return result ? result : nccl.CommInitRank(&communicator, 1, id, 0);
}

ncclResult_t floor_average(const float *from, float *to, size_t count, long repeats) {
  ncclResult_t result = ncclSuccess;
  while (!result && repeats--)
    result = nccl.AllReduce(from, to, count, ncclFloat32, ncclAvg, communicator, NULL);
  return result;
}

ncclResult_t floor_launch_and_average(const launch *kernel, float *values, size_t count,
                                      long repeats) {
  ncclResult_t result = ncclSuccess;
  while (!result && repeats--)
    result = launch_on(NULL, kernel) ? ncclSystemError : floor_average(values, values, count, 1);
  return result;
}
