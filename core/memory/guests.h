/* The other libraries' arrays that one operation uses, and its order with their streams.

   The operation takes each tensor, arrives, does its work on the stream that this gives, and
   leaves. That stream is the one that the caller chose, or else the library's own. In the end the
   library's stream is behind the work, so a tensor need not be kept: its library reuses memory only
   in that stream's order. */
#ifndef CU_MEMORY_GUESTS_H
#define CU_MEMORY_GUESTS_H

#include "memory/tensor.h"

enum { CU_MAX_GUEST_STREAMS = 16 };

typedef struct cu_guest {
  cu_array *array;
  bool follows_stream; /* its library reuses it in stream order */
} cu_guest;

typedef struct cu_guests {
  size_t stream_count; /* 0 if there are no guests */
  cu_guest *kept;
  size_t kept_count, kept_capacity;
  bool on_host;      /* some library works on the host, so the operation must be waited for */
  cu_stream *stream; /* the work's, from arriving until leaving */
  bool ordered;      /* whether arriving made it follow the libraries' streams */
  bool made_current;
  cu_stream *streams[CU_MAX_GUEST_STREAMS]; /* the libraries', held */
} cu_guests;

static inline void cu_guests_begin(cu_guests *guests) {
  guests->stream_count = guests->kept_count = guests->kept_capacity = 0;
  guests->kept = NULL;
  guests->stream = NULL;
  guests->on_host = guests->ordered = guests->made_current = false;
}

/* An array over the tensor, borrowed until leaving. With `for_kernel`, host memory is refused
   unless the CPU device is current. */
cu_array *cu_guest_array(cu_guests *guests, const cu_value *value, bool for_kernel);
/* For a pointer parameter, with no allocation where the script's own hold is enough. Otherwise
   `array` is set as above, and the launch must list it among its uses. */
bool cu_guest_address(cu_guests *guests, const cu_value *value, const cu_type *pointer,
                      uint64_t *address, cu_array **array);

/* The stream for work on `device`, borrowed until leaving. `chosen` may be NULL. */
cu_stream *cu_guests_arrive(cu_guests *guests, cu_device *device, cu_stream *chosen);
/* If there are guests, arrives and makes that stream current until leaving. */
bool cu_guests_enter(cu_guests *guests, cu_device *device);
bool cu_guests_depart(cu_guests *guests, bool ok);

/* Always pair it with the beginning. Passes on `ok`, or a failure of its own. */
static inline bool cu_guests_leave(cu_guests *guests, bool ok) {
  return CU_RARELY(guests->stream_count) ? cu_guests_depart(guests, ok) : ok;
}

/* cu.from_dlpack: an array that keeps the tensor's memory, ordered after its library's work
   so far. */
cu_array *cu_adopt_tensor(const cu_value *value);

#endif
