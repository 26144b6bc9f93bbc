/* Compiles one source. NVRTC runs twice at once: for the code, and with -G for the debug
   information that signatures are read from. Where its log shows that the source needs something
   that cu can supply, it runs again with that. */
#include "compile/compilation.h"
#include "compile/diagnostics.h"
#include "compile/precompiled.h"
#include "compile/probe.h"
#include "compile/source_text.h"

/* Each header that only NVRTC can name costs one attempt. */
enum { MAX_ATTEMPTS = 64, MAX_PROBES = 4 };
/* A source that reaches so many of the toolkit's headers spends most of its time on them. */
enum { HEAVY_FILE_COUNT = 100 };
/* So many compiles at once spend most of their time waiting for NVRTC's one parser. */
enum { CROWD = 4 };

static atomic_int under_way;

/* A GPU that is newer than NVRTC gets PTX for the newest architecture that NVRTC knows. */
static bool choose_arch(cu_compilation *work) {
  const cu_compile_job *job = work->job;
  int count = 0, newest = 0;
  work->nvrtc.GetNumSupportedArchs(&count);
  int *known = cu_arena_new(work->arena, (size_t)count + 1, sizeof *known);
  if (!known) return false;
  work->nvrtc.GetSupportedArchs(known);
  for (int i = 0; i < count; i++)
    if (known[i] <= job->arch.number && known[i] > newest) newest = known[i];
  work->arch = job->arch;
  if (newest == job->arch.number) return true;
  work->arch = (cu_arch){.number = newest, .is_virtual = true};
  if (newest && job->target->driver_version && !job->arch.suffix) return true;
  cu_text names = {0};
  for (int i = 0; i < count; i++) cu_text_add(&names, "%ssm_%d", i ? ", " : "", known[i]);
  return cu_fail(CU_ERROR_COMPILE, "NVRTC %d.%d (%s) cannot compile for %s, only for %s%s",
                 job->toolkit->major, job->toolkit->minor, job->toolkit->nvrtc, job->target->arch,
                 cu_arena_finish(work->arena, &names),
                 newest ? "" : ". For an older GPU, set CUDA_HOME to a CUDA 12 toolkit");
}

/* What comes before the source. cu's headers are first, out of reach of the user's macros. */
static const char *prelude(cu_compilation *work) {
  const char *from_options = cu_option_lines(work);
  cu_text text = {0};
  if (work->includes.uses_assert) cu_text_add(&text, "#include <cu/compile/standard/assert.h>\n");
  for (size_t i = 0; i < work->implied_headers.count; i++)
    cu_text_add(&text, "#include <cu/compile/standard/%s>\n", work->implied_headers.items[i]);
  const char *own = cu_includes_follow(&work->includes, cu_arena_finish(work->arena, &text), NULL);
  return cu_arena_format(work->arena, "%s%s", own, from_options);
}

static bool is_heavy(const cu_compilation *work) {
  return work->includes.toolkit_file_count >= HEAVY_FILE_COUNT;
}

static bool may_precompile(const cu_compilation *work, const char *before_source) {
  const cu_toolkit *toolkit = work->job->toolkit;
  const cu_includes *includes = &work->includes;
  return cu_toolkit_at_least(toolkit, 12, 8) && is_heavy(work) && !work->avoids_precompiled &&
         !includes->toolkit_includes_user && !includes->needs_folders &&
         !strstr(before_source, CU_MADE_UP_FOLDER);
}

/* A precompiled header cannot follow a #line, so the lines for it move ahead of that. */
static const char *whole_source(cu_compilation *work) {
  const char *before = prelude(work), *source = work->source;
  size_t moved = may_precompile(work, before) ? cu_precompilable_length(source) : 0;
  cu_text text = {0};
  cu_text_add(&text, "%s%.*s%s", before, (int)moved, source, moved ? "#pragma nv_hdrstop\n" : "");
  work->precompiled_length = moved ? text.length : 0;
  cu_add_line_marker(&text, work->input->name);
  for (size_t i = 0; i < moved; i++)
    if (source[i] == '\n') cu_text_add(&text, "\n");
  cu_text_add(&text, "%s", source + moved);
  return cu_arena_finish(work->arena, &text);
}

static void begin_precompiled(cu_compilation *work, cu_pass *pass, cu_precompiled *use) {
  *use = (cu_precompiled){.file = -1};
  if (!work->precompiled_length || work->arena->failed) return;
  cu_digest key = work->includes.toolkit_state;
  cu_digest_add(&key, pass->source, work->precompiled_length);
  cu_digest_add_string(&key, work->job->toolkit->nvrtc);
  cu_digest_add_string(&key, cu_absolute_path(work->arena, "")); /* NVRTC insists on the same */
  for (size_t i = 0; i < pass->flags.count; i++) cu_digest_add_string(&key, pass->flags.items[i]);
  cu_precompiled_begin(work->arena, key, use, &pass->flags);
}

