/* Work on a block is ordered across streams, and no more than it must be. */
#include <pthread.h>
#include <unistd.h>

#include "memory/copy.h"
#include "queue_rig.h"

static cu_stream *first, *second;
static cu_block *x, *y, *z;

/* Two idle streams, and x = 1, y = 2, z = 3. */
static void start(cu_memory memory) {
  rig_reset();
  CHECK((first = cu_stream_new(0)) && (second = cu_stream_new(0)));
  x = rig_block(memory, 1);
  y = rig_block(memory, 2);
  z = rig_block(memory, 3);
  rig_reset();
}

static void end(void) { RIG_END(first, second, x, y, z); }

static uint32_t read_after(cu_stream *stream, cu_block *block) {
  CHECK(cu_stream_sync(stream));
  return rig_read(rig_whole(block));
}

static cu_span unseen(cu_block *block) { return (cu_span){NULL, block->address, block->size}; }

static int other_calls;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define REFUSAL(name, suffix, parameters)                                                          \
  static CUresult refuse_##name parameters {                                                       \
    other_calls++;                                                                                 \
    return CUDA_ERROR_NOT_SUPPORTED;                                                               \
  }
CU_DRIVER_FUNCTIONS(REFUSAL)
#pragma GCC diagnostic pop

TEST(one_stream_calls_only_the_context_check_and_the_launch) {
  start(CU_MEMORY_DEVICE);
  cu_block_expose(z);
  cu_driver allowed = rig_driver;
#define REFUSE(name, suffix, parameters) rig_driver.name = refuse_##name;
  CU_DRIVER_FUNCTIONS(REFUSE)
  rig_driver.cuCtxGetCurrent = allowed.cuCtxGetCurrent;
  rig_driver.cuLaunchKernelEx = allowed.cuLaunchKernelEx;
  for (int i = 0; i < 100; i++) {
    rig_add(first, y, x, 1);
    rig_add(first, z, y, 1);
    rig_add(first, x, z, 1);
  }
  rig_driver = allowed;
  CHECK_EQUAL(other_calls, 0);
  CHECK_EQUAL(rig_read(rig_whole(x)), 301);
  end();
}

TEST(a_reader_waits_for_a_writer) {
  start(CU_MEMORY_DEVICE);
  rig_delay(first);
  rig_add(first, y, x, 10);
  rig_add(second, z, y, 100);
  CHECK_EQUAL(read_after(second, z), 111);
  end();
}

TEST(a_writer_waits_for_a_reader) {
  start(CU_MEMORY_DEVICE);
  rig_delay(first);
  rig_add(first, y, x, 10);
  rig_add(second, x, z, 100);
  CHECK_EQUAL(read_after(second, x), 103);
  CHECK_EQUAL(read_after(first, y), 11);
  end();
}

TEST(a_writer_waits_for_a_writer) {
  start(CU_MEMORY_DEVICE);
  rig_delay(first);
  rig_add(first, z, x, 10);
  rig_add(second, z, y, 100);
  CHECK(cu_stream_sync(second));
  CHECK_EQUAL(read_after(first, z), 102);
  end();
}

TEST(a_stream_waits_once_for_the_same_work) {
  start(CU_MEMORY_DEVICE);
  rig_add(first, x, x, 1);
  for (int i = 0; i < 10; i++) rig_add(second, y, x, 0);
  CHECK_EQUAL(rig_calls.event_records, 1);
  CHECK_EQUAL(rig_calls.stream_waits, 1);
  end();
}

TEST(readers_do_not_wait_for_readers) {
  start(CU_MEMORY_DEVICE);
  rig_add(first, y, x, 0);
  rig_add(second, z, x, 0);
  CHECK_EQUAL(rig_calls.stream_waits, 0);
  end();
}

TEST(interleaved_slices_do_not_wait_for_each_other) {
  start(CU_MEMORY_DEVICE);
  for (size_t i = 0; i < 2 * RIG_WORDS; i++) {
    cu_span word = rig_words(x, i % RIG_WORDS, 1);
    CHECK(rig_step(i % 2 ? second : first, 0, word, word, 1));
  }
  CHECK_EQUAL(rig_calls.stream_waits, 0);
  CHECK_EQUAL(rig_read(rig_words(x, 5, 1)), 3);
  CHECK_EQUAL(rig_calls.stream_waits, 1);
  end();
}

