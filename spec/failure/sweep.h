/* Runs a step again and again, with one more of its allocations or driver calls failing
   each time. */
#ifndef SPEC_FAILURE_SWEEP_H
#define SPEC_FAILURE_SWEEP_H

#include "injection.h"

/* The last is for slow steps. */
extern const failure_plan every_call, lasting, every_place;

/* The step must give an error that tells of the failure, or right results, and leak nothing. */
void fail_in_turn(bool (*step)(void), failure_plan plan);
bool tells_of_failure(const char *message);
/* Waits for the device, and lets go of what cu keeps for later calls. */
void settle(void);

#endif
