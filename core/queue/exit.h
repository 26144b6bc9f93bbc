/* A fault in work that nothing waits for has no call to be raised from, so it is printed
   at exit. */
#ifndef CU_QUEUE_EXIT_H
#define CU_QUEUE_EXIT_H

#include "platform/device.h"

/* Call it once the device has a context, so that the check runs before the driver stops. */
bool cu_check_at_exit(cu_device *device);

#endif
