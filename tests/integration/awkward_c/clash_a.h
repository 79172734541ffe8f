/* It clashes with clash_b.h. */
typedef int handle_t;
handle_t c_clash_a(void);
