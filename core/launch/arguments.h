/* The arguments of one launch, on their way from script values to the kernel's parameters. */
#ifndef CU_LAUNCH_ARGUMENTS_H
#define CU_LAUNCH_ARGUMENTS_H

#include "launch/module.h"
#include "memory/convert.h"
#include "memory/descriptor.h"
#include "memory/guests.h"

/* Launches within these sizes allocate nothing. */
enum { CU_USUAL_PARAMETERS = 72, CU_USUAL_PARAMETER_BYTES = 1024 };

typedef struct cu_host_argument cu_host_argument;

typedef struct cu_arguments {
  cu_pointer_reader nested; /* for pointers inside structs and sequences */
  const cu_entry *entry;

  void **parameters;
  cu_use *uses;
  size_t use_count, use_capacity;
  cu_descriptor **textures;
  size_t texture_count, texture_capacity;
  cu_host_argument *host;
  size_t host_count, host_capacity;
  cu_guests guests;

  void *usual_parameters[CU_USUAL_PARAMETERS];
  cu_use usual_uses[CU_USUAL_PARAMETERS];
  unsigned char usual_bytes[CU_USUAL_PARAMETER_BYTES];
} cu_arguments;

/* Always pair it with the end. The values' objects are borrowed from the caller. */
void cu_arguments_begin(cu_arguments *arguments, const cu_entry *entry);
void cu_arguments_end(cu_arguments *arguments);
/* One value for each of the kernel's parameters. */
bool cu_arguments_convert(cu_arguments *arguments, const cu_value *values);
bool cu_arguments_use(cu_arguments *arguments, cu_use use);

/* Host data for a pointer parameter: read and checked now, copied in once the device is known, and
   copied back after the launch. */
CU_COLD bool cu_host_data_read(cu_arguments *arguments, size_t parameter, const cu_value *value);
bool cu_host_data_upload(cu_arguments *arguments, cu_device *device);
bool cu_host_data_copy_back(cu_arguments *arguments);
CU_COLD void cu_host_data_free(cu_arguments *arguments);

#endif
