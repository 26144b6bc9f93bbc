/* Making and recycling streams, and each thread's current one. */
#include "queue/stream.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "platform/clock.h"
#include "platform/fault.h"
#include "queue/batch.h"
#include "queue/order.h"
#include "queue/progress.h"
#include "queue/suspects.h"

typedef struct cu_scope {
  const void *pushed; /* the stream or the device */
  cu_stream *stream;
  bool chosen; /* the stream is not merely its device's default */
  struct cu_scope *outer;
} cu_scope;

_Thread_local cu_thread cu_this_thread;

static atomic_bool locked;
static _Atomic(cu_stream *) first_stream;
static cu_stream default_streams[CU_MAX_DEVICES];
static atomic_bool default_started[CU_MAX_DEVICES];

/* The lock is held only for moments. Sleeping lets a holder that has lost its processor run. */
static CU_COLD void wait_until_unlocked(void) {
  enum { LOOKS_BEFORE_SLEEPING = 4000 };
  for (int looks = 0; looks < LOOKS_BEFORE_SLEEPING; looks++)
    if (!atomic_load_explicit(&locked, memory_order_relaxed)) return;
  cu_sleep(1000);
}

/* Every launch takes it, and a mutex would cost twice as much. */
void cu_queue_lock(void) {
  while (atomic_exchange_explicit(&locked, true, memory_order_acquire)) wait_until_unlocked();
}

void cu_queue_unlock(void) { atomic_store_explicit(&locked, false, memory_order_release); }

/* A forked child's destructors take the lock, so no thread that vanishes may have it. */
__attribute__((constructor)) static void start_queue(void) {
  pthread_atfork(cu_queue_lock, cu_queue_unlock, cu_queue_unlock);
  cu_fault_set_lister(cu_list_suspects);
}

static void destroy_stream(void *object) { ((cu_stream *)object)->spare = true; }

static void describe_stream(const void *object, cu_text *text) {
  const cu_stream *stream = object;
  if (stream->handle)
    cu_text_add(text, "cu.stream(0x%" PRIxPTR " on %s)", (uintptr_t)stream->handle,
                stream->device->label);
  else
    cu_text_add(text, "cu.stream(default on %s)", stream->device->label);
}

static const cu_class stream_class = {CU_CLASS_STREAM, "stream", destroy_stream, describe_stream};

cu_stream *cu_first_stream(void) { return first_stream; }

/* The caller holds the lock. */
static void enlist(cu_stream *stream, cu_device *device) {
  stream->device = device;
  stream->next = first_stream;
  stream->index = stream->next ? stream->next->index + 1 : 0;
  cu_start_epoch(stream);
  first_stream = stream;
}

static CU_COLD void start_default(cu_stream *stream, cu_device *device) {
  cu_queue_lock();
  if (!default_started[device->index]) {
    stream->object.type = &stream_class;
    enlist(stream, device);
    default_started[device->index] = true;
  }
  cu_queue_unlock();
}

cu_stream *cu_default_stream(cu_device *device) {
  cu_stream *stream = &default_streams[device->index];
  if (!default_started[device->index]) start_default(stream, device);
  return stream;
}

/* Takes a spare stream of this kind whose work has finished. */
static cu_stream *recycle(cu_device *device, int priority, bool borrowed) {
  for (cu_stream *stream = first_stream; stream; stream = stream->next) {
    if (!stream->spare || stream->device != device || stream->priority != priority ||
        stream->borrowed != borrowed || !atomic_exchange(&stream->spare, false))
      continue;
    if (cu_stream_is_idle(stream)) {
      cu_forget_followed(stream);
      return stream;
    }
    stream->spare = true;
  }
  return NULL;
}

static bool create_handles(cu_stream *stream, cu_device *device) {
  cu_visit visit;
  if (!cu_device_enter(device, &visit)) return false;
  const cu_driver *driver = device->driver;
  CUevent event = NULL;
  CUresult result =
      stream->borrowed ? driver->cuEventCreate(&event, CU_EVENT_DISABLE_TIMING)
                       : driver->cuStreamCreateWithPriority(&stream->handle, CU_STREAM_NON_BLOCKING,
                                                            stream->priority);
  stream->event = event;
  bool ok = cu_check(device, result, "create a stream");
  cu_device_leave(&visit);
  return ok;
}

static cu_stream *open_stream(cu_device *device, int priority, bool borrowed) {
  cu_stream *stream = device->unusable ? NULL : recycle(device, priority, borrowed);
  if (!stream) {
    if (!(stream = cu_allocate(1, sizeof *stream))) return NULL;
    stream->priority = priority;
    stream->borrowed = borrowed;
    if (!create_handles(stream, device)) {
      free(stream);
      return NULL;
    }
    cu_queue_lock();
    enlist(stream, device);
    cu_queue_unlock();
  }
  stream->shared = borrowed;
  cu_object_start(&stream->object, &stream_class);
  return stream;
}

cu_stream *cu_stream_new(int priority) {
  cu_device *device = cu_current_device();
  return device ? open_stream(device, priority, false) : NULL;
}

