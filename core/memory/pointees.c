#include "memory/pointees.h"

#include <stdlib.h>

#include "queue/holds.h"

enum { FIRST_COLLECTION = 1024 };

/* All of it is under the queue's lock. */
typedef struct cu_container_state {
  cu_block *block;
  cu_holds pointees;
  bool points_into_itself; /* which is no hold, or it could not be freed by counting */
  uint64_t version;        /* of those two; no other container has had it */
  uint64_t inherited;      /* the version that it last took all of */
  size_t position;         /* in `containers` */
  long outside_holders;    /* during a collection: those that are not containers */
  struct cu_container_state *next;
} cu_container_state;

static cu_container_state **containers;
static size_t container_count, container_capacity, collect_at = FIRST_COLLECTION;
static uint64_t latest_version;

static cu_container_state *as_container(cu_block *block) {
  if (block->container) return block->container;
  if (!cu_reserve(&containers, &container_capacity, container_count + 1, sizeof *containers) ||
      !(block->container = cu_allocate(1, sizeof *block->container)))
    return NULL;
  *block->container = (cu_container_state){.block = block, .position = container_count};
  return containers[container_count++] = block->container;
}

static bool add_pointee(cu_block *block, const cu_block *pointee) {
  cu_container_state *container = as_container(block);
  if (!container) return false;
  size_t before = container->pointees.count + container->points_into_itself;
  if (block == pointee)
    container->points_into_itself = true;
  else if (!cu_holds_add(&container->pointees, pointee))
    return false;
  if (container->pointees.count + container->points_into_itself > before)
    container->version = ++latest_version;
  return true;
}

bool cu_block_has_pointers(const cu_block *block) {
  cu_queue_lock();
  bool has_pointers = block->container != NULL;
  cu_queue_unlock();
  return has_pointers;
}

static bool reaches(const cu_device *device, const cu_block *block) {
  const cu_device *home = block->resource.device;
  return home == device || (home->driver == device->driver && (block->memory != CU_MEMORY_DEVICE ||
                                                               device->peers >> home->index & 1));
}

static const cu_device *pointee_out_of_reach(const cu_device *device, const cu_block *block) {
  const cu_device *stray = NULL;
  cu_queue_lock();
  const cu_container_state *container = block->container;
  if (container && container->points_into_itself && !reaches(device, block))
    stray = block->resource.device;
  for (size_t i = 0; container && !stray && i < container->pointees.capacity; i++) {
    const cu_block *pointee = container->pointees.slots[i];
    if (pointee && !reaches(device, pointee)) stray = pointee->resource.device;
  }
  cu_queue_unlock();
  return stray;
}

const cu_device *cu_block_out_of_reach(const cu_block *block, const cu_device *device) {
  if (block->resource.device == device) return NULL; /* its pointers were checked as they came */
  return reaches(device, block) ? pointee_out_of_reach(device, block) : block->resource.device;
}

static CU_COLD bool refuse_pointer(const cu_block *container, const cu_device *stray) {
  return cu_fail(CU_ERROR_ARGUMENT,
                 "an array on %s cannot hold a pointer to an array on %s. Point at a copy from "
                 "a.to(device), or enable peer access",
                 container->resource.device->label, stray->label);
}

/* Work on a container may reach all that it points at, so it is ordered as if it were exposed. */
bool cu_block_hold(cu_block *container, cu_block *block) {
  const cu_device *stray = cu_block_out_of_reach(block, container->resource.device);
  if (stray) return refuse_pointer(container, stray);
  cu_block_expose(container);
  cu_block_expose(block);
  cu_queue_lock();
  bool ok = add_pointee(container, block), crowded = container_count >= collect_at;
  cu_queue_unlock();
  if (ok && crowded) cu_collect_cycles();
  return ok;
}

/* Records that are copied one at a time pay for this only once. */
static bool add_pointees_of(cu_block *block, const cu_container_state *source) {
  cu_container_state *container = as_container(block);
  if (!container) return false;
  if (container->inherited == source->version) return true;
  if (source->points_into_itself && !add_pointee(block, source->block)) return false;
  for (size_t i = 0; i < source->pointees.capacity; i++)
    if (source->pointees.slots[i] && !add_pointee(block, source->pointees.slots[i])) return false;
  container->inherited = source->version;
  return true;
}

bool cu_block_inherit(cu_block *copy, cu_block *original) {
  const cu_device *device = copy->resource.device;
  const cu_device *stray =
      device == original->resource.device ? NULL : pointee_out_of_reach(device, original);
  if (stray) return refuse_pointer(copy, stray);
  cu_queue_lock();
  const cu_container_state *source = copy != original ? original->container : NULL;
  bool ok = !source || add_pointees_of(copy, source);
  cu_queue_unlock();
  if (source) cu_block_expose(copy);
  return ok;
}

/* A linked list of arrays can be longer than the stack is deep, so containers die in a loop. */
void cu_container_destroy(cu_block *block, void (*finish)(cu_block *block)) {
  static _Thread_local cu_container_state *dying;
  static _Thread_local bool looping;
  cu_queue_lock();
  cu_container_state *container = block->container, *last = containers[--container_count];
  containers[last->position = container->position] = last;
  block->container = NULL;
  cu_queue_unlock();
  container->next = dying;
  dying = container;
  if (looping) return;
  looping = true;
  while ((container = dying)) {
    dying = container->next;
    cu_holds_clear(&container->pointees);
    finish(container->block);
    free(container);
  }
  looping = false;
}

static cu_container_state *pointee_at(const cu_container_state *container, size_t slot) {
  const cu_block *pointee = container->pointees.slots[slot];
  return pointee ? pointee->container : NULL;
}

static void count_outside_holders(void) {
  for (size_t i = 0; i < container_count; i++) {
    long holders = containers[i]->block->resource.object.holders;
    /* One with none is being destroyed by another thread, and is best left to it. */
    containers[i]->outside_holders = holders ? holders : 1;
  }
  for (size_t i = 0; i < container_count; i++)
    for (size_t slot = 0; slot < containers[i]->pointees.capacity; slot++)
      if (pointee_at(containers[i], slot)) pointee_at(containers[i], slot)->outside_holders--;
}

/* Afterwards, all that can be reached from outside have outside holders. */
static void spread_outside_holders(void) {
  cu_container_state *to_visit = NULL;
  for (size_t i = 0; i < container_count; i++) {
    if (!containers[i]->outside_holders) continue;
    containers[i]->next = to_visit;
    to_visit = containers[i];
  }
  while (to_visit) {
    const cu_container_state *reached = to_visit;
    to_visit = reached->next;
    for (size_t slot = 0; slot < reached->pointees.capacity; slot++) {
      cu_container_state *pointee = pointee_at(reached, slot);
      if (!pointee || pointee->outside_holders) continue;
      pointee->outside_holders = 1;
      pointee->next = to_visit;
      to_visit = pointee;
    }
  }
}

void cu_collect_cycles(void) {
  cu_queue_lock();
  cu_holds *broken = container_count ? calloc(container_count, sizeof *broken) : NULL;
  size_t count = 0;
  count_outside_holders();
  spread_outside_holders();
  for (size_t i = 0; broken && i < container_count; i++) {
    if (containers[i]->outside_holders) continue;
    broken[count++] = containers[i]->pointees;
    containers[i]->pointees = (cu_holds){0};
  }
  collect_at = FIRST_COLLECTION + 2 * (container_count - count);
  cu_queue_unlock();
  for (size_t i = 0; i < count; i++) cu_holds_clear(&broken[i]);
  free(broken);
}
