#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "memory/copy.h"
#include "memory/staging.h"
#include "platform/error.h"
#include "platform/script.h"
#include "queue_rig.h"

enum { KIB = 1 << 10, MIB = 1 << 20, GUARD = 0xEE };

static const cu_memory kinds[] = {CU_MEMORY_DEVICE, CU_MEMORY_PINNED, CU_MEMORY_MANAGED};
/* On both sides of every size at which a copy changes its way. */
static const size_t sizes[] = {
    1,      4,   1001,    16 * KIB,    16 * KIB + 1, 256 * KIB,  256 * KIB + 1,
    600001, MIB, MIB + 3, 4 * MIB - 1, 4 * MIB,      9 * MIB + 7};

#define EACH(i, list) for (size_t i = 0; i < sizeof(list) / sizeof *(list); i++)

__attribute__((constructor)) static void ask_for_two_devices(void) {
  setenv("CU_CPU_DEVICES", "2", 1);
}

/* Bytes that differ with the seed, and repeat with no period that a piece's size shares. */
static unsigned char *noise(size_t size, unsigned seed) {
  unsigned char *bytes = malloc(size);
  CHECK(bytes);
  for (size_t i = 0; i < size && i < 65521; i++) {
    seed = seed * 1664525 + 1013904223;
    bytes[i] = (unsigned char)(seed >> 24);
  }
  for (size_t done = 65521; done < size; done *= 2)
    memcpy(bytes + done, bytes, size - done < done ? size - done : done);
  return bytes;
}

static cu_span part(cu_span span, size_t offset, size_t size) {
  return (cu_span){span.block, span.address + offset, size};
}

static cu_span guarded(cu_device *device, size_t size, cu_memory memory) {
  cu_block *block = cu_block_new(device, size, memory);
  CHECK(block);
  cu_span span = {block, block->address, size};
  CHECK(cu_fill(span, &(unsigned char){GUARD}, 1));
  return span;
}

static bool holds(cu_span span, const void *expected) {
  unsigned char *found = malloc(span.size + 2);
  if (!found) return false;
  found[0] = found[span.size + 1] = GUARD;
  bool same = cu_download(found + 1, span) && memcmp(found + 1, expected, span.size) == 0 &&
              found[0] == GUARD && found[span.size + 1] == GUARD;
  free(found);
  return same;
}

static void check_round_trip(cu_memory memory, size_t size) {
  cu_span whole = guarded(rig_device, size + 4, memory);
  unsigned char *bytes = noise(size + 1, (unsigned)size);
  CHECK(cu_upload(part(whole, 3, size), bytes + 1));
  CHECK(holds(part(whole, 3, size), bytes + 1));
  CHECK(holds(part(whole, 2, 1), "\xEE") && holds(part(whole, size + 3, 1), "\xEE"));
  free(bytes);
  RIG_END(whole.block);
}

TEST(round_trips_every_kind_of_memory_at_odd_offsets) {
  rig_reset();
  EACH(kind, kinds) EACH(size, sizes) check_round_trip(kinds[kind], sizes[size]);
}

TEST(round_trips_more_than_the_largest_ring_holds) {
  rig_reset();
  check_round_trip(CU_MEMORY_DEVICE, 3 * CU_STAGING_SLOTS * CU_LARGE_SLOT + 11);
}

TEST(reads_single_values_that_contain_any_byte) {
  rig_reset_as_gpu();
  cu_span span = guarded(rig_device, 17, CU_MEMORY_DEVICE);
  for (unsigned byte = 0; byte < 256; byte++) {
    unsigned char *bytes = noise(span.size, byte);
    for (size_t size = 1; size <= span.size; size += 4) {
      bytes[byte % size] = (unsigned char)byte;
      if (byte == 0) rig_delay(cu_stream_on(rig_device));
      CHECK(cu_upload(span, bytes) && holds(part(span, 0, size), bytes));
    }
    free(bytes);
  }
  RIG_END(span.block);
}

