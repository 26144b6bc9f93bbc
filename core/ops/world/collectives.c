/* Checking each collective's arguments. The rules are the same in a world of one. */
#include <string.h>

#include "memory/shape.h"
#include "ops/world/world.h"
#include "platform/arithmetic.h"

static const char *const op_names[] = {
    [ncclSum] = "sum", [ncclProd] = "prod", [ncclMax] = "max", [ncclMin] = "min", [ncclAvg] = "avg",
};

static const cu_type_kind reducible[] = {
    [ncclInt8] = CU_TYPE_INT8,
    [ncclUint8] = CU_TYPE_UINT8,
    [ncclInt32] = CU_TYPE_INT32,
    [ncclUint32] = CU_TYPE_UINT32,
    [ncclInt64] = CU_TYPE_INT64,
    [ncclUint64] = CU_TYPE_UINT64,
    [ncclFloat16] = CU_TYPE_FLOAT16,
    [ncclFloat32] = CU_TYPE_FLOAT32,
    [ncclFloat64] = CU_TYPE_FLOAT64,
    [ncclBfloat16] = CU_TYPE_BFLOAT16,
    [ncclFloat8e4m3] = CU_TYPE_FLOAT8_E4M3,
    [ncclFloat8e5m2] = CU_TYPE_FLOAT8_E5M2,
};

static bool choose_op(const char *name, cu_collective *call) {
  for (call->op = 0; call->op < CU_COUNT(op_names); call->op++)
    if (!name || (*name == *op_names[call->op] && strcmp(name, op_names[call->op]) == 0))
      return true;
  return cu_fail(CU_ERROR_ARGUMENT,
                 "NCCL has no operator \"%.40s\"; it has sum, prod, min, max and avg", name);
}

/* Vectors reduce by component, and so do sums of complex numbers. */
static bool choose_reduction(const cu_type *dtype, const char *op, cu_collective *call) {
  if (!choose_op(op, call)) return false;
  const cu_type *scalar = cu_type_innermost(dtype);
  if (cu_type_is_complex(scalar) && (call->op == ncclSum || call->op == ncclAvg))
    scalar = cu_complex_part(scalar);
  call->element_size = scalar->size;
  for (call->type = 0; call->type < CU_COUNT(reducible); call->type++)
    if (reducible[call->type] == scalar->kind) return true;
  return cu_fail(CU_ERROR_ARGUMENT,
                 "NCCL has no %s of %s; it reduces floats, and integers of 8, 32 and 64 bits",
                 op_names[call->op], dtype->name);
}

static bool take_span(const cu_world *world, const cu_array *array, bool writes, cu_span *span) {
  const cu_device *home = array->span.block->resource.device;
  if (home != world->device)
    return cu_fail(CU_ERROR_ARGUMENT,
                   "this rank works on %s, but an array is on %s. Copy it with a.to(device), or "
                   "call cu.world() before making it",
                   world->device->label, home->label);
  if (writes && array->readonly)
    return cu_fail(CU_ERROR_ARGUMENT, "the array that takes the result is read-only");
  *span = array->span;
  return true;
}

static bool take_spans(const cu_world *world, const cu_array *array, const cu_array *out,
                       cu_collective *call) {
  return take_span(world, array, false, &call->read) && take_span(world, out, true, &call->written);
}

static bool check_rank(const cu_world *world, int rank) {
  return (rank >= 0 && rank < world->place.size) ||
         cu_fail(CU_ERROR_ARGUMENT, "there is no rank %d: the ranks are numbered from 0 to %d",
                 rank, world->place.size - 1);
}

/* NCCL works in place only if the smaller of the two is this rank's share of the larger. */
static bool check_overlap(const cu_world *world, const cu_collective *call) {
  bool gathers = call->read.size < call->written.size;
  cu_span share = gathers ? call->read : call->written, all = gathers ? call->written : call->read;
  size_t offset = share.size == all.size ? 0 : share.size * (size_t)world->place.rank;
  return !cu_spans_overlap(share, all) || share.address == all.address + offset ||
         cu_fail(CU_ERROR_ARGUMENT,
                 "out overlaps the array, and neither is this rank's own share of the other");
}

static CU_COLD bool refuse_out(const cu_array *out, const cu_type *dtype, const cu_shape *shape) {
  cu_shape found;
  cu_array_shape(out, &found);
  return cu_fail(CU_ERROR_ARGUMENT, "out needs to be %s of shape %s, got %s of shape %s",
                 dtype->name, cu_show_shape(shape).text, out->dtype->name,
                 cu_show_shape(&found).text);
}

static bool check_out(const cu_array *out, const cu_type *dtype, const cu_shape *shape) {
  bool fits = out->rank == shape->rank && (out->dtype == dtype || cu_type_equal(out->dtype, dtype));
  for (int axis = 0; fits && axis < out->rank; axis++)
    fits = out->extents[axis] == shape->extents[axis];
  return fits || refuse_out(out, dtype, shape);
}

