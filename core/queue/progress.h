/* Learning how far a stream has got, without waiting. Nothing here is called with the lock held. */
#ifndef CU_QUEUE_PROGRESS_H
#define CU_QUEUE_PROGRESS_H

#include "queue/stream.h"

/* Ends the current epoch. Once the driver has all that a batch held back, whatever is next recorded
   on the stream, or asked of it, covers the epoch returned. */
cu_epoch cu_stream_end_epoch(cu_stream *stream);
void cu_stream_note_finished(cu_stream *stream, cu_epoch epoch);
/* Whether any of its work is not yet known to be done. It does not ask the driver. */
bool cu_stream_has_work(const cu_stream *stream);
/* Rises whenever a stream is found to have got as far as its `unblocks`. */
uint64_t cu_progress_count(void);

/* Whether another library is recording a graph on it. Call it inside a visit. */
bool cu_stream_is_capturing(const cu_stream *stream);

/* Asks the driver whether the stream has reached that epoch. A failure counts as "not yet". */
bool cu_stream_poll(cu_stream *stream, cu_epoch epoch);
bool cu_stream_is_idle(cu_stream *stream);

/* An event of `stream` that covers at least the epoch *covered, which is then raised to the most it
   is known to cover. NULL with an error. */
CUevent cu_stream_event(cu_stream *stream, cu_epoch *covered);

#endif
