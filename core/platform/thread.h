#ifndef CU_PLATFORM_THREAD_H
#define CU_PLATFORM_THREAD_H

#include <pthread.h>
#include <signal.h>

/* pthread_create for a thread that outlasts the call that starts it. It takes no signals, which are
   for the host program's own threads. */
static inline int cu_start_thread(pthread_t *thread, void *(*run)(void *), void *data) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(thread, NULL, run, data);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

#endif
