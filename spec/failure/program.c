#include "program.h"

#include <stdlib.h>

#include "compile_support.h"
#include "cu.h"
#include "platform/dlpack.h"

enum { LENGTH = 4, MAX_OBJECTS = 32 };

static const char header[] = "struct Step { int amount; int *to; };";
static const char source[] =
    "#include \"step.h\"\n"
    "__device__ int base = 10;\n"
    "__global__ void add(int *x, int amount) { x[threadIdx.x] += amount; }\n"
    "__global__ void take(Step step, const Step *more) {\n"
    "  step.to[threadIdx.x] += step.amount;\n"
    "  more->to[threadIdx.x] += more->amount + base;\n"
    "}";
static const cu_shape shape = {1, {LENGTH}};

static const char *source_path, *array_path;
static cu_module *module;
static cu_kernel *add, *take;
static const cu_type *step_type;

static const void *objects[MAX_OBJECTS];
static size_t object_count;

static void *kept(const void *object) { return (void *)(objects[object_count++] = object); }

void release_objects(void) {
  while (object_count) cu_release(objects[--object_count]);
}

void write_program(void) {
  save_text("step.h", header);
  source_path = save_text("program.cu", source);
  array_path = test_path("array.npy");
}

void load_program(void) {
  CHECK(module = held(cu_load(source_path, NULL)));
  CHECK(add = held(cu_module_kernel(module, "add", NULL)));
  CHECK(take = held(cu_module_kernel(module, "take", NULL)));
  CHECK(step_type = held(cu_module_type(module, "Step")));
}

/* 0, 1, 2, 3. */
static cu_array *counting(cu_memory memory) {
  cu_value items[LENGTH] = {cu_integer(0), cu_integer(1), cu_integer(2), cu_integer(3)};
  cu_value data = cu_sequence(items, LENGTH);
  return kept(cu_array_from(&data, cu_dtype("int32"), memory));
}

static bool counts_from(cu_array *array, int first) {
  int values[LENGTH];
  if (!array || !cu_array_read(array, values, sizeof values)) return false;
  for (int i = 0; i < LENGTH; i++) CHECK_EQUAL(values[i], first + i);
  return true;
}

static bool launch(cu_kernel *kernel, cu_value first, cu_value second) {
  return cu_launch(kernel, (cu_value[]){cu_integer(1), cu_integer(LENGTH), first, second}, 4);
}

static bool add_to(cu_array *array, int amount) {
  return launch(add, cu_object_value(array), cu_integer(amount));
}

static bool prints_as(const void *object, const char *part) {
  char *text = cu_describe(object);
  if (!text) return false;
  CHECK_CONTAINS(text, part);
  free(text);
  return true;
}

bool start_device(void) {
  cu_device *device = cu_current_device();
  return device && prints_as(device, cu_device_arch(device)) &&
         counts_from(counting(CU_MEMORY_DEVICE), 0) && cu_sync();
}

bool compile_and_launch(void) {
  cu_compile_options options = {.defines = &(cu_named_text){"N", {"1", 1}}, .define_count = 1};
  cu_module *loaded = kept(cu_load(source_path, &options));
  cu_kernel *kernel = loaded ? kept(cu_module_kernel(loaded, "add", NULL)) : NULL;
  if (!kernel) return false;
  CHECK_TEXT(cu_kernel_signature(kernel), "add(int *x, int amount)");
  cu_array *x = counting(CU_MEMORY_DEVICE);
  return x && launch(kernel, cu_object_value(x), cu_integer(5)) && counts_from(x, 5);
}

bool link_and_instantiate(void) {
  cu_bytes callee = cu_bytes_of("__device__ int twice(int x) { return 2 * x; }");
  cu_bytes caller = cu_bytes_of("#include <stdint.h>\n"
                                "namespace n { enum Way { up, down }; struct Pair { int2 at; }; }\n"
                                "extern __device__ int twice(int x);\n"
                                "template <class T> __global__ void move(T *x, n::Way way) {\n"
                                "  x[threadIdx.x] += way == n::up ? twice(4) : INT8_MIN;\n"
                                "}");
  cu_module *linked =
      kept(cu_compile(caller, &(cu_compile_options){.link = &callee, .link_count = 1}));
  cu_kernel *kernel = linked ? kept(cu_module_kernel(linked, "move<int>", NULL)) : NULL;
  const cu_type *pair = kernel ? kept(cu_module_type(linked, "n::Pair")) : NULL;
  if (!pair) return false;
  CHECK_EQUAL(cu_type_size(pair), 8);
  cu_array *x = counting(CU_MEMORY_DEVICE);
  return x && launch(kernel, cu_object_value(x), cu_string("up")) && counts_from(x, 8);
}

bool refuse_bad_source(void) {
  CHECK(!cu_compile(cu_bytes_of("__global__ void k() { mistake; }"), NULL));
  if (cu_error_kind() != CU_ERROR_COMPILE) return false;
  CHECK_CONTAINS(cu_error_message(), "mistake");
  return true;
}

