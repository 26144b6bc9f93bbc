/* A batch gives the results of the plain loop, and uses graphs only where they pay. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "memory/copy.h"
#include "queue/batch.h"
#include "queue_rig.h"

/* Enough for graphs to be used even if a busy machine makes some runs too slow for them. */
enum { STEPS = 3000 };

static cu_block *x;
static uint32_t expected;

static void start(cu_memory memory) {
  rig_reset();
  x = rig_block(memory, expected = 1);
  CHECK(cu_batch_begin());
}

static void step(unsigned kernel, uint32_t add) {
  CHECK(rig_step(cu_stream_on(rig_device), kernel, rig_words(x, 0, 1), rig_words(x, 0, 1), add));
  expected += expected * kernel + add;
}

static void loop(int steps) {
  for (int i = 0; i < steps; i++) step(i % 3 ? 2 : 0, (uint32_t)i);
}

static void end(void) {
  CHECK(cu_batch_end());
  CHECK_EQUAL(rig_read(rig_whole(x)), expected);
  RIG_END(x);
}

/* Leaves at least one launch held back. */
static void loop_until_holding(void) {
  loop(STEPS);
  for (int tries = 0; tries < STEPS; tries++) {
    int sent = rig_calls.launches + rig_calls.graph_launches;
    step(tries % 3 ? 2 : 0, 1);
    if (sent == rig_calls.launches + rig_calls.graph_launches) return;
  }
  CHECK(!"nothing was held back");
}

TEST(a_loop_runs_as_a_few_patched_graphs) {
  start(CU_MEMORY_DEVICE);
  loop(STEPS);
  CHECK(rig_calls.launches < STEPS / 2 && rig_calls.patches > 0);
  CHECK(rig_calls.instantiations <= 6);
  end();
}

TEST(unchanged_launches_are_not_patched) {
  start(CU_MEMORY_DEVICE);
  for (int i = 0; i < STEPS; i++) step(3, 7);
  CHECK(rig_calls.graph_launches > 0);
  CHECK_EQUAL(rig_calls.patches, 0);
  end();
}

/* Adds 1 to the first word, with grids that go round a cycle. Gives the graphs that were built. */
static int graphs_for_grid_cycle(unsigned period) {
  rig_reset();
  cu_batch_forget(rig_device);
  x = cu_block_new(rig_device, 4 * (size_t)period, CU_MEMORY_DEVICE);
  CHECK(cu_fill(rig_whole(x), "", 1) && cu_batch_begin());
  for (unsigned i = 0; i < STEPS; i++) {
    cu_span words = rig_words(x, 0, 1 + i % period);
    CHECK(rig_step(cu_stream_on(rig_device), 0, words, words, 1));
  }
  int graphs = rig_calls.instantiations;
  CHECK(cu_batch_end());
  CHECK_EQUAL(rig_read(rig_words(x, 0, 1)), STEPS);
  CHECK_EQUAL(rig_read(rig_words(x, period - 1, 1)), STEPS / period);
  RIG_END(x);
  return graphs;
}

TEST(grids_that_go_round_a_cycle_need_few_graphs) {
  CHECK_EQUAL(graphs_for_grid_cycle(11), 1); /* whole cycles fit in a run */
  CHECK_EQUAL(graphs_for_grid_cycle(24), 3); /* runs have three shapes */
  CHECK_EQUAL(graphs_for_grid_cycle(61), 1); /* too many shapes, so they share one */
}

static uint32_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005 + 1442695040888963407;
  return (uint32_t)(*state >> 33);
}

TEST(what_never_repeats_builds_no_graph) {
  start(CU_MEMORY_DEVICE);
  uint64_t random = 1;
  for (int i = 0; i < STEPS; i++) step(next_random(&random) % RIG_KERNELS, 1);
  CHECK_EQUAL(rig_calls.instantiations, 0);
  end();
}

TEST(a_loop_with_frequent_reads_soon_holds_nothing_back) {
  start(CU_MEMORY_DEVICE);
  loop(STEPS);
  for (int i = 0; i < 100; i++) {
    int before = rig_calls.launches;
    loop(3);
    if (i > 50) CHECK_EQUAL(rig_calls.launches - before, 3);
    CHECK_EQUAL(rig_read(rig_whole(x)), expected);
  }
  end();
}

TEST(a_slow_script_holds_nothing_back) {
  start(CU_MEMORY_DEVICE);
  for (int i = 0; i < 400; i++) {
    step(1, 1);
    usleep(50);
  }
  CHECK_EQUAL(rig_calls.launches, 400);
  end();
}

