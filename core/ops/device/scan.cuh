// An inclusive scan in one pass. Each block scans a tile, and publishes its total.
//
// Those totals form a tree in which every node has 32 children: the block that completes a node
// publishes that too. What precedes a tile is then its earlier siblings at each level, which one
// warp a level reads at once. No block waits for another's prefix, so there is no chain of waits,
// and the order of combining is fixed, so every run gives the same bits. A block waits only for
// earlier ones, which a device starts first.
#pragma once

#include <cu/ops/device/combine.cuh>

namespace cu {

template <class Operation, class T> struct tile_tree {
  static constexpr int LEVELS = WARPS - 1, LEVEL_BITS = 5, RECENT = 2;
  using combine = combiner<Operation, T>;
  // Zeroed, with room for two nodes a tile. Each 32 bits of a node travel with their own flag, so
  // need no fence.
  volatile unsigned long long *slots;
  T identity;

  static __forceinline__ unsigned own_node(int level) { return blockIdx.x >> LEVEL_BITS * level; }

  __forceinline__ volatile unsigned long long *slots_of(int level, unsigned node) const {
    index room = 2 * index(gridDim.x);
    return slots + (room - (room >> level) + node) * words<T>::COUNT;
  }

  __forceinline__ T await(int level, unsigned node) const {
    words<T> bits;
#pragma unroll
    for (int k = 0; k < words<T>::COUNT; k++) {
      unsigned long long slot;
      do slot = slots_of(level, node)[k];
      while (slot >> 32 == 0);
      bits.items[k] = unsigned(slot);
    }
    return bits.value();
  }

  // A whole warp calls the next four.

  __forceinline__ T nodes(int level, unsigned first, int count) const {
    if (count <= 0) return identity;
    return combine::all_lanes(lane() < count ? await(level, first + lane()) : identity);
  }

  __forceinline__ T earlier_siblings(int level, int left_out = 0) const {
    int place = own_node(level) % LANES;
    return nodes(level, own_node(level) - place, place - left_out);
  }

  // The parts of what precedes a tile, the nearest first. The latest nodes of level 1 are likely
  // unfinished, so their children are read instead, which saves a trip through memory.
  __forceinline__ T preceding(int part) const {
    if (part == 0) return earlier_siblings(0);
    if (part > RECENT) return earlier_siblings(part - RECENT, part == RECENT + 1 ? RECENT : 0);
    return nodes(0, (own_node(1) - part) * LANES, own_node(1) % LANES >= part ? LANES : 0);
  }

  __forceinline__ void publish(T total) const {
    for (int level = 0;; level++) {
      words<T> bits = words<T>::of(total);
#pragma unroll
      for (int k = 0; k < words<T>::COUNT; k++)
        if (lane() == 0) slots_of(level, own_node(level))[k] = 1ull << 32 | bits.items[k];
      if (own_node(level) % LANES != LANES - 1) return;
      total = combine::pair(earlier_siblings(level), total);
    }
  }

  // All that precedes this warp's stretch. The whole block calls it.
  __forceinline__ T before_warp(T warp_total) const {
    __shared__ words<T> of_warps[WARPS], of_levels[LEVELS];
    if (lane() == 0) of_warps[warp()] = words<T>::of(warp_total);
    __syncthreads();
    if (warp() > 0) {
      T siblings = preceding(warp() - 1);
      if (lane() == 0) of_levels[warp() - 1] = words<T>::of(siblings);
    } else if (blockIdx.x + 1 < gridDim.x) {
      for (int other = 1; other < WARPS; other++)
        warp_total = combine::pair(warp_total, of_warps[other].value());
      publish(warp_total);
    }
    __syncthreads();
    T before = of_levels[LEVELS - 1].value();
    for (int level = LEVELS - 2; level >= 0; level--)
      before = combine::pair(before, of_levels[level].value());
    for (int other = 0; other < WARPS - 1; other++)
      if (other < warp()) before = combine::pair(before, of_warps[other].value());
    return before;
  }
};

template <class Operation, class Expression, class Wanted, class Precision, bool ALIGNED,
          class... Operands>
struct scan {
  using total = total_of<Operation, value_of<Expression, Operands...>, Wanted>;
  using result = result_of<Wanted, total, Precision>;
  static constexpr int WIDTH = least(longest_pack<result>, Operands::LONGEST_PACK...);
  static constexpr int ROWS = rows_within(256, WIDTH * sizeof(words<total>), 16);
  using part = stretch<total, WIDTH, ROWS, ALIGNED>;
  using combine = combiner<Operation, total>;

  static __forceinline__ void put_before(total before, total (&values)[WIDTH]) {
#pragma unroll
    for (int k = 0; k < WIDTH; k++) values[k] = combine::pair(before, values[k]);
  }

  // Scans a stretch by itself, and gives its total.
  static __forceinline__ total scan_stretch(part &mine, total identity) {
    total so_far = identity;
#pragma unroll
    for (int number = 0; number < ROWS; number++) {
      total(&row)[WIDTH] = mine.values[number];
#pragma unroll
      for (int k = 1; k < WIDTH; k++) row[k] = combine::pair(row[k - 1], row[k]);
      total through_lane = combine::pair(so_far, combine::lanes_so_far(row[WIDTH - 1]));
      // Lane 0's neighbour is the last lane, which has the row's total.
      total neighbour = from_lane(through_lane, lane() - 1);
      put_before(lane() == 0 ? so_far : neighbour, row);
      so_far = from_lane(neighbour, 0);
    }
    return so_far;
  }

  static __forceinline__ void run(void *out, index count, void *slots, total identity,
                                  Operands... operands) {
    index begin = (index(blockIdx.x) * WARPS + warp()) * part::LENGTH - part::skew((result *)out);
    part mine(begin, count);
    mine.template compute<Expression>(identity, operands...);
    tile_tree<Operation, total> tree = {(unsigned long long *)slots, identity};
    // Memory would rest while the blocks scan and wait, so it fetches a later tile meanwhile.
    constexpr int TILES_AHEAD = 128;
    part later(begin + TILES_AHEAD * WARPS * part::LENGTH, count);
    if (later.is_inner())
      for (int row = 0; row < ROWS; row++) (operands.prefetch(later.first_of(row)), ...);
    total before = tree.before_warp(scan_stretch(mine, identity));
#pragma unroll
    for (int row = 0; row < ROWS; row++) put_before(before, mine.values[row]);
    mine.store((result *)out);
  }
};

} // namespace cu
