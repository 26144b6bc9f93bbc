/* Python, as the core sees it. */
#include "binding.h"

#include "script/keeper.h"

static cu_keeper keeper = {.holders = 1};

bool cu_python_failed(cu_python_call *call) {
  PyObject *type, *exception, *traceback;
  cu_call_hold(&call->call);
  PyErr_Fetch(&type, &exception, &traceback);
  PyErr_NormalizeException(&type, &exception, &traceback);
  if (traceback) PyException_SetTraceback(exception, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  Py_XSETREF(call->raised, exception);
  return cu_fail_script_raised();
}

bool cu_python_make_room(cu_python_call *call) {
  PyObject **kept = cu_call_allocate(&call->call, 2 * call->kept_capacity, sizeof *kept);
  if (!kept) return false;
  call->kept = memcpy(kept, call->kept, call->kept_count * sizeof *kept);
  call->kept_capacity *= 2;
  return true;
}

static size_t count_kept(cu_script *script) { return ((cu_python_call *)script)->kept_count; }

void cu_python_unwind(cu_script *script, size_t mark) {
  cu_python_call *call = (cu_python_call *)script;
  while (call->kept_count > mark) Py_DECREF(call->kept[--call->kept_count]);
}

static const char *type_name(cu_script *script, const cu_value *value) {
  (void)script;
  return Py_TYPE(cu_python_object(value))->tp_name;
}

static bool call_function(cu_script *script, const cu_value *function, const cu_value *arguments,
                          size_t count, cu_value *result) {
  cu_python_call *call = (cu_python_call *)script;
  cu_call_hold(&call->call);
  cu_value model = cu_sequence(arguments, (int64_t)count);
  PyObject *tuple = cu_python_keep(call, cu_python_from(&model));
  PyObject *returned =
      tuple ? cu_python_keep(call, PyObject_Call(cu_python_object(function), tuple, NULL)) : NULL;
  return returned && (!result || cu_python_read_nested(call, returned, result));
}

static const char *error_text(cu_script *script) {
  cu_python_call *call = (cu_python_call *)script;
  PyObject *message = call->raised ? cu_python_keep(call, PyObject_Str(call->raised)) : NULL;
  const char *text = message ? PyUnicode_AsUTF8(message) : NULL;
  PyErr_Clear();
  return text;
}

static void forget_error(cu_script *script) { Py_CLEAR(((cu_python_call *)script)->raised); }

/* NumPy takes microseconds to name a dtype, so the helper remembers its answers. */
static const char *dtype_name(cu_script *script, const cu_value *value) {
  cu_call_hold((cu_call *)script);
  PyObject *known = PyDict_GetItemWithError(cu_python_helpers.dtype_names, cu_python_object(value));
  if (known) return PyUnicode_AsUTF8(known);
  PyErr_Clear(); /* it may have no hash */
  cu_value helper = {.handle = (intptr_t)cu_python_helpers.dtype_name}, name;
  bool named = call_function(script, &helper, value, 1, &name) && name.kind == CU_VALUE_STRING;
  return named ? name.as.string.data : NULL;
}

static bool keep(cu_script *script, const cu_value *value, cu_owner *owner) {
  (void)script;
  cu_ticket *ticket = cu_keeper_issue(&keeper, owner);
  if (ticket) ticket->value = Py_NewRef(cu_python_object(value));
  return ticket != NULL;
}

static void drop_kept(cu_ticket *ticket, void *unused) {
  (void)unused;
  Py_DECREF((PyObject *)ticket->value);
}

/* An owner may be an array with an owner, and so on for longer than the stack is deep. */
CU_FLAT void cu_python_drop_returned(void) {
  static _Thread_local bool looping;
  if (!cu_keeper_has_returns(&keeper) || looping) return;
  looping = true;
  while (cu_keeper_has_returns(&keeper)) cu_keeper_collect(&keeper, drop_kept, NULL);
  looping = false;
}

static void close_handle(cu_script *script, const cu_value *object) {
  cu_python_handle *handle = (cu_python_handle *)cu_python_object(object);
  cu_call_hold((cu_call *)script);
  cu_release(handle->object);
  handle->object = NULL;
}

/* PyGC_Collect does nothing while the script has turned automatic collection off. */
static void collect(cu_script *script) {
  cu_call_hold((cu_call *)script);
  int was_enabled = PyGC_Enable();
  PyGC_Collect();
  if (!was_enabled) PyGC_Disable();
  cu_python_drop_returned();
}

/* A stream that cannot be flushed will say so when the script next prints. */
static void flush_output(cu_script *script) {
  cu_call_hold((cu_call *)script);
  PyObject *stream = PySys_GetObject("stdout");
  if (!stream || stream == Py_None) return;
  Py_XDECREF(PyObject_CallMethod(stream, "flush", NULL));
  if (!PyErr_Occurred()) return;
  if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
  PyErr_Clear();
}

static void pause_script(cu_script *script) {
  cu_python_call *call = (cu_python_call *)script;
  cu_call_hold(&call->call);
  call->thread = PyEval_SaveThread();
}

static bool resume_script(cu_script *script) {
  cu_python_call *call = (cu_python_call *)script;
  PyEval_RestoreThread(call->thread);
  return PyErr_CheckSignals() == 0 || cu_python_failed(call);
}

const cu_language cu_python_language = {
    .first_index = 0,
    .mark = count_kept,
    .unwind = cu_python_unwind,
    .items = cu_python_items,
    .entries = cu_python_entries,
    .open_buffer = cu_python_open_buffer,
    .open_tensor = cu_python_open_tensor,
    .keep_tensor = cu_python_keep_tensor,
    .stream_lasts = cu_python_stream_lasts,
    .type_name = type_name,
    .dtype_name = dtype_name,
    .make = cu_python_make,
    .make_bytes = cu_python_make_bytes,
    .new_sequence = cu_python_new_sequence,
    .set_items = cu_python_set_items,
    .set_entry = cu_python_set_entry,
    .call = call_function,
    .error_text = error_text,
    .forget_error = forget_error,
    .make_results = cu_python_make,
    .keep = keep,
    .close = close_handle,
    .collect = collect,
    .flush_output = flush_output,
    .pause = pause_script,
    .resume = resume_script,
};
