#include "memory/overlay.h"

#include <math.h>

#include "memory/number.h"

/* A bool or a NaN does not tell all its bits, so may undo another member's, which the next pass
   restores. The last only confirms. */
enum { PASSES = 3 };

static bool reads_alike(const cu_type *type, const char *one, const char *other) {
  if (type->kind == CU_TYPE_BOOL) return !*one == !*other;
  return !memcmp(one, other, type->size) ||
         (cu_type_is_float(type) && isnan(cu_load_number(type, one).as.number) &&
          isnan(cu_load_number(type, other).as.number));
}

/* Each of these writes what does not yet read as it does in `from`, and says whether there
   was any. */

static bool overlay_bits(const cu_field *field, const char *from, char *to) {
  bool changed = false;
  for (unsigned at = field->bit_offset; at < field->bit_offset + field->bit_count; at++) {
    size_t byte = field->offset + at / 8;
    int difference = (from[byte] ^ to[byte]) & 1 << at % 8;
    to[byte] = (char)(to[byte] ^ difference);
    changed |= difference != 0;
  }
  return changed;
}

static bool overlay_field(const cu_field *field, const char *from, char *to);

static bool overlay(const cu_type *type, const char *from, char *to) {
  bool changed = false;
  if (cu_type_has_fields(type)) {
    for (size_t i = 0; i < type->count; i++) changed |= overlay_field(&type->fields[i], from, to);
  } else if (cu_type_has_items(type) || cu_type_is_complex(type)) {
    const cu_type *part = cu_type_has_items(type) ? type->element : cu_complex_part(type);
    for (size_t at = 0; part->size && at + part->size <= type->size; at += part->size)
      changed |= overlay(part, from + at, to + at);
  } else if ((changed = !reads_alike(type, from, to))) {
    memcpy(to, from, type->size);
  }
  return changed;
}

static bool overlay_field(const cu_field *field, const char *from, char *to) {
  if (field->bit_count) return overlay_bits(field, from, to);
  return overlay(field->type, from + field->offset, to + field->offset);
}

bool cu_merge_overlays(const cu_overlay *overlays, size_t count, char *bytes) {
  for (int pass = 0; pass < PASSES; pass++) {
    bool changed = false;
    for (size_t i = 0; i < count; i++)
      changed |= overlay_field(overlays[i].member, overlays[i].bytes, bytes);
    if (!changed) return true;
  }
  return false;
}
