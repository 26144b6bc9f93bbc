/* Memory is reused, and owners released, only after their work, and promptly then. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "memory/pointees.h"
#include "platform/script.h"
#include "queue_rig.h"

static void count_release(void *count) { ++*(int *)count; }

static cu_block *borrow(const cu_block *memory, int *releases) {
  cu_block *block = cu_block_borrow(rig_device, memory->address, memory->size, CU_MEMORY_DEVICE,
                                    (cu_owner){count_release, releases});
  CHECK(block);
  return block;
}

static void check_early_free(cu_memory memory, int reader_count) {
  cu_stream *streams[2] = {cu_stream_new(0), cu_stream_new(0)};
  cu_block *results[2] = {rig_block(CU_MEMORY_DEVICE, 0), rig_block(CU_MEMORY_DEVICE, 0)};
  cu_block *dropped = rig_block(memory, 7);
  for (int i = 0; i < reader_count; i++) {
    rig_delay(streams[i]);
    rig_add(streams[i], results[i], dropped, 1);
  }
  cu_release(dropped);
  cu_block *next = rig_block(memory, 1000);
  CHECK_EQUAL(rig_read(rig_whole(next)), 1000);
  for (int i = 0; i < reader_count; i++) CHECK_EQUAL(rig_read(rig_whole(results[i])), 8);
  RIG_END(streams[0], streams[1], results[0], results[1], next);
}

TEST(a_dropped_block_outlives_its_readers) {
  for (cu_memory memory = CU_MEMORY_DEVICE; memory <= CU_MEMORY_MANAGED; memory++) {
    for (int readers = 1; readers <= 2; readers++) {
      rig_reset();
      check_early_free(memory, readers);
      rig_reset_as_gpu();
      check_early_free(memory, readers);
    }
  }
}

TEST(an_exposed_block_outlives_work_that_does_not_name_it) {
  rig_reset();
  cu_stream *stream = cu_stream_new(0);
  cu_block *hidden = rig_block(CU_MEMORY_DEVICE, 7), *result = rig_block(CU_MEMORY_DEVICE, 0);
  cu_block_expose(hidden);
  rig_delay(stream);
  CHECK(rig_step(stream, 0, rig_whole(result), (cu_span){NULL, hidden->address, 0}, 1));
  cu_release(hidden);
  cu_block *next = rig_block(CU_MEMORY_DEVICE, 1000);
  CHECK_EQUAL(rig_read(rig_whole(next)), 1000);
  CHECK_EQUAL(rig_read(rig_whole(result)), 8);
  RIG_END(stream, result, next);
}

TEST(an_unused_owner_is_released_at_once) {
  rig_reset();
  int releases = 0;
  cu_owner owner = {count_release, &releases};
  cu_release(cu_block_for_driver_object(rig_device, owner));
  CHECK_EQUAL(releases, 1);
}

TEST(a_busy_owner_is_released_by_the_next_wait) {
  rig_reset();
  cu_stream *stream = cu_stream_new(0);
  cu_block *memory = rig_block(CU_MEMORY_DEVICE, 0);
  CHECK(cu_sync());
  int releases = 0;
  cu_block *view = borrow(memory, &releases);
  rig_delay(stream);
  rig_add(stream, view, view, 1);
  cu_release(view);
  CHECK_EQUAL(releases, 0);
  CHECK(cu_stream_sync(stream));
  CHECK_EQUAL(releases, 1);
  RIG_END(stream, memory);
}

static CUresult never_idle(CUstream stream) {
  (void)stream;
  return CUDA_ERROR_NOT_READY;
}

TEST(allocating_releases_owners_on_a_stream_that_is_never_idle) {
  rig_reset();
  cu_block *memory = rig_block(CU_MEMORY_DEVICE, 0);
  int releases = 0;
  cu_block *view = borrow(memory, &releases);
  rig_add(cu_stream_on(rig_device), view, view, 1);
  cu_release(view);
  rig_driver.cuStreamQuery = never_idle;
  for (int tries = 0; !releases && tries < 10000; tries++) {
    cu_release(cu_block_new(rig_device, 0, CU_MEMORY_DEVICE));
    usleep(1000);
  }
  CHECK_EQUAL(releases, 1);
  RIG_END(memory);
}

TEST(a_dropped_block_is_reused_without_the_driver) {
  rig_reset_as_gpu();
  cu_release(cu_block_new(rig_device, 1 << 20, CU_MEMORY_DEVICE));
  rig_calls = (rig_counts){0};
  for (int i = 0; i < 100; i++) cu_release(cu_block_new(rig_device, 1 << 20, CU_MEMORY_DEVICE));
  CHECK_EQUAL(rig_calls.allocations + rig_calls.frees, 0);
}

TEST(few_dropped_blocks_are_kept) {
  rig_reset_as_gpu();
  for (size_t i = 1; i <= 200; i++) cu_release(cu_block_new(rig_device, i << 10, CU_MEMORY_DEVICE));
  CHECK(rig_calls.allocations - rig_calls.frees <= 32);
  rig_calls = (rig_counts){0};
  cu_release(cu_block_new(rig_device, 17 << 20, CU_MEMORY_DEVICE));
  CHECK_EQUAL(rig_calls.frees, 1);
}

TEST(a_checking_device_gets_one_allocation_for_each_block) {
  rig_reset();
  if (!rig_driver.checker) check_skip("needs the CPU device");
  for (int i = 0; i < 3; i++) cu_release(cu_block_new(rig_device, 100, CU_MEMORY_DEVICE));
  CHECK_EQUAL(rig_calls.allocations, 3);
  CHECK_EQUAL(rig_calls.frees, 3);
}

TEST(a_long_list_of_containers_dies_whole) {
  rig_reset();
  cu_block *head = cu_block_new(rig_device, 0, CU_MEMORY_DEVICE);
  for (int i = 0; i < 200000; i++) {
    cu_block *link = cu_block_new(rig_device, 0, CU_MEMORY_DEVICE);
    CHECK(link && cu_block_hold(link, head) && cu_block_hold(link, link));
    cu_release(head);
    head = link;
  }
  RIG_END(head);
}

TEST(a_copy_of_a_container_holds_its_pointees) {
  rig_reset();
  cu_block *container = rig_block(CU_MEMORY_DEVICE, 0), *copy = rig_block(CU_MEMORY_DEVICE, 0);
  int releases = 0;
  cu_block *pointee =
      cu_block_borrow(rig_device, 256, 0, CU_MEMORY_DEVICE, (cu_owner){count_release, &releases});
  CHECK(cu_block_hold(container, pointee) && cu_block_inherit(copy, container));
  RIG_END(container, pointee);
  CHECK_EQUAL(releases, 0);
  RIG_END(copy);
  CHECK_EQUAL(releases, 1);
}

TEST(containers_that_only_hold_each_other_are_collected) {
  rig_reset();
  int64_t before = cu_live_objects();
  cu_block *ring[3], *root = rig_block(CU_MEMORY_DEVICE, 0);
  for (uint32_t i = 0; i < 3; i++) ring[i] = rig_block(CU_MEMORY_DEVICE, i);
  for (int i = 0; i < 3; i++) CHECK(cu_block_hold(ring[i], ring[(i + 1) % 3]));
  CHECK(cu_block_hold(root, ring[0]));
  RIG_END(ring[0], ring[1], ring[2]);
  cu_collect_cycles();
  CHECK_EQUAL(rig_read(rig_whole(ring[2])), 2);
  RIG_END(root);

  for (int i = 0; i < 10000; i++) {
    for (int j = 0; j < 2; j++) ring[j] = cu_block_new(rig_device, 0, CU_MEMORY_DEVICE);
    CHECK(cu_block_hold(ring[0], ring[1]) && cu_block_hold(ring[1], ring[0]));
    for (int j = 0; j < 2; j++) cu_release(ring[j]);
  }
  CHECK(cu_live_objects() - before < 2000);
  cu_collect_cycles();
}

/* ---- With a script calling */

