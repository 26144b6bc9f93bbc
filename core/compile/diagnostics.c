#include "compile/diagnostics.h"

#include "compile/standard_headers.h"

/* The text from `at` to the next quote. */
static const char *quoted_name(cu_arena *arena, const char *at) {
  return cu_arena_copy(arena, at, strcspn(at, "\"\n"));
}

const char *cu_log_missing_header(cu_arena *arena, const char *log, const char **includer) {
  static const char *const phrases[] = {"): catastrophic error: cannot open source file \"",
                                        "): catastrophic error: could not open source file \""};
  for (size_t i = 0; i < CU_COUNT(phrases); i++) {
    const char *at = strstr(log, phrases[i]), *line = at, *number = at;
    if (!at) continue;
    while (line > log && line[-1] != '\n') line--;
    while (number > line && *number != '(') number--;
    *includer = cu_arena_copy(arena, line, (size_t)(number - line));
    return quoted_name(arena, at + strlen(phrases[i]));
  }
  return NULL;
}

bool cu_log_wants_device_runtime(const char *log) {
  return strstr(log, "device-side kernel launch") || strstr(log, "identifier \"cuda") ||
         strstr(log, "requires separate compilation") || strstr(log, "extern function 'cuda") ||
         strstr(log, "extern function '__cuda");
}

bool cu_log_faults_precompiled(const char *log) {
  return strstr(log, "precompiled header") || strstr(log, "PCH file") || strstr(log, "header.pch");
}

static void add_implied(cu_arena *arena, cu_strings *headers, const char *log, const char *phrase,
                        bool in_namespace_std) {
  for (const char *at = log; (at = strstr(at, phrase));) {
    at += strlen(phrase);
    const char *header = cu_implied_header(arena, quoted_name(arena, at), in_namespace_std);
    if (header) CU_APPEND(arena, *headers, header);
  }
}

cu_strings cu_log_implied_headers(cu_arena *arena, const char *log) {
  cu_strings headers = {0};
  add_implied(arena, &headers, log, "error: identifier \"", false);
  add_implied(arena, &headers, log, "namespace \"std\" has no member \"", true);
  return headers;
}

/* libcu++ defines again, to the same values, the macros of a stand-in that came before it. */
static bool redefines_standard_macro(cu_arena *arena, const char *line) {
  const char *earlier = strstr(line, "warning #47-D") ? strstr(line, "(declared at line ") : NULL;
  const char *file = earlier ? strstr(earlier, " of ") : NULL;
  if (!file) return false;
  file += strlen(" of ");
  return cu_stand_in(arena, cu_arena_copy(arena, file, strcspn(file, ")")));
}

static bool is_noise(cu_arena *arena, const char *line) {
  return redefines_standard_macro(arena, line) || strstr(line, "warning #20283-D") ||
         cu_starts_with(line, "Remark: The warnings can be suppressed");
}

/* A message is a line, and the blank or indented ones after it. */
const char *cu_log_without_noise(cu_arena *arena, const char *log) {
  cu_text kept = {0};
  for (bool keeps = true; *log;) {
    size_t length = strcspn(log, "\n");
    length += log[length] == '\n';
    if (!cu_is_space(*log)) keeps = !is_noise(arena, cu_arena_copy(arena, log, length));
    if (keeps) cu_text_add_bytes(&kept, log, length);
    log += length;
  }
  return cu_arena_finish(arena, &kept);
}

static bool has_main(const char *source) {
  for (const char *at = source; (at = cu_find_word(at, "main")); at += strlen("main"))
    if (*cu_skip_blanks(at + strlen("main")) == '(') return true;
  return false;
}

static bool is_toolkit_header(const char *name) {
  static const char *const starts[] = {"cub/", "cuda/",  "cuda_", "cuda.h",    "thrust/",
                                       "nv/",  "curand", "crt/",  "cuComplex", "cooperative_groups",
                                       "mma.h"};
  return cu_starts_with_any(name, starts, CU_COUNT(starts));
}

