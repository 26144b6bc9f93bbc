/* Textures. Only a CUDA array can be filtered at every rank and row length, so a texture keeps one,
   and copies its array there whenever that has been written. tex1Dfetch, though, reads zeros from a
   CUDA array, so it gets the array's own memory. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "memory/descriptor.h"
#include "platform/fault.h"
#include "platform/value.h"

static const CUarray_format formats[CU_TYPE_VOID] = {
    [CU_TYPE_INT8] = CU_AD_FORMAT_SIGNED_INT8,   [CU_TYPE_UINT8] = CU_AD_FORMAT_UNSIGNED_INT8,
    [CU_TYPE_INT16] = CU_AD_FORMAT_SIGNED_INT16, [CU_TYPE_UINT16] = CU_AD_FORMAT_UNSIGNED_INT16,
    [CU_TYPE_INT32] = CU_AD_FORMAT_SIGNED_INT32, [CU_TYPE_UINT32] = CU_AD_FORMAT_UNSIGNED_INT32,
    [CU_TYPE_FLOAT16] = CU_AD_FORMAT_HALF,       [CU_TYPE_FLOAT32] = CU_AD_FORMAT_FLOAT,
};

/* In the order of CUfilter_mode and CUaddress_mode. */
static const char *const filters[] = {"point", "linear", NULL};
static const char *const address_modes[] = {"wrap", "clamp", "mirror", "border", NULL};

/* Along x, y or z; 0 where the array has no such axis. */
static size_t extent_along(const cu_array *array, int axis) {
  return axis < array->rank ? (size_t)array->extents[array->rank - 1 - axis] : 0;
}

static bool read_layout(const cu_array *array, CUDA_ARRAY3D_DESCRIPTOR *layout) {
  if (array->rank < 1 || array->rank > 3)
    return cu_fail(CU_ERROR_ARGUMENT, "a texture needs an array of rank 1 to 3, got rank %d",
                   array->rank);
  if (!array->span.size)
    return cu_fail(CU_ERROR_ARGUMENT, "a texture needs an array that is not empty");
  const cu_type *channel = cu_type_innermost(array->dtype);
  unsigned channels = (unsigned)(array->dtype->size / channel->size);
  if (!cu_type_is_scalar(channel) || !formats[channel->kind] || channels == 3 || channels > 4)
    return cu_fail(
        CU_ERROR_ARGUMENT,
        "textures have no format for %s. They take float32, float16 and integers of up to 32 "
        "bits, alone or in vectors of 2 or 4",
        array->dtype->name);
  *layout = (CUDA_ARRAY3D_DESCRIPTOR){extent_along(array, 0),
                                      extent_along(array, 1),
                                      extent_along(array, 2),
                                      formats[channel->kind],
                                      channels,
                                      0};
  return true;
}

static bool read_address_modes(const cu_texture_options *options, int rank, CUaddress_mode *modes) {
  const cu_value *given = &options->address;
  cu_value each[3] = {*given, *given, *given};
  if (given->kind == CU_VALUE_SEQUENCE) {
    if (given->as.container.length != rank)
      return cu_refuse(given, "one mode, or a sequence of %d", rank);
    if (!cu_script_items(given, 0, (size_t)rank, each)) return false;
  }
  for (int axis = 0; axis < rank; axis++) {
    int mode = CU_TR_ADDRESS_MODE_CLAMP;
    if (!cu_read_choice(&each[axis], address_modes, &mode)) return false;
    /* The hardware would clamp instead, without a word. */
    if (!options->normalized &&
        (mode == CU_TR_ADDRESS_MODE_WRAP || mode == CU_TR_ADDRESS_MODE_MIRROR))
      return cu_fail(CU_ERROR_ARGUMENT, "\"%s\" needs normalized coordinates", address_modes[mode]);
    modes[axis] = mode;
  }
  return true;
}

