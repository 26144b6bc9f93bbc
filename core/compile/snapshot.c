#include "compile/snapshot.h"

#include <fts.h>
#include <limits.h>
#include <sys/stat.h>

enum { MAX_FOLDER_ENTRIES = 100000 };

void cu_snapshot_start(cu_snapshot *snapshot) {
  *snapshot = (cu_snapshot){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void cu_snapshot_free(cu_snapshot *snapshot) {
  cu_arena_free(&snapshot->arena);
  pthread_mutex_destroy(&snapshot->lock);
}

const cu_saved_file *cu_snapshot_find(cu_snapshot *snapshot, const char *path) {
  pthread_mutex_lock(&snapshot->lock);
  const cu_saved_file *saved = cu_table_get(&snapshot->by_path, path);
  pthread_mutex_unlock(&snapshot->lock);
  return saved;
}

/* `own` holds the model's strings, and is emptied. Where threads race, the first wins. */
static const cu_saved_file *save(cu_snapshot *snapshot, cu_arena *own, cu_saved_file model) {
  cu_saved_file *file = cu_arena_new(own, 1, sizeof *file);
  const cu_saved_file *saved = NULL;
  pthread_mutex_lock(&snapshot->lock);
  if (cu_arena_check(own) && !(saved = cu_table_get(&snapshot->by_path, model.dependency.path))) {
    *file = model;
    file->earlier = snapshot->latest;
    cu_table_set(own, &snapshot->by_path, model.dependency.path, file);
    if (cu_arena_check(own)) {
      cu_arena_merge(&snapshot->arena, own);
      saved = file;
      if (model.dependency.by_content) snapshot->latest = file;
    }
  }
  pthread_mutex_unlock(&snapshot->lock);
  cu_arena_free(own);
  return saved;
}

const cu_saved_file *cu_snapshot_note_absent(cu_snapshot *snapshot, const char *path) {
  cu_arena own = {0};
  return save(snapshot, &own,
              (cu_saved_file){.dependency.path = cu_arena_format(&own, "%s", path)});
}

/* One missing folder stands for all that would be in it. */
static const cu_saved_file *find_missing_folder(cu_snapshot *snapshot, const char *path) {
  char folder[PATH_MAX];
  if (!memccpy(folder, path, '\0', sizeof folder)) return NULL;
  const cu_saved_file *saved = NULL;
  for (char *slash; !saved && (slash = strrchr(folder, '/'));) {
    *slash = '\0';
    saved = cu_snapshot_find(snapshot, folder);
  }
  return saved && !saved->dependency.by_content ? saved : NULL;
}

const cu_saved_file *cu_snapshot_read(cu_snapshot *snapshot, const char *path) {
  const cu_saved_file *saved = cu_snapshot_find(snapshot, path);
  if (saved || (saved = find_missing_folder(snapshot, path))) return saved;
  struct stat status;
  if (stat(path, &status) != 0) return cu_fail_file("read", path), NULL;
  cu_arena own = {0};
  cu_saved_file model = {0};
  if (!cu_read_file(&own, path, CU_MAX_SOURCE_BYTES, &model.contents)) {
    cu_arena_free(&own);
    return NULL;
  }
  model.dependency =
      (cu_dependency){cu_arena_format(&own, "%s", path), true, cu_content_digest(model.contents)};
  model.identity =
      cu_arena_format(&own, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
  return save(snapshot, &own, model);
}

bool cu_snapshot_adopt(cu_snapshot *snapshot, const cu_dependencies *dependencies) {
  for (size_t i = 0; i < dependencies->count; i++) {
    const cu_dependency *wanted = &dependencies->items[i];
    if (!wanted->by_content && !cu_digest_equal(wanted->state, (cu_digest){0})) continue;
    const cu_saved_file *saved =
        (wanted->by_content ? cu_snapshot_read : cu_snapshot_note_absent)(snapshot, wanted->path);
    if (!saved || !cu_digest_equal(saved->dependency.state, wanted->state)) return false;
  }
  return true;
}

/* Other files are left out, since a program may well write its results beside its source. */
static bool is_named_as_header(const char *name) {
  static const char *const endings[] = {".h", ".cu", ".inc", ".inl", ".ipp", ".def"};
  const char *ending = strrchr(name, '.');
  return ending && cu_starts_with_any(ending, endings, CU_COUNT(endings));
}

/* Counts the entries that it visits, and stops once they are too many. */
static bool add_stamps(const char *folder, cu_digest *sum, size_t *entries) {
  FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
  if (!walk) return cu_fail_file("list", folder);
  for (const FTSENT *entry; *entries <= MAX_FOLDER_ENTRIES && (entry = fts_read(walk));
       ++*entries) {
    if (entry->fts_info != FTS_F || !is_named_as_header(entry->fts_name)) continue;
    cu_digest stamp = cu_file_stamp(entry->fts_path);
    sum->low += stamp.low;
    sum->high += stamp.high;
  }
  fts_close(walk);
  return true;
}

bool cu_snapshot_check_folders(cu_snapshot *snapshot, const char *const *folders, size_t count) {
  cu_digest now = {0};
  size_t entries = 0;
  for (size_t i = 0; i < count; i++)
    if (!add_stamps(folders[i], &now, &entries)) return false;
  pthread_mutex_lock(&snapshot->lock);
  bool is_first = !snapshot->has_folders;
  if (is_first) snapshot->folders = now;
  snapshot->has_folders = true;
  bool same = entries <= MAX_FOLDER_ENTRIES && cu_digest_equal(now, snapshot->folders);
  pthread_mutex_unlock(&snapshot->lock);
  return is_first || same ||
         cu_fail(CU_ERROR_GENERAL,
                 "the module must be compiled again for this, but its include folders %s. cu could "
                 "not keep its headers, because the source gives __has_include a macro; give it a "
                 "name, or make a new module",
                 entries > MAX_FOLDER_ENTRIES ? "are too large to check for changes"
                                              : "have changed since it was made");
}

bool cu_snapshot_is_current(const cu_snapshot *snapshot) {
  for (const cu_saved_file *file = snapshot->latest; file; file = file->earlier)
    if (!cu_dependency_holds(&file->dependency)) return false;
  return true;
}
