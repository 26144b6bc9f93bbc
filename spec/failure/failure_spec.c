/* Each host allocation and each driver call of a typical program fails in turn. The program must
   get an error that tells of it, or right results; leak nothing; and work when it is run again. */
#include "compile_support.h"
#include "cu.h"
#include "program.h"
#include "sweep.h"

/* A GPU is shared with other processes, and keeps freed memory in reserve. */
static size_t cpu_device_memory_in_use(void) {
  size_t free_bytes = 0, total_bytes = 0;
  cu_device *device = cu_current_device();
  if (cu_same(cu_device_kind(device), "cpu"))
    CHECK(cu_device_memory(device, &free_bytes, &total_bytes));
  return total_bytes - free_bytes;
}

static void fail_every_call_of(bool (*step)(void)) {
  write_program();
  load_program();
  /* The kernels are loaded on the device by their first launch, and stay. */
  CHECK(use_arrays() && use_structs());
  release_objects();
  settle();
  size_t in_use = cpu_device_memory_in_use();
  fail_in_turn(step, every_call);
  fail_in_turn(step, lasting);
  CHECK_EQUAL(cpu_device_memory_in_use(), in_use);
}

TEST(starting_the_device) { fail_in_turn(start_device, every_call); }

COMPILE_TEST(compiling_into_an_empty_cache_and_then_from_it) {
  write_program();
  fail_in_turn(compile_and_launch, every_call);
  fail_in_turn(compile_and_launch, every_call);
  fail_in_turn(compile_and_launch, lasting);
}

COMPILE_TEST(linking_and_instantiating) { fail_in_turn(link_and_instantiate, every_place); }
COMPILE_TEST(compiling_bad_source) { fail_in_turn(refuse_bad_source, every_call); }
TEST(large_copies) { fail_in_turn(copy_much_data, every_place); }
COMPILE_TEST(arrays) { fail_every_call_of(use_arrays); }
COMPILE_TEST(structs) { fail_every_call_of(use_structs); }
COMPILE_TEST(host_data) { fail_every_call_of(pass_host_data); }
COMPILE_TEST(streams) { fail_every_call_of(use_streams); }
COMPILE_TEST(graphs) { fail_every_call_of(replay_graph); }
COMPILE_TEST(batches) { fail_every_call_of(run_batch); }
COMPILE_TEST(dlpack) { fail_every_call_of(share_by_dlpack); }
COMPILE_TEST(npy_files) { fail_every_call_of(save_and_load); }

COMPILE_TEST(reporting_a_fault) {
  if (!cu_same(cu_device_kind(cu_current_device()), "cpu"))
    check_skip("needs the CPU device: a fault would take a GPU from the process");
  fail_every_call_of(stray_out_of_bounds);
}

COMPILE_TEST(expressions) {
  CHECK(map_and_reduce());
  release_objects();
  settle();
  fail_in_turn(map_and_reduce, every_place);
}

COMPILE_TEST(tuning) {
  write_program();
  load_program();
  CHECK(tune_and_time());
  release_objects();
  settle();
  fail_in_turn(tune_and_time, every_place);
}
