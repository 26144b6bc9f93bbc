/* Arrays: typed, row-major and contiguous. New ones go on the current device. Work on an array is
   ordered across streams, and its memory is reused only once every stream has finished with it. */
#ifndef CU_ARRAY_H
#define CU_ARRAY_H

#include "cu/type.h"
#include "cu/value.h"

typedef enum cu_memory { CU_MEMORY_DEVICE, CU_MEMORY_PINNED, CU_MEMORY_MANAGED } cu_memory;

CU_API cu_array *cu_empty(const cu_shape *shape, const cu_type *dtype, cu_memory memory);
CU_API cu_array *cu_zeros(const cu_shape *shape, const cu_type *dtype, cu_memory memory);
/* With no dtype, here and in cu_array_from, NumPy's rule picks one. */
CU_API cu_array *cu_full(const cu_shape *shape, const cu_value *value, const cu_type *dtype,
                         cu_memory memory);
/* A copy of a number, nested sequences, a buffer or an array. */
CU_API cu_array *cu_array_from(const cu_value *data, const cu_type *dtype, cu_memory memory);
CU_API cu_array *cu_frombytes(const void *bytes, size_t size, const cu_type *dtype,
                              cu_memory memory);
/* A view of someone else's device memory. `owner` is released on failure too. */
CU_API cu_array *cu_wrap(uint64_t address, const cu_shape *shape, const cu_type *dtype,
                         cu_owner owner);
/* NumPy's .npy format. */
CU_API cu_array *cu_load_array(const char *path, cu_memory memory);
CU_API bool cu_array_save(cu_array *array, const char *path);

CU_API int cu_array_rank(const cu_array *array);
CU_API const int64_t *cu_array_extents(const cu_array *array);
CU_API const cu_type *cu_array_dtype(const cu_array *array); /* borrowed */
CU_API int64_t cu_array_size(const cu_array *array);
CU_API int64_t cu_array_nbytes(const cu_array *array);
CU_API cu_device *cu_array_device(const cu_array *array);
CU_API cu_memory cu_array_memory(const cu_array *array);
/* From now on cu cannot see who uses the memory, and treats it as used by every stream. */
CU_API uint64_t cu_array_address(cu_array *array);

/* Views, which keep the memory alive. Positions count from 0 along the first axis. */
CU_API cu_array *cu_array_slice(cu_array *array, int64_t begin, int64_t end);
CU_API cu_array *cu_array_row(cu_array *array, int64_t position);
/* One extent may be -1, for "the rest". */
CU_API cu_array *cu_array_reshape(cu_array *array, const cu_shape *shape);
CU_API cu_array *cu_array_view(cu_array *array, const cu_type *dtype);
CU_API cu_array *cu_array_readonly(cu_array *array);

/* Copies the contents out, after the work that writes them. `size` must be the array's. */
CU_API bool cu_array_read(cu_array *array, void *bytes, size_t size);
/* From data or an array of the same shape. An array of one element also takes just that. */
CU_API bool cu_array_set(cu_array *array, const cu_value *data);
CU_API bool cu_array_fill(cu_array *array, const cu_value *value);
CU_API cu_array *cu_array_copy(cu_array *array);
CU_API cu_array *cu_array_to(cu_array *array, cu_device *device);

/* Arguments that skip the checks: an address for any pointer, and bytes for anything of
   that size. */
CU_API cu_pointer *cu_pointer_new(uint64_t address);
CU_API cu_raw *cu_raw_new(const void *bytes, size_t size);

#endif
