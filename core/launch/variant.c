#include "launch/variant.h"

#include <stdlib.h>

#include "compile/arch.h"
#include "platform/assert_record.h"
#include "platform/fault.h"
#include "queue/exit.h"

static void destroy(void *object) {
  cu_variant *variant = object;
  for (int i = 0; i < CU_MAX_DEVICES; i++)
    if (variant->loaded[i]) cu_release(variant->loaded[i]->variables);
  for (size_t i = 0; i < variant->instance_count; i++) free(variant->instances[i]);
  free(variant->instances);
  cu_release(variant->program);
  cu_release(variant->recipe);
  free(variant);
}

static const cu_class variant_class = {CU_CLASS_INTERNAL, "variant", destroy, NULL};

static bool same_number(const char *one, const char *other) {
  cu_arch first, second;
  return cu_arch_parse(one, &first) && cu_arch_parse(other, &second) &&
         first.number == second.number;
}

/* A named architecture holds where it is the device's own, as sm_90a is for sm_90. */
static cu_target target_for(const cu_recipe *recipe, const cu_device *device) {
  const char *named = recipe->options.arch;
  bool interprets = device->driver->checker;
  bool fits = named && !interprets && same_number(named, device->arch);
  return (cu_target){fits ? named : device->arch, interprets, device->driver_version};
}

static bool same_target(cu_target one, cu_target other) {
  return one.interprets == other.interprets && !strcmp(one.arch, other.arch);
}

static cu_program *build(const cu_variant *variant, cu_target target) {
  return cu_program_build(variant->recipe, &target, (const char *const *)variant->instances,
                          variant->instance_count);
}

static bool copy_instances(cu_variant *variant, const cu_variant *base, const char *instance) {
  size_t inherited = base ? base->instance_count : 0;
  variant->instances = cu_allocate(inherited + 1, sizeof *variant->instances);
  if (!variant->instances) return false;
  for (size_t i = 0; i < inherited + (instance != NULL); i++) {
    variant->instances[i] = cu_format("%s", i < inherited ? base->instances[i] : instance);
    if (!variant->instances[i]) return false;
    variant->instance_count++;
  }
  return true;
}

static bool choose_home(cu_variant *variant) {
  variant->home.arch = variant->recipe->options.arch;
  if (variant->home.arch) return true;
  cu_device *device = cu_current_device();
  if (device) variant->home = target_for(variant->recipe, device);
  return device;
}

cu_variant *cu_variant_new(cu_recipe *recipe, const cu_variant *base, const char *instance) {
  cu_variant *variant = cu_object_new(&variant_class, sizeof *variant);
  if (!variant) return NULL;
  variant->recipe = cu_retain(recipe);
  if (copy_instances(variant, base, instance) && choose_home(variant))
    variant->program = build(variant, variant->home);
  if (variant->program) return variant;
  cu_release(variant);
  return NULL;
}

static cu_program *program_for(cu_variant *variant, const cu_device *device) {
  cu_target target = target_for(variant->recipe, device);
  if (same_target(target, variant->home)) return cu_retain(variant->program);
  for (int i = 0; i < CU_MAX_DEVICES; i++) {
    const cu_loaded *other = variant->loaded[i];
    if (other && same_target(target, target_for(variant->recipe, other->device)))
      return cu_retain(other->program);
  }
  return build(variant, target);
}

static void unload(void *data) {
  cu_loaded *loaded = data;
  cu_visit visit;
  if (loaded->handle && cu_device_try_enter(loaded->device, &visit)) {
    loaded->device->driver->cuModuleUnload(loaded->handle);
    cu_device_leave(&visit);
  }
  for (cu_binding *binding = loaded->bindings, *next; binding; binding = next) {
    next = binding->next;
    free(binding);
  }
  cu_release(loaded->program);
  free(loaded);
}

static bool connect_assert_record(const cu_loaded *loaded) {
  const cu_driver *driver = loaded->device->driver;
  CUdeviceptr variable, record;
  size_t size;
  if (driver->checker || !loaded->program->has_assert_record) return true;
  if (!cu_assert_record_address(loaded->device, &record)) return false;
  /* On a stream of its own, so that it neither waits for running kernels nor joins a graph. */
  CUstream stream = NULL;
  CUresult result =
      driver->cuModuleGetGlobal(&variable, &size, loaded->handle, CU_ASSERT_RECORD_SYMBOL);
  if (!result) result = driver->cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0);
  if (!result) result = driver->cuMemcpyHtoDAsync(variable, &record, sizeof record, stream);
  if (!result) result = driver->cuStreamSynchronize(stream);
  if (stream) driver->cuStreamDestroy(stream);
  return cu_check(loaded->device, result, "prepare the module's asserts");
}

static bool load_image(cu_loaded *loaded) {
  cu_device *device = loaded->device;
  cu_visit visit;
  if (!cu_device_enter(device, &visit)) return false;
  char log[4096] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)sizeof log};
  CUmodule handle;
  CUresult result =
      device->driver->cuModuleLoadDataEx(&handle, loaded->program->image, 2, options, values);
  if (!result) loaded->handle = handle;
  bool ok = cu_check(device, result, "load the module") && connect_assert_record(loaded);
  if (result && log[0]) cu_fail(CU_ERROR_COMPILE, "%s\n%s", cu_error_detail(), log);
  cu_device_leave(&visit);
  return ok;
}

static void release_block(void *block) { cu_release(block); }

/* The variables' block holds the constants', which holds the rest. */
static cu_loaded *load(cu_variant *variant, cu_device *device) {
  cu_loaded *loaded = cu_allocate(1, sizeof *loaded);
  if (!loaded) return NULL;
  loaded->device = device;
  loaded->program = program_for(variant, device);
  if (!loaded->program || !load_image(loaded) || !cu_check_at_exit(device)) {
    unload(loaded);
    return NULL;
  }
  cu_block *constants = cu_block_for_driver_object(device, (cu_owner){unload, loaded});
  if (!constants) return NULL;
  cu_block *variables = cu_block_for_driver_object(device, (cu_owner){release_block, constants});
  if (!variables) return NULL;
  loaded->constants = constants;
  loaded->variables = variables;
  return loaded;
}

cu_loaded *cu_variant_load(cu_variant *variant, cu_device *device) {
  cu_loaded *winner = variant->loaded[device->index];
  if (winner) return winner;
  cu_loaded *loaded = load(variant, device);
  if (!loaded || atomic_compare_exchange_strong(&variant->loaded[device->index], &winner, loaded))
    return loaded;
  cu_release(loaded->variables);
  return winner;
}
