/* The few lines of C++ that tie a formula to the templates in device/. Every name in them starts
   with cu, out of the way of the user's macros. */
#include "compile/words.h"
#include "ops/formula.h"

static const char *const scalar_spellings[] = {
    [CU_TYPE_BOOL] = "bool",
    [CU_TYPE_INT8] = "signed char",
    [CU_TYPE_INT16] = "short",
    [CU_TYPE_INT32] = "int",
    [CU_TYPE_INT64] = "long long",
    [CU_TYPE_INT128] = "__int128",
    [CU_TYPE_UINT8] = "unsigned char",
    [CU_TYPE_UINT16] = "unsigned short",
    [CU_TYPE_UINT32] = "unsigned",
    [CU_TYPE_UINT64] = "unsigned long long",
    [CU_TYPE_UINT128] = "unsigned __int128",
    [CU_TYPE_CHAR] = "char",
    [CU_TYPE_FLOAT8_E4M3] = "cu::float8_e4m3fn",
    [CU_TYPE_FLOAT8_E5M2] = "cu::float8_e5m2",
    [CU_TYPE_FLOAT16] = "cu::float16",
    [CU_TYPE_BFLOAT16] = "cu::bfloat16",
    [CU_TYPE_FLOAT32] = "float",
    [CU_TYPE_FLOAT64] = "double",
    [CU_TYPE_COMPLEX64] = "complex<float>",
    [CU_TYPE_COMPLEX128] = "complex<double>",
};

const char *cu_pattern_name(cu_pattern pattern) {
  static const char *const names[] = {[CU_MAP] = "map", [CU_REDUCE] = "reduce", [CU_SCAN] = "scan"};
  return names[pattern];
}

const char *cu_named_operation(const char *operation) {
  if (cu_same(operation, "sum")) return "cu::sum";
  if (cu_same(operation, "min")) return "cu::minimum";
  return cu_same(operation, "max") ? "cu::maximum" : NULL;
}

/* The toolkit's header for a vector of small floats; NULL for any other type. */
static const char *vector_header(const cu_type *type) {
  if (type->kind != CU_TYPE_VECTOR) return NULL;
  switch (type->element->kind) {
  case CU_TYPE_FLOAT16: return "cuda_fp16.h";
  case CU_TYPE_BFLOAT16: return "cuda_bf16.h";
  case CU_TYPE_FLOAT8_E4M3:
  case CU_TYPE_FLOAT8_E5M2: return "cuda_fp8.h";
  default: return NULL;
  }
}

static void add_type(cu_text *source, const cu_type *type) {
  if (!type)
    cu_text_add(source, "void");
  else if (cu_type_is_scalar(type))
    cu_text_add(source, "%s", scalar_spellings[type->kind]);
  else if (vector_header(type) && type->element->kind != CU_TYPE_FLOAT16)
    cu_text_add(source, "__nv_%s", type->name);
  else
    cu_text_add(source, "%s", type->name);
}

static void add_header_for(cu_text *source, const cu_type *type) {
  const char *header = cu_type_is_complex(type) ? "cu/ops/device/complex.cuh" : vector_header(type);
  if (header) cu_text_add(source, "#include <%s>\n", header);
}

static void add_headers(cu_text *source, const cu_formula *formula) {
  cu_text_add(source, "#include <cu/ops/device/%s.cuh>\n", cu_pattern_name(formula->pattern));
  if (cu_find_word(formula->text, "complex") || strstr(formula->preamble, "complex<"))
    add_header_for(source, cu_scalar_type(CU_TYPE_COMPLEX64));
  if (formula->dtype) add_header_for(source, formula->dtype);
  for (size_t i = 0; i < formula->term_count; i++) add_header_for(source, formula->terms[i].type);
}

/* On lines of its own, under the name that messages give it. */
static void add_user_text(cu_text *source, const char *name, const char *text) {
  cu_text_add(source, "\n#line 1 \"%s\"\n%s\n\n#line 1 \"cu\"\n", name, text);
}

