/* cu.tune: a script's space and function on the way in, and its three results on the way out. */
#include <stdlib.h>

#include "script/ops.h"
#include "script/take.h"

typedef struct scripted_tuning {
  cu_tuning tuning;
  const cu_value *run;
  cu_value **values; /* for each tunable, as the script gave them */
} scripted_tuning;

static void *allocate(size_t count, size_t size) {
  return cu_call_allocate(cu_this_call(), count, size);
}

static bool read_tunable(const cu_value *list, cu_tunable *tunable, cu_value **values) {
  if (list->kind != CU_VALUE_SEQUENCE) return cu_refuse(list, "a sequence of values");
  size_t count = (size_t)list->as.container.length;
  if (count > CU_MAX_CANDIDATES) return cu_refuse(list, "at most %d values", CU_MAX_CANDIDATES);
  cu_bytes *texts = allocate(count, sizeof *texts);
  if (!texts || !(*values = allocate(count, sizeof **values))) return false;
  for (size_t i = 0; i < count; i++)
    if (!cu_script_items(list, (int64_t)i, 1, *values + i) ||
        !cu_read_definition(*values + i, &texts[i]))
      return cu_fail_within("item %zu ", i + (size_t)cu_script_first_index());
  tunable->values = texts;
  tunable->value_count = count;
  return true;
}

static int compare_names(const void *first, const void *second) {
  const cu_value *a = first, *b = second;
  return strcmp(a->as.string.data, b->as.string.data);
}

/* In the order of their names, which is the same in every run and language. */
static bool read_tunables(cu_value *pairs, size_t count, scripted_tuning *self) {
  cu_tunable *space = allocate(count, sizeof *space);
  if (!space || !(self->values = allocate(count, sizeof(cu_value *)))) return false;
  for (size_t i = 0; i < count; i++)
    if (!cu_read_text(&pairs[2 * i])) return cu_fail_within("has a name that ");
  qsort(pairs, count, 2 * sizeof *pairs, compare_names);
  for (size_t i = 0; i < count; i++) {
    space[i].name = pairs[2 * i].as.string.data;
    if (!read_tunable(&pairs[2 * i + 1], &space[i], &self->values[i]))
      return cu_fail_within("entry %s ", space[i].name);
  }
  self->tuning.space = space;
  self->tuning.tunable_count = count;
  return true;
}

static bool read_space(const cu_value *space, scripted_tuning *self) {
  bool empty = space->kind == CU_VALUE_SEQUENCE && space->as.container.length == 0;
  if (space->kind != CU_VALUE_MAP && !empty) return cu_refuse(space, "sequences of values by name");
  cu_value *pairs = cu_script_entries(space);
  bool ok = pairs && read_tunables(pairs, (size_t)space->as.container.length, self);
  free(pairs);
  return ok;
}

static cu_value thawed(cu_value container) {
  container.frozen = false;
  return container;
}

/* `pairs` has room for a name and a value for each tunable. */
static cu_value choice_value(const scripted_tuning *self, const size_t *choice, cu_value *pairs) {
  for (size_t i = 0; i < self->tuning.tunable_count; i++) {
    pairs[2 * i] = cu_string(self->tuning.space[i].name);
    pairs[2 * i + 1] = self->values[i][choice[i]];
  }
  return thawed(cu_map_value(pairs, (int64_t)self->tuning.tunable_count));
}

static bool run_script(cu_kernel *kernel, const size_t *choice, void *data) {
  const scripted_tuning *self = data;
  cu_value pairs[2 * CU_MAX_TUNABLES];
  cu_value arguments[] = {cu_object_value(kernel), choice_value(self, choice, pairs)};
  size_t mark = cu_script_mark();
  bool ok = cu_script_call(self->run, arguments, 2, NULL);
  if (!ok && !cu_script_take_back_error(CU_ERROR_ARGUMENT))
    cu_script_take_back_error(CU_ERROR_OUT_OF_MEMORY);
  cu_script_unwind(mark);
  return ok;
}

static bool return_candidates(const scripted_tuning *self, const cu_candidate *candidates,
                              size_t count) {
  enum { ROW_VALUES = 4 };
  size_t values_each = ROW_VALUES + 2 * self->tuning.tunable_count;
  cu_value *rows = allocate(count * (1 + values_each), sizeof *rows);
  if (!rows) return false;
  for (size_t i = 0; i < count; i++) {
    const cu_candidate *candidate = &candidates[i];
    cu_value *row = rows + count + i * values_each;
    row[0] = cu_string("choice");
    row[1] = choice_value(self, candidate->choice, row + ROW_VALUES);
    row[2] = cu_string(candidate->kernel ? "seconds" : "error");
    row[3] = candidate->kernel ? cu_float(candidate->seconds) : cu_string(candidate->error);
    rows[i] = thawed(cu_map_value(row, ROW_VALUES / 2));
  }
  cu_value pairs[2 * CU_MAX_TUNABLES];
  cu_value results[] = {cu_object_value(candidates[0].kernel),
                        choice_value(self, candidates[0].choice, pairs),
                        thawed(cu_sequence(rows, (int64_t)count))};
  cu_value model = cu_sequence(results, 3);
  cu_call *call = cu_this_call();
  return call->script.language->make_results(&call->script, &model, &call->result);
}

bool cu_return_tune(cu_bytes source, const cu_value *space, const cu_value *run, const char *name,
                    const cu_compile_options *options) {
  scripted_tuning self = {{source, name, options, .run = run_script, .data = &self}, .run = run};
  if (!read_space(space, &self)) return cu_fail_within("cu.tune: argument 2 (space) ");
  size_t count;
  cu_candidate *candidates = cu_tune(&self.tuning, &count);
  if (!candidates) return false;
  bool ok = return_candidates(&self, candidates, count);
  cu_candidates_free(candidates, count);
  return ok;
}
