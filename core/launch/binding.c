/* Finding a kernel in loaded code, and checking that it takes what its signature says. */
#include <stdlib.h>

#include "launch/variant.h"
#include "platform/arithmetic.h"
#include "platform/fault.h"

/* The source may declare other parameters under another __CUDA_ARCH__. */
static bool same_parameters(const cu_signature *one, const cu_signature *other) {
  if (one->parameter_count != other->parameter_count) return false;
  for (size_t i = 0; i < one->parameter_count; i++) {
    const cu_type *type = one->parameters[i].type, *other_type = other->parameters[i].type;
    if (type->size != other_type->size) return false;
    if (one->typed && other->typed && !cu_type_equal(type, other_type)) return false;
  }
  return true;
}

static CUresult read_facts(cu_binding *binding) {
  int cluster[3] = {0}, shared_allowed = 0;
  const struct {
    CUfunction_attribute attribute;
    int *value;
  } facts[] = {
      {CU_FUNC_ATTRIBUTE_NUM_REGS, &binding->registers},
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &binding->max_threads},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &binding->static_shared},
      {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, &shared_allowed},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, &cluster[0]},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, &cluster[1]},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, &cluster[2]},
  };
  CUresult result = CUDA_SUCCESS;
  for (size_t i = 0; !result && i < CU_COUNT(facts); i++)
    result = binding->device->driver->cuFuncGetAttribute(facts[i].value, facts[i].attribute,
                                                         binding->function.handle);
  binding->shared_allowed = shared_allowed;
  for (int axis = 0; cluster[0] && axis < 3; axis++)
    binding->required_cluster[axis] = cluster[axis] ? (unsigned)cluster[axis] : 1;
  return result;
}

static bool label_for_faults(const cu_binding *binding, const cu_signature *signature) {
  const cu_checker *checker = binding->device->driver->checker;
  if (!checker) return true;
  cu_parameter_label *labels = cu_allocate(signature->parameter_count, sizeof *labels);
  if (!labels) return false;
  for (size_t i = 0; i < signature->parameter_count; i++) {
    const cu_type *type = signature->parameters[i].type;
    labels[i].name = signature->parameters[i].name;
    labels[i].element_size = type->kind == CU_TYPE_POINTER ? type->element->size : 0;
  }
  CUresult result = checker->label(binding->function.handle, binding->function.name, labels,
                                   signature->parameter_count);
  free(labels);
  return cu_check(binding->device, result, "load the kernel");
}

static bool find_function(cu_binding *binding, const cu_loaded *loaded, const char *symbol,
                          const cu_signature *signature) {
  cu_device *device = binding->device;
  cu_visit visit;
  if (!cu_device_enter(device, &visit)) return false;
  CUresult result =
      device->driver->cuModuleGetFunction(&binding->function.handle, loaded->handle, symbol);
  if (!result) result = read_facts(binding);
  bool ok = cu_check(device, result, "load the kernel") && label_for_faults(binding, signature);
  cu_device_leave(&visit);
  return ok;
}

cu_binding *cu_bind(cu_loaded *loaded, const char *name, const cu_signature *signature) {
  const cu_program *program = loaded->program;
  const cu_signature *own = cu_program_kernel(program, name);
  if (!own) return NULL;
  if (!same_parameters(signature, own)) {
    cu_fail(CU_ERROR_COMPILE, "%s takes other parameters on %s: %s", signature->text,
            loaded->device->label, own->text);
    return NULL;
  }
  size_t count = own->parameter_count;
  cu_binding *binding = cu_allocate(1, sizeof *binding + count * sizeof(size_t));
  if (!binding) return NULL;
  for (size_t i = 0; i < count; i++) binding->parameter_sizes[i] = own->parameters[i].type->size;
  binding->function = (cu_function){.name = own->name,
                                    .prints = program->prints,
                                    .parameter_count = count,
                                    .parameter_sizes = binding->parameter_sizes};
  binding->device = loaded->device;
  binding->uses[0] = cu_whole_use(loaded->constants, false);
  binding->uses[1] = cu_whole_use(loaded->variables, true);
  binding->use_count = own->uses_variables && program->writes_variables ? 2 : 1;
  if (!find_function(binding, loaded, own->symbol, signature)) {
    free(binding);
    return NULL;
  }
  binding->next = loaded->bindings;
  while (!atomic_compare_exchange_weak(&loaded->bindings, &binding->next, binding)) continue;
  return binding;
}
