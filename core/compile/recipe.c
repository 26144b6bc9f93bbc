#include "compile/recipe.h"

#include <limits.h>
#include <stdlib.h>

#include "compile/cache.h"
#include "compile/files.h"
#include "compile/source_text.h"
#include "platform/tools.h"

static void destroy(void *object) {
  cu_whole_recipe *whole = object;
  if (whole->snapshot) cu_snapshot_free(whole->snapshot);
  cu_arena_free(&whole->arena);
  free(whole);
}

static const cu_class recipe_class = {CU_CLASS_INTERNAL, "recipe", destroy, NULL};
static const cu_compile_options no_options;

static bool add_input(cu_whole_recipe *whole, cu_bytes bytes, const char *name,
                      const char *folder) {
  cu_arena *arena = &whole->arena;
  cu_input input = {cu_format_of(bytes), bytes, cu_arena_format(arena, "%s", name), folder};
  if (input.format == CU_FORMAT_SOURCE || input.format == CU_FORMAT_PTX) {
    const char *text = cu_clean_source(arena, bytes, name);
    if (!text) return false;
    input.bytes = cu_bytes_of(text);
  } else if (bytes.size > CU_MAX_CODE_BYTES) {
    return cu_fail(CU_ERROR_ARGUMENT, "%s has %zu bytes; the limit for code is %d MiB", name,
                   bytes.size, CU_MAX_CODE_BYTES >> 20);
  } else {
    input.bytes = cu_copy_bytes(arena, bytes);
  }
  CU_APPEND(arena, whole->inputs, input);
  return cu_arena_check(arena);
}

static bool add_file(cu_whole_recipe *whole, const char *path, const char *name,
                     const char *folder) {
  cu_arena scratch = {0};
  cu_bytes bytes;
  bool added = cu_read_file(&scratch, path, CU_MAX_CODE_BYTES, &bytes) &&
               add_input(whole, bytes, name, folder);
  cu_arena_free(&scratch);
  return added;
}

/* Source has a semicolon, a brace or a second line, or starts with a directive. */
static bool is_path(cu_bytes item) {
  if (!item.size || item.size >= PATH_MAX || item.data[0] == '#') return false;
  for (size_t i = 0; i < item.size; i++)
    if (strchr("\n\r;{", item.data[i])) return false;
  return cu_format_of(item) == CU_FORMAT_SOURCE;
}

static bool add_links(cu_whole_recipe *whole, const cu_compile_options *given) {
  cu_arena *arena = &whole->arena;
  cu_bytes *copies = cu_arena_new(arena, given->link_count, sizeof *copies);
  if (!copies) return false;
  for (size_t i = 0; i < given->link_count; i++) {
    if (is_path(given->link[i])) {
      const char *name = cu_copy_bytes(arena, given->link[i]).data;
      const char *path = cu_absolute_path(arena, name);
      if (!path || !cu_arena_check(arena) ||
          !add_file(whole, path, name, cu_folder_of(arena, path)))
        return false;
      copies[i] = cu_bytes_of(path);
    } else {
      if (!add_input(whole, given->link[i], cu_arena_format(arena, "link-%zu", i + 1), NULL))
        return false;
      copies[i] = whole->inputs.items[i + 1].bytes;
    }
  }
  whole->recipe.options.link = copies;
  whole->recipe.options.link_count = given->link_count;
  return true;
}

static void digest_named_texts(cu_digest *digest, const cu_named_text *texts, size_t count) {
  cu_digest_add_number(digest, count);
  for (size_t i = 0; i < count; i++) {
    cu_digest_add_string(digest, texts[i].name);
    cu_digest_add(digest, texts[i].text.data, texts[i].text.size);
  }
}

static void digest_strings(cu_digest *digest, const char *const *strings, size_t count) {
  cu_digest_add_number(digest, count);
  for (size_t i = 0; i < count; i++) cu_digest_add_string(digest, strings[i]);
}

