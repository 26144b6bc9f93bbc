/* The least that any program on the device does: start the driver, use a context, and exit. It
   prints 3, as the scripts that it is compared with do, and the host memory that this took.
   Given "pool", it allocates from a memory pool. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "platform/device.h"

static long resident_bytes(void) {
  char pages[32] = "";
  FILE *file = fopen("/proc/self/statm", "r");
  if (file && fscanf(file, "%*s %31s", pages) != 1) pages[0] = 0;
  if (file) fclose(file);
  return strtol(pages, NULL, 10) * sysconf(_SC_PAGESIZE);
}

static CUresult allocate_from_pool(const cu_device *device, CUdeviceptr *address, size_t size) {
  CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location = {CU_MEM_LOCATION_TYPE_DEVICE, device->handle}};
  CUmemoryPool pool;
  CUresult result = device->driver->cuMemPoolCreate(&pool, &properties);
  return result ? result : device->driver->cuMemAllocFromPoolAsync(address, size, pool, NULL);
}

int main(int count, char **arguments) {
  bool uses_pool = count > 1 && strcmp(arguments[1], "pool") == 0;
  long before = resident_bytes();
  cu_device *device = cu_default_device();
  cu_visit visit;
  if (!device || !cu_device_enter(device, &visit)) {
    fprintf(stderr, "%s\n", cu_error_message());
    return 1;
  }
  const cu_driver *driver = device->driver;
  CUdeviceptr address;
  int value = 0;
  CUresult result = uses_pool ? allocate_from_pool(device, &address, sizeof value)
                              : driver->cuMemAlloc(&address, sizeof value);
  if (result || driver->cuMemsetD32Async(address, 3, 1, NULL) ||
      driver->cuMemcpyDtoHAsync(&value, address, sizeof value, NULL) || driver->cuCtxSynchronize())
    return 1;
  printf("%d %ld\n", value, resident_bytes() - before);
  return 0;
}
