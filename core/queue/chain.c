#include "queue/chain.h"

#include <stdlib.h>
#include <string.h>

#include "queue/submit.h"

/* Its parameters follow, each padded with zeros to a whole word, so that equal launches have equal
   bytes. */
typedef struct kept_launch {
  const cu_function *function;
  unsigned grid[3], block[3], shared;
  unsigned size; /* with the parameters */
} kept_launch;

typedef struct cu_chain {
  CUgraph graph;
  CUgraphExec executable;
  uint64_t shape;
  CUgraphNode nodes[CU_MAX_CHAIN];
  unsigned char launches[]; /* as the executable has them */
} cu_chain;

static size_t padded(size_t size) { return (size + 7) & ~(size_t)7; }

static bool make_room(cu_kept_launches *kept, size_t size) {
  if (kept->size + size <= kept->capacity) return true;
  size_t capacity = 2 * (kept->size + size);
  unsigned char *bytes = realloc(kept->bytes, capacity);
  if (!bytes) return false;
  kept->bytes = bytes;
  kept->capacity = capacity;
  return true;
}

bool cu_keep_launch(cu_kept_launches *kept, const cu_launch_request *launch) {
  const cu_function *function = launch->function;
  size_t size = 0;
  for (size_t i = 0; i < function->parameter_count; i++)
    size += padded(function->parameter_sizes[i]);
  if (function->parameter_count > CU_MAX_KEPT_PARAMETERS || size > CU_MAX_KEPT_BYTES ||
      !make_room(kept, sizeof(kept_launch) + size))
    return false;
  kept_launch *copy = (kept_launch *)(kept->bytes + kept->size);
  *copy = (kept_launch){function, .shared = launch->shared, .size = sizeof *copy + size};
  memcpy(copy->grid, launch->grid, sizeof copy->grid);
  memcpy(copy->block, launch->block, sizeof copy->block);
  unsigned char *at = memset(copy + 1, 0, size);
  for (size_t i = 0; i < function->parameter_count; i++) {
    memcpy(at, launch->parameters[i], function->parameter_sizes[i]);
    at += padded(function->parameter_sizes[i]);
  }
  kept->size += copy->size;
  return true;
}

static const kept_launch *launch_at(const cu_kept_launches *kept, size_t offset) {
  return (const kept_launch *)(kept->bytes + offset);
}

static void **find_parameters(const kept_launch *launch, void **parameters) {
  unsigned char *at = (unsigned char *)(launch + 1);
  for (size_t i = 0; i < launch->function->parameter_count; i++) {
    parameters[i] = at;
    at += padded(launch->function->parameter_sizes[i]);
  }
  return parameters;
}

CUresult cu_launch_kept(const cu_driver *driver, CUstream stream, const cu_kept_launches *kept) {
  void *parameters[CU_MAX_KEPT_PARAMETERS];
  CUresult failure = CUDA_SUCCESS;
  for (size_t at = 0; at < kept->size; at += launch_at(kept, at)->size) {
    const kept_launch *launch = launch_at(kept, at);
    cu_launch_request request = {launch->function, .shared = launch->shared,
                                 .parameters = find_parameters(launch, parameters)};
    memcpy(request.grid, launch->grid, sizeof request.grid);
    memcpy(request.block, launch->block, sizeof request.block);
    CUresult result = cu_enqueue_launch(driver, stream, &request);
    if (failure == CUDA_SUCCESS) failure = result;
  }
  return failure;
}

static CUDA_KERNEL_NODE_PARAMS node_for(const kept_launch *launch, void **parameters) {
  const unsigned *grid = launch->grid, *block = launch->block;
  return (CUDA_KERNEL_NODE_PARAMS){.func = launch->function->handle,
                                   .gridDimX = grid[0],
                                   .gridDimY = grid[1],
                                   .gridDimZ = grid[2],
                                   .blockDimX = block[0],
                                   .blockDimY = block[1],
                                   .blockDimZ = block[2],
                                   .sharedMemBytes = launch->shared,
                                   .kernelParams = find_parameters(launch, parameters)};
}