TEST(empty_spans_do_nothing) {
  rig_reset();
  cu_span empty = guarded(rig_device, 0, CU_MEMORY_DEVICE);
  CHECK(cu_upload(empty, NULL) && cu_download(NULL, empty) && cu_copy(empty, empty));
  RIG_END(empty.block);
}

TEST(a_pinned_source_may_be_reused_at_once) {
  rig_reset();
  EACH(i, sizes) {
    cu_span to = guarded(rig_device, sizes[i], CU_MEMORY_DEVICE);
    cu_span pinned = guarded(rig_device, sizes[i], CU_MEMORY_PINNED);
    unsigned char *bytes = noise(sizes[i], 1);
    CHECK(cu_upload(pinned, bytes));
    rig_delay(cu_stream_on(rig_device));
    CHECK(cu_upload(to, (void *)(uintptr_t)pinned.address));
    memset((void *)(uintptr_t)pinned.address, 0, sizes[i]);
    CHECK(holds(to, bytes));
    free(bytes);
    RIG_END(to.block, pinned.block);
  }
}

TEST(small_uploads_do_not_wait_for_a_running_kernel) {
  rig_reset();
  if (rig_driver.checker) check_skip("the CPU device runs nothing until it is waited for");
  cu_span to = guarded(rig_device, 256 * KIB, CU_MEMORY_DEVICE);
  unsigned char *bytes = noise(to.size, 2);
  for (size_t index = 0, size; (size = sizes[index]) <= to.size; index++) {
    for (int i = 0; i < 3; i++) rig_delay(cu_stream_on(rig_device));
    bool done = true;
    CHECK(cu_upload(part(to, 0, size), bytes) && cu_stream_done(cu_stream_on(rig_device), &done));
    CHECK(!done && holds(part(to, 0, size), bytes));
  }
  free(bytes);
  RIG_END(to.block);
}

TEST(transfers_on_different_streams_are_ordered) {
  rig_reset();
  cu_stream *streams[] = {cu_stream_new(0), cu_stream_new(0), cu_stream_new(0)};
  EACH(i, sizes) {
    cu_span span = guarded(rig_device, sizes[i], CU_MEMORY_DEVICE);
    unsigned char *first = noise(span.size, 3), *second = noise(span.size, 4);
    rig_delay(streams[0]);
    CHECK(cu_stream_push(streams[0]) && cu_upload(span, first) && cu_stream_pop(streams[0]));
    CHECK(cu_stream_push(streams[1]) && cu_upload(span, second) && cu_stream_pop(streams[1]));
    CHECK(cu_stream_push(streams[2]) && holds(span, second) && cu_stream_pop(streams[2]));
    CHECK(cu_sync() && holds(span, second));
    free(first), free(second);
    RIG_END(span.block);
  }
  RIG_END(streams[0], streams[1], streams[2]);
}

static void check_copies_between(cu_device *to_device, cu_device *from_device) {
  unsigned char *bytes = noise(MIB + 3, 5);
  EACH(i, kinds) EACH(j, kinds) {
    cu_span to = guarded(to_device, MIB + 3, kinds[i]);
    cu_span from = guarded(from_device, to.size, kinds[j]);
    CHECK(cu_upload(from, bytes) && cu_copy(to, from) && cu_fill(from, "", 1));
    CHECK(holds(to, bytes));
    RIG_END(to.block, from.block);
  }
  free(bytes);
}

TEST(copies_between_every_kind_of_memory) {
  rig_reset();
  check_copies_between(rig_device, rig_device);
}

static void sync_device(cu_device *device) {
  CHECK(cu_device_push(device) && cu_sync() && cu_device_pop(device));
}

TEST(copies_between_two_devices) {
  rig_reset();
  if (cu_device_count() < 2) check_skip("needs two devices");
  cu_device *other = cu_device_at(1);
  const cu_driver *counting = rig_device->driver;
  rig_device->driver = other->driver;
  check_copies_between(rig_device, other);
  check_copies_between(other, rig_device);
  sync_device(other);
  rig_device->driver = counting;
}

