/* A follow-up costs the host as much as a small launch, so a run of followed work gets only one:
   before the next work of any other kind, or when cu_send_follow_up is called. */
#ifndef CU_QUEUE_FOLLOW_UP_H
#define CU_QUEUE_FOLLOW_UP_H

#include "queue/submit.h"

typedef enum cu_follow_up_state {
  CU_FOLLOW_UP_NONE,
  CU_FOLLOW_UP_DUE,
  CU_FOLLOW_UP_SENDING,
} cu_follow_up_state;

/* A process puts off one at the most. */
extern _Atomic cu_follow_up_state cu_follow_up_status;

/* The job has been queued. Its follow-up takes the place of the one that is put off. */
void cu_put_off_follow_up(cu_stream *stream, const cu_job *job);

#endif
