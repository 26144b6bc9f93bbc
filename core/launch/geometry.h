/* The shape of a launch: grids, blocks, clusters and shared memory, within the device's limits. */
#ifndef CU_LAUNCH_GEOMETRY_H
#define CU_LAUNCH_GEOMETRY_H

#include "launch/kernel.h"

/* An integer or a sequence of 1 to 3, each from `least` up. `what` names it in a refusal. */
bool cu_read_extent(const cu_value *value, const char *what, int64_t least, cu_extent *extent);

/* A grid and block of at least `count` threads along each axis. */
bool cu_cover(cu_binding *binding, const cu_launch_settings *settings, const cu_extent *count,
              cu_extent *grid, cu_extent *block);
/* Fills in all of the request but its parameters, or gives the request and the limit that it
   passes. */
bool cu_shape_launch(cu_binding *binding, const cu_launch_settings *settings, const cu_extent *grid,
                     const cu_extent *block, cu_launch_request *request);

/* Both give -1 on failure. */
int cu_best_block(cu_binding *binding, int64_t shared);
int cu_occupancy(cu_binding *binding, const cu_extent *block, int64_t shared);

#endif
