/* Work on host memory that one core is too slow for. Each function returns when it is all done:
   whatever no helper thread takes, the caller does. */
#ifndef CU_MEMORY_HOST_COPY_H
#define CU_MEMORY_HOST_COPY_H

#include <stddef.h>

/* As memmove. */
void cu_host_copy(void *to, const void *from, size_t size);
/* As memcpy, into memory that is aligned to 16 bytes and that a device reads next. */
void cu_host_copy_for_device(void *to, const void *from, size_t size);
/* Has the system supply the pages that were never written, and changes no byte. */
void cu_host_populate(void *memory, size_t size);
/* Asks for huge pages for large memory that has just been allocated and is about to be filled. The
   system supplies them much faster than small ones. */
void cu_host_prefer_huge_pages(void *memory, size_t size);
/* Memory of that kind, not cleared, for free(); or NULL with an error. */
void *cu_host_allocate(size_t size) __attribute__((malloc));

#endif
