/* One file for each key, renamed into place once it is whole. A file's modification time is when it
   was last used. Nothing is locked, so a process that is killed or stopped holds nobody up. */
#include "compile/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "platform/process.h"

enum { BLOCK = 4096, KEY_LETTERS = 32, ABANDONED_AFTER_SECONDS = 3600 };
static const uint64_t default_limit = 1 << 30;

typedef struct stored_file {
  const char *name;
  uint64_t blocks;
  struct timespec used;
} stored_file;
typedef CU_LIST(stored_file) stored_files;

/* "1048576", "500M" or "2GiB". */
static bool parse_size(const char *text, uint64_t *size) {
  static const char units[] = "kKmMgGtT";
  const char *at = text;
  for (*size = 0; cu_is_digit(*at) && at - text < 18; at++)
    *size = 10 * *size + (unsigned)(*at - '0');
  if (at == text) return false;
  at = cu_skip_blanks(at);
  const char *unit = *at ? strchr(units, *at) : NULL;
  if (!unit) return !*at || cu_same(at, "B");
  uint64_t scale = (uint64_t)1 << 10 * ((unit - units) / 2 + 1);
  return !__builtin_mul_overflow(*size, scale, size) &&
         (!at[1] || cu_same(at + 1, "B") || cu_same(at + 1, "iB"));
}

bool cu_cache_open(cu_arena *arena, cu_cache *cache) {
  const char *size = cu_setting("CU_CACHE_SIZE"), *folder = cu_setting("CU_CACHE_DIR");
  const char *shared = cu_setting("XDG_CACHE_HOME"), *home = cu_setting("HOME");
  *cache = (cu_cache){NULL, default_limit};
  if (size && !parse_size(size, &cache->limit))
    return cu_fail(CU_ERROR_ARGUMENT,
                   "CU_CACHE_SIZE must be a number of bytes such as 0, 500M or 2G, got \"%.80s\"",
                   size);
  if (!folder && shared && *shared == '/') folder = cu_arena_format(arena, "%s/cu", shared);
  if (!folder && home) folder = cu_arena_format(arena, "%s/.cache/cu", home);
  if (cache->limit) cache->folder = folder;
  return cu_arena_check(arena);
}

static const char *entry_path(cu_arena *arena, const cu_cache *cache, cu_digest key,
                              const char *ending) {
  return cu_arena_format(arena, "%s/%016" PRIx64 "%016" PRIx64 ".%s", cache->folder, key.high,
                         key.low, ending);
}

/* The file's own time would be only as fine as the kernel's tick. */
static void mark_used(int file) {
  struct timespec now[2];
  clock_gettime(CLOCK_REALTIME, now);
  now[1] = now[0];
  futimens(file, now);
}

/* An entry is code that will be run, so nobody else may have had a hand in it. */
static bool is_private(int file) {
  struct stat status;
  return fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
         !(status.st_mode & (S_IWGRP | S_IWOTH));
}

bool cu_cache_fetch(cu_arena *arena, const cu_cache *cache, cu_digest key, cu_artifact *artifact) {
  if (!cache->folder) return false;
  const char *path = entry_path(arena, cache, key, "entry");
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) return false;
  cu_bytes entry;
  cu_artifact found;
  bool usable =
      is_private(file) && cu_read_open_file(arena, file, path, CU_MAX_CODE_BYTES, &entry) &&
      cu_decode_entry(arena, entry, key, &found) && cu_dependencies_hold(&found.dependencies);
  if (usable) {
    mark_used(file);
    *artifact = found;
  }
  close(file);
  return usable;
}

static uint64_t blocks_in(uint64_t bytes) { return (bytes + BLOCK - 1) / BLOCK; }

/* The folder may be shared with other things, which are never touched. */
static bool is_entry_name(const char *name) {
  return strspn(name, "0123456789abcdef") == KEY_LETTERS &&
         (cu_starts_with(name + KEY_LETTERS, ".entry") ||
          cu_starts_with(name + KEY_LETTERS, ".saved.cu"));
}

