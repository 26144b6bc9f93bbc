/* Arrays as a script sees them: what a binding needs beyond cu/array.h. Indices follow the calling
   language. A `result` is a plain value (nil, a boolean, a number, a string) for the binding to
   turn into its own, or else one that the script has already made, whose `handle` is set. */
#ifndef CU_MEMORY_ACCESS_H
#define CU_MEMORY_ACCESS_H

#include "memory/array.h"
#include "platform/value.h"

/* An integer, or a sequence of them. */
bool cu_read_shape(const cu_value *value, cu_shape *shape);
/* A name, one of cu's types, or another library's dtype object. Borrowed from the value; NULL if
   that is absent, which every function that makes an array accepts. */
bool cu_read_dtype(const cu_value *value, const cu_type **dtype);
/* "device", which is also what an absent value means, "pinned" or "managed". */
bool cu_read_memory(const cu_value *value, cu_memory *memory);
const char *cu_memory_name(cu_memory memory);
/* For cu.pointer and cu.wrap: an integer that fits 64 bits, light userdata, or a cu.pointer. */
bool cu_read_address(const cu_value *value, uint64_t *address);

/* a.dtype: the name where cu_dtype knows it, and otherwise the type itself. */
bool cu_dtype_value(const cu_type *dtype, cu_value *result);
/* a.shape: a frozen sequence. */
bool cu_array_shape_value(const cu_array *array, cu_value *result);
/* The first extent. An array of rank 0 has none. */
bool cu_array_length(const cu_array *array, int64_t *length);

/* Where indices start at 0, a negative one counts from the end. A bad one is CU_ERROR_INDEX. */

/* a[i] and a[i, j]: an element, or a view if there are fewer indices than axes. Where indices start
   at 1, the one just past the end gives nil, which is what ends ipairs. */
bool cu_array_get(cu_array *array, const cu_value *indices, size_t count, cu_value *result);
/* a[i] = v and a[i, j] = v: one element, for every place so chosen, or data of their shape. With no
   indices it assigns to the whole array, so a[i:j] = v is this on cu_array_range's view. */
bool cu_array_put(cu_array *array, const cu_value *indices, size_t count, const cu_value *value);
/* Always a view, if need be of rank 0: the first step of a[i, j:k]. */
cu_array *cu_array_at(cu_array *array, const cu_value *indices, size_t count);
/* Python's a[first:last:step], or Lua's a:sub(first, last), which counts as string.sub does. Any of
   the three may be absent, and `step` also NULL; a step other than 1 is refused. */
cu_array *cu_array_range(cu_array *array, const cu_value *first, const cu_value *last,
                         const cu_value *step);

/* The only element. It is read-only, since changing it would not change the array. */
bool cu_array_item(cu_array *array, cu_value *result);
/* Nested sequences; at rank 0, the element. */
bool cu_array_tolist(cu_array *array, cu_value *result);

/* a.numpy() makes an empty NumPy array from the next three, and fills it with cu_array_read_into.
   A vector's scalars become a last axis, and floats that NumPy lacks widen to float32. */
bool cu_numpy_shape(const cu_array *array, cu_shape *shape);
/* Such as "<f4", lasting as long as the process; NULL, with no error, if it takes a descr. */
const char *cu_numpy_typestr(const cu_type *dtype);
/* For any dtype, the Python literal that a .npy header calls 'descr', for the caller to free:
   numpy.lib.format.descr_to_dtype(ast.literal_eval(it)) is the dtype. */
char *cu_numpy_descr(const cu_type *dtype);
/* Into a writable buffer of that shape and element type, with any strides and byte order. */
bool cu_array_read_into(cu_array *array, const cu_value *out);
/* The element type of all that, and the contents as such elements, for the caller to free. */
const cu_type *cu_numpy_type(const cu_type *dtype);
void *cu_numpy_download(cu_array *array);

#endif
