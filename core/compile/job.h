/* One build, on its way from a recipe to an artifact. */
#ifndef CU_COMPILE_JOB_H
#define CU_COMPILE_JOB_H

#include "compile/artifact.h"
#include "compile/recipe.h"
#include "platform/toolkit.h"

typedef struct cu_compile_job {
  cu_arena arena;
  const cu_whole_recipe *whole;
  const cu_target *target;
  cu_arch arch; /* its number is 0 if no architecture is named, which only loaded code allows */
  cu_strings instances;
  const char *ending; /* source to add after the main input; may be NULL */
  const cu_toolkit *toolkit;
  bool with_lines; /* something will report faults or costs by source line */
  bool cacheable;
  cu_artifact artifact;
} cu_compile_job;

/* The code that came from one input. */
typedef struct cu_unit {
  cu_bytes ptx, cubin, lto; /* each is empty if there is none */
  cu_strings exports;
  bool needs_linking;
  bool launches; /* from the device, so it needs the device runtime */
} cu_unit;

/* Both add the input's debug information, and whatever else they learn, to the job's artifact. */
bool cu_compile_unit(cu_compile_job *job, size_t input, cu_unit *unit);
bool cu_load_unit(cu_compile_job *job, size_t input, cu_unit *unit);
/* cu_compile_unit for every input that is source, several at a time. */
bool cu_compile_sources(cu_compile_job *job, cu_unit *units);

/* Refuses a name that two units define. */
bool cu_check_exports(cu_compile_job *job, const cu_unit *units);
/* Makes the artifact's cubin from one unit for each input. */
bool cu_link_units(cu_compile_job *job, const cu_unit *units);

/* Whether the code calls the device runtime. */
bool cu_listing_launches(const cu_listing *listing);

/* cu_program_build, with `ending` added to the source. */
cu_program *cu_build_with_ending(const cu_recipe *recipe, const cu_target *target,
                                 const char *ending);

#endif
