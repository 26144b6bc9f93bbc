/* The way from Python into SWIG's wrappers: a function type that takes its arguments by vectorcall,
   which SWIG's own wrappers cannot, and that help() and inspect understand. */
#include "binding.h"

typedef struct function {
  PyObject ob_base;
  vectorcallfunc call;
  cu_callee callee;
  PyCFunction wrapper;
  const char *help; /* "(signature)\ntext" */
} function;

static inline bool add_argument(cu_python_call *call, PyObject *argument) {
  if (!cu_python_read(call, argument, cu_call_slot(&call->call))) return false;
  cu_call_add(&call->call);
  return true;
}

static inline bool read_arguments(cu_python_call *call, PyObject *self, PyObject *const *arguments,
                                  size_t count, PyObject *keywords) {
  if (self && !add_argument(call, self)) return false;
  for (size_t i = 0; i < count; i++)
    if (!add_argument(call, arguments[i])) return false;
  size_t positional = call->call.count;
  for (Py_ssize_t i = 0; CU_RARELY(keywords) && i < PyTuple_GET_SIZE(keywords); i++)
    if (!add_argument(call, PyTuple_GET_ITEM(keywords, i)) ||
        !add_argument(call, arguments[count + (size_t)i]))
      return false;
  return cu_call_ready(&call->call, positional);
}

static PyObject *new_exception(void) {
  cu_error kind = cu_error_kind();
  int number = cu_error_number();
  const char *text = cu_error_message();
  PyObject *message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
  return PyObject_CallFunction(cu_python_helpers.error_for, "iNi", kind, message, number);
}

/* The script's own exception comes first: whatever failed after it was only cleaning up. */
static CU_COLD PyObject *raise_error(cu_python_call *call) {
  cu_call_hold(&call->call);
  if (call->raised) {
    PyErr_Restore(Py_NewRef(Py_TYPE(call->raised)), Py_NewRef(call->raised),
                  PyException_GetTraceback(call->raised));
    return NULL;
  }
  PyObject *exception = new_exception();
  if (exception) PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
  Py_XDECREF(exception);
  return NULL;
}

CU_FLAT PyObject *cu_python_invoke(PyObject *callable, PyObject *self, PyObject *const *arguments,
                                   size_t count, PyObject *keywords) {
  const function *called = (function *)callable;
  size_t total = 1 + count + (keywords ? 2 * (size_t)PyTuple_GET_SIZE(keywords) : 0);
  cu_python_call call;
  call.kept = call.room;
  call.kept_count = 0;
  call.kept_capacity = CU_PYTHON_ROOM;
  call.raised = NULL;
  call.known_stream.table = NULL;
  if (cu_call_begin(&call.call, &cu_python_language, &called->callee, total) &&
      read_arguments(&call, self, arguments, count, keywords))
    called->wrapper(NULL, NULL);

  PyObject *result = call.call.result.handle ? cu_python_object(&call.call.result) : Py_None;
  result = call.call.succeeded && !call.raised ? Py_NewRef(result) : raise_error(&call);
  if (CU_RARELY(call.kept_count)) cu_python_unwind(&call.call.script, 0);
  cu_call_end(&call.call);
  Py_XDECREF(call.raised);
  cu_python_drop_returned();
  return result;
}

static PyObject *call_function(PyObject *self, PyObject *const *arguments, size_t count,
                               PyObject *keywords) {
  return cu_python_invoke(self, NULL, arguments, PyVectorcall_NARGS(count), keywords);
}

PyObject *cu_python_new_function(cu_class_id id, const char *name, PyCFunction wrapper,
                                 const char *help) {
  function *made = PyObject_New(function, &cu_python_function_type);
  if (!made) return NULL;
  made->call = call_function;
  made->callee = (cu_callee){id, name};
  made->wrapper = wrapper;
  made->help = help ? help + strspn(help, "\n") : "";
  return (PyObject *)made;
}

/* Binds to an object as a Python function does. */
static PyObject *bind(PyObject *self, PyObject *instance, PyObject *type) {
  (void)type;
  return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

static const char *end_of_signature(const function *self) {
  return self->help[0] == '(' ? strstr(self->help, ")\n") : NULL;
}

static PyObject *get_signature(function *self, void *unused) {
  (void)unused;
  const char *end = end_of_signature(self);
  if (!end) Py_RETURN_NONE;
  PyObject *rest = PyUnicode_FromStringAndSize(self->help + 1, end - self->help);
  PyObject *signature =
      rest ? PyUnicode_FromFormat("(%s%U", self->callee.class_id ? "self, " : "", rest) : NULL;
  Py_XDECREF(rest);
  return signature;
}

static PyObject *get_doc(function *self, void *unused) {
  (void)unused;
  const char *end = end_of_signature(self);
  return PyUnicode_FromString(end ? end + strlen(")\n") : self->help);
}

static PyObject *get_name(function *self, void *unused) {
  (void)unused;
  return PyUnicode_FromString(self->callee.name);
}

static PyObject *get_qualified_name(function *self, void *unused) {
  if (!self->callee.class_id) return get_name(self, unused);
  const char *class_name = cu_python_classes[self->callee.class_id].type->tp_name;
  return PyUnicode_FromFormat("%s.%s", class_name + strlen("cu."), self->callee.name);
}

static PyObject *get_module(function *self, void *unused) {
  (void)self, (void)unused;
  return PyUnicode_FromString("cu");
}

/* It pickles by name, as any function does. */
static PyObject *reduce(PyObject *self, PyObject *unused) {
  return get_qualified_name((function *)self, unused);
}

static PyObject *describe(PyObject *self) {
  return PyUnicode_FromFormat("<cu function %s>", ((function *)self)->callee.name);
}

static PyGetSetDef attributes[] = {
    {.name = "__text_signature__", .get = (getter)get_signature},
    {.name = "__doc__", .get = (getter)get_doc},
    {.name = "__name__", .get = (getter)get_name},
    {.name = "__qualname__", .get = (getter)get_qualified_name},
    {.name = "__module__", .get = (getter)get_module},
    {0},
};

static PyMethodDef methods[] = {{"__reduce__", reduce, METH_NOARGS, NULL}, {0}};

PyTypeObject cu_python_function_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "cu.function",
    .tp_basicsize = sizeof(function),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_vectorcall_offset = offsetof(function, call),
    .tp_call = PyVectorcall_Call,
    .tp_descr_get = bind,
    .tp_repr = describe,
    .tp_getset = attributes,
    .tp_methods = methods,
};
