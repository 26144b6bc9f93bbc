#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compile/cache.h"
#include "compile_support.h"

#include "platform/toolkit.h"

static const char plain[] = "__global__ void k(int n) { int idle; }";

static cu_program *build_with_folders(const char *source) {
  const char *folders[] = {test_path("first"), test_path("second")};
  return build_source(source,
                      &(cu_compile_options){.include_dirs = folders, .include_dir_count = 2});
}

/* Compiles `includes`, which define N, and checks N and where the result came from. */
static void check_n(const char *includes, size_t n, bool cached) {
  cu_program *program =
      build_with_folders(cu_arena_format(&test_arena, "%s\n__device__ char v[N];", includes));
  CHECK_EQUAL(cu_program_variable(program, "v")->type->size, n);
  CHECK_EQUAL(program->cached, cached);
}

static cu_strings entries(void) {
  glob_t found;
  glob(test_path("cache/*.entry*"), 0, NULL, &found);
  cu_strings names = {0};
  for (size_t i = 0; i < found.gl_pathc; i++)
    CU_APPEND(&test_arena, names,
              cu_arena_format(&test_arena, "cache%s", strrchr(found.gl_pathv[i], '/')));
  globfree(&found);
  return names;
}

static void wait_for_success(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

/* This comes first, while nothing else has loaded NVRTC. */
COMPILE_TEST(a_hit_does_not_load_nvrtc) {
  pid_t child = fork();
  if (child == 0) _exit(!try_source(plain, NULL));
  wait_for_success(child);
  cu_program *program = build_source(plain, NULL);
  CHECK(program->cached && program->cubin.size && program->ptx.size);
  CHECK_TEXT(program->kernels[0].text, "k(int n)");
  CHECK_CONTAINS(program->log, "idle");
  CHECK(!dlopen(cu_toolkit_find(0)->nvrtc, RTLD_NOW | RTLD_NOLOAD));
}

COMPILE_TEST(many_processes_share_an_empty_cache_though_one_is_killed) {
  pid_t children[32];
  for (size_t i = 0; i < CU_COUNT(children); i++)
    if ((children[i] = fork()) == 0) _exit(!try_source(plain, NULL));
  kill(children[7], SIGKILL);
  waitpid(children[7], NULL, 0);
  for (size_t i = 0; i < CU_COUNT(children); i++)
    if (i != 7) wait_for_success(children[i]);
  CHECK(build_source(plain, NULL)->cached);
}

COMPILE_TEST(every_option_is_part_of_the_key_but_the_order_of_defines_is_not) {
  cu_named_text ab[] = {{"A", {"1", 1}}, {"B", {"2", 1}}}, ba[] = {ab[1], ab[0]};
  cu_named_text changed[] = {ab[0], {"B", {"3", 1}}};
  const char *flag = "--fmad=false";
  const cu_compile_options options[] = {
      {0},
      {.defines = ab, .define_count = 2},
      {.defines = changed, .define_count = 2},
      {.headers = ab, .header_count = 2},
      {.flags = &flag, .flag_count = 1},
      {.filename = "other.cu"},
      {.lto = true},
  };
  for (size_t i = 0; i < CU_COUNT(options); i++) CHECK(!build_source(plain, &options[i])->cached);
  CHECK(build_source(plain, &(cu_compile_options){.defines = ba, .define_count = 2})->cached);
  const cu_target targets[] = {for_cpu, {.arch = "sm_80"}, {.arch = "sm_90a"}};
  for (size_t i = 0; i < CU_COUNT(targets); i++)
    CHECK(
        !build_recipe(cu_recipe_from_source(cu_bytes_of(plain), NULL), &targets[i], NULL)->cached);
}

COMPILE_TEST(notices_a_deep_edit_that_keeps_size_and_time) {
  save_text("second/outer.h", "#include \"deep/inner.h\"");
  const char *inner = save_text("second/deep/inner.h", "#define N 1");
  check_n("#include <outer.h>", 1, false);
  check_n("#include <outer.h>", 1, true);
  struct stat before;
  CHECK(stat(inner, &before) == 0);
  save_text("second/deep/inner.h", "#define N 2");
  CHECK(utimensat(AT_FDCWD, inner, (struct timespec[]){before.st_atim, before.st_mtim}, 0) == 0);
  check_n("#include <outer.h>", 2, false);
}

COMPILE_TEST(notices_a_change_to_any_one_of_hundreds_of_files) {
  cu_dependencies files = {0};
  for (int i = 0; i < 601; i++) {
    const char *path = save_text(cu_arena_format(&test_arena, "%d.h", i), "old");
    cu_digest state = i % 2 ? cu_content_digest(cu_bytes_of("old")) : cu_file_stamp(path);
    CU_APPEND(&test_arena, files, (cu_dependency){path, i % 2, state});
  }
  CHECK(cu_dependencies_hold(&files));
  for (size_t i = 0; i < files.count; i += 25) {
    files.items[i].state.low ^= 1;
    CHECK(!cu_dependencies_hold(&files));
    files.items[i].state.low ^= 1;
  }
  save_text("599.h", "new");
  CHECK(!cu_dependencies_hold(&files));
}

COMPILE_TEST(notices_a_file_that_takes_anothers_place) {
  save_text("second/lib/n.h", "#define N 1");
  check_n("#include <lib/n.h>", 1, false);
  const char *shadow = save_text("first/lib/n.h", "#define N 2");
  check_n("#include <lib/n.h>", 2, false);
  unlink(shadow);
  check_n("#include <lib/n.h>", 1, false);
  const char *toolkits = "#include <math_constants.h>\n#ifndef N\n#define N 1\n#endif";
  check_n(toolkits, 1, false);
  save_text("second/math_constants.h", "#define N 3");
  check_n(toolkits, 3, false);
}

COMPILE_TEST(notices_when_has_include_would_answer_otherwise) {
  const char *literal = "#if __has_include(\"extra.h\")\n#define N 2\n#else\n#define N 1\n#endif";
  const char *by_macro =
      "#define H <extra.h>\n#if __has_include(H)\n#define N 2\n#else\n#define N 1\n#endif";
  check_n(literal, 1, false);
  check_n(literal, 1, true);
  check_n(by_macro, 1, false);
  save_text("second/extra.h", "");
  check_n(literal, 2, false);
  check_n(by_macro, 2, false);
}

COMPILE_TEST(notices_an_edit_behind_an_include_of_a_macro) {
  save_text("first/n.h", "#define N 1");
  check_n("#define H \"n.h\"\n#include H", 1, false);
  check_n("#define H \"n.h\"\n#include H", 1, true);
  save_text("first/n.h", "#define N 2");
  check_n("#define H \"n.h\"\n#include H", 2, false);
}

static atomic_bool editing;

/* Takes the paths of two texts, of a spare name, and of the header. */
static void *keep_editing(void *argument) {
  const char **paths = argument;
  for (int turn = 0; editing; turn++) {
    unlink(paths[2]);
    if (link(paths[turn % 2], paths[2]) == 0) rename(paths[2], paths[3]);
    usleep(1000);
  }
  return NULL;
}

COMPILE_TEST(an_edit_during_the_compile_is_never_cached_as_the_other_text) {
  const char *paths[] = {save_text("one", "#define N 1"), save_text("two", "#define N 2"),
                         test_path("next"), save_text("first/n.h", "#define N 1")};
  for (int round = 0; round < 4; round++) {
    const char *source =
        cu_arena_format(&test_arena, "#include <n.h>\n__device__ char v[N]; // %d", round);
    pthread_t editor;
    editing = true;
    CHECK(pthread_create(&editor, NULL, keep_editing, paths) == 0);
    size_t compiled = build_with_folders(source)->variables[0].type->size;
    editing = false;
    pthread_join(editor, NULL);
    unlink(paths[3]);
    save_text("first/n.h", compiled == 1 ? "#define N 2" : "#define N 1");
    CHECK_EQUAL(build_with_folders(source)->variables[0].type->size, 3 - compiled);
  }
}

COMPILE_TEST(a_damaged_entry_is_compiled_again) {
  build_source(plain, NULL);
  const char *name = entries().items[0];
  cu_bytes whole = read_saved(name), altered = cu_copy_bytes(&test_arena, whole);
  ((char *)altered.data)[whole.size / 2] ^= 1;
  const cu_bytes damaged[] = {{whole.data, 0}, {whole.data, whole.size - 1}, altered};
  for (size_t i = 0; i < CU_COUNT(damaged); i++) {
    save_bytes(name, damaged[i]);
    CHECK(!build_source(plain, NULL)->cached);
    CHECK(build_source(plain, NULL)->cached);
  }
  cu_artifact artifact;
  CHECK(!cu_decode_entry(&test_arena, whole, (cu_digest){1, 2}, &artifact));
}

COMPILE_TEST(is_private_and_distrusts_what_others_could_write) {
  mode_t mask = umask(0);
  build_source(plain, NULL);
  umask(mask);
  const char *entry = test_path(entries().items[0]);
  struct stat status;
  CHECK(stat(test_path("cache"), &status) == 0 && (status.st_mode & 0777) == 0700);
  CHECK(stat(entry, &status) == 0 && (status.st_mode & 0777) == 0600);
  chmod(entry, 0666);
  CHECK(!build_source(plain, NULL)->cached);
}

COMPILE_TEST(compiles_without_a_usable_folder) {
  save_text("file", "");
  setenv("CU_CACHE_DIR", test_path("file/cache"), 1);
  CHECK(!build_source(plain, NULL)->cached && !build_source(plain, NULL)->cached);
  pid_t child = fork();
  if (child == 0) {
    unsetenv("CU_CACHE_DIR"), unsetenv("XDG_CACHE_HOME"), unsetenv("HOME");
    _exit(!try_source(plain, NULL));
  }
  wait_for_success(child);
}

COMPILE_TEST(a_full_disk_leaves_no_half_entry) {
  pid_t child = fork();
  if (child == 0) {
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100});
    _exit(!try_source(plain, NULL));
  }
  wait_for_success(child);
  CHECK_EQUAL(entries().count, 0);
}

