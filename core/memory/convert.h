/* Script values to bytes of a type, and back. Refusals are phrases, as platform/value.h says. */
#ifndef CU_MEMORY_CONVERT_H
#define CU_MEMORY_CONVERT_H

#include "memory/array.h"
#include "platform/value.h"

/* Decides what a pointer inside a value means, other than a bare address: a launch and an array
   differ on that. The value is gone afterwards, so `read` holds what it keeps. A user extends this
   by making it the first member of a struct. */
typedef struct cu_pointer_reader {
  bool (*read)(struct cu_pointer_reader *reader, const cu_type *pointer, const cu_value *value,
               uint64_t *address);
  /* Writes the bytes of a texture or tensor map; NULL where none can be used. */
  bool (*use_descriptor)(struct cu_pointer_reader *reader, cu_descriptor *descriptor, void *bytes);
  bool bypassed; /* set by a bare address or cu.raw, which may point where `read` cannot see */
  /* Told of the array that a bare address was read from; may be NULL. */
  bool (*keep_origin)(struct cu_pointer_reader *reader, cu_block *origin);
} cu_pointer_reader;

/* Writes type->size bytes, padding as zeros, at any alignment. cu.raw serves for any type. A plain
   number for a scalar type involves no call into the script. */
bool cu_encode(const cu_type *type, const cu_value *value, void *bytes,
               cu_pointer_reader *pointers);
/* A scalar needs no script. A vector becomes a frozen sequence, and a struct a record. */
bool cu_decode(const cu_type *type, const void *bytes, cu_value *value);
/* The same for bytes of `origin`, which the value's pointers then hold. It may be NULL. */
bool cu_decode_from(cu_block *origin, const cu_type *type, const void *bytes, cu_value *value);
/* As cu_decode, in sequences and maps that the script may change. */
bool cu_decode_unfrozen(const cu_type *type, const void *bytes, cu_value *value);

/* Whether contiguous elements of `dtype` can be what `pointer` points to: the same type or layout,
   anything for void, a vector's own scalars, and writable unless it points to const. */
bool cu_check_pointee(const cu_type *pointer, const cu_type *dtype, size_t size, bool readonly);
/* The same for an array, whose alignment is checked too. */
bool cu_check_pointer(const cu_type *pointer, const cu_array *array);
/* Whether the value is cu.pointer(address), cu.null or None; never an error. */
bool cu_bare_address(const cu_value *value, uint64_t *address);

/* The element type of a buffer whose bytes a kernel can use as they are: it refuses gaps and
   foreign byte order. A structured buffer must have the layout of `wanted`. The result is
   borrowed from that, or shared. */
const cu_type *cu_plain_buffer_type(const cu_buffer *buffer, const cu_type *wanted, size_t *size);

/* Nested sequences, packed row-major. */
typedef struct cu_packed {
  const cu_type *dtype;
  cu_shape shape;
  void *bytes; /* for free() */
  size_t size;
  cu_block *origin; /* for cu_decode_from */
} cu_packed;

/* With no dtype, NumPy's rule picks a scalar one. A lone element has rank 0. */
bool cu_pack(const cu_value *data, const cu_type *dtype, cu_pointer_reader *pointers,
             cu_packed *packed);
/* The reverse, into new sequences. */
bool cu_unpack(const cu_packed *packed, cu_value *data);
/* Whether cu_unpack_changes could write every element of `data`: refuses tuples, for example. */
bool cu_check_writable(const cu_value *data, const cu_packed *packed);
/* Whether two packed values have a row or an element in common, that could be changed in place. */
bool cu_share_parts(const cu_value *one, const cu_packed *one_packed, const cu_value *other,
                    const cu_packed *other_packed, bool *answer);
/* Writes into `data` only the elements whose bytes now differ from what was packed from it. */
bool cu_unpack_changes(const cu_value *data, const cu_packed *packed, const void *bytes);

#endif
