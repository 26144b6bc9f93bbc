/* One script value to the bytes of one type. */
#include <stdlib.h>

#include "memory/convert.h"
#include "memory/descriptor.h"
#include "memory/elements.h"
#include "memory/number.h"
#include "memory/overlay.h"

/* Fewer than CU_ITEM_CHUNK, since each level of nesting keeps this many on the stack. */
enum { PARTS_AT_ONCE = 32 };

static bool is_sequence_of(const cu_value *value, size_t count) {
  return value->kind == CU_VALUE_SEQUENCE && (size_t)value->as.container.length == count;
}

/* Refuses the value with a list of what the type offers: its enumerators, or its fields. */
static CU_COLD bool refuse_with_names(const cu_type *type, const cu_value *value,
                                      const char *what) {
  enum { MOST_SHOWN = 24 };
  cu_text text = {0};
  for (size_t i = 0; i < type->count && i < MOST_SHOWN; i++) {
    const char *name =
        type->kind == CU_TYPE_ENUM ? type->enumerators[i].name : type->fields[i].name;
    cu_text_add(&text, "%s%s", i ? ", " : "", name[0] ? name : "...");
  }
  if (type->count > MOST_SHOWN) cu_text_add(&text, ", ...");
  char *names = cu_text_finish(&text);
  if (names) cu_refuse(value, "%s %s (%s)", what, type->name, names);
  free(names);
  return false;
}

static CU_APART bool find_enumerator(const cu_type *type, const cu_value *name, cu_value *number) {
  for (size_t i = 0; i < type->count; i++) {
    if (!cu_value_is_name(name, type->enumerators[i].name)) continue;
    *number = cu_integer(type->enumerators[i].value);
    return true;
  }
  return refuse_with_names(type, name, "an integer or an enumerator of");
}

static bool encode_number(const cu_type *type, const cu_value *value, char *bytes) {
  cu_value parts[2];
  if (type->kind == CU_TYPE_ENUM && value->kind == CU_VALUE_STRING)
    return find_enumerator(type, value, parts) && cu_encode(type, parts, bytes, NULL);
  if (!cu_type_is_complex(type) || !is_sequence_of(value, 2)) return cu_refuse_number(type, value);
  const cu_type *part = cu_complex_part(type);
  return cu_script_items(value, 0, 2, parts) &&
         (cu_encode(part, &parts[0], bytes, NULL) || cu_fail_within("real part ")) &&
         (cu_encode(part, &parts[1], bytes + part->size, NULL) ||
          cu_fail_within("imaginary part "));
}

static bool encode_field(const cu_field *field, const cu_value *value, char *bytes,
                         cu_pointer_reader *pointers) {
  cu_value number;
  bool done;
  if (!field->bit_count)
    done = cu_encode(field->type, value, bytes + field->offset, pointers);
  else if (field->type->kind == CU_TYPE_ENUM && value->kind == CU_VALUE_STRING)
    done = find_enumerator(field->type, value, &number) && cu_store_bits(field, &number, bytes);
  else
    done = cu_store_bits(field, value, bytes);
  return done || (field->name[0] && cu_fail_within("field %s ", field->name));
}

static bool encode_part(const cu_type *type, size_t index, const cu_value *value, char *bytes,
                        cu_pointer_reader *pointers) {
  if (cu_type_has_fields(type)) return encode_field(&type->fields[index], value, bytes, pointers);
  return cu_encode(type->element, value, bytes + index * type->element->size, pointers) ||
         cu_fail_within("item %zu ", index + (size_t)cu_script_first_index());
}

/* The items of a vector or an array, or a struct's fields in order. */
static bool encode_sequence(const cu_type *type, const cu_value *value, char *bytes,
                            cu_pointer_reader *pointers) {
  cu_value parts[PARTS_AT_ONCE];
  for (size_t start = 0; start < type->count; start += PARTS_AT_ONCE) {
    size_t count = type->count - start < PARTS_AT_ONCE ? type->count - start : PARTS_AT_ONCE;
    size_t mark = cu_script_mark();
    if (!cu_script_items(value, (int64_t)start, count, parts)) return false;
    for (size_t i = 0; i < count; i++)
      if (!encode_part(type, start + i, &parts[i], bytes, pointers)) return false;
    cu_script_unwind(mark);
  }
  return true;
}

