#include "cpu/driver/state.h"
#include "platform/arithmetic.h"

#define NAMED(error, text)                                                                         \
  { error, #error, text }
static const struct error {
  CUresult code;
  const char *name, *text;
} errors[] = {
    NAMED(CUDA_SUCCESS, "no error"),
    NAMED(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    NAMED(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    NAMED(CUDA_ERROR_DEINITIALIZED, "the process is exiting"),
    NAMED(CUDA_ERROR_INVALID_DEVICE, "no such device"),
    NAMED(CUDA_ERROR_INVALID_IMAGE, "the code is damaged"),
    NAMED(CUDA_ERROR_INVALID_CONTEXT, "the context is missing or wrong"),
    NAMED(CUDA_ERROR_NO_BINARY_FOR_GPU, "the CPU device runs only PTX"),
    NAMED(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, "these devices cannot be peers"),
    NAMED(CUDA_ERROR_INVALID_PTX, "the PTX is invalid"),
    NAMED(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is too new"),
    NAMED(CUDA_ERROR_INVALID_HANDLE, "invalid handle"),
    NAMED(CUDA_ERROR_ILLEGAL_STATE, "the call is not valid in this state"),
    NAMED(CUDA_ERROR_NOT_FOUND, "no such name"),
    NAMED(CUDA_ERROR_NOT_READY, "the work is not done yet"),
    NAMED(CUDA_ERROR_ILLEGAL_ADDRESS, "illegal memory access"),
    NAMED(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "the launch needs too many resources"),
    NAMED(CUDA_ERROR_LAUNCH_TIMEOUT, "the kernel cannot finish"),
    NAMED(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, "peer access is already on"),
    NAMED(CUDA_ERROR_ASSERT, "an assert failed in a kernel"),
    NAMED(CUDA_ERROR_HARDWARE_STACK_ERROR, "a kernel overflowed its stack"),
    NAMED(CUDA_ERROR_ILLEGAL_INSTRUCTION, "illegal instruction"),
    NAMED(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned address"),
    NAMED(CUDA_ERROR_INVALID_ADDRESS_SPACE, "an address is in the wrong space"),
    NAMED(CUDA_ERROR_INVALID_PC, "a kernel jumped to a bad address"),
    NAMED(CUDA_ERROR_LAUNCH_FAILED, "the kernel failed"),
    NAMED(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "too many blocks for a cooperative launch"),
    NAMED(CUDA_ERROR_NOT_SUPPORTED, "not supported on the CPU device"),
    NAMED(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "not allowed during a capture"),
    NAMED(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier error spoiled the capture"),
    NAMED(CUDA_ERROR_STREAM_CAPTURE_MERGE, "two captures cannot be joined"),
    NAMED(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began on another stream"),
    NAMED(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a stream did not rejoin the capture"),
    NAMED(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "a capture cannot wait for work outside it"),
    NAMED(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream would wait for a capture"),
    NAMED(CUDA_ERROR_CAPTURED_EVENT, "the event was recorded in a capture"),
    NAMED(CUDA_ERROR_INVALID_CLUSTER_SIZE, "the CPU device has no clusters"),
};

static const struct error *find_error(CUresult code) {
  for (size_t i = 0; i < CU_COUNT(errors); i++)
    if (errors[i].code == code) return &errors[i];
  return NULL;
}

CUresult cpu_cuGetErrorName(CUresult error, const char **name) {
  const struct error *found = find_error(error);
  *name = found ? found->name : NULL;
  return found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cpu_cuGetErrorString(CUresult error, const char **text) {
  const struct error *found = find_error(error);
  *text = found ? found->text : NULL;
  return found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
