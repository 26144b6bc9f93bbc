#include "compile/includes.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "compile/source_text.h"
#include "compile/standard_headers.h"

typedef enum origin { FROM_USER, FROM_TOOLKIT, FROM_CU } origin;

typedef struct cu_header {
  origin origin;
  const char *name;   /* what NVRTC is to call it */
  const char *path;   /* what messages call it */
  const char *folder; /* where its own "includes" are looked for first; may be NULL */
  const char *text;   /* NULL for the toolkit's, which are read when they are followed */
} header;

/* The text that is being scanned. */
typedef struct scan {
  cu_includes *includes;
  const header *from;
  const char *copied; /* `rewritten` stands for the text up to here */
  cu_text rewritten;
} scan;

static header *add_header(cu_includes *includes, header model) {
  header *added = cu_arena_new(includes->arena, 1, sizeof *added);
  if (!added) return NULL;
  *added = model;
  if (model.origin == FROM_USER)
    added->name =
        cu_arena_format(includes->arena, CU_MADE_UP_FOLDER "%zu", includes->headers.count);
  CU_APPEND(includes->arena, includes->headers, added);
  return added;
}

/* False if NVRTC already has a header of that name. */
static bool give(cu_includes *includes, const char *name, const char *text) {
  if (cu_table_get(&includes->given, name)) return false;
  cu_table_set(includes->arena, &includes->given, name, text);
  CU_APPEND(includes->arena, includes->names, name);
  CU_APPEND(includes->arena, includes->texts, text);
  return true;
}

/* Lets an #include that was not rewritten find one of the user's headers. */
static bool give_alias(cu_includes *includes, const char *name, const header *target) {
  return give(includes, name, cu_arena_format(includes->arena, "#include \"%s\"\n", target->name));
}

static void depend_on_stamp(cu_includes *includes, const char *path, cu_digest stamp) {
  CU_APPEND(includes->arena, includes->dependencies, (cu_dependency){path, false, stamp});
}

/* A header that cannot be used is an error only if it is really included. */
static const char *refusal(cu_includes *includes) {
  if (cu_error_kind() == CU_ERROR_OUT_OF_MEMORY) includes->arena->failed = true;
  cu_text text = {0};
  cu_text_add(&text, "#error ");
  cu_add_quoted(&text, cu_error_detail());
  cu_text_add(&text, "\n");
  return cu_arena_finish(includes->arena, &text);
}

static header *load_user_file(cu_includes *includes, const char *path) {
  cu_arena *arena = includes->arena;
  cu_digest stamp = cu_file_stamp(path);
  const cu_saved_file *saved = cu_snapshot_read(includes->snapshot, path);
  if (saved)
    CU_APPEND(arena, includes->dependencies, saved->dependency);
  else
    depend_on_stamp(includes, path, stamp);
  if (saved && !saved->dependency.by_content) return NULL;
  const char *text = saved ? cu_clean_source(arena, saved->contents, path) : NULL;
  if (!text) text = refusal(includes);
  /* However a file is reached, it is one header, or else #pragma once would not hold. */
  const char *identity = saved ? saved->identity : path;
  header *file = cu_table_get(&includes->by_identity, identity);
  if (file && cu_same(file->text, text)) return file;
  file = add_header(includes, (header){FROM_USER, NULL, path, cu_folder_of(arena, path), text});
  cu_table_set(arena, &includes->by_identity, identity, file);
  return file;
}

static header *load_toolkit_file(cu_includes *includes, const char *path) {
  cu_digest stamp = cu_file_stamp(path);
  depend_on_stamp(includes, path, stamp);
  includes->toolkit_state.low += stamp.low;
  includes->toolkit_state.high += stamp.high;
  const char *folder = cu_folder_of(includes->arena, path);
  return add_header(includes, (header){FROM_TOOLKIT, path, path, folder, NULL});
}

/* Whether the path is known to be missing. If so, a file that appears there will be noticed. */
static bool note_if_absent(cu_includes *includes, const char *path) {
  if (cu_table_get(&includes->absent, path)) return true;
  const cu_saved_file *saved = cu_snapshot_find(includes->snapshot, path);
  if (!saved && cu_digest_equal(cu_file_stamp(path), (cu_digest){0})) {
    saved = cu_snapshot_note_absent(includes->snapshot, path);
    includes->arena->failed |= !saved;
  }
  if (!saved || saved->dependency.by_content) return false;
  cu_table_set(includes->arena, &includes->absent, path, path);
  depend_on_stamp(includes, path, (cu_digest){0});
  return true;
}

/* `watch` asks that a file which comes to be there later makes the result stale. */
static bool is_file(cu_includes *includes, const char *folder, const char *name, const char *path,
                    bool watch) {
  const cu_saved_file *saved = cu_snapshot_find(includes->snapshot, path);
  if (saved && saved->dependency.by_content) return true;
  /* One missing folder stands for the hundreds of the toolkit's headers that are not in it. */
  const char *slash = strchr(name, '/');
  if (watch && slash && slash > name &&
      note_if_absent(
          includes, cu_arena_format(includes->arena, "%s/%.*s", folder, (int)(slash - name), name)))
    return false;
  if (watch && note_if_absent(includes, path)) return false;
  struct stat status;
  if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) return true;
  if (watch) depend_on_stamp(includes, path, (cu_digest){.low = 1});
  return false;
}