TEST(copies_between_a_gpu_and_the_cpu_device) {
  rig_reset();
  cu_device *cpu = rig_driver.checker ? cu_device_at(1) : cu_device_of_kind("cpu");
  CHECK(cpu);
  rig_reset_as_gpu();
  check_copies_between(rig_device, cpu);
  check_copies_between(cpu, rig_device);
  sync_device(cpu);
}

TEST(overlapping_spans_copy_as_memmove_does) {
  rig_reset();
  EACH(kind, kinds) for (size_t to = 0; to <= 10; to += 5) {
    cu_span span = guarded(rig_device, MIB + 10, kinds[kind]);
    unsigned char *bytes = noise(span.size, 6);
    CHECK(cu_upload(span, bytes) && cu_copy(part(span, to, MIB), part(span, 5, MIB)));
    memmove(bytes + to, bytes + 5, MIB);
    CHECK(holds(span, bytes));
    free(bytes);
    RIG_END(span.block);
  }
}

static void check_fill(cu_memory memory, const void *pattern, size_t size, size_t count,
                       size_t offset) {
  cu_span whole = guarded(rig_device, offset + size * count + 1, memory);
  unsigned char *expected = malloc(whole.size);
  CHECK(expected);
  memset(expected, GUARD, whole.size);
  for (size_t i = 0; i < count; i++) memcpy(expected + offset + i * size, pattern, size);
  CHECK(cu_fill(part(whole, offset, size * count), pattern, size) && holds(whole, expected));
  free(expected);
  RIG_END(whole.block);
}

TEST(fills_with_patterns_of_any_size_at_any_offset) {
  rig_reset();
  static const size_t pattern_sizes[] = {1, 2, 3, 4, 8, 12, 20001};
  unsigned char *pattern = noise(20001, 7);
  EACH(kind, kinds) for (size_t offset = 0; offset < 3; offset++) {
    EACH(i, pattern_sizes) {
      check_fill(kinds[kind], pattern, pattern_sizes[i], 1, offset);
      check_fill(kinds[kind], pattern, pattern_sizes[i], 100003 / pattern_sizes[i], offset);
    }
    check_fill(kinds[kind], "abababab", 8, 77, offset);
    check_fill(kinds[kind], "ababa", 5, 77, offset);
  }
  free(pattern);
}

typedef struct recording {
  cu_span span;
  unsigned char *bytes;
} recording;

static bool upload_shift_and_fill(void *data) {
  const recording *work = data;
  cu_span span = work->span;
  CHECK_REFUSED(cu_download(work->bytes, span), "while a graph is being recorded");
  return cu_upload(span, work->bytes) && cu_copy(part(span, 1, 99), part(span, 0, 99)) &&
         cu_fill(part(span, 100, 30000), "xyz", 3);
}

TEST(a_graph_replays_the_bytes_that_it_recorded) {
  rig_reset();
  EACH(kind, kinds) {
    recording work = {guarded(rig_device, MIB, kinds[kind]), noise(MIB, 8)};
    cu_graph *graph = cu_graph_record(upload_shift_and_fill, &work);
    CHECK(graph && holds(part(work.span, 0, 2), "\xEE\xEE"));
    memset(work.bytes, 0, MIB);
    unsigned char *expected = noise(MIB, 8);
    memmove(expected + 1, expected, 99);
    for (size_t i = 0; i < 30000; i++) expected[100 + i] = (unsigned char)"xyz"[i % 3];
    for (int replay = 0; replay < 2; replay++)
      CHECK(cu_fill(work.span, "", 1) && cu_graph_launch(graph) && holds(work.span, expected));
    free(expected), free(work.bytes);
    RIG_END(graph, work.span.block);
  }
}