static bool submit_into(cu_world *world, cu_collective *call, const cu_array *array,
                        const cu_shape *shape, const cu_array *out) {
  return check_out(out, array->dtype, shape) && take_spans(world, array, out, call) &&
         check_overlap(world, call) && cu_world_submit(world, call);
}

static cu_array *submit_with_result(cu_world *world, cu_collective *call, const cu_array *array,
                                    const cu_shape *shape, cu_array *out) {
  out = out ? cu_retain(out) : cu_array_new(world->device, shape, array->dtype, CU_MEMORY_DEVICE);
  if (out && submit_into(world, call, array, shape, out)) return out;
  cu_release(out);
  return NULL;
}

bool cu_world_all_reduce(cu_world *world, cu_array *array, const char *op, cu_array *out) {
  cu_collective call = {CU_ALL_REDUCE, .action = "reduce across ranks"};
  cu_shape shape;
  cu_array_shape(array, &shape);
  return choose_reduction(array->dtype, op, &call) && submit_into(world, &call, array, &shape, out);
}

cu_array *cu_world_reduce_scatter(cu_world *world, cu_array *array, const char *op, cu_array *out) {
  cu_collective call = {CU_REDUCE_SCATTER, .action = "reduce and scatter across ranks"};
  if (!choose_reduction(array->dtype, op, &call)) return NULL;
  cu_shape shape;
  cu_array_shape(array, &shape);
  if (shape.rank == 0 || shape.extents[0] % world->place.size) {
    cu_fail(CU_ERROR_ARGUMENT, "an array of shape %s has no first axis that %d ranks can share",
            cu_show_shape(&shape).text, world->place.size);
    return NULL;
  }
  shape.extents[0] /= world->place.size;
  return submit_with_result(world, &call, array, &shape, out);
}

cu_array *cu_world_all_gather(cu_world *world, cu_array *array, cu_array *out) {
  cu_collective call = {CU_ALL_GATHER, .action = "gather across ranks"};
  cu_shape shape = {1, {1}};
  if (array->rank) cu_array_shape(array, &shape);
  if (__builtin_mul_overflow(shape.extents[0], world->place.size, &shape.extents[0])) {
    cu_fail(CU_ERROR_ARGUMENT, "the gathered array's first axis would overflow 64 bits");
    return NULL;
  }
  return submit_with_result(world, &call, array, &shape, out);
}

bool cu_world_broadcast(cu_world *world, cu_array *array, int root) {
  cu_collective call = {CU_BROADCAST, .action = "broadcast", .source = root};
  bool receives = root != world->place.rank;
  return check_rank(world, root) &&
         take_span(world, array, receives, receives ? &call.written : &call.read) &&
         cu_world_submit(world, &call);
}

/* Anything else that involves only this rank could never finish. */
static bool check_own_rank(const cu_world *world, const cu_collective *call) {
  int rank = world->place.rank;
  if ((call->to == rank) != (call->source == rank))
    return cu_fail(CU_ERROR_ARGUMENT,
                   "rank %d is this one, which it reaches only by an exchange with itself", rank);
  return call->to != rank || call->read.size == call->written.size ||
         cu_fail(CU_ERROR_ARGUMENT, "rank %d sends itself %zu bytes, but receives %zu", rank,
                 call->read.size, call->written.size);
}

bool cu_world_exchange(cu_world *world, cu_array *outgoing, cu_array *incoming, int to,
                       int source) {
  cu_collective call = {CU_EXCHANGE, .action = "pass an array between ranks", .to = to,
                        .source = source};
  if (to != CU_NO_RANK && !(check_rank(world, to) && take_span(world, outgoing, false, &call.read)))
    return false;
  if (source != CU_NO_RANK &&
      !(check_rank(world, source) && take_span(world, incoming, true, &call.written)))
    return false;
  if (cu_spans_overlap(call.read, call.written))
    return cu_fail(CU_ERROR_ARGUMENT, "the outgoing and incoming arrays overlap");
  return check_own_rank(world, &call) && cu_world_submit(world, &call);
}

bool cu_world_send(cu_world *world, cu_array *array, int to) {
  return check_rank(world, to) && cu_world_exchange(world, array, NULL, to, CU_NO_RANK);
}

bool cu_world_recv(cu_world *world, cu_array *array, int source) {
  return check_rank(world, source) && cu_world_exchange(world, NULL, array, CU_NO_RANK, source);
}

bool cu_world_barrier(cu_world *world) {
  return cu_refuse_if_recording("a barrier") &&
         (!world->token || cu_world_all_reduce(world, world->token, NULL, world->token)) &&
         cu_stream_sync(cu_stream_on(world->device));
}
