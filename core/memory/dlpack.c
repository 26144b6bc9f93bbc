/* Arrays to and from DLPack's managed tensors. */
#include "memory/dlpack.h"

#include <stdlib.h>

#include "memory/access.h"
#include "memory/copy.h"
#include "memory/shape.h"
#include "platform/arithmetic.h"
#include "queue/foreign.h"

/* Dropped exports wait for the next cu_sync, until they hold this much. */
enum { MOST_PARKED_BYTES = 256 << 20, LEAST_PARKED_SIZE = 4096 };

/* The later work of that stream follows cu's work on the array, and the other way round. */
static bool claim(cu_array *array, intptr_t handle) {
  cu_block_expose(array->span.block);
  if (handle == CU_DLPACK_NO_STREAM) return true;
  /* The per-thread stream waits for the legacy one and the reverse. */
  if (handle == CU_DLPACK_PER_THREAD_STREAM) handle = CU_DLPACK_LEGACY_STREAM;
  cu_stream *stream = cu_stream_borrow_on(cu_array_device(array), (uintptr_t)handle);
  bool ok = stream && cu_stream_claim(stream, cu_span_use(array->span, true));
  cu_release(stream);
  return ok;
}

/* ---- Importing */

static void delete_versioned(void *data) {
  DLManagedTensorVersioned *tensor = data;
  if (tensor->deleter) tensor->deleter(tensor);
}

static void delete_legacy(void *data) {
  DLManagedTensor *tensor = data;
  if (tensor->deleter) tensor->deleter(tensor);
}

static cu_array *import(const DLTensor *tensor, bool readonly, cu_owner owner, intptr_t stream) {
  cu_tensor_facts facts;
  if (!cu_tensor_check(tensor, &facts) || !cu_tensor_check_place(&facts)) {
    owner.release(owner.data);
    cu_fail_within("the tensor ");
    return NULL;
  }
  cu_array *array = cu_tensor_array(tensor, &facts, readonly, owner);
  if (!array || claim(array, stream)) return array;
  cu_release(array);
  return NULL;
}

cu_array *cu_from_dlpack(DLManagedTensorVersioned *tensor, intptr_t stream) {
  if (cu_check_dlpack_version(tensor->version))
    return import(&tensor->dl_tensor, tensor->flags & CU_DLPACK_READ_ONLY,
                  (cu_owner){delete_versioned, tensor}, stream);
  delete_versioned(tensor);
  cu_fail_within("the tensor ");
  return NULL;
}

cu_array *cu_from_legacy_dlpack(DLManagedTensor *tensor, intptr_t stream) {
  return import(&tensor->dl_tensor, false, (cu_owner){delete_legacy, tensor}, stream);
}

/* ---- Exporting */

typedef struct exported {
  cu_parked hold; /* first, so that freeing it frees the whole */
  bool on_side_stream;
  DLManagedTensorVersioned versioned;
  DLManagedTensor legacy;
  int64_t shape[CU_MAX_RANK], strides[CU_MAX_RANK];
} exported;

/* The deleter names no stream, and the one named at first may be gone by now. Exposed memory is
   freed behind the default stream's work; for any other, only the whole device can tell. */
static void end_export(exported *tensor) {
  const cu_array *array = tensor->hold.object;
  if (tensor->on_side_stream) {
    cu_park(cu_array_device(array), &tensor->hold);
    return;
  }
  cu_release(array);
  free(tensor);
}

static void end_versioned(DLManagedTensorVersioned *self) { end_export(self->manager_ctx); }
static void end_legacy(DLManagedTensor *self) { end_export(self->manager_ctx); }

static bool hand_over(cu_array *array, DLDevice place, intptr_t stream) {
  if (!cu_refuse_if_recording("sharing an array")) return false;
  if (place.device_type == kDLCUDA) return claim(array, stream);
  cu_use use = cu_span_use(array->span, true);
  return claim(array, CU_DLPACK_NO_STREAM) && cu_wait_for(&use);
}

static bool make_room_to_park(cu_device *device, intptr_t handle) {
  cu_stream *stream = cu_stream_borrow_on(device, (uintptr_t)handle);
  bool ok = stream && (cu_foreign_recording(stream) || cu_limit_parked(device, MOST_PARKED_BYTES));
  cu_release(stream);
  return ok;
}

