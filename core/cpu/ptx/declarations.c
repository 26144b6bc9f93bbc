/* Variables, registers and parameters, and the linking of symbols between files. */
#include <stdlib.h>
#include <string.h>

#include "cpu/ptx/reader.h"
#include "platform/arithmetic.h"
#include "platform/letters.h"

static const uint64_t max_variable_bytes = 1ULL << 40, max_alignment = 1 << 16;

static bool is_global(const cpu_symbol *symbol) {
  return symbol->space == CPU_GLOBAL || symbol->space == CPU_CONST || symbol->space == CPU_SHARED ||
         symbol->space == CPU_FUNCTION;
}

static cpu_symbol *join(cpu_reader *reader, cpu_symbol *known, const cpu_symbol *symbol) {
  if (known->space != symbol->space || !is_global(symbol))
    cpu_syntax_error(&reader->lexer, "%s is declared twice", symbol->name);
  if (!symbol->defined || (known->defined && symbol->weak)) return known;
  if (known->defined && !known->weak)
    cpu_syntax_error(&reader->lexer, "%s is defined twice", symbol->name);
  cpu_symbol *next = known->next;
  *known = *symbol;
  known->next = next;
  return known;
}

/* The range %r<9> and a register %r may share a scope, so a range's key includes the NUL. */
static size_t key_length(const cpu_symbol *symbol) {
  return strlen(symbol->name) + (symbol->range > 0);
}

cpu_symbol *cpu_declare(cpu_reader *reader, const cpu_symbol *symbol, cpu_linkage linkage) {
  cpu_syntax *syntax = reader->syntax;
  size_t length = key_length(symbol);
  const cpu_scope *scope = linkage == CPU_PRIVATE ? reader->scope : &syntax->linked;
  cpu_symbol *known = cpu_names_get(&syntax->names, reader->scope, symbol->name, length);
  if (!known) known = cpu_names_get(&syntax->names, scope, symbol->name, length);
  if (known) return join(reader, known, symbol);

  cpu_symbol *added = cpu_arena_copy(&syntax->arena, symbol, sizeof *symbol);
  cpu_names_set(&syntax->names, scope, symbol->name, length, added);
  if (is_global(added)) {
    *reader->next_global = added;
    reader->next_global = &added->next;
    syntax->global_count++;
  }
  return added;
}

/* A register of a range becomes a symbol when it is first named. */
static cpu_symbol *find_in_range(cpu_syntax *syntax, const cpu_scope *scope, const char *name) {
  char stem[256];
  size_t length = strlen(name), stem_length = length;
  while (stem_length && cu_is_digit(name[stem_length - 1])) stem_length--;
  if (stem_length == length || stem_length >= sizeof stem) return NULL;
  memcpy(stem, name, stem_length);
  stem[stem_length] = '\0';
  const cpu_symbol *range = cpu_names_get(&syntax->names, scope, stem, stem_length + 1);
  if (!range || strtoull(name + stem_length, NULL, 10) >= range->range) return NULL;
  cpu_symbol *member = cpu_arena_copy(&syntax->arena, range, sizeof *range);
  member->name = name;
  cpu_names_set(&syntax->names, scope, name, length, member);
  return member;
}

cpu_symbol *cpu_find_symbol(cpu_syntax *syntax, const cpu_scope *scope, const char *name) {
  for (; scope; scope = scope->outer) {
    cpu_symbol *symbol = cpu_names_get(&syntax->names, scope, name, strlen(name));
    if (symbol || (symbol = find_in_range(syntax, scope, name))) return symbol;
  }
  return NULL;
}

static cpu_space read_space(cpu_lexer *lexer) {
  static const char *const names[] = {
      [CPU_GLOBAL] = ".global", [CPU_CONST] = ".const", [CPU_SHARED] = ".shared",
      [CPU_LOCAL] = ".local",   [CPU_PARAM] = ".param", [CPU_REGISTER] = ".reg"};
  for (int space = CPU_GLOBAL; space <= CPU_REGISTER; space++)
    if (names[space] && cpu_accept(lexer, names[space])) return space;
  return CPU_GENERIC;
}

