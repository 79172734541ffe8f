/* What the generated definitions use. It includes nothing, so that it can follow any header. */
#ifndef STUBGEN_H
#define STUBGEN_H

/* A definition repeats its header's prototype, whatever a compiler thinks of that. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Wignored-qualifiers"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"
#pragma clang diagnostic ignored "-Wnonnull"
#pragma clang diagnostic ignored "-Wimplicit-exception-spec-mismatch"
#pragma clang diagnostic ignored "-Wmismatched-tags"
#endif

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

void stubgen_called(const char *name, char *seen, const void *caller) __attribute__((nothrow));
void stubgen_abort(const char *name) __attribute__((nothrow, noreturn));
void stubgen_clear(void *count) __attribute__((nothrow));
const char *stubgen_explain(void) __attribute__((nothrow));

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

/* Says, on the first call, that this is a stub. */
#undef STUB
#define STUB(name) static char stubgen_seen; stubgen_called(name, &stubgen_seen, __builtin_return_address(0))

#endif
