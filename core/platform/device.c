/* The devices there are, which one CU_DEVICE selects, and visits to their contexts. */
#include "platform/device.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "platform/arithmetic.h"
#include "platform/fault.h"
#include "platform/process.h"
#include "platform/tools.h"

enum { DEVICES_OF_A_KIND = CU_MAX_DEVICES / 2 };

typedef struct device_kind {
  const char *name;
  const cu_driver *(*driver)(void);
  cu_device *devices;
  atomic_int count; /* 0 until they are listed */
} device_kind;

static cu_device devices[CU_MAX_DEVICES];
static device_kind gpus = {"gpu", cu_gpu_driver, devices, 0};
static device_kind cpus = {"cpu", cu_cpu_driver, devices + DEVICES_OF_A_KIND, 0};
static _Atomic(cu_device *) default_device;
static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;

static char forked[] = "this process was forked from one that already used the device, which CUDA "
                       "does not allow. Start processes with spawn instead of fork";

static void after_fork(void) {
  pthread_mutex_init(&listing, NULL);
  for (int i = 0; i < CU_MAX_DEVICES; i++)
    if (devices[i].driver) devices[i].unusable = forked;
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, after_fork);
}

static void describe(const void *object, cu_text *text) {
  const cu_device *device = object;
  cu_text_add(text, "cu.device(%s: %s, %s)", device->label, device->name, device->arch);
}

static const cu_class device_class = {CU_CLASS_DEVICE, "device", NULL, describe};