/* As in C, a string may fill the array and leave no room for its NUL. */
static bool encode_text(const cu_type *type, const char *text, size_t length, char *bytes) {
  if (length > type->size)
    return cu_fail(CU_ERROR_ARGUMENT, "needs a string of at most %zu bytes, got one of %zu",
                   type->size, length);
  memset(bytes, 0, type->size);
  if (length) memcpy(bytes, text, length);
  return true;
}

/* Python's bytes are a buffer, and may be shorter than a char array just as a string may. */
static bool encode_buffer(const cu_type *type, const cu_value *value, char *bytes) {
  cu_buffer buffer;
  if (cu_type_is_text(type)) {
    if (!cu_script_open_buffer(value, &buffer)) return false;
    if (buffer.rank == 1 && buffer.element_size == 1 && (!buffer.strides || buffer.strides[0] == 1))
      return encode_text(type, buffer.data, (size_t)buffer.extents[0], bytes);
  }
  return cu_encode_buffer(type, value, &(cu_shape){0}, bytes);
}

static bool encode_items(const cu_type *type, const cu_value *value, char *bytes,
                         cu_pointer_reader *pointers) {
  if (is_sequence_of(value, type->count)) return encode_sequence(type, value, bytes, pointers);
  if (cu_type_is_text(type) && value->kind == CU_VALUE_STRING)
    return encode_text(type, value->as.string.data, value->as.string.length, bytes);
  return cu_refuse(value, "%sa sequence of %zu (%s)", cu_type_is_text(type) ? "a string or " : "",
                   type->count, type->name);
}

typedef struct named_values {
  cu_value *entries; /* a key, then its value */
  size_t count;
  size_t next; /* where a search starts: maps are mostly written in the struct's order */
  size_t used;
  bool sorted;
} named_values;

/* Keys that are no strings count as equal, and come last. */
static int compare_keys(const void *first, const void *second) {
  const cu_value *one = first, *other = second;
  if (one->kind != CU_VALUE_STRING || other->kind != CU_VALUE_STRING)
    return (other->kind == CU_VALUE_STRING) - (one->kind == CU_VALUE_STRING);
  size_t length = one->as.string.length;
  if (length != other->as.string.length) return length < other->as.string.length ? -1 : 1;
  return memcmp(one->as.string.data, other->as.string.data, length);
}

static CU_APART const cu_value *search_sorted(named_values *map, const char *name) {
  if (!map->sorted) qsort(map->entries, map->count, 2 * sizeof(cu_value), compare_keys);
  map->sorted = true;
  cu_value key = cu_string(name);
  const cu_value *entry = bsearch(&key, map->entries, map->count, 2 * sizeof key, compare_keys);
  return entry ? entry + 1 : NULL;
}

static const cu_value *find_value(named_values *map, const char *name) {
  for (size_t tried = 0; tried < map->count; tried++) {
    if (map->sorted || (tried && map->count > CU_FEW_FIELDS)) return search_sorted(map, name);
    const cu_value *entry = &map->entries[2 * map->next];
    map->next = map->next + 1 == map->count ? 0 : map->next + 1;
    if (cu_value_is_name(entry, name)) return entry + 1;
  }
  return NULL;
}

static bool is_given(named_values *map, const cu_field *field) {
  if (!cu_field_is_anonymous(field)) return find_value(map, field->name) != NULL;
  for (size_t i = 0; i < field->type->count; i++)
    if (is_given(map, &field->type->fields[i])) return true;
  return false;
}

static bool encode_named(const cu_type *type, named_values *map, char *bytes,
                         cu_pointer_reader *pointers);

static bool encode_member(const cu_type *type, const cu_field *field, named_values *map,
                          char *bytes, cu_pointer_reader *pointers) {
  if (cu_field_is_anonymous(field))
    return encode_named(field->type, map, bytes + field->offset, pointers);
  const cu_value *value = find_value(map, field->name);
  if (!value)
    return cu_fail(CU_ERROR_ARGUMENT, "is missing field %s of %s", field->name, type->name);
  map->used++;
  return encode_field(field, value, bytes, pointers);
}

