/* What the files of the Python binding share. */
#ifndef CU_PYTHON_BINDING_H
#define CU_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "cu.h"
#include "memory/dlpack.h"
#include "script/class.h"

enum { CU_PYTHON_ROOM = 16 };

/* What a library's table of functions last said was its current stream on a device. */
typedef struct cu_python_known_stream {
  const void *table; /* NULL if nothing is known */
  int32_t device;
  void *handle;
} cu_python_known_stream;

/* A value's `handle` is its PyObject. */
typedef struct cu_python_call {
  cu_call call;
  /* References that end when the call is unwound. */
  PyObject **kept;
  size_t kept_count, kept_capacity;
  PyObject *room[CU_PYTHON_ROOM];
  PyObject *raised;      /* the script's exception, until the core has returned */
  PyThreadState *thread; /* while paused */
  cu_python_known_stream known_stream;
} cu_python_call;

static inline cu_python_call *cu_python_this_call(void) { return (cu_python_call *)cu_this_call(); }
static inline PyObject *cu_python_object(const cu_value *value) {
  return (PyObject *)value->handle;
}

extern const cu_language cu_python_language;

/* language.c */

/* Moves the raised exception into the call, and returns false. */
CU_COLD bool cu_python_failed(cu_python_call *call);
CU_COLD bool cu_python_make_room(cu_python_call *call);

/* Takes over the reference until the call is unwound, and gives it back, borrowed. NULL stands for
   a raised exception, which becomes the call's. */
static inline PyObject *cu_python_keep(cu_python_call *call, PyObject *object) {
  if (!object) return cu_python_failed(call), NULL;
  if (call->kept_count < call->kept_capacity || cu_python_make_room(call))
    return call->kept[call->kept_count++] = object;
  Py_DECREF(object);
  return NULL;
}

void cu_python_unwind(cu_script *script, size_t mark);
/* Drops the owners that the core has finished with. */
void cu_python_drop_returned(void);

/* handle.c: the object that stands for one of the core's. */

typedef struct cu_python_handle {
  PyObject ob_base;
  void *object; /* NULL once closed */
  cu_class_id class_id;
  vectorcallfunc call;
  PyObject *weak_references;
} cu_python_handle;

typedef struct cu_python_class {
  PyTypeObject *type;
  PyObject *operators[CU_NO_OPERATOR];
} cu_python_class;

extern cu_python_class cu_python_classes[CU_CLASS_COUNT];

PyObject *cu_python_new_handle(const void *object);

/* The classes' slots. */
void cu_python_dealloc(PyObject *self);
PyObject *cu_python_compare(PyObject *self, PyObject *other, int comparison);
Py_hash_t cu_python_hash(PyObject *self);
PyObject *cu_python_repr(PyObject *self);
Py_ssize_t cu_python_length(PyObject *self);
PyObject *cu_python_subscript(PyObject *self, PyObject *key);
int cu_python_assign(PyObject *self, PyObject *key, PyObject *value);
PyObject *cu_python_item(PyObject *self, Py_ssize_t position);
PyObject *cu_python_iterate(PyObject *self);
int cu_python_truth(PyObject *self);

static inline bool cu_python_is_handle(PyObject *object) {
  return Py_TYPE(object)->tp_dealloc == cu_python_dealloc;
}

/* read.c */

/* The latest class that was found to have DLPack's table, held. DLPack allows remembering that. */
extern PyTypeObject *cu_python_tensor_class;

bool cu_python_read_other(cu_python_call *call, PyObject *object, cu_value *value);

/* The caller keeps `object` alive. */
static inline bool cu_python_read(cu_python_call *call, PyObject *object, cu_value *value) {
  value->frozen = value->negative = value->typed = value->named = false;
  value->handle = (intptr_t)object;
  if (PyFloat_CheckExact(object)) {
    value->kind = CU_VALUE_FLOAT;
    value->as.number = PyFloat_AS_DOUBLE(object);
    return true;
  }
  if (PyLong_CheckExact(object)) {
    int overflow;
    value->kind = CU_VALUE_INTEGER;
    value->as.integer = PyLong_AsLongAndOverflow(object, &overflow);
    if (CU_USUALLY(!overflow)) return true;
  } else if (CU_USUALLY(cu_python_is_handle(object))) {
    const cu_python_handle *handle = (cu_python_handle *)object;
    cu_read_handle(handle->object, handle->class_id, value);
    return true;
  } else if (Py_TYPE(object) == cu_python_tensor_class) {
    value->kind = CU_VALUE_TENSOR;
    return true;
  }
  return cu_python_read_other(call, object, value);
}

