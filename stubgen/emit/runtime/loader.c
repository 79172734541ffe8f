/* The embedded loader: opens the real library, and points every forwarder at it in one go.
 *
 * It takes no lock. Whoever finds the work undone does all of it, and all arrive at the same result. So a forked child
 * waits for nobody, and a real library's constructor may call back: dlopen then gives the library that is loading.
 */
#include "loader.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <libgen.h>

static int is(const char *mode, const char *word) { return !strcmp(mode, word); }

static void stop(const char *name, const char *cause) {
    char line[8000];
    snprintf(line, sizeof line, "error: %.200s: %.7000s", name, cause);
    say(line);
    _exit(127);
}

static const struct outcome *outcome(const struct library *library, const char *mode, const char *one, const char *two) {
    struct outcome *made = malloc(sizeof *made + strlen(one) + strlen(two) + 1);
    if (!made)
        stop(library->name, "out of memory");
    made->mode = mode;
    strcat(strcpy(made->reason, one), two);
    return made;
}

static int is_vendor_stub(const struct library *library, const char *path) {
    char *real = realpath(path, NULL);
    const char *folder = real ? dirname(real) : "";
    const char *const *pattern = library->stub_folders;
    while (*pattern && fnmatch(*pattern, folder, 0))
        pattern++;
    free(real);
    return *pattern != NULL;
}

static void fill(struct library *library, void *handle) {
    for (size_t n = 0; n < library->count; n++) {
        void *address = dlsym(handle, library->functions[n].name);
        if (address) {
            __atomic_store_n(&library->functions[n].real, address, __ATOMIC_RELEASE);
            __atomic_store_n(&library->slots[n], address, __ATOMIC_RELEASE);
        }
    }
    dlerror(); /* a name that this release lacks is not the program's error */
}

static const struct outcome *open_library(struct library *library, const char *wanted) {
    struct link_map *map;
    void *handle = dlopen(library->name, RTLD_NOW);
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &map))
        return outcome(library, "stub", dlerror(), "");
    const char *note = module_of(map->l_ld).note;
    if (note ? !(is(note, "fake") && is(wanted, "fake")) : is_vendor_stub(library, map->l_name)) {
        const struct outcome *refused = outcome(library, "stub", map->l_name, " is a stub, not the real library");
        dlclose(handle);
        return refused;
    }
    dlopen(library->name, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL); /* as if the program had been linked with it */
    fill(library, handle);
    for (struct link_map *below = map->l_next; below && !note; below = below->l_next)
        if (module_of(below->l_ld).note || is_vendor_stub(library, below->l_name))
            return outcome(library, "stub-driver", below->l_name, " is a stub, under a real library");
    return outcome(library, note ? "fake" : "real", map->l_name, "");
}

const struct outcome *stubgen_load(struct library *library) {
    const struct outcome *first = __atomic_load_n(&library->outcome, __ATOMIC_ACQUIRE);
    if (first)
        return first;
    const char *wanted = getenv("STUBGEN_MODE");
    if (!wanted || !*wanted)
        wanted = "auto";
    int insists = is(wanted, "real") || is(wanted, "fake");
    if (!insists && !is(wanted, "auto") && !is(wanted, "stub-driver") && !is(wanted, "stub"))
        stop("STUBGEN_MODE", "it must be auto, real, stub-driver, stub or fake");
    const struct outcome *found =
        is(wanted, "stub") ? outcome(library, "stub", "STUBGEN_MODE is stub", "") : open_library(library, wanted);
    if (insists && !is(found->mode, wanted))
        stop(is(wanted, "real") ? "STUBGEN_MODE is real, but" : "STUBGEN_MODE is fake, but this is not the fake", found->reason);
    if (__atomic_compare_exchange_n(&library->outcome, &first, found, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
        if (is(found->mode, "stub-driver") && !is(wanted, "stub-driver"))
            say(found->reason); /* the vendor's stubs report success, and say nothing themselves */
        return found;
    }
    free((void *)found);
    return first;
}

/* Where a forwarder goes until its slot is filled, and for good if there is nothing to fill it with. */
HIDDEN struct answer stubgen_forward(struct function *function, const struct registers *in) {
    char line[8000];
    int saved = errno;
    struct library *library = function->library;
    const struct outcome *found = stubgen_load(library);
    struct answer answer = {0, __atomic_load_n(&function->real, __ATOMIC_ACQUIRE)};
    if (!answer.target) {
        int absent = is(found->mode, "stub");
        int aborts = function->how == ABORT;
        if (aborts || !__atomic_exchange_n(absent ? &library->seen : &function->seen, 1, __ATOMIC_RELAXED)) {
            snprintf(line, sizeof line, "%.1000s %s, because %.200s %s: %.6000s", function->name,
                     aborts ? NO_SAFE_RESULT : "fails as a stub does", library->name,
                     absent ? "is not in use" : "lacks it", found->reason);
            if (aborts)
                die(line);
            announce(line);
        }
        answer.value = failure_value(function, in, absent ? found->reason : "the installed release lacks this function");
    }
    errno = saved;
    return answer;
}
