/* A kernel is an entry together with all that it can reach: that decides its shared memory, its
   stack, and whether the machine can run it. */
#include <stdlib.h>
#include <string.h>

#include "cpu/machine/fault.h"
#include "cpu/machine/program.h"
#include "platform/arithmetic.h"

enum { REGISTERS = 32, SHARED_ALIGNMENT = 16 };

typedef struct reach {
  const cpu_program *program;
  const cpu_global **found;
  size_t count;
  bool *seen;
  bool into_kernels; /* whether to follow device-side launches */
} reach;

static void visit(reach *search, const cpu_global *global) {
  size_t index = global - search->program->globals;
  if (search->seen[index]) return;
  if (search->count && global->function.shape.is_kernel && !search->into_kernels) return;
  search->seen[index] = true;
  search->found[search->count++] = global;
}

/* A pointer to a function may come from another kernel, so it could be any whose address
   is taken. */
static void visit_pointed_at(reach *search) {
  for (size_t i = 0; i < search->program->global_count; i++) {
    const cpu_global *global = &search->program->globals[i];
    if (global->space == CPU_FUNCTION && global->address_taken && !global->function.shape.is_kernel)
      visit(search, global);
  }
}

static void explore(reach *search, const cpu_global *entry, bool into_kernels) {
  memset(search->seen, 0, search->program->global_count * sizeof *search->seen);
  search->count = 0;
  search->into_kernels = into_kernels;
  visit(search, entry);
  bool by_pointer = false;
  for (size_t i = 0; i < search->count; i++) {
    const cpu_global *global = search->found[i];
    for (const cpu_reference *next = global->references; next; next = next->next)
      visit(search, next->target);
    if (global->function.calls_by_pointer && !by_pointer) visit_pointed_at(search);
    by_pointer |= global->function.calls_by_pointer;
  }
}

static CUresult check_supported(const reach *search, char **report) {
  for (size_t i = 0; i < search->count; i++) {
    const cpu_function *function = &search->found[i]->function;
    if (!function->refusal) continue;
    cu_text text = {0};
    cu_text_add(&text, "the CPU device cannot run %s, at ", function->refusal);
    cpu_describe_line(&text, &function->refusal_line);
    cu_text_add(&text, ", so this kernel needs a GPU");
    *report = cu_text_finish(&text);
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  return CUDA_SUCCESS;
}

static CUresult lay_out(cpu_kernel *kernel, const reach *search, char **report) {
  cpu_kernel_facts *facts = &kernel->facts;
  size_t used = 0;
  for (size_t i = 0; i < search->count; i++) {
    const cpu_global *global = search->found[i];
    size_t region = global->address / CPU_SHARED_REGION;
    if (global->function.ops) {
      facts->local_bytes += global->function.shape.local_bytes;
      kernel->stack_bytes += cpu_stack_cost(&global->function);
      kernel->reads_workspace |= global->function.reads_workspace;
    } else if (global->space == CPU_SHARED && region == CPU_DYNAMIC_REGION) {
      kernel->regions[region].name = global->name;
    } else if (global->space == CPU_SHARED) {
      facts->static_shared = cu_round_up(facts->static_shared, global->alignment) + global->size;
      kernel->regions[region] = (cpu_region){used, global->size, global->name};
      used += cu_round_up(global->size, SHARED_ALIGNMENT);
    }
  }
  kernel->regions[CPU_RESERVED_REGION] = (cpu_region){used, CPU_RESERVED_SHARED, "reserved memory"};
  kernel->dynamic_offset = used + CPU_RESERVED_SHARED;
  if (facts->static_shared <= CPU_DEFAULT_SHARED) return CUDA_SUCCESS;
  *report = cu_format("the kernel has %zu bytes of static shared memory; the limit is %d",
                      facts->static_shared, CPU_DEFAULT_SHARED);
  return CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult describe(cpu_kernel *kernel, reach *search, char **report) {
  const cpu_body *shape = &kernel->entry->function.shape;
  kernel->facts = (cpu_kernel_facts){.parameters = shape->parameters,
                                     .parameter_count = shape->parameter_count,
                                     .parameter_bytes = shape->parameter_bytes,
                                     .registers = REGISTERS,
                                     .max_threads = (int)shape->max_threads};
  explore(search, kernel->entry, true);
  CUresult result = check_supported(search, report);
  if (result != CUDA_SUCCESS) return result;
  explore(search, kernel->entry, false);
  return lay_out(kernel, search, report);
}

static CUresult make_kernel(cpu_program *program, cpu_global *entry, char **report) {
  cpu_kernel *kernel = calloc(1, sizeof *kernel + program->region_count * sizeof(cpu_region));
  reach search = {.program = program,
                  .found = calloc(program->global_count, sizeof *search.found),
                  .seen = calloc(program->global_count, sizeof *search.seen)};
  CUresult result = CUDA_ERROR_OUT_OF_MEMORY;
  if (kernel && search.found && search.seen) {
    kernel->program = program;
    kernel->entry = entry;
    result = describe(kernel, &search, report);
  }
  free(search.found);
  free(search.seen);
  if (result == CUDA_SUCCESS)
    entry->kernel = kernel;
  else
    free(kernel);
  return result;
}

CUresult cpu_kernel_of(cpu_program *program, cpu_global *entry, cpu_kernel **kernel,
                       char **report) {
  *report = NULL;
  if (!entry || !entry->defined || !entry->function.shape.is_kernel) return CUDA_ERROR_NOT_FOUND;
  pthread_mutex_lock(&program->lock);
  CUresult result = entry->kernel ? CUDA_SUCCESS : make_kernel(program, entry, report);
  *kernel = entry->kernel;
  pthread_mutex_unlock(&program->lock);
  return result;
}

CUresult cpu_program_kernel(cpu_program *program, const char *name, cpu_kernel **kernel,
                            char **report) {
  cpu_global *entry = cpu_names_get(&program->names, NULL, name, strlen(name));
  return cpu_kernel_of(program, entry, kernel, report);
}

const cpu_kernel_facts *cpu_kernel_facts_of(const cpu_kernel *kernel) { return &kernel->facts; }

static void free_labels(cpu_labels *labels) {
  if (!labels) return;
  for (size_t i = 0; i < labels->count; i++) free((char *)labels->parameters[i].name);
  free(labels->name);
  free(labels);
}

CUresult cpu_kernel_label(cpu_kernel *kernel, const char *name,
                          const cu_parameter_label *parameters, size_t count) {
  cpu_labels *labels = calloc(1, sizeof *labels + count * sizeof *parameters);
  bool copied = labels && (labels->name = strdup(name));
  for (size_t i = 0; copied && i < count; i++) {
    char *copy = strdup(parameters[i].name ? parameters[i].name : "");
    labels->parameters[labels->count++] = (cu_parameter_label){copy, parameters[i].element_size};
    copied = copy != NULL;
  }
  if (!copied) {
    free_labels(labels);
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  pthread_mutex_lock(&kernel->program->lock);
  free_labels(kernel->labels);
  kernel->labels = labels;
  pthread_mutex_unlock(&kernel->program->lock);
  return CUDA_SUCCESS;
}

void cpu_kernel_free(cpu_kernel *kernel) {
  if (kernel) free_labels(kernel->labels);
  free(kernel);
}
