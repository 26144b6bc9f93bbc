/* From a recipe to a program: through the cache, or by compiling and linking each input. */
#include "compile/cache.h"
#include "compile/contents.h"
#include "compile/job.h"
#include "platform/embedded.h"
#include "platform/script.h"
#include "platform/tools.h"

/* Raise it with any change to an entry's layout or to how sources are compiled. */
enum { CACHE_FORMAT = 2 };
/* On sm_75, kernels that use bfloat16 compile to nothing. */
static const cu_arch interpreted_arch = {.number = 80};

static void add_file_identity(cu_digest *key, const char *path) {
  cu_digest stamp = cu_file_stamp(path);
  cu_digest_add_string(key, path);
  cu_digest_add(key, &stamp, sizeof stamp);
}

static cu_digest key_of(const cu_compile_job *job) {
  cu_digest key = job->whole->digest;
  uint64_t facts[] = {CACHE_FORMAT, job->target->interprets, job->target->driver_version != 0,
                      job->instances.count, job->with_lines};
  cu_digest_add(&key, facts, sizeof facts);
  cu_digest_add_string(&key, CU_VERSION);
  cu_digest_add_string(&key, cu_embedded_digest);
  cu_digest_add_string(&key, job->target->arch);
  cu_digest_add_string(&key, job->ending);
  for (size_t i = 0; i < job->instances.count; i++)
    cu_digest_add_string(&key, job->instances.items[i]);
  add_file_identity(&key, job->toolkit->nvrtc);
  add_file_identity(&key, job->toolkit->builtins);
  for (size_t i = 0; i < job->toolkit->include_dirs.count; i++)
    cu_digest_add_string(&key, job->toolkit->include_dirs.items[i]);
  return key;
}

/* The CPU device takes several files of PTX one after another, and links them itself. */
static cu_bytes joined_ptx(cu_compile_job *job, const cu_unit *units) {
  cu_text text = {0};
  for (size_t i = 0; i < job->whole->inputs.count; i++)
    cu_text_add(&text, "%s%s", i ? "\n" : "", units[i].ptx.data);
  return cu_bytes_of(cu_arena_finish(&job->arena, &text));
}

static bool load_compiled_inputs(cu_compile_job *job, cu_unit *units) {
  for (size_t i = 0; i < job->whole->inputs.count; i++)
    if (job->whole->inputs.items[i].format != CU_FORMAT_SOURCE && !cu_load_unit(job, i, &units[i]))
      return false;
  return true;
}

static bool assemble(cu_compile_job *job, const cu_unit *units) {
  bool links = job->whole->inputs.count > 1 || units[0].needs_linking;
  if (links && !cu_check_exports(job, units)) return false;
  job->artifact.ptx = job->target->interprets ? joined_ptx(job, units) : units[0].ptx;
  job->artifact.cubin = links ? cu_bytes_of("") : units[0].cubin;
  return (!links || job->target->interprets || cu_link_units(job, units)) &&
         cu_arena_check(&job->arena);
}

static bool needs_toolkit(const cu_compile_job *job, const cu_unit *units) {
  for (size_t i = 0; i < job->whole->inputs.count; i++)
    if (job->whole->inputs.items[i].format == CU_FORMAT_SOURCE) return true;
  return !job->target->interprets && (job->whole->inputs.count > 1 || units[0].needs_linking);
}

static bool fetch(cu_compile_job *job, const cu_cache *cache, cu_digest key) {
  cu_artifact found;
  bool usable = cu_cache_fetch(&job->arena, cache, key, &found) &&
                cu_snapshot_adopt(job->whole->snapshot, &found.dependencies);
  if (usable) job->artifact = found;
  return usable;
}

/* What cannot be cached has read headers that cu did not see. */
static bool check_unseen_headers(const cu_compile_job *job) {
  const cu_compile_options *options = &job->whole->recipe.options;
  return job->cacheable || cu_snapshot_check_folders(job->whole->snapshot, options->include_dirs,
                                                     options->include_dir_count);
}

static bool make_artifact(cu_compile_job *job, bool *cached) {
  cu_unit *units = cu_arena_new(&job->arena, job->whole->inputs.count, sizeof *units);
  if (!units || !load_compiled_inputs(job, units)) return false;
  if (!needs_toolkit(job, units)) return assemble(job, units);
  if (!job->arch.number) return cu_fail(CU_ERROR_ARGUMENT, "there is no architecture to build for");

  cu_cache cache;
  if (!(job->toolkit =
            cu_toolkit_find(job->target->interprets ? 0 : job->target->driver_version)) ||
      !cu_cache_open(&job->arena, &cache))
    return false;
  cu_digest key = key_of(job);
  if ((*cached = fetch(job, &cache, key))) return true;
  cu_script_pause();
  bool made = cu_compile_sources(job, units) && check_unseen_headers(job) && assemble(job, units);
  if (made && job->cacheable) cu_cache_store(&cache, key, &job->artifact);
  return cu_script_resume() && made;
}

/* A name goes into generated code, where it must stay one expression. */
static bool check_instance(const char *name) {
  if (!strpbrk(name, ";{}#\"\\\r\n") && !strstr(name, "//") && !strstr(name, "/*")) return true;
  return cu_fail(CU_ERROR_ARGUMENT, "\"%.200s\" is not a kernel's name", name);
}

static cu_program *build(cu_compile_job *job) {
  const char *arch = job->target->arch;
  job->cacheable = true;
  job->with_lines =
      job->target->interprets || cu_under_nsight_compute() || cu_under_compute_sanitizer();
  job->artifact.log = "";
  if (job->target->interprets)
    job->arch = interpreted_arch;
  else if (arch && !cu_arch_parse(arch, &job->arch))
    return cu_fail(CU_ERROR_ARGUMENT, "\"%.80s\" is not an architecture", arch), NULL;
  for (size_t i = 0; i < job->instances.count; i++)
    if (!check_instance(job->instances.items[i])) return NULL;

  bool cached = false;
  cu_retain(job->whole);
  cu_program *program = NULL;
  if (make_artifact(job, &cached) && cu_arena_check(&job->arena))
    program = cu_program_from_artifact(&job->artifact, job->target->interprets, &job->instances);
  if (program) program->cached = cached;
  cu_release(job->whole);
  cu_arena_free(&job->arena);
  return program;
}

cu_program *cu_program_build(const cu_recipe *recipe, const cu_target *target,
                             const char *const *instances, size_t instance_count) {
  cu_strings names = {(const char **)instances, instance_count, instance_count};
  return build(
      &(cu_compile_job){.whole = cu_recipe_whole(recipe), .target = target, .instances = names});
}

cu_program *cu_build_with_ending(const cu_recipe *recipe, const cu_target *target,
                                 const char *ending) {
  return build(
      &(cu_compile_job){.whole = cu_recipe_whole(recipe), .target = target, .ending = ending});
}
