/* Takes in code that another compiler made, and checks that it is whole and fits the target. */
#include "compile/job.h"

bool cu_listing_launches(const cu_listing *listing) {
  for (size_t i = 0; i < listing->imports.count; i++) {
    const char *name = listing->imports.items[i];
    if (cu_starts_with(name, "cuda") || cu_starts_with(name, "__cuda")) return true;
  }
  return false;
}

static bool fail_without_ptx(const cu_input *input, const char *what) {
  return cu_fail(
      CU_ERROR_COMPILE,
      "%s is %s, and the CPU device runs only PTX. Give it the source or PTX, or use a GPU",
      input->name, what);
}

static bool fail_for_arch(cu_compile_job *job, const cu_input *input, const char *built_for) {
  return cu_fail(CU_ERROR_COMPILE,
                 "%s was compiled for %s, which does not run on %s. Compile it "
                 "with -arch=%s",
                 input->name, built_for, job->target->arch, job->target->arch);
}

/* The GPU that the code must fit, or NULL. The CPU device judges each instruction by itself. */
static const cu_arch *gpu_of(const cu_compile_job *job) {
  return job->arch.number && !job->target->interprets ? &job->arch : NULL;
}

static bool read_code(cu_compile_job *job, const cu_input *input, cu_unit *unit) {
  bool as_cubin = unit->cubin.size && !job->target->interprets;
  cu_listing listing;
  cu_debug_info debug;
  if (!(as_cubin ? cu_read_cubin(&job->arena, unit->cubin, &listing, &debug)
                 : cu_read_ptx(&job->arena, unit->ptx.data, &listing, &debug)))
    return cu_fail_within("%s: ", input->name);
  const cu_arch *gpu = gpu_of(job);
  /* A fatbin's members were chosen by its own account of them, which says more. */
  if (gpu && (input->format == CU_FORMAT_PTX || input->format == CU_FORMAT_CUBIN) &&
      !(as_cubin ? cu_cubin_runs_on : cu_ptx_runs_on)(listing.arch, *gpu))
    return fail_for_arch(job, input, cu_arch_name(&job->arena, listing.arch));
  CU_APPEND(&job->arena, job->artifact.debug, debug);
  unit->exports = listing.exports;
  unit->launches = cu_listing_launches(&listing);
  unit->needs_linking = listing.relocatable || unit->launches;
  return true;
}

/* For code that only nvJitLink can see into. */
static bool leave_to_linker(cu_compile_job *job, const cu_input *input, cu_unit *unit,
                            const char *what) {
  unit->needs_linking = unit->launches = true;
  return !job->target->interprets || fail_without_ptx(input, what);
}

static bool load_fatbin(cu_compile_job *job, const cu_input *input, cu_bytes fatbin,
                        cu_unit *unit) {
  const char *contents;
  const cu_arch *device = job->arch.number ? &job->arch : NULL;
  bool interprets = job->target->interprets;
  if (!cu_read_fatbin(&job->arena, fatbin, device, &unit->cubin, &unit->ptx, &contents) ||
      (interprets && !unit->ptx.size &&
       !cu_read_fatbin(&job->arena, fatbin, NULL, &unit->cubin, &unit->ptx, &contents)))
    return cu_fail_within("%s: ", input->name);
  unit->ptx = cu_bytes_of(unit->ptx.data);
  if (unit->ptx.size || (unit->cubin.size && !interprets)) return read_code(job, input, unit);
  if (interprets || job->whole->recipe.options.lto)
    return leave_to_linker(job, input, unit,
                           cu_arena_format(&job->arena, "a fatbin with %s", contents));
  return device ? fail_for_arch(job, input, contents)
                : cu_fail(CU_ERROR_COMPILE, "%s holds %s", input->name, contents);
}

/* Damage is the first thing to tell of. */
static bool refuse_cubin(cu_compile_job *job, const cu_input *input) {
  cu_listing listing;
  if (!cu_read_cubin(&job->arena, input->bytes, &listing, NULL))
    return cu_fail_within("%s: ", input->name);
  const char *arch = cu_arch_name(&job->arena, listing.arch);
  return fail_without_ptx(input, cu_arena_format(&job->arena, "a cubin for %s", arch));
}

bool cu_load_unit(cu_compile_job *job, size_t index, cu_unit *unit) {
  const cu_input *input = &job->whole->inputs.items[index];
  bool interprets = job->target->interprets;
  cu_bytes fatbin;
  unit->ptx = unit->cubin = unit->lto = cu_bytes_of("");
  switch (input->format) {
  case CU_FORMAT_PTX: unit->ptx = input->bytes; return read_code(job, input, unit);
  case CU_FORMAT_CUBIN:
    unit->cubin = input->bytes;
    return interprets ? refuse_cubin(job, input) : read_code(job, input, unit);
  case CU_FORMAT_FATBIN: return load_fatbin(job, input, input->bytes, unit);
  case CU_FORMAT_OBJECT:
    if (!cu_read_object(input->bytes, &fatbin)) return cu_fail_within("%s: ", input->name);
    return load_fatbin(job, input, fatbin, unit);
  case CU_FORMAT_LIBRARY:
    if (!cu_check_library(input->bytes)) return cu_fail_within("%s: ", input->name);
    return leave_to_linker(job, input, unit, "a library");
  default: return leave_to_linker(job, input, unit, "LTO code");
  }
}
