/* The kernels of the latest formulas. A hit allocates nothing. */
#include <pthread.h>
#include <stdlib.h>

#include "compile/words.h"
#include "ops/formula.h"

/* A formula's hash picks a set, which keeps its entries from the latest used to the oldest. */
enum { SETS = 64, SET_SIZE = 8 };

typedef struct entry {
  uint64_t hash;
  cu_formula formula; /* holds its types; its strings follow `terms` */
  cu_formula_kernel compiled;
  cu_term terms[];
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry *sets[SETS][SET_SIZE];

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

static uint64_t mix_text(uint64_t hash, const char *text) {
  size_t left = strlen(text);
  uint64_t word;
  for (; left >= sizeof word; left -= sizeof word, text += sizeof word) {
    memcpy(&word, text, sizeof word);
    hash = mix(hash, word);
  }
  for (word = 0; *text; text++) word = word << 8 | (unsigned char)*text;
  return mix(hash, word);
}

static uint64_t hash_of(const cu_formula *formula) {
  uint64_t hash = mix((uintptr_t)formula->dtype, 2 * formula->pattern + formula->aligned);
  hash = mix_text(hash, formula->text);
  if (*formula->operation) hash = mix_text(hash, formula->operation);
  if (*formula->preamble) hash = mix_text(hash, formula->preamble);
  for (size_t i = 0; i < formula->term_count; i++)
    hash = mix(hash, (uintptr_t)formula->terms[i].type + formula->terms[i].role);
  return hash;
}

static bool same_formula(const cu_formula *one, const cu_formula *other) {
  if (one->pattern != other->pattern || one->dtype != other->dtype ||
      one->has_identity != other->has_identity || one->aligned != other->aligned ||
      one->term_count != other->term_count)
    return false;
  for (size_t i = 0; i < one->term_count; i++) {
    const cu_term *a = &one->terms[i], *b = &other->terms[i];
    if (a->type != b->type || a->role != b->role || cu_compare_names(a->name, b->name))
      return false;
  }
  return cu_same(one->text, other->text) && !cu_compare_names(one->operation, other->operation) &&
         cu_same(one->preamble, other->preamble);
}

static const char *move_text(char **room, const char *text) {
  const char *copy = *room;
  *room = stpcpy(*room, text) + 1;
  return copy;
}

static entry *new_entry(const cu_formula *formula, uint64_t hash,
                        const cu_formula_kernel *compiled) {
  size_t count = formula->term_count;
  size_t size = sizeof(entry) + count * sizeof(cu_term) + strlen(formula->text) + 1 +
                strlen(formula->operation) + 1 + strlen(formula->preamble) + 1;
  for (size_t i = 0; i < count; i++) size += strlen(formula->terms[i].name) + 1;
  entry *made = cu_allocate(1, size);
  if (!made) return NULL;
  *made = (entry){hash, *formula, *compiled};
  char *room = (char *)(made->terms + count);
  made->formula.terms = made->terms;
  made->formula.text = move_text(&room, formula->text);
  made->formula.operation = move_text(&room, formula->operation);
  made->formula.preamble = move_text(&room, formula->preamble);
  for (size_t i = 0; i < count; i++) {
    const cu_term *term = &formula->terms[i];
    made->terms[i] = (cu_term){move_text(&room, term->name), term->role, cu_retain(term->type)};
  }
  cu_retain(formula->dtype);
  cu_retain(compiled->kernel);
  return made;
}

static void free_entry(entry *old) {
  if (!old) return;
  for (size_t i = 0; i < old->formula.term_count; i++) cu_release(old->terms[i].type);
  cu_release(old->formula.dtype);
  cu_release(old->compiled.kernel);
  free(old);
}

/* Puts `latest` first, in place of the entry at `position`, which it gives. */
static entry *put_first(entry **set, size_t position, entry *latest) {
  entry *replaced = set[position];
  for (; position > 0; position--) set[position] = set[position - 1];
  set[0] = latest;
  return replaced;
}

static bool look_up(const cu_formula *formula, uint64_t hash, cu_formula_kernel *compiled) {
  entry **set = sets[hash % SETS];
  bool found = false;
  pthread_mutex_lock(&lock);
  for (size_t i = 0; !found && i < SET_SIZE && set[i]; i++) {
    found = set[i]->hash == hash && same_formula(&set[i]->formula, formula);
    if (!found) continue;
    *compiled = set[i]->compiled;
    cu_retain(compiled->kernel);
    put_first(set, i, set[i]);
  }
  pthread_mutex_unlock(&lock);
  return found;
}

/* A formula is compiled again if a header changes, or two threads race. The earlier entry then ages
   out. */
bool cu_formula_find(const cu_formula *formula, cu_formula_kernel *compiled) {
  uint64_t hash = hash_of(formula);
  if (look_up(formula, hash, compiled)) {
    if (CU_USUALLY(!*formula->preamble) || cu_formula_is_current(compiled)) return true;
    cu_release(compiled->kernel);
  }
  if (!cu_formula_compile(formula, compiled)) return false;
  entry *made = new_entry(formula, hash, compiled);
  if (!made) {
    cu_release(compiled->kernel);
    return false;
  }
  pthread_mutex_lock(&lock);
  entry *oldest = put_first(sets[hash % SETS], SET_SIZE - 1, made);
  pthread_mutex_unlock(&lock);
  free_entry(oldest);
  return true;
}

void cu_formula_forget_all(void) {
  for (size_t number = 0; number < SETS; number++) {
    entry *set[SET_SIZE];
    pthread_mutex_lock(&lock);
    memcpy(set, sets[number], sizeof set);
    memset(sets[number], 0, sizeof set);
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < SET_SIZE; i++) free_entry(set[i]);
  }
}
