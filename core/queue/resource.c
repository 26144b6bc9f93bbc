/* The lifetime of resources: one that has lost its last holder is retired until its work
   is done. */
#include "queue/resource.h"

#include <stdlib.h>

#include "queue/foreign.h"
#include "queue/order.h"
#include "queue/progress.h"

static _Atomic(cu_resource *) retired;
static uint64_t progress_when_scanned;

void *cu_resource_new(const cu_class *type, size_t size, cu_device *device) {
  cu_resource *resource = cu_object_new(type, size);
  if (!resource) return NULL;
  resource->device = device;
  resource->marks = resource->inline_marks;
  resource->mark_capacity = CU_INLINE_MARKS;
  return resource;
}

void cu_resource_free(cu_resource *resource) {
  if (resource->marks != resource->inline_marks) free(resource->marks);
  free(resource);
}

/* The unfinished epoch of `stream` that the resource must outlive, or 0. */
static cu_epoch last_use(const cu_resource *resource, const cu_stream *stream) {
  cu_epoch epoch = 0;
  if ((resource->exposed || resource->slow_to_free) && cu_can_reach(stream, resource)) {
    bool used_since = resource->retired_at && stream->used > resource->retired_at;
    epoch = used_since ? resource->retired_at : stream->used;
  }
  for (size_t i = 0; i < resource->mark_count; i++) {
    const cu_mark *mark = &resource->marks[i];
    if (mark->stream == stream && mark->epoch > epoch) epoch = mark->epoch;
  }
  return epoch > stream->finished && !stream->device->unusable ? epoch : 0;
}

/* Any stream but this one that may still be using the resource, or NULL. */
static cu_stream *other_user(const cu_resource *resource, const cu_stream *stream) {
  if (resource->exposed || resource->slow_to_free) {
    for (cu_stream *other = cu_first_stream(); other; other = other->next)
      if (other != stream && last_use(resource, other)) return other;
    return NULL;
  }
  for (size_t i = 0; i < resource->mark_count; i++) {
    cu_stream *other = resource->marks[i].stream;
    if (other != stream && last_use(resource, other)) return other;
  }
  return NULL;
}

bool cu_resource_only_on(const cu_resource *resource, const cu_stream *stream) {
  return !other_user(resource, stream);
}

/* Whether it is still in use. If so, it is looked at again when one of its users has done with it,
   and not at each step that other streams take meanwhile. */
static bool watch_if_used(const cu_resource *resource) {
  cu_stream *user = other_user(resource, NULL);
  if (!user) return false;
  cu_epoch epoch = last_use(resource, user);
  if (!user->unblocks || epoch < user->unblocks) user->unblocks = epoch;
  return true;
}

/* Other libraries work on the default stream too, so that is where exposed memory is freed. */
static cu_stream *stream_to_free_on(const cu_resource *resource) {
  cu_stream *stream = cu_default_stream(resource->device);
  cu_queue_lock();
  for (size_t i = 0; !resource->exposed && i < resource->mark_count; i++)
    if (last_use(resource, resource->marks[i].stream)) stream = resource->marks[i].stream;
  bool alone = cu_resource_only_on(resource, stream);
  bool held_back = stream->batch_state == CU_BATCH_HOLDING && last_use(resource, stream);
  cu_queue_unlock();
  return alone && !held_back && !stream->shared && stream->device == resource->device ? stream
                                                                                      : NULL;
}

bool cu_resource_free_in_order(cu_resource *resource, CUdeviceptr address) {
  cu_stream *stream = stream_to_free_on(resource);
  cu_visit visit;
  if (!stream || !cu_device_try_enter(resource->device, &visit)) return false;
  bool ok = resource->device->driver->cuMemFreeAsync(address, stream->handle) == CUDA_SUCCESS;
  cu_device_leave(&visit);
  stream->has_freed = true;
  return ok;
}

/* Makes another library's unfinished work on the default stream count as cu's own. */
static void adopt_foreign_work(cu_device *device) {
  cu_stream *stream = cu_default_stream(device);
  bool busy = cu_stream_has_work(stream);
  cu_visit visit;
  if (!busy && cu_device_try_enter(device, &visit)) {
    busy = device->driver->cuStreamQuery(stream->handle) == CUDA_ERROR_NOT_READY;
    cu_device_leave(&visit);
  }
  cu_queue_lock();
  if (busy) stream->used = stream->epoch;
  cu_queue_unlock();
}

void cu_resource_retire(cu_resource *resource, void (*dispose)(cu_resource *resource)) {
  if (resource->exposed) adopt_foreign_work(resource->device);
  cu_queue_lock();
  bool unused = !watch_if_used(resource);
  if (!unused) {
    for (cu_stream *stream = cu_first_stream(); stream; stream = stream->next) {
      cu_epoch epoch = last_use(resource, stream);
      if (epoch > stream->awaited) stream->awaited = epoch;
    }
    resource->retired_at = cu_latest_epoch();
    resource->dispose = dispose;
    resource->next_retired = retired;
    retired = resource;
  }
  cu_queue_unlock();
  if (unused) dispose(resource);
}

/* Returns whether some resource waits for a device that will never finish anything again. */
static bool poll_awaited_streams(void) {
  bool lost = false;
  for (cu_stream *stream = cu_first_stream(); stream; stream = stream->next) {
    cu_queue_lock();
    cu_epoch awaited = stream->awaited > stream->finished ? stream->awaited : 0;
    cu_queue_unlock();
    if (awaited && !cu_stream_poll(stream, awaited)) lost |= stream->device->unusable != NULL;
  }
  return lost;
}

/* Unlinks the retired resources that are now unused, and returns them oldest first. */
static cu_resource *take_unused(void) {
  cu_resource *unused = NULL, *kept = NULL, **kept_end = &kept;
  for (cu_resource *resource = retired, *next; resource; resource = next) {
    next = resource->next_retired;
    if (!watch_if_used(resource)) {
      resource->next_retired = unused;
      unused = resource;
    } else {
      *kept_end = resource;
      kept_end = &resource->next_retired;
    }
  }
  *kept_end = NULL;
  retired = kept;
  return unused;
}

void cu_dispose_retired(void) {
  cu_release_foreign_graphs();
  if (!retired) return;
  bool lost = poll_awaited_streams();
  cu_queue_lock();
  cu_resource *unused = lost || progress_when_scanned != cu_progress_count() ? take_unused() : NULL;
  progress_when_scanned = cu_progress_count();
  cu_queue_unlock();
  for (cu_resource *next; unused; unused = next) {
    next = unused->next_retired;
    unused->dispose(unused);
  }
}