static bool read_sampling(const cu_array *array, const cu_texture_options *options,
                          CUDA_TEXTURE_DESC *sampling) {
  int filter = CU_TR_FILTER_MODE_POINT;
  if (!cu_read_choice(&options->filter, filters, &filter)) return cu_fail_within("filter ");
  const cu_type *channel = cu_type_innermost(array->dtype);
  bool integer = cu_type_is_integer(channel);
  if (integer && channel->size == 4 && filter == CU_TR_FILTER_MODE_LINEAR)
    return cu_fail(CU_ERROR_ARGUMENT,
                   "filter \"linear\" needs floats or integers of 8 or 16 bits, got %s",
                   array->dtype->name);
  *sampling = (CUDA_TEXTURE_DESC){.filterMode = filter};
  if (integer && filter == CU_TR_FILTER_MODE_POINT) sampling->flags |= CU_TRSF_READ_AS_INTEGER;
  if (options->normalized) sampling->flags |= CU_TRSF_NORMALIZED_COORDINATES;
  return read_address_modes(options, array->rank, sampling->addressMode) ||
         cu_fail_within("address ");
}

typedef struct cu_texture_objects {
  cu_device *device;
  pthread_mutex_t lock;
  CUarray array;
  CUtexObject sampled, fetched; /* each made when it is first needed */
} cu_texture_objects;

static void free_objects(void *data) {
  cu_texture_objects *objects = data;
  const cu_driver *driver = objects->device->driver;
  cu_visit visit;
  if (cu_device_try_enter(objects->device, &visit)) {
    if (objects->sampled) driver->cuTexObjectDestroy(objects->sampled);
    if (objects->fetched) driver->cuTexObjectDestroy(objects->fetched);
    if (objects->array) driver->cuArrayDestroy(objects->array);
    cu_device_leave(&visit);
  }
  pthread_mutex_destroy(&objects->lock);
  free(objects);
}

static bool check_limits(const cu_device *device, const cu_array *array) {
  static const char *const sides[] = {"width", "height", "depth"};
  for (int axis = 0; axis < array->rank && axis < 3; axis++) {
    char name[64];
    snprintf(name, sizeof name, "maximum_texture%dd_%s", array->rank, sides[axis]);
    int limit;
    if (!cu_device_limit(device, name, &limit)) return false;
    if (extent_along(array, axis) > (size_t)limit)
      return cu_fail(CU_ERROR_ARGUMENT, "has a %s of %zu, but %s samples up to %d at rank %d",
                     sides[axis], extent_along(array, axis), device->label, limit, array->rank);
  }
  return true;
}

static bool create_sampled(const cu_descriptor *texture, cu_texture_objects *objects) {
  const cu_driver *driver = objects->device->driver;
  if (!check_limits(objects->device, texture->array)) return false;
  CUresult result =
      objects->array ? CUDA_SUCCESS : driver->cuArray3DCreate(&objects->array, &texture->layout);
  CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY, .res.reserved = {0}};
  resource.res.array.hArray = objects->array;
  if (!result)
    result = driver->cuTexObjectCreate(&objects->sampled, &resource, &texture->sampling, NULL);
  return cu_check(objects->device, result, "create the texture");
}

static bool create_fetched(const cu_descriptor *texture, cu_texture_objects *objects) {
  cu_span span = texture->array->span;
  int alignment, longest;
  if (!cu_device_limit(objects->device, "texture_alignment", &alignment) ||
      !cu_device_limit(objects->device, "maximum_texture1d_linear_width", &longest))
    return false;
  if (texture->layout.Width > (size_t)longest)
    return cu_fail(CU_ERROR_ARGUMENT, "has %zu elements, but tex1Dfetch reads up to %d",
                   texture->layout.Width, longest);
  if (texture->sampling.filterMode != CU_TR_FILTER_MODE_POINT ||
      texture->sampling.flags & CU_TRSF_NORMALIZED_COORDINATES)
    return cu_fail(CU_ERROR_ARGUMENT,
                   "is read with tex1Dfetch, which neither filters nor normalizes");
  if (span.address % (unsigned)alignment)
    return cu_fail(CU_ERROR_ARGUMENT,
                   "is read with tex1Dfetch, which needs an array aligned to %d bytes", alignment);
  CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_LINEAR, .res.reserved = {0}};
  resource.res.linear.devPtr = span.address;
  resource.res.linear.format = texture->layout.Format;
  resource.res.linear.numChannels = texture->layout.NumChannels;
  resource.res.linear.sizeInBytes = span.size;
  CUresult result = objects->device->driver->cuTexObjectCreate(&objects->fetched, &resource,
                                                               &texture->sampling, NULL);
  return cu_check(objects->device, result, "create the texture");
}

