/* It includes nothing that it needs. */
state_t c_forgetful(FILE *file);