static exported *export_to(cu_array *array, DLDevice place, intptr_t stream) {
  DLTensor layout = {.data = array->span.size ? (void *)(uintptr_t)array->span.address : NULL,
                     .device = place};
  if (!cu_dlpack_dtype(array->dtype, &layout.dtype)) {
    cu_fail(CU_ERROR_GENERAL, "DLPack has no element type for %s; share a view of it as uint8",
            array->dtype->name);
    return NULL;
  }
  cu_shape shape;
  bool on_side_stream = place.device_type == kDLCUDA && stream > CU_DLPACK_PER_THREAD_STREAM;
  if (!cu_array_scalar_shape(array, &shape) ||
      (on_side_stream && !make_room_to_park(cu_array_device(array), stream)) ||
      !hand_over(array, place, stream))
    return NULL;
  exported *tensor = cu_allocate(1, sizeof *tensor);
  if (!tensor) return NULL;
  tensor->hold = (cu_parked){cu_retain(array), array->span.size + LEAST_PARKED_SIZE, NULL};
  tensor->on_side_stream = on_side_stream;
  for (int64_t axis = shape.rank, stride = 1; axis-- > 0; stride *= shape.extents[axis]) {
    tensor->shape[axis] = shape.extents[axis];
    tensor->strides[axis] = stride;
  }
  layout.ndim = shape.rank;
  layout.shape = tensor->shape;
  layout.strides = tensor->strides;
  tensor->legacy = (DLManagedTensor){layout, tensor, end_legacy};
  tensor->versioned = (DLManagedTensorVersioned){{CU_DLPACK_MAJOR, CU_DLPACK_MINOR},
                                                 tensor,
                                                 end_versioned,
                                                 array->readonly ? CU_DLPACK_READ_ONLY : 0,
                                                 layout};
  return tensor;
}

static bool check_legacy(const cu_array *array) {
  return !array->readonly ||
         cu_fail(CU_ERROR_GENERAL, "a read-only array cannot be shared with a library that asks "
                                   "for DLPack before 1.0, which cannot say so; share a copy");
}

DLManagedTensorVersioned *cu_to_dlpack(cu_array *array, intptr_t stream) {
  exported *tensor = export_to(array, cu_dlpack_device(array), stream);
  return tensor ? &tensor->versioned : NULL;
}

DLManagedTensor *cu_to_legacy_dlpack(cu_array *array, intptr_t stream) {
  exported *tensor = check_legacy(array) ? export_to(array, cu_dlpack_device(array), stream) : NULL;
  return tensor ? &tensor->legacy : NULL;
}

/* ---- As a script asks */

/* Leaves the pair as it is if the value is absent. */
static bool read_pair(const cu_value *value, const char *name, int64_t *pair) {
  if (cu_value_absent(value)) return true;
  int count;
  bool is_pair = value->kind == CU_VALUE_SEQUENCE && value->as.container.length == 2;
  return (is_pair ? cu_read_integers(value, 0, 2, pair, &count)
                  : cu_refuse(value, "a pair of integers")) ||
         cu_fail_within("%s ", name);
}

static bool read_place(const cu_value *value, DLDevice *place) {
  int64_t pair[] = {place->device_type, place->device_id};
  if (!read_pair(value, "dl_device", pair)) return false;
  *place = (DLDevice){(int32_t)pair[0], (int32_t)pair[1]};
  return (pair[0] == kDLCPU && !pair[1]) ||
         (pair[0] == kDLCUDA && pair[1] < CU_MAX_DEVICES && cu_gpu_at(place->device_id)) ||
         cu_fail(CU_ERROR_GENERAL, "dl_device (%lld, %lld) is neither the host nor a GPU here",
                 (long long)pair[0], (long long)pair[1]);
}

static bool read_stream(const cu_value *value, DLDevice place, int64_t *stream) {
  *stream = CU_DLPACK_LEGACY_STREAM;
  if (cu_value_absent(value)) return true;
  bool ok = cu_read_integer(value, CU_DLPACK_NO_STREAM, INT64_MAX, stream);
  if (ok && place.device_type == kDLCPU && *stream != CU_DLPACK_NO_STREAM)
    ok = cu_refuse(value, "None for host memory");
  if (ok && !*stream) ok = cu_refuse(value, "a handle, or 1 for the legacy default stream");
  return ok || cu_fail_within("stream ");
}

