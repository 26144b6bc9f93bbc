// How map, reduce and scan walk over their operands.
//
// A pack is the neighbouring elements that one thread moves in one access: 16 bytes of the widest
// array. A row is a pack for each lane of a warp, and a warp's stretch is a few rows in a run.
#pragma once

#include <cu/ops/device/overloads.cuh>

namespace cu {

enum { LANES = 32, WARPS = 8, THREADS = LANES * WARPS, PACK_BYTES = 16 };

__forceinline__ int lane() { return threadIdx.x % LANES; }
__forceinline__ int warp() { return threadIdx.x / LANES; }

// Every kernel begins with this, which lets the host launch it without a barrier after the kernel
// ahead: a cheaper launch. No pointer may be __restrict__, or its loads could move above the wait.
__forceinline__ void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

// The size of this type carries a number to the host, which reads it from a kernel's signature.
template <int SIZE> struct sized { char bytes[SIZE]; };

template <int SIZE> struct unsigned_type { using type = unsigned __int128; };
template <> struct unsigned_type<1> { using type = unsigned char; };
template <> struct unsigned_type<2> { using type = unsigned short; };
template <> struct unsigned_type<4> { using type = unsigned; };
template <> struct unsigned_type<8> { using type = unsigned long long; };
template <int SIZE> using unsigned_of = typename unsigned_type<SIZE>::type;

template <class T>
constexpr int longest_pack = sizeof(T) == alignof(T) && sizeof(T) <= PACK_BYTES
                                 ? PACK_BYTES / sizeof(T)
                                 : 1;

template <class... Numbers> constexpr int least(int first, Numbers... rest) {
  ((first = rest < first ? rest : first), ...);
  return first;
}

template <class T, int WIDTH> struct pack {
  T items[WIDTH];
  __forceinline__ wide<T> operator[](int k) const { return wide<T>(items[k]); }
};

// Left to itself, the compiler would move a word of small elements in several accesses.
template <class Word> __forceinline__ Word undivided(Word word) {
  if constexpr (sizeof(Word) == PACK_BYTES) {
    unsigned long long low = word, high = word >> 64;
    asm("" : "+l"(low), "+l"(high));
    word = Word(high) << 64 | low;
  } else if constexpr (sizeof(Word) == sizeof(long long)) {
    asm("" : "+l"(word));
  }
  return word;
}

// Any address: it joins the two aligned words that the bytes lie in.
template <class Word> __forceinline__ Word load_shifted(const char *bytes) {
  unsigned offset = (unsigned long long)bytes % sizeof(Word);
  const Word *words = (const Word *)(bytes - offset);
  Word low = words[0], high = words[offset != 0];
  return low >> 8 * offset | high << 1 << (8 * (sizeof(Word) - offset) - 1);
}

template <class T> struct array {
  using value = wide<T>;
  static constexpr int LONGEST_PACK = longest_pack<T>;
  const void *data;

  __forceinline__ value at(index i) const { return value(((const T *)data)[i]); }

  __forceinline__ void prefetch(index i) const {
#if __CUDA_ARCH__ >= 900
    asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global((const T *)data + i)));
#endif
  }

  template <int WIDTH, bool ALIGNED> __forceinline__ pack<T, WIDTH> load(index first) const {
    using word = unsigned_of<WIDTH * sizeof(T)>;
    const T *items = (const T *)data + first;
    if constexpr (WIDTH == 1)
      return {{*items}};
    else if constexpr (ALIGNED)
      return same_bits<pack<T, WIDTH>>(undivided(*(const word *)items));
    else
      return same_bits<pack<T, WIDTH>>(load_shifted<word>((const char *)items));
  }
};

// The same for every element: a script's number, or an array of rank 0.
template <class T> struct scalar {
  using value = wide<T>;
  static constexpr int LONGEST_PACK = PACK_BYTES;
  value number;

  __forceinline__ scalar(value given) : number(given) {}
  __forceinline__ scalar(const void *data) : number(*(const T *)data) {}
  __forceinline__ value at(index) const { return number; }
  __forceinline__ value operator[](int) const { return number; }
  __forceinline__ void prefetch(index) const {}
  template <int, bool> __forceinline__ scalar load(index) const { return *this; }
};

