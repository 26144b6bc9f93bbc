/* cu.from_dlpack, and the methods by which other libraries take cu's arrays. */
#include "binding.h"

#include "memory/guests.h"
#include "script/result.h"

static void delete_tensor(DLManagedTensorVersioned *versioned, DLManagedTensor *legacy) {
  if (versioned && versioned->deleter) versioned->deleter(versioned);
  if (legacy && legacy->deleter) legacy->deleter(legacy);
}

/* A consumer that takes over the tensor renames the capsule. */
static void *unused_tensor(PyObject *capsule, const char *name) {
  return PyCapsule_IsValid(capsule, name) ? PyCapsule_GetPointer(capsule, name) : NULL;
}

static void destroy_capsule(PyObject *capsule) {
  delete_tensor(unused_tensor(capsule, CU_VERSIONED_CAPSULE),
                unused_tensor(capsule, CU_LEGACY_CAPSULE));
}

PyObject *cu_python_new_capsule(DLManagedTensorVersioned *versioned, DLManagedTensor *legacy) {
  PyObject *capsule = versioned ? PyCapsule_New(versioned, CU_VERSIONED_CAPSULE, destroy_capsule)
                                : PyCapsule_New(legacy, CU_LEGACY_CAPSULE, destroy_capsule);
  if (!capsule) delete_tensor(versioned, legacy);
  return capsule;
}

/* Each protocol has its own exception for an array that it cannot describe. */
static CU_COLD bool decline(PyObject *exception_class) {
  if (cu_error_kind() != CU_ERROR_GENERAL) return false;
  PyErr_SetString(exception_class, cu_error_message());
  return cu_python_failed(cu_python_this_call());
}

cu_array *cu_python_from_dlpack(const cu_value *source) {
  cu_array *array = cu_value_object(source, CU_CLASS_ARRAY);
  if (array) return cu_retain(array);
  if (source->kind != CU_VALUE_TENSOR &&
      (!cu_python_has_dlpack(cu_python_object(source)) || source->kind == CU_VALUE_CLOSED))
    cu_refuse(source, "an array that has __dlpack__");
  else
    array = cu_adopt_tensor(source);
  if (!array && cu_error_kind() == CU_ERROR_ARGUMENT) cu_fail_within("cu.from_dlpack: x ");
  return array;
}

bool cu_python_to_dlpack(cu_array *array, const cu_export_request *request, cu_value *result) {
  DLManagedTensorVersioned *versioned;
  DLManagedTensor *legacy;
  if (!cu_export(array, request, &versioned, &legacy))
    return decline(cu_python_helpers.CannotShare);
  PyObject *capsule =
      cu_python_keep(cu_python_this_call(), cu_python_new_capsule(versioned, legacy));
  *result = (cu_value){.kind = CU_VALUE_OTHER, .handle = (intptr_t)capsule};
  return capsule != NULL;
}

bool cu_python_return_dlpack_device(const cu_array *array) {
  DLDevice place = cu_dlpack_device(array);
  return cu_return(
      cu_sequence((cu_value[]){cu_integer(place.device_type), cu_integer(place.device_id)}, 2));
}

bool cu_python_return_cuda_interface(cu_array *array) {
  cu_value interface;
  return cu_cuda_array_interface(array, &interface) ? cu_return(interface)
                                                    : decline(cu_python_helpers.NoInterface);
}
