/* DLPack's tensors, in cu's terms, and back. */
#ifndef CU_MEMORY_TENSOR_H
#define CU_MEMORY_TENSOR_H

#include "memory/array.h"
#include "platform/value.h"

/* A tensor that cu can use. Host memory is on the CPU device. */
typedef struct cu_tensor_facts {
  cu_device *device;
  const cu_type *dtype;
  uint64_t address;
  size_t size;
} cu_tensor_facts;

bool cu_check_dlpack_version(DLPackVersion version);
/* Refuses gaps, and element types and devices that cu lacks. */
bool cu_tensor_check(const DLTensor *tensor, cu_tensor_facts *facts);
/* Refuses host memory unless the CPU device is current, so that no kernel runs there unasked. */
bool cu_tensor_check_place(const cu_tensor_facts *facts);
/* An array over a checked tensor, not yet exposed or ordered. `owner` is released on
   failure too. */
cu_array *cu_tensor_array(const DLTensor *tensor, const cu_tensor_facts *facts, bool readonly,
                          cu_owner owner);

/* The scalar type that DLPack would call these elements. False, with no error, if it has none. */
bool cu_dlpack_dtype(const cu_type *dtype, DLDataType *described);
DLDevice cu_dlpack_device(const cu_array *array);

#endif
