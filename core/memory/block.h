/* Untyped memory. When a block's last holder goes, its memory is reused, or its owner released,
   only after every stream has finished with it. */
#ifndef CU_MEMORY_BLOCK_H
#define CU_MEMORY_BLOCK_H

#include "cu/array.h"
#include "queue/queue.h"

typedef struct cu_block {
  cu_resource resource;
  uint64_t address; /* also the host's, for pinned and managed memory */
  size_t size;
  cu_memory memory;

  /* The rest is private to block.c, pointees.c and pool.c. */
  size_t capacity; /* what cu allocated; 0 if it is empty or borrowed */
  cu_owner owner;
  bool is_driver_object;
  bool on_loan;                         /* to the CPU device */
  struct cu_container_state *container; /* set once it stores a pointer */
} cu_block;

/* Collects the script's garbage before it gives up. An empty block has address 0. */
cu_block *cu_block_new(cu_device *device, size_t size, cu_memory memory);
/* Memory that cu did not allocate, and so exposed from the start. `owner` is released on failure
   too. */
cu_block *cu_block_borrow(cu_device *device, uint64_t address, size_t size, cu_memory memory,
                          cu_owner owner);
/* The same, but not exposed: for memory that cu orders with its library's stream. */
cu_block *cu_block_for_guest(cu_device *device, uint64_t address, size_t size, cu_owner owner);
/* Stands for a module or a texture, so that the queue orders its use and its end. */
cu_block *cu_block_for_driver_object(cu_device *device, cu_owner owner);
/* Releases the owner now, because its library will not reuse the memory too early. */
void cu_block_release_owner(cu_block *block);
/* Lets the CPU device use the host memory of a borrowed block. */
bool cu_block_lend(cu_block *block);

/* Its address has left cu's sight: from now on it counts as used by every stream. */
void cu_block_expose(cu_block *block);
/* The device that has the block, or a block that it points into, if kernels on `device` cannot use
   that one; otherwise NULL. */
CU_COLD const cu_device *cu_block_out_of_reach(const cu_block *block, const cu_device *device);
/* `container` stores a pointer into `block`: exposes it, and holds it as long as the container.
   This and the next refuse a pointer that the container's device could not follow. */
bool cu_block_hold(cu_block *container, cu_block *block);
bool cu_block_has_pointers(const cu_block *block);
/* `copy` has received bytes of `original`, and so holds whatever that holds. */
bool cu_block_inherit(cu_block *copy, cu_block *original);

typedef struct cu_span {
  cu_block *block;
  uint64_t address;
  size_t size;
} cu_span;

static inline bool cu_spans_overlap(cu_span one, cu_span other) {
  return one.size && other.size && one.address < other.address + other.size &&
         other.address < one.address + one.size;
}

static inline cu_use cu_span_use(cu_span span, bool writes) {
  return (cu_use){&span.block->resource, span.address, span.address + span.size, writes};
}

static inline cu_use cu_whole_use(cu_block *block, bool writes) {
  return cu_span_use((cu_span){block, block->address, block->size}, writes);
}

#endif
