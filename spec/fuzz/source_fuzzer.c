/* The text as source whose includes are followed, as its own headers, and as NVRTC's log. */
#include "checks.h"
#include "compile/diagnostics.h"
#include "compile/includes.h"
#include "compile/precompiled.h"
#include "compile/source_text.h"

static void follow_includes(cu_arena *arena, const char *text) {
  /* An absolute path would lead to whatever files this machine has. */
  if (strstr(text, "\"/") || strstr(text, "</")) return;
  cu_named_text headers[] = {{"a.h", cu_bytes_of(text)}, {"b/c.h", cu_bytes_of(text)}};
  cu_compile_options options = {.headers = headers, .header_count = CU_COUNT(headers)};
  cu_includes includes;
  cu_snapshot snapshot;
  cu_snapshot_start(&snapshot);
  cu_includes_start(&includes, arena, &options, &(cu_toolkit){0}, &snapshot);
  cu_precompilable_length(cu_includes_follow(&includes, text, NULL));
  cu_snapshot_free(&snapshot);
}

static void read_as_log(cu_arena *arena, const char *log) {
  const char *includer;
  cu_log_without_noise(arena, log);
  cu_log_missing_header(arena, log, &includer);
  cu_log_implied_headers(arena, log);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  cu_arena arena = {0};
  const char *text = cu_clean_source(&arena, (cu_bytes){(const char *)data, size}, "source");
  if (text) {
    text = cu_arena_format(&arena, "%s", text); /* with no spare room to hide a read past it */
    follow_includes(&arena, text);
    read_as_log(&arena, text);
  }
  cu_arena_free(&arena);
  return 0;
}
