/* Filling arrays from data or from each other, and reading them. */
#include <stdlib.h>

#include "memory/convert.h"
#include "memory/copy.h"
#include "memory/elements.h"
#include "memory/guests.h"
#include "memory/host_copy.h"
#include "memory/layout.h"
#include "queue/holds.h"

/* The contents that an array is about to get, in its dtype: host bytes, or another array. */
typedef struct source {
  cu_pointer_reader reader;
  cu_packed packed;  /* its dtype is held */
  const void *bytes; /* the packed ones, or a buffer's own */
  cu_array *array;
  cu_holds pointees; /* the blocks of the arrays in its pointer fields */
  cu_holds origins;  /* the blocks that its other pointers were read from */
  cu_device *device; /* where they go, if they may be a tensor */
  cu_guests guests;
} source;

static bool keep_origin(cu_pointer_reader *reader, cu_block *origin) {
  return cu_holds_add(&((source *)reader)->origins, origin);
}

static bool point_at(source *from, const cu_type *pointer, const cu_array *array,
                     uint64_t *address) {
  *address = array->span.address;
  return cu_check_pointer(pointer, array) && cu_holds_add(&from->pointees, array->span.block);
}

static bool read_pointer(cu_pointer_reader *reader, const cu_type *pointer, const cu_value *value,
                         uint64_t *address) {
  source *from = (source *)reader;
  const cu_array *array = cu_value_object(value, CU_CLASS_ARRAY);
  if (array) return point_at(from, pointer, array, address);
  if (value->kind != CU_VALUE_TENSOR)
    return cu_refuse(value, "an array, cu.pointer(address) or cu.null");
  cu_array *adopted = cu_adopt_tensor(value);
  bool ok = adopted && point_at(from, pointer, adopted, address);
  cu_release(adopted);
  return ok;
}

static void start_source(source *from, const cu_type *dtype) {
  *from = (source){.reader = {.read = read_pointer, .keep_origin = keep_origin},
                   .packed = {.dtype = cu_retain(dtype)}};
  cu_guests_begin(&from->guests);
}

/* Passes on `ok`, or a failure of its own. */
static bool end_source(source *from, bool ok) {
  cu_holds_clear(&from->pointees);
  cu_holds_clear(&from->origins);
  free(from->packed.bytes);
  cu_release(from->packed.dtype);
  return cu_guests_leave(&from->guests, ok);
}

static bool take_elements(source *from, const cu_elements *elements, bool may_borrow) {
  cu_packed *packed = &from->packed;
  if (!packed->dtype) packed->dtype = cu_retain(elements->type);
  if (!cu_elements_shape(elements, packed->dtype, &packed->shape) ||
      !cu_shape_size(&packed->shape, packed->dtype, &packed->size))
    return false;
  from->bytes = elements->data;
  if (may_borrow && cu_elements_are_plain(elements, packed->dtype)) return true;
  from->bytes = packed->bytes = cu_allocate(packed->size, 1);
  return packed->bytes && cu_elements_read(elements, packed->dtype, packed->bytes);
}

static bool take_buffer(source *from, const cu_value *buffer) {
  cu_elements elements;
  if (!cu_elements_of_value(buffer, &elements)) return false;
  bool taken = take_elements(from, &elements, true);
  cu_elements_close(&elements);
  return taken;
}

/* Another dtype is converted on the host, where each element can be checked. */
static bool take_array(source *from, cu_array *array) {
  cu_packed *packed = &from->packed;
  from->array = array;
  cu_array_shape(array, &packed->shape);
  if (!packed->dtype) packed->dtype = cu_retain(array->dtype);
  if (cu_type_accepts(packed->dtype, array->dtype) || cu_type_accepts(array->dtype, packed->dtype))
    return true;
  cu_elements elements;
  if (!cu_elements_of_bytes(NULL, array->dtype, &packed->shape, &elements)) return false;
  bool taken = cu_elements_shape(&elements, packed->dtype, &packed->shape) &&
               (elements.data = cu_array_download(array)) && take_elements(from, &elements, false);
  free(elements.data);
  cu_elements_close(&elements);
  return taken;
}

static bool take_sequences(source *from, const cu_value *data) {
  bool taken = cu_pack(data, from->packed.dtype, &from->reader, &from->packed);
  from->bytes = from->packed.bytes;
  return taken;
}

/* Its library's stream becomes current, so it is the one that reads the tensor. */
static bool take_tensor(source *from, const cu_value *tensor) {
  cu_array *array = cu_guest_array(&from->guests, tensor, false);
  return array && cu_guests_enter(&from->guests, from->device) && take_array(from, array);
}

static bool take_data(source *from, const cu_value *data) {
  if (data->kind == CU_VALUE_TENSOR) return take_tensor(from, data);
  cu_array *array = cu_value_object(data, CU_CLASS_ARRAY);
  if (array) return take_array(from, array);
  return data->kind == CU_VALUE_BUFFER ? take_buffer(from, data) : take_sequences(from, data);
}

static bool take_element(source *from, const cu_value *value) {
  cu_packed *packed = &from->packed;
  if (!packed->dtype && value->kind == CU_VALUE_TENSOR) return cu_refuse(value, "a number");
  if (!packed->dtype)
    return take_data(from, value) && ((from->bytes && !packed->shape.rank) ||
                                      cu_refuse(value, "a number, unless there is a dtype"));
  from->bytes = packed->bytes = cu_allocate(packed->dtype->size, 1);
  return packed->bytes && cu_encode(packed->dtype, value, packed->bytes, &from->reader);
}