TEST(work_that_others_can_see_is_not_held_back) {
  for (cu_memory memory = CU_MEMORY_DEVICE; memory <= CU_MEMORY_MANAGED; memory++) {
    start(memory);
    if (memory == CU_MEMORY_DEVICE) cu_block_expose(x);
    loop(500);
    CHECK_EQUAL(rig_calls.launches, 500);
    end();
  }
}

TEST(exposing_a_block_sends_what_is_held) {
  start(CU_MEMORY_DEVICE);
  loop_until_holding();
  cu_block_expose(x);
  uint32_t word;
  CHECK_EQUAL(rig_driver.cuMemcpyDtoHAsync(&word, x->address, sizeof word, NULL), CUDA_SUCCESS);
  CHECK_EQUAL(rig_driver.cuStreamSynchronize(NULL), CUDA_SUCCESS);
  CHECK_EQUAL(word, expected);
  end();
}

static void *read_on_own_stream(void *word) {
  cu_stream *stream = cu_stream_new(0);
  if (stream && cu_stream_push(stream)) {
    cu_download(word, rig_words(x, 0, 1));
    cu_stream_pop(stream);
  }
  cu_release(stream);
  return NULL;
}

TEST(another_thread_sees_what_is_held) {
  start(CU_MEMORY_DEVICE);
  loop_until_holding();
  uint32_t word = 0;
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, read_on_own_stream, &word) && !pthread_join(thread, NULL));
  CHECK_EQUAL(word, expected);
  end();
}

static void *count_in_a_batch(void *word) {
  cu_span own = rig_words(x, *(uint32_t *)word, 1);
  bool ok = cu_batch_begin();
  for (int i = 0; ok && i < STEPS; i++)
    ok = rig_step(cu_stream_on(rig_device), 0, own, own, (uint32_t)i) &&
         (i % 500 || cu_download(word, own));
  if (cu_batch_end() && ok) cu_download(word, own);
  return NULL;
}

TEST(threads_batch_on_one_stream) {
  start(CU_MEMORY_DEVICE);
  pthread_t threads[3];
  uint32_t words[3] = {1, 2, 3};
  for (int i = 0; i < 3; i++)
    CHECK(!pthread_create(&threads[i], NULL, count_in_a_batch, words + i));
  loop(STEPS);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < 3; i++) CHECK_EQUAL(words[i], 1 + STEPS * (STEPS - 1) / 2);
  end();
}

