/* Reading NVRTC's log, and adding what the user can do about it. */
#ifndef CU_COMPILE_DIAGNOSTICS_H
#define CU_COMPILE_DIAGNOSTICS_H

#include "compile/job.h"

/* The header that NVRTC could not open, or NULL; *includer is the file that asked for it. */
const char *cu_log_missing_header(cu_arena *arena, const char *log, const char **includer);
/* Whether it complains of a device-side launch, or of a call to the device runtime. */
bool cu_log_wants_device_runtime(const char *log);
/* Whether it complains of clusters, or of an instruction that the architecture lacks. */
bool cu_log_wants_newer_arch(const char *log);
/* Whether a precompiled header could not be read or written. */
bool cu_log_faults_precompiled(const char *log);
/* The headers that nvcc would have included unasked, and that declare what the log misses. */
cu_strings cu_log_implied_headers(cu_arena *arena, const char *log);

/* Without the warnings that come of how cu compiles, rather than of what the user wrote. */
const char *cu_log_without_noise(cu_arena *arena, const char *log);

/* Raises the compile error for a failed input. */
bool cu_fail_compile(cu_compile_job *job, const cu_input *input, const char *log);

#endif
