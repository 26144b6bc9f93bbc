/* A typical program, in steps. Each gives false at cu's first error, and fails the test if a result
   is wrong. */
#ifndef SPEC_FAILURE_PROGRAM_H
#define SPEC_FAILURE_PROGRAM_H

#include <stdbool.h>

/* Writes the program's source and header into the test's folder. */
void write_program(void);
/* Compiles the kernels that the steps after compile_and_launch use. */
void load_program(void);
/* Releases what the latest step has made. */
void release_objects(void);

bool start_device(void);
bool compile_and_launch(void);
bool link_and_instantiate(void);
bool refuse_bad_source(void);
bool use_arrays(void);
bool copy_much_data(void);
bool use_structs(void);
bool pass_host_data(void);
bool stray_out_of_bounds(void);
bool use_streams(void);
bool replay_graph(void);
bool run_batch(void);
bool save_and_load(void);
bool map_and_reduce(void);
bool share_by_dlpack(void);
bool tune_and_time(void);
/* In a world of one, which it joins if need be. */
bool use_collectives(void);

#endif