static header *look_in(cu_includes *includes, const char *folder, const char *name, origin owner,
                       bool watch) {
  cu_arena *arena = includes->arena;
  const char *path = *name == '/' ? name : cu_arena_format(arena, "%s/%s", folder, name);
  header *file = cu_table_get(&includes->by_path, path);
  if (file || !is_file(includes, folder, name, path, watch)) return file;
  if (owner == FROM_USER) {
    file = load_user_file(includes, path);
  } else {
    /* Its real path, since "../" would otherwise lead to ever longer names for the same file. */
    const char *real = strstr(name, "./") ? cu_arena_adopt(arena, realpath(path, NULL)) : path;
    if (!real || (file = cu_table_get(&includes->by_path, real))) return file;
    file = load_toolkit_file(includes, path = real);
  }
  cu_table_set(arena, &includes->by_path, path, file);
  return file;
}

/* "a/b/../c.h" as "a/c.h", for headers in memory, which no file system resolves. */
static const char *join_names(cu_arena *arena, const char *folder, const char *name) {
  for (;;) {
    if (cu_starts_with(name, "./"))
      name += strlen("./");
    else if (cu_starts_with(name, "../") && *folder)
      name += strlen("../"), folder = cu_folder_of(arena, folder);
    else
      return cu_arena_format(arena, "%s%s%s", folder, *folder ? "/" : "", name);
  }
}

static header *find_stand_in(cu_includes *includes, const char *name, origin asker) {
  const char *key = cu_arena_format(includes->arena, "<%s>", name);
  header *known = cu_table_get(&includes->by_path, key);
  if (known) return known;
  const char *text = cu_stand_in(includes->arena, name);
  /* The toolkit names these only in branches for the host. */
  if (!text && asker != FROM_TOOLKIT) text = cu_libcudacxx_stand_in(includes->arena, name);
  if (!text) return NULL;
  known = add_header(includes, (header){FROM_CU, name, name, NULL, text});
  cu_table_set(includes->arena, &includes->by_path, key, known);
  give(includes, name, text);
  return known;
}

static header *resolve(cu_includes *includes, const header *from, const char *name, bool quoted) {
  bool by_user = from->origin == FROM_USER, beside = quoted && from->folder;
  bool beside_on_disk = beside && *from->folder == '/';
  if (from->origin == FROM_CU && cu_starts_with(name, "cu/"))
    return find_stand_in(includes, name, from->origin);
  header *found = NULL;
  if (beside && !beside_on_disk)
    found = cu_table_get(&includes->in_memory, join_names(includes->arena, from->folder, name));
  if (!found) found = cu_table_get(&includes->in_memory, join_names(includes->arena, "", name));
  if (found) return found;
  if (*name == '/') return look_in(includes, "", name, FROM_USER, true);
  if (beside_on_disk) found = look_in(includes, from->folder, name, from->origin, by_user);
  for (size_t i = 0; i < includes->user_folders.count && !found; i++)
    found = look_in(includes, includes->user_folders.items[i], name, FROM_USER, true);
  if (!found) found = find_stand_in(includes, name, from->origin);
  for (size_t i = 0; i < includes->system_folders.count && !found; i++)
    found = look_in(includes, includes->system_folders.items[i], name, FROM_TOOLKIT, by_user);
  return found;
}

/* Follows the "name" or <name> at `at`. False if there is none. */
static bool follow_name(scan *in, const char *at) {
  if (*at != '"' && *at != '<') return false;
  size_t length = strcspn(at + 1, *at == '"' ? "\"\n" : ">\n");
  const char *close = at + 1 + length;
  if (!length || length >= PATH_MAX || !*close || *close == '\n') return false;
  const char *name = cu_arena_copy(in->includes->arena, at + 1, length);
  const header *found = resolve(in->includes, in->from, name, *at == '"');
  if (!found || found->origin != FROM_USER || at < in->copied) return true;
  if (in->from->origin == FROM_USER) {
    cu_text_add_bytes(&in->rewritten, in->copied, (size_t)(at - in->copied));
    cu_text_add(&in->rewritten, "\"%s\"", found->name);
    in->copied = close + 1;
  } else {
    give_alias(in->includes, name, found);
    in->includes->toolkit_includes_user = true;
  }
  return true;
}

/* Whether the text before `at` ends with __has_include, or with a library's wrapper for it. */
static bool follows_has_include(const char *start, const char *at) {
  size_t length = strlen("has_include");
  while (at > start && at[-1] == ' ') at--;
  return (size_t)(at - start) >= length &&
         (cu_starts_with(at - length, "has_include") || cu_starts_with(at - length, "HAS_INCLUDE"));
}