TEST(very_many_slices_stay_ordered_in_bounded_space) {
  start(CU_MEMORY_DEVICE);
  cu_block *large = cu_block_new(rig_device, 4 * 1000, CU_MEMORY_DEVICE);
  CHECK(large && cu_sync());
  rig_delay(first);
  for (uint32_t i = 0; i < 1000; i += 2)
    CHECK(rig_step(first, 0, rig_words(large, i, 1), rig_words(x, 0, 1), i));
  CHECK(large->resource.mark_count <= 32);
  CHECK_EQUAL(rig_read(rig_words(large, 500, 1)), 501);
  cu_release(large);
  end();
}

TEST(new_memory_exists_before_another_stream_uses_it) {
  start(CU_MEMORY_DEVICE);
  CHECK(cu_stream_push(first));
  rig_delay(first);
  rig_add(first, z, z, 0);
  cu_block *fresh = cu_block_new(rig_device, x->size, CU_MEMORY_DEVICE);
  CHECK(cu_stream_pop(first) && fresh);
  rig_add(second, fresh, x, 6);
  CHECK(cu_stream_sync(second));
  CHECK_EQUAL(read_after(first, fresh), 7);
  cu_release(fresh);
  end();
}

TEST(an_exposed_block_waits_for_every_stream) {
  start(CU_MEMORY_DEVICE);
  cu_block_expose(y);
  rig_delay(first);
  CHECK(rig_step(first, 0, unseen(y), rig_whole(x), 10));
  CHECK_EQUAL(rig_read(rig_whole(y)), 11);
  end();
}

TEST(every_stream_waits_for_a_block_that_was_exposed_after_its_work) {
  start(CU_MEMORY_DEVICE);
  rig_delay(first);
  rig_add(first, y, x, 10);
  cu_block_expose(y);
  CHECK(rig_step(second, 0, rig_whole(z), unseen(y), 100));
  CHECK_EQUAL(read_after(second, z), 111);
  end();
}

static void check_host_access(cu_memory memory) {
  start(memory);
  rig_delay(first);
  rig_add(first, y, x, 10);
  CHECK_EQUAL(rig_read(rig_whole(y)), 11);
  rig_delay(first);
  rig_add(first, z, x, 20);
  CHECK(cu_fill(rig_whole(x), &(uint32_t){9}, 4));
  CHECK_EQUAL(read_after(first, z), 21);
  end();
}

TEST(the_host_waits_for_work_on_pinned_memory) { check_host_access(CU_MEMORY_PINNED); }
TEST(the_host_waits_for_work_on_managed_memory) { check_host_access(CU_MEMORY_MANAGED); }

TEST(a_host_read_does_not_wait_for_a_reader) {
  start(CU_MEMORY_PINNED);
  rig_add(first, y, x, 0);
  rig_driver.cuStreamQuery = refuse_cuStreamQuery;
  CHECK_EQUAL(rig_read(rig_whole(x)), 1);
  rig_reset();
  end();
}

TEST(an_event_orders_unseen_work_and_saves_a_second_wait) {
  start(CU_MEMORY_DEVICE);
  rig_delay(first);
  rig_add(first, x, x, 1);
  CHECK(rig_step(first, 0, unseen(y), rig_whole(x), 10));
  cu_event *event = cu_stream_record(first);
  CHECK(event && cu_stream_wait(second, event));
  CHECK(rig_step(second, 1, unseen(y), rig_whole(x), 0));
  CHECK_EQUAL(rig_calls.stream_waits, 1);
  CHECK_EQUAL(read_after(second, y), 14);
  bool done = false;
  CHECK(cu_event_done(event, &done) && done);
  cu_release(event);
  end();
}

static CUstream create_foreign_stream(void) {
  CUstream handle;
  CHECK_EQUAL(rig_driver.cuStreamCreateWithPriority(&handle, CU_STREAM_NON_BLOCKING, 0), 0);
  return handle;
}

TEST(a_borrowed_stream_may_be_destroyed_with_work_pending) {
  start(CU_MEMORY_DEVICE);
  CUstream handle = create_foreign_stream();
  cu_stream *borrowed = cu_stream_borrow((uintptr_t)handle);
  CHECK(borrowed && cu_stream_handle(borrowed) == (uintptr_t)handle);
  rig_add(first, x, x, 1);
  rig_delay(borrowed);
  rig_add(borrowed, y, x, 10);
  CHECK_EQUAL(rig_driver.cuStreamDestroy(handle), CUDA_SUCCESS);
  cu_release(borrowed);
  CHECK_EQUAL(rig_read(rig_whole(y)), 12);
  end();
}

