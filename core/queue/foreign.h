/* Living beside other libraries, whose streams and graphs cu cannot see into. */
#ifndef CU_QUEUE_FOREIGN_H
#define CU_QUEUE_FOREIGN_H

#include "queue/order.h"

/* The later work of `stream` waits for all that is on `other` now, whoever queued it. */
bool cu_stream_follow(cu_stream *stream, cu_stream *other);
/* The later work of `stream` waits for whatever this use would, and counts as making it. */
bool cu_stream_claim(cu_stream *stream, cu_use use);

/* The graph that is being recorded on the stream holds these for as long as it can be replayed.
   Call it inside a visit. */
bool cu_foreign_graph_hold(cu_stream *stream, cu_uses uses);
/* Ends the holds of the graphs that are gone. It costs one load if there are none. */
void cu_release_foreign_graphs(void);

/* An object that work on any stream of the device may still be using. */
typedef struct cu_parked {
  const void *object; /* held */
  size_t size;
  struct cu_parked *next;
} cu_parked;

/* Once the whole device has next been waited for, releases the object and frees `parked`. Any
   thread may call it, at any time. */
void cu_park(cu_device *device, cu_parked *parked);
/* Waits for the whole device, other libraries' streams too, if more than `most` bytes
   are parked. */
bool cu_limit_parked(cu_device *device, size_t most);
/* Takes what is parked before such a wait, and releases it or parks it again afterwards. */
cu_parked *cu_take_parked(cu_device *device);
void cu_settle_parked(cu_device *device, cu_parked *parked, bool waited);

#endif
