/* Row-major bytes to nested sequences: new ones, or those that were packed. */
#include <stdlib.h>

#include "memory/convert.h"
#include "memory/number.h"
#include "memory/shape.h"

static size_t chunk_from(int64_t start, int64_t length) {
  return (size_t)(length - start < CU_ITEM_CHUNK ? length - start : CU_ITEM_CHUNK);
}

/* Not inlined, so that its items are on the stack once rather than at each depth. */
static CU_APART bool set_elements(const cu_value *row, int64_t start, int64_t end,
                                  const cu_packed *packed, const char *bytes) {
  const cu_type *dtype = packed->dtype;
  cu_value items[CU_ITEM_CHUNK];
  for (; start < end; start += CU_ITEM_CHUNK) {
    size_t count = chunk_from(start, end), mark = cu_script_mark();
    const char *first = bytes + (size_t)start * dtype->size;
    if (cu_type_is_number(dtype))
      cu_load_numbers(dtype, first, count, items);
    else
      for (size_t i = 0; i < count; i++)
        if (!cu_decode_from(packed->origin, dtype, first + i * dtype->size, &items[i]))
          return false;
    if (!cu_script_set_items(row, start, count, items)) return false;
    cu_script_unwind(mark);
  }
  return true;
}

static bool unpack_row(const cu_packed *packed, int axis, const char *bytes, size_t size,
                       cu_value *row) {
  int64_t length = packed->shape.extents[axis];
  if (!cu_script_new_sequence(length, row)) return false;
  if (axis + 1 == packed->shape.rank) return set_elements(row, 0, length, packed, bytes);
  size_t step = length ? size / (size_t)length : 0, mark = cu_script_mark();
  for (int64_t i = 0; i < length; i++, bytes += step) {
    cu_value inner;
    if (!unpack_row(packed, axis + 1, bytes, step, &inner) ||
        !cu_script_set_items(row, i, 1, &inner))
      return false;
    cu_script_unwind(mark);
  }
  return true;
}

bool cu_unpack(const cu_packed *packed, cu_value *data) {
  if (!packed->shape.rank)
    return cu_decode_from(packed->origin, packed->dtype, packed->bytes, data);
  return unpack_row(packed, 0, packed->bytes, packed->size, data);
}

/* An element that is a table, list or dict is changed in place; any other is replaced. */
static bool changes_in_place(const cu_type *type, const cu_value *value) {
  return (value->kind == CU_VALUE_SEQUENCE || value->kind == CU_VALUE_MAP) && !value->frozen &&
         (cu_type_has_items(type) || cu_type_has_fields(type));
}

typedef struct identities {
  const void **list;
  size_t count, capacity;
  bool only_read; /* so what could not be written back is no error */
} identities;

static bool note(identities *seen, const cu_value *container) {
  if (!container->as.container.length) return true;
  if (!cu_reserve(&seen->list, &seen->capacity, seen->count + 1, sizeof *seen->list)) return false;
  seen->list[seen->count++] = container->as.container.identity;
  return true;
}

static bool refuse_unwritable(const cu_value *value) {
  return cu_refuse(value, "data that results can be written back into, since it does not point to "
                          "const");
}

static bool check_value(const cu_packed *packed, const cu_value *value, int axis,
                        identities *seen) {
  const cu_type *dtype = packed->dtype;
  if (axis == packed->shape.rank) {
    if (changes_in_place(dtype, value)) return note(seen, value);
    return axis > 0 || seen->only_read || refuse_unwritable(value);
  }
  if (value->kind != CU_VALUE_SEQUENCE) return seen->only_read || refuse_unwritable(value);
  if (value->frozen && !seen->only_read) return refuse_unwritable(value);
  if (!value->frozen && !note(seen, value)) return false;
  if (axis + 1 == packed->shape.rank && !cu_type_has_items(dtype) && !cu_type_has_fields(dtype))
    return true;
  size_t mark = cu_script_mark();
  for (int64_t i = 0; i < value->as.container.length; i++) {
    cu_value item;
    if (!cu_script_items(value, i, 1, &item) || !check_value(packed, &item, axis + 1, seen))
      return false;
    cu_script_unwind(mark);
  }
  return true;
}

static int compare_identities(const void *one, const void *other) {
  return memcmp(one, other, sizeof(void *));
}

bool cu_check_writable(const cu_value *data, const cu_packed *packed) {
  identities seen = {0};
  bool writable = check_value(packed, data, 0, &seen);
  if (writable && seen.count) qsort(seen.list, seen.count, sizeof *seen.list, compare_identities);
  for (size_t i = 1; writable && i < seen.count; i++)
    if (seen.list[i] == seen.list[i - 1])
      writable = cu_fail(CU_ERROR_ARGUMENT, "holds the same row or element in two places, which "
                                            "could not keep different results");
  free(seen.list);
  return writable;
}

