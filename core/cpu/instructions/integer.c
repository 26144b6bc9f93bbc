/* Integer arithmetic. Sources of 16 bits arrive extended, so most share the 32-bit handlers. */
#include "cpu/instructions/instructions.h"
#include "cpu/instructions/numbers.h"

CPU_INLINE int32_t saturated(int64_t value) { return cpu_clamped(value, INT32_MIN, INT32_MAX); }

CPU_COMPUTE(add_32, uint32_t, uint32_t, a + b)
CPU_COMPUTE(add_64, uint64_t, uint64_t, a + b)
CPU_COMPUTE(add_saturating, int32_t, int32_t, saturated((int64_t)a + b))
CPU_COMPUTE(subtract_32, uint32_t, uint32_t, a - b)
CPU_COMPUTE(subtract_64, uint64_t, uint64_t, a - b)
CPU_COMPUTE(subtract_saturating, int32_t, int32_t, saturated((int64_t)a - b))
CPU_COMPUTE(negate_32, uint32_t, uint32_t, -a)
CPU_COMPUTE(negate_64, uint64_t, uint64_t, -a)
CPU_COMPUTE(absolute_32, uint32_t, uint32_t, (int32_t)a < 0 ? -a : a)
CPU_COMPUTE(absolute_64, uint64_t, uint64_t, (int64_t)a < 0 ? -a : a)

CPU_COMPUTE(smaller_u32, uint32_t, uint32_t, (a < b ? a : b))
CPU_COMPUTE(smaller_s32, int32_t, int32_t, (a < b ? a : b))
CPU_COMPUTE(smaller_u64, uint64_t, uint64_t, (a < b ? a : b))
CPU_COMPUTE(smaller_s64, int64_t, int64_t, (a < b ? a : b))
CPU_COMPUTE(larger_u32, uint32_t, uint32_t, (a > b ? a : b))
CPU_COMPUTE(larger_s32, int32_t, int32_t, (a > b ? a : b))
CPU_COMPUTE(larger_u64, uint64_t, uint64_t, (a > b ? a : b))
CPU_COMPUTE(larger_s64, int64_t, int64_t, (a > b ? a : b))

CPU_COMPUTE(add_distance_u32, uint32_t, uint32_t, c + (a < b ? b - a : a - b))
CPU_COMPUTE(add_distance_s32, uint32_t, uint32_t, c + ((int32_t)a < (int32_t)b ? b - a : a - b))
CPU_COMPUTE(add_distance_u64, uint64_t, uint64_t, c + (a < b ? b - a : a - b))
CPU_COMPUTE(add_distance_s64, uint64_t, uint64_t, c + ((int64_t)a < (int64_t)b ? b - a : a - b))

CPU_INLINE uint32_t high_u32(uint32_t a, uint32_t b) { return (uint64_t)a * b >> 32; }
CPU_INLINE uint32_t high_s32(int32_t a, int32_t b) { return (int64_t)a * b >> 32; }
CPU_INLINE uint64_t high_u64(uint64_t a, uint64_t b) { return (unsigned __int128)a * b >> 64; }
CPU_INLINE uint64_t high_s64(int64_t a, int64_t b) { return (__int128)a * b >> 64; }

/* A mul is a mad that adds a constant 0. */
CPU_COMPUTE(multiply_32, uint32_t, uint32_t, (a * b + c))
CPU_COMPUTE(multiply_64, uint64_t, uint64_t, (a * b + c))
CPU_COMPUTE(multiply_high_16, uint32_t, uint32_t, (a * b >> 16) + c)
CPU_COMPUTE(multiply_high_u32, uint32_t, uint32_t, high_u32(a, b) + c)
CPU_COMPUTE(multiply_high_s32, uint32_t, uint32_t, high_s32(a, b) + c)
CPU_COMPUTE(multiply_high_u64, uint64_t, uint64_t, high_u64(a, b) + c)
CPU_COMPUTE(multiply_high_s64, uint64_t, uint64_t, high_s64(a, b) + c)
CPU_COMPUTE(multiply_saturating, int32_t, int32_t, saturated(((int64_t)a * b >> 32) + c))
CPU_LANEWISE(multiply_wide_u32, uint64_t, uint32_t, uint32_t, uint64_t, ((uint64_t)a * b + c))
CPU_LANEWISE(multiply_wide_s32, uint64_t, int32_t, int32_t, uint64_t, ((int64_t)a * b + c))

/* The mode is how many low bits of the 48 to drop. */
CPU_INLINE uint32_t product_24(const cpu_op *op, uint32_t a, uint32_t b) {
  if (op->type == CPU_U32) return (uint64_t)(a & 0xffffff) * (b & 0xffffff) >> op->mode;
  return (int64_t)((int32_t)(a << 8) >> 8) * ((int32_t)(b << 8) >> 8) >> op->mode;
}

CPU_COMPUTE(multiply_24, uint32_t, uint32_t, product_24(op, a, b) + c)
CPU_COMPUTE(multiply_24_saturating, int32_t, int32_t,
            saturated((int64_t)(int32_t)product_24(op, a, b) + c))

