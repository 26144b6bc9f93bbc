/* Decoding a function, statement by statement. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "cpu/instructions/instructions.h"
#include "platform/letters.h"

typedef struct cpu_jump {
  struct cpu_jump *next;
  size_t from;
  const cpu_symbol *label;
} cpu_jump;

void cpu_malformed(const cpu_decoder *decoder, const char *format, ...) {
  char cause[512], opcode[CPU_MAX_OPCODE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  cpu_spell_opcode(decoder->statement, opcode);
  cpu_give_up(&decoder->loader->failure, CUDA_ERROR_INVALID_PTX, "PTX line %u: %s: %s",
              decoder->statement->ptx_line, opcode, cause);
}

void cpu_refuse(cpu_decoder *decoder, const char *what) {
  char opcode[CPU_MAX_OPCODE];
  if (!what) {
    cpu_spell_opcode(decoder->statement, opcode);
    what = opcode;
  }
  cpu_function *function = &decoder->global->function;
  function->refusal = cpu_arena_text(&decoder->loader->program->arena, what, strlen(what));
  function->refusal_line = *decoder->line;
  longjmp(decoder->refusal, 1);
}

/* PTX does not say whose a header is, so this goes by where toolkits and wheels keep theirs. */
static bool is_toolkit_header(const char *path) {
  if (strstr(path, "__nv_nvrtc_builtin_header") || strstr(path, "__clang_cuda")) return true;
  return strstr(path, "/include/") &&
         (strstr(path, "/cuda") || strstr(path, "/nvidia/") || strstr(path, "/targets/") ||
          cu_starts_with(path, "/usr/include/"));
}

static cpu_line line_at(cpu_loader *loader, const cpu_location *location) {
  cpu_names *names = &loader->syntax.names;
  const char *path = *location->file;
  cpu_line *file = cpu_names_get(names, &loader->file_scope, &path, sizeof path);
  if (!file) {
    file = cpu_arena_take(names->arena, 1, sizeof *file);
    file->file = cpu_arena_text(&loader->program->arena, path, strlen(path));
    file->in_toolkit = is_toolkit_header(path);
    cpu_names_set(names, &loader->file_scope, &path, sizeof path, file);
  }
  return (cpu_line){file->file, location->line, file->in_toolkit};
}

/* The innermost line that is the user's own. */
static void find_line(cpu_decoder *decoder, const cpu_statement *statement) {
  enum { MAX_INLINING = 256 };
  cpu_line line = {.number = statement->ptx_line, .in_toolkit = true};
  const cpu_location *at = statement->location;
  for (int depth = 0; at && *at->file && depth < MAX_INLINING; at = at->inlined_at, depth++) {
    line = line_at(decoder->loader, at);
    if (!line.in_toolkit) break;
  }
  if (!decoder->line || decoder->line->file != line.file || decoder->line->number != line.number)
    decoder->line = cpu_arena_copy(&decoder->loader->program->arena, &line, sizeof line);
}

void cpu_emit(cpu_decoder *decoder, cpu_op op) {
  cpu_loader *loader = decoder->loader;
  if (decoder->guard) {
    op.guard = decoder->guard;
    op.flip = decoder->flip;
  }
  op.line = decoder->line;
  loader->ops = cpu_arena_grow(&loader->syntax.arena, loader->ops, &loader->op_capacity,
                               decoder->op_count + 1, sizeof op);
  loader->ops[decoder->op_count++] = op;
}

cpu_slot cpu_compute(cpu_decoder *decoder, cpu_op op) {
  op.out[0] = cpu_temporary(decoder);
  cpu_emit(decoder, op);
  return op.out[0];
}

void cpu_emit_jump(cpu_decoder *decoder, cpu_op op, const cpu_operand *label) {
  cpu_jump jump = {decoder->jumps, decoder->op_count, cpu_symbol_of(decoder, label)};
  if (jump.label->space != CPU_LABEL) cpu_malformed(decoder, "%s is no label", label->name);
  decoder->jumps = cpu_arena_copy(&decoder->loader->syntax.arena, &jump, sizeof jump);
  cpu_emit(decoder, op);
}

void cpu_branch_on_guard(cpu_decoder *decoder) {
  if (!decoder->guard) return;
  cpu_op skip = {
      .run = cpu_branch, .in = {decoder->guard}, .flip = ~decoder->flip, .flow = CPU_MAY_JUMP};
  decoder->guard = 0;
  cpu_emit(decoder, skip);
  decoder->skip = decoder->op_count;
}

/* Lanes look for each other only when they jump, so they must not just fall into a target. */
static void emit_meeting_point(cpu_decoder *decoder) {
  if (decoder->op_count && decoder->loader->ops[decoder->op_count - 1].flow == CPU_GOES_ON)
    cpu_emit(decoder, (cpu_op){.run = cpu_jump_always, .jump = 1, .flow = CPU_JUMPS});
}

void cpu_decode_plainly(cpu_decoder *decoder, cpu_op op) {
  cpu_decode_operands(decoder, &op, decoder->form->operands);
  if (op.rounding != CU_TO_NEAREST && (op.type == CPU_F32 || op.type == CPU_F64)) {
    op.inner = op.run;
    op.run = cpu_round_directed;
  }
  cpu_emit(decoder, op);
}

