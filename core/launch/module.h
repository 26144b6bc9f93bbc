/* A module, and the kernels that have been asked of it. */
#ifndef CU_LAUNCH_MODULE_H
#define CU_LAUNCH_MODULE_H

#include <pthread.h>

#include "compile/table.h"
#include "launch/variant.h"

/* One kernel of a module. It lasts as long as the module. */
typedef struct cu_entry {
  cu_module *module;
  char *name;          /* as it was asked for */
  const char *symbol;  /* set if the module already had this instance under another spelling */
  char *declaration;   /* the `signature` option, or NULL */
  cu_program *program; /* holds `signature` */
  const cu_signature *signature;
  size_t parameter_bytes;
  bool uses_variables;
  /* A template instance that needs no variables has a variant to itself; NULL means
     the module's. */
  cu_variant *variant;
  _Atomic(cu_binding *) bindings[CU_MAX_DEVICES];
  struct cu_entry *next;
  struct cu_entry *namesake; /* an earlier one of the same name */
} cu_entry;

struct cu_module {
  cu_object object;
  cu_recipe *recipe;
  cu_program *program; /* the first build, which the module's facts describe */
  pthread_mutex_t lock;
  /* The variant whose variables every kernel sees. Until they are in use, an instance that needs
     them replaces it with a larger one. The earlier ones are kept, as another thread may be
     launching. */
  _Atomic(cu_variant *) variant;
  cu_variant **earlier_variants;
  size_t earlier_count, earlier_capacity;
  atomic_bool variables_in_use;
  cu_entry *entries;
  cu_table entries_by_name;
  cu_arena arena; /* of that table */
};

/* Takes over the hold on `recipe`, which may be NULL after a failure. `instance` may be NULL. */
cu_module *cu_module_new(cu_recipe *recipe, const char *instance);
/* Fixes the module's variant for good, and gives it. */
CU_COLD cu_variant *cu_module_use_variables(cu_module *module);

static inline bool cu_names_instance(const char *name) { return name && strchr(name, '<'); }

cu_entry *cu_module_entry(cu_module *module, const char *name, const char *declaration);
void cu_entry_free(cu_entry *entry);
/* Compiles and loads for the device if need be, which lets the script's other threads run. */
CU_COLD cu_binding *cu_entry_bind(cu_entry *entry, cu_device *device);
/* The same, before a launch, which may put the module's variables in use. */
cu_binding *cu_entry_bind_to_launch(cu_entry *entry, cu_device *device);

#endif
