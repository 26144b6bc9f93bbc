#include "compile/demangle.h"
#include "compile/job.h"
#include "compile/table.h"
#include "platform/nvjitlink.h"

typedef struct linker {
  cu_compile_job *job;
  cu_nvjitlink api;
  nvJitLinkHandle handle;
} linker;

/* Adds the log, with a C++ name after each quoted symbol. */
static void add_readable(cu_arena *arena, cu_text *out, const char *log) {
  for (const char *at; (at = strstr(log, "'_Z"));) {
    const char *end = strchrnul(at + 1, '\'');
    cu_demangled name = cu_demangle(arena, cu_arena_copy(arena, at + 1, (size_t)(end - at - 1)));
    cu_text_add(out, "%.*s'%s", (int)(at - log), log, name.name);
    if (name.parameter_text) cu_text_add(out, "(%s)", name.parameter_text);
    log = end;
  }
  cu_text_add(out, "%s", log);
}

static bool check(linker *in, nvJitLinkResult result, const char *what) {
  if (result == NVJITLINK_SUCCESS) return true;
  cu_arena *arena = &in->job->arena;
  size_t size = 0;
  if (in->handle) in->api.GetErrorLogSize(in->handle, &size);
  char *log = cu_arena_new(arena, size + 1, 1);
  if (!log) return false;
  if (size) in->api.GetErrorLog(in->handle, log);
  for (size = strlen(log); size && cu_is_space(log[size - 1]);) log[--size] = '\0';
  cu_text message = {0};
  add_readable(arena, &message, log);
  if (!size) cu_text_add(&message, "nvJitLink gave error %d", result);
  return cu_fail(CU_ERROR_COMPILE, "cannot link %s: %s", what, cu_arena_finish(arena, &message));
}

static bool add(linker *in, nvJitLinkInputType type, cu_bytes code, const char *name) {
  size_t size = code.size + (type == NVJITLINK_INPUT_PTX); /* with its NUL */
  return check(in, in->api.AddData(in->handle, type, code.data, size, name), name);
}

static bool add_unit(linker *in, const cu_input *input, const cu_unit *unit) {
  switch (input->format) {
  case CU_FORMAT_OBJECT: return add(in, NVJITLINK_INPUT_OBJECT, input->bytes, input->name);
  case CU_FORMAT_LIBRARY: return add(in, NVJITLINK_INPUT_LIBRARY, input->bytes, input->name);
  case CU_FORMAT_LTO: return add(in, NVJITLINK_INPUT_LTOIR, input->bytes, input->name);
  case CU_FORMAT_FATBIN: return add(in, NVJITLINK_INPUT_FATBIN, input->bytes, input->name);
  default: break;
  }
  if (unit->lto.size) return add(in, NVJITLINK_INPUT_LTOIR, unit->lto, input->name);
  if (unit->cubin.size) return add(in, NVJITLINK_INPUT_CUBIN, unit->cubin, input->name);
  return add(in, NVJITLINK_INPUT_PTX, unit->ptx, input->name);
}

static void depend_on(cu_compile_job *job, const char *path) {
  cu_dependency dependency = {path, false, cu_file_stamp(path)};
  CU_APPEND(&job->arena, job->artifact.dependencies, dependency);
}

static bool add_device_runtime(linker *in) {
  const cu_toolkit *toolkit = in->job->toolkit;
  if (!toolkit->device_runtime)
    return cu_fail(CU_ERROR_GENERAL,
                   "device-side launches need libcudadevrt.a, which is not installed with %s. Run: "
                   "pip install \"cuda-toolkit[cudart]==%d.%d.*\"",
                   toolkit->nvrtc, toolkit->major, toolkit->minor);
  depend_on(in->job, toolkit->device_runtime);
  cu_bytes library;
  return cu_read_file(&in->job->arena, toolkit->device_runtime, CU_MAX_CODE_BYTES, &library) &&
         add(in, NVJITLINK_INPUT_LIBRARY, library, "libcudadevrt.a");
}

