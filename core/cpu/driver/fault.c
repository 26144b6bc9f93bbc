/* Faults, kept until they are taken. */
#include <stdlib.h>

#include "cpu/driver/state.h"

static _Thread_local char *refusal;
static _Thread_local CUcontext met_in; /* a wait may be for a context that is not current */

void cpu_fault_record(CUcontext context, CUresult fault, char *report) {
  if (context->fault) {
    free(report);
    return;
  }
  context->fault = fault;
  context->fault_report = report;
}

void cpu_refusal_record(char *report) {
  free(refusal);
  refusal = report;
}

CUresult cpu_fault_meet(CUcontext context) {
  if (context->fault) {
    cpu_refusal_record(NULL);
    met_in = context;
  }
  return context->fault;
}

/* A fault that no wait has returned yet is left for the wait that will. */
char *cpu_fault_take(void) {
  char *report = refusal;
  refusal = NULL;
  if (report || !met_in) return report;
  CPU_HOLD_LOCK();
  report = met_in->fault_report;
  met_in->fault = CUDA_SUCCESS;
  met_in->fault_report = NULL;
  met_in = NULL;
  return report;
}
