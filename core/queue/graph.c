/* Graphs. Whatever stream the body names, its work is captured on one stream of the recorder's own,
   in the order it was queued. A replay is one job with all the uses of that work. */
#include "queue/graph.h"

#include <pthread.h>
#include <stdlib.h>

#include "platform/fault.h"
#include "queue/holds.h"
#include "queue/wait.h"

struct cu_graph {
  cu_resource resource;
  CUgraphExec executable;
  pthread_mutex_t launching; /* the driver's graphs are not safe on several threads */
  size_t job_count;
  bool prints;
  cu_follow_up *follow_up;
  cu_use *uses;
  size_t use_count, use_capacity;
  /* One more than a stream can list, so that a fault's report can tell that there are others. */
  const cu_function *kernels[CU_MAX_SUSPECTS + 1];
  size_t kernel_count;
  cu_holds used; /* the resources of `uses`, which outlive their work by themselves */
};

typedef struct cu_recorder {
  cu_graph *graph;
  CUstream stream; /* capturing from the first job on, whose device becomes the graph's */
} cu_recorder;

static void destroy_graph(void *object) {
  cu_graph *graph = object;
  cu_device *device = graph->resource.device;
  cu_visit visit;
  if (graph->executable && cu_device_try_enter(device, &visit)) {
    device->driver->cuGraphExecDestroy(graph->executable);
    cu_device_leave(&visit);
  }
  free(graph->uses);
  cu_holds_clear(&graph->used);
  cu_resource_retire(&graph->resource, cu_resource_free);
}

static void describe_graph(const void *object, cu_text *text) {
  const cu_graph *graph = object;
  cu_text_add(text, "cu.graph(%zu operation%s on %s)", graph->job_count,
              graph->job_count == 1 ? "" : "s", graph->resource.device->label);
}

static const cu_class graph_class = {CU_CLASS_GRAPH, "graph", destroy_graph, describe_graph};

bool cu_refuse_if_recording(const char *what) {
  return !cu_recording() ||
         cu_fail(CU_ERROR_GENERAL, "%s is not possible while a graph is being recorded", what);
}

static bool add_use(cu_graph *graph, cu_use use) {
  if (!cu_reserve(&graph->uses, &graph->use_capacity, graph->use_count + 1, sizeof use))
    return false;
  graph->uses[graph->use_count++] = use;
  return true;
}

bool cu_record_use(const cu_use *use) {
  cu_graph *graph = cu_this_thread.recorder->graph;
  return cu_holds_add(&graph->used, use->resource) && add_use(graph, *use);
}

static void add_kernel(cu_graph *graph, const cu_function *function) {
  for (size_t i = 0; i < graph->kernel_count; i++)
    if (graph->kernels[i] == function) return;
  if (graph->kernel_count <= CU_MAX_SUSPECTS) graph->kernels[graph->kernel_count++] = function;
}

/* The relaxed mode lets the body allocate and load modules, and other threads do anything. */
static bool begin_capture(cu_recorder *recorder, cu_device *device) {
  if (!cu_capture_starts(device)) return false;
  const cu_driver *driver = device->driver;
  CUstream stream = NULL;
  CUresult result = driver->cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0);
  if (result == CUDA_SUCCESS)
    result = driver->cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
  if (result != CUDA_SUCCESS) {
    if (stream) driver->cuStreamDestroy(stream);
    cu_capture_ends(device);
    return cu_fail_driver(device, result, "start recording a graph");
  }
  recorder->stream = stream;
  recorder->graph->resource.device = device;
  return true;
}

static bool capture(cu_recorder *recorder, cu_device *device, const cu_job *job) {
  cu_visit visit;
  if (!cu_device_enter(device, &visit)) return false;
  bool ok = recorder->stream || begin_capture(recorder, device);
  CUresult result = ok ? cu_capture_job(device->driver, recorder->stream, job) : CUDA_SUCCESS;
  if (result != CUDA_SUCCESS) ok = cu_fail_job(device, result, job);
  cu_device_leave(&visit);
  return ok;
}

