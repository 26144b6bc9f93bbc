/* Reading files, and remembering what was found so that a later change can be noticed. */
#ifndef CU_COMPILE_FILES_H
#define CU_COMPILE_FILES_H

#include "compile/digest.h"
#include "compile/words.h"

enum { CU_MAX_SOURCE_BYTES = 64 << 20, CU_MAX_CODE_BYTES = 1 << 30 };

/* The bytes are followed by a NUL. A file of more than `limit` bytes is refused. */
bool cu_read_file(cu_arena *arena, const char *path, size_t limit, cu_bytes *contents);
/* The same for an open file; `path` is only for the error. */
bool cu_read_open_file(cu_arena *arena, int file, const char *path, size_t limit,
                       cu_bytes *contents);

/* NULL with an error if the current folder is gone. */
const char *cu_absolute_path(cu_arena *arena, const char *path);
/* "" if the path names none. */
const char *cu_folder_of(cu_arena *arena, const char *path);

/* A path that a compile looked at, whether or not anything was there. */
typedef struct cu_dependency {
  const char *path;
  bool by_content; /* rather than by cu_file_stamp */
  cu_digest state;
} cu_dependency;
typedef CU_LIST(cu_dependency) cu_dependencies;

/* A digest of a file's inode, size and both its times; zero if nothing is there. The change time
   cannot be set back, so this notices any edit that does not fall within one tick of the clock. */
cu_digest cu_file_stamp(const char *path);
cu_digest cu_content_digest(cu_bytes contents);
bool cu_dependency_holds(const cu_dependency *dependency);
bool cu_dependencies_hold(const cu_dependencies *dependencies);

#endif