/* For an object inside an argument, which the call then keeps alive. */
bool cu_python_read_nested(cu_python_call *call, PyObject *object, cu_value *value);

/* container.c */

bool cu_python_items(cu_script *script, const cu_value *sequence, int64_t start, size_t count,
                     cu_value *items);
/* An instance of a dataclass is a map, whose entries are its attributes. */
bool cu_python_is_dataclass(PyObject *object);
/* A dict, which the call keeps. */
PyObject *cu_python_dataclass_fields(cu_python_call *call, PyObject *object, bool *frozen);
bool cu_python_entries(cu_script *script, const cu_value *map, cu_value *entries);
bool cu_python_open_buffer(cu_script *script, const cu_value *value, cu_buffer *buffer);

/* make.c */

/* A new reference, or NULL with an exception. */
PyObject *cu_python_from(const cu_value *value);
bool cu_python_make(cu_script *script, const cu_value *model, cu_value *made);
bool cu_python_make_bytes(cu_script *script, size_t size, cu_filler *fill, void *source,
                          cu_value *made);
bool cu_python_new_sequence(cu_script *script, int64_t length, cu_value *sequence);
bool cu_python_set_items(cu_script *script, const cu_value *sequence, int64_t start, size_t count,
                         const cu_value *items);
bool cu_python_set_entry(cu_script *script, const cu_value *map, const char *key,
                         const cu_value *value);

/* function.c: callable objects around SWIG's wrappers. */

extern PyTypeObject cu_python_function_type;

PyObject *cu_python_new_function(cu_class_id id, const char *name, PyCFunction wrapper,
                                 const char *help);
/* `self` comes before `arguments`, unless it is NULL. */
PyObject *cu_python_invoke(PyObject *callable, PyObject *self, PyObject *const *arguments,
                           size_t count, PyObject *keywords);

/* array.c: the methods of an array that only Python has. */

bool cu_python_array_get(cu_array *array, const cu_value *key, cu_value *result);
bool cu_python_array_put(cu_array *array, const cu_value *key, const cu_value *value);
bool cu_python_array_numpy(cu_array *array, const cu_value *out, cu_value *result);
bool cu_python_array_convert(cu_array *array, const cu_value *dtype, const cu_value *copy,
                             cu_value *result);

/* tensor.c: other libraries' arrays. */

#define CU_VERSIONED_CAPSULE "dltensor_versioned"
#define CU_LEGACY_CAPSULE "dltensor"

bool cu_python_has_dlpack(PyObject *object);
bool cu_python_is_tensor(PyObject *object);
bool cu_python_open_tensor(cu_script *script, const cu_value *value, cu_tensor *tensor);
bool cu_python_keep_tensor(cu_script *script, const cu_value *value, const cu_tensor *tensor,
                           cu_owner *owner);
bool cu_python_stream_lasts(cu_script *script, const cu_value *value, uintptr_t stream,
                            bool *lasts);

/* sharing.c */

/* Takes over whichever is not NULL, on failure too. */
PyObject *cu_python_new_capsule(DLManagedTensorVersioned *versioned, DLManagedTensor *legacy);
cu_array *cu_python_from_dlpack(const cu_value *source);
bool cu_python_to_dlpack(cu_array *array, const cu_export_request *request, cu_value *result);
bool cu_python_return_dlpack_device(const cu_array *array);
bool cu_python_return_cuda_interface(cu_array *array);

/* pickle.c: each gives the current call its result. */

bool cu_python_module_recipe(const cu_module *module);
bool cu_python_kernel_recipe(const cu_kernel *kernel);
bool cu_python_reduce_self(void);

/* module.c */

/* What cu/_support.py does for the binding, by the same names. */
typedef struct cu_python_support {
  PyObject *Record, *error_for, *dtype_name, *dtype_names, *exact_format, *new_numpy_array,
      *path_method, *fields_attribute, *read_dataclass, *reduce;
  /* And cu/_sharing.py. */
  PyObject *CannotShare, *NoInterface, *dlpack_method, *exchange_attribute,
      *cuda_interface_attribute, *ask_for_capsule, *read_cuda_interface, *refuse_lazy_view,
      *stream_lasts;
} cu_python_support;

extern cu_python_support cu_python_helpers;

/* Completes the module that SWIG has filled. False with an exception. */
bool cu_python_finish_module(PyObject *module, const PyMethodDef *functions);

#endif