TEST(work_on_a_capturing_stream_joins_its_owners_graph) {
  int64_t objects = cu_live_objects();
  start(CU_MEMORY_DEVICE);
  CUstream handle = create_foreign_stream();
  cu_stream *borrowed = cu_stream_borrow((uintptr_t)handle);
  CUgraph graph;
  CUgraphExec executable;
  CHECK_EQUAL(rig_driver.cuStreamBeginCapture(handle, CU_STREAM_CAPTURE_MODE_RELAXED), 0);
  rig_add(borrowed, x, x, 5);
  CHECK_EQUAL(rig_driver.cuStreamEndCapture(handle, &graph), 0);
  CHECK_EQUAL(rig_driver.cuGraphInstantiateWithFlags(&executable, graph, 0), 0);
  for (int i = 0; i < 2; i++) CHECK_EQUAL(rig_driver.cuGraphLaunch(executable, handle), 0);
  CHECK_EQUAL(read_after(borrowed, x), 11);
  rig_driver.cuGraphExecDestroy(executable);
  rig_driver.cuGraphDestroy(graph);
  rig_driver.cuStreamDestroy(handle);
  cu_release(borrowed);
  end();
  /* The driver ends a graph's holds on a thread of its own, some time later. */
  for (int i = 0; i < 5000 && cu_live_objects() > objects; i++) CHECK(!usleep(1000) && cu_sync());
}

TEST(handles_that_cannot_be_streams_are_refused) {
  rig_reset();
  CHECK(cu_stream_borrow(0) == cu_stream_on(rig_device));
  CHECK(cu_stream_borrow(1) == cu_stream_on(rig_device));
  CHECK_REFUSED(cu_stream_borrow(2), "a different stream on each thread");
  CHECK_REFUSED(cu_stream_borrow(42), "42 is not a stream's handle");
}

TEST(dropped_streams_are_recycled) {
  rig_reset();
  cu_stream *stream = cu_stream_new(0);
  cu_release(stream);
  CHECK(cu_stream_new(0) == stream);
  RIG_END(stream);
}

TEST(scopes_may_end_out_of_order) {
  start(CU_MEMORY_DEVICE);
  CHECK(cu_stream_push(first) && cu_stream_push(second) && cu_stream_pop(first));
  CHECK(cu_device_push(rig_device) && cu_stream_on(rig_device) == second);
  CHECK(cu_device_pop(rig_device) && cu_stream_pop(second));
  CHECK_EQUAL(cu_stream_handle(cu_stream_on(rig_device)), 0);
  CHECK_REFUSED(cu_stream_pop(second), "has not made that stream current");
  end();
}

enum { THREADS = 4, ROUNDS = 200 };

/* Threads take turns at x, on streams of their own, while they allocate and wait at will. */
static void *count_up(void *wrong) {
  static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
  cu_stream *stream = cu_stream_new(0);
  bool ok = stream && cu_stream_push(stream);
  for (uint32_t i = 0; ok && i < ROUNDS; i++) {
    cu_block *own = cu_block_new(rig_device, x->size, CU_MEMORY_DEVICE);
    ok = own && rig_step(i % 3 ? stream : first, 0, rig_whole(own), rig_whole(y), i);
    pthread_mutex_lock(&turn);
    ok = ok && rig_step(stream, 0, rig_whole(x), rig_whole(x), 1);
    pthread_mutex_unlock(&turn);
    uint32_t word;
    if (ok && i % 8 == 0) ok = cu_download(&word, rig_words(own, 0, 1)) && word == i + 2;
    if (ok && i % 50 == 0) ok = cu_sync();
    cu_release(own);
  }
  *(bool *)wrong = !(ok && cu_stream_pop(stream));
  cu_release(stream);
  return NULL;
}

TEST(threads_share_blocks_and_streams) {
  start(CU_MEMORY_DEVICE);
  pthread_t threads[THREADS];
  bool wrong[THREADS];
  for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, count_up, &wrong[i]));
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < THREADS; i++) CHECK(!wrong[i]);
  CHECK_EQUAL(rig_read(rig_whole(x)), 1 + THREADS * ROUNDS);
  end();
}
