/* The user's headers as a recipe's builds first found them. A later build, for a template instance,
   a type or another device, reads them from here, so that one module never mixes two versions. */
#ifndef CU_COMPILE_SNAPSHOT_H
#define CU_COMPILE_SNAPSHOT_H

#include <pthread.h>

#include "compile/files.h"
#include "compile/table.h"

/* It never changes, and lasts as long as its snapshot. */
typedef struct cu_saved_file {
  cu_dependency dependency; /* by content; otherwise nothing was at that path */
  cu_bytes contents;
  const char *identity; /* the same however the file is reached */
  const struct cu_saved_file *earlier;
} cu_saved_file;

/* Any thread may use it. */
typedef struct cu_snapshot {
  pthread_mutex_t lock;
  cu_arena arena;
  cu_table by_path;
  _Atomic(const cu_saved_file *) latest; /* of the files with contents */
  bool has_folders;
  cu_digest folders;
} cu_snapshot;

void cu_snapshot_start(cu_snapshot *snapshot);
void cu_snapshot_free(cu_snapshot *snapshot);

/* NULL, with no error, if nothing has been saved for the path. */
const cu_saved_file *cu_snapshot_find(cu_snapshot *snapshot, const char *path);
/* Each gives what was saved for the path before, if anything was; NULL with an error. */
const cu_saved_file *cu_snapshot_read(cu_snapshot *snapshot, const char *path);
const cu_saved_file *cu_snapshot_note_absent(cu_snapshot *snapshot, const char *path);

/* Saves what a cached build depended on. False if that is not what the snapshot has. */
bool cu_snapshot_adopt(cu_snapshot *snapshot, const cu_dependencies *dependencies);
/* For a build in which NVRTC read the folders itself, so that nothing could be saved: refuses if
   any header in them has changed since the first such build. */
bool cu_snapshot_check_folders(cu_snapshot *snapshot, const char *const *folders, size_t count);
/* Whether every saved file still has the same contents. */
bool cu_snapshot_is_current(const cu_snapshot *snapshot);

#endif
