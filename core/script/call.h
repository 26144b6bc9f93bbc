/* One call from a script into cu.

   A binding begins the call, adds the arguments, runs the wrapper that SWIG generated, and ends the
   call. The wrapper takes its parameters from the call (script/take.h) and leaves its result there
   (script/result.h), so it is the same in every language. */
#ifndef CU_SCRIPT_CALL_H
#define CU_SCRIPT_CALL_H

#include <stddef.h>

#include "platform/value.h"

enum { CU_CALL_ROOM = 40, CU_OPTION_ROOM = 12, CU_MAX_PARAMETERS = 24 };

/* What is being called. */
typedef struct cu_callee {
  cu_class_id class_id; /* CU_CLASS_INTERNAL for a function of the module */
  const char *name;
} cu_callee;

typedef enum cu_need {
  CU_REQUIRED, /* by position or by name */
  CU_OPTIONAL, /* the same, or left out */
  CU_OPTION,   /* only by name, or left out */
} cu_need;

typedef struct cu_call_parameter {
  const char *name;
  cu_need need;
  bool by_position; /* how this call gave it */
} cu_call_parameter;

/* A binding extends this with its own state, by making it the first member of a struct. */
typedef struct cu_call {
  cu_script script;
  const cu_callee *callee;

  /* A method's object, the positional arguments, and then other values that the call holds. */
  cu_value *values;
  size_t count, capacity;
  size_t next, end;        /* the positional arguments that are not yet taken */
  const cu_value *options; /* pairs: a name, then its value */
  size_t option_count, options_taken;
  struct cu_scrap *scraps;

  int parameter_count; /* taken so far */
  bool takes_rest;     /* any number of arguments, as a launch does */
  bool takes_operands; /* options of any name, as cu.map does */
  bool holding;
  bool refused; /* an argument was bad */
  bool succeeded;

  /* Nothing below is cleared when the call begins. */
  cu_value result; /* its handle is 0 if there is none */
  cu_call_parameter parameters[CU_MAX_PARAMETERS];
  cu_value room[CU_CALL_ROOM];
  cu_value option_room[2 * CU_OPTION_ROOM]; /* for options that come in a map */
} cu_call;

static inline cu_call *cu_this_call(void) { return (cu_call *)cu_calling_script; }

/* Zeroed memory that lasts until the call ends. */
void *cu_call_allocate(cu_call *call, size_t count, size_t size);

/* Makes room for `count` values. The call must be ended even if this fails. */
static inline bool cu_call_begin(cu_call *call, const cu_language *language,
                                 const cu_callee *callee, size_t count) {
  call->script.language = language;
  call->callee = callee;
  call->count = call->option_count = call->options_taken = 0;
  call->options = NULL;
  call->scraps = NULL;
  call->parameter_count = 0;
  call->takes_rest = call->takes_operands = call->holding = call->refused = call->succeeded = false;
  call->result.handle = 0;
  cu_script_enter(&call->script);
  call->capacity = CU_CALL_ROOM;
  call->values = call->room;
  if (CU_USUALLY(count <= CU_CALL_ROOM)) return true;
  call->capacity = count;
  call->values = cu_call_allocate(call, count, sizeof(cu_value));
  return call->values != NULL;
}

/* A binding reads each argument into the slot, and then adds it. */
static inline cu_value *cu_call_slot(cu_call *call) { return &call->values[call->count]; }

static inline void cu_call_add(cu_call *call) {
  const cu_value *value = &call->values[call->count++];
  if (CU_RARELY(call->holding) && value->kind == CU_VALUE_OBJECT) cu_retain(value->as.object);
}

CU_COLD bool cu_call_refuse_self(cu_call *call);

/* The first `positional` values were given by position, and the rest are pairs of a name and a
   value. False if a method was not given an object of its class. */
static inline bool cu_call_ready(cu_call *call, size_t positional) {
  cu_class_id class_id = call->callee->class_id;
  call->next = class_id != CU_CLASS_INTERNAL;
  call->end = positional;
  if (call->count > positional) {
    call->options = &call->values[positional];
    call->option_count = (call->count - positional) / 2;
  }
  return class_id == CU_CLASS_INTERNAL ||
         (positional && cu_value_object(&call->values[0], class_id)) || cu_call_refuse_self(call);
}

void cu_call_start_holding(cu_call *call);

/* Script code may close a handle, so a binding calls this before any can run, on any thread. A
   plain launch never gets here, and so pays for no holds. */
static inline void cu_call_hold(cu_call *call) {
  if (!call->holding) cu_call_start_holding(call);
}

bool cu_call_hold_object(cu_call *call, const cu_value *value);

/* Holds a value that was found inside an argument, if it is an object. */
static inline bool cu_call_hold_nested(cu_call *call, const cu_value *value) {
  return value->kind != CU_VALUE_OBJECT || cu_call_hold_object(call, value);
}

void cu_call_let_go(cu_call *call);

static inline void cu_call_end(cu_call *call) {
  cu_script_leave(&call->script);
  if (CU_RARELY(call->holding || call->scraps)) cu_call_let_go(call);
}

/* Puts the callee's name in front of the latest error: "cu.empty: ". */
CU_COLD bool cu_call_blame(const cu_call *call);

#endif
