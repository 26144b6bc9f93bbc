/* One source on its way through NVRTC. */
#ifndef CU_COMPILE_COMPILATION_H
#define CU_COMPILE_COMPILATION_H

#include "compile/job.h"
#include "compile/pass.h"

typedef struct cu_compilation {
  cu_compile_job *job;
  cu_arena *arena;
  const cu_compile_options *options;
  const cu_input *input;
  cu_nvrtc nvrtc, debug_nvrtc;
  cu_arch arch;
  cu_includes includes;
  const char *source;         /* with its includes rewritten */
  cu_strings implied_headers; /* that it turned out to need */
  bool relocatable;
  bool avoids_precompiled;
  bool minimal, avoids_minimal;
  size_t precompiled_length; /* of the passes' source */
  cu_pass code, debug;
} cu_compilation;

/* NVRTC's flags for each of the two passes. */
cu_strings cu_code_flags(cu_compilation *work);
cu_strings cu_debug_flags(cu_compilation *work);
/* The defines and forced includes that the options ask for, as source. */
const char *cu_option_lines(cu_compilation *work);

#endif
