/* A module's source with one set of template instances: compiled for each target that it meets, and
   loaded on each device. */
#ifndef CU_LAUNCH_VARIANT_H
#define CU_LAUNCH_VARIANT_H

#include "compile/program.h"
#include "memory/block.h"

/* A kernel on one device, with the facts that launches check. */
typedef struct cu_binding {
  cu_function function;
  cu_device *device;
  /* What every launch uses besides its arguments: the code, and perhaps the variables. */
  cu_use uses[2];
  size_t use_count;
  int registers, max_threads, static_shared;
  unsigned required_cluster[3];
  atomic_int shared_allowed;   /* dynamic bytes that the driver has been told to allow */
  _Atomic uint64_t best_block; /* the latest answer, below the dynamic bytes that it was for */
  _Atomic uint64_t occupancy;  /* the same, below those bytes and the block's threads */
  struct cu_binding *next;
  size_t parameter_sizes[];
} cu_binding;

/* Code on one device. The blocks stand for its constants and its other variables, so that the queue
   orders their use, and the code is unloaded only when its last launch has finished. */
typedef struct cu_loaded {
  cu_device *device;
  CUmodule handle;
  cu_program *program;
  cu_block *constants, *variables;
  _Atomic(cu_binding *) bindings;
} cu_loaded;

typedef struct cu_variant {
  cu_object object;
  cu_recipe *recipe;
  char **instances;
  size_t instance_count;
  cu_target home;      /* the target of `program` */
  cu_program *program; /* the first build, which gives the names and signatures */
  _Atomic(cu_loaded *) loaded[CU_MAX_DEVICES];
} cu_variant;

/* Compiles for the recipe's own architecture, or else the current device's. `base` gives the other
   instances; it and `instance` may be NULL. */
cu_variant *cu_variant_new(cu_recipe *recipe, const cu_variant *base, const char *instance);
/* Both results last as long as the variant. */
cu_loaded *cu_variant_load(cu_variant *variant, cu_device *device);
cu_binding *cu_bind(cu_loaded *loaded, const char *name, const cu_signature *signature);

#endif
