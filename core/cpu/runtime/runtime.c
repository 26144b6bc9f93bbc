/* Finding a service by name; malloc, free and assert. */
#include "cpu/runtime/runtime.h"

#include <string.h>

#include "cpu/machine/fault.h"
#include "cpu/memory.h"
#include "platform/arithmetic.h"
#include "platform/letters.h"

enum { HEAP_GRAIN = 16 };

static atomic_size_t heap_used[CPU_MAX_DEVICES];

void *cpu_request_memory(const cpu_request *request, uint64_t address, size_t size, bool writes) {
  cpu_access access = {address, size, 1, CPU_GENERIC, writes};
  return cpu_host_place(request->warp, request->op, request->lane, access);
}

const char *cpu_request_string(const cpu_request *request, uint64_t address, size_t limit) {
  if (!limit) return "";
  const char *text = cpu_request_memory(request, address, 1, false);
  cpu_span span = cpu_span_at(request->warp, request->op, address);
  size_t room = span.size - (address - span.base);
  if (room < limit && !memchr(text, '\0', room))
    cpu_request_memory(request, address + room, 1, false);
  return text;
}

static size_t heap_cost(size_t size) { return size ? cu_round_up(size, HEAP_GRAIN) : HEAP_GRAIN; }

uint64_t cpu_malloc(const cpu_request *request) {
  const cpu_launch *launch = &request->warp->worker->grid->launch;
  int device = launch->kernel->program->device;
  size_t size = request->arguments[0].wide;
  if (size > launch->limits.heap) return 0;
  uint64_t address = 0;
  if (atomic_fetch_add(&heap_used[device], heap_cost(size)) + size <= launch->limits.heap)
    address = cpu_memory_allocate(size ? size : 1, CPU_MEMORY_HEAP, device, NULL);
  if (!address) atomic_fetch_sub(&heap_used[device], heap_cost(size));
  return address;
}

uint64_t cpu_free(const cpu_request *request) {
  uint64_t address = request->arguments[0].wide;
  if (!address) return 0;
  cpu_allocation block;
  if (!cpu_memory_find(address, &block) || block.base != address || block.kind != CPU_MEMORY_HEAP ||
      block.name)
    cpu_fault(request->warp, request->op, request->lane, CUDA_ERROR_LAUNCH_FAILED,
              "free of 0x%llx, which malloc did not give", (unsigned long long)address);
  if (!cpu_memory_free(address))
    cpu_fault(request->warp, request->op, request->lane, CUDA_ERROR_LAUNCH_FAILED,
              "a block of %llu bytes from malloc is freed twice", (unsigned long long)block.size);
  atomic_fetch_sub(&heap_used[block.device], heap_cost(block.size));
  return 0;
}

static uint64_t fail_assertion(const cpu_request *request) {
  const char *expression = cpu_request_string(request, request->arguments[0].wide, SIZE_MAX);
  const char *file = cpu_request_string(request, request->arguments[1].wide, SIZE_MAX);
  cpu_line line = {.file = file, .number = request->arguments[2].word};
  cpu_op at_line = {.line = &line};
  cpu_fault(request->warp, &at_line, request->lane, CUDA_ERROR_ASSERT, "assert(%.2000s) failed",
            expression);
}

static uint64_t call_pure_virtual(const cpu_request *request) {
  cpu_fault(request->warp, request->op, request->lane, CUDA_ERROR_LAUNCH_FAILED,
            "call of a pure virtual function");
}

static const cpu_named_service services[] = {
    {"vprintf", cpu_print},
    {"malloc", cpu_malloc},
    {"free", cpu_free},
    {"__assertfail", fail_assertion},
    {"__cxa_pure_virtual", call_pure_virtual},
    {0},
};

cpu_service *cpu_find_service(const char *name) {
  static const char prefix[] = "__cudaCDP2";
  const cpu_named_service *row = services;
  if (cu_starts_with(name, prefix)) {
    row = cpu_launch_services;
    name += strlen(prefix);
  }
  for (; row->name; row++) {
    if (!cu_starts_with(name, row->name)) continue;
    const char *suffix = name + strlen(row->name);
    if (!*suffix || !strcmp(suffix, "_ptsz")) return row->service;
  }
  return NULL;
}

bool cpu_is_runtime_name(const char *name) {
  return cu_starts_with(name, "__cuda") || cu_starts_with(name, "cuda");
}
