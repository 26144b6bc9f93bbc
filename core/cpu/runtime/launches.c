/* The device runtime: launches, copies and streams from inside a kernel. Work is only queued here.
   cpu_execute runs it in the order of its queuing, which leaves streams and events nothing
   to do. */
#include <stdlib.h>
#include <string.h>

#include "cpu/machine/fault.h"
#include "cpu/memory.h"
#include "cpu/runtime/runtime.h"

/* As cudaError_t numbers them. */
typedef enum error {
  NO_ERROR = 0,
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = 2,
  INVALID_CONFIGURATION = 9,
  TOO_MANY_PENDING = 69,
  INVALID_FUNCTION = 98,
} error;

enum { TAIL_STREAM = 3, SOME_HANDLE = 0x100 };

static cpu_grid *grid_of(const cpu_request *request) { return request->warp->worker->grid; }

static uint64_t noted(const cpu_request *request, error result) {
  if (result) request->warp->errors[request->lane] = result;
  return result;
}

static uint64_t give(const cpu_request *request, const void *value, size_t size) {
  memcpy(cpu_request_memory(request, request->arguments[0].wide, size, true), value, size);
  return NO_ERROR;
}

static cpu_child *new_child(const cpu_request *request, size_t parameter_bytes) {
  cpu_child *child = calloc(1, sizeof *child + parameter_bytes);
  if (!child) cpu_out_of_memory(request->warp->worker);
  return child;
}

/* Takes over the child. */
static uint64_t enqueue(const cpu_request *request, cpu_child *child, uint64_t stream) {
  cpu_run *run = grid_of(request)->run;
  pthread_mutex_lock(&run->lock);
  bool has_room = run->pending < grid_of(request)->launch.limits.pending_launches;
  if (has_room) {
    cpu_children *queue = stream == TAIL_STREAM ? &run->tail_launched : &run->launched;
    child->next = NULL;
    *(queue->last ? &queue->last->next : &queue->first) = child;
    queue->last = child;
    run->pending++;
  }
  pthread_mutex_unlock(&run->lock);
  if (!has_room) free(child);
  return noted(request, has_room ? NO_ERROR : TOO_MANY_PENDING);
}

/* Takes over the child, and gives it a buffer. */
static uint64_t prepare(const cpu_request *request, cpu_child *child, size_t bytes) {
  int device = grid_of(request)->launch.kernel->program->device;
  uint64_t buffer =
      cpu_memory_allocate(bytes ? bytes : 1, CPU_MEMORY_HEAP, device, "a parameter buffer");
  if (!buffer) {
    free(child);
    noted(request, OUT_OF_MEMORY);
    return 0;
  }
  cpu_run *run = grid_of(request)->run;
  pthread_mutex_lock(&run->lock);
  child->buffer = buffer;
  child->next = run->prepared;
  run->prepared = child;
  pthread_mutex_unlock(&run->lock);
  return buffer;
}

static uint64_t get_parameter_buffer(const cpu_request *request) {
  const cpu_launch *parent = &grid_of(request)->launch;
  cpu_program *program = parent->kernel->program;
  cpu_global *entry = cpu_function_at(program, request->arguments[0].wide);
  cpu_kernel *kernel;
  char *report;
  if (cpu_kernel_of(program, entry, &kernel, &report) != CUDA_SUCCESS) {
    free(report);
    noted(request, INVALID_FUNCTION);
    return 0;
  }
  size_t bytes = kernel->facts.parameter_bytes;
  cpu_child *child = new_child(request, bytes);
  child->launch = (cpu_launch){.kernel = kernel,
                               .dynamic_shared = request->arguments[3].word,
                               .parameters = child->parameters,
                               .limits = parent->limits,
                               .cancelled = parent->cancelled};
  memcpy(child->launch.grid, request->arguments[1].dimensions, sizeof child->launch.grid);
  memcpy(child->launch.block, request->arguments[2].dimensions, sizeof child->launch.block);
  return prepare(request, child, bytes);
}

static cpu_child *take_prepared(cpu_run *run, uint64_t buffer) {
  pthread_mutex_lock(&run->lock);
  cpu_child **link = &run->prepared;
  while (*link && !((*link)->buffer == buffer && (*link)->launch.kernel)) link = &(*link)->next;
  cpu_child *child = *link;
  if (child) *link = child->next;
  pthread_mutex_unlock(&run->lock);
  return child;
}

static bool is_possible(const cpu_launch *launch) {
  const unsigned *grid = launch->grid, *block = launch->block;
  const cpu_kernel_facts *facts = &launch->kernel->facts;
  for (int axis = 0; axis < 3; axis++)
    if (!grid[axis] || grid[axis] > (axis ? CPU_MAX_GRID_YZ : CPU_MAX_GRID_X) || !block[axis] ||
        block[axis] > (axis == 2 ? CPU_MAX_BLOCK_Z : CPU_MAX_BLOCK_THREADS))
      return false;
  return block[0] * block[1] * block[2] <= (unsigned)facts->max_threads &&
         facts->static_shared + launch->dynamic_shared <= CPU_MAX_SHARED;
}

