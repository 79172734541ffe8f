#include <windows.h>
HANDLE no_windows(void);
