/* Finds the headers that a source may include, before NVRTC runs.

   NVRTC is never told the user's folders. Each of the user's headers is read once, cleaned, and
   handed over in memory under a made-up name, to which the #include lines are rewritten. So what is
   compiled is exactly what the cache records, even if a file is edited meanwhile. The toolkit's
   headers stay on disk, and are only followed and stamped.

   Conditions are not evaluated, so this finds more than is needed. What it misses, such as an
   #include of a macro, NVRTC reports, and cu_includes_add_missed supplies. */
#ifndef CU_COMPILE_INCLUDES_H
#define CU_COMPILE_INCLUDES_H

#include "compile/snapshot.h"
#include "platform/toolkit.h"

/* No file can be here, so NVRTC finds nothing beside what it is given. */
#define CU_MADE_UP_FOLDER "/dev/null/"

typedef struct cu_includes {
  cu_arena *arena;
  cu_snapshot *snapshot;
  cu_strings user_folders, system_folders;
  cu_strings names, texts; /* the headers in memory, as NVRTC takes them */
  cu_dependencies dependencies;

  bool uses_assert;
  /* A __has_include of a macro: only NVRTC can tell what it asks for, so it must be given the
     folders after all, and nobody knows what it read. */
  bool needs_folders;
  bool toolkit_includes_user;
  size_t toolkit_file_count;
  cu_digest toolkit_state; /* the sum of their stamps */

  cu_table in_memory, by_path, by_identity, given, absent;
  CU_LIST(struct cu_header *) headers;
  size_t followed;
} cu_includes;

void cu_includes_start(cu_includes *includes, cu_arena *arena, const cu_compile_options *options,
                       const cu_toolkit *toolkit, cu_snapshot *snapshot);
/* Follows everything that `text` includes, and gives it as NVRTC must see it. `folder` is where it
   lies, or NULL. */
const char *cu_includes_follow(cu_includes *includes, const char *text, const char *folder);
/* Supplies a header that NVRTC could not open. False if there is none, or it was given already. */
bool cu_includes_add_missed(cu_includes *includes, const char *name, const char *folder);

#endif