static void add_expression(cu_text *source, const cu_formula *formula) {
  for (size_t i = 0; i < formula->term_count; i++) {
    cu_text_add(source, "using cu_type%zu = ", i);
    add_type(source, formula->terms[i].type);
    cu_text_add(source, ";\n");
  }
  cu_text_add(source, "struct cu_expression { __forceinline__ auto operator()(const cu::index i");
  for (size_t i = 0; i < formula->term_count; i++)
    cu_text_add(source, ", const cu::wide<cu_type%zu> %s", i, formula->terms[i].name);
  cu_text_add(source, ") const { return (");
  add_user_text(source, "expression", formula->text);
  cu_text_add(source, "); } };\n");
}

static void add_operation(cu_text *source, const char *operation) {
  const char *named = cu_named_operation(operation);
  if (named) {
    cu_text_add(source, "using cu_operation = %s;\n", named);
    return;
  }
  cu_text_add(source, "struct cu_operation { template <class cu_total> __forceinline__ auto "
                      "operator()(const cu_total a, const cu_total b) const { return (");
  add_user_text(source, "operator", operation);
  cu_text_add(source, "); } };\n");
}

static void add_plan(cu_text *source, const cu_formula *formula) {
  cu_text_add(source, "using cu_plan = cu::%s<%scu_expression, ", cu_pattern_name(formula->pattern),
              formula->pattern == CU_MAP ? "" : "cu_operation, ");
  add_type(source, formula->dtype);
  /* A text that names a floating type means to have it. */
  bool casts = cu_find_word(formula->text, "float") || cu_find_word(formula->text, "double");
  cu_text_add(source, ", ");
  add_type(source, casts ? cu_scalar_type(CU_TYPE_FLOAT64) : formula->precision);
  cu_text_add(source, ", %s", formula->aligned ? "true" : "false");
  for (size_t i = 0; i < formula->term_count; i++)
    cu_text_add(source, ", cu::%s<cu_type%zu>",
                formula->terms[i].role == CU_ROLE_ARRAY ? "array" : "scalar", i);
  cu_text_add(source, ">;\n");
}

static void add_kernel(cu_text *source, const cu_formula *formula) {
  bool combines = formula->pattern != CU_MAP;
  cu_text_add(source,
              "extern \"C\" __global__ void __launch_bounds__(cu::THREADS) "
              "cu_%s(void *cu_out, cu::index cu_count%s%s",
              cu_pattern_name(formula->pattern), combines ? ", void *cu_scratch" : "",
              formula->has_identity ? ", cu_plan::total cu_identity" : "");
  for (size_t i = 0; i < formula->term_count; i++)
    if (formula->terms[i].role == CU_ROLE_NUMBER)
      cu_text_add(source, ", cu_type%zu cu_term%zu", i, i);
    else
      cu_text_add(source, ", const void *cu_term%zu", i);
  cu_text_add(source, ") {\n  cu::wait_for_earlier_kernels();\n  cu_plan::run(cu_out, cu_count");
  if (combines)
    cu_text_add(source, ", cu_scratch, %s",
                formula->has_identity ? "cu_identity" : "cu_operation::identity<cu_plan::total>()");
  for (size_t i = 0; i < formula->term_count; i++) cu_text_add(source, ", {cu_term%zu}", i);
  cu_text_add(source, ");\n}\n");
}

/* It never runs: its signature tells the host what the compiler decided. */
static void add_facts(cu_text *source, const cu_formula *formula) {
  cu_text_add(source,
              "extern \"C\" __global__ void cu_facts(cu_plan::result cu_result, "
              "cu_plan::total cu_total, cu::sized<cu_plan::WIDTH * cu_plan::ROWS> cu_share");
  for (size_t i = 0; i < formula->term_count; i++)
    cu_text_add(source, ", cu_type%zu cu_term%zu", i, i);
  cu_text_add(source, ") {}\n");
}

char *cu_formula_source(const cu_formula *formula) {
  cu_text source = {0};
  add_headers(&source, formula);
  add_user_text(&source, "preamble", formula->preamble);
  add_expression(&source, formula);
  if (formula->pattern != CU_MAP) add_operation(&source, formula->operation);
  add_plan(&source, formula);
  add_kernel(&source, formula);
  add_facts(&source, formula);
  return cu_text_finish(&source);
}