/* Also removes the halves of entries that killed processes left. */
static stored_files list_entries(cu_arena *arena, DIR *folder) {
  stored_files files = {0};
  for (struct dirent *next; (next = readdir(folder));) {
    struct stat status;
    if (!is_entry_name(next->d_name) ||
        fstatat(dirfd(folder), next->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    bool unfinished = !cu_same(next->d_name + KEY_LETTERS, ".entry");
    if (unfinished && time(NULL) - status.st_mtime > ABANDONED_AFTER_SECONDS)
      unlinkat(dirfd(folder), next->d_name, 0);
    else
      CU_APPEND(arena, files,
                (stored_file){cu_arena_format(arena, "%s", next->d_name),
                              blocks_in((uint64_t)status.st_size), status.st_mtim});
  }
  return files;
}

static int compare_use(const void *one, const void *other) {
  struct timespec a = ((const stored_file *)one)->used, b = ((const stored_file *)other)->used;
  if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? -1 : 1;
  return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

/* Gives the blocks in use afterwards. A full cache is brought well below its limit, so that the
   next compile need not list it again. The newest entry stays. */
static uint64_t evict(cu_arena *arena, const cu_cache *cache) {
  DIR *folder = opendir(cache->folder);
  if (!folder) return 0;
  stored_files files = list_entries(arena, folder);
  uint64_t used = 0, limit = cache->limit / BLOCK;
  for (size_t i = 0; i < files.count; i++) used += files.items[i].blocks;
  if (used > limit && files.count) {
    qsort(files.items, files.count, sizeof *files.items, compare_use);
    for (size_t i = 0; i + 1 < files.count && used > limit - limit / 10; i++) {
      unlinkat(dirfd(folder), files.items[i].name, 0);
      used -= files.items[i].blocks;
    }
  }
  closedir(folder);
  return used;
}

/* One file has a byte for each block stored. Appending is atomic, so it keeps count for any
   number of processes, and the folder is listed only when that count passes the limit. */
static void count_usage(cu_arena *arena, const cu_cache *cache, uint64_t blocks) {
  const char *path = cu_arena_format(arena, "%s/cu-usage", cache->folder);
  int tally = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
  char *marks = cu_arena_new(arena, blocks, 1);
  bool counted = tally >= 0 && marks && write(tally, marks, blocks) == (ssize_t)blocks;
  uint64_t total = counted ? (uint64_t)lseek(tally, 0, SEEK_CUR) : 0;
  if (total <= blocks || total > cache->limit / BLOCK) {
    uint64_t used = evict(arena, cache);
    if (tally >= 0 && ftruncate(tally, (off_t)used) != 0) unlink(path);
  }
  if (tally >= 0) close(tally);
}

static void make_folders(cu_arena *arena, const char *path) {
  for (const char *at = path; *at;) {
    at = strchrnul(at + 1, '/');
    mkdir(cu_arena_copy(arena, path, (size_t)(at - path)), 0700);
  }
}

static bool write_entry(cu_arena *arena, const char *path, cu_bytes entry) {
  char *unfinished = cu_arena_adopt(arena, cu_format("%s.XXXXXX", path));
  int file = unfinished ? mkostemp(unfinished, O_CLOEXEC) : -1;
  if (file < 0) return false;
  bool written = write(file, entry.data, entry.size) == (ssize_t)entry.size;
  mark_used(file);
  if (close(file) == 0 && written && rename(unfinished, path) == 0) return true;
  unlink(unfinished);
  return false;
}

void cu_cache_store(const cu_cache *cache, cu_digest key, const cu_artifact *artifact) {
  if (!cache->folder) return;
  cu_arena arena = {0};
  cu_text text = {0};
  cu_encode_entry(&text, key, artifact);
  cu_bytes entry = {cu_arena_finish(&arena, &text), text.length};
  const char *path = entry_path(&arena, cache, key, "entry");
  if (access(cache->folder, F_OK) != 0) make_folders(&arena, cache->folder);
  if (!arena.failed && blocks_in(entry.size) <= cache->limit / BLOCK &&
      write_entry(&arena, path, entry))
    count_usage(&arena, cache, blocks_in(entry.size));
  cu_arena_free(&arena);
}

const char *cu_cache_source(cu_arena *arena, const cu_cache *cache, cu_bytes source) {
  if (!cache->folder) return NULL;
  const char *path =
      cu_absolute_path(arena, entry_path(arena, cache, cu_content_digest(source), "saved.cu"));
  make_folders(arena, cache->folder);
  if (!path || !write_entry(arena, path, source)) return NULL;
  count_usage(arena, cache, blocks_in(source.size));
  return path;
}
