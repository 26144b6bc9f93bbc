#include "script/world.h"

#include "memory/guests.h"
#include "script/result.h"
#include "script/take.h"

double cu_take_seconds(const char *name) {
  const cu_value *value = cu_take(name, CU_OPTION);
  if (!value) return 0;
  double seconds = value->kind == CU_VALUE_INTEGER ? (double)value->as.integer
                   : value->kind == CU_VALUE_FLOAT ? value->as.number
                                                   : 0;
  cu_converted(seconds > 0 || cu_refuse(value, "a positive number of seconds"));
  return seconds;
}

int cu_take_rank(const char *name, cu_need need) {
  const cu_value *value = cu_take(name, need);
  int64_t rank = CU_NO_RANK;
  if (value) cu_converted(cu_read_integer(value, 0, INT32_MAX, &rank));
  return (int)rank;
}

const cu_value *cu_take_any_array(const char *name, cu_need need) {
  const cu_value *value = cu_take(name, need);
  if (value && !cu_value_object(value, CU_CLASS_ARRAY) && value->kind != CU_VALUE_TENSOR)
    cu_converted(cu_refuse(value, "an array"));
  return value;
}

/* A collective's arrays, from begin until end. */
typedef struct arrays {
  cu_array *in, *out;
  cu_guests guests;
} arrays;

static CU_COLD bool open_tensor(arrays *taken, const cu_value *value, cu_array **array) {
  *array = cu_guest_array(&taken->guests, value, true);
  return *array || cu_fail_within("an array ") || cu_call_blame(cu_this_call());
}

static bool open_array(arrays *taken, const cu_value *value, cu_array **array) {
  if (value->kind == CU_VALUE_TENSOR) return open_tensor(taken, value, array);
  *array = value->as.object;
  return true;
}

static CU_COLD bool enter_guests(arrays *taken, const cu_world *world) {
  return cu_guests_enter(&taken->guests, cu_world_device(world));
}

/* The library's next kernel must not count as part of the collective. */
static CU_COLD bool leave_guests(arrays *taken, bool ok) {
  cu_send_follow_up();
  return cu_guests_leave(&taken->guests, ok);
}

static bool begin(arrays *taken, const cu_world *world, const cu_value *in, const cu_value *out) {
  cu_guests_begin(&taken->guests);
  taken->out = NULL;
  return open_array(taken, in, &taken->in) && (!out || open_array(taken, out, &taken->out)) &&
         (!taken->guests.stream_count || enter_guests(taken, world));
}

static bool end(arrays *taken, bool ok) {
  return taken->guests.stream_count ? leave_guests(taken, ok) : ok;
}

/* `result` is held, and is either new or `out`. */
static bool end_with_result(arrays *taken, cu_array *result, const cu_value *out) {
  bool ok = end(taken, result != NULL);
  if (ok && !out) return cu_return_object(result);
  cu_release(result);
  return ok && cu_return(*out);
}

CU_FLAT bool cu_return_all_reduce(cu_world *world, const cu_value *a, const char *op,
                                  const cu_value *out) {
  arrays taken;
  bool ok = begin(&taken, world, a, out) &&
            cu_world_all_reduce(world, taken.in, op, out ? taken.out : taken.in);
  return end(&taken, ok) && cu_return(out ? *out : *a);
}

bool cu_return_reduce_scatter(cu_world *world, const cu_value *a, const char *op,
                              const cu_value *out) {
  arrays taken;
  bool ok = begin(&taken, world, a, out);
  cu_array *result = ok ? cu_world_reduce_scatter(world, taken.in, op, taken.out) : NULL;
  return end_with_result(&taken, result, out);
}

bool cu_return_all_gather(cu_world *world, const cu_value *a, const cu_value *out) {
  arrays taken;
  bool ok = begin(&taken, world, a, out);
  return end_with_result(&taken, ok ? cu_world_all_gather(world, taken.in, taken.out) : NULL, out);
}

bool cu_return_broadcast(cu_world *world, const cu_value *a, int root) {
  arrays taken;
  bool ok = begin(&taken, world, a, NULL) &&
            cu_world_broadcast(world, taken.in, root == CU_NO_RANK ? 0 : root);
  return end(&taken, ok) && cu_return(*a);
}

bool cu_return_send(cu_world *world, const cu_value *a, int to) {
  arrays taken;
  bool ok = begin(&taken, world, a, NULL) && cu_world_send(world, taken.in, to);
  return end(&taken, ok);
}

bool cu_return_recv(cu_world *world, const cu_value *a, int source) {
  arrays taken;
  bool ok = begin(&taken, world, a, NULL) && cu_world_recv(world, taken.in, source);
  return end(&taken, ok) && cu_return(*a);
}

bool cu_return_exchange(cu_world *world, const cu_value *outgoing, const cu_value *incoming, int to,
                        int source) {
  arrays taken;
  bool ok = begin(&taken, world, outgoing, incoming) &&
            cu_world_exchange(world, taken.in, taken.out, to, source);
  return end(&taken, ok) && cu_return(*incoming);
}
