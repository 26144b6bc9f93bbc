/* The options of cu.compile, cu.kernel, cu.load and cu.load_bytes. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "script/take.h"

typedef bool item_reader(const cu_value *value, void *item);
typedef bool text_reader(const cu_value *value, cu_bytes *text);

static bool read_text_item(const cu_value *value, void *item) {
  return (*(const char **)item = cu_read_text(value)) != NULL;
}

static bool read_bytes_item(const cu_value *value, void *item) {
  return cu_read_string_bytes(value, item);
}

static void *read_list(const cu_value *list, item_reader *read, size_t item_size, size_t *count) {
  if (list->kind != CU_VALUE_SEQUENCE) return cu_refuse(list, "a sequence of strings"), NULL;
  *count = (size_t)list->as.container.length;
  char *items = cu_call_allocate(cu_this_call(), *count, item_size);
  for (size_t i = 0; items && i < *count; i++) {
    cu_value value;
    if (!cu_script_items(list, (int64_t)i, 1, &value) || !read(&value, items + i * item_size)) {
      cu_fail_within("item %zu ", i + (size_t)cu_script_first_index());
      return NULL;
    }
  }
  return items;
}

static void *take_list(const char *name, item_reader *read, size_t item_size, size_t *count) {
  const cu_value *value = cu_take(name, CU_OPTION);
  if (!value) return NULL;
  void *items = read_list(value, read, item_size, count);
  cu_converted(items != NULL);
  return items;
}

static bool read_digits(const cu_value *value, cu_bytes *text) {
  enum { ROOM = sizeof "-9223372036854775808" };
  char *digits = cu_call_allocate(cu_this_call(), ROOM, 1);
  if (!digits) return false;
  int64_t integer;
  if (value->kind == CU_VALUE_WIDE_INTEGER && !value->negative && !value->as.magnitude.high)
    snprintf(digits, ROOM, "%" PRIu64, value->as.magnitude.low);
  else if (cu_read_integer(value, INT64_MIN, INT64_MAX, &integer))
    snprintf(digits, ROOM, "%" PRId64, integer);
  else
    return cu_refuse(value, "an integer of 64 bits, a boolean or a string");
  *text = (cu_bytes){digits, strlen(digits)};
  return true;
}

bool cu_read_definition(const cu_value *value, cu_bytes *text) {
  if (value->kind == CU_VALUE_STRING)
    return cu_read_text(value) && cu_read_string_bytes(value, text);
  if (value->kind != CU_VALUE_BOOLEAN) return read_digits(value, text);
  *text = (cu_bytes){value->as.boolean ? "1" : "0", 1};
  return true;
}

static bool read_pair(const cu_value *pair, text_reader *read, cu_named_text *named) {
  named->name = cu_read_text(&pair[0]);
  if (!named->name) return cu_fail_within("has a name that ");
  return read(&pair[1], &named->text) || cu_fail_within("entry %s ", named->name);
}

static cu_named_text *read_named_texts(const cu_value *map, text_reader *read, size_t *count) {
  bool empty = map->kind == CU_VALUE_SEQUENCE && map->as.container.length == 0;
  if (map->kind != CU_VALUE_MAP && !empty) return cu_refuse(map, "values by name"), NULL;
  *count = (size_t)map->as.container.length;
  cu_value *pairs = cu_script_entries(map);
  cu_named_text *texts = pairs ? cu_call_allocate(cu_this_call(), *count, sizeof *texts) : NULL;
  for (size_t i = 0; texts && i < *count; i++)
    if (!read_pair(&pairs[2 * i], read, &texts[i])) texts = NULL;
  free(pairs);
  return texts;
}

static cu_named_text *take_named_texts(const char *name, text_reader *read, size_t *count) {
  const cu_value *value = cu_take(name, CU_OPTION);
  if (!value) return NULL;
  cu_named_text *texts = read_named_texts(value, read, count);
  cu_converted(texts != NULL);
  return texts;
}

const cu_compile_options *cu_take_compile_options(cu_compile_options *options) {
  *options = (cu_compile_options){0};
  options->defines = take_named_texts("defines", cu_read_definition, &options->define_count);
  options->include_dirs =
      take_list("include_dirs", read_text_item, sizeof(char *), &options->include_dir_count);
  options->headers = take_named_texts("headers", cu_read_string_bytes, &options->header_count);
  options->flags = take_list("flags", read_text_item, sizeof(char *), &options->flag_count);
  options->arch = cu_take_text("arch", CU_OPTION);
  options->link = take_list("link", read_bytes_item, sizeof(cu_bytes), &options->link_count);
  options->lto = cu_take_boolean("lto", CU_OPTION);
  options->filename = cu_take_text("filename", CU_OPTION);
  return options;
}
