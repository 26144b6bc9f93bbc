/* The PTX machine: loads a module's PTX and runs its kernels on this computer's cores. It knows
   nothing of streams or contexts; core/cpu/driver puts the CUDA Driver API in front of it. */
#ifndef CU_CPU_MACHINE_H
#define CU_CPU_MACHINE_H

#include <stdatomic.h>
#include <stdint.h>

#include "platform/driver.h"

enum {
  CPU_MAX_BLOCK_THREADS = 1024,
  CPU_MAX_BLOCK_Z = 64,
  CPU_MAX_GRID_X = INT32_MAX,
  CPU_MAX_GRID_YZ = 65535,
  CPU_RESERVED_SHARED = 1024, /* for each block */
  CPU_DEFAULT_SHARED = 48 * 1024,
  CPU_MAX_SHARED = 163 * 1024, /* as on sm_80, which the device's code is compiled for */
  CPU_MULTIPROCESSORS = 4,     /* fixed, so that occupancy and results do not depend on the host */
  CPU_MULTIPROCESSOR_THREADS = 2048,
};

typedef struct cpu_program cpu_program;
typedef struct cpu_kernel cpu_kernel;

typedef struct cpu_parameter {
  size_t offset, size;
} cpu_parameter;

typedef struct cpu_kernel_facts {
  const cpu_parameter *parameters;
  size_t parameter_count, parameter_bytes;
  size_t static_shared, local_bytes;
  int registers, max_threads;
} cpu_kernel_facts;

/* What kernels may ask of their device, from cuCtxSetLimit. */
typedef struct cpu_limits {
  size_t stack, heap, printf_bytes, pending_launches;
} cpu_limits;

typedef struct cpu_launch {
  const cpu_kernel *kernel;
  unsigned grid[3], block[3];
  size_t dynamic_shared;
  bool cooperative;
  const void *parameters; /* laid out as the kernel's facts say */
  cpu_limits limits;
  const atomic_bool *cancelled;
} cpu_launch;

/* Reads the PTX and allocates its variables on `device`. On failure, `log` names the cause. */
CUresult cpu_program_load(cpu_program **program, const char *ptx, int device, char *log,
                          size_t log_size);
void cpu_program_unload(cpu_program *program);
bool cpu_program_variable(const cpu_program *program, const char *name, uint64_t *address,
                          size_t *size);

/* The kernel lives as long as its program. CUDA_ERROR_NOT_FOUND; or CUDA_ERROR_NOT_SUPPORTED when
   it needs what the machine lacks, with the instruction and source line in *report (to
   be freed). */
CUresult cpu_program_kernel(cpu_program *program, const char *name, cpu_kernel **kernel,
                            char **report);
const cpu_kernel_facts *cpu_kernel_facts_of(const cpu_kernel *kernel);
CUresult cpu_kernel_label(cpu_kernel *kernel, const char *name,
                          const cu_parameter_label *parameters, size_t count);

/* Runs the grid, and the grids it launches, to the end, and writes what they print to stdout.
   A fault gives the GPU's error code and a *report to be freed. A cancelled run gives success.
   Several threads may run launches at once. */
CUresult cpu_execute(const cpu_launch *launch, char **report);

#endif
