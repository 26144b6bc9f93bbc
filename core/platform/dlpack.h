/* The binary interface of DLPack 1, by which array libraries share memory, as far as cu uses it. */
#ifndef CU_PLATFORM_DLPACK_H
#define CU_PLATFORM_DLPACK_H

#include <stdint.h>

enum { CU_DLPACK_MAJOR = 1, CU_DLPACK_MINOR = 1 };

enum { kDLCPU = 1, kDLCUDA = 2, kDLCUDAHost = 3, kDLCUDAManaged = 13 };

enum {
  kDLInt = 0,
  kDLUInt = 1,
  kDLFloat = 2,
  kDLBfloat = 4,
  kDLComplex = 5,
  kDLBool = 6,
  kDLFloat8_e4m3fn = 10,
  kDLFloat8_e5m2 = 12,
};

enum { CU_DLPACK_READ_ONLY = 1, CU_DLPACK_IS_COPIED = 2 };

typedef struct DLPackVersion {
  uint32_t major, minor;
} DLPackVersion;

typedef struct DLDevice {
  int32_t device_type, device_id;
} DLDevice;

typedef struct DLDataType {
  uint8_t code, bits;
  uint16_t lanes;
} DLDataType;

typedef struct DLTensor {
  void *data;
  DLDevice device;
  int32_t ndim;
  DLDataType dtype;
  int64_t *shape;
  int64_t *strides; /* in elements; NULL if row-major without gaps */
  uint64_t byte_offset;
} DLTensor;

/* The legacy form, which has no flags. */
typedef struct DLManagedTensor {
  DLTensor dl_tensor;
  void *manager_ctx;
  void (*deleter)(struct DLManagedTensor *self);
} DLManagedTensor;

typedef struct DLManagedTensorVersioned {
  DLPackVersion version;
  void *manager_ctx;
  void (*deleter)(struct DLManagedTensorVersioned *self);
  uint64_t flags;
  DLTensor dl_tensor;
} DLManagedTensorVersioned;

/* A Python class's table of functions, as far as cu calls it. Each gives 0, or raises. */
typedef struct DLPackExchangeAPI {
  DLPackVersion version;
  const struct DLPackExchangeAPI *older;
  void (*allocate)(void);
  int (*export_managed)(void *object, DLManagedTensorVersioned **tensor);
  void (*import_managed)(void);
  int (*describe)(void *object, DLTensor *tensor); /* may be NULL */
  int (*current_stream)(int32_t device_type, int32_t device_id, void **stream);
} DLPackExchangeAPI;

#endif