TEST(refuses_transfers_inside_another_librarys_graph) {
  rig_reset();
  cu_span span = guarded(rig_device, 4, CU_MEMORY_DEVICE);
  cu_visit visit;
  CUstream handle;
  CUgraph graph;
  CHECK(cu_device_enter(rig_device, &visit) && cu_sync());
  CHECK(!rig_driver.cuStreamCreateWithPriority(&handle, CU_STREAM_NON_BLOCKING, 0));
  cu_stream *stream = cu_stream_borrow((uintptr_t)handle);
  CHECK(cu_stream_push(stream));
  CHECK(!rig_driver.cuStreamBeginCapture(handle, CU_STREAM_CAPTURE_MODE_RELAXED));
  CHECK_REFUSED(cu_upload(span, "abc"), "another library records a graph");
  CHECK(!rig_driver.cuStreamEndCapture(handle, &graph) && !rig_driver.cuGraphDestroy(graph));
  CHECK(cu_stream_pop(stream));
  RIG_END(stream, span.block);
  rig_driver.cuStreamDestroy(handle);
  cu_device_leave(&visit);
}

static int resumes_left;
static void pause_script(cu_script *script) { (void)script; }
static bool resume_script(cu_script *script) {
  return (void)script, --resumes_left > 0 || cu_fail(CU_ERROR_SCRIPT, "interrupted");
}
static CUresult event_never_ready(CUevent event) { return (void)event, CUDA_ERROR_NOT_READY; }
static CUresult stream_never_ready(CUstream stream) { return (void)stream, CUDA_ERROR_NOT_READY; }

/* The device seems stuck, and the user presses Ctrl-C. */
static void interrupt_transfer(cu_span span, void *host, bool up) {
  static const cu_language language = {.pause = pause_script, .resume = resume_script};
  cu_script script = {.language = &language};
  cu_driver working = rig_driver;
  rig_driver.cuEventQuery = event_never_ready;
  rig_driver.cuStreamQuery = stream_never_ready;
  resumes_left = 2;
  cu_script_enter(&script);
  bool done = up ? cu_upload(span, host) : cu_download(host, span);
  cu_script_leave(&script);
  rig_driver = working;
  CHECK(!done && resumes_left <= 0);
  CHECK_EQUAL(cu_error_kind(), CU_ERROR_SCRIPT);
}

TEST(nothing_writes_to_the_caller_after_an_interrupted_download) {
  rig_reset();
  EACH(i, sizes) {
    cu_span span = guarded(rig_device, sizes[i], CU_MEMORY_DEVICE);
    unsigned char *host = noise(span.size, 9), *untouched = noise(span.size, 9);
    rig_delay(cu_stream_on(rig_device));
    interrupt_transfer(span, host, false);
    /* The abandoned copy must not spoil the slot under the next one either. */
    CHECK(cu_upload(span, untouched) && holds(span, untouched) && cu_sync());
    CHECK(memcmp(host, untouched, span.size) == 0);
    free(host), free(untouched);
    RIG_END(span.block);
  }
}

TEST(an_upload_that_waits_can_be_interrupted) {
  rig_reset();
  cu_span span = guarded(rig_device, 6 * MIB, CU_MEMORY_DEVICE); /* more pieces than slots */
  unsigned char *bytes = noise(span.size, 10);
  interrupt_transfer(span, bytes, true);
  CHECK(cu_upload(span, bytes) && holds(span, bytes));
  free(bytes);
  RIG_END(span.block);
}

TEST(a_transfer_takes_the_ring_that_suits_it_or_a_smaller_one) {
  static const size_t asked[] = {CU_SMALL_SLOT, CU_SMALL_SLOT + 1, 4 * MIB, 4 * MIB - 1, MIB};
  static const size_t given[] = {CU_SMALL_SLOT, CU_MEDIUM_SLOT, CU_LARGE_SLOT, CU_MEDIUM_SLOT,
                                 CU_SMALL_SLOT};
  rig_reset();
  cu_staging *rings[sizeof asked / sizeof *asked];
  cu_visit visit;
  CHECK(cu_device_enter(rig_device, &visit));
  EACH(i, asked) {
    CHECK((rings[i] = cu_staging_take(rig_device, NULL, asked[i])));
    CHECK_EQUAL(rings[i]->slot_size, given[i]);
  }
  check_round_trip(CU_MEMORY_DEVICE, 3 * MIB + 5);
  EACH(i, rings) cu_staging_give_back(rings[i]);
  cu_device_leave(&visit);
}

