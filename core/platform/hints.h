/* Hints to the C compiler. */
#ifndef CU_PLATFORM_HINTS_H
#define CU_PLATFORM_HINTS_H

#define CU_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* The driver's launch pushes cu out of the processor's instruction cache, so a launch costs as much
   as the code that it touches. A CU_FLAT function takes in all that it calls, and these two stay
   out: CU_COLD for what is rare or dwarfed by the driver's work, CU_APART for what must be quick
   too. */
#define CU_FLAT __attribute__((flatten, hot))
#define CU_COLD __attribute__((cold, noinline))
#define CU_APART __attribute__((noinline))
#define CU_USUALLY(condition) __builtin_expect(!!(condition), 1)
#define CU_RARELY(condition) __builtin_expect(!!(condition), 0)

#endif
