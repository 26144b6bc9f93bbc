#include "ops/operands.h"

#include "compile/words.h"
#include "memory/number.h"
#include "memory/shape.h"

/* The one place that decides what stands for an array. Anything else gives NULL. */
static bool read_array(cu_operands *operands, const char *name, const cu_value *value,
                       cu_array **array) {
  *array = cu_value_object(value, CU_CLASS_ARRAY);
  if (value->kind != CU_VALUE_TENSOR) return true;
  *array = cu_guest_array(&operands->guests, value, true);
  return *array || cu_fail_within("%.80s ", name);
}

/* By name, since Lua gives them in a different order in every run. */
static bool sort_operands(cu_operands *operands, const cu_expression *expression) {
  if (expression->operand_count > CU_MAX_OPERANDS)
    return cu_fail(CU_ERROR_ARGUMENT, "it has %zu operands, but the limit is %d",
                   expression->operand_count, CU_MAX_OPERANDS);
  for (size_t i = 0; i < expression->operand_count; i++) {
    const cu_operand *operand = &expression->operands[i];
    size_t place = i;
    for (; place > 0 && cu_compare_names(operands->terms[place - 1].name, operand->name) > 0;
         place--) {
      operands->terms[place].name = operands->terms[place - 1].name;
      operands->values[place] = operands->values[place - 1];
    }
    operands->terms[place].name = operand->name;
    operands->values[place] = &operand->value;
  }
  return true;
}

static bool same_shape(const cu_array *one, const cu_array *other) {
  if (one->rank != other->rank) return false;
  for (int axis = 0; axis < one->rank; axis++)
    if (one->extents[axis] != other->extents[axis]) return false;
  return true;
}

static CU_COLD bool refuse_shape(const cu_operands *operands, const char *name,
                                 const cu_array *array) {
  size_t first = 0;
  while (operands->arrays[first] != operands->shaped) first++;
  cu_shape shape, wanted;
  cu_array_shape(array, &shape);
  cu_array_shape(operands->shaped, &wanted);
  bool single = cu_array_size(array) == 1 || cu_array_size(operands->shaped) == 1;
  return cu_fail(CU_ERROR_ARGUMENT, "%.80s has shape %s, but %.80s has %s%s", name,
                 cu_show_shape(&shape).text, operands->terms[first].name,
                 cu_show_shape(&wanted).text,
                 single ? ". Only an operand of rank 0 serves for every element" : "");
}

/* An array of rank 0 gives the shape only until another array does. */
static bool add_array(cu_operands *operands, const char *name, const cu_array *array) {
  if (array->span.address % CU_PACK_BYTES) operands->formula.aligned = false;
  if (operands->shaped && operands->shaped->rank)
    return same_shape(array, operands->shaped) || refuse_shape(operands, name, array);
  operands->shaped = array;
  return true;
}

static bool read_arrays(cu_operands *operands) {
  for (size_t i = 0; i < operands->formula.term_count; i++) {
    cu_term *term = &operands->terms[i];
    if (!read_array(operands, term->name, operands->values[i], &operands->arrays[i])) return false;
    const cu_array *array = operands->arrays[i];
    term->role = !array ? CU_ROLE_NUMBER : array->rank ? CU_ROLE_ARRAY : CU_ROLE_SCALAR;
    term->type = array ? array->dtype : NULL;
    if (term->role == CU_ROLE_ARRAY && !add_array(operands, term->name, array)) return false;
    if (!operands->shaped) operands->shaped = array;
  }
  return true;
}

static bool read_out(cu_operands *operands, const cu_expression *expression) {
  if (cu_value_absent(&expression->out)) return true;
  if (!read_array(operands, "out", &expression->out, &operands->out)) return false;
  const cu_array *out = operands->out;
  if (!out) return cu_refuse(&expression->out, "an array") || cu_fail_within("out ");
  if (out->readonly) return cu_fail(CU_ERROR_ARGUMENT, "out is read-only");
  if (expression->dtype && !cu_type_equal(expression->dtype, out->dtype))
    return cu_fail(CU_ERROR_ARGUMENT, "out holds %s, but dtype is %s", out->dtype->name,
                   expression->dtype->name);
  operands->formula.dtype = out->dtype;
  if (operands->formula.pattern != CU_REDUCE) return add_array(operands, "out", out);
  return cu_array_size(out) == 1 || cu_fail(CU_ERROR_ARGUMENT, "out needs one element, got %lld",
                                            (long long)cu_array_size(out));
}

/* The arrays' widest types of each kind; NULL where they have none. */
typedef struct widest_types {
  const cu_type *integer, *real;
  bool has_complex;
} widest_types;

static const cu_type *wider_real(const cu_type *one, const cu_type *other) {
  if (!one || one == other) return other;
  const cu_type *wider = one->size > other->size ? one : other;
  return wider->size < sizeof(float) ? cu_scalar_type(CU_TYPE_FLOAT32) : wider;
}

static widest_types find_widest(const cu_operands *operands) {
  widest_types widest = {0};
  for (size_t i = 0; i < operands->formula.term_count; i++) {
    if (!operands->arrays[i]) continue;
    const cu_type *type = cu_type_innermost(operands->terms[i].type);
    widest.has_complex |= cu_type_is_complex(type);
    if (cu_type_is_complex(type)) type = cu_complex_part(type);
    if (cu_type_is_float(type)) widest.real = wider_real(widest.real, type);
    if (cu_type_is_integer(type) && (!widest.integer || type->size > widest.integer->size))
      widest.integer = cu_scalar_type(type->kind);
  }
  return widest;
}

