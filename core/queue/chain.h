/* Launches kept for later, and the driver's graphs that run such a sequence in one call. */
#ifndef CU_QUEUE_CHAIN_H
#define CU_QUEUE_CHAIN_H

#include "queue/queue.h"

enum {
  CU_MAX_CHAIN = 256,
  CU_MAX_SHAPES = 8,            /* a shape is the grids, blocks and shared memory of a chain */
  CU_MAX_KEPT_PARAMETERS = 128, /* of one launch */
  CU_MAX_KEPT_BYTES = 4096,     /* of one launch's parameters */
};

/* Two shapes that share a hash cost time, and nothing else. */
static inline uint64_t cu_shape_hash(const unsigned *grid, const unsigned *block, unsigned shared) {
  uint64_t hash = shared;
  for (int axis = 0; axis < 3; axis++)
    hash = hash * 1000003 + ((uint64_t)grid[axis] << 11 | block[axis]);
  return hash;
}

/* Copies of launches, one after another. It starts as {0}. */
typedef struct cu_kept_launches {
  unsigned char *bytes;
  size_t size, capacity;
} cu_kept_launches;

/* False, with no error, if it is too large or memory is short. */
bool cu_keep_launch(cu_kept_launches *kept, const cu_launch_request *launch);
/* Launches each in turn, and returns the first failure. */
CUresult cu_launch_kept(const cu_driver *driver, CUstream stream, const cu_kept_launches *kept);

/* The graphs for one sequence of kernels, each a row of nodes. New arguments cost the driver
   little, but a node with a new grid is built again, so each shape that keeps coming gets its own
   graph. It starts as {0}. */
typedef struct cu_chains {
  struct cu_chain *items[CU_MAX_SHAPES];
  uint64_t missed_shapes[CU_MAX_SHAPES]; /* the latest that no graph had */
  size_t count, misses;
} cu_chains;

/* Sends launches of that sequence as one graph. False if the driver refuses, and nothing ran. */
bool cu_chains_launch(cu_chains *chains, const cu_driver *driver, CUstream stream,
                      const cu_kept_launches *kept);
void cu_chains_destroy(cu_chains *chains, const cu_driver *driver);

#endif
