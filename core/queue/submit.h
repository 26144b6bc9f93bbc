/* The general form of a submission, for the queue's own files. */
#ifndef CU_QUEUE_SUBMIT_H
#define CU_QUEUE_SUBMIT_H

#include "queue/order.h"

typedef struct cu_job {
  const cu_launch_request *launch; /* a launch, or else */
  const cu_work *work;             /* any other work */
  cu_uses uses;
  const cu_function *const *kernels; /* those that it runs */
  size_t kernel_count;
  bool prints;
  bool sets_up; /* it is about new memory, so it can do without a stream that is being captured */
  cu_follow_up *follow_up;
} cu_job;

/* Orders the job and queues it, whether or not a graph is being recorded. */
bool cu_run_job(cu_stream *stream, const cu_job *job);

/* These make only the driver's call, inside a visit. */
CUresult cu_enqueue_launch(const cu_driver *driver, CUstream stream,
                           const cu_launch_request *launch);
CUresult cu_capture_job(const cu_driver *driver, CUstream stream, const cu_job *job);
bool cu_fail_job(cu_device *device, CUresult result, const cu_job *job);

#endif
