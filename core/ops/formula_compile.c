/* Compiling a formula, with errors that speak of the user's text and not of the code around it. */
#include <stdlib.h>

#include "compile/words.h"
#include "launch/kernel.h"
#include "ops/formula.h"

/* The parameters of cu_facts. */
enum { RESULT_FACT, TOTAL_FACT, SHARE_FACT, FIRST_TERM_FACT };

static const char keywords[] =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t "
    "class compl const const_cast constexpr continue decltype default delete do double "
    "dynamic_cast else enum explicit export extern false float for friend goto if inline int long "
    "mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
    "register reinterpret_cast return short signed sizeof static static_assert static_cast struct "
    "switch template this thread_local throw true try typedef typeid typename union unsigned using "
    "virtual void volatile wchar_t while xor xor_eq";

static bool is_identifier(const char *name) {
  for (const char *letter = name; *letter; letter++)
    if (!cu_is_name_letter(*letter)) return false;
  return *name && !cu_is_digit(*name);
}

/* Other than as a member: p.x does not use x. */
static bool uses(const char *text, const char *name) {
  for (const char *at = text; (at = cu_find_word(at, name)); at += strlen(name))
    if (at == text || at[-1] != '.') return true;
  return false;
}

static bool check_term(const cu_formula *formula, const cu_term *term) {
  const char *name = term->name;
  if (!is_identifier(name) || cu_find_word(keywords, name))
    return cu_fail(CU_ERROR_ARGUMENT, "\"%.80s\" cannot be a name in C++", name);
  if (cu_same(name, "i"))
    return cu_fail(CU_ERROR_ARGUMENT, "i is the element's index, so cannot name an operand");
  if (!uses(formula->text, name))
    return cu_fail(CU_ERROR_ARGUMENT,
                   "%.80s is not in the expression, and is none of the options out, dtype, "
                   "preamble and identity",
                   name);
  return cu_type_is_scalar(term->type) || term->type->kind == CU_TYPE_VECTOR ||
         *formula->preamble ||
         cu_fail(CU_ERROR_ARGUMENT, "%s holds %s, which the option preamble must define", name,
                 term->type->name);
}

/* In Lua and Python it divides, so as a comment it would drop the divisor with no error. */
static bool check_no_line_comment(const char *text) {
  return !strstr(text, "//") ||
         cu_fail(CU_ERROR_ARGUMENT, "// starts a comment in C++. Divide with /, which rounds "
                                    "integers towards zero, or write a comment as /* */");
}

static const char *next_line(const char *line) {
  line += strcspn(line, "\n");
  return *line ? line + 1 : line;
}

static int line_length(const char *line) { return (int)strcspn(line, "\n"); }

/* In a line such as `file(1): error: what`, the part from the colon on; NULL in any other line. */
static const char *error_in(const char *line) {
  const char *end = line + line_length(line), *place = strstr(line, "): ");
  const char *word = place && place < end ? strstr(place, "error") : NULL;
  bool is_error = word && word < end && word - place <= (long)strlen("): catastrophic ");
  return is_error && *line != ' ' ? place + 1 : NULL;
}

static bool is_in_user_text(const char *line) {
  static const char *const files[] = {"expression(", "operator(", "preamble("};
  return cu_starts_with_any(line, files, CU_COUNT(files));
}

/* The errors in the user's text, each with its excerpt. If there are none, the first error's
   message alone: the rest follow from it. */
static void add_errors(cu_text *text, const char *log) {
  const char *first_elsewhere = NULL;
  for (const char *line = log; *line; line = next_line(line)) {
    const char *error = error_in(line);
    if (error && is_in_user_text(line)) {
      const char *paragraph_end = line;
      do paragraph_end = next_line(paragraph_end);
      while (*paragraph_end == ' ' && !cu_starts_with(cu_skip_blanks(paragraph_end), "detected"));
      cu_text_add(text, "\n%.*s", (int)(paragraph_end - line) - (paragraph_end[-1] == '\n'), line);
    } else if (error && !first_elsewhere) {
      first_elsewhere = strstr(error + 1, ": ");
    }
  }
  if (text->length) return;
  if (first_elsewhere)
    cu_text_add(text, "%.*s", line_length(first_elsewhere + 2), first_elsewhere + 2);
  else
    cu_text_add(text, "%s", log);
}

