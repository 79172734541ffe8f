/* Linked into every stub library: the note that marks it as one, and the line that a first call prints. */
#include "failure.h"
#include "stubgen.h"

#ifdef STUBGEN_FAKE
#include "fake/stubgen_watch.h"
#define KIND "fake"
#define ADVICE "The fake runtime does not implement it: define it in a file, and give that to stubgen build --override."
#else
#define KIND "stub"
#define ADVICE "Where the real one is installed, `stubgen doctor` shows why it did not load."
#endif

NOTE(KIND, 1);

/* Present if the program uses libstdc++. */
extern char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status) __attribute__((weak));

/* Static objects are never destroyed: their destructors are stubs, and the program did not call them. */
HIDDEN int __wrap___cxa_atexit(void (*destructor)(void *), void *object, void *library) {
    (void)destructor, (void)object, (void)library;
    return 0;
}

static char explanation[4400];

/* Worked out at load time, when a relative path still means what it did to the dynamic linker. */
__attribute__((constructor(101))) static void describe(void) {
    const char *path = module_of(explanation).path;
    char *absolute = path[0] == '/' ? NULL : realpath(path, NULL);
    snprintf(explanation, sizeof explanation, "%.4096s is a stub library. " ADVICE, absolute ? absolute : path);
    free(absolute);
}

const char *stubgen_explain(void) {
    if (!explanation[0])
        describe();
    return explanation;
}

static void compose(char *line, size_t size, const char *name, const char *verdict) {
    char *readable = __cxa_demangle && !strncmp(name, "_Z", 2) ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    snprintf(line, size, "%.3000s %s: %s", readable ? readable : name, verdict, stubgen_explain());
    free(readable);
}

static void first_call(const char *name, char *seen, const void *caller) {
    char line[8000];
    int saved = errno;
    /* One stub calls another to make its result, or to set up its static data. That is not the program's call. */
    if (!module_of(caller).generated && !__atomic_exchange_n(seen, 1, __ATOMIC_RELAXED)) {
        compose(line, sizeof line, name, "did nothing");
        announce(line);
    }
    errno = saved;
}

void stubgen_called(const char *name, char *seen, const void *caller) {
    if (!__atomic_load_n(seen, __ATOMIC_RELAXED))
        first_call(name, seen, caller);
#ifdef STUBGEN_FAKE
    char line[8000];
    compose(line, sizeof line, name, "did nothing");
    stubgen_watch_message(line);
#endif
}

void stubgen_abort(const char *name) {
    char line[8000];
    compose(line, sizeof line, name, NO_SAFE_RESULT);
    die(line);
}

void stubgen_clear(void *count) {
    if (count)
        memset(count, 0, sizeof(uint32_t));
}

/* The body of each function that is written in assembly. */
HIDDEN struct answer stubgen_fail(struct function *function, const struct registers *in) {
    struct answer answer = {0, NULL};
    stubgen_called(function->name, &function->seen, in->caller);
    answer.value = failure_value(function, in, stubgen_explain());
#ifdef STUBGEN_FAKE
    FAKE_CALL_FROM(in->caller, function->name, );
    void *text = (void *)answer.value;
    if (function->how == VALUE)
        FAKE_RECORD(answer.value, answer.value);
    if (function->how == EXPLAIN) {
        FAKE_RECORD(text, text);
        answer.value = (intptr_t)text;
    }
#endif
    return answer;
}

#ifdef STUBGEN_FAKE
int stubgen_is_program(const void *caller) { return !module_of(caller).generated; }
#endif
