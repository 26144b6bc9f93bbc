/* Compiling and loading. A module works on every device: it is compiled for the current one at
   once, and for another architecture when it is first used there. */
#ifndef CU_MODULE_H
#define CU_MODULE_H

#include "cu/object.h"

typedef struct cu_bytes {
  const char *data;
  size_t size;
} cu_bytes;

typedef struct cu_named_text {
  const char *name;
  cu_bytes text;
} cu_named_text;

/* Zero is the default of every member; NULL stands for all the defaults. */
typedef struct cu_compile_options {
  const cu_named_text *defines;
  size_t define_count;
  const cu_named_text *headers; /* in memory, found before any file */
  size_t header_count;
  const char *const *include_dirs;
  size_t include_dir_count;
  const char *const *flags; /* NVRTC's own */
  size_t flag_count;
  /* Each is CUDA source, PTX, compiled code, or the path of a file of one of those or of
     a library. */
  const cu_bytes *link;
  size_t link_count;
  bool lto;
  const char *arch;     /* such as "sm_90"; compiling for it needs no GPU */
  const char *filename; /* what messages call the source */
} cu_compile_options;

CU_API cu_module *cu_compile(cu_bytes source, const cu_compile_options *options);
/* A file of CUDA source, whose folder joins the include path; or PTX, a cubin or a fatbin. */
CU_API cu_module *cu_load(const char *path, const cu_compile_options *options);
/* PTX, a cubin or a fatbin. */
CU_API cu_module *cu_load_bytes(cu_bytes code, const cu_compile_options *options);

/* By its C++ name: "saxpy", "ns::step", "scale<float, 4>", or "f(float *)" for an overload. NULL
   asks for the module's only kernel. Loaded code that lacks types takes them from `signature`, such
   as "float a, const float *x"; otherwise that is NULL. */
CU_API cu_kernel *cu_module_kernel(cu_module *module, const char *name, const char *signature);
/* An array over a __device__ or __constant__ variable, on the current device. */
CU_API cu_array *cu_module_variable(cu_module *module, const char *name);
/* A struct's type, usable as a dtype. */
CU_API const cu_type *cu_module_type(cu_module *module, const char *name);

/* The strings and bytes below last as long as the module. */

/* The kernels' names in turn, then NULL. */
CU_API const char *cu_module_kernel_name(cu_module *module, size_t index);
/* The compiler's warnings. */
CU_API const char *cu_module_log(cu_module *module);
/* Empty where the module has none. */
CU_API cu_bytes cu_module_ptx(cu_module *module);
CU_API cu_bytes cu_module_cubin(cu_module *module);
/* Whether it came from the disk cache. */
CU_API bool cu_module_cached(cu_module *module);

#endif
