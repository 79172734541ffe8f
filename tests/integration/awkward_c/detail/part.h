#ifndef INSIDE_UMBRELLA
#error "include umbrella.h"
#endif
part_t c_part(void);
