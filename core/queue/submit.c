/* A submission makes its stream wait for conflicting work, marks what it uses, and calls the
   driver. The lock is taken once, and not held while the driver runs. */
#include "queue/submit.h"

#include <stdio.h>

#include "platform/fault.h"
#include "queue/batch.h"
#include "queue/follow_up.h"
#include "queue/foreign.h"
#include "queue/graph.h"
#include "queue/output.h"
#include "queue/progress.h"
#include "queue/suspects.h"

static CU_APART unsigned list_attributes(const cu_launch_request *launch,
                                         CUlaunchAttribute *attributes) {
  const unsigned *cluster = launch->cluster;
  unsigned count = 0;
  if (launch->cooperative)
    attributes[count++] =
        (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
  if (cluster[0])
    attributes[count++] =
        (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                            .value.clusterDim = {cluster[0], cluster[1], cluster[2]}};
  if (launch->starts_early)
    attributes[count++] =
        (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                            .value.programmaticStreamSerializationAllowed = 1};
  return count;
}

CUresult cu_enqueue_launch(const cu_driver *driver, CUstream stream,
                           const cu_launch_request *launch) {
  const unsigned *grid = launch->grid, *block = launch->block;
  CUlaunchAttribute attributes[3];
  CUlaunchConfig config = {grid[0],  grid[1],        grid[2], block[0],   block[1],
                           block[2], launch->shared, stream,  attributes, 0};
  if (CU_RARELY(launch->cooperative || launch->cluster[0] || launch->starts_early))
    config.numAttrs = list_attributes(launch, attributes);
  return driver->cuLaunchKernelEx(&config, launch->function->handle, launch->parameters, NULL);
}

static CUresult enqueue_job(const cu_driver *driver, CUstream stream, const cu_job *job) {
  return job->launch ? cu_enqueue_launch(driver, stream, job->launch)
                     : job->work->enqueue(driver, stream, job->work->data);
}

/* A graph, which may be another library's, keeps plain edges: no kernel in it starts early. */
CUresult cu_capture_job(const cu_driver *driver, CUstream stream, const cu_job *job) {
  if (!job->launch) return enqueue_job(driver, stream, job);
  cu_launch_request in_turn = *job->launch;
  in_turn.starts_early = false;
  return cu_enqueue_launch(driver, stream, &in_turn);
}

CU_COLD bool cu_fail_job(cu_device *device, CUresult result, const cu_job *job) {
  if (!job->launch) return cu_fail_driver(device, result, job->work->action);
  char action[256];
  snprintf(action, sizeof action, "launch %s", job->launch->function->name);
  return cu_fail_driver(device, result, action);
}

static bool follow(cu_stream *stream, cu_stream *other, cu_epoch epoch) {
  const cu_driver *driver = stream->device->driver;
  if (other->device->driver != driver)
    return cu_fail(CU_ERROR_ARGUMENT, "work on %s cannot use memory that %s is using",
                   stream->device->label, other->device->label);
  CUevent event = cu_stream_event(other, &epoch);
  if (!event) return false;
  CUresult result = cu_batch_send(stream);
  if (result == CUDA_SUCCESS) result = driver->cuStreamWaitEvent(stream->handle, event, 0);
  return cu_check(stream->device, result, "order two streams") &&
         cu_note_followed(stream, other, epoch);
}

static CU_COLD bool follow_conflicting_streams(cu_stream *stream, const cu_job *job) {
  for (cu_stream *other = cu_first_stream(); other; other = other->next) {
    cu_queue_lock();
    cu_epoch needed = cu_needed_epoch(stream, other, job->uses);
    cu_queue_unlock();
    if (needed && job->sets_up && cu_foreign_recording(other)) continue;
    if (needed && !follow(stream, other, needed)) return false;
  }
  return true;
}

/* The caller holds the lock, which this lets go of while the stream is made to wait. Without
   `nonnull`, GCC warns of the path on which cu_must_wait has no stream. */
static CU_APART CU_FLAT __attribute__((nonnull)) bool order_uses(cu_stream *stream,
                                                                 const cu_job *job) {
  if (cu_must_wait(stream, job->uses)) {
    cu_queue_unlock();
    bool followed = follow_conflicting_streams(stream, job);
    cu_queue_lock();
    if (!followed) return false;
  }
  return cu_note_uses(stream, job->uses);
}

static void note_suspects(cu_stream *stream, const cu_job *job) {
  for (size_t i = 0; i < job->kernel_count; i++) cu_note_suspect(stream, job->kernels[i]);
}

/* Another thread ended the job's epoch, perhaps before the driver had the job. */
static CU_COLD bool note_again(cu_stream *stream, const cu_job *job) {
  cu_queue_lock();
  bool noted = cu_note_uses(stream, job->uses);
  if (noted) note_suspects(stream, job);
  cu_queue_unlock();
  return noted;
}

/* Whether only cu can tell when this job runs. The caller holds the lock. */
static CU_APART bool may_hold_back(const cu_stream *stream, const cu_job *job) {
  const cu_launch_request *launch = job->launch;
  if (!launch || launch->untracked || launch->cooperative || launch->cluster[0] || job->prints ||
      stream->shared)
    return false;
  for (size_t i = 0; i < job->uses.count; i++) {
    const cu_resource *resource = job->uses.items[i].resource;
    if (resource->exposed || resource->host_visible) return false;
  }
  return true;
}

static CUresult enqueue_in_turn(cu_stream *stream, const cu_job *job) {
  const cu_driver *driver = stream->device->driver;
  CUresult result = cu_batch_send(stream);
  if (result == CUDA_SUCCESS) result = enqueue_job(driver, stream->handle, job);
  if (result == CUDA_SUCCESS && CU_RARELY(job->follow_up)) cu_put_off_follow_up(stream, job);
  if (CU_USUALLY(!stream->borrowed)) return result;
  CUresult recorded = driver->cuEventRecord(stream->event, stream->handle);
  return result == CUDA_SUCCESS ? recorded : result;
}

static bool order_and_enqueue(cu_stream *stream, const cu_job *job, bool batching) {
  if (CU_RARELY(cu_follow_up_status != CU_FOLLOW_UP_NONE) && !job->follow_up) cu_send_follow_up();
  cu_queue_lock();
  bool noted = cu_note_repeated_uses(stream, job->uses) || order_uses(stream, job);
  if (noted) note_suspects(stream, job);
  cu_epoch epoch = stream->used;
  batching = batching && may_hold_back(stream, job);
  cu_queue_unlock();
  if (!noted) return false;

  CUresult result = batching ? cu_batch_launch(stream, job->launch) : enqueue_in_turn(stream, job);
  if (result != CUDA_SUCCESS) {
    for (size_t i = 0; i < job->kernel_count; i++) cu_clear_suspect(stream, job->kernels[i]);
    return cu_fail_job(stream->device, result, job);
  }
  return CU_USUALLY(stream->epoch == epoch) || note_again(stream, job);
}

/* Another library will replay this when it likes, so cu loses sight of what it uses. */
static CU_COLD bool enqueue_in_foreign_graph(cu_stream *stream, const cu_job *job) {
  for (size_t i = 0; i < job->uses.count; i++) cu_resource_expose(job->uses.items[i].resource);
  if (!cu_foreign_graph_hold(stream, job->uses)) return false;
  CUresult result = cu_capture_job(stream->device->driver, stream->handle, job);
  return result == CUDA_SUCCESS || cu_fail_job(stream->device, result, job);
}

static bool run_job(cu_stream *stream, const cu_job *job, bool batching) {
  if (job->prints) cu_output_before_launch();
  cu_visit visit;
  if (!cu_device_enter_to_queue(stream->device, &visit)) return false;
  bool ok = CU_RARELY(stream->shared) && cu_stream_is_capturing(stream)
                ? enqueue_in_foreign_graph(stream, job)
                : order_and_enqueue(stream, job, batching);
  cu_device_leave(&visit);
  if (ok && job->prints) cu_output_expect(stream);
  return ok;
}

bool cu_run_job(cu_stream *stream, const cu_job *job) { return run_job(stream, job, false); }

bool cu_submit_launch(cu_stream *stream, const cu_launch_request *launch, const cu_use *uses,
                      size_t use_count) {
  const cu_thread *thread = &cu_this_thread;
  cu_job job = {.launch = launch,
                .uses = {uses, use_count},
                .kernels = &launch->function,
                .kernel_count = 1,
                .prints = launch->function->prints};
  return thread->recorder ? cu_record_job(stream, &job)
                          : run_job(stream, &job, thread->batch_depth > 0);
}

bool cu_submit_followed(cu_stream *stream, const cu_work *work, cu_follow_up *follow_up,
                        const cu_use *uses, size_t use_count) {
  cu_job job = {.work = work, .uses = {uses, use_count}, .follow_up = follow_up};
  return cu_recording() ? cu_record_job(stream, &job) : cu_run_job(stream, &job);
}

bool cu_submit(cu_stream *stream, const cu_work *work, const cu_use *uses, size_t use_count) {
  return cu_submit_followed(stream, work, NULL, uses, use_count);
}

bool cu_submit_unrecorded(cu_stream *stream, const cu_work *work, const cu_use *uses,
                          size_t use_count) {
  cu_visit visit;
  if (!cu_device_enter(stream->device, &visit)) return false;
  /* What is being set up must not become part of another library's graph either. */
  if (cu_stream_is_capturing(stream)) stream = cu_default_stream(stream->device);
  bool ok = cu_run_job(stream, &(cu_job){.work = work, .uses = {uses, use_count}, .sets_up = true});
  cu_device_leave(&visit);
  return ok;
}
