/* Every name here that starts with c_ must be exported, and none that starts with no_. */
#ifndef DECLARATORS_H
#define DECLARATORS_H
#include <stdlib.h>
#ifdef __cplusplus
extern "C" {
#endif

typedef struct { char bytes[100]; } big_t;
typedef union { int number; float fraction; } either_t;
typedef enum { STATE_OK, STATE_BUSY = 1 << 3, STATE_ERROR = (1 << 4) | 1 } state_t;
typedef int (*callback_t)(void *);
typedef int plain_t, *pointer_t;
struct opaque;

big_t c_big(void);
either_t c_either(either_t);
state_t c_state(void);
long double c_precise(void);
int (*c_rows(void))[4];
plain_t c_arrays(int matrix[2][3], const char *const names[], callback_t);
int c_restrict(char *__restrict to, const char *__restrict__ from);
int c_twice(int);
int c_twice(int again);
void c_die(void) __attribute__((__noreturn__));
int c_old(void) __attribute__((deprecated("weak; use {something} else")));
__attribute__((visibility("hidden"))) int no_hidden(void);

extern int c_first, *c_second, c_third[3];
extern const char c_open[];
extern struct opaque c_opaque;
extern const big_t c_constant;
extern callback_t c_hook;
extern __thread int c_errno;
static const char no_text[] = "int no_string(void);";

int c_hinted(int);
extern __inline __attribute__((__gnu_inline__)) int c_hinted(int value) { return value; }
static int no_local(void);
static inline int no_inline(void) { return no_local() + no_text[0]; }
static int no_local(void) { return '}'; }

#define DECLARE(name) int c_##name(void)
DECLARE(pasted);
int c_overloaded(int);

#ifdef __cplusplus
}
static inline int c_overloaded(int, int) { return 0; }
#endif

/* The C library's own. */
extern void *malloc(size_t);
#endif
