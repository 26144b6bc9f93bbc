/* The one way to a device: "submit this, which reads these and writes those". The queue orders work
   across streams from those uses, records it when a graph is being recorded, and holds it back in a
   batch. A program on one stream pays for none of that. */
#ifndef CU_QUEUE_QUEUE_H
#define CU_QUEUE_QUEUE_H

#include "queue/resource.h"

typedef struct cu_use {
  cu_resource *resource;
  uint64_t begin, end; /* device addresses */
  bool writes;
} cu_use;

/* A kernel as loaded on one device. It lives as long as a resource that its launches use. */
typedef struct cu_function {
  CUfunction handle;
  const char *name;
  bool prints;
  size_t parameter_count;
  const size_t *parameter_sizes;
} cu_function;

typedef struct cu_launch_request {
  const cu_function *function;
  unsigned grid[3], block[3];
  unsigned cluster[3]; /* zeros for none */
  unsigned shared;
  bool cooperative;
  bool starts_early; /* it may start before the kernel ahead has ended, and waits for that itself */
  bool untracked;    /* it is given memory that no use names, so a batch must not hold it back */
  void **parameters;
} cu_launch_request;

/* This thread's current stream if it is on `device`, or else that device's default. Borrowed. */
cu_stream *cu_stream_on(cu_device *device);

/* It calls the script, which may run other threads, only for a kernel that prints. */
bool cu_submit_launch(cu_stream *stream, const cu_launch_request *launch, const cu_use *uses,
                      size_t use_count);

/* Any other work: `enqueue` makes the driver's calls, with the stream's context current. */
typedef struct cu_work {
  CUresult (*enqueue)(const cu_driver *driver, CUstream stream, void *data);
  void *data;
  const char *action; /* for "cannot <action>" */
} cu_work;

/* For work that is submitted only for the ordering that its uses bring. */
static inline CUresult cu_enqueue_nothing(const cu_driver *driver, CUstream stream, void *data) {
  (void)driver, (void)stream, (void)data;
  return CUDA_SUCCESS;
}

bool cu_submit(cu_stream *stream, const cu_work *work, const cu_use *uses, size_t use_count);

/* The same, but it runs even while this thread is recording a graph: for setting things up. */
bool cu_submit_unrecorded(cu_stream *stream, const cu_work *work, const cu_use *uses,
                          size_t use_count);

/* cu_submit, with `follow_up` queued behind the work, or behind each replay of the graph that
   records it. It may be put off until other work comes, and a later one then takes its place. */
typedef void cu_follow_up(const cu_driver *driver, CUstream stream);
bool cu_submit_followed(cu_stream *stream, const cu_work *work, cu_follow_up *follow_up,
                        const cu_use *uses, size_t use_count);
/* Queues the one that is put off, if any. Any thread may call it; a full stream blocks it. */
CU_COLD void cu_send_follow_up(void);

/* Every wait, cu_stream_sync too, lets the script's other threads run, and ends at Ctrl-C. */

/* Waits until the host may make this use: a read waits for writers, and a write for readers too. */
bool cu_wait_for(const cu_use *use);
/* Waits for an event that the caller recorded with the driver. */
bool cu_wait_for_event(cu_device *device, CUevent event);
/* Waits for all of cu's streams on the device, even while a graph is being recorded. */
bool cu_wait_for_streams(cu_device *device);

/* Whether this thread is recording a graph. */
bool cu_recording(void);
/* Whether another library is recording this stream into a graph of its own. */
bool cu_foreign_recording(cu_stream *stream);
/* If this thread is recording: false, with "<what> is not possible while a graph is being
   recorded". */
bool cu_refuse_if_recording(const char *what);

/* Drops what batches have kept of a device's kernels. Call it before unloading any. */
void cu_batch_forget(cu_device *device);

#endif
