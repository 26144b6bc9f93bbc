#include "launch/geometry.h"

#include <inttypes.h>

#include "platform/arithmetic.h"
#include "platform/fault.h"
#include "platform/value.h"

enum { WARP = 32, USUAL_BLOCK = 256, PORTABLE_CLUSTER = 8, LARGEST_CLUSTER = 16 };

static const char axis_names[] = "xyz";

static int64_t smaller(int64_t one, int64_t other) { return one < other ? one : other; }

/* For extents within the device's limits, whose product fits. */
static int64_t volume(const cu_extent *extent) {
  return extent->along[0] * extent->along[1] * extent->along[2];
}

bool cu_read_extent(const cu_value *value, const char *what, int64_t least, cu_extent *extent) {
  *extent = (cu_extent){{value->as.integer, 1, 1}};
  if (CU_USUALLY(value->kind == CU_VALUE_INTEGER && value->as.integer >= least)) return true;
  int count;
  return (cu_read_integers(value, least, 3, extent->along, &count) &&
          (count > 0 || cu_refuse(value, "at least one integer"))) ||
         cu_fail_within("%s ", what);
}

static bool check_axis(const cu_device *device, const cu_extent *extent, const int *limits,
                       int axis, const char *what, const char *unit) {
  return extent->along[axis] <= limits[axis] ||
         cu_fail(CU_ERROR_ARGUMENT, "the %s has %" PRId64 " %s along %c, but %s allows %d", what,
                 extent->along[axis], unit, axis_names[axis], device->label, limits[axis]);
}

static bool check_axes(const cu_device *device, const cu_extent *extent, const int *limits,
                       const char *what, const char *unit) {
  return check_axis(device, extent, limits, 0, what, unit) &&
         check_axis(device, extent, limits, 1, what, unit) &&
         check_axis(device, extent, limits, 2, what, unit);
}

static bool check_block(const cu_binding *binding, const cu_extent *block) {
  const cu_device *device = binding->device;
  if (!check_axes(device, block, device->max_block, "block", "threads")) return false;
  int64_t threads = volume(block);
  if (threads <= binding->max_threads) return true;
  if (binding->max_threads == device->max_threads)
    return cu_fail(CU_ERROR_ARGUMENT, "the block has %" PRId64 " threads, but %s allows %d",
                   threads, device->label, device->max_threads);
  return cu_fail(CU_ERROR_ARGUMENT,
                 "the block has %" PRId64 " threads, but this kernel allows %d, because of its "
                 "__launch_bounds__ or its %d registers a thread",
                 threads, binding->max_threads, binding->registers);
}

static CU_COLD bool set_attribute(const cu_binding *binding, CUfunction_attribute attribute,
                                  int value) {
  cu_device *device = binding->device;
  cu_visit visit;
  if (!cu_device_enter(device, &visit)) return false;
  CUresult result = device->driver->cuFuncSetAttribute(binding->function.handle, attribute, value);
  bool ok = cu_check(device, result, "raise the kernel's limit");
  cu_device_leave(&visit);
  return ok;
}

static bool allow_shared(cu_binding *binding, int64_t shared) {
  if (shared <= binding->shared_allowed) return true;
  const cu_device *device = binding->device;
  int most = device->max_shared - binding->static_shared;
  if (shared > most)
    return cu_fail(CU_ERROR_ARGUMENT,
                   "a block needs %" PRId64
                   " bytes of dynamic shared memory and %d of static, but %s "
                   "allows %d in all",
                   shared, binding->static_shared, device->label, device->max_shared);
  if (!set_attribute(binding, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most)) return false;
  binding->shared_allowed = most;
  return true;
}

static CU_COLD int find_occupancy(const cu_binding *binding, int threads, int64_t shared) {
  cu_device *device = binding->device;
  cu_visit visit;
  if (!cu_device_enter(device, &visit)) return -1;
  int blocks;
  CUresult result = device->driver->cuOccupancyMaxActiveBlocksPerMultiprocessor(
      &blocks, binding->function.handle, threads, (size_t)shared);
  bool ok = cu_check(device, result, "work out the occupancy");
  cu_device_leave(&visit);
  return ok ? blocks : -1;
}

int cu_occupancy(cu_binding *binding, const cu_extent *block, int64_t shared) {
  if (!check_block(binding, block) || !allow_shared(binding, shared)) return -1;
  uint64_t known = binding->occupancy, question = (uint64_t)shared << 16 | (uint64_t)volume(block);
  if (known >> 16 == question) return (uint16_t)known;
  int blocks = find_occupancy(binding, (int)volume(block), shared);
  if (blocks >= 0) binding->occupancy = question << 16 | (uint16_t)blocks;
  return blocks;
}

static CU_COLD int find_best_block(cu_binding *binding, int64_t shared) {
  cu_device *device = binding->device;
  cu_visit visit;
  if (!allow_shared(binding, shared) || !cu_device_enter(device, &visit)) return -1;
  int blocks, largest;
  CUresult result = device->driver->cuOccupancyMaxPotentialBlockSize(
      &blocks, &largest, binding->function.handle, NULL, (size_t)shared, 0);
  bool ok = cu_check(device, result, "choose a block size");
  cu_device_leave(&visit);
  if (!ok || largest <= USUAL_BLOCK) return ok ? largest : -1;

  /* The driver names the largest block that fills the device. If a smaller one fills it too, that
     spreads a short grid over more multiprocessors. */
  int usual = cu_occupancy(binding, &(cu_extent){{USUAL_BLOCK, 1, 1}}, shared);
  if (usual < 0) return -1;
  return usual * USUAL_BLOCK * device->multiprocessors >= blocks * largest ? USUAL_BLOCK : largest;
}

