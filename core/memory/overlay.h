/* A union that is given several members, as the record that it reads as has. */
#ifndef CU_MEMORY_OVERLAY_H
#define CU_MEMORY_OVERLAY_H

#include "platform/type.h"

/* One member, and a whole union's bytes in which only that member has been written. */
typedef struct cu_overlay {
  const cu_field *member;
  char *bytes;
} cu_overlay;

/* Changes `bytes` so that every member reads as it does in its own. False, with no error, if they
   contradict each other. */
bool cu_merge_overlays(const cu_overlay *overlays, size_t count, char *bytes);

#endif
