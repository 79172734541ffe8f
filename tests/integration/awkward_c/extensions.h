/* What pycparser cannot read. */
#pragma once
struct opaque;
int c_shifted(int values[1 << 2]);
typedef struct { unsigned flag : 1; struct { int x, y; } inner; } nested_t;
typedef float vector_t __attribute__((vector_size(16)));
nested_t c_nested(void);
vector_t c_vector(vector_t);
double _Complex c_complex(void);
unsigned __int128 c_wide(void);
int c_by_value(struct opaque);
int c_on_exit(void (*callback)(void) __attribute__((noreturn)));
extern struct { int count; } c_unnamed;
#if defined(__clang__) || __GNUC__ >= 5
vector_t c_for_modern_compilers(void);
#endif