void cpu_decode_nothing(cpu_decoder *decoder, cpu_op op) {
  (void)decoder;
  (void)op;
}

/* An op that holds what the statement's words say. */
static cpu_op read_words(cpu_decoder *decoder) {
  static const char modifiers[] = "ftz|sat|relu|NaN|satfinite|cc|shiftamt|clamp";
  cpu_op op = {.run = decoder->form->run, .mode = decoder->form->mode};
  unsigned type_count = 0;
  memset(decoder->types, 0, sizeof decoder->types);
  for (unsigned i = 1; i < decoder->statement->word_count; i++) {
    const char *word = decoder->statement->words[i];
    cpu_type type = cpu_type_named(word);
    int position;
    if (type && type_count < sizeof decoder->types / sizeof *decoder->types)
      decoder->types[type_count++] = type;
    else if ((position = cpu_position_among(word, modifiers)) >= 0)
      op.modifiers |= 1 << position;
    else if ((position = cpu_position_among(word, "rn|rz|rm|rp|rni|rzi|rmi|rpi")) >= 0)
      op.rounding = position % 4;
  }
  op.type = decoder->types[0];
  op.source_type = decoder->types[1];
  decoder->modifiers = op.modifiers;
  return op;
}

static void read_operands(cpu_decoder *decoder) {
  decoder->operand_count = decoder->temporary_count = decoder->follower_count = 0;
  for (const cpu_operand *next = decoder->statement->operands; next; next = next->next) {
    if (decoder->operand_count == CPU_MAX_OPERANDS) cpu_malformed(decoder, "too many operands");
    decoder->operands[decoder->operand_count++] = next;
  }
  if (decoder->statement->guard) {
    cpu_operand guard = *decoder->statement->guard;
    decoder->flip = guard.negated ? CPU_ALL_LANES : 0;
    guard.negated = false;
    cpu_slot slot = cpu_source(decoder, &guard, CPU_PRED);
    cpu_op copy = {.run = cpu_predicate_logic, .mode = CPU_COPY, .in = {slot}};
    /* The first of two results may overwrite the guard. */
    bool two_results = decoder->operand_count && decoder->operands[0]->second;
    decoder->guard = two_results ? cpu_compute(decoder, copy) : slot;
  }
}

static void decode_instruction(cpu_decoder *decoder) {
  const cpu_form *form = decoder->form = cpu_find_form(decoder->loader, decoder->statement);
  if (!form) cpu_refuse(decoder, NULL);
  read_operands(decoder);
  (form->decode ? form->decode : cpu_decode_plainly)(decoder, read_words(decoder));
  for (unsigned i = 0; i < decoder->follower_count; i++) cpu_emit(decoder, decoder->followers[i]);
  decoder->guard = 0;
  if (decoder->skip) {
    emit_meeting_point(decoder);
    decoder->loader->ops[decoder->skip - 1].jump = decoder->op_count - (decoder->skip - 1);
    decoder->skip = 0;
  }
}

/* Debug information has many labels that nothing jumps to. */
static void mark_targets(cpu_syntax *syntax, const cpu_statement *statement) {
  for (; statement; statement = statement->next) {
    const cpu_operand *target = statement->label                      ? statement->label->targets
                                : !strcmp(statement->words[0], "bra") ? statement->operands
                                                                      : NULL;
    for (; target && target->kind == CPU_NAME; target = target->next) {
      cpu_symbol *label = cpu_find_symbol(syntax, statement->scope, target->name);
      if (label) label->is_target = true;
    }
  }
}

static void decode_statements(cpu_decoder *decoder, const cpu_body *body) {
  find_line(decoder, body->statements ? body->statements : &(cpu_statement){0});
  if (body->needs_cluster) cpu_refuse(decoder, "thread block clusters");
  if (body->has_register_parameters) cpu_refuse(decoder, "a function with .reg parameters");
  mark_targets(&decoder->loader->syntax, body->statements);
  for (const cpu_statement *statement = body->statements; statement; statement = statement->next) {
    if (statement->label) {
      if (statement->label->is_target) emit_meeting_point(decoder);
      statement->label->address = decoder->op_count;
    } else {
      decoder->statement = statement;
      find_line(decoder, statement);
      decode_instruction(decoder);
    }
  }
  cpu_emit(decoder, (cpu_op){.run = cpu_return, .flow = CPU_ENDS});
}

static void finish_function(cpu_decoder *decoder) {
  cpu_loader *loader = decoder->loader;
  for (const cpu_jump *jump = decoder->jumps; jump; jump = jump->next)
    loader->ops[jump->from].jump = (ptrdiff_t)jump->label->address - (ptrdiff_t)jump->from;
  cpu_rank_ops(loader->ops, decoder->op_count, &loader->syntax.arena);
  decoder->global->function.ops =
      cpu_arena_copy(&loader->program->arena, loader->ops, decoder->op_count * sizeof(cpu_op));
}

void cpu_decode_function(cpu_loader *loader, const cpu_symbol *symbol) {
  cpu_decoder decoder = {.loader = loader, .global = symbol->global};
  symbol->global->function.register_bytes = CPU_LANES * sizeof(uint64_t); /* slot 0 */
  if (setjmp(decoder.refusal)) return;
  decode_statements(&decoder, symbol->body);
  finish_function(&decoder);
}
