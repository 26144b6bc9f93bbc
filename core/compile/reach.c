/* What each kernel reaches, through its calls and through variables' initial values. */
#include "compile/contents.h"

/* A function or a variable, and those whose definitions name it. */
typedef struct symbol_use {
  CU_LIST(struct symbol_use *) users;
  bool is_reached;
} symbol_use;

static void note_uses(cu_arena *arena, const cu_table *symbols, const cu_definition *definition) {
  symbol_use *user = cu_table_get(symbols, definition->symbol);
  char *text = (char *)cu_copy_bytes(arena, definition->text).data;
  for (char *at = text; user && *at;) {
    char *name = at;
    while (cu_is_name_letter(*at)) at++;
    bool is_symbol = at > name && (name == text || (name[-1] != '%' && name[-1] != '.'));
    char follower = *at;
    *at = '\0';
    symbol_use *used = is_symbol ? cu_table_get(symbols, name) : NULL;
    if (used) CU_APPEND(arena, used->users, user);
    *at = follower;
    at += follower != '\0';
  }
}

typedef bool is_goal(const cu_survey *survey, const cu_definition *definition);

/* Sets the flag at that offset in each kernel's signature. What the PTX lacks may
   reach anything. */
static void mark_kernels(cu_survey *survey, const cu_listing *ptx, is_goal *test, size_t flag) {
  cu_arena *scratch = &survey->scratch;
  size_t count = ptx->definitions.count;
  symbol_use *uses = cu_arena_new(scratch, count, sizeof *uses);
  if (!uses) return;
  cu_table symbols = {0};
  CU_LIST(symbol_use *) reached = {0};
  for (size_t i = 0; i < count; i++) {
    cu_table_set(scratch, &symbols, ptx->definitions.items[i].symbol, &uses[i]);
    if (test(survey, &ptx->definitions.items[i])) CU_APPEND(scratch, reached, &uses[i]);
  }
  for (size_t i = 0; i < count; i++) note_uses(scratch, &symbols, &ptx->definitions.items[i]);
  while (reached.count) {
    symbol_use *next = reached.items[--reached.count];
    if (next->is_reached) continue;
    next->is_reached = true;
    for (size_t i = 0; i < next->users.count; i++)
      CU_APPEND(scratch, reached, next->users.items[i]);
  }
  const cu_program *program = &survey->whole->program;
  for (size_t i = 0; i < program->kernel_count; i++) {
    const symbol_use *use = cu_table_get(&symbols, program->kernels[i].symbol);
    *(bool *)((char *)&program->kernels[i] + flag) = !use || use->is_reached;
  }
}

static bool is_state(const cu_survey *survey, const cu_definition *definition) {
  return cu_table_get(&survey->state, definition->symbol);
}

/* An instruction such as tex.1d.v4.f32.s32 ends with the type of its coordinate. */
static bool reads_1d_texture(cu_bytes text, const char *coordinate) {
  const char *end = text.data + text.size, *at = text.data;
  while ((at = memmem(at, (size_t)(end - at), ".1d.v", strlen(".1d.v")))) {
    at += strcspn(at, " \t\n");
    if (at > end) break;
    if (!strncmp(at - strlen(coordinate), coordinate, strlen(coordinate))) return true;
  }
  return false;
}

static bool fetches_1d(const cu_survey *survey, const cu_definition *definition) {
  (void)survey;
  return reads_1d_texture(definition->text, ".s32");
}

static bool samples_1d(const cu_survey *survey, const cu_definition *definition) {
  (void)survey;
  return reads_1d_texture(definition->text, ".f32");
}

bool cu_survey_reach(cu_survey *survey, const cu_artifact *artifact, bool listed_as_ptx) {
  /* Linked code holds more than the PTX shows. */
  bool for_variables = survey->state.count && !artifact->linked && artifact->ptx.size;
  bool for_textures = !artifact->ptx.size || strstr(artifact->ptx.data, ".1d.v");
  if (!for_variables && !for_textures) return true;
  cu_listing ptx = {0};
  if (listed_as_ptx)
    ptx = survey->listing;
  else if (artifact->ptx.size && !cu_read_ptx(&survey->scratch, artifact->ptx.data, &ptx, NULL))
    return false;
  if (for_variables) mark_kernels(survey, &ptx, is_state, offsetof(cu_signature, uses_variables));
  if (for_textures) {
    mark_kernels(survey, &ptx, fetches_1d, offsetof(cu_signature, fetches_1d));
    mark_kernels(survey, &ptx, samples_1d, offsetof(cu_signature, samples_1d));
  }
  return true;
}
