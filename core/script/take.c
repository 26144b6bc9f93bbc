#include "script/take.h"

#include "memory/access.h"
#include "platform/letters.h"
#include "script/class.h"

const cu_value *cu_take_function(const char *name, cu_need need) {
  const cu_value *value = cu_take(name, need);
  if (!value) return NULL;
  bool callable = value->kind == CU_VALUE_FUNCTION || cu_value_object(value, CU_CLASS_GRAPH);
  cu_converted(callable || cu_refuse(value, "a function"));
  return value;
}

void *cu_take_object(const char *name, cu_need need, cu_class_id id) {
  const cu_value *value = cu_take(name, need);
  if (!value) return NULL;
  void *object = cu_value_object(value, id);
  const char *wanted = cu_class_name(id);
  cu_converted(object || cu_refuse(value, "%s %s", cu_article(wanted), wanted));
  return object;
}

const char *cu_take_text(const char *name, cu_need need) {
  const cu_value *value = cu_take(name, need);
  if (!value) return NULL;
  const char *text = cu_read_text(value);
  cu_converted(text != NULL);
  return text;
}

static bool read_buffer_bytes(const cu_value *value, cu_bytes *bytes) {
  cu_buffer buffer;
  if (!cu_script_open_buffer(value, &buffer)) return false;
  if (strchr(buffer.format, 'O') && !strchr(buffer.format, ':'))
    return cu_refuse(value, "plain bytes, not objects");
  size_t size = buffer.element_size;
  bool gaps = false;
  for (int axis = buffer.rank - 1; axis >= 0; axis--) {
    gaps |= buffer.strides && buffer.extents[axis] > 1 && buffer.strides[axis] != (int64_t)size;
    size *= (size_t)buffer.extents[axis];
  }
  *bytes = (cu_bytes){buffer.data, size};
  return !gaps || !size || cu_refuse(value, "contiguous bytes");
}

bool cu_read_string_bytes(const cu_value *value, cu_bytes *bytes) {
  cu_value data = cu_prefer_buffer(value);
  if (data.kind == CU_VALUE_BUFFER) return read_buffer_bytes(&data, bytes);
  if (data.kind != CU_VALUE_STRING) return cu_refuse(value, "a string or bytes");
  *bytes = (cu_bytes){data.as.string.data, data.as.string.length};
  return true;
}

cu_bytes cu_take_bytes(const char *name, cu_need need) {
  const cu_value *value = cu_take(name, need);
  cu_bytes bytes = {0};
  if (value) cu_converted(cu_read_string_bytes(value, &bytes));
  return bytes;
}

bool cu_take_boolean(const char *name, cu_need need) {
  const cu_value *value = cu_take(name, need);
  return value && cu_converted(value->kind == CU_VALUE_BOOLEAN || cu_refuse(value, "a boolean")) &&
         value->as.boolean;
}

int64_t cu_take_integer(const char *name, cu_need need, int64_t least, int64_t most) {
  const cu_value *value = cu_take(name, need);
  int64_t integer = 0;
  if (value) cu_converted(cu_read_integer(value, least, most, &integer));
  return integer;
}

uint64_t cu_take_address(const char *name, cu_need need) {
  const cu_value *value = cu_take(name, need);
  uint64_t address = 0;
  if (value) cu_converted(cu_read_address(value, &address));
  return address;
}

const cu_shape *cu_take_shape(const char *name, cu_need need, cu_shape *shape) {
  const cu_value *value = cu_take(name, need);
  return value && cu_converted(cu_read_shape(value, shape)) ? shape : NULL;
}

const cu_type *cu_take_dtype(const char *name, cu_need need) {
  const cu_value *value = cu_take(name, need);
  const cu_type *dtype = NULL;
  if (value) cu_converted(cu_read_dtype(value, &dtype) && (dtype || cu_refuse(value, "a dtype")));
  return dtype;
}

cu_memory cu_take_memory(const char *name, cu_need need) {
  const cu_value *value = cu_take(name, need);
  cu_memory memory = CU_MEMORY_DEVICE;
  if (value) cu_converted(cu_read_memory(value, &memory));
  return memory;
}

const cu_launch_options *cu_take_launch_options(cu_launch_options *options) {
  options->shared = *cu_take_value("shared", CU_OPTION);
  options->stream = *cu_take_value("stream", CU_OPTION);
  options->cooperative = *cu_take_value("cooperative", CU_OPTION);
  options->cluster = *cu_take_value("cluster", CU_OPTION);
  options->block = *cu_take_value("block", CU_OPTION);
  return options;
}