bool use_arrays(void) {
  cu_value seven = cu_integer(7);
  for (cu_memory memory = CU_MEMORY_DEVICE; memory <= CU_MEMORY_MANAGED; memory++) {
    cu_array *x = counting(memory);
    cu_array *copy = x ? kept(cu_array_copy(x)) : NULL;
    cu_array *rows = copy ? kept(cu_full(&(cu_shape){2, {2, LENGTH}}, &seven, NULL, memory)) : NULL;
    cu_array *row = rows ? kept(cu_array_row(rows, 1)) : NULL;
    cu_value data = cu_object_value(copy);
    if (!row || !add_to(copy, 2) || !cu_array_set(row, &data) || !counts_from(x, 0) ||
        !prints_as(rows, "[2, 3, 4, 5]"))
      return false;
  }
  return true;
}

/* Large enough to be staged, and converted on several threads. */
bool copy_much_data(void) {
  static int32_t values[1 << 20];
  static int64_t widened[CU_COUNT(values)];
  const size_t last = CU_COUNT(values) - 1;
  widened[0] = widened[last] = 0;
  values[0] = values[last] = 7;
  cu_buffer buffer = {values, "i", sizeof *values, 1, (int64_t[]){CU_COUNT(values)}, NULL, true};
  cu_value data = cu_buffer_value(&buffer);
  cu_array *x = kept(cu_array_from(&data, cu_dtype("int64"), CU_MEMORY_DEVICE));
  if (!x || !cu_array_read(x, widened, sizeof widened)) return false;
  CHECK(widened[0] == 7 && widened[last] == 7);
  return true;
}

bool use_structs(void) {
  cu_array *x = counting(CU_MEMORY_DEVICE), *y = x ? counting(CU_MEMORY_DEVICE) : NULL;
  if (!y) return false;
  cu_value named[] = {cu_string("amount"), cu_integer(1), cu_string("to"), cu_object_value(x)};
  cu_value element = cu_sequence((cu_value[]){cu_integer(2), cu_object_value(y)}, 2);
  cu_value elements = cu_sequence(&element, 1);
  cu_array *steps = kept(cu_array_from(&elements, step_type, CU_MEMORY_DEVICE));
  cu_array *copy = steps ? kept(cu_array_copy(steps)) : NULL;
  cu_array *base = copy ? kept(cu_module_variable(module, "base")) : NULL;
  cu_value twenty = cu_integer(20);
  return base && cu_array_fill(base, &twenty) &&
         launch(take, cu_map_value(named, 2), cu_object_value(copy)) && counts_from(x, 1) &&
         counts_from(y, 22);
}

bool pass_host_data(void) {
  int values[2 * LENGTH] = {0, -1, 1, -1, 2, -1, 3, -1};
  cu_buffer every_other = {values, "i", sizeof(int), 1, shape.extents, (int64_t[]){8}, false};
  cu_buffer first_four = {values, "i", sizeof(int), 1, shape.extents, NULL, false};
  cu_value data = cu_buffer_value(&every_other);
  if (!counts_from(kept(cu_array_from(&data, NULL, CU_MEMORY_DEVICE)), 0) ||
      !launch(add, cu_buffer_value(&first_four), cu_integer(3)))
    return false;
  CHECK(values[0] == 3 && values[3] == 2 && values[4] == 2);
  return true;
}

bool stray_out_of_bounds(void) {
  cu_array *x = kept(cu_zeros(&(cu_shape){1, {1}}, cu_dtype("int32"), CU_MEMORY_DEVICE));
  if (!x || !add_to(x, 1)) return false;
  CHECK(!cu_sync());
  if (cu_error_kind() != CU_ERROR_DEVICE_FAULT) return false;
  return strstr(cu_error_message(), "out of bounds") || strstr(cu_error_message(), "illegal");
}

/* Each stream adds to what the one before it wrote. */
bool use_streams(void) {
  cu_array *x = counting(CU_MEMORY_DEVICE);
  if (!x) return false;
  cu_event *events[3];
  for (int i = 0; i < 3; i++) {
    cu_stream *stream = kept(cu_stream_new(0));
    if (!stream || !cu_stream_push(stream)) return false;
    bool added = add_to(x, 1);
    if (!cu_stream_pop(stream) || !added || !(events[i] = kept(cu_stream_record(stream))))
      return false;
  }
  double seconds;
  return counts_from(x, 3) && cu_event_elapsed(events[2], events[0], &seconds);
}

static bool add_through_copy(void *array) {
  cu_array *copy = kept(cu_array_copy(array));
  cu_value data = cu_object_value(copy);
  return copy && add_to(copy, 2) && cu_array_set(array, &data);
}

