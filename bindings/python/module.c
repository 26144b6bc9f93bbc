/* Completing the module that SWIG has filled: every wrapper goes behind a cu.function, and the
   classes lose what SWIG gives to any pointer. */
#include "binding.h"

#include "platform/toolkit.h"

cu_python_support cu_python_helpers;

typedef struct helper {
  const char *name;
  PyObject **place;
} helper;

/* The list ends with a NULL name. */
static bool import_from(const char *module_name, const helper *wanted) {
  PyObject *module = PyImport_ImportModule(module_name);
  bool found = module != NULL;
  for (; found && wanted->name; wanted++)
    found = (*wanted->place = PyObject_GetAttrString(module, wanted->name)) != NULL;
  Py_XDECREF(module);
  return found;
}

static bool import_helpers(void) {
  const helper support[] = {
      {"Record", &cu_python_helpers.Record},
      {"error_for", &cu_python_helpers.error_for},
      {"dtype_name", &cu_python_helpers.dtype_name},
      {"dtype_names", &cu_python_helpers.dtype_names},
      {"exact_format", &cu_python_helpers.exact_format},
      {"new_numpy_array", &cu_python_helpers.new_numpy_array},
      {"path_method", &cu_python_helpers.path_method},
      {"fields_attribute", &cu_python_helpers.fields_attribute},
      {"read_dataclass", &cu_python_helpers.read_dataclass},
      {"reduce", &cu_python_helpers.reduce},
      {0},
  };
  const helper sharing[] = {
      {"CannotShare", &cu_python_helpers.CannotShare},
      {"NoInterface", &cu_python_helpers.NoInterface},
      {"dlpack_method", &cu_python_helpers.dlpack_method},
      {"exchange_attribute", &cu_python_helpers.exchange_attribute},
      {"cuda_interface_attribute", &cu_python_helpers.cuda_interface_attribute},
      {"ask_for_capsule", &cu_python_helpers.ask_for_capsule},
      {"read_cuda_interface", &cu_python_helpers.read_cuda_interface},
      {"refuse_lazy_view", &cu_python_helpers.refuse_lazy_view},
      {"stream_lasts", &cu_python_helpers.stream_lasts},
      {0},
  };
  return import_from("cu._support", support) && import_from("cu._sharing", sharing);
}

/* Takes over the reference to `value`, which may be NULL after a failure. */
static bool store(PyObject *dict, const char *name, PyObject *value) {
  bool stored = value && PyDict_SetItemString(dict, name, value) == 0;
  Py_XDECREF(value);
  return stored;
}

static bool discard(PyObject *dict, const char *name) {
  return !PyDict_GetItemString(dict, name) || PyDict_DelItemString(dict, name) == 0;
}

static bool add_method(cu_class_id id, const PyMethodDef *method) {
  cu_python_class *owner = &cu_python_classes[id];
  PyObject *function = cu_python_new_function(id, method->ml_name, method->ml_meth, method->ml_doc);
  cu_operator which = cu_operator_named(method->ml_name);
  if (which == CU_NO_OPERATOR) return store(owner->type->tp_dict, method->ml_name, function);
  owner->operators[which] = function;
  return function && discard(owner->type->tp_dict, method->ml_name);
}

static bool add_attribute(cu_class_id id, const PyGetSetDef *attribute) {
  PyObject *dict = cu_python_classes[id].type->tp_dict;
  if (strcmp(attribute->name, "__dict__") == 0) return discard(dict, attribute->name);
  PyCFunction wrapper = *(PyCFunction *)attribute->closure; /* a SwigPyGetSet starts with it */
  PyObject *getter = cu_python_new_function(id, attribute->name, wrapper, attribute->doc);
  return getter && store(dict, attribute->name,
                         PyObject_CallFunction((PyObject *)&PyProperty_Type, "N", getter));
}

/* SWIG's base class would let a script make an empty object, or take over its pointer. */
static bool derive_from_object(PyTypeObject *type) {
  PyObject *bases = PyTuple_Pack(1, &PyBaseObject_Type);
  PyObject *order = bases ? PyTuple_Pack(2, type, &PyBaseObject_Type) : NULL;
  if (!order) return Py_XDECREF(bases), false;
  Py_SET_TYPE(type, &PyType_Type);
  type->tp_base = &PyBaseObject_Type;
  Py_SETREF(type->tp_bases, bases);
  Py_SETREF(type->tp_mro, order);
  type->tp_new = NULL;
  type->tp_init = PyBaseObject_Type.tp_init;
  type->tp_as_number->nb_int = NULL;
  type->tp_flags &= ~Py_TPFLAGS_BASETYPE;
  type->tp_flags |= Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION;
  return discard(type->tp_dict, "this") && discard(type->tp_dict, "thisown") &&
         discard(type->tp_dict, "__new__") && discard(type->tp_dict, "__init__");
}

static void lay_out_as_handle(PyTypeObject *type) {
  type->tp_basicsize = sizeof(cu_python_handle);
  type->tp_dictoffset = 0;
  type->tp_weaklistoffset = offsetof(cu_python_handle, weak_references);
  type->tp_vectorcall_offset = offsetof(cu_python_handle, call);
  if (type->tp_call) type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
}

static bool finish_class(PyTypeObject *type) {
  cu_class_id id = cu_class_named(type->tp_name + strlen("cu."));
  cu_python_classes[id].type = (PyTypeObject *)Py_NewRef(type);
  lay_out_as_handle(type);
  bool done = derive_from_object(type);
  for (const PyMethodDef *method = type->tp_methods; done && method->ml_name; method++)
    done = add_method(id, method);
  for (const PyGetSetDef *attribute = type->tp_getset; done && attribute->name; attribute++)
    done = add_attribute(id, attribute);
  PyType_Modified(type);
  return done;
}

static PyObject *new_null(void) {
  cu_pointer *pointer = cu_pointer_new(0);
  PyObject *null = pointer ? cu_python_new_handle(pointer) : PyErr_NoMemory();
  cu_release(pointer);
  return null;
}

/* NVIDIA's wheels are wherever this interpreter finds packages. */
static bool add_sites(void) {
  PyObject *folders = PySys_GetObject("path");
  for (Py_ssize_t i = 0; folders && PyList_Check(folders) && i < PyList_GET_SIZE(folders); i++) {
    PyObject *folder = PyList_GET_ITEM(folders, i);
    if (!PyUnicode_Check(folder) || !PyUnicode_GET_LENGTH(folder)) continue;
    PyObject *name = PyUnicode_EncodeFSDefault(folder);
    bool added = name && (cu_toolkit_add_site(PyBytes_AS_STRING(name)) || PyErr_NoMemory());
    Py_XDECREF(name);
    if (!added) return false;
  }
  return true;
}

bool cu_python_finish_module(PyObject *module, const PyMethodDef *functions) {
  if (!import_helpers() || !add_sites() || PyType_Ready(&cu_python_function_type) < 0) return false;
  PyObject *dict = PyModule_GetDict(module), *value;
  for (Py_ssize_t position = 0; PyDict_Next(dict, &position, NULL, &value);)
    if (PyType_Check(value) && ((PyTypeObject *)value)->tp_dealloc == cu_python_dealloc &&
        !finish_class((PyTypeObject *)value))
      return false;
  for (const PyMethodDef *function = functions; function->ml_name; function++)
    if (!store(dict, function->ml_name,
               cu_python_new_function(CU_CLASS_INTERNAL, function->ml_name, function->ml_meth,
                                      function->ml_doc)))
      return false;
  return store(dict, "null", new_null()) &&
         store(dict, "version", PyUnicode_FromString(CU_VERSION));
}