static CUresult refuse_patch(CUgraphExec executable, CUgraph graph,
                             CUgraphExecUpdateResultInfo *outcome) {
  (void)executable, (void)graph, (void)outcome;
  return CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult refuse_graph(CUgraphExec executable, CUstream stream) {
  (void)executable, (void)stream;
  return CUDA_ERROR_OUT_OF_MEMORY;
}

TEST(launches_still_run_when_their_graph_cannot) {
  start(CU_MEMORY_DEVICE);
  rig_driver.cuGraphExecUpdate = refuse_patch;
  loop(1000);
  rig_driver.cuGraphLaunch = refuse_graph;
  loop(1000);
  end();
}

TEST(a_held_launch_that_the_driver_refuses_is_reported) {
  start(CU_MEMORY_DEVICE);
  loop_until_holding();
  cu_span nothing = rig_words(x, 0, 0);
  int failures = 0;
  for (int i = 0; i < 3; i++)
    failures += !rig_step(cu_stream_on(rig_device), i ? 2 : 0, nothing, nothing, 0);
  cu_block_expose(x);
  failures += !cu_batch_end();
  CHECK(failures > 0 && cu_batch_begin());
  CHECK_CONTAINS(cu_error_message(), "cannot launch");
  end();
}

TEST(unloading_a_module_drops_the_graphs) {
  start(CU_MEMORY_DEVICE);
  loop(STEPS);
  cu_release(cu_block_for_driver_object(rig_device, (cu_owner){0}));
  CHECK(cu_sync());
  rig_calls.instantiations = 0;
  loop(STEPS);
  CHECK(rig_calls.instantiations > 0);
  end();
  CHECK_REFUSED(cu_batch_end(), "has not begun a batch");
}

/* ---- Random programs, against a model that runs each operation at once */

enum { BLOCKS = 5, STREAMS = 3, WORDS = 8, LONGEST_BODY = 6 };

typedef struct program {
  uint64_t random;
  cu_stream *streams[STREAMS], *current;
  cu_block *blocks[BLOCKS];
  uint32_t model[BLOCKS][WORDS];
} program;

static uint32_t below(program *self, uint32_t limit) { return next_random(&self->random) % limit; }

static void replace_block(program *self, size_t index) {
  cu_release(self->blocks[index]);
  cu_memory memory = below(self, 30) ? CU_MEMORY_DEVICE : CU_MEMORY_PINNED;
  uint32_t value = below(self, 1000);
  self->blocks[index] = rig_block(memory, value);
  for (size_t i = 0; i < WORDS; i++) self->model[index][i] = value;
}

static void random_launch(program *self, unsigned kernel) {
  size_t out = below(self, BLOCKS), in = below(self, BLOCKS);
  size_t count = 1 + below(self, WORDS), to = below(self, WORDS - count + 1);
  size_t from = out == in ? to : below(self, WORDS - count + 1);
  uint32_t add = below(self, 1000);
  CHECK(rig_step(self->current, kernel, rig_words(self->blocks[out], to, count),
                 rig_words(self->blocks[in], from, count), add));
  for (size_t i = 0; i < count; i++)
    self->model[out][to + i] = self->model[out][to + i] * kernel + self->model[in][from + i] + add;
}

static void check_block(program *self, size_t index) {
  uint32_t words[WORDS];
  CHECK(cu_download(words, rig_words(self->blocks[index], 0, WORDS)));
  for (size_t i = 0; i < WORDS; i++) CHECK_EQUAL(words[i], self->model[index][i]);
}

static void change_stream(program *self) {
  CHECK(cu_stream_pop(self->current));
  self->current = self->streams[below(self, STREAMS)];
  CHECK(cu_stream_push(self->current));
}

static void wait_for_event(program *self) {
  cu_event *event = cu_stream_record(self->streams[below(self, STREAMS)]);
  CHECK(event && (below(self, 2) ? cu_event_sync(event) : cu_stream_wait(self->current, event)));
  cu_release(event);
}

static CUresult enqueue_failure(const cu_driver *driver, CUstream stream, void *data) {
  (void)driver, (void)stream, (void)data;
  return CUDA_ERROR_INVALID_VALUE;
}

static void random_disturbance(program *self) {
  size_t a = below(self, BLOCKS), b = below(self, BLOCKS);
  cu_span to = rig_words(self->blocks[a], 0, WORDS);
  cu_use use = cu_span_use(to, true);
  switch (below(self, 9)) {
  case 0: check_block(self, a); break;
  case 1:
  case 2: replace_block(self, a); break;
  case 3:
  case 4: change_stream(self); break;
  case 5: wait_for_event(self); break;
  case 6:
    CHECK(cu_copy(to, rig_words(self->blocks[b], 0, WORDS)));
    memmove(self->model[a], self->model[b], sizeof self->model[a]);
    break;
  case 7:
    CHECK_REFUSED(cu_submit(self->current, &(cu_work){enqueue_failure, NULL, "work"}, &use, 1),
                  "cannot work");
    break;
  default:
    if (!below(self, 10)) cu_block_expose(self->blocks[a]);
    random_launch(self, below(self, RIG_KERNELS));
  }
}

static void random_loop(program *self) {
  unsigned body[LONGEST_BODY];
  size_t length = (size_t)1 + below(self, LONGEST_BODY), launches = below(self, 600);
  uint32_t calm = 2u << below(self, 10);
  for (size_t i = 0; i < LONGEST_BODY; i++) body[i] = below(self, RIG_KERNELS);
  for (size_t i = 0; i < launches; i++) {
    random_launch(self, body[i % length]);
    if (!below(self, calm)) random_disturbance(self);
  }
}

static void run_program(uint64_t seed, bool batched) {
  program self = {seed, .streams = {cu_stream_on(rig_device), cu_stream_new(0), cu_stream_new(0)}};
  CHECK(cu_stream_push(self.current = self.streams[0]) && (!batched || cu_batch_begin()));
  for (size_t i = 0; i < BLOCKS; i++) replace_block(&self, i);
  for (int i = 0; i < 5; i++) random_loop(&self);
  CHECK(!batched || cu_batch_end());
  for (size_t i = 0; i < BLOCKS; i++) check_block(&self, i);
  CHECK(cu_stream_pop(self.current));
  for (size_t i = 0; i < BLOCKS; i++) cu_release(self.blocks[i]);
  RIG_END(self.streams[1], self.streams[2]);
}

TEST(random_programs_match_the_model_with_and_without_a_batch) {
  int graph_launches = 0;
  for (uint64_t seed = 1; seed <= 40; seed++) {
    seed % 2 ? rig_reset() : rig_reset_as_gpu();
    run_program(seed, false);
    CHECK_EQUAL(rig_calls.graph_launches, 0);
    run_program(seed, true);
    graph_launches += rig_calls.graph_launches;
  }
  CHECK(graph_launches > 0);
}
