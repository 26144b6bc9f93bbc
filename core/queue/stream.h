/* What the queue's own files know about a stream. */
#ifndef CU_QUEUE_STREAM_H
#define CU_QUEUE_STREAM_H

#include "queue/queue.h"

enum { CU_MAX_SUSPECTS = 8 };

/* A kernel that a fault may have come from. */
typedef struct cu_suspect {
  const cu_function *function; /* valid only while its epoch is unfinished */
  cu_epoch epoch;
  size_t launches;
} cu_suspect;

typedef enum cu_batch_state {
  CU_BATCH_IDLE,
  CU_BATCH_WATCHING, /* it is noting launches, all of which the driver has */
  CU_BATCH_HOLDING,  /* the driver lacks some of the stream's work */
} cu_batch_state;

/* Streams are recycled and never freed, so marks point at them without holding them. */
struct cu_stream {
  cu_object object;
  cu_device *device;
  CUstream handle;
  cu_stream *next;
  size_t index;
  int priority;
  /* Its owner may destroy the handle between calls, so `event` is recorded after all work. */
  bool borrowed;
  bool lasting;       /* it is another library's, which never destroys it */
  atomic_bool shared; /* another library has the handle, and may be capturing on it */
  atomic_bool spare;  /* it has no holder */
  _Atomic cu_batch_state batch_state;

  /* Written under the queue's lock. */
  _Atomic cu_epoch epoch; /* of the work being submitted */
  cu_epoch used;          /* the latest with any work */
  cu_epoch finished;      /* all up to this one are known to be done */
  cu_epoch awaited;       /* the latest that a retired resource waits for */
  cu_epoch unblocks;      /* the earliest that may free one, or 0 */
  cu_epoch exposed_use;   /* the latest with work on an exposed resource */
  uint64_t exposures_seen;
  cu_epoch *followed; /* by another stream's index: how much of it this one has waited for */
  size_t followed_count;
  cu_suspect suspects[CU_MAX_SUSPECTS];
  cu_epoch unlisted_suspect; /* the latest epoch of one that did not fit */

  _Atomic(CUevent) event; /* for other streams to wait for */
  _Atomic cu_epoch event_covers;
  atomic_bool polling; /* a thread is using the checkpoint */
  CUevent checkpoint;  /* shows the progress of a stream that is never idle */
  cu_epoch checkpoint_covers;

  /* The driver prints, and gives freed memory back, only in a synchronizing call. */
  atomic_bool has_output, has_freed;

  _Atomic(struct cu_batch *) batch;
};

/* Every stream there has been, linked by `next`. The list only grows, so needs no lock. */
cu_stream *cu_first_stream(void);
cu_stream *cu_default_stream(cu_device *device);

/* The stream that the caller has made current, if it is on `device`; otherwise NULL. */
cu_stream *cu_chosen_stream(const cu_device *device);

/* Another library's stream. The first two give ones that last as long as the process, and need no
   holds; finding none is no error. */
cu_stream *cu_find_lasting_stream(cu_device *device, uintptr_t handle);
cu_stream *cu_add_lasting_stream(cu_device *device, uintptr_t handle);
cu_stream *cu_stream_borrow_on(cu_device *device, uintptr_t handle);

/* What is particular to one thread. */
typedef struct cu_thread {
  struct cu_scope *scope; /* the innermost push */
  struct cu_recorder *recorder;
  size_t batch_depth;
} cu_thread;

extern _Thread_local cu_thread cu_this_thread;

#endif
