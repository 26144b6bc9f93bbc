/* Host data given for a pointer parameter: a table, list, buffer or string. */
#include <stdlib.h>

#include "launch/arguments.h"
#include "memory/copy.h"

struct cu_host_argument {
  size_t parameter;
  cu_value value;
  const cu_type *element;
  cu_packed packed; /* of a sequence or string; a buffer is used where it lies */
  char *bytes;
  size_t size;
  bool writes;
  size_t first; /* the earliest host argument with the same data, which has the block */
  cu_block *block;
};

static bool read_text(cu_host_argument *host, const void *text, size_t length) {
  if (host->writes)
    return cu_fail(CU_ERROR_ARGUMENT,
                   "is not const, so needs an array that can be written, not text");
  host->size = length + 1;
  host->bytes = host->packed.bytes = cu_allocate(host->size, 1);
  if (host->bytes && length) memcpy(host->bytes, text, length);
  return host->bytes;
}

static bool read_buffer(cu_host_argument *host, const cu_type *pointer) {
  cu_buffer buffer;
  if (!cu_script_open_buffer(&host->value, &buffer)) return false;
  /* A NumPy scalar may well be meant as an address; only an array of rank 0 is writable. */
  if (buffer.rank == 0 && buffer.readonly) return cu_refuse(&host->value, "an array");
  const cu_type *dtype = cu_plain_buffer_type(&buffer, pointer->element, &host->size);
  if (!dtype || !cu_check_pointee(pointer, dtype, host->size, buffer.readonly)) return false;
  /* Python's bytes may be meant as a C string, and the NUL harms no other reader. */
  if (buffer.readonly && pointer->element->kind == CU_TYPE_CHAR)
    return read_text(host, buffer.data, host->size);
  host->bytes = buffer.data;
  return true;
}

static bool read_sequence(cu_arguments *arguments, cu_host_argument *host) {
  /* Of a sequence of arrays, the kernel writes the arrays; the sequence stays as it is. */
  if (host->element->kind == CU_TYPE_POINTER) host->writes = false;
  if (!cu_pack(&host->value, host->element, &arguments->nested, &host->packed)) return false;
  host->bytes = host->packed.bytes;
  host->size = host->packed.size;
  return !host->writes || cu_check_writable(&host->value, &host->packed);
}

typedef enum { APART, SAME, OVERLAPPING } relation;

static bool is_container(const cu_host_argument *host) {
  return host->value.kind == CU_VALUE_SEQUENCE || host->value.kind == CU_VALUE_MAP;
}

static relation relate(const cu_host_argument *one, const cu_host_argument *other) {
  if (one->value.kind != other->value.kind) return APART;
  if (is_container(one)) {
    if (one->value.as.container.identity != other->value.as.container.identity) return APART;
    return cu_type_equal(one->element, other->element) ? SAME : OVERLAPPING;
  }
  uintptr_t begin = (uintptr_t)one->bytes, other_begin = (uintptr_t)other->bytes;
  if (begin == other_begin && one->size == other->size) return SAME;
  return begin < other_begin + other->size && other_begin < begin + one->size ? OVERLAPPING : APART;
}

static bool share_with_earlier(cu_arguments *arguments, cu_host_argument *host) {
  for (cu_host_argument *earlier = arguments->host; earlier < host; earlier++) {
    relation found = relate(earlier, host);
    if (found == SAME) host->first = earlier->first;
    if (found == SAME || !(host->writes || earlier->writes)) continue;
    bool overlaps = found == OVERLAPPING;
    if (!overlaps && is_container(host) && is_container(earlier) &&
        !cu_share_parts(&earlier->value, &earlier->packed, &host->value, &host->packed, &overlaps))
      return false;
    if (overlaps)
      return cu_fail(
          CU_ERROR_ARGUMENT,
          "overlaps argument %zu in part or as another type, and one of them is written. "
          "Pass views of one cu.array instead",
          earlier->parameter + 1);
  }
  return true;
}

bool cu_host_data_read(cu_arguments *arguments, size_t parameter, const cu_value *value) {
  if (!cu_reserve(&arguments->host, &arguments->host_capacity, arguments->host_count + 1,
                  sizeof *arguments->host))
    return false;
  const cu_type *pointer = arguments->entry->signature->parameters[parameter].type;
  cu_host_argument *host = &arguments->host[arguments->host_count];
  *host = (cu_host_argument){.parameter = parameter,
                             .value = cu_prefer_buffer(value),
                             .element = pointer->element,
                             .writes = !pointer->element_const,
                             .first = arguments->host_count++};
  bool ok;
  if (value->kind == CU_VALUE_STRING)
    ok = read_text(host, value->as.string.data, value->as.string.length);
  else
    ok = host->value.kind == CU_VALUE_BUFFER ? read_buffer(host, pointer)
                                             : read_sequence(arguments, host);
  return ok && (!host->writes || cu_refuse_if_recording("is host data, and copying it back")) &&
         share_with_earlier(arguments, host);
}

static cu_span span_of(const cu_arguments *arguments, const cu_host_argument *host) {
  cu_block *block = arguments->host[host->first].block;
  return (cu_span){block, block->address, host->size};
}

bool cu_host_data_upload(cu_arguments *arguments, cu_device *device) {
  for (size_t i = 0; i < arguments->host_count; i++) {
    cu_host_argument *host = &arguments->host[i];
    if (host->first == i) {
      host->block = cu_block_new(device, host->size, CU_MEMORY_DEVICE);
      if (!host->block || !cu_upload(span_of(arguments, host), host->bytes)) return false;
    }
    cu_span span = span_of(arguments, host);
    memcpy(arguments->parameters[host->parameter], &span.address, sizeof span.address);
    if (!cu_arguments_use(arguments, cu_span_use(span, host->writes))) return false;
  }
  return true;
}

static bool copy_back(const cu_host_argument *host, cu_span span) {
  if (host->value.kind == CU_VALUE_BUFFER) return cu_download(host->bytes, span);
  void *after = cu_allocate(span.size, 1);
  bool ok =
      after && cu_download(after, span) && cu_unpack_changes(&host->value, &host->packed, after);
  free(after);
  return ok;
}

bool cu_host_data_copy_back(cu_arguments *arguments) {
  for (size_t i = 0; i < arguments->host_count; i++) {
    const cu_host_argument *host = &arguments->host[i];
    if (host->writes && !copy_back(host, span_of(arguments, host))) return false;
  }
  return true;
}

void cu_host_data_free(cu_arguments *arguments) {
  for (size_t i = 0; i < arguments->host_count; i++) {
    free(arguments->host[i].packed.bytes);
    cu_release(arguments->host[i].block);
  }
  free(arguments->host);
}
