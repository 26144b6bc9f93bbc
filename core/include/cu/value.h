/* A value from any language, C included. cu converts it to the type that a kernel or an array
   declares, or refuses it. A value borrows whatever it points to. */
#ifndef CU_VALUE_H
#define CU_VALUE_H

#include <string.h>

#include "cu/object.h"

enum { CU_MAX_RANK = 32 };

typedef struct cu_shape {
  int rank;
  int64_t extents[CU_MAX_RANK];
} cu_shape;

/* Typed host memory, such as a NumPy array. */
typedef struct cu_buffer {
  void *data;
  const char *format; /* one element, as Python's buffer protocol (PEP 3118) writes it: "f", "<i" */
  size_t element_size;
  int rank;
  const int64_t *extents;
  const int64_t *strides; /* in bytes; NULL if row-major without gaps */
  bool readonly;
} cu_buffer;

typedef enum cu_value_kind {
  CU_VALUE_NIL,  /* not given, or Lua's nil */
  CU_VALUE_NONE, /* Python's None */
  CU_VALUE_BOOLEAN,
  CU_VALUE_INTEGER,
  CU_VALUE_WIDE_INTEGER, /* outside int64_t */
  CU_VALUE_FLOAT,
  CU_VALUE_COMPLEX,
  CU_VALUE_STRING,
  CU_VALUE_ADDRESS, /* Lua's light userdata */
  CU_VALUE_OBJECT,  /* one of cu's */
  CU_VALUE_CLOSED,  /* one of cu's that the script has closed; `string` names its class */
  CU_VALUE_SEQUENCE,
  CU_VALUE_MAP, /* an empty sequence also serves as one, since Lua cannot tell them apart */
  CU_VALUE_BUFFER,
  CU_VALUE_TENSOR, /* another library's array, in a script */
  CU_VALUE_FUNCTION,
  CU_VALUE_OTHER,
} cu_value_kind;

typedef struct cu_value {
  cu_value_kind kind;
  bool frozen;   /* a sequence or map that cannot be changed: a tuple, a record */
  bool negative; /* a wide integer's sign */
  bool typed;    /* a number that is also a buffer of rank 0, as NumPy's scalars are */
  bool named;    /* a sequence that is also a map, in the same order, as a namedtuple is */
  union {
    struct {
      uint64_t low, high;
    } magnitude; /* first, so that an initializer clears the whole union */
    bool boolean;
    int64_t integer;
    double number;
    struct {
      double real, imaginary;
    } parts;
    struct {
      const char *data; /* followed by a NUL */
      size_t length;
    } string;
    uint64_t address;
    void *object;
    struct {
      /* Equal for the same script object. In a value made in C: its items, or its cu_buffer. */
      const void *identity;
      int64_t length;
    } container;
  } as;
  intptr_t handle; /* how a binding finds the script's own value again; 0 in a value made in C */
} cu_value;

/* Every member is written once and whole. Otherwise GCC builds the value on the stack, and copying
   it from there stalls the processor for longer than converting a number takes. */
static inline cu_value cu_value_of_bits(cu_value_kind kind, uint64_t bits) {
  cu_value value = {kind, false, false, false, false, {{bits, 0}}, 0};
  return value;
}

static inline cu_value cu_value_of_kind(cu_value_kind kind) { return cu_value_of_bits(kind, 0); }

static inline cu_value cu_boolean(bool boolean) {
  cu_value value = cu_value_of_kind(CU_VALUE_BOOLEAN);
  value.as.boolean = boolean;
  return value;
}

static inline cu_value cu_integer(int64_t integer) {
  return cu_value_of_bits(CU_VALUE_INTEGER, (uint64_t)integer);
}

static inline cu_value cu_unsigned(uint64_t integer) {
  return cu_value_of_bits(integer <= INT64_MAX ? CU_VALUE_INTEGER : CU_VALUE_WIDE_INTEGER, integer);
}

static inline cu_value cu_float(double number) {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return cu_value_of_bits(CU_VALUE_FLOAT, bits);
}

static inline cu_value cu_string(const char *text) {
  cu_value value = cu_value_of_kind(CU_VALUE_STRING);
  value.as.string.data = text;
  value.as.string.length = strlen(text);
  return value;
}

/* An array, or any other of cu's objects. */
static inline cu_value cu_object_value(const void *object) {
  return cu_value_of_bits(object ? CU_VALUE_OBJECT : CU_VALUE_NIL, (uintptr_t)object);
}

static inline cu_value cu_container(cu_value_kind kind, const void *contents, int64_t length) {
  cu_value value = cu_value_of_kind(kind);
  value.frozen = true;
  value.as.container.identity = contents;
  value.as.container.length = length;
  return value;
}

static inline cu_value cu_sequence(const cu_value *items, int64_t length) {
  return cu_container(CU_VALUE_SEQUENCE, items, length);
}

/* `entries` holds `length` pairs: a key, then its value. */
static inline cu_value cu_map_value(const cu_value *entries, int64_t length) {
  return cu_container(CU_VALUE_MAP, entries, length);
}

static inline cu_value cu_buffer_value(const cu_buffer *buffer) {
  return cu_container(CU_VALUE_BUFFER, buffer, 0);
}

/* A typed number as the buffer that it also is; any other value as it is. */
static inline cu_value cu_prefer_buffer(const cu_value *value) {
  if (!value->typed) return *value;
  cu_value buffer = cu_container(CU_VALUE_BUFFER, (const void *)value->handle, 0);
  buffer.handle = value->handle;
  return buffer;
}

/* Keeps someone else's memory alive. `release`, if set, runs once, on any thread, after the last
   holder is gone and the device has finished with the memory. */
typedef struct cu_owner {
  void (*release)(void *data);
  void *data;
} cu_owner;

#endif
