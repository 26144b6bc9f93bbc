/* Memory is mapped in spans of whole granules. A span holds many equal slots, or one large slot,
   and an allocation sits in the middle of its slot. A directory leads from any address to its span,
   so finding an allocation takes no search. Records are never freed, so it takes no lock either. */
#include "cpu/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpu/loans.h"

enum {
  ALIGNMENT = 256,
  GAP = 16 * 1024,
  HEAP_GAP = ALIGNMENT, /* every thread of a grid may call malloc */
  GRANULE_BITS = 21,
  GRANULE = 1 << GRANULE_BITS,
  LEAF_BITS = 14,
  LEAF_SIZE = 1 << LEAF_BITS,
  DIRECTORY_SIZE = 1 << (48 - GRANULE_BITS - LEAF_BITS),
  LARGE_SLOT_BITS = 63,     /* makes every offset fall in slot 0 */
  RESTING_BYTES = 32 << 20, /* of each size of small slot, freed and not yet reused */
  RESTING_LARGE_SLOTS = 32, /* these hold addresses, but no memory */
  POISONED_END = 256 * 1024,
};

typedef struct slot {
  cpu_allocation allocation; /* its base is 0 until first used */
  struct span *span;
  struct slot *next;
} slot;

typedef struct span {
  uint64_t start, size;
  unsigned slot_bits;
  slot slots[];
} span;

typedef struct slot_queue {
  slot *first, *last;
  size_t count;
} slot_queue;

typedef struct leaf {
  span *_Atomic spans[LEAF_SIZE];
} leaf;

static leaf *_Atomic directory[DIRECTORY_SIZE];
static atomic_uint peers[CPU_MAX_DEVICES];
static atomic_size_t capacity, device_used[CPU_MAX_DEVICES], pinned_used;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static slot_queue unused[LARGE_SLOT_BITS + 1], resting[LARGE_SLOT_BITS + 1]; /* by slot_bits */

static void push(slot_queue *queue, slot *item) {
  item->next = NULL;
  *(queue->count++ ? &queue->last->next : &queue->first) = item;
  queue->last = item;
}

static slot *pop(slot_queue *queue) {
  slot *item = queue->first;
  if (!item) return NULL;
  queue->first = item->next;
  queue->count--;
  return item;
}

static slot *slot_at(uint64_t address) {
  uint64_t granule = address >> GRANULE_BITS;
  if (granule >> LEAF_BITS >= DIRECTORY_SIZE) return NULL;
  leaf *entries = directory[granule >> LEAF_BITS];
  span *holder = entries ? entries->spans[granule % LEAF_SIZE] : NULL;
  return holder ? &holder->slots[(address - holder->start) >> holder->slot_bits] : NULL;
}

static bool make_leaves(uint64_t start, uint64_t size) {
  uint64_t last = (start + size - 1) >> GRANULE_BITS >> LEAF_BITS;
  if (last >= DIRECTORY_SIZE) return false;
  for (uint64_t i = start >> GRANULE_BITS >> LEAF_BITS; i <= last; i++) {
    if (!directory[i]) directory[i] = calloc(1, sizeof(leaf));
    if (!directory[i]) return false;
  }
  return true;
}

static void set_directory(uint64_t start, uint64_t size, span *holder) {
  for (uint64_t i = start >> GRANULE_BITS; i < (start + size) >> GRANULE_BITS; i++)
    directory[i >> LEAF_BITS]->spans[i % LEAF_SIZE] = holder;
}

static bool map_span(span *holder, uint64_t size) {
  char *mapped = mmap(NULL, size + GRANULE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) return false;
  size_t lead = -(uintptr_t)mapped % GRANULE;
  char *start = mapped + lead;
  if (lead) munmap(mapped, lead);
  munmap(start + size, GRANULE - lead);
  if (!make_leaves((uintptr_t)start, size)) {
    munmap(start, size);
    return false;
  }
  /* A huge page would make the gaps cost memory. */
  if (size <= (uint64_t)2 * GRANULE) madvise(start, size, MADV_NOHUGEPAGE);
  holder->start = (uintptr_t)start;
  holder->size = size;
  set_directory(holder->start, size, holder);
  return true;
}

static void unmap_oldest_large_slot(void) {
  slot *oldest = pop(&resting[LARGE_SLOT_BITS]);
  set_directory(oldest->span->start, oldest->span->size, NULL);
  munmap((void *)oldest->span->start, oldest->span->size);
  push(&unused[LARGE_SLOT_BITS], oldest);
}

/* Small slots are mapped here, and stay so; a large one is mapped each time it is taken. */
static void add_span(unsigned slot_bits) {
  bool large = slot_bits == LARGE_SLOT_BITS;
  size_t count = large ? 1 : GRANULE >> slot_bits;
  span *holder = calloc(1, sizeof *holder + count * sizeof(slot));
  if (!holder) return;
  holder->slot_bits = slot_bits;
  if (!large && !map_span(holder, GRANULE)) {
    free(holder);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    holder->slots[i].span = holder;
    push(&unused[slot_bits], &holder->slots[i]);
  }
}

static slot *take_unused(unsigned slot_bits) {
  if (!unused[slot_bits].count) add_span(slot_bits);
  return pop(&unused[slot_bits]);
}

