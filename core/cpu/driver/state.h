/* The CUDA Driver API in front of the PTX machine. It refuses what NVIDIA's driver refuses, and
   where CUDA leaves order open it takes the least helpful one, so that mistakes show with no GPU.

   This header holds what its files share. One lock guards all of it; functions that are not driver
   calls expect that lock to be held. */
#ifndef CU_CPU_DRIVER_STATE_H
#define CU_CPU_DRIVER_STATE_H

#include <pthread.h>

#include "cpu/machine.h"
#include "cpu/memory.h"

/* Each driver call, under its own name with cpu_ in front. */
#define CPU_DECLARE_CALL(name, suffix, parameters) CUresult cpu_##name parameters;
CU_COMMON_FUNCTIONS(CPU_DECLARE_CALL)
#undef CPU_DECLARE_CALL

/* The limits of sm_80 that the machine does not state. */
enum {
  CPU_WARP_SIZE = 32,
  CPU_MULTIPROCESSOR_BLOCKS = 32,
  CPU_MULTIPROCESSOR_SHARED = CPU_MAX_SHARED + CPU_RESERVED_SHARED,
};

/* A point in a stream: it is reached when the work numbered below `serial` is done. Work is
   numbered across all streams, in the order in which it was submitted. */
typedef struct cpu_mark {
  CUstream stream;
  uint64_t serial;
} cpu_mark;

typedef enum cpu_work_kind {
  /* These happen as soon as their stream reaches them. */
  CPU_WORK_MARKER,
  CPU_WORK_POISON,
  CPU_WORK_FREE,
  CPU_WORK_UNLOAD,
  /* These run only when a wait needs them. */
  CPU_WORK_COPY,
  CPU_WORK_FILL,
  CPU_WORK_KERNEL,
} cpu_work_kind;

typedef struct cpu_work {
  cpu_work_kind kind;
  struct cpu_work *next;
  uint64_t serial;
  int64_t submitted_at;
  bool running;
  atomic_bool cancelled;

  cpu_mark after; /* a marker may wait for this, */
  CUevent event;  /* or complete this */

  uint64_t to, from;
  size_t size;
  bool to_pageable, from_pageable;
  uint32_t pattern; /* a fill's, repeated to four bytes */

  CUmodule module; /* held */
  cpu_launch launch;

  size_t data_size;
  _Alignas(16) unsigned char data[]; /* a kernel's parameters, or what a copy took from the host */
} cpu_work;

typedef enum cpu_stream_kind {
  CPU_STREAM_NON_BLOCKING,
  CPU_STREAM_BLOCKING, /* follows the legacy stream's earlier work */
  CPU_STREAM_LEGACY,   /* follows the earlier work of every blocking stream */
  CPU_STREAM_CONTEXT,  /* follows all earlier work of its context */
} cpu_stream_kind;

/* Streams are reused but never freed, so a mark stays valid. */
struct CUstream_st {
  CUcontext context;
  cpu_stream_kind kind;
  bool open;
  cpu_work *first, *last;
  CUstream next_busy, next_spare, next_capturing;
  int64_t clock; /* when its finished work would have ended, had none of it been put off */
  CUgraph capture;
  CUgraphNode captured_last;
};

struct CUevent_st {
  CUcontext context;
  bool timed;
  cpu_mark mark;     /* has no stream until recorded */
  cpu_work *pending; /* the marker that will set `time` */
  int64_t time;
  uint64_t capture_id; /* not 0 if last recorded in a capture */
  CUgraphNode captured_last;
};

struct CUctx_st {
  int device;
  struct CUstream_st legacy, whole;
  cpu_limits limits;
  CUmemoryPool pools;
  CUresult fault; /* the first one not yet taken */
  char *fault_report;
};

struct CUmod_st {
  CUcontext context;
  cpu_program *program;
  void *functions; /* a tree of CUfunction, by kernel */
  bool unloaded;
  size_t holders;
};

struct CUfunc_st {
  CUmodule module;
  cpu_kernel *kernel;
  int max_dynamic_shared;
};

/* context.c */

extern pthread_mutex_t cpu_driver_lock;

static inline void cpu_unlock(pthread_mutex_t **held) { pthread_mutex_unlock(*held); }