static bool link_all(linker *in, const cu_unit *units) {
  cu_compile_job *job = in->job;
  const char *name = job->whole->inputs.items[0].name;
  bool launches = false;
  for (size_t i = 0; i < job->whole->inputs.count; i++) {
    if (!add_unit(in, &job->whole->inputs.items[i], &units[i])) return false;
    launches |= units[i].launches;
  }
  size_t size;
  if ((launches && !add_device_runtime(in)) || !check(in, in->api.Complete(in->handle), name) ||
      !check(in, in->api.GetLinkedCubinSize(in->handle, &size), name))
    return false;
  char *cubin = cu_arena_new(&job->arena, size + 1, 1);
  job->artifact.cubin = (cu_bytes){cubin, size};
  job->artifact.linked = true;
  return cubin && check(in, in->api.GetLinkedCubin(in->handle, cubin), name);
}

/* nvJitLink would only print its complaint, and then succeed or crash. */
bool cu_check_exports(cu_compile_job *job, const cu_unit *units) {
  cu_table definers = {0};
  for (size_t i = 0; i < job->whole->inputs.count; i++) {
    const cu_input *input = &job->whole->inputs.items[i];
    for (size_t e = 0; e < units[i].exports.count; e++) {
      const char *symbol = units[i].exports.items[e];
      const cu_input *earlier = cu_table_get(&definers, symbol);
      if (earlier)
        return cu_fail(CU_ERROR_COMPILE, "cannot link: %s is defined in both %s and %s",
                       cu_demangle(&job->arena, symbol).name, earlier->name, input->name);
      cu_table_set(&job->arena, &definers, symbol, input);
    }
  }
  return true;
}

/* With LTO it is nvJitLink that makes the code, and it does not know the flags that NVRTC had. */
static void add_lto_flags(cu_arena *arena, const cu_compile_options *options, cu_strings *flags) {
  static const struct {
    const char *for_nvrtc, *for_linker, *with_fast_math;
  } switches[] = {
      {"fmad", "fma", "true"},
      {"ftz", "ftz", "true"},
      {"prec-div", "prec-div", "false"},
      {"prec-sqrt", "prec-sqrt", "false"},
  };
  CU_APPEND(arena, *flags, "-lto");
  for (size_t i = 0; i < CU_COUNT(switches); i++) {
    const char *value = cu_flag_value(options, switches[i].for_nvrtc);
    if (!value && cu_flag_value(options, "use_fast_math")) value = switches[i].with_fast_math;
    if (value)
      CU_APPEND(arena, *flags,
                cu_arena_format(arena, "-%s=%d", switches[i].for_linker, !cu_same(value, "false")));
  }
  const char *registers = cu_flag_value(options, "maxrregcount");
  if (registers) CU_APPEND(arena, *flags, cu_arena_format(arena, "-maxrregcount=%s", registers));
}

bool cu_link_units(cu_compile_job *job, const cu_unit *units) {
  linker in = {.job = job};
  if (!cu_nvjitlink_load(job->toolkit, &in.api)) return false;
  depend_on(job, job->toolkit->nvjitlink);
  cu_arena *arena = &job->arena;
  cu_arch arch = job->arch;
  arch.is_virtual = false;
  cu_strings flags = {0};
  CU_APPEND(arena, flags, cu_arena_format(arena, "-arch=%s", cu_arch_name(arena, arch)));
  if (cu_toolkit_at_least(job->toolkit, 12, 9)) CU_APPEND(arena, flags, "-no-cache");
  if (job->whole->recipe.options.lto) add_lto_flags(arena, &job->whole->recipe.options, &flags);
  if (!cu_arena_check(arena)) return false;
  nvJitLinkResult created = in.api.Create(&in.handle, (uint32_t)flags.count, flags.items);
  bool linked = check(&in, created, flags.items[0]) && link_all(&in, units);
  if (in.handle) in.api.Destroy(&in.handle);
  return linked;
}
