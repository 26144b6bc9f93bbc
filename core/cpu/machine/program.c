/* Loading: gives every global its address, then fills the variables and decodes the functions. */
#include "cpu/machine/program.h"

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/machine/decoder.h"
#include "cpu/memory.h"
#include "cpu/runtime/runtime.h"

enum { MAX_REGIONS = (1ULL << 32) / CPU_SHARED_REGION };

static bool is_in_memory(const cpu_global *global) {
  return global->defined && (global->space == CPU_GLOBAL || global->space == CPU_CONST);
}

static void place_shared(cpu_loader *loader, cpu_global *global) {
  cpu_program *program = loader->program;
  bool dynamic = !global->defined && !global->size;
  global->defined |= dynamic;
  if (program->region_count == MAX_REGIONS)
    cpu_give_up(&loader->failure, CUDA_ERROR_INVALID_PTX,
                "a module may have at most %d shared variables",
                MAX_REGIONS - CPU_FIRST_STATIC_REGION);
  size_t region = dynamic ? CPU_DYNAMIC_REGION : program->region_count++;
  global->address = cpu_region_start(region, CPU_SHARED_REGION);
}

static void place_in_memory(cpu_loader *loader, cpu_global *global, bool managed) {
  cpu_memory_kind kind = global->space == CPU_CONST ? CPU_MEMORY_CONSTANT
                         : managed                  ? CPU_MEMORY_MANAGED
                                                    : CPU_MEMORY_VARIABLE;
  global->address = cpu_memory_allocate(global->size ? global->size : 1, kind,
                                        loader->program->device, global->name);
  if (!global->address)
    cpu_give_up(&loader->failure, CUDA_ERROR_OUT_OF_MEMORY, "no room for the %llu bytes of %s",
                (unsigned long long)global->size, global->name);
}

static void place_function(cpu_loader *loader, cpu_global *global, const cpu_body *body) {
  cpu_program *program = loader->program;
  cpu_function *function = &global->function;
  global->address = CPU_WINDOW(CPU_CODE_WINDOW) | (uintptr_t)global;
  function->index = global - program->globals;
  function->shape = *body;
  function->shape.statements = NULL;
  function->shape.parameters = cpu_arena_copy(&program->arena, body->parameters,
                                              body->parameter_count * sizeof *body->parameters);
  if (!global->defined) function->service = cpu_find_service(global->name);
}

static void add_global(cpu_loader *loader, cpu_symbol *symbol) {
  cpu_program *program = loader->program;
  size_t length = strlen(symbol->name);
  cpu_global *global = symbol->global = &program->globals[program->global_count++];
  *global = (cpu_global){.name = cpu_arena_text(&program->arena, symbol->name, length),
                         .space = symbol->space,
                         .defined = symbol->defined,
                         .size = symbol->size,
                         .alignment = symbol->alignment};
  if (global->space == CPU_FUNCTION) place_function(loader, global, symbol->body);
  if (global->space == CPU_SHARED) place_shared(loader, global);
  if (is_in_memory(global)) place_in_memory(loader, global, symbol->managed);

  /* Files may each have a private global of one name; the host sees the linked one, or
     the first. */
  bool linked =
      cpu_names_get(&loader->syntax.names, &loader->syntax.linked, symbol->name, length) == symbol;
  if (global->defined && (linked || !cpu_names_get(&program->names, NULL, symbol->name, length)))
    cpu_names_set(&program->names, NULL, symbol->name, length, global);
}

uint64_t cpu_refer(cpu_loader *loader, cpu_global *from, cpu_global *to) {
  if (!to->defined && !to->function.service)
    cpu_give_up(&loader->failure, CUDA_ERROR_INVALID_PTX, "undefined reference to %s in %s",
                to->name, from->name);
  if (!from->references || from->references->target != to) {
    cpu_reference reference = {from->references, to};
    from->references = cpu_arena_copy(&loader->program->arena, &reference, sizeof reference);
  }
  return to->address;
}