static bool is_at(const cu_array *array, DLDevice place) {
  DLDevice own = cu_dlpack_device(array);
  if (place.device_type == kDLCPU && cu_array_memory(array) == CU_MEMORY_MANAGED) return true;
  return own.device_type == place.device_type && own.device_id == place.device_id;
}

static cu_array *copy_to(cu_array *array, DLDevice place) {
  bool to_host = place.device_type == kDLCPU;
  cu_shape shape;
  cu_array_shape(array, &shape);
  cu_array *copy =
      cu_array_new(to_host ? cu_array_device(array) : cu_gpu_at(place.device_id), &shape,
                   array->dtype, to_host ? CU_MEMORY_PINNED : CU_MEMORY_DEVICE);
  if (!copy || cu_copy(copy->span, array->span)) return copy;
  cu_release(copy);
  return NULL;
}

bool cu_export(cu_array *array, const cu_export_request *request,
               DLManagedTensorVersioned **versioned, DLManagedTensor **legacy) {
  DLDevice place = cu_dlpack_device(array);
  int64_t version[] = {0, 0}, stream;
  if (!read_pair(request->max_version, "max_version", version) ||
      !read_place(request->dl_device, &place) || !read_stream(request->stream, place, &stream))
    return false;
  bool says = request->copy->kind == CU_VALUE_BOOLEAN, in_place = is_at(array, place);
  if (!says && !cu_value_absent(request->copy))
    return cu_refuse(request->copy, "a boolean") || cu_fail_within("copy ");
  bool copies = says ? request->copy->as.boolean : !in_place;
  if (!copies && !in_place)
    return cu_fail(CU_ERROR_GENERAL, "the array reaches that device only as a copy");

  cu_array *shared = copies ? copy_to(array, place) : cu_retain(array);
  bool is_legacy = version[0] < CU_DLPACK_MAJOR;
  exported *tensor =
      shared && (!is_legacy || check_legacy(shared)) ? export_to(shared, place, stream) : NULL;
  cu_release(shared);
  if (!tensor) return false;
  if (copies) tensor->versioned.flags |= CU_DLPACK_IS_COPIED;
  *versioned = is_legacy ? NULL : &tensor->versioned;
  *legacy = is_legacy ? &tensor->legacy : NULL;
  return true;
}

bool cu_cuda_array_interface(cu_array *array, cu_value *result) {
  const cu_type *scalar = cu_type_innermost(array->dtype);
  const char *typestr =
      cu_numpy_type(scalar)->size == scalar->size ? cu_numpy_typestr(scalar) : NULL;
  if (cu_array_device(array)->driver->checker)
    return cu_fail(CU_ERROR_GENERAL, "an array on the CPU device has no CUDA array interface");
  if (!typestr)
    return cu_fail(CU_ERROR_GENERAL, "the CUDA array interface has no element type for %s",
                   array->dtype->name);
  cu_shape shape;
  if (!cu_array_scalar_shape(array, &shape) ||
      !hand_over(array, (DLDevice){kDLCUDA, 0}, CU_DLPACK_LEGACY_STREAM))
    return false;
  cu_value extents[CU_MAX_RANK];
  for (int axis = 0; axis < shape.rank; axis++) extents[axis] = cu_integer(shape.extents[axis]);
  cu_value data[] = {cu_unsigned(array->span.size ? array->span.address : 0),
                     cu_boolean(array->readonly)};
  cu_value entries[] = {
      cu_string("version"), cu_integer(3),
      cu_string("shape"),   cu_sequence(extents, shape.rank),
      cu_string("typestr"), cu_string(typestr),
      cu_string("data"),    cu_sequence(data, 2),
      cu_string("stream"),  cu_integer(CU_DLPACK_LEGACY_STREAM),
  };
  cu_value model = cu_map_value(entries, CU_COUNT(entries) / 2);
  model.frozen = false;
  return cu_script_make(&model, result);
}
