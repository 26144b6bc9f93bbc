/* Making Python's objects. */
#include "binding.h"
#include "memory/host_copy.h"

static PyObject *from_wide_integer(const cu_value *value) {
  char digits[sizeof "-" + 32];
  snprintf(digits, sizeof digits, "%s%llx%016llx", value->negative ? "-" : "",
           (unsigned long long)value->as.magnitude.high,
           (unsigned long long)value->as.magnitude.low);
  return PyLong_FromString(digits, NULL, 16);
}

static PyObject *from_sequence(const cu_value *model) {
  const cu_value *items = model->as.container.identity;
  Py_ssize_t length = model->as.container.length;
  PyObject *sequence = model->frozen ? PyTuple_New(length) : PyList_New(length);
  for (Py_ssize_t i = 0; sequence && i < length; i++)
    if (!(PySequence_Fast_ITEMS(sequence)[i] = cu_python_from(&items[i]))) Py_CLEAR(sequence);
  return sequence;
}

static PyObject *from_map(const cu_value *model) {
  const cu_value *pair = model->as.container.identity;
  PyObject *dict = model->frozen ? PyObject_CallNoArgs(cu_python_helpers.Record) : PyDict_New();
  for (int64_t i = 0; dict && i < model->as.container.length; i++, pair += 2) {
    PyObject *value = cu_python_from(&pair[1]);
    if (!value || PyDict_SetItemString(dict, pair[0].as.string.data, value) < 0) Py_CLEAR(dict);
    Py_XDECREF(value);
  }
  return dict;
}

PyObject *cu_python_from(const cu_value *value) {
  if (value->handle) return Py_NewRef(cu_python_object(value));
  switch (value->kind) {
  case CU_VALUE_FLOAT: return PyFloat_FromDouble(value->as.number);
  case CU_VALUE_INTEGER: return PyLong_FromLong(value->as.integer);
  case CU_VALUE_BOOLEAN: return PyBool_FromLong(value->as.boolean);
  case CU_VALUE_ADDRESS: return PyLong_FromUnsignedLong(value->as.address);
  case CU_VALUE_WIDE_INTEGER: return from_wide_integer(value);
  case CU_VALUE_COMPLEX:
    return PyComplex_FromDoubles(value->as.parts.real, value->as.parts.imaginary);
  case CU_VALUE_STRING:
    return PyUnicode_DecodeUTF8(value->as.string.data, (Py_ssize_t)value->as.string.length,
                                "surrogateescape");
  case CU_VALUE_OBJECT: return cu_python_new_handle(value->as.object);
  case CU_VALUE_SEQUENCE: return from_sequence(value);
  case CU_VALUE_MAP: return from_map(value);
  default: Py_RETURN_NONE;
  }
}

static bool adopt(cu_python_call *call, PyObject *object, cu_value *made) {
  return cu_python_keep(call, object) && cu_python_read(call, object, made);
}

bool cu_python_make(cu_script *script, const cu_value *model, cu_value *made) {
  cu_python_call *call = (cu_python_call *)script;
  if (model->handle) {
    *made = *model;
    return true;
  }
  /* A new container may start a collection. */
  if (model->kind == CU_VALUE_SEQUENCE || model->kind == CU_VALUE_MAP) cu_call_hold(&call->call);
  return adopt(call, cu_python_from(model), made);
}

bool cu_python_make_bytes(cu_script *script, size_t size, cu_filler *fill, void *source,
                          cu_value *made) {
  return adopt((cu_python_call *)script, PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size), made) &&
         fill(source, PyBytes_AS_STRING(cu_python_object(made)), size);
}

bool cu_python_new_sequence(cu_script *script, int64_t length, cu_value *sequence) {
  cu_python_call *call = (cu_python_call *)script;
  cu_call_hold(&call->call);
  PyObject *list = PyList_New(length);
  if (list) cu_host_prefer_huge_pages(PySequence_Fast_ITEMS(list), (size_t)length * sizeof list);
  return adopt(call, list, sequence);
}

/* Nearly all items are one of these two, which need not pay for the general case. */
static PyObject *from_item(const cu_value *item) {
  if (!item->handle && item->kind == CU_VALUE_FLOAT) return PyFloat_FromDouble(item->as.number);
  if (!item->handle && item->kind == CU_VALUE_INTEGER) return PyLong_FromLong(item->as.integer);
  return cu_python_from(item);
}

static bool set_item(PyObject *sequence, Py_ssize_t position, PyObject *item) {
  if (!item) return false;
  if (PyList_CheckExact(sequence) && position < PyList_GET_SIZE(sequence)) {
    PyObject *old = PyList_GET_ITEM(sequence, position);
    PyList_SET_ITEM(sequence, position, item);
    Py_XDECREF(old);
    return true;
  }
  int status = PySequence_SetItem(sequence, position, item);
  Py_DECREF(item);
  return status == 0;
}

bool cu_python_set_items(cu_script *script, const cu_value *sequence, int64_t start, size_t count,
                         const cu_value *items) {
  cu_python_call *call = (cu_python_call *)script;
  cu_call_hold(&call->call);
  PyObject *list = cu_python_object(sequence);
  for (size_t i = 0; i < count; i++)
    if (!set_item(list, start + (Py_ssize_t)i, from_item(&items[i]))) return cu_python_failed(call);
  return true;
}

bool cu_python_set_entry(cu_script *script, const cu_value *map, const char *key,
                         const cu_value *value) {
  cu_python_call *call = (cu_python_call *)script;
  cu_call_hold(&call->call);
  PyObject *item = cu_python_from(value), *target = cu_python_object(map);
  int (*set)(PyObject *, const char *, PyObject *) =
      cu_python_is_dataclass(target) ? PyObject_SetAttrString : PyMapping_SetItemString;
  bool done = (item && set(target, key, item) == 0) || cu_python_failed(call);
  Py_XDECREF(item);
  return done;
}