int cu_best_block(cu_binding *binding, int64_t shared) {
  uint64_t known = binding->best_block;
  if (known && known >> 32 == (uint64_t)shared) return (int)(uint32_t)known;
  int threads = find_best_block(binding, shared);
  if (threads > 0) binding->best_block = (uint64_t)shared << 32 | (uint32_t)threads;
  return threads;
}

/* The least power of two that covers `count`, but no more than `most`. */
static int64_t side_for(int64_t count, int64_t most) {
  int64_t side = 1;
  while (side < count && 2 * side <= most) side *= 2;
  return side;
}

/* A warp's width goes along x, where neighbours touch neighbouring memory, then y and z take what
   they can use, and x the rest. */
static cu_extent spread(int64_t threads, const cu_extent *count, const cu_device *device) {
  if (count->along[1] == 1 && count->along[2] == 1) return (cu_extent){{threads, 1, 1}};
  int64_t x = side_for(count->along[0], smaller(WARP, threads));
  int64_t y = side_for(count->along[1], threads / x);
  int64_t z = side_for(count->along[2], smaller(threads / (x * y), device->max_block[2]));
  return (cu_extent){{side_for(count->along[0], threads / (y * z)), y, z}};
}

static int64_t cluster_along(const cu_binding *binding, const cu_launch_settings *settings,
                             int axis) {
  return settings->cluster.along[0] ? settings->cluster.along[axis]
                                    : binding->required_cluster[axis];
}

bool cu_cover(cu_binding *binding, const cu_launch_settings *settings, const cu_extent *count,
              cu_extent *grid, cu_extent *block) {
  *block = settings->block;
  if (!block->along[0]) {
    int threads = cu_best_block(binding, settings->shared);
    if (threads < 0) return false;
    *block = spread(threads, count, binding->device);
  }
  for (int axis = 0; axis < 3; axis++) {
    int64_t blocks = cu_divide_up(count->along[axis], block->along[axis]);
    int64_t cluster = cluster_along(binding, settings, axis);
    bool rounds = cluster && blocks <= INT32_MAX; /* beyond that, it is refused as it is */
    grid->along[axis] = rounds ? cu_divide_up(blocks, cluster) * cluster : blocks;
  }
  return true;
}

static CU_COLD bool shape_clusters(const cu_binding *binding, const cu_launch_settings *settings,
                                   const cu_extent *grid, cu_launch_request *request) {
  int supported;
  if (!cu_device_limit(binding->device, "cluster_launch", &supported)) return false;
  if (!supported)
    return cu_fail(CU_ERROR_ARGUMENT, "clusters need a GPU of sm_90 or later, and %s is %s",
                   binding->device->label, binding->device->name);
  double blocks = 1;
  for (int axis = 0; axis < 3; axis++) {
    int64_t size = cluster_along(binding, settings, axis);
    unsigned required = binding->required_cluster[axis];
    if (required && size != required)
      return cu_fail(CU_ERROR_ARGUMENT,
                     "the cluster has %" PRId64 " blocks along %c, but __cluster_dims__ says %u",
                     size, axis_names[axis], required);
    if (!size || grid->along[axis] % size)
      return cu_fail(CU_ERROR_ARGUMENT,
                     "the grid has %" PRId64 " blocks along %c, which is not a multiple of the "
                     "cluster's %" PRId64,
                     grid->along[axis], axis_names[axis], size);
    request->cluster[axis] = (unsigned)size;
    blocks *= (double)size;
  }
  if (blocks > LARGEST_CLUSTER)
    return cu_fail(CU_ERROR_ARGUMENT, "the cluster has %.0f blocks, but %s allows %d", blocks,
                   binding->device->label, LARGEST_CLUSTER);
  return blocks <= PORTABLE_CLUSTER ||
         set_attribute(binding, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
}

static CU_APART bool check_resident(cu_binding *binding, const cu_extent *grid,
                                    const cu_extent *block, int64_t shared) {
  const cu_device *device = binding->device;
  int each = cu_occupancy(binding, block, shared);
  if (each < 0) return false;
  if (volume(grid) <= (int64_t)each * device->multiprocessors) return true;
  return cu_fail(
      CU_ERROR_ARGUMENT,
      "a cooperative grid must run all at once: it has %" PRId64 " blocks, but %s holds %d "
      "of this size (%d on each of %d multiprocessors)",
      volume(grid), device->label, each * device->multiprocessors, each, device->multiprocessors);
}

bool cu_shape_launch(cu_binding *binding, const cu_launch_settings *settings, const cu_extent *grid,
                     const cu_extent *block, cu_launch_request *request) {
  const cu_device *device = binding->device;
  if (!check_axes(device, grid, device->max_grid, "grid", "blocks") ||
      !check_block(binding, block) || !allow_shared(binding, settings->shared))
    return false;
  *request = (cu_launch_request){.function = &binding->function,
                                 .shared = (unsigned)settings->shared,
                                 .cooperative = settings->cooperative,
                                 .starts_early = CU_RARELY(settings->waits_first) &&
                                                 device->starts_kernels_early};
  for (int axis = 0; axis < 3; axis++) {
    request->grid[axis] = (unsigned)grid->along[axis];
    request->block[axis] = (unsigned)block->along[axis];
  }
  return (!cluster_along(binding, settings, 0) ||
          shape_clusters(binding, settings, grid, request)) &&
         (!settings->cooperative || check_resident(binding, grid, block, settings->shared));
}