static bool is_host_header(const char *name) {
  static const char *const names[] = {"iostream", "fstream", "sstream", "vector",  "string",
                                      "chrono",   "random",  "memory",  "map",     "thread",
                                      "time.h",   "ctime",   "iomanip", "unistd.h"};
  for (size_t i = 0; i < CU_COUNT(names); i++)
    if (cu_same(name, names[i])) return true;
  return false;
}

static void advise_on_header(const cu_compile_job *job, const char *name, cu_text *out) {
  const cu_compile_options *options = &job->whole->recipe.options;
  const cu_toolkit *toolkit = job->toolkit;
  cu_text_add(out, "\n%s is not in the option headers, nor in any of these folders:", name);
  for (size_t i = 0; i < options->include_dir_count; i++)
    cu_text_add(out, "\n  %s", options->include_dirs[i]);
  for (size_t i = 0; i < toolkit->include_dirs.count; i++)
    cu_text_add(out, "\n  %s", toolkit->include_dirs.items[i]);
  if (is_toolkit_header(name))
    cu_text_add(out,
                "\nThe toolkit's headers must match %s. Run: pip install "
                "\"cuda-toolkit[cudart,cccl,curand,%s]==%d.%d.*\"",
                toolkit->nvrtc, toolkit->major > 12 ? "crt" : "nvcc", toolkit->major,
                toolkit->minor);
  else
    cu_text_add(out, "\nAdd its folder to the option include_dirs.");
}

static bool lacks_instruction(const char *log) {
  return strstr(log, "requires .target sm_") || strstr(log, "not supported on .target");
}

bool cu_log_wants_newer_arch(const char *log) {
  return lacks_instruction(log) || strstr(log, "__cluster") || strstr(log, "\"this_cluster\"") ||
         strstr(log, "\"cluster_group\"");
}

static void advise(cu_compile_job *job, const cu_input *input, const char *log, cu_text *out) {
  const char *includer, *missing = cu_log_missing_header(&job->arena, log, &includer);
  bool host_header = missing && is_host_header(missing);
  if (missing && !host_header)
    advise_on_header(job, missing, out);
  else if (host_header || has_main(input->bytes.data) || strstr(log, "as a __host__ function"))
    cu_text_add(out, "\ncu compiles device code only, and the script does the host's work. Remove "
                     "main(), other host code and the headers that only they need, or put them "
                     "between #ifndef __CUDACC_RTC__ and #endif.");
  else if (strstr(log, "cudaDeviceSynchronize"))
    cu_text_add(out, "\nA kernel cannot wait for the kernels that it launches. Move what follows "
                     "the wait into a kernel of its own, and launch that to run after them:\n"
                     "  after<<<grid, block, 0, cudaStreamTailLaunch>>>(arguments);");
  else if (job->target->interprets && lacks_instruction(log))
    cu_text_add(out,
                "\nThe CPU device takes source for sm_90a at the newest. To run the rest here, "
                "put that part under #if __CUDA_ARCH__ > 900.");
  else if (strstr(log, "Unresolved extern"))
    cu_text_add(out, "\nDefine it in this source, or name the code that does in the option link.");
  if (!strstr(log, "__nv_name_map")) return;
  cu_text_add(out, "\nThe template instances that were asked for:");
  for (size_t i = 0; i < job->instances.count; i++)
    cu_text_add(out, "\n  %s", job->instances.items[i]);
}

bool cu_fail_compile(cu_compile_job *job, const cu_input *input, const char *log) {
  size_t length = strlen(log);
  while (length && cu_is_space(log[length - 1])) length--;
  cu_text message = {0};
  cu_text_add_bytes(&message, log, length);
  advise(job, input, log, &message);
  const char *text = cu_arena_finish(&job->arena, &message);
  return cu_arena_check(&job->arena) && cu_fail(CU_ERROR_COMPILE, "%s", text);
}
