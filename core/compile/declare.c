/* Types for loaded code from the user's declaration, which the compiler reads as it would
   a kernel. */
#include "compile/contents.h"

static const struct {
  const char *word, *header;
} headers_by_word[] = {
    {"half", "cuda_fp16.h"},    {"bfloat16", "cuda_bf16.h"},      {"fp8", "cuda_fp8.h"},
    {"Complex", "cuComplex.h"}, {"complex<", "cuda/std/complex"}, {"CUtensorMap", "cuda.h"},
};

/* Definitions of structs may come before the parameters: "struct P { int a; }; P p, int n". */
static const char *source_for(cu_arena *arena, const char *declaration) {
  const char *last = strrchr(declaration, ';'), *parameters = last ? last + 1 : declaration;
  cu_text source = {0};
  for (size_t i = 0; i < CU_COUNT(headers_by_word); i++)
    if (strstr(declaration, headers_by_word[i].word))
      cu_text_add(&source, "#include <%s>\n", headers_by_word[i].header);
  cu_text_add(&source, "#line 1\n%.*s extern \"C\" __global__ void __cu_declared(%s\n) {}\n",
              (int)(parameters - declaration), declaration, parameters);
  return cu_arena_finish(arena, &source);
}

static cu_program *compile_declaration(const char *declaration, const cu_target *target) {
  cu_arena arena = {0};
  cu_bytes source = cu_bytes_of(source_for(&arena, declaration));
  cu_compile_options options = {.filename = "signature"};
  cu_recipe *recipe = cu_arena_check(&arena) ? cu_recipe_from_source(source, &options) : NULL;
  cu_program *program = recipe ? cu_program_build(recipe, target, NULL, 0) : NULL;
  cu_release(recipe);
  cu_arena_free(&arena);
  return program;
}

static bool contradicts(const cu_type *known, const cu_type *declared) {
  return cu_type_is_scalar(known) && cu_type_is_scalar(declared) && known->kind != declared->kind &&
         (cu_type_is_float(known) || cu_type_is_float(declared));
}

static bool check_parameters(const cu_signature *code, const cu_signature *declared) {
  if (declared->parameter_count != code->parameter_count)
    return cu_fail(CU_ERROR_ARGUMENT, "%s takes %zu parameters, but the signature declares %zu",
                   code->text, code->parameter_count, declared->parameter_count);
  for (size_t i = 0; i < code->parameter_count; i++) {
    const cu_type *type = declared->parameters[i].type;
    if (type->size != code->parameters[i].type->size)
      return cu_fail(CU_ERROR_ARGUMENT,
                     "%s: parameter %zu has %zu bytes, but the signature declares %s, of %zu",
                     code->text, i + 1, code->parameters[i].type->size, type->name, type->size);
    if (code->typed && contradicts(code->parameters[i].type, type))
      return cu_fail(CU_ERROR_ARGUMENT, "%s: parameter %zu is %s, but the signature declares %s",
                     code->text, i + 1, code->parameters[i].type->name, type->name);
  }
  return true;
}

static bool take_over(cu_whole_program *whole, const cu_signature *code) {
  cu_arena *arena = &whole->arena;
  cu_signature *declared = (cu_signature *)cu_program_kernel(&whole->program, "__cu_declared");
  if (!declared || !check_parameters(code, declared)) return false;
  declared->name = cu_arena_format(arena, "%s", code->name);
  declared->symbol = cu_arena_format(arena, "%s", code->symbol);
  declared->text = cu_arena_format(arena, "%s%s", code->name, strchr(declared->text, '('));
  declared->uses_variables = code->uses_variables;
  declared->fetches_1d = code->fetches_1d;
  declared->samples_1d = code->samples_1d;
  whole->program.kernels = declared;
  whole->program.kernel_count = 1;
  whole->program.ptx = whole->program.cubin = cu_bytes_of("");
  whole->program.image = NULL;
  whole->kernels_by_name = (cu_table){0};
  cu_table_set(arena, &whole->kernels_by_name, cu_without_spaces(arena, code->name), declared);
  return cu_arena_check(arena);
}

cu_program *cu_program_declare(const cu_signature *untyped, const char *declaration,
                               const cu_target *target) {
  cu_program *program = compile_declaration(declaration, target);
  if (!program || take_over((cu_whole_program *)program, untyped)) return program;
  cu_release(program);
  return NULL;
}