static void decode_multiply(cpu_decoder *decoder, cpu_op op) {
  op.in[2] = cpu_constant(decoder, 0, CPU_B64);
  cpu_decode_plainly(decoder, op);
}

/* Dividing by zero gives all ones. A double holds a 32-bit quotient closely enough,
   and vectorises. */
CPU_INLINE uint32_t quotient_u32(uint32_t a, uint32_t b) { return b ? a / b : UINT32_MAX; }
CPU_INLINE uint32_t quotient_s32(int32_t a, int32_t b) {
  int32_t quotient = (int32_t)((double)a / (b == 0 || b == -1 ? 1 : b));
  return b == 0 ? UINT32_MAX : b == -1 ? -(uint32_t)a : (uint32_t)quotient;
}
CPU_INLINE uint64_t quotient_u64(uint64_t a, uint64_t b) { return b ? a / b : UINT64_MAX; }
CPU_INLINE uint64_t quotient_s64(int64_t a, int64_t b) {
  return b == 0 ? UINT64_MAX : b == -1 ? -(uint64_t)a : (uint64_t)(a / b);
}

CPU_COMPUTE(divide_u32, uint32_t, uint32_t, quotient_u32(a, b))
CPU_COMPUTE(divide_s32, uint32_t, uint32_t, quotient_s32(a, b))
CPU_COMPUTE(divide_u64, uint64_t, uint64_t, quotient_u64(a, b))
CPU_COMPUTE(divide_s64, uint64_t, uint64_t, quotient_s64(a, b))
CPU_COMPUTE(remainder_u32, uint32_t, uint32_t, b ? a % b : UINT32_MAX)
CPU_COMPUTE(remainder_s32, uint32_t, uint32_t, (a - quotient_s32(a, b) * b) | -(uint32_t)!b)
CPU_COMPUTE(remainder_u64, uint64_t, uint64_t, b ? a % b : UINT64_MAX)
CPU_COMPUTE(remainder_s64, uint64_t, uint64_t, b ? a - quotient_s64(a, b) * b : UINT64_MAX)

CPU_INLINE int32_t field(uint32_t word, unsigned index, unsigned bits, cpu_type type) {
  uint32_t top = word << (32 - bits * (index + 1));
  return cpu_is_signed(type) ? (int32_t)top >> (32 - bits) : (int32_t)(top >> (32 - bits));
}

/* The `count` fields of a, with the bytes of b from byte `mode` on. */
CPU_INLINE uint32_t dot_product(const cpu_op *op, uint32_t a, uint32_t b, unsigned count) {
  uint32_t sum = 0;
  for (unsigned i = 0; i < count; i++)
    sum += field(a, i, 32 / count, op->type) * field(b, op->mode + i, 8, op->source_type);
  return sum;
}

CPU_COMPUTE(dot_4, uint32_t, uint32_t, c + dot_product(op, a, b, 4))
CPU_COMPUTE(dot_2, uint32_t, uint32_t, c + dot_product(op, a, b, 2))

enum { CARRY_IN = 1, SUBTRACTS = 2 };

/* As in the hardware, subtracting adds the complement, so its carry is the opposite of a borrow. */
static CPU_HANDLER(add_with_carry) {
  bool wide = cpu_type_bits(op->type) == 64;
  uint64_t complement = op->mode & SUBTRACTS ? (wide ? UINT64_MAX : UINT32_MAX) : 0;
  CPU_EACH_LANE (lane, lanes) {
    unsigned __int128 sum = op->mode & CARRY_IN ? warp->carry >> lane & 1 : complement & 1;
    sum += cpu_get(warp, op->in[0], lane, wide);
    sum += cpu_get(warp, op->in[1], lane, wide) ^ complement;
    cpu_set(warp, op->out[0], lane, wide, (uint64_t)sum);
    if (op->modifiers & CPU_CARRY_OUT)
      warp->carry = (warp->carry & ~(1U << lane)) | (cpu_lanes)(sum >> (wide ? 64 : 32)) << lane;
  }
  return op + 1;
}

static void decode_multiply_with_carry(cpu_decoder *decoder, cpu_op op) {
  cpu_decode_operands(decoder, &op, "daaa");
  cpu_op product = {.run = op.run, .in = {op.in[0], op.in[1], cpu_constant(decoder, 0, CPU_B64)}};
  op.run = add_with_carry;
  op.mode = cpu_position_among(decoder->statement->words[0], "madc") == 0 ? CARRY_IN : 0;
  op.in[0] = cpu_compute(decoder, product);
  op.in[1] = op.in[2];
  cpu_emit(decoder, op);
}

#define NARROW ".s32|u32|s16|u16"
#define WIDE ".s64|u64"
#define WORDS ".s32|u32|s64|u64"