static CU_COLD bool refuse_members(const cu_type *type, size_t given) {
  cu_value number = cu_integer((int64_t)given);
  return refuse_with_names(type, &number,
                           "exactly one member, or several that agree, of the union");
}

static CU_COLD bool encode_members(const cu_type *type, size_t given, named_values *map,
                                   char *bytes, cu_pointer_reader *pointers) {
  cu_overlay *overlays = cu_allocate(given, sizeof *overlays + type->size), *next = overlays;
  bool done = overlays != NULL;
  for (size_t i = 0; done && i < type->count; i++) {
    if (!is_given(map, &type->fields[i])) continue;
    char *room = (char *)(overlays + given) + (size_t)(next - overlays) * type->size;
    *next++ = (cu_overlay){&type->fields[i], room};
    done = encode_member(type, &type->fields[i], map, room, pointers);
  }
  done = done && (cu_merge_overlays(overlays, given, bytes) || refuse_members(type, given));
  free(overlays);
  return done;
}

static CU_APART bool encode_union(const cu_type *type, named_values *map, char *bytes,
                                  cu_pointer_reader *pointers) {
  const cu_field *member = NULL;
  size_t given = 0;
  for (size_t i = 0; i < type->count; i++) {
    if (!is_given(map, &type->fields[i])) continue;
    member = &type->fields[i];
    given++;
  }
  if (given > 1) return encode_members(type, given, map, bytes, pointers);
  return member ? encode_member(type, member, map, bytes, pointers) : refuse_members(type, 0);
}

static bool encode_named(const cu_type *type, named_values *map, char *bytes,
                         cu_pointer_reader *pointers) {
  if (type->kind == CU_TYPE_UNION && type->count) return encode_union(type, map, bytes, pointers);
  for (size_t i = 0; i < type->count; i++)
    if (!encode_member(type, &type->fields[i], map, bytes, pointers)) return false;
  return true;
}

static CU_COLD bool check_keys(const cu_type *type, const named_values *map) {
  for (size_t i = 0; i < map->count; i++) {
    const cu_value *key = &map->entries[2 * i];
    const cu_field *field =
        key->kind == CU_VALUE_STRING ? cu_find_field(type, key->as.string.data, NULL) : NULL;
    if (!field || !cu_value_is_name(key, field->name))
      return refuse_with_names(type, key, "the name of a field of") ||
             cu_fail_within("has an unknown field: each key ");
  }
  return true;
}

static bool encode_entries(const cu_type *type, cu_value *entries, size_t count, char *bytes,
                           cu_pointer_reader *pointers) {
  named_values map = {.entries = entries, .count = count};
  bool done = encode_named(type, &map, bytes, pointers);
  /* A mistyped name is also a missing field, but the mistake is the more useful to hear of. */
  if (done ? map.used != map.count : cu_error_kind() == CU_ERROR_ARGUMENT)
    done = check_keys(type, &map) && done;
  return done;
}

static CU_FLAT bool encode_map(const cu_type *type, const cu_value *value, char *bytes,
                               cu_pointer_reader *pointers) {
  size_t mark = cu_script_mark(), count = (size_t)value->as.container.length;
  cu_value room[PARTS_AT_ONCE];
  cu_value *entries = 2 * count <= PARTS_AT_ONCE ? room : cu_allocate(2 * count, sizeof *entries);
  bool done = entries && cu_script_read_entries(value, entries) &&
              encode_entries(type, entries, count, bytes, pointers);
  if (entries != room) free(entries);
  if (done) cu_script_unwind(mark);
  return done;
}

/* A named sequence goes in order, unless one of its names is that of another field. */
static bool goes_by_name(const cu_type *type, const cu_value *value, bool *answer) {
  cu_value *entries = cu_script_entries(value);
  if (!entries) return false;
  for (size_t i = 0; !*answer && i < (size_t)value->as.container.length; i++)
    for (size_t field = 0; field < type->count; field++)
      *answer |= field != i && cu_value_is_name(&entries[2 * i], type->fields[field].name);
  free(entries);
  return true;
}

