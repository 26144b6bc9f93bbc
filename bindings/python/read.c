/* Deciding what kind of value a Python object is. */
#include "binding.h"

/* Past 128 bits, no integer parameter could take it, but a double still may. */
static bool read_huge_integer(PyObject *integer, cu_value *value) {
  value->as.number = PyLong_AsDouble(integer);
  value->kind = PyErr_Occurred() ? CU_VALUE_OTHER : CU_VALUE_FLOAT;
  value->negative = false;
  PyErr_Clear();
  return true;
}

static bool read_integer(cu_python_call *call, PyObject *object, cu_value *value) {
  PyObject *integer = cu_python_keep(call, PyNumber_Index(object));
  if (!integer) return false;
  int overflow;
  value->kind = CU_VALUE_INTEGER;
  value->as.integer = PyLong_AsLongAndOverflow(integer, &overflow);
  if (!overflow) return true;

  PyObject *magnitude = cu_python_keep(call, PyNumber_Absolute(integer));
  PyObject *high = magnitude
                       ? cu_python_keep(call, PyObject_CallMethod(magnitude, "__rshift__", "i", 64))
                       : NULL;
  if (!high) return false;
  value->kind = CU_VALUE_WIDE_INTEGER;
  value->negative = overflow < 0;
  value->as.magnitude.low = PyLong_AsUnsignedLongLongMask(magnitude);
  value->as.magnitude.high = PyLong_AsUnsignedLongLong(high);
  if (!PyErr_Occurred()) return true;
  PyErr_Clear();
  return read_huge_integer(integer, value);
}

static bool read_float(cu_python_call *call, PyObject *object, cu_value *value) {
  value->kind = CU_VALUE_FLOAT;
  value->as.number = PyFloat_AsDouble(object);
  return !PyErr_Occurred() || cu_python_failed(call);
}

static bool read_complex(cu_python_call *call, PyObject *object, cu_value *value) {
  Py_complex number = PyComplex_AsCComplex(object);
  value->kind = CU_VALUE_COMPLEX;
  value->as.parts.real = number.real;
  value->as.parts.imaginary = number.imag;
  return !PyErr_Occurred() || cu_python_failed(call);
}

static bool read_boolean(cu_python_call *call, PyObject *object, cu_value *value) {
  int truth = PyObject_IsTrue(object);
  value->kind = CU_VALUE_BOOLEAN;
  value->as.boolean = truth > 0;
  return truth >= 0 || cu_python_failed(call);
}

static bool read_text_bytes(PyObject *bytes, cu_value *value) {
  value->kind = CU_VALUE_STRING;
  value->as.string.data = PyBytes_AS_STRING(bytes);
  value->as.string.length = (size_t)PyBytes_GET_SIZE(bytes);
  return true;
}

/* Bytes that are not UTF-8, as in a file's name, come as surrogates. */
static CU_APART bool encode_string(cu_python_call *call, PyObject *string, cu_value *value) {
  Py_ssize_t length = 0;
  cu_call_hold(&call->call);
  value->kind = CU_VALUE_STRING;
  value->as.string.data = PyUnicode_AsUTF8AndSize(string, &length);
  value->as.string.length = (size_t)length;
  if (value->as.string.data) return true;
  PyErr_Clear();
  PyObject *bytes =
      cu_python_keep(call, PyUnicode_AsEncodedString(string, "utf-8", "surrogateescape"));
  return bytes && read_text_bytes(bytes, value);
}

static bool read_string(cu_python_call *call, PyObject *string, cu_value *value) {
  if (!PyUnicode_IS_COMPACT_ASCII(string)) return encode_string(call, string, value);
  value->kind = CU_VALUE_STRING;
  value->as.string.data = PyUnicode_DATA(string);
  value->as.string.length = (size_t)PyUnicode_GET_LENGTH(string);
  return true;
}

static bool read_path(cu_python_call *call, PyObject *object, cu_value *value) {
  PyObject *path = cu_python_keep(call, PyOS_FSPath(object));
  if (path && PyUnicode_Check(path)) path = cu_python_keep(call, PyUnicode_EncodeFSDefault(path));
  return path && read_text_bytes(path, value);
}

static bool read_container(cu_value_kind kind, PyObject *object, Py_ssize_t length, bool frozen,
                           cu_value *value) {
  value->kind = kind;
  value->frozen = frozen;
  value->as.container.identity = object;
  value->as.container.length = length;
  return true;
}

static bool read_collection(cu_python_call *call, cu_value_kind kind, PyObject *object,
                            cu_value *value) {
  Py_ssize_t length = PyObject_Length(object);
  if (length < 0) return cu_python_failed(call);
  const PyMappingMethods *methods = Py_TYPE(object)->tp_as_mapping;
  bool frozen = !methods || !methods->mp_ass_subscript ||
                (PyObject *)Py_TYPE(object) == cu_python_helpers.Record;
  return read_container(kind, object, length, frozen, value);
}

