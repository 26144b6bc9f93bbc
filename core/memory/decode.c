/* The bytes of one type to a script value: a model is built in C, and the script makes its own. */
#include <stdlib.h>

#include "memory/convert.h"
#include "memory/number.h"

typedef struct manner {
  bool frozen;
  cu_block *origin; /* of its pointers; may be NULL */
} manner;

static bool build_model(const cu_type *type, const char *bytes, manner how, cu_value *model);

static void free_model(const cu_value *model) {
  if (model->kind == CU_VALUE_OBJECT) cu_release(model->as.object);
  if (model->kind == CU_VALUE_STRING) free((void *)model->as.string.data);
  if (model->kind != CU_VALUE_SEQUENCE && model->kind != CU_VALUE_MAP) return;
  const cu_value *parts = model->as.container.identity;
  for (int64_t i = 0; i < model->as.container.length; i++)
    free_model(model->kind == CU_VALUE_MAP ? &parts[2 * i + 1] : &parts[i]);
  free((void *)parts);
}

/* Only the NULs at its end are dropped, as in NumPy, so that nothing is lost. */
static bool build_text(size_t length, const char *bytes, cu_value *model) {
  while (length && !bytes[length - 1]) length--;
  char *text = cu_allocate(length + 1, 1);
  if (!text) return false;
  *model = cu_value_of_kind(CU_VALUE_STRING);
  model->as.string.data = memcpy(text, bytes, length);
  model->as.string.length = length;
  return true;
}

static bool build_items(const cu_type *type, const char *bytes, manner how, cu_value *model) {
  cu_value *items = cu_allocate(type->count, sizeof *items);
  if (!items) return false;
  *model = cu_sequence(items, (int64_t)type->count);
  model->frozen = how.frozen;
  for (size_t i = 0; i < type->count; i++)
    if (!build_model(type->element, bytes + i * type->element->size, how, &items[i])) return false;
  return true;
}

static size_t count_members(const cu_type *type) {
  size_t count = 0;
  for (size_t i = 0; i < type->count; i++)
    count += cu_field_is_anonymous(&type->fields[i]) ? count_members(type->fields[i].type) : 1;
  return count;
}

static bool add_members(const cu_type *type, const char *bytes, manner how, cu_value **next) {
  for (size_t i = 0; i < type->count; i++) {
    const cu_field *field = &type->fields[i];
    if (cu_field_is_anonymous(field)) {
      if (!add_members(field->type, bytes + field->offset, how, next)) return false;
      continue;
    }
    cu_value *entry = *next;
    *next += 2;
    entry[0] = cu_string(field->name);
    if (field->bit_count)
      entry[1] = cu_load_bits(field, bytes);
    else if (!build_model(field->type, bytes + field->offset, how, &entry[1]))
      return false;
  }
  return true;
}

/* A union shows all its members, since its bytes do not say which was written. */
static bool build_fields(const cu_type *type, const char *bytes, manner how, cu_value *model) {
  size_t count = count_members(type);
  cu_value *entries = cu_allocate(2 * count, sizeof *entries);
  if (!entries) return false;
  *model = cu_map_value(entries, (int64_t)count);
  model->frozen = how.frozen;
  return add_members(type, bytes, how, &entries);
}

/* `model` starts as nil, and is fit for free_model whether or not this fails. */
static bool build_model(const cu_type *type, const char *bytes, manner how, cu_value *model) {
  if (cu_type_is_text(type)) return build_text(type->size, bytes, model);
  if (cu_type_has_items(type)) return build_items(type, bytes, how, model);
  if (cu_type_has_fields(type)) return build_fields(type, bytes, how, model);
  if (cu_type_is_number(type)) {
    *model = cu_load_number(type, bytes);
  } else if (type->kind == CU_TYPE_POINTER) {
    uint64_t address;
    memcpy(&address, bytes, sizeof address);
    cu_pointer *pointer = cu_pointer_new(address);
    if (pointer && address) pointer->origin = cu_retain(how.origin);
    *model = cu_object_value(pointer);
  } else {
    *model = cu_object_value(cu_raw_new(bytes, type->size));
  }
  return model->kind != CU_VALUE_NIL;
}

static bool decode(const cu_type *type, const void *bytes, manner how, cu_value *value) {
  if (cu_type_is_number(type)) {
    cu_load_numbers(type, bytes, 1, value);
    return true;
  }
  cu_value model = cu_value_of_kind(CU_VALUE_NIL);
  bool done = build_model(type, bytes, how, &model) && cu_script_make(&model, value);
  free_model(&model);
  return done;
}

bool cu_decode(const cu_type *type, const void *bytes, cu_value *value) {
  return cu_decode_from(NULL, type, bytes, value);
}

bool cu_decode_from(cu_block *origin, const cu_type *type, const void *bytes, cu_value *value) {
  return decode(type, bytes, (manner){true, origin}, value);
}

bool cu_decode_unfrozen(const cu_type *type, const void *bytes, cu_value *value) {
  return decode(type, bytes, (manner){0}, value);
}