COMPILE_TEST(size_zero_turns_it_off_and_a_bad_size_is_refused) {
  setenv("CU_CACHE_SIZE", "0", 1);
  build_source(plain, NULL);
  CHECK(access(test_path("cache"), F_OK) != 0);
  setenv("CU_CACHE_SIZE", "lots", 1);
  CHECK_REFUSED(try_source(plain, NULL), "CU_CACHE_SIZE");
  setenv("CU_CACHE_SIZE", "2 GiB", 1);
  cu_cache cache;
  CHECK(cu_cache_open(&test_arena, &cache) && cache.limit == 2ull << 30);
}

COMPILE_TEST(drops_the_least_recently_used_and_nothing_of_anyone_elses) {
  cu_cache cache = {test_path("cache"), 10 * 4096};
  const char *foreign = save_text("cache/notes.txt", "mine");
  cu_artifact artifact = {.log = ""}, found;
  for (uint64_t key = 0; key < 30; key++) {
    cu_cache_store(&cache, (cu_digest){key, 0}, &artifact);
    CHECK(cu_cache_fetch(&test_arena, &cache, (cu_digest){0, 0}, &found));
    CHECK(entries().count <= 10);
  }
  CHECK(!cu_cache_fetch(&test_arena, &cache, (cu_digest){1, 0}, &found));
  CHECK(cu_cache_fetch(&test_arena, &cache, (cu_digest){25, 0}, &found));
  CHECK(access(foreign, F_OK) == 0);
}