/* Runs the debug pass, and the code's unless only a probe is wanted. */
static bool run_passes(cu_compilation *work, bool with_code) {
  cu_precompiled for_code = {.file = -1}, for_debug;
  work->code.flags = cu_code_flags(work);
  work->debug.flags = cu_debug_flags(work);
  if (with_code) begin_precompiled(work, &work->code, &for_code);
  begin_precompiled(work, &work->debug, &for_debug);
  bool ran =
      cu_arena_check(work->arena) && cu_run_passes(with_code ? &work->code : NULL, &work->debug);
  bool served = !ran || !(cu_log_faults_precompiled(work->code.log) ||
                          cu_log_faults_precompiled(work->debug.log));
  cu_precompiled_end(&for_code, served);
  cu_precompiled_end(&for_debug, served);
  work->avoids_precompiled |= !served;
  return ran;
}

static bool may_use_runtime(const char *text) {
  static const char *const signs[] = {"cuda", "CUDART", "<<<", "tex1D", "tex2D", "tex3D", "surf"};
  for (size_t i = 0; i < CU_COUNT(signs); i++)
    if (strstr(text, signs[i])) return true;
  return false;
}

/* A small compile spends a quarter of its time on NVRTC's declarations of textures and the runtime
   API, which -minimal leaves out. A source that needs them after all fails, and is tried again. */
static bool may_be_minimal(const cu_compilation *work) {
  const cu_toolkit *toolkit = work->job->toolkit;
  const cu_includes *includes = &work->includes;
  if (!cu_toolkit_at_least(toolkit, 12, 4) || work->avoids_minimal ||
      includes->toolkit_file_count || includes->needs_folders)
    return false;
  for (size_t i = 0; i < includes->texts.count; i++)
    if (may_use_runtime(includes->texts.items[i])) return false;
  return !may_use_runtime(work->code.source);
}

static bool attempt(cu_compilation *work) {
  work->code.source = work->debug.source = whole_source(work);
  work->minimal = may_be_minimal(work);
  if (is_heavy(work) || under_way >= CROWD)
    cu_nvrtc_load_twin(work->job->toolkit, &work->debug_nvrtc);
  if (!run_passes(work, true)) return false;
  if (!work->precompiled_length) return true;
  /* A message about the lines that were moved would name the wrong place. */
  const char *log = cu_log_without_noise(work->arena, work->code.log);
  work->avoids_precompiled |=
      strstr(log, cu_arena_format(work->arena, "%s(", work->code.name)) != NULL;
  return !work->avoids_precompiled || attempt(work);
}

static bool add_implied_headers(cu_compilation *work, const char *log) {
  cu_strings wanted = cu_log_implied_headers(work->arena, log), *added = &work->implied_headers;
  size_t count_before = added->count;
  for (size_t i = 0; i < wanted.count; i++) {
    size_t known = 0;
    while (known < added->count && added->items[known] != wanted.items[i]) known++;
    if (known == added->count) CU_APPEND(work->arena, *added, wanted.items[i]);
  }
  return added->count > count_before;
}

/* The CPU device then refuses only the kernels that use what it lacks. */
static bool raise_interpreted_arch(cu_compilation *work, const char *log) {
  static const cu_arch with_clusters = {.number = 90, .suffix = 'a'};
  bool raises = work->job->target->interprets && work->arch.number < with_clusters.number &&
                cu_log_wants_newer_arch(log);
  if (raises) work->arch = with_clusters;
  return raises;
}

/* Whether the log asks for anything that another attempt can have. */
static bool remedy(cu_compilation *work, const char *log) {
  const char *includer, *missing = cu_log_missing_header(work->arena, log, &includer);
  if (missing) {
    bool in_source = cu_same(includer, work->input->name);
    const char *folder = in_source ? work->input->folder : cu_folder_of(work->arena, includer);
    return cu_includes_add_missed(&work->includes, missing, folder);
  }
  if (raise_interpreted_arch(work, log)) return true;
  bool becomes_relocatable = !work->relocatable && cu_log_wants_device_runtime(log);
  work->relocatable |= becomes_relocatable;
  return add_implied_headers(work, log) || becomes_relocatable;
}

static const char *log_for_user(cu_compilation *work) {
  const char *log = cu_log_without_noise(work->arena, work->code.log);
  if (!*log && work->code.result) log = work->nvrtc.GetErrorString(work->code.result);
  log = cu_replace_all(work->arena, log, cu_arena_format(work->arena, "%s(", work->code.name),
                       "defines(");
  log = cu_replace_all(work->arena, log, "\": Not a directory", "\"");
  return cu_replace_all(work->arena, log, work->code.name, work->input->name);
}

static bool compile(cu_compilation *work) {
  for (int attempts = 1;; attempts++) {
    if (!attempt(work)) return false;
    if (work->code.result == NVRTC_SUCCESS) return true;
    work->avoids_minimal = true;
    if (!remedy(work, work->code.log) && !work->minimal)
      return cu_fail_compile(work->job, work->input, log_for_user(work));
    if (attempts == MAX_ATTEMPTS)
      return cu_fail(CU_ERROR_COMPILE, "%s includes more than %d headers by way of macros",
                     work->input->name, MAX_ATTEMPTS - 1);
  }
}

