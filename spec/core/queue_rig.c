#include "queue_rig.h"

#include <stdlib.h>

#include "memory/copy.h"

static const char ptx_head[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                               ".visible .entry delay() {\n"
                               "  .reg .b64 %now, %end; .reg .pred %more;\n"
                               "  mov.u64 %end, %globaltimer;\n"
                               "  add.u64 %end, %end, 20000000;\n"
                               "again:\n"
                               "  mov.u64 %now, %globaltimer;\n"
                               "  setp.lt.u64 %more, %now, %end;\n"
                               "  @%more bra again;\n"
                               "  ret;\n"
                               "}\n";

#define PTX_STEP                                                                                   \
  ".visible .entry step%d(.param .u64 out, .param .u64 in, .param .u32 add) {\n"                   \
  "  .reg .b64 %%out, %%in, %%offset; .reg .b32 %%i, %%x, %%y, %%add;\n"                           \
  "  ld.param.u64 %%out, [out]; ld.param.u64 %%in, [in]; ld.param.u32 %%add, [add];\n"             \
  "  mov.u32 %%i, %%ctaid.x; mul.wide.u32 %%offset, %%i, 4;\n"                                     \
  "  add.u64 %%out, %%out, %%offset; add.u64 %%in, %%in, %%offset;\n"                              \
  "  ld.u32 %%x, [%%in]; ld.u32 %%y, [%%out];\n"                                                   \
  "  mad.lo.u32 %%y, %%y, %d, %%x; add.u32 %%y, %%y, %%add; st.u32 [%%out], %%y;\n"                \
  "  ret;\n"                                                                                       \
  "}\n"

static const size_t step_sizes[] = {8, 8, 4};
static cu_function steps[RIG_KERNELS] = {{NULL, "step0", false, 3, step_sizes},
                                         {NULL, "step1", false, 3, step_sizes},
                                         {NULL, "step2", false, 3, step_sizes},
                                         {NULL, "step3", false, 3, step_sizes}};
static cu_function delay = {.name = "delay"};
static const cu_driver *real;

const cu_function *const rig_kernels[RIG_KERNELS] = {steps, steps + 1, steps + 2, steps + 3};
rig_counts rig_calls;
cu_device *rig_device;
cu_driver rig_driver;

static CUresult launch(const CUlaunchConfig *config, CUfunction function, void **parameters,
                       void **extra) {
  rig_calls.launches++;
  return real->cuLaunchKernelEx(config, function, parameters, extra);
}

static CUresult launch_graph(CUgraphExec executable, CUstream stream) {
  rig_calls.graph_launches++;
  return real->cuGraphLaunch(executable, stream);
}

static CUresult instantiate(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
  rig_calls.instantiations++;
  return real->cuGraphInstantiateWithFlags(executable, graph, flags);
}

static CUresult patch(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *settings) {
  rig_calls.patches++;
  return real->cuGraphKernelNodeSetParams(node, settings);
}

static CUresult record_event(CUevent event, CUstream stream) {
  rig_calls.event_records++;
  return real->cuEventRecord(event, stream);
}

static CUresult wait_for_event(CUstream stream, CUevent event, unsigned flags) {
  rig_calls.stream_waits++;
  return real->cuStreamWaitEvent(stream, event, flags);
}

static CUresult allocate(CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream stream) {
  rig_calls.allocations++;
  return real->cuMemAllocFromPoolAsync(address, size, pool, stream);
}

static CUresult free_in_order(CUdeviceptr address, CUstream stream) {
  rig_calls.frees++;
  return real->cuMemFreeAsync(address, stream);
}

static void load_kernels(void) {
  cu_text text = {0};
  cu_text_add(&text, "%s", ptx_head);
  for (int i = 0; i < RIG_KERNELS; i++) cu_text_add(&text, PTX_STEP, i, i);
  char *ptx = cu_text_finish(&text);
  cu_visit visit;
  CHECK(ptx && cu_device_enter(rig_device, &visit));
  CUmodule module;
  CHECK_EQUAL(real->cuModuleLoadDataEx(&module, ptx, 0, NULL, NULL), CUDA_SUCCESS);
  for (int i = 0; i < RIG_KERNELS; i++)
    CHECK_EQUAL(real->cuModuleGetFunction(&steps[i].handle, module, steps[i].name), CUDA_SUCCESS);
  if (!real->checker)
    CHECK_EQUAL(real->cuModuleGetFunction(&delay.handle, module, delay.name), CUDA_SUCCESS);
  cu_device_leave(&visit);
  free(ptx);
}

void rig_reset(void) {
  if (!real) {
    CHECK(rig_device = cu_current_device());
    real = rig_device->driver;
    load_kernels();
  }
  rig_driver = *real;
  rig_driver.cuLaunchKernelEx = launch;
  rig_driver.cuGraphLaunch = launch_graph;
  rig_driver.cuGraphInstantiateWithFlags = instantiate;
  rig_driver.cuGraphKernelNodeSetParams = patch;
  rig_driver.cuEventRecord = record_event;
  rig_driver.cuStreamWaitEvent = wait_for_event;
  rig_driver.cuMemAllocFromPoolAsync = allocate;
  rig_driver.cuMemFreeAsync = free_in_order;
  rig_device->driver = &rig_driver;
  rig_device->checks_memory = real->checker;
  CHECK(cu_sync());
  rig_calls = (rig_counts){0};
}

void rig_reset_as_gpu(void) {
  rig_reset();
  rig_driver.checker = NULL;
  rig_device->checks_memory = false;
}

cu_span rig_words(cu_block *block, size_t first, size_t count) {
  return (cu_span){block, block->address + 4 * first, 4 * count};
}

cu_span rig_whole(cu_block *block) { return rig_words(block, 0, block->size / 4); }

cu_block *rig_block(cu_memory memory, uint32_t value) {
  cu_block *block = cu_block_new(rig_device, 4 * RIG_WORDS, memory);
  CHECK(block && cu_fill(rig_whole(block), &value, sizeof value));
  return block;
}

uint32_t rig_read(cu_span span) {
  uint32_t word;
  span.size = sizeof word;
  CHECK(cu_download(&word, span));
  return word;
}

bool rig_step(cu_stream *stream, unsigned kernel, cu_span out, cu_span in, uint32_t add) {
  cu_launch_request request = {.function = &steps[kernel],
                               .grid = {(unsigned)out.size / 4, 1, 1},
                               .block = {1, 1, 1},
                               .parameters = (void *[]){&out.address, &in.address, &add}};
  /* A span with no block stands for a pointer that cu cannot see. */
  cu_use uses[2];
  size_t count = 0;
  if (out.block) uses[count++] = cu_span_use(out, true);
  if (in.block) uses[count++] = cu_span_use(in, false);
  return cu_submit_launch(stream, &request, uses, count);
}

void rig_add(cu_stream *stream, cu_block *out, cu_block *in, uint32_t add) {
  CHECK(rig_step(stream, 0, rig_whole(out), rig_whole(in), add));
}

void rig_delay(cu_stream *stream) {
  cu_launch_request request = {.function = &delay, .grid = {1, 1, 1}, .block = {1, 1, 1}};
  if (delay.handle) CHECK(cu_submit_launch(stream, &request, NULL, 0));
}

void rig_end(const void *const *objects) {
  while (*objects != &rig_calls) cu_release(*objects++);
  CHECK(cu_sync());
}