static void restate_compile_error(void) {
  cu_text text = {0};
  add_errors(&text, cu_error_detail());
  char *message = cu_text_finish(&text);
  if (message) cu_fail(CU_ERROR_COMPILE, "%s", message + (*message == '\n'));
  free(message);
}

/* The device code's small floats are structs with their dtypes' names. */
static const cu_type *as_dtype(const cu_type *type) {
  const cu_type *named = type->kind == CU_TYPE_STRUCT ? cu_find_dtype(type->name) : NULL;
  return named && cu_type_is_float(named) && named->size == type->size ? named : type;
}

static bool check_definition(const cu_type *dtype, const cu_type *defined) {
  if (cu_type_is_scalar(dtype) || cu_type_equal(dtype, defined)) return true;
  cu_text text = {0};
  cu_type_describe(defined, &text);
  cu_text_add(&text, ", but the dtype is ");
  cu_type_describe(dtype, &text);
  char *both = cu_text_finish(&text);
  if (both) cu_fail(CU_ERROR_ARGUMENT, "the preamble defines %s", both);
  free(both);
  return false;
}

static bool read_facts(const cu_formula *formula, cu_module *module, cu_formula_kernel *compiled) {
  const cu_signature *signature = cu_program_kernel(module->program, "cu_facts");
  if (!signature) return false;
  const cu_parameter *facts = signature->parameters;
  for (size_t i = 0; i < formula->term_count; i++)
    if (!check_definition(formula->terms[i].type, facts[FIRST_TERM_FACT + i].type)) return false;
  const cu_type *result = as_dtype(facts[RESULT_FACT].type);
  if (formula->dtype && !check_definition(formula->dtype, result)) return false;
  if (result->kind == CU_TYPE_POINTER || result->kind == CU_TYPE_OPAQUE)
    return cu_fail(CU_ERROR_ARGUMENT, "it gives %s, which an array cannot hold", result->name);
  bool is_shared = formula->dtype && !formula->dtype->object.owner;
  compiled->result = is_shared ? formula->dtype : result;
  compiled->total = facts[TOTAL_FACT].type;
  compiled->tile = CU_FORMULA_THREADS * (int64_t)facts[SHARE_FACT].type->size;
  return formula->pattern == CU_MAP ||
         (compiled->total->size <= CU_LARGEST_TOTAL && result->size <= CU_LARGEST_TOTAL) ||
         cu_fail(CU_ERROR_ARGUMENT, "it combines values of %zu bytes, but the limit is %d",
                 compiled->total->size, CU_LARGEST_TOTAL);
}

bool cu_formula_compile(const cu_formula *formula, cu_formula_kernel *compiled) {
  static const char *const kernel_names[] = {
      [CU_MAP] = "cu_map", [CU_REDUCE] = "cu_reduce", [CU_SCAN] = "cu_scan"};
  for (size_t i = 0; i < formula->term_count; i++)
    if (!check_term(formula, &formula->terms[i])) return false;
  if (!check_no_line_comment(formula->text) || !check_no_line_comment(formula->operation))
    return false;
  char *source = cu_formula_source(formula);
  if (!source) return false;
  cu_module *module = cu_compile(cu_bytes_of(source), NULL);
  free(source);
  if (!module && cu_error_kind() == CU_ERROR_COMPILE) restate_compile_error();
  compiled->kernel = module && read_facts(formula, module, compiled)
                         ? cu_module_kernel(module, kernel_names[formula->pattern], NULL)
                         : NULL;
  cu_release(module);
  if (compiled->kernel) compiled->kernel->settings.waits_first = true;
  return compiled->kernel != NULL;
}

bool cu_formula_is_current(const cu_formula_kernel *compiled) {
  return cu_recipe_is_current(compiled->kernel->entry->module->recipe);
}
