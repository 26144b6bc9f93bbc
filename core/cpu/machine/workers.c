#include "cpu/machine/workers.h"

#include <fenv.h>
#include <pthread.h>
#include <stdbool.h>

#include "platform/thread.h"

static struct pool {
  pthread_mutex_t lock;
  pthread_cond_t offered, finished;
  cpu_job *jobs; /* that want more threads */
  unsigned threads;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 0};

static void *serve(void *unused) {
  fesetenv(FE_DFL_ENV);
  pthread_mutex_lock(&pool.lock);
  for (;;) {
    while (!pool.jobs) pthread_cond_wait(&pool.offered, &pool.lock);
    cpu_job *job = pool.jobs;
    if (!--job->wanted) pool.jobs = job->next;
    job->working++;
    pthread_mutex_unlock(&pool.lock);
    job->work(job->argument);
    pthread_mutex_lock(&pool.lock);
    if (!--job->working) pthread_cond_broadcast(&pool.finished);
  }
  return unused;
}

static bool start_thread(void) {
  pthread_t thread;
  bool started = !cu_start_thread(&thread, serve, NULL);
  if (started) pthread_detach(thread);
  return started;
}

static void forget_threads(void) {
  pool = (struct pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                       PTHREAD_COND_INITIALIZER, NULL, 0};
}

static void watch_for_fork(void) { pthread_atfork(NULL, NULL, forget_threads); }

void cpu_offer_job(cpu_job *job) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_for_fork);
  pthread_mutex_lock(&pool.lock);
  while (pool.threads < job->wanted && start_thread()) pool.threads++;
  job->next = pool.jobs;
  pool.jobs = job;
  for (unsigned i = 0; i < job->wanted; i++) pthread_cond_signal(&pool.offered);
  pthread_mutex_unlock(&pool.lock);
}

void cpu_finish_job(cpu_job *job) {
  pthread_mutex_lock(&pool.lock);
  cpu_job **link = &pool.jobs;
  while (*link && *link != job) link = &(*link)->next;
  if (*link) *link = job->next;
  while (job->working) pthread_cond_wait(&pool.finished, &pool.lock);
  pthread_mutex_unlock(&pool.lock);
}
