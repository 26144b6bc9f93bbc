/* A program's __device__ and __constant__ variables. */
#include <stdlib.h>

#include "compile/contents.h"

/* String literals, tables of the math library, virtual functions, and cu's own. */
static const char *const made_by_compilers[] = {"$", "_$_", "__", "_ZT", "cudart"};

/* NVRTC emits thousands of its libraries' constants, too many to demangle on a cache hit. */
static bool is_in_library(const char *symbol) {
  static const char *const namespaces[] = {"4cuda", "3cub", "6thrust",
                                           "2nv",   "St",   "18cooperative_groups"};
  if (!cu_starts_with(symbol, "_ZN")) return false;
  const char *outermost = symbol + strlen("_ZN");
  char *name;
  size_t length = strtoul(outermost, &name, 10);
  if (cu_starts_with(name, "_INTERNAL_")) outermost = name + strnlen(name, length);
  return cu_starts_with(name, "__nv") ||
         cu_starts_with_any(outermost, namespaces, CU_COUNT(namespaces));
}

bool cu_is_systems_variable(const char *symbol) {
  return cu_starts_with(symbol, "_ZN4cuda3std") || cu_starts_with(symbol, "__cu_") ||
         strstr(symbol, "_cuda_device_runtime_cu_");
}

static bool is_users(const char *symbol, const cu_dwarf_entry *entry) {
  return entry || cu_starts_with(symbol, "__nv_static_") ||
         !cu_starts_with_any(symbol, made_by_compilers, CU_COUNT(made_by_compilers));
}

/* Without debug information, it is bytes. */
static const cu_type *type_of(cu_survey *survey, const cu_listed_variable *listed,
                              const cu_dwarf_entry *entry) {
  const cu_type *type = entry ? cu_type_from_dwarf(&survey->types, entry->type) : NULL;
  if (type && type->size == listed->size) return type;
  return cu_array_type(&survey->types, cu_scalar_type(CU_TYPE_UINT8), listed->size);
}

/* Backwards, so that the first of any that share a name has it. */
static void index_variables(cu_whole_program *whole) {
  for (size_t i = whole->program.variable_count; i-- > 0;) {
    const cu_variable *variable = &whole->program.variables[i];
    cu_table_set(&whole->arena, &whole->variables_by_name, variable->name, variable);
    cu_table_set(&whole->arena, &whole->variables_by_name, variable->symbol, variable);
  }
}

void cu_survey_variables(cu_survey *survey) {
  cu_program *program = &survey->whole->program;
  cu_arena *scratch = &survey->scratch;
  CU_LIST(cu_variable) variables = {0};
  cu_table seen = {0};
  for (size_t i = 0; i < survey->listing.variables.count; i++) {
    const cu_listed_variable *listed = &survey->listing.variables.items[i];
    if (cu_is_systems_variable(listed->symbol)) continue;
    const cu_dwarf_entry *entry =
        cu_table_get(&survey->variables, cu_stable_symbol(scratch, listed->symbol));
    if (!is_users(listed->symbol, entry) || cu_table_get(&seen, listed->symbol)) continue;
    cu_table_set(scratch, &seen, listed->symbol, listed);
    bool is_const = entry && cu_dwarf_is_const(entry->type);
    if (!is_const) cu_table_set(scratch, &survey->state, listed->symbol, listed);
    program->writes_variables |= !is_const && !listed->in_constant_memory;

    bool is_local = cu_starts_with(listed->symbol, "_ZZ");
    if (is_local || (is_const && is_in_library(listed->symbol))) continue;
    const char *name = cu_demangle(scratch, listed->symbol).name;
    cu_variable variable = {.name = cu_arena_format(survey->arena, "%s", name),
                            .symbol = cu_arena_format(survey->arena, "%s", listed->symbol),
                            .type = type_of(survey, listed, entry),
                            .is_const = is_const,
                            .is_constant = is_const || listed->in_constant_memory};
    CU_APPEND(survey->arena, variables, variable);
  }
  program->variables = variables.items;
  program->variable_count = variables.count;
  index_variables(survey->whole);
}
