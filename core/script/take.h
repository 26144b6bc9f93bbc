/* Taking the current call's arguments, one parameter after another, as the C types that the public
   functions want. A bad argument does not stop this: the call remembers it, later parameters get
   zero, and cu_check_call reports it once it knows every parameter's name. */
#ifndef CU_SCRIPT_TAKE_H
#define CU_SCRIPT_TAKE_H

#include "cu.h"
#include "script/call.h"

/* The next parameter's value, or NULL if there is nothing to convert. */
const cu_value *cu_take(const char *name, cu_need need);
/* Reports how converting that value went. A refusal gains the names of the callee and parameter. */
bool cu_converted(bool converted);

/* Any value; nil if it is left out. */
const cu_value *cu_take_value(const char *name, cu_need need);
const cu_value *cu_take_function(const char *name, cu_need need);
void *cu_take_object(const char *name, cu_need need, cu_class_id id);
const char *cu_take_text(const char *name, cu_need need);
cu_bytes cu_take_bytes(const char *name, cu_need need);
bool cu_take_boolean(const char *name, cu_need need);
int64_t cu_take_integer(const char *name, cu_need need, int64_t least, int64_t most);
uint64_t cu_take_address(const char *name, cu_need need);
const cu_shape *cu_take_shape(const char *name, cu_need need, cu_shape *shape);
const cu_type *cu_take_dtype(const char *name, cu_need need);
cu_memory cu_take_memory(const char *name, cu_need need);
/* Each member is an option of the same name. */
const cu_compile_options *cu_take_compile_options(cu_compile_options *options);
const cu_launch_options *cu_take_launch_options(cu_launch_options *options);

/* Every option that no parameter has taken. Gives how many. */
size_t cu_take_other_options(cu_operand *others, size_t most);

/* Every positional argument that is left, as it is. */
static inline const cu_value *cu_take_rest(size_t *count) {
  cu_call *call = cu_this_call();
  const cu_value *rest = &call->values[call->next];
  *count = call->end - call->next;
  call->next = call->end;
  call->takes_rest = true;
  return rest;
}

/* A method's object; NULL if it is closed. */
static inline void *cu_take_self(void) {
  const cu_value *self = &cu_this_call()->values[0];
  return self->kind == CU_VALUE_OBJECT ? self->as.object : NULL;
}

/* A string, or a buffer with no gaps. */
bool cu_read_string_bytes(const cu_value *value, cu_bytes *bytes);

/* A define's value, as text that lasts until the call ends. */
bool cu_read_definition(const cu_value *value, cu_bytes *text);

bool cu_check_leftovers(cu_call *call);
CU_COLD bool cu_refuse_closed(cu_call *call);

/* Whether every argument was taken, and was good. */
static inline bool cu_check_arguments(void) {
  cu_call *call = cu_this_call();
  return CU_USUALLY(call->next == call->end && call->options_taken == call->option_count)
             ? !call->refused
             : cu_check_leftovers(call);
}

/* The same, and that a method's object is open. */
static inline bool cu_check_call(void) {
  cu_call *call = cu_this_call();
  if (call->callee->class_id && !cu_take_self()) return cu_refuse_closed(call);
  return cu_check_arguments();
}

#endif