/* The arrays' type, or else the first of 64 bits or more that holds the value. */
static const cu_type *integer_type(const cu_value *value, const cu_type *of_arrays) {
  static const cu_type_kind kinds[] = {CU_TYPE_INT64, CU_TYPE_UINT64, CU_TYPE_INT128,
                                       CU_TYPE_UINT128};
  unsigned char bytes[sizeof(__int128)];
  if (of_arrays && cu_store_number(of_arrays, value, bytes)) return of_arrays;
  /* Beside uint64, C++ would take a negative int64 for a large number. */
  size_t first = of_arrays && of_arrays->kind == CU_TYPE_UINT64 ? 2 : 0;
  for (size_t i = first; i < CU_COUNT(kinds); i++)
    if (cu_store_number(cu_scalar_type(kinds[i]), value, bytes)) return cu_scalar_type(kinds[i]);
  return NULL;
}

static const cu_type *number_type(const cu_value *value, widest_types widest) {
  bool is_double = !widest.real || widest.real->kind == CU_TYPE_FLOAT64;
  bool is_pair = value->kind == CU_VALUE_SEQUENCE && value->as.container.length == 2 &&
                 widest.has_complex && cu_script_complex_is_pair();
  switch (is_pair ? CU_VALUE_COMPLEX : value->kind) {
  case CU_VALUE_BOOLEAN: return cu_scalar_type(CU_TYPE_BOOL);
  case CU_VALUE_INTEGER:
  case CU_VALUE_WIDE_INTEGER: return integer_type(value, widest.integer);
  case CU_VALUE_FLOAT: return cu_scalar_type(is_double ? CU_TYPE_FLOAT64 : CU_TYPE_FLOAT32);
  case CU_VALUE_COMPLEX: return cu_scalar_type(is_double ? CU_TYPE_COMPLEX128 : CU_TYPE_COMPLEX64);
  default: return NULL;
  }
}

static bool read_numbers(cu_operands *operands) {
  widest_types widest = find_widest(operands);
  operands->formula.precision = widest.real ? widest.real : cu_scalar_type(CU_TYPE_FLOAT64);
  for (size_t i = 0; i < operands->formula.term_count; i++) {
    const cu_value *value = operands->values[i];
    cu_term *term = &operands->terms[i];
    if (operands->arrays[i] || (term->type = number_type(value, widest))) continue;
    bool is_host_data = value->kind == CU_VALUE_SEQUENCE || value->kind == CU_VALUE_BUFFER;
    cu_refuse(value, "a number or an array%s", is_host_data ? " made by cu.array" : "");
    return cu_fail_within("%.80s ", term->name);
  }
  return true;
}

static bool is_zero(const cu_value *value) {
  return value->kind == CU_VALUE_FLOAT ? value->as.number == 0
                                       : value->kind == CU_VALUE_INTEGER && value->as.integer == 0;
}

static bool read_operation(cu_formula *formula, const cu_value *identity) {
  const char *operation = formula->operation;
  bool given = !cu_value_absent(identity);
  if (formula->pattern == CU_MAP)
    return !given || cu_fail(CU_ERROR_ARGUMENT, "identity is an option of reduce and scan only");
  if (cu_same(operation, "sum"))
    return !given || is_zero(identity) || cu_fail(CU_ERROR_ARGUMENT, "the identity of sum is 0");
  formula->has_identity = given;
  if (cu_named_operation(operation)) return true;
  if (!cu_find_word(operation, "a") && !cu_find_word(operation, "b"))
    return cu_fail(CU_ERROR_ARGUMENT,
                   "the operation \"%.80s\" is not \"sum\", \"min\", \"max\" or an operator on a "
                   "and b, such as \"a * b\"",
                   operation);
  return given || cu_fail(CU_ERROR_ARGUMENT,
                          "the operator \"%.80s\" needs the option identity: the value that leaves "
                          "any other unchanged",
                          operation);
}

/* Where a launch on these arrays runs: the current device if it has one of them. */
static cu_device *choose_device(const cu_operands *operands) {
  cu_device *first = cu_array_device(operands->out ? operands->out : operands->shaped);
  for (size_t i = 0; i < operands->formula.term_count; i++) {
    cu_device *device = operands->arrays[i] ? cu_array_device(operands->arrays[i]) : first;
    if (device != first && device == cu_current_device()) return device;
  }
  return first;
}

CU_FLAT bool cu_operands_read(cu_operands *operands, cu_pattern pattern, const char *operation,
                              const cu_expression *expression) {
  operands->formula = (cu_formula){.pattern = pattern,
                                   .text = expression->text,
                                   .operation = operation,
                                   .preamble = expression->preamble ? expression->preamble : "",
                                   .dtype = expression->dtype,
                                   .aligned = true,
                                   .term_count = expression->operand_count,
                                   .terms = operands->terms};
  operands->out = NULL;
  operands->shaped = NULL;
  if (!read_operation(&operands->formula, &expression->identity) ||
      !sort_operands(operands, expression) || !read_arrays(operands) ||
      !read_out(operands, expression) || !read_numbers(operands))
    return false;
  if (!operands->shaped)
    return cu_fail(CU_ERROR_ARGUMENT, "it needs an array%s to take its shape from",
                   pattern == CU_REDUCE ? "" : ", or out,");
  operands->count = cu_array_size(operands->shaped);
  operands->device = choose_device(operands);
  return true;
}

bool cu_operands_overlap_out(const cu_operands *operands) {
  cu_span out = operands->out->span;
  for (size_t i = 0; i < operands->formula.term_count; i++) {
    if (!operands->arrays[i]) continue;
    cu_span span = operands->arrays[i]->span;
    bool in_step = span.address == out.address &&
                   operands->arrays[i]->dtype->size == operands->out->dtype->size &&
                   span.size == out.size;
    if (cu_spans_overlap(span, out) && !in_step) return true;
  }
  return false;
}
