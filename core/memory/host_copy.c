#include "memory/host_copy.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "platform/clock.h"
#include "platform/error.h"
#include "platform/process.h"
#include "platform/thread.h"

enum {
  MAX_THREADS = 12, /* the caller included */
  SMALLEST_SHARED_COPY = 256 << 10,
  SMALLEST_SHARE = 16 << 10,
  SHARES_PER_THREAD = 4, /* so that a thread that starts late holds up nobody */
  HUGE_PAGE = 2 << 20,
};

/* Waking a thread takes about as long as a share does, so helpers stay up between the pieces of
   one transfer. */
static const double LINGER_SECONDS = 300e-6;

typedef struct job {
  void (*run)(const struct job *job, size_t offset, size_t size);
  char *to;
  const char *from;
  size_t size, share;
} job;

static struct {
  atomic_bool hired; /* by one caller at a time */
  const job *job;    /* valid for whoever has claimed a share */
  atomic_size_t unclaimed, unfinished;
  pthread_mutex_t lock;
  pthread_cond_t wake;
} crew = {.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};

static bool do_one_share(void) {
  size_t unclaimed = atomic_load(&crew.unclaimed);
  do {
    if (unclaimed == 0) return false;
  } while (!atomic_compare_exchange_weak(&crew.unclaimed, &unclaimed, unclaimed - 1));
  const job *work = crew.job;
  size_t offset = (unclaimed - 1) * work->share, rest = work->size - offset;
  work->run(work, offset, rest < work->share ? rest : work->share);
  atomic_fetch_sub(&crew.unfinished, 1);
  return true;
}

static void sleep_until_needed(void) {
  pthread_mutex_lock(&crew.lock);
  if (atomic_load(&crew.unclaimed) == 0) pthread_cond_wait(&crew.wake, &crew.lock);
  pthread_mutex_unlock(&crew.lock);
  /* The caller pays for waking one helper, and that one wakes the rest. */
  if (atomic_load(&crew.unclaimed) > 0) pthread_cond_broadcast(&crew.wake);
}

static void *help(void *unused) {
  for (;;) {
    for (double last_work = cu_seconds(); cu_seconds() - last_work < LINGER_SECONDS;) {
      if (do_one_share())
        last_work = cu_seconds();
      else
        sched_yield();
    }
    sleep_until_needed();
  }
  return unused;
}

/* A forked child has no helpers, and may have inherited their lock. */
static void retire_crew(void) { atomic_store(&crew.hired, true); }

static void start_helpers(void) {
  unsigned cores = cu_core_count();
  pthread_atfork(NULL, NULL, retire_crew);
  for (unsigned i = 1; i < MAX_THREADS && i < cores; i++) {
    pthread_t helper;
    if (cu_start_thread(&helper, help, NULL) != 0) break;
    pthread_setname_np(helper, "cu copy");
    pthread_detach(helper);
  }
}

static void share_out(const job *work) {
  if (atomic_exchange(&crew.hired, true)) {
    work->run(work, 0, work->size);
    return;
  }
  static pthread_once_t started = PTHREAD_ONCE_INIT;
  pthread_once(&started, start_helpers);

  size_t shares = (work->size + work->share - 1) / work->share;
  crew.job = work;
  atomic_store(&crew.unfinished, shares);
  pthread_mutex_lock(&crew.lock);
  atomic_store(&crew.unclaimed, shares);
  pthread_mutex_unlock(&crew.lock);
  pthread_cond_signal(&crew.wake);

  while (do_one_share()) continue;
  while (atomic_load(&crew.unfinished) > 0) sched_yield();
  atomic_store(&crew.hired, false);
}

static void copy_share(const job *work, size_t offset, size_t size) {
  memcpy(work->to + offset, work->from + offset, size);
}

/* Past the caches, where the processor can: a device reads memory much faster than it reads what
   several cores hold. */
static void stream_share(const job *work, size_t offset, size_t size) {
  size_t done = 0;
#ifdef __SSE2__
  char *to = work->to + offset;
  const char *from = work->from + offset;
  for (; done + sizeof(__m128i) <= size; done += sizeof(__m128i))
    _mm_stream_si128((void *)(to + done), _mm_loadu_si128((const void *)(from + done)));
  _mm_sfence();
#endif
  copy_share(work, offset + done, size - done);
}

static size_t share_for(size_t size) {
  size_t units = size / (MAX_THREADS * SHARES_PER_THREAD * SMALLEST_SHARE);
  return (units ? units : 1) * SMALLEST_SHARE;
}

void cu_host_copy(void *to, const void *from, size_t size) {
  bool overlap = (uintptr_t)to < (uintptr_t)from + size && (uintptr_t)from < (uintptr_t)to + size;
  if (size < SMALLEST_SHARED_COPY || overlap)
    memmove(to, from, size);
  else
    share_out(&(job){copy_share, to, from, size, share_for(size)});
}

void cu_host_copy_for_device(void *to, const void *from, size_t size) {
  if (size < SMALLEST_SHARED_COPY)
    memcpy(to, from, size);
  else
    share_out(&(job){stream_share, to, from, size, share_for(size)});
}

static void populate_share(const job *work, size_t offset, size_t size) {
  enum { POPULATE_WRITE = 23 }; /* Linux 5.14 on; where it fails, the copy faults the pages in */
  uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), first = (uintptr_t)work->from & -page;
  uintptr_t begin = (uintptr_t)work->to + offset, end = begin + size;
  if (begin < first) begin = first;
  madvise((void *)begin, end - begin, POPULATE_WRITE);
}

void cu_host_populate(void *memory, size_t size) {
  /* Shares are whole huge pages, or two threads would each clear the same one. */
  size_t lead = (uintptr_t)memory % HUGE_PAGE;
  share_out(&(job){populate_share, (char *)memory - lead, memory, lead + size, HUGE_PAGE});
}

void cu_host_prefer_huge_pages(void *memory, size_t size) {
  if (size < 2 * HUGE_PAGE) return;
  size_t lead = -(uintptr_t)memory % HUGE_PAGE;
  madvise((char *)memory + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void *cu_host_allocate(size_t size) {
  void *memory = malloc(size ? size : 1);
  if (memory)
    cu_host_prefer_huge_pages(memory, size);
  else
    cu_fail(CU_ERROR_OUT_OF_MEMORY, "cannot allocate %zu bytes of host memory", size);
  return memory;
}