static uint64_t launch_device(const cpu_request *request) {
  cpu_child *child = take_prepared(grid_of(request)->run, request->arguments[0].wide);
  if (!child) return noted(request, INVALID_VALUE);
  memcpy(child->parameters, (const void *)(uintptr_t)child->buffer,
         child->launch.kernel->facts.parameter_bytes);
  cpu_memory_free(child->buffer);
  if (is_possible(&child->launch)) return enqueue(request, child, request->arguments[1].wide);
  free(child);
  return noted(request, INVALID_CONFIGURATION);
}

/* Queued work outlives the thread, so it may only name global memory. */
static bool is_global(const cpu_request *request, uint64_t address, size_t size, bool writes) {
  if (!cpu_is_in_space(address, CPU_GLOBAL)) return false;
  cpu_request_memory(request, address, size, writes);
  return true;
}

static uint64_t copy_later(const cpu_request *request) {
  const cpu_argument *arguments = request->arguments;
  cpu_child copy = {.to = arguments[0].wide, .from = arguments[1].wide, .size = arguments[2].wide};
  if (!copy.size) return NO_ERROR;
  if (!is_global(request, copy.to, copy.size, true) ||
      !is_global(request, copy.from, copy.size, false))
    return noted(request, INVALID_VALUE);
  return enqueue(request, memcpy(new_child(request, 0), &copy, sizeof copy), arguments[4].wide);
}

static uint64_t fill_later(const cpu_request *request) {
  const cpu_argument *arguments = request->arguments;
  cpu_child fill = {.to = arguments[0].wide, .fill = arguments[1].word, .size = arguments[2].wide};
  if (!fill.size) return NO_ERROR;
  if (!is_global(request, fill.to, fill.size, true)) return noted(request, INVALID_VALUE);
  return enqueue(request, memcpy(new_child(request, 0), &fill, sizeof fill), arguments[3].wide);
}

static uint64_t allocate(const cpu_request *request) {
  cpu_request plain = *request;
  plain.arguments[0] = request->arguments[1];
  uint64_t address = cpu_malloc(&plain);
  give(request, &address, sizeof address);
  return noted(request, address ? NO_ERROR : OUT_OF_MEMORY);
}

static uint64_t create_handle(const cpu_request *request) {
  return give(request, &(uint64_t){SOME_HANDLE}, sizeof(uint64_t));
}

static uint64_t get_device(const cpu_request *request) {
  return give(request, &grid_of(request)->launch.kernel->program->device, sizeof(int));
}

static uint64_t already_ordered(const cpu_request *request) { return noted(request, NO_ERROR); }

static uint64_t peek_at_error(const cpu_request *request) {
  return request->warp->errors[request->lane];
}

static uint64_t take_error(const cpu_request *request) {
  uint64_t last = peek_at_error(request);
  request->warp->errors[request->lane] = NO_ERROR;
  return last;
}

static const struct error_words {
  error error;
  const char *name, *text;
} error_words[] = {
    {NO_ERROR, "cudaSuccess", "no error"},
    {INVALID_VALUE, "cudaErrorInvalidValue", "invalid argument"},
    {OUT_OF_MEMORY, "cudaErrorMemoryAllocation", "out of memory"},
    {INVALID_CONFIGURATION, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
    {TOO_MANY_PENDING, "cudaErrorLaunchPendingCountExceeded", "too many pending launches"},
    {INVALID_FUNCTION, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    {-1, "unrecognized error code", "unrecognized error code"},
};

static const struct error_words *words_for(const cpu_request *request) {
  const struct error_words *row = error_words;
  while (row->error != request->arguments[0].word && row->error != (error)-1) row++;
  return row;
}

/* A copy in device memory, which lasts as long as the run. */
static uint64_t lend_text(const cpu_request *request, const char *text) {
  cpu_child *holder = new_child(request, 0);
  uint64_t buffer = prepare(request, holder, strlen(text) + 1);
  if (buffer) strcpy((char *)(uintptr_t)buffer, text);
  return buffer;
}

static uint64_t error_name(const cpu_request *request) {
  return lend_text(request, words_for(request)->name);
}

static uint64_t error_text(const cpu_request *request) {
  return lend_text(request, words_for(request)->text);
}

const cpu_named_service cpu_launch_services[] = {
    {"GetParameterBufferV2", get_parameter_buffer},
    {"LaunchDeviceV2", launch_device},
    {"MemcpyAsync", copy_later},
    {"MemsetAsync", fill_later},
    {"Malloc", allocate},
    {"Free", cpu_free},
    {"StreamCreateWithFlags", create_handle},
    {"StreamDestroy", already_ordered},
    {"StreamWaitEvent", already_ordered},
    {"EventCreateWithFlags", create_handle},
    {"EventRecord", already_ordered},
    {"EventRecordWithFlags", already_ordered},
    {"EventDestroy", already_ordered},
    {"GetDevice", get_device},
    {"GetLastError", take_error},
    {"PeekAtLastError", peek_at_error},
    {"GetErrorName", error_name},
    {"GetErrorString", error_text},
    {0},
};
