/* The objects that a pointer parameter takes. None changes once it is made. */
#ifndef CU_MEMORY_ARRAY_H
#define CU_MEMORY_ARRAY_H

#include "memory/block.h"
#include "platform/type.h"

struct cu_array {
  cu_object object;
  cu_span span;
  const cu_type *dtype;
  bool readonly;
  int rank;
  int64_t extents[];
};

struct cu_pointer {
  cu_object object;
  uint64_t address;
  /* The array that it was read from, if that holds what it points at; held in turn. */
  cu_block *origin;
};

struct cu_raw {
  cu_object object;
  size_t size;
  unsigned char bytes[];
};

/* On any device, and not yet written. */
cu_array *cu_array_new(cu_device *device, const cu_shape *shape, const cu_type *dtype,
                       cu_memory memory);
/* An array over memory that is already there; it holds the block and the type. */
cu_array *cu_array_over(cu_span span, const cu_type *dtype, const cu_shape *shape, bool readonly);
/* The same over a whole block. It takes over the caller's hold on that. */
cu_array *cu_array_of_block(cu_block *block, size_t size, const cu_type *dtype,
                            const cu_shape *shape);

static inline const cu_type *cu_dtype_or_default(const cu_type *dtype) {
  return dtype ? dtype : cu_scalar_type(CU_TYPE_FLOAT64);
}

/* The device of memory that another library describes by its address alone; for 0, the current. */
cu_device *cu_device_of_address(uint64_t address);

void cu_array_shape(const cu_array *array, cu_shape *shape);
/* With an axis more for a vector or a C array as the element, as other libraries see it. */
bool cu_array_scalar_shape(const cu_array *array, cu_shape *shape);
/* The contents, for the caller to free. */
void *cu_array_download(cu_array *array);
/* cu_array_set, or cu_array_fill if the value is a single element. */
bool cu_array_assign(cu_array *array, const cu_value *value);
/* Some of the contents, then the facts. */
void cu_array_describe(const void *object, cu_text *text);

#endif
