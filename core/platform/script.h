/* What the core asks of the language that is calling it. A binding fills in one cu_language, and
   brackets each call into the core with cu_script_enter and cu_script_leave. The rest of the core
   uses the functions below, which also serve values made in C when no script is calling. */
#ifndef CU_PLATFORM_SCRIPT_H
#define CU_PLATFORM_SCRIPT_H

#include "cu/value.h"
#include "platform/dlpack.h"
#include "platform/object.h"

/* How deep tables and lists may nest. It also stops one that contains itself. */
enum { CU_MAX_NESTING = 64 };
/* Of the script's functions that the core has called, and that have called the core again. */
enum { CU_MAX_CALL_DEPTH = 128 };
/* The most items that one call to `items` or `set_items` handles. */
enum { CU_ITEM_CHUNK = 128 };

typedef struct cu_script cu_script;
typedef bool cu_filler(void *source, void *bytes, size_t size);

/* Another library's array. */
typedef struct cu_tensor {
  DLTensor layout;
  bool readonly;
  /* Whether its library says which stream it works on. If not, the contents are ready on the legacy
     default stream. */
  bool has_stream;
  bool freed_early; /* even so, the library may reuse the memory out of that stream's order */
  uintptr_t stream;
  intptr_t source; /* the binding's own */
} cu_tensor;

/* None of these raises through the core: an error that the script raises is kept by the binding,
   and reported as false with CU_ERROR_SCRIPT. Whatever they read or make stays alive until the
   script is unwound to an earlier mark, or the call into the core ends. Positions count from 0. */
typedef struct cu_language {
  int first_index;
  /* Its integers have 64 bits and wrap, so a negative one stands for a large uint64. */
  bool integers_wrap;
  /* It has no keyword arguments, so a call's options come as a map in last place. */
  bool options_in_map;
  /* It has no complex numbers, so the innermost pairs of complex data are {re, im}. */
  bool complex_is_pair;

  size_t (*mark)(cu_script *script);
  void (*unwind)(cu_script *script, size_t mark);

  bool (*items)(cu_script *script, const cu_value *sequence, int64_t start, size_t count,
                cu_value *items);
  /* Fills in as many key and value pairs as the map's length says. */
  bool (*entries)(cu_script *script, const cu_value *map, cu_value *entries);
  bool (*open_buffer)(cu_script *script, const cu_value *value, cu_buffer *buffer);
  /* The next three are only for a language that has tensors. The layout lasts until script code
     next runs; the owner keeps the memory. `stream_lasts` says whether the tensor's stream is sure
     to last as long as the process. */
  bool (*open_tensor)(cu_script *script, const cu_value *value, cu_tensor *tensor);
  bool (*keep_tensor)(cu_script *script, const cu_value *value, const cu_tensor *tensor,
                      cu_owner *owner);
  bool (*stream_lasts)(cu_script *script, const cu_value *value, uintptr_t stream, bool *lasts);
  /* As the language calls it: "table", "NoneType". */
  const char *(*type_name)(cu_script *script, const cu_value *value);
  /* "float32" for another library's dtype object, or a structured one's buffer format; NULL, with
     no error, for anything else. */
  const char *(*dtype_name)(cu_script *script, const cu_value *value);

  /* A script value equal to one made in C, at any depth. A frozen sequence may become a tuple, a
     frozen map becomes a read-only record, and an object gains a holder. */
  bool (*make)(cu_script *script, const cu_value *model, cu_value *made);
  /* Only for a language in which `make` gives frozen sequences or complex numbers that can be
     changed: replaces a value from `make` with one that cannot, at any depth. */
  bool (*make_read_only)(cu_script *script, cu_value *value);
  /* A string of `size` bytes, which `fill` writes. */
  bool (*make_bytes)(cu_script *script, size_t size, cu_filler *fill, void *source, cu_value *made);
  /* A sequence whose every item set_items will fill. */
  bool (*new_sequence)(cu_script *script, int64_t length, cu_value *sequence);
  bool (*set_items)(cu_script *script, const cu_value *sequence, int64_t start, size_t count,
                    const cu_value *items);
  bool (*set_entry)(cu_script *script, const cu_value *map, const char *key, const cu_value *value);

  /* With no `result`, what the function returns is dropped. */
  bool (*call)(cu_script *script, const cu_value *function, const cu_value *arguments, size_t count,
               cu_value *result);
  /* The text of the error that the script raised, or NULL. It outlasts `forget_error`. */
  const char *(*error_text)(cu_script *script);
  void (*forget_error)(cu_script *script);
  /* Makes the items of a frozen sequence a function's several results. */
  bool (*make_results)(cu_script *script, const cu_value *model, cu_value *made);
  bool (*keep)(cu_script *script, const cu_value *value, cu_owner *owner);
  /* Ends the script's hold on one of cu's objects, which reads as closed from then on. */
  void (*close)(cu_script *script, const cu_value *object);

  /* Runs a full collection, because device memory is short. */
  void (*collect)(cu_script *script);
  /* Sends on what the script has printed, so that what a kernel prints comes after it. */
  void (*flush_output)(cu_script *script);
  /* Other threads of the script may run from `pause` until `resume`; nothing else here may be
     called in between. `resume` is false if the user has pressed Ctrl-C. */
  void (*pause)(cu_script *script);
  bool (*resume)(cu_script *script);
} cu_language;

