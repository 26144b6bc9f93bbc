/* PTX, cubins, fatbins, objects and libraries, through to their signatures. */
#include "checks.h"
#include "compile/contents.h"
#include "compile/job.h"

static void load(const cu_recipe *recipe, cu_target target, cu_arch arch) {
  cu_compile_job job = {.whole = cu_recipe_whole(recipe), .target = &target, .arch = arch};
  cu_unit unit = {0};
  if (cu_load_unit(&job, 0, &unit) && (unit.ptx.size || unit.cubin.size)) {
    job.artifact.log = "";
    job.artifact.ptx = unit.ptx;
    job.artifact.cubin = unit.cubin;
    check_program(cu_program_from_artifact(&job.artifact, target.interprets, &job.instances));
  }
  cu_arena_free(&job.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  cu_recipe *recipe = cu_recipe_from_code((cu_bytes){(const char *)data, size}, NULL);
  if (!recipe) return 0;
  /* The size chooses between the CPU device, a GPU and no device. */
  cu_target target = {.arch = "sm_80", .interprets = size % 3 == 1};
  load(recipe, target, (cu_arch){.number = size % 3 == 2 ? 0 : 80});
  cu_release(recipe);
  return 0;
}
