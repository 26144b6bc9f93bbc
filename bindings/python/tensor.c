/* Reading other libraries' arrays: through DLPack's table of C functions where their class has one,
   which runs no Python code; otherwise from the capsule that __dlpack__ gives; and failing that,
   from __cuda_array_interface__. */
#include "binding.h"

#include "memory/tensor.h"

PyTypeObject *cu_python_tensor_class;
static const DLPackExchangeAPI *tensor_class_table;

/* This looks through the interpreter's cache, and raises nothing. */
static PyObject *class_attribute(PyObject *object, PyObject *name) {
  return _PyType_Lookup(Py_TYPE(object), name);
}

bool cu_python_has_dlpack(PyObject *object) {
  return class_attribute(object, cu_python_helpers.dlpack_method) != NULL;
}

/* Arrays that are only ever on the host, such as NumPy's, count as buffers. */
bool cu_python_is_tensor(PyObject *object) {
  return cu_python_has_dlpack(object) &&
         (!PyObject_CheckBuffer(object) ||
          class_attribute(object, cu_python_helpers.cuda_interface_attribute));
}

static CU_COLD const DLPackExchangeAPI *find_table(PyObject *object) {
  PyObject *capsule = class_attribute(object, cu_python_helpers.exchange_attribute);
  if (!capsule || !PyCapsule_IsValid(capsule, "dlpack_exchange_api")) return NULL;
  const DLPackExchangeAPI *table = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
  while (table && table->version.major != CU_DLPACK_MAJOR) table = table->older;
  if (!table || !table->describe) return NULL;
  if (cu_python_is_tensor(object)) {
    tensor_class_table = table;
    Py_XSETREF(cu_python_tensor_class, (PyTypeObject *)Py_NewRef(Py_TYPE(object)));
  }
  return table;
}

static const DLPackExchangeAPI *table_of(PyObject *object) {
  return CU_USUALLY(Py_TYPE(object) == cu_python_tensor_class) ? tensor_class_table
                                                               : find_table(object);
}

/* The library's exception becomes a refusal, which then says what argument it was about. */
static CU_COLD bool refuse_with_exception(cu_python_call *call) {
  if (!PyErr_ExceptionMatches(PyExc_Exception)) return cu_python_failed(call);
  cu_python_failed(call);
  PyObject *text = cu_python_keep(call, PyObject_Str(call->raised));
  const char *reason = text ? PyUnicode_AsUTF8(text) : NULL;
  if (!reason) return text && cu_python_failed(call);
  Py_CLEAR(call->raised);
  return cu_fail(CU_ERROR_ARGUMENT, "is an array that its library cannot share: %.*s",
                 (int)strcspn(reason, "\n"), reason);
}

/* PyTorch's table leaves out that a view is conjugated or negated. Such a view is complex, or is
   the imaginary part of one, and so has no neighbouring elements. */
static bool may_be_lazy(const DLTensor *layout) {
  return layout->dtype.code == kDLComplex ||
         (layout->dtype.code == kDLFloat &&
          (!layout->ndim || (layout->strides && layout->strides[layout->ndim - 1] != 1)));
}

/* A call's tensors are mostly on one stream, which cannot change until script code has run. */
static bool read_stream(cu_python_call *call, const DLPackExchangeAPI *table, int32_t device,
                        uintptr_t *stream) {
  cu_python_known_stream *known = &call->known_stream;
  if (known->table != table || known->device != device || call->call.holding) {
    known->table = NULL;
    if (table->current_stream(kDLCUDA, device, &known->handle) != 0)
      return refuse_with_exception(call);
    known->table = table;
    known->device = device;
  }
  *stream = (uintptr_t)known->handle;
  return true;
}

static bool open_by_table(cu_python_call *call, PyObject *object, const DLPackExchangeAPI *table,
                          cu_tensor *tensor) {
  DLTensor *layout = &tensor->layout;
  if (table->describe(object, layout) != 0) return refuse_with_exception(call);
  if (CU_RARELY(may_be_lazy(layout))) {
    cu_call_hold(&call->call);
    PyObject *none = PyObject_CallOneArg(cu_python_helpers.refuse_lazy_view, object);
    Py_XDECREF(none);
    if (!none || table->describe(object, layout) != 0) return refuse_with_exception(call);
  }
  tensor->has_stream = layout->device.device_type == kDLCUDA;
  tensor->stream = 0;
  return !tensor->has_stream || read_stream(call, table, layout->device.device_id, &tensor->stream);
}

/* While the capsule is not marked as used, it deletes the tensor when it goes itself. */
static bool read_capsule(PyObject *capsule, cu_tensor *tensor) {
  tensor->source = (intptr_t)capsule;
  if (PyCapsule_IsValid(capsule, CU_LEGACY_CAPSULE)) {
    tensor->layout =
        ((DLManagedTensor *)PyCapsule_GetPointer(capsule, CU_LEGACY_CAPSULE))->dl_tensor;
    return true;
  }
  if (!PyCapsule_IsValid(capsule, CU_VERSIONED_CAPSULE))
    return cu_fail(CU_ERROR_ARGUMENT, "has a __dlpack__ that gives no DLPack capsule");
  const DLManagedTensorVersioned *managed = PyCapsule_GetPointer(capsule, CU_VERSIONED_CAPSULE);
  if (!cu_check_dlpack_version(managed->version)) return false;
  tensor->layout = managed->dl_tensor;
  /* What was written to a copy would be lost. */
  tensor->readonly |= (managed->flags & (CU_DLPACK_READ_ONLY | CU_DLPACK_IS_COPIED)) != 0;
  return true;
}

