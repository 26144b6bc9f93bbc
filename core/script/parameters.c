/* Matching arguments to parameters, by position and by name. */
#include <stdlib.h>

#include "script/class.h"
#include "script/take.h"

static const cu_value nil;

static bool is_empty(const cu_value *value) {
  return value->kind == CU_VALUE_SEQUENCE && value->as.container.length == 0;
}

/* Whether the last positional argument could be the call's options. */
static inline bool ends_in_map(const cu_call *call) {
  if (!call->script.language->options_in_map || call->options || call->next == call->end)
    return false;
  const cu_value *last = &call->values[call->end - 1];
  return (last->kind == CU_VALUE_MAP && !last->frozen) || is_empty(last);
}

static void open_options(cu_call *call) {
  const cu_value *map = &call->values[--call->end];
  size_t count = (size_t)map->as.container.length;
  cu_value *pairs = count <= CU_OPTION_ROOM ? call->option_room
                                            : cu_call_allocate(call, 2 * count, sizeof *pairs);
  if (pairs && call->script.language->entries(&call->script, map, pairs)) {
    call->options = pairs;
    call->option_count = count;
  } else {
    call->refused = true;
  }
}

/* A map in last place is the options, unless this parameter must be given and could be that map. */
static bool reaches_options(const cu_call *call, cu_need need, bool may_be_map) {
  if (!ends_in_map(call)) return false;
  if (need == CU_OPTION) return true;
  if (call->next + 1 < call->end) return false;
  return need == CU_OPTIONAL || !(may_be_map || is_empty(&call->values[call->next]));
}

static const cu_value *take_option(cu_call *call, const char *name) {
  for (size_t i = 0; i < call->option_count; i++) {
    if (!cu_value_is_name(&call->options[2 * i], name)) continue;
    call->options_taken++;
    return &call->options[2 * i + 1];
  }
  return NULL;
}

static const cu_value *take(const char *name, cu_need need, bool may_be_map) {
  cu_call *call = cu_this_call();
  if (reaches_options(call, need, may_be_map)) open_options(call);
  bool by_position = need != CU_OPTION && call->next < call->end;
  call->parameters[call->parameter_count++] = (cu_call_parameter){name, need, by_position};
  const cu_value *value = by_position ? &call->values[call->next++] : take_option(call, name);
  if (call->refused) return NULL;
  if (need != CU_REQUIRED) return value && !cu_value_absent(value) ? value : NULL;
  if (!value) cu_converted(cu_fail(CU_ERROR_ARGUMENT, "is missing"));
  return value;
}

const cu_value *cu_take(const char *name, cu_need need) { return take(name, need, false); }

const cu_value *cu_take_value(const char *name, cu_need need) {
  const cu_value *value = take(name, need, true);
  return value ? value : &nil;
}

bool cu_converted(bool converted) {
  if (converted) return true;
  cu_call *call = cu_this_call();
  const cu_call_parameter *parameter = &call->parameters[call->parameter_count - 1];
  call->refused = true;
  if (parameter->need == CU_OPTION)
    cu_fail_within("option %s ", parameter->name);
  else
    cu_fail_within("argument %d (%s) ", call->parameter_count, parameter->name);
  return cu_call_blame(call);
}

static int count_parameters(const cu_call *call, bool options) {
  int count = 0;
  for (int i = 0; i < call->parameter_count; i++)
    count += (call->parameters[i].need == CU_OPTION) == options;
  return count;
}

static void list_parameters(const cu_call *call, bool options, cu_text *text) {
  const char *noun = options ? "option" : "argument";
  int count = count_parameters(call, options), listed = 0;
  cu_text_add(text, "%s %s%s", count ? "the" : "no", noun, count == 1 ? "" : "s");
  for (int i = 0; i < call->parameter_count; i++)
    if ((call->parameters[i].need == CU_OPTION) == options)
      cu_text_add(text, "%s %s", listed++ ? "," : "", call->parameters[i].name);
}

/* `text` says what was wrong; this adds what the callee accepts. */
static CU_COLD bool refuse_call(const cu_call *call, cu_text *text) {
  if (!call->takes_rest) {
    cu_text_add(text, "; it takes ");
    list_parameters(call, false, text);
    cu_text_add(text, " and ");
    list_parameters(call, true, text);
    if (call->takes_operands) cu_text_add(text, ", and operands by name");
  }
  char *message = cu_text_finish(text);
  if (message) cu_fail(CU_ERROR_ARGUMENT, "%s", message);
  free(message);
  return cu_call_blame(call);
}

static const cu_call_parameter *parameter_named(const cu_call *call, const cu_value *key) {
  for (int i = 0; i < call->parameter_count; i++)
    if (cu_value_is_name(key, call->parameters[i].name)) return &call->parameters[i];
  return NULL;
}

static bool check_option(const cu_call *call, const cu_value *key) {
  const cu_call_parameter *parameter = parameter_named(call, key);
  if (parameter && !parameter->by_position) return true;
  cu_text text = {0};
  if (parameter) {
    cu_text_add(&text, "%s is given twice", parameter->name);
  } else if (key->kind == CU_VALUE_STRING) {
    cu_text_add(&text, "unknown option %.60s", key->as.string.data);
  } else {
    cu_text_add(&text, "an option needs a name, got ");
    cu_value_describe(key, &text);
  }
  return refuse_call(call, &text);
}

static bool add_other(const cu_value *pair, cu_operand *others, size_t *count, size_t most) {
  if (*count == most)
    return cu_fail(CU_ERROR_ARGUMENT, "it takes %zu named values at the most", most);
  const char *name = cu_read_text(&pair[0]);
  if (name) others[(*count)++] = (cu_operand){name, pair[1]};
  return name || cu_fail_within("a name ");
}

size_t cu_take_other_options(cu_operand *others, size_t most) {
  cu_call *call = cu_this_call();
  size_t count = 0;
  call->takes_operands = true;
  for (size_t i = 0; !call->refused && i < call->option_count; i++) {
    const cu_value *pair = &call->options[2 * i];
    bool ok = parameter_named(call, pair)
                  ? check_option(call, pair)
                  : add_other(pair, others, &count, most) || cu_call_blame(call);
    call->refused = !ok;
  }
  call->option_count = call->options_taken = 0;
  return count;
}

bool cu_check_leftovers(cu_call *call) {
  if (ends_in_map(call)) open_options(call);
  while (call->next < call->end && call->values[call->end - 1].kind == CU_VALUE_NIL) call->end--;
  if (call->next < call->end) {
    cu_text text = {0};
    cu_text_add(&text, "too many arguments (%zu)", call->end - (call->callee->class_id != 0));
    return refuse_call(call, &text);
  }
  for (size_t i = 0; i < call->option_count; i++)
    if (!check_option(call, &call->options[2 * i])) return false;
  return !call->refused;
}

bool cu_refuse_closed(cu_call *call) {
  cu_fail(CU_ERROR_ARGUMENT, "this %s is closed", cu_class_name(call->callee->class_id));
  return cu_call_blame(call);
}
