/* Running one warp: which of its lanes go next, and their frames. */
#include "cpu/machine/warp.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/machine/fault.h"
#include "platform/arithmetic.h"

enum { FUEL = 512, TURNS_BEFORE_YIELDING = 256, LANE_ALIGNMENT = 16 };

static cpu_frame *make_frame(cpu_worker *worker, const cpu_function *function) {
  size_t local_stride = cu_round_up(function->shape.local_bytes, LANE_ALIGNMENT);
  size_t parameter_stride = cu_round_up(function->shape.call_bytes, LANE_ALIGNMENT);
  size_t bytes = function->register_bytes + CPU_LANES * (local_stride + parameter_stride);
  cpu_frame *frame = aligned_alloc(_Alignof(cpu_frame), sizeof *frame + bytes);
  if (!frame) cpu_out_of_memory(worker);
  char *locals = frame->registers + function->register_bytes;
  *frame = (cpu_frame){.function = function,
                       .locals = locals,
                       .parameters = locals + CPU_LANES * local_stride,
                       .local_stride = local_stride,
                       .parameter_stride = parameter_stride,
                       .next_made = worker->made_frames};
  memset(frame->registers, CPU_UNWRITTEN, bytes);
  return worker->made_frames = frame;
}

static void switch_to(cpu_warp *warp, cpu_frame *frame) {
  warp->frame = frame;
  warp->bases[0] = frame->registers;
}

void cpu_enter(cpu_warp *warp, const cpu_op *call, const cpu_function *function, cpu_lanes lanes) {
  cpu_frame **spare = &warp->worker->spare_frames[function->index], *frame = *spare;
  if (frame) {
    *spare = frame->next_spare;
    if (frame->local_stride) memset(frame->locals, CPU_UNWRITTEN, CPU_LANES * frame->local_stride);
  } else {
    frame = make_frame(warp->worker, function);
  }
  frame->caller = call ? warp->frame : NULL;
  frame->call = call;
  frame->lanes = lanes;
  frame->depth = call ? frame->caller->depth + 1 : 0;
  frame->stack_bytes = (call ? frame->caller->stack_bytes : 0) + cpu_stack_cost(function);
  switch_to(warp, frame);
}

void cpu_leave(cpu_warp *warp, cpu_frame *frame, cpu_lanes lanes) {
  frame->lanes &= ~lanes;
  if (frame->lanes) return;
  cpu_frame **spare = &warp->worker->spare_frames[frame->function->index];
  frame->next_spare = *spare;
  *spare = frame;
}

void cpu_park(cpu_warp *warp, const cpu_op *op, cpu_frame *frame, cpu_lanes lanes,
              cpu_waiting waiting) {
  for (cpu_group *other = warp->groups; other < warp->groups + warp->group_count; other++) {
    if (other->op == op && other->frame == frame && other->waiting == waiting) {
      other->lanes |= lanes;
      return;
    }
  }
  warp->groups[warp->group_count++] = (cpu_group){op, frame, lanes, waiting};
}

void cpu_park_looping(cpu_warp *warp, const cpu_op *op, cpu_lanes lanes) {
  bool yields = warp->patience <= 0;
  if (yields) warp->patience = CPU_PATIENCE;
  cpu_park(warp, op, warp->frame, lanes, yields ? CPU_YIELDED : CPU_READY);
}

static cpu_group take_group(cpu_warp *warp, unsigned index, cpu_lanes lanes) {
  cpu_group *group = &warp->groups[index], taken = *group;
  taken.lanes &= lanes;
  group->lanes &= ~lanes;
  if (!group->lanes && index != --warp->group_count) *group = warp->groups[warp->group_count];
  return taken;
}

void cpu_release(cpu_warp *warp, cpu_waiting waiting, cpu_lanes lanes) {
  for (unsigned i = warp->group_count; i-- > 0;) {
    if (warp->groups[i].waiting != waiting || !(warp->groups[i].lanes & lanes)) continue;
    cpu_group group = take_group(warp, i, lanes);
    if (waiting != CPU_YIELDED) {
      switch_to(warp, group.frame);
      group.op = group.op->inner(warp, group.op, group.lanes);
    }
    cpu_park(warp, group.op, group.frame, group.lanes, CPU_READY);
    warp->blocked = false;
  }
}

static bool goes_before(const cpu_group *group, const cpu_group *other) {
  if (group->frame->depth != other->frame->depth) return group->frame->depth > other->frame->depth;
  return group->op->rank < other->op->rank;
}

/* Makes the ready group that lags furthest the running one, and gives its op. */
static const cpu_op *resume(cpu_warp *warp) {
  const cpu_group *best = NULL;
  for (const cpu_group *group = warp->groups; group < warp->groups + warp->group_count; group++)
    if (group->waiting == CPU_READY && (!best || goes_before(group, best))) best = group;
  if (!best) return NULL;
  cpu_group chosen = take_group(warp, best - warp->groups, CPU_ALL_LANES);
  warp->rival_rank = UINT32_MAX;
  for (const cpu_group *group = warp->groups; group < warp->groups + warp->group_count; group++)
    if (group->waiting == CPU_READY && group->frame == chosen.frame &&
        group->op->rank < warp->rival_rank)
      warp->rival_rank = group->op->rank;
  warp->active = chosen.lanes;
  switch_to(warp, chosen.frame);
  return chosen.op;
}

static void run_ops(cpu_warp *warp, const cpu_op *op) {
  const cpu_lanes active = warp->active;
  while (op) {
    cpu_lanes lanes = op->guard ? active & (cpu_predicate(warp, op->guard) ^ op->flip) : active;
    op = lanes ? op->run(warp, op, lanes) : op + 1;
  }
}

/* A warp gets its frame only now, so warps that never wait use the same one, still in cache. */
static void start(cpu_warp *warp) {
  const cpu_function *entry = &warp->worker->grid->launch.kernel->entry->function;
  cpu_enter(warp, NULL, entry, warp->alive);
  cpu_park(warp, entry->ops, warp->frame, warp->alive, CPU_READY);
  warp->started = true;
  warp->progressed = false;
  warp->long_turns = 0;
  warp->fuel = FUEL;
  warp->patience = CPU_PATIENCE;
}

static bool has_yielded(const cpu_warp *warp) {
  for (unsigned i = 0; i < warp->group_count; i++)
    if (warp->groups[i].waiting == CPU_YIELDED) return true;
  return false;
}

cpu_turn cpu_run_warp(cpu_warp *warp) {
  if (!warp->started) start(warp);
  while (warp->alive) {
    if (warp->fuel <= 0) {
      /* Yielding lets lanes that have left a loop run on alone, so a merely long one does it
         rarely. */
      if (++warp->long_turns % TURNS_BEFORE_YIELDING == 0) warp->patience = 0;
      warp->fuel = FUEL;
      return CPU_BUSY;
    }
    const cpu_op *op = resume(warp);
    if (op) {
      run_ops(warp, op);
    } else if (has_yielded(warp)) {
      /* If this warp has changed anything, a lock may have passed between its own lanes. */
      cpu_release(warp, CPU_YIELDED, CPU_ALL_LANES);
      if (!warp->progressed) return CPU_SPINNING;
      warp->progressed = false;
    } else {
      warp->blocked = true;
      return CPU_BLOCKED;
    }
  }
  return CPU_FINISHED;
}
