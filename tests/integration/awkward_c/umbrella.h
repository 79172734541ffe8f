#pragma once
#define INSIDE_UMBRELLA
typedef int part_t;
#include "detail/part.h"
#include "detail/gated.h"
#define ENTRY(name) int name(part_t);
#include "detail/entries.def"
#undef ENTRY
#ifdef _WIN32
#include "detail/windows_only.h"
#endif
