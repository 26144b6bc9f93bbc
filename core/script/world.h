/* Collectives, as scripts call them: on cu's arrays or another library's. Each gives the current
   call its result. `out` is NULL if it was left out. */
#ifndef CU_SCRIPT_WORLD_H
#define CU_SCRIPT_WORLD_H

#include "cu.h"
#include "script/call.h"

/* 0 if it is left out. */
double cu_take_seconds(const char *name);
/* CU_NO_RANK if it is left out. */
int cu_take_rank(const char *name, cu_need need);
/* An array or a tensor as the script's own value, so that a method can return that very one. */
const cu_value *cu_take_any_array(const char *name, cu_need need);

bool cu_return_all_reduce(cu_world *world, const cu_value *a, const char *op, const cu_value *out);
bool cu_return_reduce_scatter(cu_world *world, const cu_value *a, const char *op,
                              const cu_value *out);
bool cu_return_all_gather(cu_world *world, const cu_value *a, const cu_value *out);
bool cu_return_broadcast(cu_world *world, const cu_value *a, int root);
bool cu_return_send(cu_world *world, const cu_value *a, int to);
bool cu_return_recv(cu_world *world, const cu_value *a, int source);
bool cu_return_exchange(cu_world *world, const cu_value *outgoing, const cu_value *incoming, int to,
                        int source);

#endif