static slot *take_large_slot(size_t size) {
  slot *taken = take_unused(LARGE_SLOT_BITS);
  if (!taken) return NULL;
  while (!map_span(taken->span, (size / GRANULE + 2) * GRANULE)) {
    if (!resting[LARGE_SLOT_BITS].count) {
      push(&unused[LARGE_SLOT_BITS], taken);
      return NULL;
    }
    unmap_oldest_large_slot();
  }
  return taken;
}

static slot *take_slot(size_t size, size_t gap) {
  if (size + 2 * gap > GRANULE / 2) return take_large_slot(size);
  unsigned bits = 64 - (unsigned)__builtin_clzll(size + 2 * gap - 1);
  return resting[bits].count > (size_t)RESTING_BYTES >> bits ? pop(&resting[bits])
                                                             : take_unused(bits);
}

static uint64_t middle_of(const slot *place, size_t size) {
  const span *holder = place->span;
  uint64_t room = holder->slot_bits == LARGE_SLOT_BITS ? holder->size : 1ULL << holder->slot_bits;
  uint64_t start = holder->start + (uint64_t)(place - holder->slots) * room;
  return start + (room - size) / 2 / ALIGNMENT * ALIGNMENT;
}

static size_t host_memory(void) {
  static size_t bytes; /* asking is a system call */
  if (!bytes) bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  return bytes;
}

static size_t device_memory(void) { return capacity ? capacity : host_memory() / 2; }

static atomic_size_t *account_of(const cpu_allocation *allocation) {
  return allocation->kind == CPU_MEMORY_PINNED ? &pinned_used : &device_used[allocation->device];
}

static uint64_t allocate(cpu_allocation wanted) {
  pthread_mutex_lock(&lock);
  atomic_size_t *used = account_of(&wanted);
  size_t limit = wanted.kind == CPU_MEMORY_PINNED ? host_memory() : device_memory();
  bool fits = wanted.size <= limit && *used <= limit - wanted.size;
  size_t gap = wanted.kind == CPU_MEMORY_HEAP ? HEAP_GAP : GAP;
  slot *place = fits ? take_slot(wanted.size, gap) : NULL;
  if (place) {
    wanted.base = middle_of(place, wanted.size);
    place->allocation = wanted;
    *used += wanted.size;
    if (wanted.pool) wanted.pool->used += wanted.size;
  }
  pthread_mutex_unlock(&lock);
  if (place) cpu_memory_poison(wanted.base, wanted.size);
  return wanted.base;
}

uint64_t cpu_memory_allocate(size_t size, cpu_memory_kind kind, int device, const char *name) {
  return allocate((cpu_allocation){.size = size, .kind = kind, .device = device, .name = name});
}

uint64_t cpu_memory_allocate_pooled(size_t size, cpu_pool *pool) {
  return allocate((cpu_allocation){
      .size = size, .kind = CPU_MEMORY_DEVICE, .device = pool->device, .pool = pool});
}

void cpu_memory_poison(uint64_t base, size_t size) {
  size_t head = size < POISONED_END ? size : POISONED_END;
  size_t tail = size - head < POISONED_END ? size - head : POISONED_END;
  memset((void *)base, CPU_UNWRITTEN, head);
  memset((void *)(base + size - tail), CPU_UNWRITTEN, tail);
}

static void release(slot *place) {
  cpu_allocation *allocation = &place->allocation;
  allocation->freed = true;
  allocation->name = NULL;
  *account_of(allocation) -= allocation->size;
  if (allocation->pool) allocation->pool->used -= allocation->size;
  push(&resting[place->span->slot_bits], place);
  if (place->span->slot_bits != LARGE_SLOT_BITS) return;
  madvise((void *)place->span->start, place->span->size, MADV_DONTNEED);
  if (resting[LARGE_SLOT_BITS].count > RESTING_LARGE_SLOTS) unmap_oldest_large_slot();
}

bool cpu_memory_free(uint64_t base) {
  pthread_mutex_lock(&lock);
  slot *place = slot_at(base);
  bool live = place && place->allocation.base == base && !place->allocation.freed;
  if (live) release(place);
  pthread_mutex_unlock(&lock);
  return live;
}

bool cpu_memory_find(uint64_t address, cpu_allocation *found) {
  const slot *place = slot_at(address);
  if (!place) return cpu_loan_find(address, found);
  if (!place->allocation.base) return false;
  *found = place->allocation;
  return true;
}

bool cpu_memory_reachable(const cpu_allocation *allocation, int device) {
  if (allocation->device == device || allocation->kind == CPU_MEMORY_PINNED ||
      allocation->kind == CPU_MEMORY_MANAGED || allocation->kind == CPU_MEMORY_LENT)
    return true;
  unsigned grants = allocation->pool ? allocation->pool->grants : peers[allocation->device];
  return grants >> device & 1;
}

bool cpu_memory_enable_peer(int device, int owner) {
  return !(atomic_fetch_or(&peers[owner], 1U << device) >> device & 1);
}

size_t cpu_memory_capacity(void) {
  pthread_mutex_lock(&lock);
  size_t bytes = device_memory();
  pthread_mutex_unlock(&lock);
  return bytes;
}

void cpu_memory_set_capacity(size_t bytes) { capacity = bytes; }

size_t cpu_memory_used(int device) { return device_used[device]; }