template <class Expression, class... Operands>
using value_of = decltype(Expression()(index(), some<typename Operands::value>()...));

// One thread's share of a stretch, as values of type T. Unless ALIGNED, arrays may start anywhere.
template <class T, int WIDTH, int ROWS, bool ALIGNED> struct stretch {
  static constexpr int ROW = LANES * WIDTH, LENGTH = ROWS * ROW;
  index begin, count;
  T values[ROWS][WIDTH];

  // Stretches start early by this much, so that the packs of `out` are aligned.
  template <class Out> static __forceinline__ int skew(const Out *out) {
    return ALIGNED ? 0 : (unsigned long long)out / sizeof(Out) % WIDTH;
  }

  __forceinline__ stretch(index begin, index count) : begin(begin), count(count) {}
  __forceinline__ index first_of(int row) const { return begin + (row * ROW + lane() * WIDTH); }
  __forceinline__ bool holds(index i) const { return i >= 0 && i < count; }

  // Whether whole packs, and the words around them, lie within the arrays.
  __forceinline__ bool is_inner() const {
    return ALIGNED ? begin + LENGTH <= count : begin >= WIDTH && begin + LENGTH + WIDTH <= count;
  }

  template <class Expression, class... Packs>
  __forceinline__ void compute_row(int row, const Packs &...packs) {
#pragma unroll
    for (int k = 0; k < WIDTH; k++)
      values[row][k] = static_cast<T>(Expression()(first_of(row) + k, packs[k]...));
  }

  template <class Expression, class... Operands>
  __forceinline__ void compute_inner(const Operands &...operands) {
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      compute_row<Expression>(row, operands.template load<WIDTH, ALIGNED>(first_of(row))...);
  }

  // One value, in any stretch. A place outside the arrays gets `filler`.
  template <class Expression, class... Operands>
  __forceinline__ T compute_one(int row, int k, T filler, const Operands &...operands) const {
    index i = first_of(row) + k;
    return holds(i) ? static_cast<T>(Expression()(i, operands.at(i)...)) : filler;
  }

  template <class Expression, class... Operands>
  __forceinline__ void compute(T filler, const Operands &...operands) {
    if (is_inner()) return compute_inner<Expression>(operands...);
    // A rolled loop compiles quickly. It has an array of its own, so `values` stays in registers.
    T edge[ROWS * WIDTH];
    int reached = 0;
#pragma unroll 1
    for (; reached < ROWS * WIDTH && first_of(reached / WIDTH) < count; reached++)
      edge[reached] =
          compute_one<Expression>(reached / WIDTH, reached % WIDTH, filler, operands...);
#pragma unroll
    for (int j = 0; j < ROWS * WIDTH; j++)
      values[j / WIDTH][j % WIDTH] = j < reached ? edge[j] : filler;
  }

  template <class Out> __forceinline__ void store_row(Out *out, int row) const {
    using word = unsigned_of<WIDTH * sizeof(Out)>;
    word bits = 0;
#pragma unroll
    for (int k = 0; k < WIDTH; k++)
      bits |= word(same_bits<unsigned_of<sizeof(Out)>>(static_cast<Out>(values[row][k])))
              << 8 * sizeof(Out) * k;
    *(word *)(out + first_of(row)) = undivided(bits);
  }

  template <class Out> __forceinline__ void store(Out *out) const {
    if (WIDTH > 1 && is_inner()) {
#pragma unroll
      for (int row = 0; row < ROWS; row++) store_row(out, row);
      return;
    }
#pragma unroll
    for (int j = 0; j < ROWS * WIDTH; j++) {
      index i = first_of(j / WIDTH) + j % WIDTH;
      if (holds(i)) out[i] = static_cast<Out>(values[j / WIDTH][j % WIDTH]);
    }
  }
};

// The type that is stored: the one asked for, unless that is void.
template <class Wanted, class Value, class Precision>
using result_of = choose<same<Wanted, void>, typename narrowed<Value, Precision>::type, Wanted>;

} // namespace cu
