/* The compiler's part of cu.info(). */
#include <inttypes.h>

#include "compile/cache.h"
#include "compile/program.h"
#include "platform/toolkit.h"

static void describe_toolkit(cu_text *text, const cu_toolkit *toolkit) {
  cu_text_add(text, "NVRTC: %d.%d, %s\nheaders:", toolkit->major, toolkit->minor, toolkit->nvrtc);
  for (size_t i = 0; i < toolkit->include_dirs.count; i++)
    cu_text_add(text, "%s %s", i ? "," : "", toolkit->include_dirs.items[i]);
  cu_text_add(text, "%s\nnvJitLink: %s\ndevice runtime: %s\n",
              toolkit->include_dirs.count ? "" : " not found",
              toolkit->nvjitlink ? toolkit->nvjitlink : "not found",
              toolkit->device_runtime ? toolkit->device_runtime : "not found");
}

void cu_describe_compiler(cu_text *text) {
  const cu_toolkit *toolkit = cu_toolkit_latest();
  if (toolkit)
    describe_toolkit(text, toolkit);
  else
    cu_text_add(text, "NVRTC: %s\n", cu_error_detail());
  cu_arena arena = {0};
  cu_cache cache;
  if (!cu_cache_open(&arena, &cache))
    cu_text_add(text, "cache: %s\n", cu_error_detail());
  else if (cache.folder)
    cu_text_add(text, "cache: %s, up to %" PRIu64 " bytes\n", cache.folder, cache.limit);
  else
    cu_text_add(text, "cache: off\n");
  cu_arena_free(&arena);
}
