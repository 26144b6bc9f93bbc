/* Half precision and bfloat16, alone and in pairs. Each is computed as a double and
   rounded once. */
#include "cpu/instructions/instructions.h"
#include "cpu/instructions/numbers.h"

enum { SIGN = 0x8000, HALF_EXPONENT = 0x7c00, BFLOAT_EXPONENT = 0x7f80, LEAST_NORMAL_HALF = 0x400 };

typedef enum operation {
  ADD,
  SUBTRACT,
  MULTIPLY,
  FUSED,
  ABSOLUTE,
  NEGATE,
  SMALLER,
  LARGER,
  POWER,
  HYPERBOLIC_TANGENT
} operation;

static bool is_bfloat(cpu_type type) { return type == CPU_BF16 || type == CPU_BF16X2; }
static uint32_t infinity_of(cpu_type type) {
  return is_bfloat(type) ? BFLOAT_EXPONENT : HALF_EXPONENT;
}

double cpu_half_value(cpu_type type, unsigned modifiers, uint32_t bits) {
  if ((modifiers & CPU_FTZ) && !(bits & infinity_of(type))) bits &= SIGN;
  return cu_small_float_value(is_bfloat(type) ? CU_BFLOAT16 : CU_HALF, (uint16_t)bits);
}

uint32_t cpu_half_bits(const cpu_op *op, double value) {
  if (op->modifiers & CPU_SAT) value = cpu_saturated(value);
  if ((op->modifiers & CPU_RELU) && value <= 0) value = 0;
  uint32_t bits =
      cu_small_float_bits(is_bfloat(op->type) ? CU_BFLOAT16 : CU_HALF, value, op->rounding);
  if ((op->modifiers & CPU_SATFINITE) && (bits & ~SIGN) == infinity_of(op->type)) bits--;
  return bits;
}

CPU_HANDLER(cpu_half_to_float) {
  CPU_EACH_LANE (lane, lanes) {
    uint32_t bits = (uint32_t)cpu_get(warp, op->in[0], lane, false) >> op->mode;
    float value = (float)cpu_half_value(op->source_type, op->modifiers, bits);
    cpu_set(warp, op->out[0], lane, false, cpu_float_result(value));
  }
  return op + 1;
}

/* An inexact sum gets an odd last bit, so that rounding it again gives the right answer. */
static double sum_rounded_to_odd(double a, double b) {
  double sum = a + b, b_part = sum - a, error = (a - (sum - b_part)) + (b - b_part);
  uint64_t bits = cpu_bits_of_double(sum);
  if (!isfinite(sum) || error == 0 || bits & 1) return sum;
  return cpu_double_of((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

static double compute(const cpu_op *op, double a, double b, double c) {
  if ((op->modifiers & CPU_NAN) && (isnan(a) || isnan(b))) return NAN;
  switch ((operation)op->mode) {
  case ADD: return a + b;
  case SUBTRACT: return a - b;
  case MULTIPLY: return a * b;
  case FUSED: return sum_rounded_to_odd(a * b, c);
  case ABSOLUTE: return fabs(a);
  case NEGATE: return -a;
  case SMALLER: return cpu_smaller(a, b);
  case LARGER: return cpu_larger(a, b);
  case POWER: return exp2(a);
  default: return tanh(a);
  }
}

/* Flushes by the rule of cpu_unless_tiny. */
static uint32_t result_bits(const cpu_op *op, double value) {
  uint32_t bits = cpu_half_bits(op, value);
  if (!(op->modifiers & CPU_FTZ)) return bits;
  return (cpu_half_bits(op, 2 * value) & ~SIGN) < 2 * LEAST_NORMAL_HALF ? bits & SIGN : bits;
}

static CPU_HANDLER(half_arithmetic) {
  CPU_EACH_LANE (lane, lanes) {
    uint32_t result = 0;
    for (int shift = 0; shift < (cpu_is_pair(op->type) ? 32 : 16); shift += 16) {
      double values[3] = {0};
      for (int i = 0; i < 3 && op->in[i]; i++)
        values[i] =
            cpu_half_value(op->type, op->modifiers, cpu_get(warp, op->in[i], lane, false) >> shift);
      result |= result_bits(op, compute(op, values[0], values[1], values[2])) << shift;
    }
    cpu_set(warp, op->out[0], lane, false, result);
  }
  return op + 1;
}

#define HALVES ".f16|f16x2"
#define BFLOATS ".bf16|bf16x2"

// clang-format off
const cpu_form cpu_half_forms[] = {
  {"add.rn?.ftz?.sat?" HALVES,     "daa",  half_arithmetic, ADD},
  {"sub.rn?.ftz?.sat?" HALVES,     "daa",  half_arithmetic, SUBTRACT},
  {"mul.rn?.ftz?.sat?" HALVES,     "daa",  half_arithmetic, MULTIPLY},
  {"fma.rn.ftz?.sat|relu?" HALVES, "daaa", half_arithmetic, FUSED},
  {"abs.ftz?" HALVES,              "da",   half_arithmetic, ABSOLUTE},
  {"neg.ftz?" HALVES,              "da",   half_arithmetic, NEGATE},
  {"min.ftz?.NaN?" HALVES,         "daa",  half_arithmetic, SMALLER},
  {"max.ftz?.NaN?" HALVES,         "daa",  half_arithmetic, LARGER},
  {"ex2.approx" HALVES,            "da",   half_arithmetic, POWER},
  {"tanh.approx" HALVES,           "da",   half_arithmetic, HYPERBOLIC_TANGENT},

  {"fma.rn.relu?" BFLOATS,         "daaa", half_arithmetic, FUSED},
  {"abs" BFLOATS,                  "da",   half_arithmetic, ABSOLUTE},
  {"neg" BFLOATS,                  "da",   half_arithmetic, NEGATE},
  {"min.NaN?" BFLOATS,             "daa",  half_arithmetic, SMALLER},
  {"max.NaN?" BFLOATS,             "daa",  half_arithmetic, LARGER},
  {0},
};
// clang-format on