static bool check_handle(cu_device *device, uintptr_t handle) {
  enum { FIRST_PAGE_END = 4096 };
  if ((CUstream)handle == CU_STREAM_PER_THREAD)
    return cu_fail(CU_ERROR_ARGUMENT, "handle 2 is a different stream on each thread, so it cannot "
                                      "be borrowed; pass a stream that was created");
  if (handle < FIRST_PAGE_END || handle % sizeof(void *))
    return cu_fail(CU_ERROR_ARGUMENT, "%" PRIuPTR " is not a stream's handle", handle);
  cu_visit visit;
  if (!cu_device_enter(device, &visit)) return false;
  CUcontext context;
  bool ok = cu_check(device, device->driver->cuStreamGetCtx((CUstream)handle, &context),
                     "borrow the stream");
  cu_device_leave(&visit);
  if (ok && context != device->context)
    return cu_fail(CU_ERROR_ARGUMENT,
                   "the stream is not in the primary context of %s; make its device current first",
                   device->label);
  return ok;
}

cu_stream *cu_find_lasting_stream(cu_device *device, uintptr_t handle) {
  if (!handle || (CUstream)handle == CU_STREAM_LEGACY) return cu_default_stream(device);
  cu_stream *stream = first_stream;
  while (stream &&
         !(stream->lasting && stream->handle == (CUstream)handle && stream->device == device))
    stream = stream->next;
  return stream;
}

cu_stream *cu_add_lasting_stream(cu_device *device, uintptr_t handle) {
  cu_stream *stream = check_handle(device, handle) ? cu_allocate(1, sizeof *stream) : NULL;
  if (!stream) return NULL;
  stream->object.type = &stream_class;
  stream->handle = (CUstream)handle;
  stream->lasting = true;
  stream->shared = true;
  cu_queue_lock();
  enlist(stream, device);
  cu_queue_unlock();
  return stream;
}

/* The handle may be a new stream's by now, so it is made to follow the work under its old name. */
static bool resume_borrowing(cu_stream *stream) {
  cu_visit visit;
  if (!cu_device_try_enter(stream->device, &visit)) return false;
  const cu_driver *driver = stream->device->driver;
  bool resumed = !cu_stream_is_capturing(stream) &&
                 driver->cuStreamWaitEvent(stream->handle, stream->event, 0) == CUDA_SUCCESS;
  cu_device_leave(&visit);
  return resumed;
}

/* So that borrowing a busy stream for each launch does not make a new one each time. */
static cu_stream *borrow_again(const cu_device *device, uintptr_t handle) {
  for (cu_stream *stream = first_stream; stream; stream = stream->next) {
    if (!stream->borrowed || stream->device != device || !atomic_exchange(&stream->spare, false))
      continue;
    if (stream->handle == (CUstream)handle && resume_borrowing(stream)) {
      cu_forget_followed(stream);
      cu_object_start(&stream->object, &stream_class);
      return stream;
    }
    stream->spare = true;
  }
  return NULL;
}

cu_stream *cu_stream_borrow_on(cu_device *device, uintptr_t handle) {
  cu_stream *stream = cu_find_lasting_stream(device, handle);
  if (stream) return stream;
  if (!check_handle(device, handle)) return NULL;
  if ((stream = borrow_again(device, handle))) return stream;
  if ((stream = open_stream(device, 0, true))) stream->handle = (CUstream)handle;
  return stream;
}

cu_stream *cu_stream_borrow(uintptr_t handle) {
  cu_device *device = cu_current_device();
  return device ? cu_stream_borrow_on(device, handle) : NULL;
}

cu_device *cu_stream_device(const cu_stream *stream) { return stream->device; }

uintptr_t cu_stream_handle(cu_stream *stream) {
  if (stream->handle) stream->shared = true;
  cu_batch_send_quietly(stream);
  return (uintptr_t)stream->handle;
}

cu_device *cu_current_device(void) {
  const cu_scope *scope = cu_this_thread.scope;
  return scope ? scope->stream->device : cu_default_device();
}

cu_stream *cu_stream_on(cu_device *device) {
  const cu_scope *scope = cu_this_thread.scope;
  return CU_RARELY(scope) && scope->stream->device == device ? scope->stream
                                                             : cu_default_stream(device);
}

bool cu_recording(void) { return cu_this_thread.recorder != NULL; }

cu_stream *cu_chosen_stream(const cu_device *device) {
  const cu_scope *scope = cu_this_thread.scope;
  return scope && scope->chosen && scope->stream->device == device ? scope->stream : NULL;
}

cu_stream *cu_current_stream(void) {
  cu_device *device = cu_current_device();
  return device ? cu_retain(cu_stream_on(device)) : NULL;
}

static bool push(const void *pushed, cu_stream *stream) {
  cu_scope *scope = cu_allocate(1, sizeof *scope);
  if (!scope) return false;
  bool chosen = pushed == stream || cu_chosen_stream(stream->device);
  *scope = (cu_scope){pushed, cu_retain(stream), chosen, cu_this_thread.scope};
  cu_this_thread.scope = scope;
  return true;
}

/* Coroutines can end their scopes out of order, so it need not be the innermost. */
static bool pop(const void *pushed, const char *noun) {
  cu_scope **link = &cu_this_thread.scope;
  while (*link && (*link)->pushed != pushed) link = &(*link)->outer;
  cu_scope *scope = *link;
  if (!scope) return cu_fail(CU_ERROR_GENERAL, "this thread has not made that %s current", noun);
  *link = scope->outer;
  cu_release(scope->stream);
  free(scope);
  return true;
}

bool cu_stream_push(cu_stream *stream) { return push(stream, stream); }
bool cu_stream_pop(cu_stream *stream) { return pop(stream, "stream"); }
bool cu_device_push(cu_device *device) { return push(device, cu_stream_on(device)); }
bool cu_device_pop(cu_device *device) { return pop(device, "device"); }
