#include "injection.h"

#include <dirent.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "platform/driver.h"

enum { MAX_PLACES = 1 << 13, PAGE = 4096 };

/* Calls are counted by place, not along the whole run, so that none is passed over when set-up
   that happens once drops out of later runs. The stack's depth tells a helper's callers apart. */
typedef struct place {
  const void *caller;
  uintptr_t depth;
  int calls, turns;
} place;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static place *places; /* shared with forked children, so that their turns count too */
static failure_plan plan;
static bool failing;
static const char *failed;

void plan_failures(failure_plan new_plan) {
  plan = new_plan;
  size_t size = MAX_PLACES * sizeof *places;
  if (!places) places = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  memset(places, 0, size);
}

void begin_failing(void) {
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < MAX_PLACES; i++) places[i].calls = 0;
  failing = true;
  failed = NULL;
  pthread_mutex_unlock(&lock);
}

const char *end_failing(void) {
  pthread_mutex_lock(&lock);
  failing = false;
  pthread_mutex_unlock(&lock);
  return failed;
}

static bool takes_turn(const void *caller, uintptr_t depth) {
  size_t i = ((uintptr_t)caller * 31 + depth) % MAX_PLACES;
  while (places[i].caller && (places[i].caller != caller || places[i].depth != depth))
    i = (i + 1) % MAX_PLACES;
  place *here = &places[i];
  here->caller = caller;
  here->depth = depth;
  if (++here->calls <= here->turns) return false;
  if (plan.turns_per_place && here->turns == plan.turns_per_place) return false;
  here->turns++;
  return true;
}

static bool fails_from(const char *name, bool allocates, const void *caller, const void *frame) {
  pthread_mutex_lock(&lock);
  bool fails =
      failing && (failed ? plan.lasting && allocates : takes_turn(caller, (uintptr_t)frame % PAGE));
  if (fails && !failed) failed = name;
  pthread_mutex_unlock(&lock);
  if (fails) errno = ENOMEM;
  return fails;
}

#define FAILS(name, allocates)                                                                     \
  fails_from(name, allocates, __builtin_return_address(0), __builtin_frame_address(0))

/* The linker's --wrap fixes these names. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
#define WRAP(type, name, failure, parameters, arguments)                                           \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters { return FAILS(#name, true) ? failure : __real_##name arguments; }

// clang-format off
WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t size), (old, count, size))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(int, vasprintf, -1, (char **text, const char *format, va_list list), (text, format, list))
WRAP(char *, realpath, NULL, (const char *path, char *real), (path, real))
WRAP(locale_t, newlocale, NULL, (int mask, const char *name, locale_t base), (mask, name, base))
WRAP(FILE *, fopen, NULL, (const char *path, const char *mode), (path, mode))
WRAP(DIR *, opendir, NULL, (const char *path), (path))
WRAP(void *, mmap, MAP_FAILED, (void *at, size_t size, int access, int flags, int file, off_t from),
     (at, size, access, flags, file, from))
WRAP(int, pthread_create, ENOMEM,
     (pthread_t *thread, const pthread_attr_t *settings, void *(*run)(void *), void *data),
     (thread, settings, run, data))
// clang-format on

int __wrap_asprintf(char **text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = __wrap_vasprintf(text, format, arguments);
  va_end(arguments);
  return length;
}

/* Each of the driver's functions takes at most twelve integers and pointers, so on the platforms
   that cu runs on, one signature passes any call along. */
typedef uintptr_t word;
#define WORDS                                                                                      \
  word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l
typedef CUresult any_function(WORDS);
typedef void (*untyped)(void);

/* A real driver lets go even when it reports an error, which is then an earlier one. */
static bool lets_go(const char *name) {
  return strstr(name, "Destroy") || strstr(name, "Unload") || !strcmp(name, "cuMemFree") ||
         !strcmp(name, "cuMemFreeHost");
}

static const cu_driver *real_driver;

#define FAILING_FUNCTION(name, suffix, parameters)                                                 \
  static CUresult failing_##name(WORDS) {                                                          \
    bool fails = FAILS(#name, false);                                                              \
    if (fails && !lets_go(#name))                                                                  \
      return plan.lasting ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_NOT_SUPPORTED;                   \
    any_function *real = (any_function *)(untyped)real_driver->name;                               \
    CUresult result = real(a, b, c, d, e, f, g, h, i, j, k, l);                                    \
    return fails ? CUDA_ERROR_NOT_SUPPORTED : result;                                              \
  }
CU_DRIVER_FUNCTIONS(FAILING_FUNCTION)

/* A capture that fails has ended all the same. */
static CUresult failing_to_end_capture(CUstream stream, CUgraph *graph) {
  CUresult result = real_driver->cuStreamEndCapture(stream, graph);
  if (result != CUDA_SUCCESS || !FAILS("cuStreamEndCapture", false)) return result;
  real_driver->cuGraphDestroy(*graph);
  *graph = NULL;
  return CUDA_ERROR_NOT_SUPPORTED;
}

static const cu_driver *with_failures(const cu_driver *driver) {
  static cu_driver table;
  if (!driver) return NULL;
  real_driver = driver;
  table.checker = driver->checker;
#define REPLACE(name, suffix, parameters)                                                          \
  table.name = driver->name ? (CUresult(*) parameters)(untyped)failing_##name : NULL;
  CU_DRIVER_FUNCTIONS(REPLACE)
  table.cuStreamEndCapture = failing_to_end_capture;
  /* These two fail only once the driver has shut down, when nothing can be given back to it. */
  table.cuCtxGetCurrent = driver->cuCtxGetCurrent;
  table.cuCtxSetCurrent = driver->cuCtxSetCurrent;
  return &table;
}

const cu_driver *__real_cu_cpu_driver(void);
const cu_driver *__real_cu_gpu_driver(void);
const cu_driver *__wrap_cu_cpu_driver(void) { return with_failures(__real_cu_cpu_driver()); }
const cu_driver *__wrap_cu_gpu_driver(void) { return with_failures(__real_cu_gpu_driver()); }
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