static CUresult read_facts(cu_device *device) {
  const cu_driver *driver = device->driver;
  int major = 0, minor = 0;
  const struct {
    CUdevice_attribute attribute;
    int *value;
  } facts[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &device->max_block[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &device->max_block[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &device->max_block[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &device->max_grid[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &device->max_grid[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &device->max_grid[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &device->max_threads},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &device->max_shared},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &device->default_shared},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &device->multiprocessors},
      {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES,
       &device->shares_page_tables},
  };
  CUresult result = driver->cuDeviceGet(&device->handle, device->number);
  if (!result) result = driver->cuDeviceGetName(device->name, sizeof device->name, device->handle);
  if (!result) result = driver->cuDriverGetVersion(&device->driver_version);
  for (size_t i = 0; !result && i < CU_COUNT(facts); i++)
    result = driver->cuDeviceGetAttribute(facts[i].value, facts[i].attribute, device->handle);
  snprintf(device->arch, sizeof device->arch, "sm_%d", major * 10 + minor);
  device->starts_kernels_early = major >= 9;
  return result;
}

static CU_COLD bool list_devices(device_kind *kind, const cu_driver *driver) {
  int count = 0;
  CUresult result = driver->cuInit(0);
  if (!result) result = driver->cuDeviceGetCount(&count);
  if (!result && count == 0) result = CUDA_ERROR_NO_DEVICE;
  if (count > DEVICES_OF_A_KIND) count = DEVICES_OF_A_KIND;
  for (int number = 0; !result && number < count; number++) {
    cu_device *device = &kind->devices[number];
    device->object.type = &device_class;
    device->driver = driver;
    device->number = number;
    device->checks_memory = driver->checker || cu_under_compute_sanitizer();
    device->index = (int)(device - devices);
    snprintf(device->label, sizeof device->label, "%s %d", kind->name, number);
    result = read_facts(device);
  }
  if (result) {
    const char *reason = "unknown error";
    driver->cuGetErrorString(result, &reason);
    return cu_fail(CU_ERROR_GENERAL, "cannot list the %s devices: %s", kind->name, reason);
  }
  kind->count = count;
  return true;
}

static cu_device *device_of(device_kind *kind, long number) {
  if (!kind->count) {
    const cu_driver *driver = kind->driver();
    if (!driver) return NULL;
    pthread_mutex_lock(&listing);
    bool listed = kind->count || list_devices(kind, driver);
    pthread_mutex_unlock(&listing);
    if (!listed) return NULL;
  }
  if (number >= 0 && number < kind->count) return &kind->devices[number];
  cu_fail(CU_ERROR_ARGUMENT, "there is no %s %ld: the devices are numbered from 0 to %d",
          kind->name, number, kind->count - 1);
  return NULL;
}

static device_kind *kind_named(const char *name) {
  if (!strcmp(name, gpus.name)) return &gpus;
  return strcmp(name, cpus.name) ? NULL : &cpus;
}

static device_kind *kind_of(const cu_device *device) {
  return device->driver->checker ? &cpus : &gpus;
}

static CU_COLD cu_device *device_by_setting(const char *setting) {
  if (kind_named(setting)) return device_of(kind_named(setting), 0);
  if (strspn(setting, "0123456789") == strlen(setting))
    return device_of(&gpus, strtol(setting, NULL, 10));
  cu_fail(CU_ERROR_GENERAL, "CU_DEVICE is \"%s\", but must be gpu, cpu or a GPU's number", setting);
  return NULL;
}

/* A GPU that is there but does not work stays an error: a silently slow run would hide it. */
static CU_COLD cu_device *best_device(void) {
  static atomic_flag announced = ATOMIC_FLAG_INIT;
  if (cu_gpu_driver() || cu_gpu_present()) return device_of(&gpus, 0);
  if (!atomic_flag_test_and_set(&announced))
    fputs("cu: this machine has no NVIDIA GPU, so kernels run on the CPU device "
          "(CU_DEVICE=cpu hides this line)\n",
          stderr);
  return device_of(&cpus, 0);
}

cu_device *cu_default_device(void) {
  cu_device *device = default_device;
  if (device) return device;
  const char *setting = cu_setting("CU_DEVICE");
  device = setting ? device_by_setting(setting) : best_device();
  if (device) default_device = device;
  return device;
}

cu_device *cu_default_to_rank(int local_rank) {
  cu_device *device = cu_default_device();
  const char *setting = cu_setting("CU_DEVICE");
  if (!device || (setting && !kind_named(setting))) return device;
  device_kind *kind = kind_of(device);
  default_device = device = &kind->devices[local_rank % kind->count];
  return device;
}

int cu_device_count(void) {
  cu_device *device = cu_default_device();
  return device ? kind_of(device)->count : -1;
}

cu_device *cu_device_at(int number) {
  cu_device *device = cu_default_device();
  return device ? device_of(kind_of(device), number) : NULL;
}

cu_device *cu_gpu_at(int number) { return device_of(&gpus, number); }

cu_device *cu_device_of_kind(const char *kind) {
  if (kind_named(kind)) return device_of(kind_named(kind), 0);
  cu_fail(CU_ERROR_ARGUMENT, "a device is a number, \"gpu\" or \"cpu\", not \"%s\"", kind);
  return NULL;
}

int cu_device_number(const cu_device *device) { return device->number; }
const char *cu_device_name(const cu_device *device) { return device->name; }
const char *cu_device_kind(const cu_device *device) { return kind_of(device)->name; }
const char *cu_device_arch(const cu_device *device) { return device->arch; }

static CU_COLD CUresult switch_context(cu_device *device, cu_visit *visit) {
  const cu_driver *driver = device->driver;
  CUcontext context = device->context;
  if (!context) {
    /* Threads that race here get the same context, which is never released. */
    CUresult result = driver->cuDevicePrimaryCtxRetain(&context, device->handle);
    if (result) return result;
    device->context = context;
  }
  CUresult result = driver->cuCtxSetCurrent(context);
  /* To the CUDA runtime, no context means device 0's, so that one can stay and save the switch. */
  if (!result && (visit->previous || device->number != 0)) visit->driver = driver;
  return result;
}

static CUresult enter(cu_device *device, cu_visit *visit) {
  CUresult result = device->driver->cuCtxGetCurrent(&visit->previous);
  if (result || (visit->previous && visit->previous == device->context)) return result;
  return switch_context(device, visit);
}

bool cu_fail_unusable(const cu_device *device) {
  const char *reason = device->unusable;
  return cu_fail(reason == forked ? CU_ERROR_GENERAL : CU_ERROR_DEVICE_FAULT, "%s", reason);
}

static bool relax(const cu_device *device, cu_visit *visit) {
  visit->mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  if (device->driver->cuThreadExchangeStreamCaptureMode(&visit->mode) == CUDA_SUCCESS)
    visit->relaxed = device->driver;
  return true;
}

bool cu_device_enter_to_queue(cu_device *device, cu_visit *visit) {
  visit->driver = visit->relaxed = NULL;
  if (device->unusable) return cu_fail_unusable(device);
  return cu_check(device, enter(device, visit), "start the device");
}

bool cu_device_enter(cu_device *device, cu_visit *visit) {
  return cu_device_enter_to_queue(device, visit) && relax(device, visit);
}

bool cu_device_try_enter(cu_device *device, cu_visit *visit) {
  visit->driver = visit->relaxed = NULL;
  return !device->unusable && enter(device, visit) == CUDA_SUCCESS && relax(device, visit);
}
