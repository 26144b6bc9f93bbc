/* Lists PTX's top-level declarations and gathers its debug sections. Bodies are only skipped. */
#include <stdlib.h>

#include "compile/code.h"
#include "compile/words.h"

typedef struct scanner {
  cu_arena *arena;
  const char *at;
  cu_bytes token;      /* empty at the end */
  const char *passed;  /* the end of what came before the token, without the comments after it */
  const char *problem; /* the first that was met */
  bool exported;       /* the declaration that is being read */
  cu_text entries, abbreviations;
} scanner;

static void refuse(scanner *in, const char *problem) {
  if (!in->problem) in->problem = problem;
}

/* The end of the comment at `at`; `at` itself if there is none. */
static const char *skip_comment(const char *at) {
  if (at[0] != '/' || (at[1] != '/' && at[1] != '*')) return at;
  if (at[1] == '/') return strchrnul(at, '\n');
  const char *end = strstr(at + 2, "*/");
  return end ? end + 2 : strchr(at, '\0');
}

static const char *skip_string(const char *at) {
  for (at++; *at && *at != '"'; at++)
    if (*at == '\\' && at[1]) at++;
  return at + (*at == '"');
}

static void advance(scanner *in) {
  const char *at = in->passed = in->at;
  const char *before;
  do {
    before = at;
    while (cu_is_space(*at)) at++;
    at = skip_comment(at);
  } while (at != before);
  const char *end = *at == '"' ? skip_string(at) : at + (*at != '\0');
  if (cu_is_name_letter(*at) || *at == '.' || *at == '%' || *at == '-')
    while (cu_is_name_letter(*end)) end++;
  in->token = (cu_bytes){at, (size_t)(end - at)};
  in->at = end;
}

static bool is(const scanner *in, const char *text) {
  return in->token.size == strlen(text) && memcmp(in->token.data, text, in->token.size) == 0;
}

static bool accept(scanner *in, const char *text) {
  if (!is(in, text)) return false;
  advance(in);
  return true;
}

static bool has_more(const scanner *in) { return in->token.size && !in->problem; }
static bool at_directive(const scanner *in) { return *in->token.data == '.'; }

static const char *take_name(scanner *in) {
  if (!cu_is_name_letter(*in->token.data) && *in->token.data != '%')
    refuse(in, "a name is missing");
  const char *name = cu_arena_copy(in->arena, in->token.data, in->token.size);
  advance(in);
  return name;
}

/* A label counts as 0. */
static uint64_t take_number(scanner *in) {
  bool negative = *in->token.data == '-';
  const char *digits = in->token.data + negative;
  uint64_t number = cu_is_digit(*digits) ? strtoull(digits, NULL, 0) : 0;
  advance(in);
  return negative ? 0 - number : number;
}

/* From an opening bracket to just past the one that matches it. */
static void skip_group(scanner *in, char open, char close) {
  const char stops[] = {open, close, '/', '"', '\0'}, *at = in->at;
  for (size_t depth = 1; depth;) {
    at += strcspn(at, stops);
    if (!*at) {
      refuse(in, "it ends inside a body");
      break;
    }
    depth += (size_t)((*at == open) - (*at == close));
    const char *past = *at == '"' ? skip_string(at) : skip_comment(at);
    at = past > at ? past : at + 1;
  }
  in->at = at;
  advance(in);
}

/* The bytes in a type such as .b8 or .f16x2, or 0 for another directive. */
static size_t type_size(cu_bytes token) {
  if (token.size < 3 || token.data[0] != '.' || !strchr("busf", token.data[1])) return 0;
  const char *digits = token.data + (cu_starts_with(token.data, ".bf") ? 3 : 2);
  if (!cu_is_digit(*digits)) return 0;
  char *end;
  size_t bits = strtoul(digits, &end, 10);
  return bits > 128 ? 0 : bits / 8 * (cu_starts_with(end, "x2") ? 2 : 1);
}

