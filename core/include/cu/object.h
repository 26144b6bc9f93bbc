/* Errors and ownership: the two conventions that every function of cu follows.

   A function that can fail returns false or NULL, and leaves the reason with the calling thread.
   A function that returns an object gives the caller one hold on it, to be ended by cu_release,
   unless its comment says "borrowed". Arguments are always borrowed. Any thread may use
   any object. */
#ifndef CU_OBJECT_H
#define CU_OBJECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CU_VERSION "0.1.0"
#define CU_API __attribute__((visibility("default")))

typedef enum cu_error {
  CU_ERROR_NONE,
  CU_ERROR_GENERAL,
  CU_ERROR_COMPILE,
  CU_ERROR_ARGUMENT,
  CU_ERROR_INDEX, /* an argument error, for languages that tell the two apart */
  CU_ERROR_FILE,  /* cu_error_number has the errno */
  CU_ERROR_OUT_OF_MEMORY,
  CU_ERROR_DEVICE_FAULT,
  CU_ERROR_SCRIPT, /* the script raised, or was interrupted; its binding holds the error */
} cu_error;

/* This thread's latest failure. The message lasts until the next one. */
CU_API cu_error cu_error_kind(void);
CU_API const char *cu_error_message(void);
CU_API int cu_error_number(void);

typedef struct cu_array cu_array;
typedef struct cu_descriptor cu_descriptor;
typedef struct cu_device cu_device;
typedef struct cu_event cu_event;
typedef struct cu_graph cu_graph;
typedef struct cu_kernel cu_kernel;
typedef struct cu_module cu_module;
typedef struct cu_pointer cu_pointer;
typedef struct cu_raw cu_raw;
typedef struct cu_stream cu_stream;
typedef struct cu_type cu_type;

/* Both take any of the objects above, or NULL. cu_retain returns its argument. */
CU_API void *cu_retain(const void *object);
CU_API void cu_release(const void *object);
/* One line about any object, for the caller to free(). */
CU_API char *cu_describe(const void *object);
/* How many objects have a holder, for leak checks. */
CU_API int64_t cu_live_objects(void);

#endif