static bool within(const char *part) {
  return cu_error_kind() == CU_ERROR_ARGUMENT && cu_fail_within("%s ", part);
}

static bool for_each_block(const cu_holds *blocks, cu_block *container,
                           bool (*link)(cu_block *container, cu_block *block)) {
  for (size_t i = 0; i < blocks->capacity; i++)
    if (blocks->slots[i] && !link(container, (cu_block *)blocks->slots[i])) return false;
  return true;
}

/* Writes the source over the whole array, repeating it if it is a single element. */
static bool deliver(cu_array *array, const source *from) {
  cu_span to = array->span;
  if (!to.size) return true;
  if (!for_each_block(&from->pointees, to.block, cu_block_hold) ||
      !for_each_block(&from->origins, to.block, cu_block_inherit))
    return false;
  if (from->array && !cu_block_inherit(to.block, from->array->span.block)) return false;
  if (from->array && !from->bytes) return cu_copy(to, from->array->span);
  if (from->packed.shape.rank || to.size == array->dtype->size) return cu_upload(to, from->bytes);
  return cu_fill(to, from->bytes, array->dtype->size);
}

static cu_array *new_from(const source *from, cu_device *device, const cu_shape *shape,
                          cu_memory memory) {
  cu_array *array = cu_array_new(device, shape, from->packed.dtype, memory);
  if (!array || deliver(array, from)) return array;
  cu_release(array);
  return NULL;
}

cu_array *cu_array_from(const cu_value *data, const cu_type *dtype, cu_memory memory) {
  source from;
  start_source(&from, dtype);
  from.device = cu_current_device();
  cu_array *array = from.device && (take_data(&from, data) || within("data"))
                        ? new_from(&from, from.device, &from.packed.shape, memory)
                        : NULL;
  if (end_source(&from, array != NULL)) return array;
  cu_release(array);
  return NULL;
}

cu_array *cu_full(const cu_shape *shape, const cu_value *value, const cu_type *dtype,
                  cu_memory memory) {
  source from;
  start_source(&from, dtype);
  cu_array *array = take_element(&from, value) || within("value")
                        ? new_from(&from, cu_current_device(), shape, memory)
                        : NULL;
  end_source(&from, array != NULL);
  return array;
}

cu_array *cu_array_to(cu_array *array, cu_device *device) {
  source from;
  start_source(&from, array->dtype);
  cu_array *copy = take_array(&from, array)
                       ? new_from(&from, device, &from.packed.shape, cu_array_memory(array))
                       : NULL;
  end_source(&from, copy != NULL);
  return copy;
}

cu_array *cu_array_copy(cu_array *array) { return cu_array_to(array, cu_array_device(array)); }

typedef enum assignment { EVERY_ELEMENT, SAME_SHAPE, EITHER } assignment;

static bool take_for(source *from, const cu_array *array, const cu_value *value, assignment kind) {
  bool is_array = (cu_value_object(value, CU_CLASS_ARRAY) || value->kind == CU_VALUE_TENSOR) &&
                  array->dtype->kind != CU_TYPE_POINTER;
  bool has_one = array->span.size == array->dtype->size;
  bool is_pair = cu_type_is_complex(array->dtype) && value->kind == CU_VALUE_SEQUENCE &&
                 value->as.container.length == 2;
  if (kind == EVERY_ELEMENT || (!array->rank && !is_array) || (has_one && is_pair))
    return take_element(from, value) || within("value");
  if (!take_data(from, value)) return within("data");
  cu_shape shape;
  cu_array_shape(array, &shape);
  if (cu_shape_equal(&shape, &from->packed.shape)) return true;
  if ((has_one || (kind == EITHER && from->bytes)) && !from->packed.shape.rank) return true;
  return cu_fail(CU_ERROR_ARGUMENT, "data needs the array's shape %s, got shape %s",
                 cu_show_shape(&shape).text, cu_show_shape(&from->packed.shape).text);
}

static bool assign(cu_array *array, const cu_value *value, assignment kind) {
  if (array->readonly) return cu_fail(CU_ERROR_ARGUMENT, "cannot write to a read-only array");
  source from;
  start_source(&from, array->dtype);
  from.device = cu_array_device(array);
  return end_source(&from, take_for(&from, array, value, kind) && deliver(array, &from));
}

bool cu_array_set(cu_array *array, const cu_value *data) { return assign(array, data, SAME_SHAPE); }

bool cu_array_fill(cu_array *array, const cu_value *value) {
  return assign(array, value, EVERY_ELEMENT);
}

bool cu_array_assign(cu_array *array, const cu_value *value) {
  return assign(array, value, EITHER);
}

bool cu_array_read(cu_array *array, void *bytes, size_t size) {
  if (size != array->span.size)
    return cu_fail(CU_ERROR_ARGUMENT, "cannot read an array of %zu bytes into %zu",
                   array->span.size, size);
  return !size || cu_download(bytes, array->span);
}

void *cu_array_download(cu_array *array) {
  void *bytes = cu_host_allocate(array->span.size);
  if (!bytes || cu_array_read(array, bytes, array->span.size)) return bytes;
  free(bytes);
  return NULL;
}
