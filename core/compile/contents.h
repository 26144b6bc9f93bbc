/* Working out a program's kernels and variables, from its code and its debug information. */
#ifndef CU_COMPILE_CONTENTS_H
#define CU_COMPILE_CONTENTS_H

#include "compile/artifact.h"
#include "compile/program.h"
#include "compile/types.h"

/* The rest of a program, which only this layer sees. */
typedef struct cu_whole_program {
  cu_program program;
  cu_arena arena;
  cu_table kernels_by_name; /* by every spelling of it, without spaces */
  cu_table types_by_name, variables_by_name;
} cu_whole_program;

/* Stands in `kernels_by_name` for a name that several kernels have. */
extern const cu_signature cu_overloaded;

/* `instances` are the names of the artifact's instance symbols. */
cu_program *cu_program_from_artifact(const cu_artifact *artifact, bool interprets,
                                     const cu_strings *instances);
/* A program without code. */
cu_program *cu_program_from_listing(const cu_listing *listing, const cu_debug_info *debug);

/* What the steps of that work share. */
typedef struct cu_survey {
  cu_whole_program *whole;
  cu_arena *arena, scratch;
  cu_listing listing;
  cu_type_maker types;
  cu_table functions, variables; /* DWARF's entries, by cu_stable_symbol */
  cu_table state;                /* the symbols of variables that anyone can change */
} cu_survey;

/* The symbol without the parts that differ from one compile to the next. */
const char *cu_stable_symbol(cu_arena *arena, const char *symbol);

/* Whether a variable is known by its symbol alone to be no user's, as thousands with CUB are. */
bool cu_is_systems_variable(const char *symbol);

void cu_survey_variables(cu_survey *survey);
void cu_survey_kernels(cu_survey *survey, bool has_device_runtime);
/* Finds which kernels reach `state`, and how they read textures of rank 1. */
bool cu_survey_reach(cu_survey *survey, const cu_artifact *artifact, bool listed_as_ptx);

#endif
