/* The embedded loader's description of one library. */
#ifndef STUBGEN_LOADER_H
#define STUBGEN_LOADER_H

#include "failure.h"

struct outcome {
    const char *mode; /* "real", "stub-driver", "fake" or "stub" */
    char reason[];    /* the file that is in use, or why none is */
};

struct library {
    const char *name;
    const char *const *stub_folders; /* patterns of where the vendor keeps its own stubs; null ends them */
    struct function *functions;
    void **slots; /* where each forwarder jumps to */
    size_t count;
    const struct outcome *outcome;
    char seen;
};

HIDDEN const struct outcome *stubgen_load(struct library *library);

#endif