bool cu_texture_handle(cu_descriptor *texture, bool fetched, CUtexObject *handle) {
  cu_texture_objects *objects = texture->objects;
  const CUtexObject *wanted = fetched ? &objects->fetched : &objects->sampled;
  cu_visit visit;
  if (!cu_device_enter(objects->device, &visit)) return false;
  pthread_mutex_lock(&objects->lock);
  bool ok = *wanted || (fetched ? create_fetched : create_sampled)(texture, objects);
  *handle = *wanted;
  pthread_mutex_unlock(&objects->lock);
  cu_device_leave(&visit);
  return ok;
}

static bool start_texture(cu_descriptor *texture, const cu_texture_options *options) {
  const cu_array *array = texture->array;
  cu_device *device = cu_array_device(array);
  if (!read_layout(array, &texture->layout) || !read_sampling(array, options, &texture->sampling))
    return false;
  if (!device->driver->cuTexObjectCreate)
    return cu_fail(CU_ERROR_GENERAL, "textures need a GPU, and the array is on %s", device->label);
  /* At rank 1 the limit depends on how a kernel reads it. */
  if (array->rank > 1 && !check_limits(device, array)) return cu_fail_within("the texture ");
  texture->objects = cu_allocate(1, sizeof *texture->objects);
  if (!texture->objects) return false;
  texture->objects->device = device;
  pthread_mutex_init(&texture->objects->lock, NULL);
  texture->texels = cu_block_for_driver_object(device, (cu_owner){free_objects, texture->objects});
  return texture->texels;
}

cu_descriptor *cu_texture(cu_array *array, const cu_texture_options *options) {
  cu_descriptor *texture = cu_descriptor_new(CU_TEXTURE_TYPE, array);
  if (!texture || start_texture(texture, options)) return texture;
  cu_release(texture);
  return NULL;
}

static CUresult copy_texels(const cu_driver *driver, CUstream stream, void *data) {
  const cu_descriptor *texture = data;
  const cu_array *array = texture->array;
  size_t row_bytes = extent_along(array, 0) * array->dtype->size;
  size_t rows = array->rank > 1 ? extent_along(array, 1) : 1;
  CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                        .srcDevice = array->span.address,
                        .srcPitch = row_bytes,
                        .srcHeight = rows,
                        .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                        .dstArray = texture->objects->array,
                        .WidthInBytes = row_bytes,
                        .Height = rows,
                        .Depth = array->rank > 2 ? extent_along(array, 2) : 1};
  return driver->cuMemcpy3DAsync(&copy, stream);
}

bool cu_texture_refresh(cu_descriptor *texture, cu_stream *stream) {
  cu_span source = texture->array->span;
  /* A graph's replays come later, when the array may hold anything. */
  bool replayed = cu_recording() || cu_foreign_recording(stream);
  uint64_t version = replayed ? 0 : cu_resource_version(&source.block->resource);
  if (version && version == texture->version) return true;
  cu_use uses[] = {cu_span_use(source, false), cu_whole_use(texture->texels, true)};
  if (!cu_submit(stream, &(cu_work){copy_texels, texture, "fill the texture"}, uses, 2))
    return false;
  texture->version = version;
  return true;
}