/* Holds the lock until the enclosing block ends. */
#define CPU_HOLD_LOCK()                                                                            \
  pthread_mutex_t *held_lock __attribute__((cleanup(cpu_unlock))) = &cpu_driver_lock;              \
  pthread_mutex_lock(held_lock)

void cpu_contexts_create(int count);
int cpu_device_count(void);
bool cpu_device_exists(CUdevice device);
/* The calling thread's, or NULL. */
CUcontext cpu_current_context(void);

/* fault.c */

/* Both take over `report`. A refusal belongs to the calling thread's latest call. */
void cpu_fault_record(CUcontext context, CUresult fault, char *report);
void cpu_refusal_record(char *report);
/* What a finished wait on the context returns. */
CUresult cpu_fault_meet(CUcontext context);
char *cpu_fault_take(void);

/* work.c */

cpu_work *cpu_work_new(cpu_work_kind kind, size_t data_size);
/* Of work that has not been submitted. */
cpu_work *cpu_work_copy(const cpu_work *work);
void cpu_work_free(cpu_work *work);
/* Needs no lock. A fault comes with a *report to be freed. */
CUresult cpu_work_perform(cpu_work *work, char **report);

/* schedule.c */

/* Takes over `work`. */
void cpu_schedule(CUstream stream, cpu_work *work);
/* The point after all that the stream has been given. */
cpu_mark cpu_end_of(CUstream stream);
/* The stream whose first work must run next for `goal` to be reached; NULL once it is. */
CUstream cpu_next_for(cpu_mark goal);
/* Runs the stream's first work, without the lock meanwhile. */
void cpu_run_first(CUstream stream);
/* While too much work waits, the stream with the oldest; otherwise NULL. */
CUstream cpu_overdue_stream(void);
/* The first stream in line to give memory back, or NULL. */
CUstream cpu_freeing_stream(void);
void cpu_cancel_everything(void);

/* wait.c: these let go of the lock while they wait. */

void cpu_waits_prepare(void);
/* Runs what `goal` needs. Reports no fault. */
CUresult cpu_reach(cpu_mark goal);
CUresult cpu_synchronize(cpu_mark goal);
/* The same, but CUDA_ERROR_NOT_READY after a moment, while the work goes on. */
CUresult cpu_query(cpu_mark goal);
void cpu_limit_backlog(void);
/* Takes the lock. */
void cpu_cancel_awaited(void);

/* stream.c */

/* Turns a handle into its stream: NULL and CU_STREAM_LEGACY become the current context's. */
CUresult cpu_stream_resolve(CUstream *stream);
/* The same, for a call that gives the stream work, which a capture may forbid. */
CUresult cpu_stream_use(CUstream *stream);
/* Schedules or captures `work`, which it takes over. NULL work counts as out of memory. */
CUresult cpu_submit(CUstream stream, cpu_work *work);
/* Schedules a free or an unload. With no host memory for that, it waits and does it itself. */
CUresult cpu_submit_release(CUstream stream, cpu_work release);
/* Lets a stream be reused, if it is destroyed and has no work left. */
void cpu_stream_retire(CUstream stream);

/* copy.c */

/* Whether the bytes lie within one live allocation. */
bool cpu_range_is_live(uint64_t address, size_t size, cpu_allocation *allocation);

/* module.c and launch.c */

void cpu_module_release(CUmodule module);
CUresult cpu_function_label(CUfunction function, const char *name,
                            const cu_parameter_label *parameters, size_t count);
/* Checks a launch and copies its arguments. */
CUresult cpu_launch_prepare(cpu_work **work, const CUDA_KERNEL_NODE_PARAMS *launch,
                            bool cooperative);

/* capture.c: a refusal also spoils the capture, as in CUDA. */

CUresult cpu_capture_check_use(CUstream stream);
CUresult cpu_capture_check_wait(CUstream stream);
CUresult cpu_capture_check_event(CUevent event);
CUresult cpu_capture_work(CUstream stream, cpu_work *work);
void cpu_capture_record(CUstream stream, CUevent event);
CUresult cpu_capture_wait(CUstream stream, CUevent event);
void cpu_capture_abandon(CUstream stream);

#endif
