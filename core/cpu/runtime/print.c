/* printf. The arguments lie in one buffer, each aligned to its size. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/machine/fault.h"
#include "cpu/runtime/runtime.h"
#include "platform/arithmetic.h"
#include "platform/letters.h"

enum { MAX_FIELD = 1 << 16 };

typedef struct printer {
  const cpu_request *request;
  const char *format;
  uint64_t next_argument;
  unsigned argument_count;
  cu_text *text;
} printer;

static uint64_t take_argument(printer *out, size_t size) {
  uint64_t value = 0, address = cu_round_up(out->next_argument, size);
  memcpy(&value, cpu_request_memory(out->request, address, size, false), size);
  out->next_argument = address + size;
  out->argument_count++;
  return value;
}

static int take_number(printer *out) {
  long number = 0;
  if (*out->format == '*') {
    out->format++;
    number = (int32_t)take_argument(out, sizeof(int32_t));
  } else {
    for (; cu_is_digit(*out->format); out->format++)
      if (number < MAX_FIELD) number = number * 10 + (*out->format - '0');
  }
  return number > MAX_FIELD ? MAX_FIELD : number < -MAX_FIELD ? -MAX_FIELD : (int)number;
}

typedef struct conversion {
  char flags[8];
  int width, precision;
  size_t size;
  char letter;
} conversion;

static conversion read_conversion(printer *out) {
  conversion found = {.precision = -1, .size = sizeof(int32_t)};
  for (; *out->format && strchr("-+ #0", *out->format); out->format++)
    if (!strchr(found.flags, *out->format)) found.flags[strlen(found.flags)] = *out->format;
  found.width = take_number(out);
  if (*out->format == '.') {
    out->format++;
    found.precision = take_number(out);
  }
  for (; *out->format && strchr("hlzjtL", *out->format); out->format++)
    found.size = *out->format != 'h' ? sizeof(int64_t) : found.size > 2 ? 2 : 1;
  found.letter = *out->format;
  out->format += found.letter != '\0';
  return found;
}

static void print_integer(printer *out, const conversion *field, const char *format) {
  unsigned unused_bits = 64 - 8 * field->size;
  uint64_t top = take_argument(out, field->size == 8 ? 8 : 4) << unused_bits;
  bool is_signed = field->letter == 'd' || field->letter == 'i';
  long long value = is_signed ? (int64_t)top >> unused_bits : (int64_t)(top >> unused_bits);
  cu_text_add(out->text, format, field->width, field->precision, value);
}

static void print_float(printer *out, const conversion *field, const char *format) {
  uint64_t bits = take_argument(out, sizeof bits);
  double value;
  memcpy(&value, &bits, sizeof value);
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
  if (!plain) cpu_out_of_memory(out->request->warp->worker);
  locale_t before = uselocale(plain);
  cu_text_add(out->text, format, field->width, field->precision, value);
  uselocale(before);
  freelocale(plain);
}

static void print_conversion(printer *out) {
  const char *start = out->format++;
  conversion field = read_conversion(out);
  bool is_integer = field.letter && strchr("diouxX", field.letter);
  int padding = strchr(field.flags, '-') ? -abs(field.width) : field.width;
  char format[32];
  snprintf(format, sizeof format, "%%%s*.*%s%c", field.flags, is_integer ? "ll" : "", field.letter);
  if (is_integer) {
    print_integer(out, &field, format);
  } else if (field.letter && strchr("eEfFgGaA", field.letter)) {
    print_float(out, &field, format);
  } else if (field.letter == 's') {
    uint64_t address = take_argument(out, sizeof address);
    size_t limit = field.precision < 0 ? SIZE_MAX : (size_t)field.precision;
    const char *string = address ? cpu_request_string(out->request, address, limit) : "(null)";
    cu_text_add(out->text, "%*.*s", padding, field.precision, string);
  } else if (field.letter == 'c') {
    cu_text_add(out->text, "%*c", padding, (int)take_argument(out, sizeof(int32_t)));
  } else if (field.letter == 'p') {
    cu_text_add(out->text, "%*p", padding, (void *)(uintptr_t)take_argument(out, sizeof(uint64_t)));
  } else {
    cu_text_add_bytes(out->text, start, field.letter == '%' ? 1 : out->format - start);
  }
}

/* Where a GPU's full buffer would lose its oldest lines, this one is written out. */
static void keep(const cpu_grid *grid, const cu_text *line) {
  cpu_run *run = grid->run;
  pthread_mutex_lock(&run->lock);
  cu_text_add_bytes(&run->output, line->data, line->length);
  if (run->output.length >= grid->launch.limits.printf_bytes) cpu_flush_output(run);
  pthread_mutex_unlock(&run->lock);
}

uint64_t cpu_print(const cpu_request *request) {
  if (!request->arguments[0].wide) return (uint32_t)-1;
  cpu_worker *worker = request->warp->worker;
  printer out = {.request = request,
                 .format = cpu_request_string(request, request->arguments[0].wide, SIZE_MAX),
                 .next_argument = request->arguments[1].wide,
                 .text = &worker->line};
  out.text->length = 0;
  while (*out.format) {
    size_t plain = strcspn(out.format, "%");
    cu_text_add_bytes(out.text, out.format, plain);
    out.format += plain;
    if (*out.format) print_conversion(&out);
  }
  if (out.text->failed) cpu_out_of_memory(worker);
  if (out.text->length) keep(worker->grid, out.text);
  return out.argument_count;
}
