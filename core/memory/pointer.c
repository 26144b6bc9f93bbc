/* What a pointer may point to, and the two objects that skip those checks. */
#include <inttypes.h>
#include <stdlib.h>

#include "memory/convert.h"
#include "memory/layout.h"
#include "platform/letters.h"

static void describe_pointer(const void *pointer, cu_text *text) {
  cu_text_add(text, "cu.pointer(0x%" PRIx64 ")", ((const cu_pointer *)pointer)->address);
}

static void describe_raw(const void *raw, cu_text *text) {
  cu_text_add(text, "cu.raw(%zu bytes)", ((const cu_raw *)raw)->size);
}

static void destroy_pointer(void *pointer) {
  cu_release(((cu_pointer *)pointer)->origin);
  free(pointer);
}

static const cu_class pointer_class = {CU_CLASS_POINTER, "pointer", destroy_pointer,
                                       describe_pointer};
static const cu_class raw_class = {CU_CLASS_RAW, "raw value", free, describe_raw};

cu_pointer *cu_pointer_new(uint64_t address) {
  cu_pointer *pointer = cu_object_new(&pointer_class, sizeof *pointer);
  if (pointer) pointer->address = address;
  return pointer;
}

cu_raw *cu_raw_new(const void *bytes, size_t size) {
  cu_raw *raw = cu_object_new(&raw_class, sizeof *raw + size);
  if (!raw) return NULL;
  raw->size = size;
  if (size) memcpy(raw->bytes, bytes, size);
  return raw;
}

bool cu_bare_address(const cu_value *value, uint64_t *address) {
  const cu_pointer *pointer = cu_value_object(value, CU_CLASS_POINTER);
  *address = pointer ? pointer->address : 0;
  return pointer || value->kind == CU_VALUE_NONE;
}

/* Whether whole elements of `dtype` make up `wanted`. */
static bool is_made_of(const cu_type *wanted, const cu_type *dtype) {
  if (cu_type_accepts(wanted, dtype)) return true;
  /* cuComplex is float2. */
  if (wanted->kind == CU_TYPE_VECTOR && wanted->count == 2 && cu_type_is_complex(dtype))
    return wanted->element == cu_complex_part(dtype);
  /* Code that only declares a struct knows no more than its name. */
  if (!wanted->size && !cu_type_has_items(wanted)) return strcmp(wanted->name, dtype->name) == 0;
  return cu_type_has_items(wanted) && is_made_of(wanted->element, dtype);
}

CU_COLD static bool refuse_dtype(const cu_type *wanted, const cu_type *dtype) {
  if (cu_type_has_fields(wanted) && cu_type_has_fields(dtype))
    return cu_refuse_layout(wanted, dtype);
  return cu_fail(CU_ERROR_ARGUMENT, "needs %s %s array, got %s", cu_article(wanted->name),
                 wanted->name, dtype->name);
}

static CU_APART bool check_other_dtype(const cu_type *wanted, const cu_type *dtype, size_t size) {
  if (wanted->kind == CU_TYPE_VOID) return true;
  if (!is_made_of(wanted, dtype)) return refuse_dtype(wanted, dtype);
  return !wanted->size || !(size % wanted->size) ||
         cu_fail(CU_ERROR_ARGUMENT, "needs whole %s elements, got %zu of %s", wanted->name,
                 size / dtype->size, dtype->name);
}

bool cu_check_pointee(const cu_type *pointer, const cu_type *dtype, size_t size, bool readonly) {
  const cu_type *wanted = pointer->element;
  if (CU_RARELY(wanted != dtype) && !check_other_dtype(wanted, dtype, size)) return false;
  return CU_USUALLY(!readonly) || pointer->element_const ||
         cu_fail(CU_ERROR_ARGUMENT, "needs writable memory, since it does not point to const, got "
                                    "a read-only array");
}

bool cu_check_pointer(const cu_type *pointer, const cu_array *array) {
  if (!cu_check_pointee(pointer, array->dtype, array->span.size, array->readonly)) return false;
  size_t alignment = pointer->element->alignment;
  return CU_USUALLY(!(array->span.address & (alignment - 1))) || !alignment || !array->span.size ||
         cu_fail(CU_ERROR_ARGUMENT,
                 "needs memory aligned to %zu bytes for %s, got an array that starts %" PRIu64
                 " bytes past that",
                 alignment, pointer->element->name, array->span.address % alignment);
}
