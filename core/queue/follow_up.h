/* A follow-up costs the host as much as a small launch, so a run of followed work gets only one:
   before the next work of any other kind, or when cu_send_follow_up is called. */
#ifndef CU_QUEUE_FOLLOW_UP_H
#define CU_QUEUE_FOLLOW_UP_H

#include "queue/submit.h"

/* The stream whose follow-up is put off, or NULL. A process has one at the most. */
extern _Atomic(cu_stream *) cu_stream_to_follow_up;

/* The job has been queued. Its follow-up takes the place of the one that is put off. */
CU_APART void cu_put_off_follow_up(cu_stream *stream, const cu_job *job);

#endif
