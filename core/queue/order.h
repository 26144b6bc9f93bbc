/* Who must wait for whom: bookkeeping on marks and epochs, with no call to the driver.
   The caller holds the queue's lock, except where it says otherwise. */
#ifndef CU_QUEUE_ORDER_H
#define CU_QUEUE_ORDER_H

#include "queue/stream.h"

typedef struct cu_uses {
  const cu_use *items;
  size_t count;
} cu_uses;

/* Whether the stream's kernels can follow a pointer into the resource. */
bool cu_can_reach(const cu_stream *stream, const cu_resource *resource);

/* No work so far has a later epoch than this. */
cu_epoch cu_latest_epoch(void);
/* Starts the stream's next epoch, and returns one that covers all its work before that. */
cu_epoch cu_start_epoch(cu_stream *stream);

/* In these two, a NULL `stream` is the host. */

/* Whether these uses on `stream` must wait for any other stream. */
bool cu_must_wait(cu_stream *stream, cu_uses uses);
/* The epoch of `other` that they must wait for, or 0. */
cu_epoch cu_needed_epoch(const cu_stream *stream, const cu_stream *other, cu_uses uses);

/* Notes that the stream's current epoch has work with these uses. */
bool cu_note_uses(cu_stream *stream, cu_uses uses);
/* The same for a loop's usual case, in which each resource's only mark is of this epoch and already
   covers the use, so that there is nothing to wait for. False for any other case. */
bool cu_note_repeated_uses(cu_stream *stream, cu_uses uses);

/* These two take the lock themselves. */

/* Notes that the later work of `stream` runs after that epoch of `other`. */
bool cu_note_followed(cu_stream *stream, const cu_stream *other, cu_epoch epoch);
void cu_forget_followed(cu_stream *stream);

#endif