static void fill_variable(cpu_loader *loader, const cpu_symbol *symbol) {
  char *bytes = (char *)(uintptr_t)symbol->global->address;
  memset(bytes, 0, symbol->size);
  if (symbol->initial) memcpy(bytes, symbol->initial, symbol->initial_size);
  for (const cpu_relocation *place = symbol->relocations; place; place = place->next) {
    const cpu_symbol *target = cpu_find_symbol(&loader->syntax, symbol->scope, place->target->name);
    if (!target || !target->global)
      cpu_give_up(&loader->failure, CUDA_ERROR_INVALID_PTX, "undefined reference to %s in %s",
                  place->target->name, symbol->name);
    target->global->address_taken = true;
    uint64_t address = cpu_refer(loader, symbol->global, target->global) + place->target->value;
    address >>= place->shift;
    memcpy(bytes + place->offset, &address, place->size);
  }
}

static void keep_constants(cpu_loader *loader) {
  enum { CACHE_LINE = 64 };
  char *room = cpu_arena_take(&loader->program->arena, loader->constant_bytes + CACHE_LINE, 1);
  room += -(uintptr_t)room % CACHE_LINE;
  if (loader->constants) memcpy(room, loader->constants, loader->constant_bytes);
  loader->program->constants = room;
}

static CUresult load(cpu_loader *loader, const char *ptx) {
  if (setjmp(loader->failure.jump)) return loader->failure.result;
  cpu_program *program = loader->program;
  cpu_syntax *syntax = &loader->syntax;
  program->arena.failure = syntax->arena.failure = &loader->failure;
  cpu_read_ptx(syntax, ptx);
  program->globals = cpu_arena_take(&program->arena, syntax->global_count, sizeof(cpu_global));
  for (cpu_symbol *symbol = syntax->globals; symbol; symbol = symbol->next)
    add_global(loader, symbol);
  for (cpu_symbol *symbol = syntax->globals; symbol; symbol = symbol->next) {
    if (is_in_memory(symbol->global)) fill_variable(loader, symbol);
    if (symbol->space == CPU_FUNCTION && symbol->defined) cpu_decode_function(loader, symbol);
  }
  keep_constants(loader);
  return CUDA_SUCCESS;
}

CUresult cpu_program_load(cpu_program **program, const char *ptx, int device, char *log,
                          size_t log_size) {
  cpu_loader loader = {.program = calloc(1, sizeof **program)};
  *program = NULL;
  if (!loader.program) return CUDA_ERROR_OUT_OF_MEMORY;
  *loader.program = (cpu_program){.names.arena = &loader.program->arena,
                                  .device = device,
                                  .region_count = CPU_FIRST_STATIC_REGION,
                                  .lock = PTHREAD_MUTEX_INITIALIZER};
  fenv_t host_environment; /* literals are rounded as they are read */
  fegetenv(&host_environment);
  fesetenv(FE_DFL_ENV);
  CUresult result = load(&loader, ptx);
  fesetenv(&host_environment);
  cpu_arena_free(&loader.syntax.arena);
  if (log && log_size) snprintf(log, log_size, "%s", loader.failure.message);
  if (result == CUDA_SUCCESS)
    *program = loader.program;
  else
    cpu_program_unload(loader.program);
  return result;
}

void cpu_program_unload(cpu_program *program) {
  if (!program) return;
  for (size_t i = 0; i < program->global_count; i++) {
    cpu_global *global = &program->globals[i];
    if (is_in_memory(global) && global->address) cpu_memory_free(global->address);
    cpu_kernel_free(global->kernel);
  }
  pthread_mutex_destroy(&program->lock);
  cpu_arena_free(&program->arena);
  free(program);
}

bool cpu_program_variable(const cpu_program *program, const char *name, uint64_t *address,
                          size_t *size) {
  const cpu_global *global = cpu_names_get(&program->names, NULL, name, strlen(name));
  if (!global || !is_in_memory(global)) return false;
  if (address) *address = global->address;
  if (size) *size = global->size;
  return true;
}

cpu_global *cpu_function_at(const cpu_program *program, uint64_t address) {
  uint64_t offset = address - (CPU_WINDOW(CPU_CODE_WINDOW) | (uintptr_t)program->globals);
  size_t index = offset / sizeof(cpu_global);
  if (offset % sizeof(cpu_global) || index >= program->global_count) return NULL;
  return program->globals[index].space == CPU_FUNCTION ? &program->globals[index] : NULL;
}
