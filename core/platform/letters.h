/* Tests on letters and strings, none of which depends on the locale. */
#ifndef CU_PLATFORM_LETTERS_H
#define CU_PLATFORM_LETTERS_H

#include <stdbool.h>
#include <string.h>

static inline bool cu_is_digit(char letter) { return letter >= '0' && letter <= '9'; }
static inline bool cu_is_space(char letter) {
  return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

/* Whether it can be part of a C++ name. */
static inline bool cu_is_name_letter(char letter) {
  return cu_is_digit(letter) || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z') || letter == '_' || letter == '$' || (letter & 0x80);
}

static inline bool cu_same(const char *one, const char *other) { return strcmp(one, other) == 0; }
static inline bool cu_starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static inline const char *cu_article(const char *noun) {
  return strchr("aeioAEIO", noun[0]) ? "an" : "a";
}

#endif
