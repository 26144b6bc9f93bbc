/* Reading compiled code: PTX, cubins and fatbins. Each reader takes any bytes, and refuses what is
   damaged. Results live in the arena, and may point into the code. */
#ifndef CU_COMPILE_CODE_H
#define CU_COMPILE_CODE_H

#include "compile/arch.h"
#include "cu/module.h"

enum { CU_MAX_KERNEL_PARAMETERS = 32768 };

typedef enum cu_format_kind {
  CU_FORMAT_SOURCE, /* anything that is none of the others */
  CU_FORMAT_PTX,
  CU_FORMAT_CUBIN,
  CU_FORMAT_FATBIN,
  CU_FORMAT_OBJECT,  /* the host's, holding device code */
  CU_FORMAT_LIBRARY, /* an archive of those */
  CU_FORMAT_LTO,
} cu_format_kind;

cu_format_kind cu_format_of(cu_bytes bytes);

typedef struct cu_listed_kernel {
  const char *symbol;
  CU_LIST(size_t) parameter_sizes;
} cu_listed_kernel;

typedef struct cu_listed_variable {
  const char *symbol;
  size_t size;
  bool in_constant_memory;
} cu_listed_variable;

/* A function's body or a variable's initial value, in PTX. */
typedef struct cu_definition {
  const char *symbol;
  cu_bytes text;
} cu_definition;

/* What a piece of code holds, as far as it says without debug information. */
typedef struct cu_listing {
  cu_arch arch;
  bool relocatable; /* a cubin that has yet to be linked */
  CU_LIST(cu_listed_kernel) kernels;
  CU_LIST(cu_listed_variable) variables;
  cu_strings imports; /* the functions that it calls and does not define */
  cu_strings exports; /* what it defines for other code, and no other may define */
  CU_LIST(cu_definition) definitions;
} cu_listing;

/* DWARF's sections; empty where the code has none. */
typedef struct cu_debug_info {
  cu_bytes entries, abbreviations, strings;
} cu_debug_info;

/* `ptx` ends with a NUL. It may be several files, one after another. `debug` may be NULL. */
bool cu_read_ptx(cu_arena *arena, const char *ptx, cu_listing *listing, cu_debug_info *debug);
bool cu_read_cubin(cu_arena *arena, cu_bytes cubin, cu_listing *listing, cu_debug_info *debug);

/* The fatbin's best cubin and best PTX for `device`, or its newest where that is NULL. One that it
   lacks is left empty. `contents` names all that it holds, for messages. */
bool cu_read_fatbin(cu_arena *arena, cu_bytes fatbin, const cu_arch *device, cu_bytes *cubin,
                    cu_bytes *ptx, const char **contents);

/* Finds the fatbin in an object that nvcc -dc made. */
bool cu_read_object(cu_bytes object, cu_bytes *fatbin);
bool cu_check_library(cu_bytes library);

#endif