static size_t multiply(scanner *in, size_t size, uint64_t count) {
  if (__builtin_mul_overflow(size, count, &size)) refuse(in, "a size overflows");
  return size;
}

/* Reads the directives before a declaration's name, and gives the size of one element. */
static size_t read_element(scanner *in) {
  size_t size = 0, lanes = 1;
  while (at_directive(in) && !in->problem) {
    if (is(in, ".texref") || is(in, ".surfref") || is(in, ".samplerref")) size = 8;
    if (is(in, ".v2") || is(in, ".v4") || is(in, ".v8")) lanes = (size_t)(in->token.data[2] - '0');
    if (type_size(in->token)) size = type_size(in->token);
    bool takes_number = is(in, ".align");
    advance(in);
    if (takes_number) advance(in);
    if (is(in, "(")) skip_group(in, '(', ')');
  }
  if (!size) refuse(in, "a declaration has no type");
  return size * lanes;
}

static size_t read_extents(scanner *in, size_t size) {
  while (accept(in, "[")) {
    size = multiply(in, size, is(in, "]") ? 0 : take_number(in));
    if (!accept(in, "]")) refuse(in, "an array's size is not a number");
  }
  return size;
}

/* Its text leaves out the comments that follow it, as they name the next kernel. */
static void add_definition(scanner *in, cu_listing *listing, const char *symbol,
                           const char *start) {
  cu_bytes text = {start, in->passed > start ? (size_t)(in->passed - start) : 0};
  CU_APPEND(in->arena, listing->definitions, (cu_definition){symbol, text});
  if (in->exported) CU_APPEND(in->arena, listing->exports, symbol);
}

/* Skips to the end of a function, and tells whether it has a body. */
static bool skip_function(scanner *in, const char *symbol, cu_listing *listing) {
  while (has_more(in) && !is(in, "{") && !is(in, ";")) {
    if (accept(in, ".pragma"))
      while (has_more(in) && !is(in, ";")) advance(in);
    advance(in);
  }
  if (!in->token.size) refuse(in, "it ends inside a declaration");
  const char *body = is(in, "{") ? in->at : NULL;
  if (body) {
    skip_group(in, '{', '}');
    add_definition(in, listing, symbol, body);
  } else {
    advance(in);
  }
  return body;
}

static void read_kernel(scanner *in, cu_listing *listing) {
  cu_listed_kernel kernel = {.symbol = take_name(in)};
  if (accept(in, "(") && !accept(in, ")")) {
    do {
      size_t element = read_element(in);
      take_name(in);
      size_t size = read_extents(in, element);
      /* As in a cubin, so that their sum cannot overflow. */
      if (size > UINT16_MAX) refuse(in, "a parameter is larger than any kernel can take");
      CU_APPEND(in->arena, kernel.parameter_sizes, size);
      if (kernel.parameter_sizes.count > CU_MAX_KERNEL_PARAMETERS)
        refuse(in, "too many parameters");
    } while (has_more(in) && accept(in, ","));
    if (!accept(in, ")")) refuse(in, "a kernel's parameters do not end");
  }
  if (skip_function(in, kernel.symbol, listing)) CU_APPEND(in->arena, listing->kernels, kernel);
}

static void read_function(scanner *in, cu_listing *listing, bool external) {
  if (accept(in, ".attribute") && is(in, "(")) skip_group(in, '(', ')');
  if (is(in, "(")) skip_group(in, '(', ')');
  const char *name = take_name(in);
  skip_function(in, name, listing);
  if (external) CU_APPEND(in->arena, listing->imports, name);
}