// clang-format off
const cpu_form cpu_integer_forms[] = {
  {"add" NARROW,       "daa", add_32},
  {"add" WIDE,         "daa", add_64},
  {"add.sat.s32",      "daa", add_saturating},
  {"sub" NARROW,       "daa", subtract_32},
  {"sub" WIDE,         "daa", subtract_64},
  {"sub.sat.s32",      "daa", subtract_saturating},
  {"neg.s16|s32",      "da",  negate_32},
  {"neg.s64",          "da",  negate_64},
  {"abs.s16|s32",      "da",  absolute_32},
  {"abs.s64",          "da",  absolute_64},
  {"min.u16|u32",      "daa", smaller_u32},
  {"min.s16|s32",      "daa", smaller_s32},
  {"min.u64",          "daa", smaller_u64},
  {"min.s64",          "daa", smaller_s64},
  {"max.u16|u32",      "daa", larger_u32},
  {"max.s16|s32",      "daa", larger_s32},
  {"max.u64",          "daa", larger_u64},
  {"max.s64",          "daa", larger_s64},
  {"div.u16|u32",      "daa", divide_u32},
  {"div.s16|s32",      "daa", divide_s32},
  {"div.u64",          "daa", divide_u64},
  {"div.s64",          "daa", divide_s64},
  {"rem.u16|u32",      "daa", remainder_u32},
  {"rem.s16|s32",      "daa", remainder_s32},
  {"rem.u64",          "daa", remainder_u64},
  {"rem.s64",          "daa", remainder_s64},

  {"mul.lo" NARROW,    "daa", multiply_32,       0,  decode_multiply},
  {"mul.lo" WIDE,      "daa", multiply_64,       0,  decode_multiply},
  {"mul.hi.u16|s16",   "daa", multiply_high_16,  0,  decode_multiply},
  {"mul.hi.u32",       "daa", multiply_high_u32, 0,  decode_multiply},
  {"mul.hi.s32",       "daa", multiply_high_s32, 0,  decode_multiply},
  {"mul.hi.u64",       "daa", multiply_high_u64, 0,  decode_multiply},
  {"mul.hi.s64",       "daa", multiply_high_s64, 0,  decode_multiply},
  {"mul.wide.u16|s16", "Daa", multiply_32,       0,  decode_multiply},
  {"mul.wide.u32",     "Daa", multiply_wide_u32, 0,  decode_multiply},
  {"mul.wide.s32",     "Daa", multiply_wide_s32, 0,  decode_multiply},
  {"mul24.lo.u32|s32", "daa", multiply_24,       0,  decode_multiply},
  {"mul24.hi.u32|s32", "daa", multiply_24,       16, decode_multiply},

  {"mad.lo" NARROW,    "daaa", multiply_32},
  {"mad.lo" WIDE,      "daaa", multiply_64},
  {"mad.hi.u16|s16",   "daaa", multiply_high_16},
  {"mad.hi.u32",       "daaa", multiply_high_u32},
  {"mad.hi.s32",       "daaa", multiply_high_s32},
  {"mad.hi.u64",       "daaa", multiply_high_u64},
  {"mad.hi.s64",       "daaa", multiply_high_s64},
  {"mad.hi.sat.s32",   "daaa", multiply_saturating},
  {"mad.wide.u16|s16", "DaaA", multiply_32},
  {"mad.wide.u32",     "DaaA", multiply_wide_u32},
  {"mad.wide.s32",     "DaaA", multiply_wide_s32},
  {"mad24.lo.u32|s32", "daaa", multiply_24},
  {"mad24.hi.u32|s32", "daaa", multiply_24,            16},
  {"mad24.hi.sat.s32", "daaa", multiply_24_saturating, 16},
  {"sad.u16|u32",      "daaa", add_distance_u32},
  {"sad.s16|s32",      "daaa", add_distance_s32},
  {"sad.u64",          "daaa", add_distance_u64},
  {"sad.s64",          "daaa", add_distance_s64},

  {"dp4a.u32|s32.u32|s32",    "nabu", dot_4},
  {"dp2a.lo.u32|s32.u32|s32", "nabu", dot_2},
  {"dp2a.hi.u32|s32.u32|s32", "nabu", dot_2, 2},

  {"add.cc" WORDS,   "daa", add_with_carry},
  {"addc.cc?" WORDS, "daa", add_with_carry, CARRY_IN},
  {"sub.cc" WORDS,   "daa", add_with_carry, SUBTRACTS},
  {"subc.cc?" WORDS, "daa", add_with_carry, SUBTRACTS | CARRY_IN},
  {"mad|madc.lo.cc?.u32|s32", NULL, multiply_32,       0, decode_multiply_with_carry},
  {"mad|madc.lo.cc?.u64|s64", NULL, multiply_64,       0, decode_multiply_with_carry},
  {"mad|madc.hi.cc?.u32",     NULL, multiply_high_u32, 0, decode_multiply_with_carry},
  {"mad|madc.hi.cc?.s32",     NULL, multiply_high_s32, 0, decode_multiply_with_carry},
  {"mad|madc.hi.cc?.u64",     NULL, multiply_high_u64, 0, decode_multiply_with_carry},
  {"mad|madc.hi.cc?.s64",     NULL, multiply_high_s64, 0, decode_multiply_with_carry},
  {0},
};
// clang-format on
