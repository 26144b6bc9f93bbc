/* What every binding needs to know about the classes that scripts see. */
#ifndef CU_SCRIPT_CLASS_H
#define CU_SCRIPT_CLASS_H

#include "platform/object.h"
#include "script/call.h"

/* As messages say it: "array". */
const char *cu_class_name(cu_class_id id);
/* From the name that the interface files give it: "Array". */
cu_class_id cu_class_named(const char *name);

/* A method named "operator_call", "operator_length" and so on is not offered by that name: each
   binding ties it to its language's syntax. */
typedef enum cu_operator {
  CU_OPERATOR_CALL,
  CU_OPERATOR_LENGTH,
  CU_OPERATOR_INDEX,
  CU_OPERATOR_ASSIGN,
  CU_OPERATOR_TEXT,
  CU_NO_OPERATOR
} cu_operator;

cu_operator cu_operator_named(const char *name);

CU_COLD void cu_read_closed_handle(cu_class_id id, cu_value *value);

/* What a script's handle reads as. `object` is NULL once the handle is closed. */
static inline void cu_read_handle(void *object, cu_class_id id, cu_value *value) {
  value->kind = CU_VALUE_OBJECT;
  value->as.object = object;
  if (CU_RARELY(!object)) cu_read_closed_handle(id, value);
}

/* Whether two handles of this class are equal when their objects are. Those of other classes equal
   only themselves. */
bool cu_class_compares(cu_class_id id);
bool cu_objects_equal(const void *one, const void *other);
size_t cu_object_hash(const void *object);

/* About how many bytes a call's new object keeps out of the script's sight. A view of the call's
   own array adds none. */
size_t cu_object_weight(const cu_call *call, const void *object);

#endif