static bool open_by_interface(cu_python_call *call, PyObject *object, cu_tensor *tensor) {
  PyObject *answer = PyObject_CallOneArg(cu_python_helpers.read_cuda_interface, object);
  if (!answer) return refuse_with_exception(call);
  if (!cu_python_keep(call, answer)) return false;
  DLTensor *layout = &tensor->layout;
  *layout = (DLTensor){.dtype.lanes = 1};
  unsigned long long address, stream;
  int readonly, has_strides;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(answer, "KpKbbiy#p", &address, &readonly, &stream, &layout->dtype.code,
                        &layout->dtype.bits, &layout->ndim, &layout->shape, &size, &has_strides))
    return refuse_with_exception(call);
  const cu_device *device = cu_device_of_address(address);
  if (!device) return cu_error_kind() == CU_ERROR_ARGUMENT && cu_fail_within("is an array whose ");
  layout->data = (void *)(uintptr_t)address;
  layout->device =
      device->driver->checker ? (DLDevice){kDLCPU, 0} : (DLDevice){kDLCUDA, device->number};
  layout->strides = has_strides ? layout->shape + layout->ndim : NULL;
  tensor->readonly = readonly;
  tensor->has_stream = stream != 0;
  tensor->stream = stream;
  tensor->freed_early = true; /* this protocol promises nothing else */
  return true;
}

static CU_COLD bool open_by_method(cu_python_call *call, PyObject *object, cu_tensor *tensor) {
  cu_call_hold(&call->call);
  if (!cu_python_has_dlpack(object)) return open_by_interface(call, object, tensor);
  PyObject *answer = PyObject_CallOneArg(cu_python_helpers.ask_for_capsule, object), *capsule;
  if (!answer) return refuse_with_exception(call);
  if (!cu_python_keep(call, answer)) return false;
  unsigned long long stream;
  int immutable;
  if (!PyArg_ParseTuple(answer, "OKp", &capsule, &stream, &immutable))
    return refuse_with_exception(call);
  tensor->has_stream = stream != 0;
  tensor->stream = stream;
  tensor->readonly = immutable;
  return read_capsule(capsule, tensor);
}

CU_FLAT bool cu_python_open_tensor(cu_script *script, const cu_value *value, cu_tensor *tensor) {
  cu_python_call *call = (cu_python_call *)script;
  PyObject *object = cu_python_object(value);
  const DLPackExchangeAPI *table = table_of(object);
  tensor->readonly = tensor->freed_early = false;
  tensor->source = 0;
  return table ? open_by_table(call, object, table, tensor) : open_by_method(call, object, tensor);
}

/* Moves the tensor to a capsule of cu's own, so that no other consumer can take and delete it. */
static PyObject *take_over(PyObject *capsule) {
  bool is_legacy = PyCapsule_IsValid(capsule, CU_LEGACY_CAPSULE);
  void *tensor =
      PyCapsule_GetPointer(capsule, is_legacy ? CU_LEGACY_CAPSULE : CU_VERSIONED_CAPSULE);
  if (!tensor) return NULL;
  PyCapsule_SetName(capsule, is_legacy ? "used_" CU_LEGACY_CAPSULE : "used_" CU_VERSIONED_CAPSULE);
  return is_legacy ? cu_python_new_capsule(NULL, tensor) : cu_python_new_capsule(tensor, NULL);
}

bool cu_python_keep_tensor(cu_script *script, const cu_value *value, const cu_tensor *tensor,
                           cu_owner *owner) {
  cu_python_call *call = (cu_python_call *)script;
  if (tensor->freed_early) return cu_script_keep(value, owner); /* it gave no capsule */
  cu_value capsule = {0};
  if (tensor->source) {
    capsule.handle = (intptr_t)cu_python_keep(call, take_over((PyObject *)tensor->source));
  } else {
    PyObject *object = cu_python_object(value);
    DLManagedTensorVersioned *managed;
    if (table_of(object)->export_managed(object, &managed) != 0) return refuse_with_exception(call);
    capsule.handle = (intptr_t)cu_python_keep(call, cu_python_new_capsule(managed, NULL));
  }
  return capsule.handle && cu_script_keep(&capsule, owner);
}

bool cu_python_stream_lasts(cu_script *script, const cu_value *value, uintptr_t stream,
                            bool *lasts) {
  (void)script;
  cu_value helper = {.handle = (intptr_t)cu_python_helpers.stream_lasts}, answer;
  cu_value arguments[] = {*value, cu_unsigned(stream)};
  if (!cu_script_call(&helper, arguments, 2, &answer)) return false;
  *lasts = answer.as.boolean;
  return true;
}