static void follow_probes(scan *in, const char *directive, const char *end) {
  const char *open = memchr(directive, '(', (size_t)(end - directive));
  if (open && cu_starts_with(directive, "define")) {
    const char *name_end = cu_skip_blanks(directive + strlen("define"));
    while (cu_is_name_letter(*name_end)) name_end++;
    if (open == name_end && follows_has_include(directive, open)) return; /* defines a wrapper */
  }
  for (; open; open = memchr(open + 1, '(', (size_t)(end - open - 1)))
    if (follows_has_include(directive, open) && !follow_name(in, cu_skip_blanks(open + 1)) &&
        in->from->origin == FROM_USER)
      in->includes->needs_folders = true;
}

/* Gives the text with each of the user's headers under its made-up name, if it is the user's. */
static const char *scan_text(cu_includes *includes, const header *from, const char *text) {
  scan in = {includes, from, text, {0}};
  for (const char *at = text; (at = strchr(at, '#'));) {
    const char *start = at, *directive = cu_skip_blanks(at + 1), *end = strchrnul(at, '\n');
    while (start > text && (start[-1] == ' ' || start[-1] == '\t')) start--;
    at = end;
    if (start > text && start[-1] != '\n') continue;
    while (*end && end[-1] == '\\') end = strchrnul(end + 1, '\n');
    if (cu_starts_with(directive, "include"))
      follow_name(&in, cu_skip_blanks(directive + strlen("include")));
    else
      follow_probes(&in, directive, end);
    at = end;
  }
  if (from->origin != FROM_USER) return NULL;
  includes->uses_assert |= cu_find_word(text, "assert") != NULL;
  cu_text_add_bytes(&in.rewritten, in.copied, strlen(in.copied));
  return cu_arena_finish(includes->arena, &in.rewritten);
}

static void follow_toolkit_header(cu_includes *includes, const header *file) {
  cu_arena scratch = {0};
  cu_bytes contents;
  if (cu_read_file(&scratch, file->path, CU_MAX_SOURCE_BYTES, &contents))
    scan_text(includes, file, contents.data);
  else if (cu_error_kind() == CU_ERROR_OUT_OF_MEMORY)
    includes->arena->failed = true;
  cu_arena_free(&scratch);
  includes->toolkit_file_count++;
}

static void follow_header(cu_includes *includes, const header *file) {
  if (file->origin == FROM_TOOLKIT) {
    follow_toolkit_header(includes, file);
    return;
  }
  const char *rewritten = scan_text(includes, file, file->text);
  if (!rewritten) return;
  cu_text text = {0};
  cu_add_line_marker(&text, file->path);
  cu_text_add(&text, "%s\n", rewritten);
  give(includes, file->name, cu_arena_finish(includes->arena, &text));
}

static void follow_pending(cu_includes *includes) {
  while (includes->followed < includes->headers.count && !includes->arena->failed)
    follow_header(includes, includes->headers.items[includes->followed++]);
}

static bool is_among(const cu_strings *folders, const char *folder) {
  for (size_t i = 0; i < folders->count; i++)
    if (cu_same(folders->items[i], folder)) return true;
  return false;
}

/* As in any C compiler, naming a system folder does not move it forward. */
static void add_user_folder(cu_includes *includes, const char *folder) {
  char buffer[PATH_MAX];
  const char *real = realpath(folder, buffer);
  if (real && is_among(&includes->system_folders, real)) return;
  if (real && cu_same(real, "/usr/include"))
    CU_APPEND(includes->arena, includes->system_folders, "/usr/include");
  else
    CU_APPEND(includes->arena, includes->user_folders, folder);
}

void cu_includes_start(cu_includes *includes, cu_arena *arena, const cu_compile_options *options,
                       const cu_toolkit *toolkit, cu_snapshot *snapshot) {
  *includes = (cu_includes){.arena = arena, .snapshot = snapshot};
  for (size_t i = 0; i < toolkit->include_dirs.count; i++)
    CU_APPEND(arena, includes->system_folders, toolkit->include_dirs.items[i]);
  for (size_t i = 0; i < options->include_dir_count; i++)
    add_user_folder(includes, options->include_dirs[i]);
  for (size_t i = 0; i < options->header_count; i++) {
    const char *name = options->headers[i].name, *text = options->headers[i].text.data;
    header *file =
        add_header(includes, (header){FROM_USER, NULL, name, cu_folder_of(arena, name), text});
    if (!file) return;
    cu_table_set(arena, &includes->in_memory, join_names(arena, "", name), file);
    give_alias(includes, name, file);
  }
}

const char *cu_includes_follow(cu_includes *includes, const char *text, const char *folder) {
  const char *rewritten = scan_text(includes, &(header){FROM_USER, .folder = folder}, text);
  follow_pending(includes);
  return rewritten;
}

bool cu_includes_add_missed(cu_includes *includes, const char *name, const char *folder) {
  size_t given_before = includes->names.count;
  const header *found = resolve(includes, &(header){FROM_USER, .folder = folder}, name, true);
  if (found && found->origin == FROM_USER) give_alias(includes, name, found);
  follow_pending(includes);
  includes->toolkit_includes_user = true; /* for all that is known */
  return includes->names.count > given_before;
}
