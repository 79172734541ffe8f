#ifdef INSIDE_UMBRELLA
part_t c_gated(void);
#endif