bool replay_graph(void) {
  cu_array *x = counting(CU_MEMORY_DEVICE);
  cu_graph *graph = x ? kept(cu_graph_record(add_through_copy, x)) : NULL;
  return graph && cu_graph_launch(graph) && cu_graph_launch(graph) && counts_from(x, 4);
}

bool run_batch(void) {
  enum { LAUNCHES = 200 };
  cu_array *x = counting(CU_MEMORY_DEVICE);
  if (!x || !cu_batch_begin()) return false;
  bool launched = true;
  for (int i = 0; launched && i < LAUNCHES; i++) launched = add_to(x, i);
  return cu_batch_end() && launched && counts_from(x, LAUNCHES * (LAUNCHES - 1) / 2);
}

bool save_and_load(void) {
  cu_array *x = counting(CU_MEMORY_DEVICE);
  cu_array *steps = x ? kept(cu_zeros(&shape, step_type, CU_MEMORY_DEVICE)) : NULL;
  if (!steps || !cu_array_save(steps, array_path)) return false;
  cu_array *loaded = kept(cu_load_array(array_path, CU_MEMORY_DEVICE));
  return loaded && prints_as(loaded, "amount") && cu_array_save(x, array_path) &&
         counts_from(kept(cu_load_array(array_path, CU_MEMORY_DEVICE)), 0);
}

bool map_and_reduce(void) {
  cu_array *x = counting(CU_MEMORY_DEVICE);
  cu_operand operands[] = {{"x", cu_object_value(x)}, {"n", cu_integer(3)}};
  cu_expression expression = {.text = "x + n", .operands = operands, .operand_count = 2};
  cu_value sum;
  if (!x || !counts_from(kept(cu_map(&expression)), 3) || !cu_reduce("sum", &expression, &sum))
    return false;
  CHECK_EQUAL(sum.as.integer, 18);
  return true;
}

/* Out and in again, in both forms. A tensor that is not deleted shows as a leaked array. */
bool share_by_dlpack(void) {
  cu_array *x = counting(CU_MEMORY_DEVICE);
  cu_stream *stream = x ? kept(cu_stream_new(0)) : NULL;
  if (!stream) return false;
  intptr_t handle = (intptr_t)cu_stream_handle(stream);
  DLManagedTensorVersioned *versioned = add_to(x, 1) ? cu_to_dlpack(x, handle) : NULL;
  cu_array *view = versioned ? kept(cu_from_dlpack(versioned, handle)) : NULL;
  DLManagedTensor *legacy =
      view && add_to(view, 2) ? cu_to_legacy_dlpack(view, CU_DLPACK_LEGACY_STREAM) : NULL;
  return legacy && counts_from(kept(cu_from_legacy_dlpack(legacy, CU_DLPACK_LEGACY_STREAM)), 3);
}

static bool run_candidate(cu_kernel *kernel, const size_t *choice, void *array) {
  (void)choice;
  return launch(kernel, cu_object_value(array), cu_integer(0));
}

static bool add_nothing(void *array) { return add_to(array, 0); }

/* A candidate that meets the failure is skipped with that error, which counts as the step's. */
bool tune_and_time(void) {
  static const cu_bytes values[] = {{"1", 1}, {"2", 1}};
  cu_array *x = counting(CU_MEMORY_DEVICE);
  cu_tuning tuning = {
      cu_bytes_of("__global__ void add(int *x, int n) { x[threadIdx.x] += N * n; }"),
      .space = &(cu_tunable){"N", values, CU_COUNT(values)}, .tunable_count = 1,
      .run = run_candidate, .data = x};
  size_t count;
  cu_candidate *candidates = x ? cu_tune(&tuning, &count) : NULL;
  if (!candidates) return false;
  CHECK(count == 2 && candidates[0].kernel && candidates[0].seconds <= candidates[1].seconds);
  bool all_ran = candidates[1].kernel || cu_fail(CU_ERROR_GENERAL, "%s", candidates[1].error);
  cu_candidates_free(candidates, count);
  cu_timing timing;
  return all_ran && cu_time(add_nothing, x, &timing) && counts_from(x, 0);
}

bool use_collectives(void) {
  cu_world *world = cu_world_join(0);
  cu_array *x = world ? counting(CU_MEMORY_DEVICE) : NULL;
  cu_array *sum = x ? kept(cu_zeros(&shape, cu_dtype("int32"), CU_MEMORY_DEVICE)) : NULL;
  if (!sum || !cu_world_all_reduce(world, x, "sum", sum) || !cu_world_broadcast(world, sum, 0))
    return false;
  cu_array *all = kept(cu_world_all_gather(world, sum, NULL));
  cu_array *share = all ? kept(cu_world_reduce_scatter(world, all, "max", NULL)) : NULL;
  cu_array *received = share ? kept(cu_zeros(&shape, cu_dtype("int32"), CU_MEMORY_DEVICE)) : NULL;
  return received && cu_world_exchange(world, share, received, 0, 0) && cu_world_barrier(world) &&
         counts_from(received, 0);
}