static bool encode_fields(const cu_type *type, const cu_value *value, char *bytes,
                          cu_pointer_reader *pointers) {
  memset(bytes, 0, type->size);
  bool by_name = value->kind == CU_VALUE_MAP || is_sequence_of(value, 0);
  if (value->named && !goes_by_name(type, value, &by_name)) return false;
  if (by_name) return encode_map(type, value, bytes, pointers);
  if (type->kind == CU_TYPE_UNION) return refuse_with_names(type, value, "by name one member of");
  if (is_sequence_of(value, type->count)) return encode_sequence(type, value, bytes, pointers);
  return refuse_with_names(type, value, "by name or in order the fields of");
}

static bool encode_pointer(const cu_type *type, const cu_value *value, char *bytes,
                           cu_pointer_reader *pointers) {
  uint64_t address;
  if (!cu_bare_address(value, &address)) {
    if (!pointers) return cu_refuse(value, "cu.pointer(address) or cu.null");
    if (!pointers->read(pointers, type, value, &address)) return false;
  } else if (address && pointers) {
    cu_block *origin = ((const cu_pointer *)value->as.object)->origin;
    if (origin && pointers->keep_origin && !pointers->keep_origin(pointers, origin)) return false;
    pointers->bypassed = true;
  }
  memcpy(bytes, &address, sizeof address);
  return true;
}

static bool encode_raw(const cu_type *type, const cu_raw *raw, char *bytes) {
  if (raw->size != type->size)
    return cu_fail(CU_ERROR_ARGUMENT, "needs %zu raw bytes (%s), got %zu", type->size, type->name,
                   raw->size);
  memcpy(bytes, raw->bytes, raw->size);
  return true;
}

static bool encode_descriptor(const cu_type *type, cu_descriptor *descriptor, char *bytes,
                              cu_pointer_reader *pointers) {
  if (strcmp(type->name, descriptor->type_name) != 0)
    return cu_fail(CU_ERROR_ARGUMENT, "is declared as %s, but this descriptor needs a %s",
                   type->name, descriptor->type_name);
  if (!pointers || !pointers->use_descriptor)
    return cu_fail(CU_ERROR_ARGUMENT,
                   "cannot be stored: pass a texture or tensor map to the launch");
  return pointers->use_descriptor(pointers, descriptor, bytes);
}

/* Not inlined, so that a plain number pays for none of this. */
static CU_APART bool encode_other(const cu_type *type, const cu_value *value, char *bytes,
                                  cu_pointer_reader *pointers) {
  const cu_raw *raw = cu_value_object(value, CU_CLASS_RAW);
  if (raw && pointers) pointers->bypassed = true;
  if (raw) return encode_raw(type, raw, bytes);
  cu_descriptor *descriptor = cu_value_object(value, CU_CLASS_DESCRIPTOR);
  if (descriptor) return encode_descriptor(type, descriptor, bytes, pointers);
  if (type->kind == CU_TYPE_POINTER) return encode_pointer(type, value, bytes, pointers);
  if (value->kind == CU_VALUE_BUFFER && type->kind != CU_TYPE_OPAQUE)
    return encode_buffer(type, value, bytes);
  if (cu_type_is_number(type)) return encode_number(type, value, bytes);
  if (cu_type_has_items(type)) return encode_items(type, value, bytes, pointers);
  if (cu_type_has_fields(type)) return encode_fields(type, value, bytes, pointers);
  if (!strcmp(type->name, CU_TENSOR_MAP_TYPE)) return cu_refuse(value, "cu.tensor_map(array, box)");
  return cu_refuse(value, "cu.raw(bytes) of %zu bytes (%s)", type->size, type->name);
}

bool cu_encode(const cu_type *type, const cu_value *value, void *bytes,
               cu_pointer_reader *pointers) {
  return CU_USUALLY(cu_type_is_number(type) && cu_store_number(type, value, bytes)) ||
         encode_other(type, value, bytes, pointers);
}