static uint64_t read_alignment(cpu_lexer *lexer) {
  uint64_t alignment = cpu_take_integer(lexer);
  if (!alignment || alignment > max_alignment || (alignment & (alignment - 1)))
    cpu_syntax_error(lexer, "an alignment must be a power of two, up to %d", (int)max_alignment);
  return alignment;
}

/* Everything between the space and the name. */
static cpu_symbol read_element(cpu_reader *reader, cpu_space space) {
  cpu_lexer *lexer = &reader->lexer;
  cpu_symbol element = {.space = space, .scope = reader->scope, .defined = true};
  unsigned count = 1;
  while (lexer->token == CPU_TOKEN_DOTTED) {
    const char *word = cpu_take_token(lexer, CPU_TOKEN_DOTTED);
    if (cpu_type_named(word)) {
      element.type = cpu_type_named(word);
    } else if (!strcmp(word, "align")) {
      element.alignment = read_alignment(lexer);
    } else if (!strcmp(word, "v2") || !strcmp(word, "v4")) {
      count = word[1] - '0';
    } else if (!strcmp(word, "ptr")) { /* what follows describes the target */
      read_space(lexer);
      if (cpu_accept(lexer, ".align")) read_alignment(lexer);
    } else if (!strcmp(word, "attribute")) {
      cpu_expect(lexer, "(");
      cpu_expect(lexer, ".managed");
      cpu_expect(lexer, ")");
      element.managed = true;
    } else if (!strcmp(word, "texref") || !strcmp(word, "surfref") || !strcmp(word, "samplerref")) {
      element.space = CPU_OPAQUE;
      element.type = CPU_B64;
    } else {
      cpu_syntax_error(lexer, "unknown type .%s", word);
    }
  }
  if (!element.type) cpu_expected(lexer, "a type");
  element.is_vector = count > 1;
  element.size = count * ((cpu_type_bits(element.type) + 7) / 8);
  if (!element.alignment) element.alignment = element.size;
  return element;
}

/* An array with an empty dimension has size 0. */
static void read_name_and_shape(cpu_lexer *lexer, cpu_symbol *symbol) {
  symbol->name = cpu_take_token(lexer, CPU_TOKEN_NAME);
  if (symbol->space == CPU_REGISTER && cpu_accept(lexer, "<")) {
    symbol->range = cpu_take_integer(lexer);
    cpu_expect(lexer, ">");
  }
  while (cpu_accept(lexer, "[")) {
    uint64_t length = cpu_token_is(lexer, "]") ? 0 : cpu_take_integer(lexer);
    if (length && symbol->size > max_variable_bytes / length)
      cpu_syntax_error(lexer, "%s is larger than the limit of 1 TiB", symbol->name);
    symbol->size *= length;
    cpu_expect(lexer, "]");
  }
}

/* name, name+4, generic(name)+4 */
static const cpu_operand *read_address_of(cpu_lexer *lexer) {
  if (!cpu_accept(lexer, "generic")) return cpu_read_operand(lexer);
  cpu_expect(lexer, "(");
  cpu_operand *target = cpu_read_operand(lexer);
  cpu_expect(lexer, ")");
  if (cpu_token_is(lexer, "+") || cpu_token_is(lexer, "-"))
    target->value += cpu_read_constant(lexer).value;
  return target;
}

static void read_initial_scalar(cpu_lexer *lexer, cpu_symbol *symbol, size_t *capacity) {
  size_t size = (cpu_type_bits(symbol->type) + 7) / 8, offset = symbol->initial_size;
  if (size > sizeof(uint64_t)) cpu_syntax_error(lexer, "a .b128 cannot have a first value");
  symbol->initial_size += size;
  symbol->initial = cpu_arena_grow(lexer->arena, symbol->initial, capacity, offset + size, 1);
  cpu_relocation relocation = {.next = symbol->relocations, .offset = offset, .size = size};
  if (lexer->token == CPU_TOKEN_NAME) {
    relocation.target = read_address_of(lexer);
  } else {
    cpu_operand literal = cpu_read_constant(lexer);
    uint64_t bits = cpu_literal_bits(&literal, symbol->type);
    if (!bits || !cpu_accept(lexer, "(")) {
      memcpy(symbol->initial + offset, &bits, size);
      return;
    }
    relocation.shift = __builtin_ctzll(bits); /* 0xFF00(name) is one byte of an address */
    relocation.target = read_address_of(lexer);
    cpu_expect(lexer, ")");
  }
  if (relocation.target->kind != CPU_NAME) cpu_syntax_error(lexer, "expected a name");
  symbol->relocations = cpu_arena_copy(lexer->arena, &relocation, sizeof relocation);
}