static cu_block *garbage;
static int pauses;
static CUresult (*allocate)(CUdeviceptr *, size_t, CUmemoryPool, CUstream);

static void collect(cu_script *script) {
  (void)script;
  cu_release(garbage);
  garbage = NULL;
}

static void count_pause(cu_script *script) {
  (void)script;
  pauses++;
}

static bool resume(cu_script *script) {
  (void)script;
  return pauses != 3 || cu_fail(CU_ERROR_SCRIPT, "interrupted");
}

static cu_script script = {
    &(cu_language){.collect = collect, .pause = count_pause, .resume = resume}, NULL};

static CUresult allocate_unless_garbage(CUdeviceptr *address, size_t size, CUmemoryPool pool,
                                        CUstream stream) {
  return garbage ? CUDA_ERROR_OUT_OF_MEMORY : allocate(address, size, pool, stream);
}

TEST(exhaustion_collects_garbage_and_then_gives_the_sizes) {
  rig_reset();
  garbage = rig_block(CU_MEMORY_DEVICE, 0);
  allocate = rig_driver.cuMemAllocFromPoolAsync;
  rig_driver.cuMemAllocFromPoolAsync = allocate_unless_garbage;
  CHECK_REFUSED(cu_block_new(rig_device, 3 << 20, CU_MEMORY_DEVICE), "3145728 bytes (3 MiB) on ");
  CHECK_EQUAL(cu_error_kind(), CU_ERROR_OUT_OF_MEMORY);
  pauses = 100;
  cu_script_enter(&script);
  cu_block *block = cu_block_new(rig_device, 3 << 20, CU_MEMORY_DEVICE);
  cu_script_leave(&script);
  CHECK(block && !garbage);
  for (cu_memory memory = CU_MEMORY_DEVICE; memory <= CU_MEMORY_MANAGED; memory++)
    CHECK_REFUSED(cu_block_new(rig_device, SIZE_MAX, memory), "out of memory");
  RIG_END(block);
}

