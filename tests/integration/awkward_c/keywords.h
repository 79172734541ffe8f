/* Not valid C++. */
#pragma once
int c_keywords(int class, char *new);
_Noreturn void c_quit(_Bool template);
int c_variable_length(int count, int values[count], int least[static 2]);