/* A binding extends this with its own state, by making it the first member of a struct. */
struct cu_script {
  const cu_language *language;
  cu_script *outer;
};

extern _Thread_local cu_script *cu_calling_script;

static inline void cu_script_enter(cu_script *script) {
  script->outer = cu_calling_script;
  cu_calling_script = script;
}

static inline void cu_script_leave(cu_script *script) { cu_calling_script = script->outer; }

/* A binding's own failures: it has kept an error that the script raised, or has found a container
   with other contents than a moment ago. */
bool cu_fail_script_raised(void);
bool cu_fail_changed(void);
/* Makes the script's error the core's own again, if it is one of cu's of that kind. */
bool cu_script_take_back_error(cu_error kind);

/* The calling language's function of the same name. */
int cu_script_first_index(void);
bool cu_script_integers_wrap(void);
bool cu_script_complex_is_pair(void);
size_t cu_script_mark(void);
void cu_script_unwind(size_t mark);
bool cu_script_items(const cu_value *sequence, int64_t start, size_t count, cu_value *items);
/* `entries` has room for all of the map's pairs. */
bool cu_script_read_entries(const cu_value *map, cu_value *entries);
/* The same, for the caller to free. */
cu_value *cu_script_entries(const cu_value *map);
bool cu_script_open_buffer(const cu_value *value, cu_buffer *buffer);
bool cu_script_open_tensor(const cu_value *value, cu_tensor *tensor);
bool cu_script_keep_tensor(const cu_value *value, const cu_tensor *tensor, cu_owner *owner);
bool cu_script_stream_lasts(const cu_value *value, uintptr_t stream, bool *lasts);
const char *cu_script_dtype_name(const cu_value *value);
bool cu_script_make(const cu_value *model, cu_value *made);
bool cu_script_make_read_only(cu_value *value);
bool cu_script_make_bytes(size_t size, cu_filler *fill, void *source, cu_value *made);
bool cu_script_new_sequence(int64_t length, cu_value *sequence);
bool cu_script_set_items(const cu_value *sequence, int64_t start, size_t count,
                         const cu_value *items);
bool cu_script_set_entry(const cu_value *map, const char *key, const cu_value *value);
bool cu_script_call(const cu_value *function, const cu_value *arguments, size_t count,
                    cu_value *result);
bool cu_script_keep(const cu_value *value, cu_owner *owner);
void cu_script_collect(void);
void cu_script_flush_output(void);
/* Brackets anything slow: a wait, a compile, a large copy. Pairs may nest. In between, the script's
   other threads may close handles, so hold every object that is needed afterwards. */
void cu_script_pause(void);
bool cu_script_resume(void);

#endif