TEST(transfers_work_when_every_ring_is_taken) {
  rig_reset();
  cu_staging *rings[100];
  size_t count = 0, pinned = 0;
  cu_visit visit;
  CHECK(cu_device_enter(rig_device, &visit));
  while (count < 100 && (rings[count] = cu_staging_take(rig_device, NULL, SIZE_MAX)))
    pinned += CU_STAGING_SLOTS * rings[count++]->slot_size;
  CHECK(count > 2 && pinned <= (size_t)64 * MIB);
  EACH(size, sizes) check_round_trip(CU_MEMORY_DEVICE, sizes[size]);
  while (count) cu_staging_give_back(rings[--count]);
  cu_device_leave(&visit);
}

static CUresult refuse_copy(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  return (void)to, (void)from, (void)size, (void)stream, CUDA_ERROR_INVALID_VALUE;
}

TEST(a_failed_copy_is_an_error_and_the_next_one_works) {
  EACH(i, sizes) {
    rig_reset();
    cu_span span = guarded(rig_device, sizes[i], CU_MEMORY_DEVICE);
    unsigned char *bytes = noise(span.size, 11);
    rig_driver.cuMemcpyHtoDAsync = refuse_copy;
    CHECK_REFUSED(cu_upload(span, bytes), "cannot copy to the device");
    rig_reset();
    CHECK(cu_upload(span, bytes) && holds(span, bytes));
    free(bytes);
    RIG_END(span.block);
  }
}

static void *transfer_repeatedly(void *data) {
  const recording *work = data;
  cu_stream *stream = cu_stream_new(0);
  bool right = stream && cu_stream_push(stream);
  EACH(i, sizes) {
    cu_span span = part(work->span, 0, sizes[i]);
    right = right && cu_upload(span, work->bytes + i) && holds(span, work->bytes + i);
  }
  right = right && cu_stream_pop(stream);
  cu_release(stream);
  return right ? data : NULL;
}

TEST(threads_transfer_at_once) {
  rig_reset();
  pthread_t threads[4];
  recording work[4];
  EACH(i, threads) {
    work[i] = (recording){guarded(rig_device, 10 * MIB, CU_MEMORY_DEVICE), noise(10 * MIB, i)};
    CHECK(!pthread_create(&threads[i], NULL, transfer_repeatedly, &work[i]));
  }
  EACH(i, threads) {
    void *result;
    CHECK(!pthread_join(threads[i], &result) && result);
    free(work[i].bytes);
    cu_release(work[i].span.block);
  }
  CHECK(cu_sync());
}

static bool read_status(const char *thread, char *status, size_t size) {
  char path[300];
  snprintf(path, sizeof path, "/proc/self/task/%s/status", thread);
  FILE *file = fopen(path, "r");
  if (!file) return false;
  status[fread(status, 1, size - 1, file)] = '\0';
  return fclose(file) == 0;
}

TEST(helper_threads_are_few_and_leave_signals_to_the_script) {
  rig_reset();
  check_round_trip(CU_MEMORY_DEVICE, MIB);
  DIR *threads = opendir("/proc/self/task");
  CHECK(threads);
  int helpers = 0;
  char status[4096];
  for (struct dirent *thread; (thread = readdir(threads));) {
    if (!read_status(thread->d_name, status, sizeof status) || !strstr(status, "cu copy")) continue;
    const char *blocked = strstr(status, "SigBlk:");
    CHECK(!blocked || strtoull(blocked + strlen("SigBlk:"), NULL, 16) >> (SIGINT - 1) & 1);
    helpers++;
  }
  closedir(threads);
  if (!helpers) check_skip("one core has no helpers");
  CHECK(helpers < 12);
}
