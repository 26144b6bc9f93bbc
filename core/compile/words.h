/* Searching and rewriting source text. */
#ifndef CU_COMPILE_WORDS_H
#define CU_COMPILE_WORDS_H

#include <string.h>

#include "cu/module.h"
#include "platform/arena.h"
#include "platform/arithmetic.h"
#include "platform/letters.h"

static inline cu_bytes cu_bytes_of(const char *text) { return (cu_bytes){text, strlen(text)}; }

static inline const char *cu_skip_blanks(const char *at) { return at + strspn(at, " \t"); }

bool cu_starts_with_any(const char *text, const char *const *starts, size_t count);
/* The first place where `word` stands as a whole name, or NULL. */
const char *cu_find_word(const char *text, const char *word);

/* A copy, followed by a NUL; empty on failure. */
cu_bytes cu_copy_bytes(cu_arena *arena, cu_bytes bytes);
const char *cu_replace_all(cu_arena *arena, const char *text, const char *old, const char *fresh);
const char *cu_without_spaces(cu_arena *arena, const char *text);

#endif
