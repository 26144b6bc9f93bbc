/* NCCL waits for a lost rank for ever, and the driver's calls block behind it. So a thread watches:
   when a collective fails or is late, it makes the device unusable, which every wait reports, and
   aborts NCCL's work, which frees whatever was blocked. */
#ifndef CU_OPS_WORLD_WATCHDOG_H
#define CU_OPS_WORLD_WATCHDOG_H

#include "ops/world/world.h"

/* It also sees the world's work through when the process exits. */
bool cu_watchdog_start(cu_world *world);
/* A cu_follow_up: the stream has to get this far within the timeout. */
void cu_watchdog_expect(const cu_driver *driver, CUstream stream);

/* These two end the world, since its ranks are no longer in step. They leave the latest error. */
void cu_world_lose(cu_world *world, const char *cause);
void cu_world_time_out(cu_world *world);

#endif
