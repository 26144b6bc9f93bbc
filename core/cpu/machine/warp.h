/* The state of running code: warps, their blocks, and the host threads that run them.

   A warp's lanes run together until a branch parts them. Lanes that are not running wait in groups,
   each at an op of a frame, and groups that come to the same op become one. */
#ifndef CU_CPU_MACHINE_WARP_H
#define CU_CPU_MACHINE_WARP_H

#include "cpu/machine/program.h"
#include "cpu/memory.h"
#include "platform/text.h"

enum { CPU_BARRIERS = 16, CPU_CACHED_SPANS = 32 };

/* One call of a function, by the lanes that made it together. */
typedef struct cpu_frame {
  const cpu_function *function;
  struct cpu_frame *caller;
  const cpu_op *call;
  cpu_lanes lanes; /* that have not yet left it */
  size_t depth, stack_bytes;
  char *locals, *parameters; /* lane after lane */
  size_t local_stride, parameter_stride;
  struct cpu_frame *next_spare, *next_made;
  _Alignas(64) char registers[];
} cpu_frame;

typedef enum cpu_waiting {
  CPU_READY,
  CPU_YIELDED,    /* in a loop that seems to wait for other threads */
  CPU_AT_MEETING, /* for other lanes of the warp */
  CPU_AT_BARRIER, /* plus the barrier's number */
} cpu_waiting;

typedef struct cpu_group {
  const cpu_op *op;
  cpu_frame *frame;
  cpu_lanes lanes;
  cpu_waiting waiting;
} cpu_group;

struct cpu_warp {
  char *bases[2]; /* of even and odd slots */
  cpu_frame *frame;
  cpu_lanes active, alive, carry;
  uint32_t rival_rank; /* the lowest at which other lanes of this frame are ready */
  int fuel, patience;  /* loops and calls use up the one, and polling the other */
  unsigned long_turns;
  bool started, progressed, blocked;
  struct cpu_worker *worker;
  struct cpu_block *block;
  unsigned index, group_count;
  cpu_group groups[CPU_LANES];
  cpu_lanes at_meeting, at_barrier[CPU_BARRIERS];
  cpu_lanes members[CPU_LANES]; /* whom each lane at a meeting waits for */
  uint64_t offered[CPU_LANES];  /* and the value that it brings */
  uint16_t errors[CPU_LANES];   /* for cudaGetLastError */
};

typedef struct cpu_barrier {
  unsigned warps, expected_warps; /* 0 expects all that have not ended */
  uint32_t waiting;               /* a bit for each warp */
  unsigned votes, voters;
} cpu_barrier;

typedef struct cpu_block {
  struct cpu_block *next, *next_made;
  uint64_t number;
  unsigned index[3], live_warps;
  uint32_t barriers_in_use; /* a bit for each */
  cpu_barrier barriers[CPU_BARRIERS];
  char *shared;
  cpu_warp warps[];
} cpu_block;

/* Addresses that may be accessed, and where they are on the host. */
typedef struct cpu_span {
  uint64_t base, size;
  char *host;
  uint32_t lane_stride; /* of local memory, where each lane has its own */
  bool read_only;
} cpu_span;

typedef struct cpu_grid {
  cpu_launch launch;
  struct cpu_run *run;
  uint64_t block_count;
  unsigned threads, warps; /* of a block */
  uint64_t workspace;      /* for cooperative groups' grid sync */
  uint32_t thread_index[3][CPU_MAX_BLOCK_THREADS];
  _Alignas(64) atomic_uint_least64_t next_block;
  /* Blocks before a faulty one still run, so that the report does not depend on timing. */
  _Alignas(64) atomic_uint_least64_t faulty_block;
  atomic_uint fences;
} cpu_grid;

/* One host thread's part in a grid. */
typedef struct cpu_worker {
  cpu_grid *grid;
  jmp_buf fault;
  uint64_t next_block, end_block; /* claimed, and not yet started */
  cpu_block *resident, *spare_blocks, *made_blocks;
  unsigned resident_count;
  cpu_frame **spare_frames, *made_frames; /* spares by function */
  cpu_span spans[CPU_CACHED_SPANS];       /* of global memory, lately used */
  cu_text line;                           /* that printf is making */
} cpu_worker;

/* How a warp's or block's turn ended. Of a block's warps, the last in this order counts. */
typedef enum cpu_turn { CPU_FINISHED, CPU_BLOCKED, CPU_BUSY, CPU_SPINNING } cpu_turn;

static inline void *cpu_at(const cpu_warp *warp, cpu_slot slot) {
  return warp->bases[slot & 1] + (slot & ~1U);
}

static inline cpu_lanes cpu_predicate(const cpu_warp *warp, cpu_slot slot) {
  return *(const cpu_lanes *)cpu_at(warp, slot);
}

static inline int cpu_first_lane(cpu_lanes lanes) { return __builtin_ctz(lanes); }

#define CPU_EACH_LANE(lane, lanes)                                                                 \
  for (cpu_lanes rest = (lanes), lane; rest && (lane = cpu_first_lane(rest), true);                \
       rest &= rest - 1)

/* warp.c */
cpu_turn cpu_run_warp(cpu_warp *warp);
void cpu_park(cpu_warp *warp, const cpu_op *op, cpu_frame *frame, cpu_lanes lanes,
              cpu_waiting waiting);
/* Parks lanes of the running frame that are about to go round a loop again. */
void cpu_park_looping(cpu_warp *warp, const cpu_op *op, cpu_lanes lanes);
/* Lets lanes that wait in this way go on, once their op's `inner` has given them its results. */
void cpu_release(cpu_warp *warp, cpu_waiting waiting, cpu_lanes lanes);
/* Makes a new frame the running one. */
void cpu_enter(cpu_warp *warp, const cpu_op *call, const cpu_function *function, cpu_lanes lanes);
void cpu_leave(cpu_warp *warp, cpu_frame *frame, cpu_lanes lanes);

/* Says that the warp has read memory, or slept, as code does that waits for another thread. */
enum { CPU_PATIENCE = 64, CPU_GLANCE = 2, CPU_FAILED_ATTEMPT = 32 };
static inline void cpu_poll(cpu_warp *warp, int cost) {
  if (warp->patience > 0) warp->patience -= cost;
}

/* block.c */
void cpu_start_block(cpu_worker *worker, cpu_block *block, uint64_t number);
cpu_turn cpu_run_block(cpu_block *block, unsigned warps);
void cpu_settle_meetings(cpu_warp *warp);
void cpu_settle_barrier(cpu_warp *warp, unsigned number);
void cpu_end_lanes(cpu_warp *warp, cpu_lanes lanes);

#endif
