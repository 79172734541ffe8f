typedef void *handle_t;
handle_t c_clash_b(void);