static void read_variables(scanner *in, cu_listing *listing, bool external) {
  bool constant = is(in, ".const"), listed = !external && (constant || is(in, ".global"));
  size_t element = read_element(in);
  do {
    cu_listed_variable variable = {.symbol = take_name(in), .in_constant_memory = constant};
    variable.size = read_extents(in, element);
    const char *value = in->token.data;
    while (has_more(in) && !is(in, ";") && !is(in, ","))
      if (is(in, "{"))
        skip_group(in, '{', '}');
      else
        advance(in);
    if (!listed) continue;
    CU_APPEND(in->arena, listing->variables, variable);
    add_definition(in, listing, variable.symbol, value);
  } while (has_more(in) && accept(in, ","));
  if (!accept(in, ";")) refuse(in, "it ends inside a declaration");
}

/* Lines such as `.b8 1,2` and `.b32 label+4`. */
static void read_section_data(scanner *in, cu_text *out) {
  while (has_more(in) && !is(in, "}")) {
    size_t size = type_size(in->token);
    advance(in);
    if (!size || size > sizeof(uint64_t)) continue;
    do {
      uint64_t number = take_number(in);
      if (accept(in, "+")) number += take_number(in);
      cu_text_add_bytes(out, &number, size);
    } while (accept(in, ","));
  }
  if (!accept(in, "}")) refuse(in, "it ends inside a section");
}

static void read_section(scanner *in, bool wanted) {
  cu_text *out = is(in, ".debug_info")     ? &in->entries
                 : is(in, ".debug_abbrev") ? &in->abbreviations
                                           : NULL;
  advance(in);
  if (!is(in, "{"))
    refuse(in, "a section has no body");
  else if (wanted && out)
    advance(in), read_section_data(in, out);
  else
    skip_group(in, '{', '}');
}

static void read_target(scanner *in, cu_listing *listing) {
  do {
    cu_arch arch;
    if (cu_arch_parse(take_name(in), &arch)) listing->arch = arch;
  } while (has_more(in) && accept(in, ","));
}

static void read_statement(scanner *in, cu_listing *listing, bool wants_debug) {
  bool external = accept(in, ".extern");
  in->exported = accept(in, ".visible");
  if (in->exported || accept(in, ".weak") || accept(in, ".common"))
    if (!in->token.size) refuse(in, "it ends inside a declaration");
  if (accept(in, ".entry"))
    read_kernel(in, listing);
  else if (accept(in, ".func"))
    read_function(in, listing, external);
  else if (is(in, ".global") || is(in, ".const") || is(in, ".shared") || is(in, ".local"))
    read_variables(in, listing, external);
  else if (accept(in, ".section"))
    read_section(in, wants_debug);
  else if (accept(in, ".target"))
    read_target(in, listing);
  else if (accept(in, ".address_size") && !is(in, "64"))
    refuse(in, "its addresses are not 64-bit");
  else if (is(in, "{") || is(in, "}"))
    refuse(in, "its braces do not match");
  else
    advance(in);
}

static cu_bytes finish_section(cu_arena *arena, cu_text *section) {
  const char *data = cu_arena_finish(arena, section);
  return (cu_bytes){data, arena->failed ? 0 : section->length};
}

static size_t line_of(const char *text, const char *place) {
  size_t line = 1;
  for (; text < place; text++) line += *text == '\n';
  return line;
}

bool cu_read_ptx(cu_arena *arena, const char *ptx, cu_listing *listing, cu_debug_info *debug) {
  scanner in = {.arena = arena, .at = ptx};
  *listing = (cu_listing){0};
  for (advance(&in); has_more(&in);) read_statement(&in, listing, debug);
  if (debug)
    *debug = (cu_debug_info){.entries = finish_section(arena, &in.entries),
                             .abbreviations = finish_section(arena, &in.abbreviations)};
  if (!listing->arch.number) refuse(&in, "it has no .target");
  if (!cu_arena_check(arena)) return false;
  return !in.problem || cu_fail(CU_ERROR_COMPILE, "the PTX is damaged or cut short: line %zu: %s",
                                line_of(ptx, in.token.data), in.problem);
}
