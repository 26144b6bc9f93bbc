/* The rest of a recipe, which only this layer sees. */
#ifndef CU_COMPILE_RECIPE_H
#define CU_COMPILE_RECIPE_H

#include "compile/code.h"
#include "compile/digest.h"
#include "compile/program.h"
#include "compile/snapshot.h"

/* How the recipe's flags write every spelling of that option. */
#define CU_PRE_INCLUDE "--pre-include="

typedef struct cu_input {
  cu_format_kind format;
  cu_bytes bytes;     /* followed by a NUL; text is clean */
  const char *name;   /* what messages call it */
  const char *folder; /* of a linked file; otherwise NULL */
} cu_input;

typedef struct cu_whole_recipe {
  cu_recipe recipe;
  cu_arena arena;
  CU_LIST(cu_input) inputs; /* the main one, then what it is linked with */
  bool relocatable;         /* a flag asks for that */
  cu_digest digest;         /* of all of it but the architecture */
  cu_snapshot *snapshot;    /* the one part that builds add to */
} cu_whole_recipe;

static inline const cu_whole_recipe *cu_recipe_whole(const cu_recipe *recipe) {
  return (const cu_whole_recipe *)recipe;
}

/* The value of the last flag of that name, however it is spelled; "" if it has none, and NULL if no
   such flag is given. */
const char *cu_flag_value(const cu_compile_options *options, const char *name);

/* Checks and copies every option but `link` and `filename`. `first_folder` may be NULL. */
bool cu_copy_options(cu_whole_recipe *whole, const cu_compile_options *given,
                     const char *first_folder);

#endif