static bool build(cu_chain *chain, const cu_driver *driver, const cu_kept_launches *kept) {
  if (driver->cuGraphCreate(&chain->graph, 0) != CUDA_SUCCESS) return false;
  void *parameters[CU_MAX_KEPT_PARAMETERS];
  CUgraphNode *node = chain->nodes;
  for (size_t at = 0; at < kept->size; at += launch_at(kept, at)->size, node++) {
    CUDA_KERNEL_NODE_PARAMS settings = node_for(launch_at(kept, at), parameters);
    if (driver->cuGraphAddKernelNode(node, chain->graph, at ? node - 1 : NULL, at ? 1 : 0,
                                     &settings) != CUDA_SUCCESS)
      return false;
  }
  return driver->cuGraphInstantiateWithFlags(&chain->executable, chain->graph, 0) == CUDA_SUCCESS;
}

/* A change applies to later launches of the graph only, so it may overlap an earlier one. The
   device runs a graph that was updated whole faster than one whose nodes were set one by one. */
static bool patch(cu_chain *chain, const cu_driver *driver, const cu_kept_launches *kept) {
  if (memcmp(kept->bytes, chain->launches, kept->size) == 0) return true;
  void *parameters[CU_MAX_KEPT_PARAMETERS];
  const CUgraphNode *node = chain->nodes;
  for (size_t at = 0; at < kept->size; at += launch_at(kept, at)->size, node++) {
    const kept_launch *launch = launch_at(kept, at);
    if (memcmp(launch, chain->launches + at, launch->size) == 0) continue;
    CUDA_KERNEL_NODE_PARAMS settings = node_for(launch, parameters);
    if (driver->cuGraphKernelNodeSetParams(*node, &settings) != CUDA_SUCCESS) return false;
  }
  CUgraphExecUpdateResultInfo outcome;
  return driver->cuGraphExecUpdate(chain->executable, chain->graph, &outcome) == CUDA_SUCCESS;
}

static uint64_t shape_of(const cu_kept_launches *kept) {
  uint64_t hash = 1;
  for (size_t at = 0; at < kept->size; at += launch_at(kept, at)->size) {
    const kept_launch *launch = launch_at(kept, at);
    hash = (hash ^ cu_shape_hash(launch->grid, launch->block, launch->shared)) * 0x9E3779B97F4A7C15;
  }
  return hash;
}

/* Where the graph for this shape is, or is to be built. */
static cu_chain **choose(cu_chains *chains, uint64_t shape) {
  for (size_t i = 0; i < chains->count; i++)
    if (chains->items[i]->shape == shape) return &chains->items[i];
  bool came_before = false;
  for (size_t i = 0; i < CU_MAX_SHAPES; i++) came_before |= chains->missed_shapes[i] == shape;
  size_t turn = chains->misses++;
  chains->missed_shapes[turn % CU_MAX_SHAPES] = shape;
  bool builds = !chains->count || (came_before && chains->count < CU_MAX_SHAPES);
  return &chains->items[builds ? chains->count : turn % chains->count];
}

bool cu_chains_launch(cu_chains *chains, const cu_driver *driver, CUstream stream,
                      const cu_kept_launches *kept) {
  uint64_t shape = shape_of(kept);
  cu_chain **place = choose(chains, shape), *chain = *place;
  if (!chain) {
    if (!(chain = *place = calloc(1, sizeof *chain + kept->size))) return false;
    chains->count++;
  }
  if (!(chain->executable ? patch : build)(chain, driver, kept)) {
    cu_chains_destroy(chains, driver);
    return false;
  }
  chain->shape = shape;
  memcpy(chain->launches, kept->bytes, kept->size);
  return driver->cuGraphLaunch(chain->executable, stream) == CUDA_SUCCESS;
}

void cu_chains_destroy(cu_chains *chains, const cu_driver *driver) {
  for (size_t i = 0; i < chains->count; i++) {
    cu_chain *chain = chains->items[i];
    if (chain->executable) driver->cuGraphExecDestroy(chain->executable);
    if (chain->graph) driver->cuGraphDestroy(chain->graph);
    free(chain);
  }
  *chains = (cu_chains){0};
}
