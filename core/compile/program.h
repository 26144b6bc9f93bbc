/* Source to code: what the compile layer gives the rest of the core. It needs no driver. */
#ifndef CU_COMPILE_PROGRAM_H
#define CU_COMPILE_PROGRAM_H

#include "cu/module.h"
#include "platform/type.h"

/* A checked copy of everything that the user gave, with paths made absolute, so that it can be
   compiled again later for another device or with more template instances. Never changes, and
   keeps the headers that its builds have read. */
typedef struct cu_recipe {
  cu_object object;
  cu_bytes input;
  bool is_source; /* rather than PTX, a cubin or a fatbin */
  cu_compile_options options;
} cu_recipe;

cu_recipe *cu_recipe_from_source(cu_bytes source, const cu_compile_options *options);
cu_recipe *cu_recipe_from_file(const char *path, const cu_compile_options *options);
cu_recipe *cu_recipe_from_code(cu_bytes code, const cu_compile_options *options);

/* Whether the headers that it keeps are still as they are on disk. */
bool cu_recipe_is_current(const cu_recipe *recipe);

typedef struct cu_target {
  const char *arch;
  bool interprets;    /* the CPU device: it loads PTX with line information, and links it itself */
  int driver_version; /* 0 if no device is involved */
} cu_target;

typedef struct cu_parameter {
  const char *name;    /* "" if it has none */
  const cu_type *type; /* of exactly the size that the code takes */
} cu_parameter;

typedef struct cu_signature {
  const char *name;   /* in C++: "ns::scale<float, 4>" */
  const char *symbol; /* in the code */
  const char *text;   /* "saxpy(float a, const float *x, float *y, int n)" */
  /* False where loaded code lacks types; its parameters are then opaque, with only their sizes. */
  bool typed;
  /* False only if the code shows that it reaches no variable that a kernel or the host
     can write. */
  bool uses_variables;
  bool fetches_1d,
      samples_1d; /* it may call tex1Dfetch, and tex1D, which need different textures */
  const cu_parameter *parameters;
  size_t parameter_count;
} cu_signature;

typedef struct cu_variable {
  const char *name, *symbol;
  const cu_type *type;
  bool is_const;    /* the host may not write it */
  bool is_constant; /* kernels cannot write it: __constant__, or const */
} cu_variable;

/* Everything here lives as long as the program, which never changes. */
typedef struct cu_program {
  cu_object object;
  cu_bytes ptx, cubin;
  const void *image; /* what the target's cuModuleLoadDataEx takes */
  const char *log;
  bool cached;
  bool prints; /* some kernel may print, by printf or a failed assert */
  bool has_assert_record;
  bool writes_variables; /* it has variables that kernels can write, named in `variables` or not */
  const cu_signature *kernels; /* the user's only */
  size_t kernel_count;
  const cu_variable *variables;
  size_t variable_count;
} cu_program;

/* From the disk cache, or by compiling, meanwhile letting the script's other threads run. Each of
   `instances` is a kernel's C++ name, such as "scale<float, 4>", to instantiate as well. */
cu_program *cu_program_build(const cu_recipe *recipe, const cu_target *target,
                             const char *const *instances, size_t instance_count);

/* By C++ name, however it is spaced; by one of the build's `instances`; by name and parameter types
   for an overload; or by symbol. NULL asks for the only kernel. The error lists those
   that exist. */
const cu_signature *cu_program_kernel(const cu_program *program, const char *name);
const cu_variable *cu_program_variable(const cu_program *program, const char *name);

/* The type that `name` means at the end of the source. The caller holds it. */
const cu_type *cu_recipe_type(const cu_recipe *recipe, const cu_target *target, const char *name);

/* Types for an untyped kernel from a declaration ("float a, const float *x"), checked against the
   code's own sizes. The result is a program, without code, whose only kernel is that signature. */
cu_program *cu_program_declare(const cu_signature *untyped, const char *declaration,
                               const cu_target *target);

/* The lines of cu_info about NVRTC, the headers and the cache. */
void cu_describe_compiler(cu_text *text);

#endif