static CUresult never_done(CUevent event) {
  (void)event;
  return CUDA_ERROR_NOT_READY;
}

TEST(a_long_wait_pauses_the_script_until_it_is_interrupted) {
  rig_reset();
  cu_block *block = rig_block(CU_MEMORY_DEVICE, 5);
  rig_driver.cuStreamQuery = never_idle;
  rig_driver.cuEventQuery = never_done;
  pauses = 0;
  cu_script_enter(&script);
  bool finished = cu_sync();
  cu_script_leave(&script);
  CHECK_REFUSED(finished, "interrupted");
  CHECK_EQUAL(pauses, 3);
  rig_reset();
  CHECK_EQUAL(rig_read(rig_whole(block)), 5);
  RIG_END(block);
}

/* ---- When the device is lost */

TEST(a_forked_child_may_drop_everything) {
  rig_reset_as_gpu();
  cu_stream *stream = cu_stream_new(0);
  cu_block *block = rig_block(CU_MEMORY_DEVICE, 1), *pinned = rig_block(CU_MEMORY_PINNED, 2);
  rig_add(stream, block, pinned, 1);
  cu_event *event = cu_stream_record(stream);
  pid_t child = fork();
  if (child == 0) {
    const void *objects[] = {stream, block, pinned, event};
    for (int i = 0; i < 4; i++) cu_release(objects[i]);
    _exit(cu_sync() || cu_block_new(rig_device, 4 * RIG_WORDS, CU_MEMORY_DEVICE));
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  CHECK_EQUAL(rig_read(rig_whole(block)), 3);
  RIG_END(stream, block, pinned, event);
}

static CUresult report_fault(CUstream stream) {
  (void)stream;
  return CUDA_ERROR_ILLEGAL_ADDRESS;
}

static void revive_device(void) {
  free(atomic_exchange(&rig_device->unusable, NULL));
  rig_reset_as_gpu();
}

TEST(a_gpus_fault_names_the_candidates_and_lasts) {
  rig_reset_as_gpu();
  cu_stream *stream = cu_stream_on(rig_device);
  cu_block *block = rig_block(CU_MEMORY_DEVICE, 1);
  cu_span all = rig_whole(block);
  CHECK(rig_step(stream, 0, all, all, 0) && cu_sync() && rig_step(stream, 1, all, all, 0));
  rig_driver.cuStreamQuery = report_fault;
  CHECK_REFUSED(cu_sync(), "device fault: an access to an illegal address, in kernel step1; ");
  CHECK_REFUSED(rig_step(stream, 2, all, all, 0), "in kernel step1); restart the process");
  CHECK_EQUAL(cu_error_kind(), CU_ERROR_DEVICE_FAULT);
  CHECK_REFUSED(cu_block_new(rig_device, 4, CU_MEMORY_DEVICE), "earlier fault");
  CHECK_REFUSED(cu_stream_new(0), "earlier fault");

  revive_device();
  CHECK(rig_step(stream, 2, all, all, 0) && rig_step(stream, 3, all, all, 0));
  CHECK_REFUSED(rig_step(stream, 0, (cu_span){block, 0, 0}, all, 0), "cannot launch step0: ");
  rig_driver.cuStreamQuery = report_fault;
  CHECK_REFUSED(cu_sync(), "in one of the kernels step2, step3; ");
  revive_device();
  RIG_END(block);
}
