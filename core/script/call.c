#include "script/call.h"

#include <stdlib.h>

#include "platform/letters.h"
#include "script/class.h"

/* Memory, or a hold, that ends with the call. */
typedef struct cu_scrap {
  struct cu_scrap *next;
  void *object;
  max_align_t bytes[];
} cu_scrap;

static cu_scrap *new_scrap(cu_call *call, size_t count, size_t size) {
  size_t header_items = (sizeof(cu_scrap) + size - 1) / size;
  cu_scrap *scrap = cu_allocate(count + header_items, size);
  if (!scrap) return NULL;
  scrap->next = call->scraps;
  return call->scraps = scrap;
}

void *cu_call_allocate(cu_call *call, size_t count, size_t size) {
  cu_scrap *scrap = new_scrap(call, count, size);
  return scrap ? scrap->bytes : NULL;
}

void cu_call_start_holding(cu_call *call) {
  call->holding = true;
  for (size_t i = 0; i < call->count; i++)
    if (call->values[i].kind == CU_VALUE_OBJECT) cu_retain(call->values[i].as.object);
}

bool cu_call_hold_object(cu_call *call, const cu_value *value) {
  if (call->count < call->capacity) {
    *cu_call_slot(call) = *value;
    cu_call_add(call);
    return true;
  }
  cu_scrap *scrap = new_scrap(call, 0, 1);
  if (scrap) scrap->object = cu_retain(value->as.object);
  return scrap != NULL;
}

void cu_call_let_go(cu_call *call) {
  for (size_t i = 0; call->holding && i < call->count; i++)
    if (call->values[i].kind == CU_VALUE_OBJECT) cu_release(call->values[i].as.object);
  while (call->scraps) {
    cu_scrap *scrap = call->scraps;
    call->scraps = scrap->next;
    cu_release(scrap->object);
    free(scrap);
  }
}

bool cu_call_blame(const cu_call *call) {
  const cu_callee *callee = call->callee;
  const char *owner = callee->class_id ? cu_class_name(callee->class_id) : "cu";
  if (cu_operator_named(callee->name) != CU_NO_OPERATOR) return cu_fail_within("%s: ", owner);
  return cu_fail_within("%s.%s: ", owner, callee->name);
}

/* A closed object passes here, since some methods accept it; cu_check_call refuses it for
   the rest. */
bool cu_call_refuse_self(cu_call *call) {
  const char *wanted = cu_class_name(call->callee->class_id);
  cu_value self = call->end ? call->values[0] : cu_value_of_kind(CU_VALUE_NIL);
  if (self.kind == CU_VALUE_CLOSED && strcmp(self.as.string.data, wanted) == 0) return true;
  cu_refuse(&self, "%s %s to work on", cu_article(wanted), wanted);
  return cu_call_blame(call);
}
