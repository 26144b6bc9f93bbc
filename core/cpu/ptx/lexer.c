#include "cpu/ptx/lexer.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "platform/letters.h"

void cpu_syntax_error(const cpu_lexer *lexer, const char *format, ...) {
  char cause[768];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  cpu_give_up(lexer->arena->failure, CUDA_ERROR_INVALID_PTX, "PTX line %u: %s", lexer->line, cause);
}

void cpu_expected(const cpu_lexer *lexer, const char *what) {
  if (lexer->token == CPU_TOKEN_END) cpu_syntax_error(lexer, "expected %s, got the end", what);
  int shown = lexer->length < 60 ? (int)lexer->length : 60;
  cpu_syntax_error(lexer, "expected %s, got '%.*s'", what, shown, lexer->text);
}

static bool is_name_part(char c) {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || cu_is_digit(c) || c == '_' || c == '$';
}

static const char *skip_blanks(cpu_lexer *lexer, const char *at) {
  for (;;) {
    if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
      lexer->line += *at++ == '\n';
    } else if (at[0] == '/' && at[1] == '/') {
      at += strcspn(at, "\n");
    } else if (at[0] == '/' && at[1] == '*') {
      for (at += 2; at[0] != '*' || at[1] != '/'; at++) {
        if (!*at) cpu_syntax_error(lexer, "a comment does not end");
        lexer->line += *at == '\n';
      }
      at += 2;
    } else {
      return at;
    }
  }
}

static const char *scan_digits(cpu_lexer *lexer, const char *at, unsigned base) {
  for (;; at++) {
    unsigned digit = cu_is_digit(*at) ? (unsigned)(*at - '0') : (uint8_t)((*at | 0x20) - 'a') + 10U;
    if (digit >= base) return at;
    lexer->number.value = lexer->number.value * base + digit;
  }
}

static const char *scan_decimal_fraction(cpu_lexer *lexer, const char *at) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
  if (!plain) cpu_give_up(lexer->arena->failure, CUDA_ERROR_OUT_OF_MEMORY, "out of host memory");
  char *end;
  double value = strtod_l(at, &end, plain);
  freelocale(plain);
  lexer->number.kind = CPU_DOUBLE;
  memcpy(&lexer->number.value, &value, sizeof value);
  return end;
}

static const char *scan_number(cpu_lexer *lexer, const char *at) {
  lexer->number = (cpu_operand){.kind = CPU_INTEGER};
  int prefix = at[0] == '0' ? at[1] | 0x20 : 0;
  if (prefix == 'f' || prefix == 'd') {
    lexer->number.kind = prefix == 'f' ? CPU_FLOAT : CPU_DOUBLE;
    return scan_digits(lexer, at + 2, 16);
  }
  const char *after = at;
  while (cu_is_digit(*after)) after++;
  if (*after == '.' || (*after | 0x20) == 'e') return scan_decimal_fraction(lexer, at);
  if (prefix == 'x' || prefix == 'b')
    at = scan_digits(lexer, at + 2, prefix == 'x' ? 16 : 2);
  else
    at = scan_digits(lexer, at, at[0] == '0' ? 8 : 10);
  return at + (*at == 'U');
}

static const char *scan_string(cpu_lexer *lexer, const char *at) {
  for (at++; *at != '"'; at++) {
    if (*at == '\\') at++;
    if (!*at || *at == '\n') cpu_syntax_error(lexer, "a string does not end");
  }
  return at + 1;
}

void cpu_next_token(cpu_lexer *lexer) {
  const char *start = skip_blanks(lexer, lexer->text + lexer->length), *end = start + 1;
  if (!*start) {
    lexer->token = CPU_TOKEN_END;
    end = start;
  } else if (cu_is_digit(*start)) {
    lexer->token = CPU_TOKEN_NUMBER;
    end = scan_number(lexer, start);
  } else if (*start == '"') {
    lexer->token = CPU_TOKEN_STRING;
    end = scan_string(lexer, start);
  } else if (is_name_part(*start) || ((*start == '%' || *start == '.') && is_name_part(*end))) {
    lexer->token = *start == '.' ? CPU_TOKEN_DOTTED : CPU_TOKEN_NAME;
    while (is_name_part(*end) || (end[0] == ':' && end[1] == ':')) end += *end == ':' ? 2 : 1;
  } else {
    if (*start < '!' || *start > '~') cpu_syntax_error(lexer, "stray byte 0x%02x", (uint8_t)*start);
    lexer->token = CPU_TOKEN_SIGN;
    end += (*start == '<' || *start == '>') && *end == *start;
  }
  lexer->text = start;
  lexer->length = end - start;
}

bool cpu_token_is(const cpu_lexer *lexer, const char *text) {
  return lexer->text[0] == text[0] && !strncmp(lexer->text, text, lexer->length) &&
         !text[lexer->length];
}

bool cpu_accept(cpu_lexer *lexer, const char *text) {
  if (!cpu_token_is(lexer, text)) return false;
  cpu_next_token(lexer);
  return true;
}

void cpu_expect(cpu_lexer *lexer, const char *text) {
  if (cpu_accept(lexer, text)) return;
  char quoted[32];
  snprintf(quoted, sizeof quoted, "'%s'", text);
  cpu_expected(lexer, quoted);
}

const char *cpu_take_token(cpu_lexer *lexer, cpu_token token) {
  if (lexer->token != token) cpu_expected(lexer, token == CPU_TOKEN_STRING ? "a string" : "a name");
  size_t before = token != CPU_TOKEN_NAME, after = token == CPU_TOKEN_STRING;
  char *copy = cpu_arena_text(lexer->arena, lexer->text + before, lexer->length - before - after);
  cpu_next_token(lexer);
  return copy;
}

uint64_t cpu_take_integer(cpu_lexer *lexer) {
  if (lexer->token != CPU_TOKEN_NUMBER || lexer->number.kind != CPU_INTEGER)
    cpu_expected(lexer, "a whole number");
  uint64_t value = lexer->number.value;
  cpu_next_token(lexer);
  return value;
}

void cpu_nest(cpu_lexer *lexer) {
  if (++lexer->nesting > CPU_MAX_NESTING)
    cpu_syntax_error(lexer, "nested more than %d deep", CPU_MAX_NESTING);
}

void cpu_unnest(cpu_lexer *lexer) { lexer->nesting--; }
