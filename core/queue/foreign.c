#include "queue/foreign.h"

#include <stdlib.h>

#include "platform/fault.h"
#include "queue/batch.h"
#include "queue/progress.h"
#include "queue/wait.h"

/* ---- Order */

bool cu_foreign_recording(cu_stream *stream) {
  cu_visit visit;
  if (!stream->shared || !cu_device_try_enter(stream->device, &visit)) return false;
  bool capturing = cu_stream_is_capturing(stream);
  cu_device_leave(&visit);
  return capturing;
}

static CUresult wait_for(cu_stream *stream, CUevent event) {
  cu_visit visit;
  if (!cu_device_try_enter(stream->device, &visit)) return CUDA_ERROR_INVALID_CONTEXT;
  CUresult result = stream->device->driver->cuStreamWaitEvent(stream->handle, event, 0);
  cu_device_leave(&visit);
  return result;
}

bool cu_stream_follow(cu_stream *stream, cu_stream *other) {
  if (stream->handle == other->handle && stream->device == other->device) return true;
  cu_visit visit;
  if (!cu_device_enter(other->device, &visit)) return false;
  const cu_driver *driver = other->device->driver;
  CUevent event = NULL;
  CUresult result = cu_batch_send(other);
  if (result == CUDA_SUCCESS) result = driver->cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
  if (result == CUDA_SUCCESS) result = driver->cuEventRecord(event, other->handle);
  if (result == CUDA_SUCCESS) result = wait_for(stream, event);
  if (event) driver->cuEventDestroy(event);
  bool ok = cu_check(other->device, result, "order work with another library's stream");
  cu_device_leave(&visit);
  return ok;
}

bool cu_stream_claim(cu_stream *stream, cu_use use) {
  static const cu_work nothing = {cu_enqueue_nothing, NULL, "share an array"};
  return cu_submit(stream, &nothing, &use, 1);
}

/* ---- Graphs */

typedef struct graph_holds {
  struct graph_holds *next;
  size_t count;
  const cu_resource *resources[];
} graph_holds;

static _Atomic(graph_holds *) ended;

/* The driver calls this on a thread of its own, where it may not be called back. */
static void end_holds(void *data) {
  graph_holds *holds = data;
  holds->next = ended;
  while (!atomic_compare_exchange_weak(&ended, &holds->next, holds)) continue;
}

static CUresult attach(const cu_stream *stream, graph_holds *holds) {
  const cu_driver *driver = stream->device->driver;
  CUuserObject object;
  CUresult result =
      driver->cuUserObjectCreate(&object, holds, end_holds, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  if (result != CUDA_SUCCESS) {
    end_holds(holds);
    return result;
  }
  CUstreamCaptureStatus status;
  CUgraph graph;
  result = driver->cuStreamGetCaptureInfo(stream->handle, &status, NULL, &graph, NULL, NULL, NULL);
  if (result == CUDA_SUCCESS && status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
    result = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  if (result == CUDA_SUCCESS)
    result = driver->cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
  if (result != CUDA_SUCCESS) driver->cuUserObjectRelease(object, 1);
  return result;
}

bool cu_foreign_graph_hold(cu_stream *stream, cu_uses uses) {
  graph_holds *holds = cu_allocate(1, sizeof *holds + uses.count * sizeof *holds->resources);
  if (!holds) return false;
  holds->count = uses.count;
  for (size_t i = 0; i < uses.count; i++) holds->resources[i] = cu_retain(uses.items[i].resource);
  return cu_check(stream->device, attach(stream, holds), "add to another library's graph");
}

void cu_release_foreign_graphs(void) {
  if (!ended) return;
  for (graph_holds *next, *holds = atomic_exchange(&ended, NULL); holds; holds = next) {
    next = holds->next;
    for (size_t i = 0; i < holds->count; i++) cu_release(holds->resources[i]);
    free(holds);
  }
}

/* ---- Parking */

static struct {
  _Atomic(cu_parked *) first;
  atomic_size_t size;
} parks[CU_MAX_DEVICES];

void cu_park(cu_device *device, cu_parked *parked) {
  parks[device->index].size += parked->size;
  parked->next = parks[device->index].first;
  while (!atomic_compare_exchange_weak(&parks[device->index].first, &parked->next, parked))
    continue;
}

bool cu_limit_parked(cu_device *device, size_t most) {
  return parks[device->index].size <= most || cu_wait_for_context(device);
}

cu_parked *cu_take_parked(cu_device *device) {
  return atomic_exchange(&parks[device->index].first, NULL);
}

void cu_settle_parked(cu_device *device, cu_parked *parked, bool waited) {
  for (cu_parked *next; parked; parked = next) {
    next = parked->next;
    parks[device->index].size -= parked->size;
    if (waited) {
      cu_release(parked->object);
      free(parked);
    } else {
      cu_park(device, parked);
    }
  }
}
