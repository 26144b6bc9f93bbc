/* Reading what is inside sequences, mappings and buffers. Reading an item may run its own code,
   which may change the container, so no size is trusted twice. */
#include "binding.h"

/* A plain number needs nothing kept alive. */
static inline bool read_item(cu_python_call *call, PyObject *item, cu_value *value) {
  if (PyFloat_CheckExact(item)) {
    *value = cu_float(PyFloat_AS_DOUBLE(item));
    return true;
  }
  if (PyLong_CheckExact(item)) {
    int overflow;
    *value = cu_integer(PyLong_AsLongAndOverflow(item, &overflow));
    if (!overflow) return true;
  }
  return cu_python_read_nested(call, item, value);
}

bool cu_python_items(cu_script *script, const cu_value *sequence, int64_t start, size_t count,
                     cu_value *items) {
  cu_python_call *call = (cu_python_call *)script;
  PyObject *container = cu_python_object(sequence);
  bool direct = PyList_CheckExact(container) || PyTuple_Check(container);
  for (size_t i = 0; i < count; i++) {
    Py_ssize_t position = start + (Py_ssize_t)i;
    if (direct && position >= Py_SIZE(container)) return cu_fail_changed();
    PyObject *item = direct ? PySequence_Fast_GET_ITEM(container, position)
                            : cu_python_keep(call, PySequence_GetItem(container, position));
    if (!item || !read_item(call, item, &items[i])) return false;
  }
  return true;
}

bool cu_python_is_dataclass(PyObject *object) {
  return !(Py_TYPE(object)->tp_flags & Py_TPFLAGS_MAPPING) &&
         _PyType_Lookup(Py_TYPE(object), cu_python_helpers.fields_attribute);
}

PyObject *cu_python_dataclass_fields(cu_python_call *call, PyObject *object, bool *frozen) {
  PyObject *answer =
      cu_python_keep(call, PyObject_CallOneArg(cu_python_helpers.read_dataclass, object));
  if (!answer) return NULL;
  *frozen = PyTuple_GET_ITEM(answer, 1) == Py_True;
  return PyTuple_GET_ITEM(answer, 0);
}

static PyObject *as_dict(cu_python_call *call, PyObject *mapping) {
  if (PyDict_CheckExact(mapping)) return mapping;
  if (cu_python_is_dataclass(mapping)) return cu_python_dataclass_fields(call, mapping, &(bool){0});
  if (PyTuple_Check(mapping))
    mapping = cu_python_keep(call, PyObject_CallMethod(mapping, "_asdict", NULL));
  return mapping ? cu_python_keep(call, PyObject_CallOneArg((PyObject *)&PyDict_Type, mapping))
                 : NULL;
}

bool cu_python_entries(cu_script *script, const cu_value *map, cu_value *entries) {
  cu_python_call *call = (cu_python_call *)script;
  PyObject *dict = as_dict(call, cu_python_object(map)), *key, *value;
  if (!dict) return false;
  Py_ssize_t position = 0;
  for (int64_t i = 0; i < map->as.container.length; i++, entries += 2) {
    if (PyDict_GET_SIZE(dict) != map->as.container.length ||
        !PyDict_Next(dict, &position, &key, &value))
      return cu_fail_changed();
    if (!cu_python_keep(call, Py_NewRef(value)) || !read_item(call, key, &entries[0]) ||
        !read_item(call, value, &entries[1]))
      return false;
  }
  return true;
}

/* Only a struct inside a struct needs more than the buffer's own format. */
static const char *format_of(cu_python_call *call, const Py_buffer *view) {
  if (view->format[0] != 'T' || !strstr(view->format + 1, "T{") || !view->obj) return view->format;
  PyObject *exact =
      cu_python_keep(call, PyObject_CallOneArg(cu_python_helpers.exact_format, view->obj));
  if (exact == Py_None) return view->format;
  const char *format = exact ? PyUnicode_AsUTF8(exact) : NULL;
  if (exact && !format) cu_python_failed(call);
  return format;
}

/* The memoryview also stops anyone from resizing the memory while the core uses it. */
bool cu_python_open_buffer(cu_script *script, const cu_value *value, cu_buffer *buffer) {
  _Static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "a buffer's extents are used as they are");
  cu_python_call *call = (cu_python_call *)script;
  cu_call_hold(&call->call);
  PyObject *memory = PyMemoryView_FromObject(cu_python_object(value));
  if (!memory && PyErr_ExceptionMatches(PyExc_ValueError)) {
    PyErr_Clear();
    return cu_refuse(value, "a buffer of numbers or structs");
  }
  if (!cu_python_keep(call, memory)) return false;
  const Py_buffer *view = PyMemoryView_GET_BUFFER(memory);
  if (view->suboffsets || view->ndim > CU_MAX_RANK)
    return cu_refuse(value, "a direct buffer of rank %d at the most", CU_MAX_RANK);
  *buffer = (cu_buffer){.data = view->buf,
                        .format = format_of(call, view),
                        .element_size = (size_t)view->itemsize,
                        .rank = view->ndim,
                        .extents = (const int64_t *)view->shape,
                        .strides = (const int64_t *)view->strides,
                        .readonly = view->readonly};
  return buffer->format != NULL;
}