static void read_initial(cpu_lexer *lexer, cpu_symbol *symbol, size_t *capacity) {
  if (!cpu_accept(lexer, "{")) {
    read_initial_scalar(lexer, symbol, capacity);
    return;
  }
  cpu_nest(lexer);
  if (!cpu_token_is(lexer, "}")) {
    do read_initial(lexer, symbol, capacity);
    while (cpu_accept(lexer, ","));
  }
  cpu_expect(lexer, "}");
  cpu_unnest(lexer);
}

static void place(cpu_reader *reader, cpu_symbol *symbol, size_t *used) {
  symbol->address = cu_round_up(*used, symbol->alignment);
  *used = symbol->address + symbol->size;
  if (*used > CPU_MAX_LOCAL)
    cpu_syntax_error(&reader->lexer, "with %s, a thread needs %zu bytes; the limit is %d",
                     symbol->name, *used, CPU_MAX_LOCAL);
}

static void place_in_function(cpu_reader *reader, cpu_symbol *symbol) {
  cpu_body *body = reader->body;
  if (symbol->space == CPU_LOCAL) place(reader, symbol, &body->local_bytes);
  if (symbol->space == CPU_KERNEL_PARAM) place(reader, symbol, &body->parameter_bytes);
  if (symbol->space == CPU_PARAM) place(reader, symbol, &reader->call_bytes);
  if (reader->call_bytes > body->call_bytes) body->call_bytes = reader->call_bytes;
}

static void read_variable(cpu_reader *reader, cpu_symbol symbol, cpu_linkage linkage) {
  cpu_lexer *lexer = &reader->lexer;
  read_name_and_shape(lexer, &symbol);
  symbol.defined = linkage != CPU_EXTERN;
  symbol.weak = linkage == CPU_WEAK;
  if (cpu_accept(lexer, "=")) {
    if (symbol.space != CPU_GLOBAL && symbol.space != CPU_CONST)
      cpu_syntax_error(lexer, "%s cannot have a first value", symbol.name);
    read_initial(lexer, &symbol, &(size_t){0});
    if (!symbol.size) symbol.size = symbol.initial_size;
    if (symbol.initial_size > symbol.size)
      cpu_syntax_error(lexer, "%s has more values than elements", symbol.name);
  }
  if (reader->body)
    place_in_function(reader, &symbol);
  else if (!is_global(&symbol) && symbol.space != CPU_OPAQUE)
    cpu_syntax_error(lexer, "%s must be declared in a function", symbol.name);
  cpu_declare(reader, &symbol, linkage);
}

bool cpu_read_variables(cpu_reader *reader, cpu_linkage linkage) {
  cpu_space space = read_space(&reader->lexer);
  if (space == CPU_GENERIC) return false;
  cpu_symbol element = read_element(reader, space);
  do read_variable(reader, element, linkage);
  while (cpu_accept(&reader->lexer, ","));
  cpu_expect(&reader->lexer, ";");
  return true;
}

cpu_parameter cpu_read_parameter(cpu_reader *reader) {
  cpu_space space = reader->body->is_kernel ? CPU_KERNEL_PARAM : CPU_PARAM;
  if (cpu_accept(&reader->lexer, ".reg")) {
    reader->body->has_register_parameters = true;
    space = CPU_REGISTER;
  } else {
    cpu_expect(&reader->lexer, ".param");
  }
  cpu_symbol symbol = read_element(reader, space);
  read_name_and_shape(&reader->lexer, &symbol);
  place_in_function(reader, &symbol);
  cpu_declare(reader, &symbol, CPU_PRIVATE);
  return (cpu_parameter){symbol.address, symbol.size};
}
