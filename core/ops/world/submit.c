/* Giving a collective to NCCL, as work on the current stream. */
#include "memory/copy.h"
#include "ops/world/watchdog.h"
#include "platform/fault.h"

enum { HAS_SENT = 1, HAS_RECEIVED = 2 };

static void *address_of(cu_span span) { return (void *)(uintptr_t)span.address; }

static ncclResult_t exchange(const cu_world *world, const cu_collective *call) {
  const cu_nccl *nccl = &world->nccl;
  ncclResult_t result = nccl->GroupStart();
  if (result) return result;
  if (call->read.size)
    result = nccl->Send(address_of(call->read), call->read.size, ncclUint8, call->to,
                        world->communicator, world->stream);
  if (call->written.size && !result)
    result = nccl->Recv(address_of(call->written), call->written.size, ncclUint8, call->source,
                        world->communicator, world->stream);
  ncclResult_t ended = nccl->GroupEnd();
  return result ? result : ended;
}

static ncclResult_t call_nccl(const cu_world *world, const cu_collective *call) {
  const cu_nccl *nccl = &world->nccl;
  ncclComm_t communicator = world->communicator;
  void *from = address_of(call->read), *to = address_of(call->written);
  switch (call->kind) {
  case CU_ALL_REDUCE:
  case CU_REDUCE_SCATTER:
    return (call->kind == CU_ALL_REDUCE ? nccl->AllReduce : nccl->ReduceScatter)(
        from, to, call->written.size / call->element_size, call->type, call->op, communicator,
        world->stream);
  case CU_ALL_GATHER:
    return nccl->AllGather(from, to, call->read.size, ncclUint8, communicator, world->stream);
  case CU_BROADCAST:
    to = to ? to : from;
    return nccl->Broadcast(to, to, call->read.size + call->written.size, ncclUint8, call->source,
                           communicator, world->stream);
  default: return exchange(world, call);
  }
}

static void make_call(void *data) {
  cu_world *world = data;
  world->result = call_nccl(world, &world->call);
}

/* NCCL connects ranks when they first need it, and waits for the other end to do the same. */
static bool is_first_of_its_kind(const cu_world *world, const cu_collective *call) {
  if (call->kind != CU_EXCHANGE) return !(world->connected_kinds >> call->kind & 1);
  return (call->read.size && !(world->connected_peers[call->to] & HAS_SENT)) ||
         (call->written.size && !(world->connected_peers[call->source] & HAS_RECEIVED));
}

static void note_connected(cu_world *world, const cu_collective *call) {
  world->connected_kinds |= 1U << call->kind;
  if (call->kind != CU_EXCHANGE) return;
  if (call->read.size) world->connected_peers[call->to] |= HAS_SENT;
  if (call->written.size) world->connected_peers[call->source] |= HAS_RECEIVED;
}

static CU_COLD bool make_first_call(cu_world *world) {
  world->errand = (cu_errand){make_call, world, .device = world->device};
  if (!cu_start_errand(&world->errand)) return false; /* nothing has happened */
  note_connected(world, &world->call);
  cu_errand_end end = cu_await_errand(&world->errand, world->timeout);
  if (end == CU_ERRAND_LATE) cu_world_time_out(world);
  if (end == CU_ERRAND_FAILED) cu_world_lose(world, "a collective was interrupted");
  return end != CU_ERRAND_FAILED;
}

typedef struct submission {
  cu_world *world;
  bool failed; /* with an error of its own, which the queue has no words for */
} submission;

static CU_FLAT CUresult enqueue(const cu_driver *driver, CUstream stream, void *data) {
  submission *self = data;
  cu_world *world = self->world;
  /* A library for the CPU device cannot queue work there, and so does it at once. */
  CUresult result = driver->checker ? driver->cuStreamSynchronize(stream) : CUDA_SUCCESS;
  if (result) return result;
  world->stream = stream;
  if (is_first_of_its_kind(world, &world->call))
    self->failed = !make_first_call(world);
  else
    make_call(world);
  return CUDA_SUCCESS;
}

static bool check_outcome(cu_world *world) {
  cu_device *device = world->device;
  if (!device->unusable && world->result) {
    cu_nccl_fail(&world->nccl, world->result, world->call.action);
    if (world->result == ncclInvalidArgument) return false; /* nothing has happened */
    cu_world_lose(world, cu_error_detail());
  }
  return cu_check(device, CUDA_SUCCESS, world->call.action);
}

static bool submit_in_turn(cu_world *world, const cu_collective *call) {
  /* A call that was given up on may still be reading world->call. */
  if (!cu_check(world->device, CUDA_SUCCESS, call->action)) return false;
  world->call = *call;
  cu_use uses[3] = {cu_span_use(world->token->span, true)};
  size_t count = 1;
  bool in_place =
      call->read.address == call->written.address && call->read.size == call->written.size;
  if (call->read.size && !in_place) uses[count++] = cu_span_use(call->read, false);
  if (call->written.size) uses[count++] = cu_span_use(call->written, true);
  submission self = {world, false};
  return cu_submit_followed(cu_stream_on(world->device), &(cu_work){enqueue, &self, call->action},
                            cu_watchdog_expect, uses, count) &&
         !self.failed && check_outcome(world);
}

bool cu_world_submit(cu_world *world, const cu_collective *call) {
  if (!call->read.size && !call->written.size) return true;
  if (!world->communicator) return !call->written.size || cu_copy(call->written, call->read);
  uint64_t turn = world->turn & ~1ULL;
  if (!atomic_compare_exchange_strong(&world->turn, &turn, turn + 1))
    return cu_fail(CU_ERROR_GENERAL,
                   "cannot %s while another thread is in a collective: every rank must make these "
                   "calls in one order",
                   call->action);
  bool ok = submit_in_turn(world, call);
  atomic_store_explicit(&world->turn, turn + 2, memory_order_release);
  return ok;
}
