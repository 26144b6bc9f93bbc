#include "memory/guests.h"

#include <stdlib.h>

#include "cu/dlpack.h"
#include "memory/convert.h"
#include "queue/batch.h"
#include "queue/foreign.h"
#include "queue/wait.h"

static CU_COLD cu_stream *meet_stream(const cu_value *value, uintptr_t handle, cu_device *device) {
  bool lasts;
  if (!cu_script_stream_lasts(value, handle, &lasts)) return NULL;
  return (lasts ? cu_add_lasting_stream : cu_stream_borrow_on)(device, handle);
}

/* The per-thread stream waits for the legacy one and the reverse, so that serves in its place. */
static cu_stream *stream_of(const cu_value *value, const cu_tensor *tensor, cu_device *device) {
  bool is_default = !tensor->has_stream || tensor->stream == CU_DLPACK_PER_THREAD_STREAM;
  cu_stream *stream = cu_find_lasting_stream(device, is_default ? 0 : tensor->stream);
  return stream ? stream : meet_stream(value, tensor->stream, device);
}

static bool note_stream(cu_guests *guests, const cu_value *value, const cu_tensor *tensor,
                        cu_device *device) {
  guests->on_host |= device->driver->checker && !tensor->has_stream;
  CUstream handle = tensor->has_stream ? (CUstream)tensor->stream : NULL;
  for (size_t i = 0; i < guests->stream_count; i++)
    if (guests->streams[i]->handle == handle && guests->streams[i]->device == device) return true;
  cu_stream *stream = stream_of(value, tensor, device);
  if (!stream) return false;
  for (size_t i = 0; i < guests->stream_count; i++)
    if (guests->streams[i] == stream) return true;
  if (guests->stream_count == CU_MAX_GUEST_STREAMS) {
    cu_release(stream);
    return cu_fail(CU_ERROR_ARGUMENT, "is on yet another stream, and the limit is %d",
                   CU_MAX_GUEST_STREAMS);
  }
  guests->streams[guests->stream_count++] = stream;
  return true;
}

static CU_APART cu_array *keep(cu_guests *guests, const cu_value *value, const cu_tensor *tensor,
                               const cu_tensor_facts *facts) {
  cu_owner owner;
  cu_array *array = cu_script_keep_tensor(value, tensor, &owner)
                        ? cu_tensor_array(&tensor->layout, facts, tensor->readonly, owner)
                        : NULL;
  if (!array || !note_stream(guests, value, tensor, facts->device) ||
      !cu_reserve(&guests->kept, &guests->kept_capacity, guests->kept_count + 1,
                  sizeof *guests->kept)) {
    cu_release(array);
    return NULL;
  }
  /* A replay is not ordered with the library's stream, so it is as if cu.from_dlpack had been. */
  if (cu_recording()) cu_block_expose(array->span.block);
  guests->kept[guests->kept_count++] =
      (cu_guest){array, tensor->has_stream && !tensor->freed_early};
  return array;
}

CU_APART cu_array *cu_guest_array(cu_guests *guests, const cu_value *value, bool for_kernel) {
  cu_tensor tensor;
  cu_tensor_facts facts;
  bool usable = cu_script_open_tensor(value, &tensor) && cu_tensor_check(&tensor.layout, &facts) &&
                (!for_kernel || cu_tensor_check_place(&facts));
  return usable ? keep(guests, value, &tensor, &facts) : NULL;
}

bool cu_guest_address(cu_guests *guests, const cu_value *value, const cu_type *pointer,
                      uint64_t *address, cu_array **array) {
  cu_tensor tensor;
  cu_tensor_facts facts;
  if (!cu_script_open_tensor(value, &tensor) || !cu_tensor_check(&tensor.layout, &facts) ||
      !cu_tensor_check_place(&facts))
    return false;
  *address = facts.address;
  cu_array stand_in = {
      .span = {NULL, facts.address, facts.size}, .dtype = facts.dtype, .readonly = tensor.readonly};
  if (!cu_check_pointer(pointer, &stand_in)) return false;
  if (tensor.has_stream && !tensor.freed_early && !facts.device->driver->checker && !cu_recording())
    return note_stream(guests, value, &tensor, facts.device);
  return (*array = keep(guests, value, &tensor, &facts)) != NULL;
}

