#include "compile/files.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Looking at CUB's 600 headers is half the work of a cache hit. A few are not worth a thread. */
enum { DEPENDENCIES_PER_HELPER = 150, MOST_HELPERS = 3 };

static bool fail_too_large(const char *path, size_t limit) {
  return cu_fail(CU_ERROR_ARGUMENT, "%s is larger than the limit of %zu MiB", path, limit >> 20);
}

/* Reads to the end, since a pipe has no size and a file may be growing. */
static bool read_to_end(int file, const char *path, size_t limit, cu_text *text) {
  for (;;) {
    if (!cu_reserve(&text->data, &text->capacity, text->length + 2, 1)) return false;
    ssize_t count = read(file, text->data + text->length, text->capacity - text->length - 1);
    if (count == 0) return true;
    if (count < 0 && errno != EINTR) return cu_fail_file("read", path);
    if (count > 0) text->length += (size_t)count;
    if (text->length > limit) return fail_too_large(path, limit);
  }
}

bool cu_read_open_file(cu_arena *arena, int file, const char *path, size_t limit,
                       cu_bytes *contents) {
  struct stat status;
  if (fstat(file, &status) != 0) return cu_fail_file("read", path);
  if ((uint64_t)status.st_size > limit) return fail_too_large(path, limit);
  cu_text text = {0};
  if (!cu_reserve(&text.data, &text.capacity, (size_t)status.st_size + 2, 1) ||
      !read_to_end(file, path, limit, &text)) {
    free(text.data);
    return false;
  }
  *contents = (cu_bytes){cu_arena_finish(arena, &text), text.length};
  return cu_arena_check(arena);
}

bool cu_read_file(cu_arena *arena, const char *path, size_t limit, cu_bytes *contents) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return cu_fail_file("read", path);
  bool read = cu_read_open_file(arena, file, path, limit, contents);
  close(file);
  return read;
}

const char *cu_absolute_path(cu_arena *arena, const char *path) {
  if (*path == '/') return cu_arena_format(arena, "%s", path);
  char *current = getcwd(NULL, 0);
  if (!current) return cu_fail_file("find the current folder, to look for", path), NULL;
  const char *absolute = cu_arena_format(arena, "%s%s%s", current, *path ? "/" : "", path);
  free(current);
  return absolute;
}

const char *cu_folder_of(cu_arena *arena, const char *path) {
  const char *slash = strrchr(path, '/');
  if (slash == path) return "/";
  return slash ? cu_arena_copy(arena, path, (size_t)(slash - path)) : "";
}

cu_digest cu_file_stamp(const char *path) {
  struct stat status;
  cu_digest stamp = {0};
  if (stat(path, &status) != 0) return stamp;
  if (!S_ISREG(status.st_mode)) return (cu_digest){.low = 1};
  int64_t facts[] = {(int64_t)status.st_ino, status.st_size,        status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  cu_digest_add(&stamp, facts, sizeof facts);
  return stamp;
}

cu_digest cu_content_digest(cu_bytes contents) {
  cu_digest digest = {0};
  cu_digest_add(&digest, contents.data, contents.size);
  return digest;
}

bool cu_dependency_holds(const cu_dependency *dependency) {
  if (!dependency->by_content)
    return cu_digest_equal(cu_file_stamp(dependency->path), dependency->state);
  cu_arena arena = {0};
  cu_bytes contents = {0};
  bool holds = cu_read_file(&arena, dependency->path, CU_MAX_SOURCE_BYTES, &contents) &&
               cu_digest_equal(cu_content_digest(contents), dependency->state);
  cu_arena_free(&arena);
  return holds;
}

typedef struct inspection {
  const cu_dependencies *dependencies;
  atomic_size_t next;
  atomic_bool stale;
} inspection;

static void *inspect(void *data) {
  inspection *work = data;
  for (size_t i; !work->stale && (i = work->next++) < work->dependencies->count;)
    if (!cu_dependency_holds(&work->dependencies->items[i])) work->stale = true;
  return NULL;
}

/* Whatever no helper takes, the caller does. */
bool cu_dependencies_hold(const cu_dependencies *dependencies) {
  inspection work = {dependencies, 0, false};
  pthread_t helpers[MOST_HELPERS];
  size_t started = 0, wanted = dependencies->count / DEPENDENCIES_PER_HELPER;
  while (started < wanted && started < MOST_HELPERS &&
         pthread_create(&helpers[started], NULL, inspect, &work) == 0)
    started++;
  inspect(&work);
  while (started) pthread_join(helpers[--started], NULL);
  return !work.stale;
}