/* For a buffer of rank 0 that is a number, the letter of its format; otherwise 0. */
static char scalar_letter(PyObject *object) {
  Py_buffer view;
  if (!PyNumber_Check(object)) return 0;
  /* Only an array of rank 0 has no length, and this is quicker to ask than its buffer. */
  if (PySequence_Check(object) && PyObject_Length(object) >= 0) return 0;
  PyErr_Clear();
  if (PyObject_GetBuffer(object, &view, PyBUF_RECORDS_RO) < 0) return PyErr_Clear(), 0;
  char letter = view.ndim == 0 && view.format ? view.format[strspn(view.format, "@=<>!^")] : 0;
  PyBuffer_Release(&view);
  return letter;
}

/* NumPy's scalars and its arrays of rank 0 are known by their buffers, so NumPy is not imported. */
static bool read_buffer(cu_python_call *call, PyObject *object, cu_value *value) {
  char letter = scalar_letter(object);
  value->typed = letter && strchr("?bBhHiIlLqQefdgZ", letter);
  if (!value->typed) return read_container(CU_VALUE_BUFFER, object, 0, false, value);
  if (letter == '?') return read_boolean(call, object, value);
  if (letter == 'Z') return read_complex(call, object, value);
  return strchr("efdg", letter) ? read_float(call, object, value)
                                : read_integer(call, object, value);
}

static bool read_dataclass(cu_python_call *call, PyObject *object, cu_value *value) {
  bool frozen;
  PyObject *fields = cu_python_dataclass_fields(call, object, &frozen);
  return fields && read_container(CU_VALUE_MAP, object, PyDict_GET_SIZE(fields), frozen, value);
}

static bool has_cuda_interface(PyObject *object) {
  PyObject *name = cu_python_helpers.cuda_interface_attribute;
  /* A property is not called yet, so that its error can be the argument's. */
  return _PyType_Lookup(Py_TYPE(object), name) ||
         (!PyType_Check(object) && PyObject_HasAttr(object, name));
}

/* Any of these tests may run the object's own code. */
static CU_APART bool read_by_protocol(cu_python_call *call, PyObject *object, cu_value *value) {
  PyTypeObject *type = Py_TYPE(object);
  cu_call_hold(&call->call);
  if (PyLong_Check(object)) return read_integer(call, object, value);
  if (PyFloat_Check(object)) return read_float(call, object, value);
  if (PyComplex_Check(object)) return read_complex(call, object, value);
  if (PyObject_CheckBuffer(object)) return read_buffer(call, object, value);
  if (type->tp_flags & Py_TPFLAGS_MAPPING)
    return read_collection(call, CU_VALUE_MAP, object, value);
  if (type->tp_flags & Py_TPFLAGS_SEQUENCE)
    return read_collection(call, CU_VALUE_SEQUENCE, object, value);
  if (has_cuda_interface(object)) {
    value->kind = CU_VALUE_TENSOR;
    return true;
  }
  /* Another library's tensor has an index too, but is no number. */
  if (PyIndex_Check(object) && !PySequence_Check(object) && !PyMapping_Check(object))
    return read_integer(call, object, value);
  if (!PyType_Check(object) && PyObject_HasAttr(object, cu_python_helpers.path_method))
    return read_path(call, object, value);
  if (cu_python_is_dataclass(object) && !PyCallable_Check(object))
    return read_dataclass(call, object, value);
  value->kind = PyCallable_Check(object) ? CU_VALUE_FUNCTION : CU_VALUE_OTHER;
  return true;
}

static bool read_tuple(cu_python_call *call, PyObject *tuple, cu_value *value) {
  if (!PyTuple_CheckExact(tuple)) {
    cu_call_hold(&call->call);
    value->named = PyObject_HasAttrString((PyObject *)Py_TYPE(tuple), "_asdict");
  }
  return read_container(CU_VALUE_SEQUENCE, tuple, PyTuple_GET_SIZE(tuple), true, value);
}

bool cu_python_read_other(cu_python_call *call, PyObject *object, cu_value *value) {
  if (PyUnicode_Check(object)) return read_string(call, object, value);
  if (PyTuple_Check(object)) return read_tuple(call, object, value);
  if (PyList_CheckExact(object))
    return read_container(CU_VALUE_SEQUENCE, object, PyList_GET_SIZE(object), false, value);
  if (PyDict_CheckExact(object))
    return read_container(CU_VALUE_MAP, object, PyDict_GET_SIZE(object), false, value);
  if (PyBool_Check(object)) return read_boolean(call, object, value);
  if (object == Py_None)
    value->kind = CU_VALUE_NONE;
  else if (PySlice_Check(object))
    value->kind = CU_VALUE_OTHER;
  else if (PyFunction_Check(object))
    value->kind = CU_VALUE_FUNCTION;
  else if (cu_python_is_tensor(object))
    value->kind = CU_VALUE_TENSOR;
  else
    return read_by_protocol(call, object, value);
  return true;
}

bool cu_python_read_nested(cu_python_call *call, PyObject *object, cu_value *value) {
  return cu_python_keep(call, Py_NewRef(object)) && cu_python_read(call, object, value) &&
         cu_call_hold_nested(&call->call, value);
}
