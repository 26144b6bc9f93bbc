#include "script/ops.h"

#include "script/result.h"
#include "script/take.h"

CU_FLAT const cu_expression *cu_take_expression(cu_taken_expression *taken) {
  cu_expression *expression = &taken->expression;
  expression->text = cu_take_text("expression", CU_REQUIRED);
  expression->out = *cu_take_value("out", CU_OPTION);
  expression->dtype = cu_take_dtype("dtype", CU_OPTION);
  expression->preamble = cu_take_text("preamble", CU_OPTION);
  expression->identity = *cu_take_value("identity", CU_OPTION);
  expression->operands = taken->operands;
  expression->operand_count = cu_take_other_options(taken->operands, CU_MAX_OPERANDS);
  return expression;
}

/* The script gets its own `out` back, not another handle to it. */
static bool return_array(const cu_expression *expression, cu_array *array) {
  if (!array || cu_value_absent(&expression->out)) return cu_return_object(array);
  cu_release(array);
  return cu_return(expression->out);
}

bool cu_return_map(const cu_expression *expression) {
  return return_array(expression, cu_map(expression));
}

bool cu_return_scan(const char *operation, const cu_expression *expression) {
  return return_array(expression, cu_scan(operation, expression));
}

bool cu_return_reduce(const char *operation, const cu_expression *expression) {
  cu_value result = expression->out;
  return cu_reduce(operation, expression, &result) && cu_return(result);
}

static bool call_function(void *function) {
  size_t mark = cu_script_mark();
  bool ok = cu_script_call(function, NULL, 0, NULL);
  cu_script_unwind(mark);
  return ok;
}

bool cu_return_time(const cu_value *function) {
  cu_timing timing;
  if (!cu_time(call_function, (void *)function, &timing)) return false;
  cu_value pairs[] = {cu_string("median"),  cu_float(timing.median), cu_string("min"),
                      cu_float(timing.min), cu_string("max"),        cu_float(timing.max)};
  return cu_return(cu_map_value(pairs, 3));
}