bool cu_record_job(cu_stream *stream, const cu_job *job) {
  cu_recorder *recorder = cu_this_thread.recorder;
  cu_graph *graph = recorder->graph;
  if (recorder->stream && stream->device != graph->resource.device)
    return cu_fail(CU_ERROR_ARGUMENT, "a graph runs on one device, but this has work on %s and %s",
                   graph->resource.device->label, stream->device->label);
  for (size_t i = 0; i < job->uses.count; i++)
    if (!cu_record_use(&job->uses.items[i])) return false;
  if (!capture(recorder, stream->device, job)) return false;
  for (size_t i = 0; i < job->kernel_count; i++) add_kernel(graph, job->kernels[i]);
  graph->prints |= job->prints;
  if (job->follow_up) graph->follow_up = job->follow_up;
  graph->job_count++;
  return true;
}

/* Without `keep`, it only cleans up, and leaves the body's error alone. */
static bool end_capture(cu_recorder *recorder, bool keep) {
  cu_device *device = recorder->graph->resource.device;
  const cu_driver *driver = device->driver;
  cu_visit visit;
  bool entered = keep ? cu_device_enter(device, &visit) : cu_device_try_enter(device, &visit);
  if (entered) {
    CUgraph captured = NULL;
    CUresult result = driver->cuStreamEndCapture(recorder->stream, &captured);
    if (keep && result == CUDA_SUCCESS)
      result = driver->cuGraphInstantiateWithFlags(&recorder->graph->executable, captured, 0);
    keep = keep && cu_check(device, result, "record the graph");
    if (captured) driver->cuGraphDestroy(captured);
    driver->cuStreamDestroy(recorder->stream);
    cu_device_leave(&visit);
  }
  cu_capture_ends(device);
  return entered && keep;
}

static int compare_uses(const void *first, const void *second) {
  const cu_use *a = first, *b = second;
  if (a->resource != b->resource) return (uintptr_t)a->resource < (uintptr_t)b->resource ? -1 : 1;
  if (a->writes != b->writes) return b->writes - a->writes;
  return (a->begin > b->begin) - (a->begin < b->begin);
}

/* So that a replay costs by the arrays it uses, not by its launches. */
static void merge_uses(cu_graph *graph) {
  qsort(graph->uses, graph->use_count, sizeof *graph->uses, compare_uses);
  cu_use *last = graph->uses;
  for (const cu_use *use = last + 1; use < graph->uses + graph->use_count; use++) {
    if (use->resource != last->resource || use->writes != last->writes || use->begin > last->end)
      *++last = *use;
    else if (use->end > last->end)
      last->end = use->end;
  }
  graph->use_count = (size_t)(last - graph->uses) + 1;
}

cu_graph *cu_graph_record(bool (*body)(void *data), void *data) {
  if (!cu_refuse_if_recording("recording another graph")) return NULL;
  cu_device *device = cu_current_device();
  cu_graph *graph = device ? cu_resource_new(&graph_class, sizeof *graph, device) : NULL;
  if (!graph) return NULL;
  pthread_mutex_init(&graph->launching, NULL);
  cu_recorder recorder = {graph, NULL};
  cu_this_thread.recorder = &recorder;
  /* A replay reads the graph itself, which so outlives it. */
  bool ok = add_use(graph, (cu_use){&graph->resource, 0, 1, false}) && body(data);
  cu_this_thread.recorder = NULL;
  if (recorder.stream) ok = end_capture(&recorder, ok);
  if (!ok) {
    cu_release(graph);
    return NULL;
  }
  merge_uses(graph);
  return graph;
}

static CUresult enqueue_replay(const cu_driver *driver, CUstream stream, void *data) {
  cu_graph *graph = data;
  if (!graph->executable) return CUDA_SUCCESS;
  pthread_mutex_lock(&graph->launching);
  CUresult result = driver->cuGraphLaunch(graph->executable, stream);
  pthread_mutex_unlock(&graph->launching);
  return result;
}

bool cu_graph_launch(cu_graph *graph) {
  if (!cu_refuse_if_recording("replaying a graph")) return false;
  cu_work replay = {enqueue_replay, graph, "replay the graph"};
  cu_job job = {.work = &replay,
                .uses = {graph->uses, graph->use_count},
                .kernels = graph->kernels,
                .kernel_count = graph->kernel_count,
                .prints = graph->prints,
                .follow_up = graph->follow_up};
  cu_retain(graph);
  bool ok = cu_run_job(cu_stream_on(graph->resource.device), &job);
  cu_release(graph);
  return ok;
}