static cu_digest digest_of(const cu_whole_recipe *whole) {
  const cu_compile_options *options = &whole->recipe.options;
  cu_digest digest = {0};
  digest_named_texts(&digest, options->defines, options->define_count);
  digest_named_texts(&digest, options->headers, options->header_count);
  digest_strings(&digest, options->include_dirs, options->include_dir_count);
  digest_strings(&digest, options->flags, options->flag_count);
  cu_digest_add_number(&digest, options->lto);
  for (size_t i = 0; i < whole->inputs.count; i++) {
    const cu_input *input = &whole->inputs.items[i];
    cu_digest_add(&digest, input->bytes.data, input->bytes.size);
    cu_digest_add_string(&digest, input->name);
    cu_digest_add_string(&digest, input->folder);
  }
  return digest;
}

/* Takes a recipe that has its main input. `path` is that input's, or NULL. */
static bool complete(cu_whole_recipe *whole, const cu_compile_options *options, const char *path) {
  cu_input main = whole->inputs.items[0];
  whole->recipe.input = main.bytes;
  whole->recipe.is_source = main.format == CU_FORMAT_SOURCE;
  whole->recipe.options.filename = main.name;
  if (!cu_copy_options(whole, options, path ? cu_folder_of(&whole->arena, path) : NULL) ||
      !add_links(whole, options))
    return false;
  whole->digest = digest_of(whole);
  whole->snapshot = cu_arena_new(&whole->arena, 1, sizeof *whole->snapshot);
  if (whole->snapshot) cu_snapshot_start(whole->snapshot);
  return cu_arena_check(&whole->arena);
}

/* From the file at `path`, or else from `bytes`. */
static cu_recipe *new_recipe(const char *path, cu_bytes bytes, const char *default_name,
                             const cu_compile_options *options) {
  cu_whole_recipe *whole = cu_object_new(&recipe_class, sizeof *whole);
  if (!whole) return NULL;
  if (!options) options = &no_options;
  const char *name = options->filename && *options->filename ? options->filename : default_name;
  bool added = path ? add_file(whole, path, name, NULL) : add_input(whole, bytes, name, NULL);
  if (added && complete(whole, options, path)) return &whole->recipe;
  cu_release(whole);
  return NULL;
}

cu_recipe *cu_recipe_from_source(cu_bytes source, const cu_compile_options *options) {
  /* Nsight Compute shows only source that it finds in a file. */
  cu_arena arena = {0};
  cu_cache cache;
  const char *saved = NULL;
  if (cu_under_nsight_compute() && cu_cache_open(&arena, &cache))
    saved = cu_cache_source(&arena, &cache, source);
  cu_recipe *recipe = new_recipe(NULL, source, saved ? saved : "kernel.cu", options);
  cu_arena_free(&arena);
  return recipe;
}

cu_recipe *cu_recipe_from_file(const char *path, const cu_compile_options *options) {
  if (!path) return cu_fail(CU_ERROR_ARGUMENT, "the path is NULL"), NULL;
  cu_recipe *recipe = new_recipe(path, (cu_bytes){0}, path, options);
  const char *ending = strrchr(path, '.');
  bool named_as_code = ending && (cu_same(ending, ".ptx") || cu_same(ending, ".cubin") ||
                                  cu_same(ending, ".fatbin"));
  if (!recipe || !recipe->is_source || !named_as_code) return recipe;
  cu_release(recipe);
  cu_fail(CU_ERROR_COMPILE, "%s is empty or damaged: it is not PTX, a cubin or a fatbin", path);
  return NULL;
}

cu_recipe *cu_recipe_from_code(cu_bytes code, const cu_compile_options *options) {
  if (cu_format_of(code) != CU_FORMAT_SOURCE) return new_recipe(NULL, code, "loaded code", options);
  cu_fail(CU_ERROR_COMPILE,
          "these %zu bytes are not PTX, a cubin or a fatbin; source goes to cu.compile", code.size);
  return NULL;
}

bool cu_recipe_is_current(const cu_recipe *recipe) {
  return cu_snapshot_is_current(cu_recipe_whole(recipe)->snapshot);
}