/* Reads the debug pass's results, and repeats it while a probe may complete more structs. */
static bool read_debug_info(cu_compilation *work, cu_unit *unit) {
  cu_debug_info debug = {0};
  const char *latest_probe = "";
  for (int probes = 0; work->debug.result == NVRTC_SUCCESS; probes++) {
    cu_listing listing;
    if (!cu_read_ptx(work->arena, work->debug.ptx.data, &listing, &debug)) return false;
    if (!probes) {
      unit->exports = listing.exports;
      unit->launches = cu_listing_launches(&listing);
    }
    const char *probe = cu_probe_source(work->arena, &listing, &debug, probes);
    if (!probe) return false;
    if (!*probe || probes == MAX_PROBES || cu_same(strchr(probe, '{'), latest_probe)) break;
    latest_probe = strchr(probe, '{');
    probe = cu_includes_follow(&work->includes, probe, NULL);
    work->debug.source = cu_arena_format(work->arena, "%s\n\n%s", work->debug.source, probe);
    if (!run_passes(work, false)) return false;
  }
  CU_APPEND(work->arena, work->job->artifact.debug, debug);
  return true;
}

/* NVRTC puts the current folder before a relative name, which is not what the user called it. */
static const char *with_given_filename(cu_compilation *work, const char *ptx) {
  const char *name = work->input->name, *absolute = cu_absolute_path(work->arena, name);
  if (!absolute) return ptx;
  cu_text old = {0}, fresh = {0};
  cu_add_quoted(&old, absolute);
  cu_add_quoted(&fresh, name);
  return cu_replace_all(work->arena, ptx, cu_arena_finish(work->arena, &old),
                        cu_arena_finish(work->arena, &fresh));
}

static void keep_results(cu_compilation *work, cu_unit *unit) {
  cu_arena *arena = work->arena;
  cu_artifact *artifact = &work->job->artifact;
  unit->ptx = cu_bytes_of(with_given_filename(work, work->code.ptx.data));
  unit->cubin = cu_copy_bytes(arena, work->code.cubin);
  unit->lto = cu_copy_bytes(arena, work->code.lto);
  unit->needs_linking = work->relocatable;
  artifact->log = cu_arena_format(arena, "%s%s", artifact->log, log_for_user(work));
  for (size_t i = 0; i < work->code.symbols.count; i++)
    CU_APPEND(arena, artifact->instance_symbols,
              cu_arena_format(arena, "%s", work->code.symbols.items[i]));
  for (size_t i = 0; i < work->includes.dependencies.count; i++)
    CU_APPEND(arena, artifact->dependencies, work->includes.dependencies.items[i]);
  if (work->includes.needs_folders) work->job->cacheable = false;
}

/* "f<int>(float *)" chooses among overloads, which C++ does with a cast. */
static const char *instance_expression(cu_arena *arena, const char *name) {
  size_t open = strlen(name);
  if (!open || name[open - 1] != ')') return name;
  for (int depth = 0; open-- > 0;)
    if (!(depth += (name[open] == ')') - (name[open] == '(')))
      return cu_arena_format(arena, "static_cast<void (*)%s>(%.*s)", name + open, (int)open, name);
  return name;
}

static void prepare(cu_compilation *work, size_t index) {
  const cu_compile_job *job = work->job;
  bool lto = work->options->lto && !job->target->interprets;
  work->relocatable = job->whole->relocatable || job->whole->inputs.count > 1 || lto;
  const char *source = work->input->bytes.data;
  cu_pass pass = {.nvrtc = &work->nvrtc, .includes = &work->includes};
  pass.name = cu_arena_format(work->arena, CU_MADE_UP_FOLDER "source%zu", index);
  if (index == 0) {
    if (job->ending) source = cu_arena_format(work->arena, "%s\n\n%s", source, job->ending);
    for (size_t i = 0; i < job->instances.count; i++)
      CU_APPEND(work->arena, pass.instances,
                instance_expression(work->arena, job->instances.items[i]));
  }
  work->code = work->debug = pass;
  work->code.gives_lto = lto;
  work->debug_nvrtc = work->nvrtc;
  work->debug.nvrtc = &work->debug_nvrtc;
  cu_includes_start(&work->includes, work->arena, work->options, job->toolkit,
                    job->whole->snapshot);
  work->source = cu_includes_follow(&work->includes, source, work->input->folder);
}

bool cu_compile_unit(cu_compile_job *job, size_t input, cu_unit *unit) {
  cu_compilation work = {.job = job,
                         .arena = &job->arena,
                         .options = &job->whole->recipe.options,
                         .input = &job->whole->inputs.items[input]};
  if (!cu_nvrtc_load(job->toolkit, &work.nvrtc) || !choose_arch(&work)) return false;
  prepare(&work, input);
  under_way++;
  bool compiled = compile(&work) && read_debug_info(&work, unit);
  under_way--;
  if (compiled) keep_results(&work, unit);
  cu_arena_free(&work.code.arena);
  cu_arena_free(&work.debug.arena);
  return compiled && cu_arena_check(&job->arena);
}
