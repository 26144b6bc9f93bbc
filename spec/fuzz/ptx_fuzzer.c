/* Feeds the CPU device's reader any text, and has the decoder take each kernel that it names. */
#include <stdlib.h>
#include <string.h>

#include "cpu/machine.h"
#include "cpu/memory.h"

static void decode_kernels(cpu_program *program, const char *ptx) {
  while ((ptx = strstr(ptx, ".entry"))) {
    ptx += strlen(".entry");
    ptx += strspn(ptx, " \t\r\n");
    char *name = strndup(ptx, strcspn(ptx, "( \t\r\n")), *report = NULL;
    cpu_kernel *kernel;
    if (name) cpu_program_kernel(program, name, &kernel, &report);
    free(report);
    free(name);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  cpu_memory_set_capacity(64 << 20); /* a variable may rightly fill the device */
  char *ptx = strndup((const char *)bytes, size), log[256];
  cpu_program *program;
  if (ptx && cpu_program_load(&program, ptx, 0, log, sizeof log) == CUDA_SUCCESS) {
    decode_kernels(program, ptx);
    cpu_program_unload(program);
  }
  free(ptx);
  return 0;
}

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

typedef struct span {
  size_t start, end;
} span;

static span random_piece(const uint8_t *bytes, size_t size, const char *separators,
                         unsigned *seed) {
  size_t at = (size_t)rand_r(seed) % size;
  span piece = {at, at + 1};
  while (piece.start > 0 && !strchr(separators, bytes[piece.start - 1])) piece.start--;
  while (piece.end < size && !strchr(separators, bytes[piece.end])) piece.end++;
  return piece;
}

/* Changed bytes seldom get past the reader, so most changes put one word, operand or line in the
   place of another. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
  static const char *const separators[] = {" \t\n,;.+()[]{}", " \t\n,;", ",;\n", "\n"};
  static const char *const oddities[] = {
      "",           "_",      "0",    "-1", "0x7fffffffffffffff",
      "4294967296", "1.5",    "{}",   "()", "[0]",
      "{0,0}",      "%tid.x", "pred", "b8", "b64",
      "b128",       "v4.b64", "[]",
  };
  if (size == 0 || rand_r(&seed) % 4 == 0) return LLVMFuzzerMutate(bytes, size, capacity);
  const char *kind = separators[rand_r(&seed) % 4];
  span old = random_piece(bytes, size, kind, &seed), new = random_piece(bytes, size, kind, &seed);
  const char *source = (const char *)bytes + new.start;
  size_t length = new.end - new.start;
  if (rand_r(&seed) % 4 == 0) {
    source = oddities[(size_t)rand_r(&seed) % (sizeof oddities / sizeof *oddities)];
    length = strlen(source);
  }
  char text[256];
  size_t changed_size = size - (old.end - old.start) + length;
  if (length > sizeof text || changed_size > capacity) return size;
  memcpy(text, source, length);
  memmove(bytes + old.start + length, bytes + old.end, size - old.end);
  memcpy(bytes + old.start, text, length);
  return changed_size;
}