bool cu_share_parts(const cu_value *one, const cu_packed *one_packed, const cu_value *other,
                    const cu_packed *other_packed, bool *answer) {
  identities first = {.only_read = true}, second = {.only_read = true};
  bool done =
      check_value(one_packed, one, 0, &first) && check_value(other_packed, other, 0, &second);
  *answer = false;
  if (done && first.count) {
    qsort(first.list, first.count, sizeof *first.list, compare_identities);
    for (size_t i = 0; !*answer && i < second.count; i++)
      *answer =
          bsearch(&second.list[i], first.list, first.count, sizeof *first.list, compare_identities);
  }
  free(first.list);
  free(second.list);
  return done;
}

/* The same bytes before and after a kernel ran. */
typedef struct change {
  const char *before, *after;
} change;

static change moved(change bytes, size_t offset) {
  return (change){bytes.before + offset, bytes.after + offset};
}

static bool differs(change bytes, size_t size) {
  return memcmp(bytes.before, bytes.after, size) != 0;
}

/* Leaves `value` nil if the part is as it was. */
static bool decode_if_changed(const cu_field *part, change bytes, cu_value *value) {
  *value = cu_value_of_kind(CU_VALUE_NIL);
  if (part->bit_count) {
    cu_value before = cu_load_bits(part, bytes.before), after = cu_load_bits(part, bytes.after);
    if (before.as.magnitude.low != after.as.magnitude.low ||
        before.as.magnitude.high != after.as.magnitude.high || before.negative != after.negative)
      *value = after;
    return true;
  }
  return !differs(moved(bytes, part->offset), part->type->size) ||
         cu_decode_unfrozen(part->type, bytes.after + part->offset, value);
}

/* Through its own keys, so that a union keeps the one member that was given. */
static bool update_map(const cu_type *type, const cu_value *map, change bytes) {
  cu_value *entries = cu_script_entries(map);
  bool done = entries != NULL;
  for (int64_t i = 0; done && i < map->as.container.length; i++) {
    if (entries[2 * i].kind != CU_VALUE_STRING) continue;
    size_t offset = 0;
    const cu_field *field = cu_find_field(type, entries[2 * i].as.string.data, &offset);
    if (!field) continue;
    cu_value value;
    done = decode_if_changed(field, moved(bytes, offset), &value) &&
           (value.kind == CU_VALUE_NIL || cu_script_set_entry(map, field->name, &value));
  }
  free(entries);
  return done;
}

static bool refuse_reshaped(void) {
  return cu_fail(CU_ERROR_ARGUMENT, "changed its shape before the results were written back");
}

static bool update_in_place(const cu_type *type, const cu_value *element, change bytes) {
  if (element->kind == CU_VALUE_MAP)
    return cu_type_has_fields(type) ? update_map(type, element, bytes) : refuse_reshaped();
  if ((size_t)element->as.container.length != type->count) return refuse_reshaped();
  for (size_t i = 0; i < type->count; i++) {
    cu_field part = cu_type_has_fields(type)
                        ? type->fields[i]
                        : (cu_field){.type = type->element, .offset = i * type->element->size};
    cu_value value;
    if (!decode_if_changed(&part, bytes, &value)) return false;
    if (value.kind != CU_VALUE_NIL && !cu_script_set_items(element, (int64_t)i, 1, &value))
      return false;
  }
  return true;
}

static bool update_numbers(const cu_packed *packed, const cu_value *row, change bytes) {
  const cu_type *dtype = packed->dtype;
  int64_t length = row->as.container.length;
  for (int64_t start = 0, end; start < length; start = end + 1) {
    end = start;
    while (end < length && differs(moved(bytes, (size_t)end * dtype->size), dtype->size)) end++;
    if (end > start && !set_elements(row, start, end, packed, bytes.after)) return false;
  }
  return true;
}

static bool update_row(const cu_packed *packed, const cu_value *row, int axis, change bytes,
                       size_t size) {
  const cu_type *dtype = packed->dtype;
  int64_t length = packed->shape.extents[axis];
  if (row->kind != CU_VALUE_SEQUENCE || row->as.container.length != length)
    return refuse_reshaped();
  bool last = axis + 1 == packed->shape.rank;
  if (last && cu_type_is_number(dtype)) return update_numbers(packed, row, bytes);
  size_t step = size / (size_t)length, mark = cu_script_mark();
  for (int64_t i = 0; i < length; i++, bytes = moved(bytes, step)) {
    if (!differs(bytes, step)) continue;
    cu_value item;
    if (!cu_script_items(row, i, 1, &item)) return false;
    bool done = !last ? update_row(packed, &item, axis + 1, bytes, step)
                : changes_in_place(dtype, &item)
                    ? update_in_place(dtype, &item, bytes)
                    : cu_decode(dtype, bytes.after, &item) && cu_script_set_items(row, i, 1, &item);
    if (!done) return false;
    cu_script_unwind(mark);
  }
  return true;
}

bool cu_unpack_changes(const cu_value *data, const cu_packed *packed, const void *bytes) {
  change whole = {packed->bytes, bytes};
  if (!packed->size || !differs(whole, packed->size)) return true;
  return packed->shape.rank ? update_row(packed, data, 0, whole, packed->size)
                            : update_in_place(packed->dtype, data, whole);
}
