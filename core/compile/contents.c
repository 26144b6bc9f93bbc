#include "compile/contents.h"

#include "platform/assert_record.h"
#include <stdlib.h>

static void destroy(void *object) {
  cu_whole_program *whole = object;
  cu_arena_free(&whole->arena);
  free(whole);
}

static const cu_class program_class = {CU_CLASS_INTERNAL, "program", destroy, NULL};

const char *cu_stable_symbol(cu_arena *arena, const char *symbol) {
  if (!strstr(symbol, "_GLOBAL__N") && !strstr(symbol, "_INTERNAL_") &&
      !cu_starts_with(symbol, "__nv_static_"))
    return symbol;
  cu_demangled parts = cu_demangle(arena, symbol);
  return parts.parameter_text ? cu_arena_format(arena, "%s(%s)", parts.name, parts.parameter_text)
                              : parts.name;
}

/* Functions are known by their definitions, and variables by a symbol or a place at the top. */
static void index_entries(cu_survey *survey, const cu_dwarf *dwarf) {
  cu_arena *scratch = &survey->scratch;
  for (size_t i = 0; i < dwarf->count; i++) {
    const cu_dwarf_entry *entry = &dwarf->entries[i];
    const char *symbol = entry->symbol ? entry->symbol : entry->name;
    if (entry->tag == DW_TAG_subprogram && symbol && !entry->is_declaration)
      cu_table_set(scratch, &survey->functions, cu_stable_symbol(scratch, symbol), entry);
    else if (entry->tag == DW_TAG_variable && entry->symbol && !cu_is_systems_variable(symbol))
      cu_table_set(scratch, &survey->variables, cu_stable_symbol(scratch, symbol), entry);
    else if (entry->tag == DW_TAG_compile_unit)
      for (const cu_dwarf_entry *at = entry->child; at; at = at->sibling)
        if (at->tag == DW_TAG_variable && !at->symbol && at->name)
          cu_table_set(scratch, &survey->variables, at->name, at);
  }
}

static bool start(cu_survey *survey, const cu_debug_info *debug, size_t debug_count) {
  cu_whole_program *whole = survey->whole = cu_object_new(&program_class, sizeof *whole);
  if (!whole) return false;
  survey->arena = &whole->arena;
  survey->types = (cu_type_maker){.owner = &whole->program.object,
                                  .arena = survey->arena,
                                  .scratch = &survey->scratch,
                                  .by_name = &whole->types_by_name};
  whole->program.log = "";
  for (size_t i = 0; i < debug_count; i++) {
    cu_dwarf dwarf;
    if (!cu_read_dwarf(&survey->scratch, &debug[i], &dwarf)) return false;
    index_entries(survey, &dwarf);
  }
  return true;
}

static cu_program *finish(cu_survey *survey, bool done) {
  done = done && cu_arena_check(survey->arena) && cu_arena_check(&survey->scratch);
  cu_arena_free(&survey->scratch);
  if (done) return &survey->whole->program;
  cu_release(survey->whole);
  return NULL;
}

static bool prints(const cu_listing *listing) {
  for (size_t i = 0; i < listing->imports.count; i++)
    if (cu_same(listing->imports.items[i], "vprintf") ||
        cu_starts_with(listing->imports.items[i], "__assert"))
      return true;
  return false;
}

static bool has_assert_record(const cu_listing *listing) {
  for (size_t i = 0; i < listing->variables.count; i++)
    if (cu_same(listing->variables.items[i].symbol, CU_ASSERT_RECORD_SYMBOL)) return true;
  return false;
}

static void name_instances(cu_survey *survey, const cu_strings *names, const cu_strings *symbols) {
  cu_table *kernels = &survey->whole->kernels_by_name;
  for (size_t i = 0; i < names->count && i < symbols->count; i++) {
    const cu_signature *kernel = cu_table_get(kernels, symbols->items[i]);
    if (kernel)
      cu_table_set(survey->arena, kernels, cu_without_spaces(survey->arena, names->items[i]),
                   kernel);
  }
}

/* Kernels and sizes come from the very code that the device will get. */
static bool survey_artifact(cu_survey *survey, const cu_artifact *artifact, bool interprets) {
  cu_program *program = &survey->whole->program;
  bool as_ptx = interprets || !artifact->cubin.size;
  if (!(as_ptx ? cu_read_ptx(&survey->scratch, artifact->ptx.data, &survey->listing, NULL)
               : cu_read_cubin(&survey->scratch, artifact->cubin, &survey->listing, NULL)))
    return false;
  program->ptx = cu_copy_bytes(survey->arena, artifact->ptx);
  program->cubin = cu_copy_bytes(survey->arena, artifact->cubin);
  program->image = as_ptx ? program->ptx.data : program->cubin.data;
  program->log = cu_arena_format(survey->arena, "%s", artifact->log);
  program->prints = prints(&survey->listing);
  program->has_assert_record = has_assert_record(&survey->listing);
  cu_survey_variables(survey);
  cu_survey_kernels(survey, artifact->linked);
  return cu_survey_reach(survey, artifact, as_ptx);
}

cu_program *cu_program_from_artifact(const cu_artifact *artifact, bool interprets,
                                     const cu_strings *instances) {
  cu_survey survey = {0};
  bool done = start(&survey, artifact->debug.items, artifact->debug.count) &&
              survey_artifact(&survey, artifact, interprets);
  if (done) name_instances(&survey, instances, &artifact->instance_symbols);
  return finish(&survey, done);
}

cu_program *cu_program_from_listing(const cu_listing *listing, const cu_debug_info *debug) {
  cu_survey survey = {.listing = *listing};
  bool done = start(&survey, debug, 1);
  if (done) {
    cu_survey_variables(&survey);
    cu_survey_kernels(&survey, false);
  }
  return finish(&survey, done);
}