/* The first that is not merely the default stream. */
static cu_stream *library_stream_on(const cu_guests *guests, cu_device *device) {
  for (size_t i = 0; i < guests->stream_count; i++)
    if (guests->streams[i]->device == device && guests->streams[i]->handle)
      return guests->streams[i];
  return cu_default_stream(device);
}

static cu_stream *capturing_stream_on(const cu_guests *guests, const cu_device *device) {
  for (size_t i = 0; i < guests->stream_count; i++)
    if (guests->streams[i]->device == device && cu_foreign_recording(guests->streams[i]))
      return guests->streams[i];
  return NULL;
}

static bool shares_driver(const cu_stream *one, const cu_stream *other) {
  return one->device->driver == other->device->driver;
}

static CU_COLD cu_stream *follow_libraries(cu_guests *guests, const cu_device *device) {
  /* Only on the stream being captured does the work join its library's graph, and a graph cannot
     wait for a stream outside it. */
  cu_stream *capturing = capturing_stream_on(guests, device);
  if (capturing) guests->stream = capturing;
  if (capturing || cu_foreign_recording(guests->stream)) return guests->stream;
  for (size_t i = 0; i < guests->stream_count; i++) {
    cu_stream *library = guests->streams[i];
    if (shares_driver(library, guests->stream) ? !cu_stream_follow(guests->stream, library)
                                               : !cu_stream_sync(library))
      return NULL;
  }
  guests->ordered = true;
  return guests->stream;
}

CU_APART CU_FLAT cu_stream *cu_guests_arrive(cu_guests *guests, cu_device *device,
                                             cu_stream *chosen) {
  if (!chosen) chosen = cu_chosen_stream(device);
  guests->stream = chosen ? chosen : library_stream_on(guests, device);
  bool is_librarys = guests->stream_count == 1 && guests->stream == guests->streams[0];
  return is_librarys || cu_recording() ? guests->stream : follow_libraries(guests, device);
}

bool cu_guests_enter(cu_guests *guests, cu_device *device) {
  if (!guests->stream_count) return true;
  cu_stream *stream = device ? cu_guests_arrive(guests, device, NULL) : NULL;
  return guests->made_current = stream && cu_stream_push(stream);
}

/* After a failure too, since some of the work may have been queued. */
static bool hand_back(const cu_guests *guests, bool ok) {
  if (guests->kept_count) cu_batch_send_quietly(guests->stream);
  for (size_t i = 0; guests->ordered && i < guests->stream_count; i++)
    if (shares_driver(guests->streams[i], guests->stream) &&
        !cu_stream_follow(guests->streams[i], guests->stream))
      return false;
  bool must_wait = guests->on_host && guests->stream->device->driver->checker && !cu_recording();
  return ok && (!must_wait || cu_wait_for_stream(guests->stream));
}

static CU_APART bool settle(cu_guests *guests, bool ok) {
  if (guests->stream) ok = hand_back(guests, ok);
  if (guests->made_current) cu_stream_pop(guests->stream);
  for (size_t i = 0; i < guests->kept_count; i++) {
    const cu_guest *guest = &guests->kept[i];
    if (ok && guest->follows_stream && !cu_recording())
      cu_block_release_owner(guest->array->span.block);
    cu_release(guest->array);
  }
  free(guests->kept);
  return ok;
}

CU_APART CU_FLAT bool cu_guests_depart(cu_guests *guests, bool ok) {
  if (CU_RARELY(guests->kept || guests->ordered)) ok = settle(guests, ok);
  for (size_t i = 0; i < guests->stream_count; i++) cu_release(guests->streams[i]);
  return ok;
}

cu_array *cu_adopt_tensor(const cu_value *value) {
  cu_guests guests;
  cu_guests_begin(&guests);
  cu_array *array = cu_guest_array(&guests, value, true);
  bool ok = array != NULL;
  if (ok) {
    guests.kept[0].follows_stream = false;
    cu_block_expose(array->span.block);
    ok = cu_stream_claim(guests.streams[0], cu_span_use(array->span, true));
  }
  array = ok ? cu_retain(array) : NULL;
  cu_guests_leave(&guests, ok);
  return array;
}
