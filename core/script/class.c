#include "script/class.h"

#include "memory/descriptor.h"

/* A guess at loaded code or a graph, whose size the driver does not tell. */
enum { CODE_WEIGHT = 1 << 20 };

static const char *const class_names[CU_CLASS_COUNT] = {
    [CU_CLASS_INTERNAL] = "object", [CU_CLASS_ARRAY] = "array",
    [CU_CLASS_DEVICE] = "device",   [CU_CLASS_EVENT] = "event",
    [CU_CLASS_GRAPH] = "graph",     [CU_CLASS_KERNEL] = "kernel",
    [CU_CLASS_MODULE] = "module",   [CU_CLASS_POINTER] = "pointer",
    [CU_CLASS_RAW] = "raw",         [CU_CLASS_STREAM] = "stream",
    [CU_CLASS_TYPE] = "type",       [CU_CLASS_DESCRIPTOR] = "descriptor",
    [CU_CLASS_WORLD] = "world",
};

static const char *const operator_names[CU_NO_OPERATOR] = {
    [CU_OPERATOR_CALL] = "operator_call",   [CU_OPERATOR_LENGTH] = "operator_length",
    [CU_OPERATOR_INDEX] = "operator_index", [CU_OPERATOR_ASSIGN] = "operator_assign",
    [CU_OPERATOR_TEXT] = "operator_text",
};

const char *cu_class_name(cu_class_id id) { return class_names[id]; }

cu_class_id cu_class_named(const char *name) {
  for (cu_class_id id = 0; id < CU_CLASS_COUNT; id++)
    if ((name[0] | 0x20) == class_names[id][0] && strcmp(name + 1, class_names[id] + 1) == 0)
      return id;
  return CU_CLASS_INTERNAL;
}

cu_operator cu_operator_named(const char *name) {
  cu_operator found = 0;
  while (found < CU_NO_OPERATOR && strcmp(name, operator_names[found]) != 0) found++;
  return found;
}

void cu_read_closed_handle(cu_class_id id, cu_value *value) {
  value->kind = CU_VALUE_CLOSED;
  value->as.string.data = cu_class_name(id);
  value->as.string.length = strlen(value->as.string.data);
}

bool cu_class_compares(cu_class_id id) {
  return id == CU_CLASS_DEVICE || id == CU_CLASS_POINTER || id == CU_CLASS_STREAM ||
         id == CU_CLASS_TYPE || id == CU_CLASS_WORLD;
}

bool cu_objects_equal(const void *one, const void *other) {
  cu_class_id id = cu_class_of(one);
  if (id != cu_class_of(other)) return false;
  if (id == CU_CLASS_TYPE) return cu_type_equal(one, other);
  if (id == CU_CLASS_POINTER) return cu_object_hash(one) == cu_object_hash(other);
  return one == other;
}

size_t cu_object_hash(const void *object) {
  if (cu_class_of(object) == CU_CLASS_TYPE) return cu_type_size(object);
  if (cu_class_of(object) == CU_CLASS_POINTER) return ((const cu_pointer *)object)->address;
  return (uintptr_t)object / _Alignof(max_align_t);
}

static size_t array_weight(const cu_call *call, const cu_array *array) {
  const cu_array *source = call->count ? cu_value_object(&call->values[0], CU_CLASS_ARRAY) : NULL;
  return source && source->span.block == array->span.block ? 0 : array->span.size;
}

size_t cu_object_weight(const cu_call *call, const void *object) {
  switch (cu_class_of(object)) {
  case CU_CLASS_ARRAY: return array_weight(call, object);
  case CU_CLASS_DESCRIPTOR: return ((const cu_descriptor *)object)->array->span.size;
  case CU_CLASS_GRAPH:
  case CU_CLASS_MODULE: return CODE_WEIGHT;
  case CU_CLASS_KERNEL: return call->callee->class_id == CU_CLASS_INTERNAL ? CODE_WEIGHT : 0;
  default: return 0;
  }
}
