/* The CPU device's memory. A device address is a host address. Every allocation stands alone, with
   a gap on each side, and a freed one is not reused for a while, so that a stray access can be told
   from a good one. Safe on any thread. */
#ifndef CU_CPU_MEMORY_H
#define CU_CPU_MEMORY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CPU_MAX_DEVICES = 16 };
/* What memory holds before it is written: NaN as a float, -1 as an integer. */
enum { CPU_UNWRITTEN = 0xff };

typedef enum cpu_memory_kind {
  CPU_MEMORY_DEVICE,
  CPU_MEMORY_PINNED,
  CPU_MEMORY_MANAGED,
  CPU_MEMORY_VARIABLE, /* a module's __device__ variable */
  CPU_MEMORY_CONSTANT, /* a module's __constant__ variable */
  CPU_MEMORY_HEAP,     /* from malloc in a kernel */
  CPU_MEMORY_LENT,     /* the host's own: see loans.h */
} cpu_memory_kind;

/* A stream-ordered pool. Enabling a peer does not reach its memory: it has grants of its own. */
typedef struct cpu_pool {
  int device;
  atomic_uint grants; /* a bit for each other device */
  atomic_size_t used;
} cpu_pool;

typedef struct cpu_allocation {
  uint64_t base, size;
  cpu_memory_kind kind;
  int device;
  bool freed;
  const char *name; /* a variable's, or NULL */
  cpu_pool *pool;   /* or NULL */
} cpu_allocation;

/* Aligned to 256 bytes; 0 when the device is full. `name` must outlive the allocation. */
uint64_t cpu_memory_allocate(size_t size, cpu_memory_kind kind, int device, const char *name);
uint64_t cpu_memory_allocate_pooled(size_t size, cpu_pool *pool);
/* Fills it as fresh memory is filled, with bytes that read as NaN or -1. A large allocation is
   filled only near its ends, so that it costs little until it is used. */
void cpu_memory_poison(uint64_t base, size_t size);
/* False unless `base` starts a live allocation. */
bool cpu_memory_free(uint64_t base);
/* The allocation, live or lately freed, that holds `address` or whose gap does; or else the
   loan. Only looking for a loan takes a lock. */
bool cpu_memory_find(uint64_t address, cpu_allocation *found);
/* Whether kernels on `device` may touch it: their own memory, host memory, or an enabled peer's. */
bool cpu_memory_reachable(const cpu_allocation *allocation, int device);
/* Lets kernels on `device` touch what `owner` holds outside pools. False if they already may. */
bool cpu_memory_enable_peer(int device, int owner);

/* Each device's size in bytes: half of this computer's memory, unless it is set. */
size_t cpu_memory_capacity(void);
void cpu_memory_set_capacity(size_t bytes);
size_t cpu_memory_used(int device);

#endif
