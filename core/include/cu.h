/* cu: compile a CUDA kernel from a string and launch it, with every argument checked.
   These headers are the C manual. Start with cu/object.h, which says how errors and
   ownership work. */
#ifndef CU_H
#define CU_H

#ifdef __cplusplus
extern "C" {
#endif

#include "cu/array.h"
#include "cu/descriptor.h"
#include "cu/device.h"
#include "cu/dlpack.h"
#include "cu/kernel.h"
#include "cu/module.h"
#include "cu/object.h"
#include "cu/ops.h"
#include "cu/stream.h"
#include "cu/type.h"
#include "cu/value.h"
#include "cu/world.h"

#ifdef __cplusplus
}
#endif

#endif
