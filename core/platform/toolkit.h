/* Finding NVIDIA's libraries and headers, without loading any. They are looked for in CUDA_HOME and
   CUDA_PATH, then NVIDIA's wheels, the conda prefix, and the system. */
#ifndef CU_PLATFORM_TOOLKIT_H
#define CU_PLATFORM_TOOLKIT_H

#include "platform/arena.h"

/* One NVRTC, with the headers and libraries of its own release. */
typedef struct cu_toolkit {
  int major, minor;
  const char *nvrtc, *builtins;
  const char *nvjitlink, *device_runtime; /* NULL if missing */
  cu_strings include_dirs;
} cu_toolkit;

static inline bool cu_toolkit_at_least(const cu_toolkit *toolkit, int major, int minor) {
  return toolkit->major != major ? toolkit->major > major : toolkit->minor >= minor;
}

/* Names a folder of Python packages, in which NVIDIA's wheels may be. Call it before compiling. */
CU_API bool cu_toolkit_add_site(const char *folder);

/* The first toolkit whose code a driver of that version runs; 0 stands for any driver. It lasts as
   long as the process. The error says what was tried and what to install. */
const cu_toolkit *cu_toolkit_find(int driver_version);
/* The one that was found last, or else cu_toolkit_find(0). */
const cu_toolkit *cu_toolkit_latest(void);
/* The search itself, over the given installation folders only. */
bool cu_toolkit_choose(cu_arena *arena, const cu_strings *roots, int driver_version,
                       cu_toolkit *toolkit);

/* dlopen of another of NVIDIA's libraries, such as "libnccl.so.2", from those same places or from
   wherever the system finds it. `wheel` is its folder among NVIDIA's wheels: "nccl". On failure the
   error says why, and then `advice`. */
void *cu_toolkit_open_library(const char *file, const char *wheel, const char *advice);

#endif
