/* How the options of a compile reach NVRTC. */
#include "compile/compilation.h"
#include "compile/words.h"

/* NVRTC's built-in header must see these. It must not see the rest: it has names like T and x. */
static bool is_for_nvrtc(const char *macro) {
  return cu_starts_with(macro, "__") || cu_starts_with(macro, "CUDA_") || cu_same(macro, "NDEBUG");
}

/* Whether the user's own flags define __CUDACC_DEBUG__. */
static bool asks_for_debug(const cu_compile_options *options) {
  bool debug = false, optimised = false;
  for (size_t i = 0; i < options->flag_count; i++) {
    const char *name = options->flags[i] + strspn(options->flags[i], "-");
    debug |= cu_same(name, "G") || cu_same(name, "device-debug");
    optimised |= cu_starts_with(name, "dopt");
  }
  return debug && !optimised;
}

static void add_folder_flags(cu_arena *arena, cu_strings *flags, const cu_strings *folders) {
  for (size_t i = 0; i < folders->count; i++)
    CU_APPEND(arena, *flags, cu_arena_format(arena, "--include-path=%s", folders->items[i]));
}

static cu_strings common_flags(cu_compilation *work, cu_arch arch) {
  cu_arena *arena = work->arena;
  const cu_toolkit *toolkit = work->job->toolkit;
  cu_strings flags = {0};
  CU_APPEND(arena, flags, cu_arena_format(arena, "-arch=%s", cu_arch_name(arena, arch)));
  CU_APPEND(arena, flags, "-default-device");
  CU_APPEND(arena, flags, "-device-int128");
  CU_APPEND(arena, flags, "-modify-stack-limit=false");
  /* NVRTC's own cache would start the driver. */
  if (cu_toolkit_at_least(toolkit, 12, 9)) CU_APPEND(arena, flags, "-no-cache");
  if (work->minimal) CU_APPEND(arena, flags, "-minimal");
  if (work->relocatable && !work->job->whole->relocatable) CU_APPEND(arena, flags, "-rdc=true");
  if (work->includes.needs_folders) add_folder_flags(arena, &flags, &work->includes.user_folders);
  add_folder_flags(arena, &flags, &work->includes.system_folders);
  for (size_t i = 0; i < work->options->define_count; i++) {
    const cu_named_text *define = &work->options->defines[i];
    if (is_for_nvrtc(define->name))
      CU_APPEND(arena, flags, cu_arena_format(arena, "-D%s=%s", define->name, define->text.data));
  }
  return flags;
}

cu_strings cu_code_flags(cu_compilation *work) {
  cu_strings flags = common_flags(work, work->arch);
  if (work->code.gives_lto) CU_APPEND(work->arena, flags, "-dlto");
  if (work->job->with_lines && !asks_for_debug(work->options))
    CU_APPEND(work->arena, flags, "-lineinfo");
  for (size_t i = 0; i < work->options->flag_count; i++)
    if (!cu_starts_with(work->options->flags[i], CU_PRE_INCLUDE))
      CU_APPEND(work->arena, flags, work->options->flags[i]);
  return flags;
}

/* Only to PTX, since ptxas may refuse unoptimised code that it accepts when optimised. */
cu_strings cu_debug_flags(cu_compilation *work) {
  static const char *const left_out[] = {
      CU_PRE_INCLUDE, "-dopt", "--dopt", "-Ofc", "--Ofast", "-lineinfo", "--generate-line-info"};
  cu_arch arch = work->arch;
  arch.is_virtual = true;
  cu_strings flags = common_flags(work, arch);
  CU_APPEND(work->arena, flags, "-G");
  CU_APPEND(work->arena, flags, "-w");
  if (!asks_for_debug(work->options)) CU_APPEND(work->arena, flags, "-U__CUDACC_DEBUG__");
  for (size_t i = 0; i < work->options->flag_count; i++) {
    const char *flag = work->options->flags[i];
    if (!cu_starts_with_any(flag, left_out, CU_COUNT(left_out)))
      CU_APPEND(work->arena, flags, flag);
    else if (i + 1 < work->options->flag_count && *work->options->flags[i + 1] != '-')
      i++;
  }
  return flags;
}

const char *cu_option_lines(cu_compilation *work) {
  const cu_compile_options *options = work->options;
  cu_text text = {0};
  for (size_t i = 0; i < options->define_count; i++)
    if (!is_for_nvrtc(options->defines[i].name))
      cu_text_add(&text, "#define %s %s\n", options->defines[i].name,
                  options->defines[i].text.data);
  for (size_t i = 0; i < options->flag_count; i++)
    if (cu_starts_with(options->flags[i], CU_PRE_INCLUDE))
      cu_text_add(&text, "#include \"%s\"\n", options->flags[i] + strlen(CU_PRE_INCLUDE));
  return cu_includes_follow(&work->includes, cu_arena_finish(work->arena, &text), NULL);
}
