/* What the fake's generated functions use to record a call (STUBGEN_TRACE) and to fail it (STUBGEN_FAIL). */
#ifndef STUBGEN_WATCH_H
#define STUBGEN_WATCH_H

#ifdef __cplusplus
extern "C" {
#endif

enum stubgen_kind { STUBGEN_OTHER, STUBGEN_BOOL, STUBGEN_SIGNED, STUBGEN_UNSIGNED, STUBGEN_REAL, STUBGEN_POINTER };

struct stubgen_value {
    const char *name;
    const void *address;
    unsigned size;
    enum stubgen_kind kind;
};

struct stubgen_call {
    const char *name; /* null if nobody is watching */
    const struct stubgen_value *arguments;
    long long result[2];
    unsigned result_size;
    enum stubgen_kind result_kind;
    int injected;
};

/* The functions of the fake, for checking STUBGEN_FAIL. */
struct stubgen_known {
    const char *name;
    enum { STUBGEN_CANNOT_FAIL, STUBGEN_CAN_FAIL, STUBGEN_ZERO_IS_SUCCESS } result;
};

extern int stubgen_watching;
int stubgen_watch_injects(struct stubgen_call *call, void *result, unsigned size, enum stubgen_kind kind);
void stubgen_watch_write(const struct stubgen_call *call);
void stubgen_watch_message(const char *text);
__attribute__((visibility("hidden"))) int stubgen_is_program(const void *caller);

static inline void stubgen_leave(const struct stubgen_call *call) {
    if (call->name)
        stubgen_watch_write(call);
}

#ifdef __cplusplus
}

namespace stubgen {
template <class T> struct plain { using type = T; };
template <class T> struct plain<const T> : plain<T> {};
template <class T> struct plain<volatile T> : plain<T> {};

template <class T, bool = __is_enum(T), bool = __is_class(T) || __is_union(T)> struct kind_of {
    static constexpr int type_class = __builtin_classify_type(T());
    static constexpr stubgen_kind value = type_class == 5 ? STUBGEN_POINTER : type_class == 8 ? STUBGEN_REAL : STUBGEN_OTHER;
};
template <class T> struct kind_of<T, true, false> : kind_of<__underlying_type(T)> {};
template <class T> struct kind_of<T, false, true> { static constexpr stubgen_kind value = STUBGEN_OTHER; };
#define STUBGEN_INTEGER(T) \
    template <> struct kind_of<T> { static constexpr stubgen_kind value = (T)-1 < (T)1 ? STUBGEN_SIGNED : STUBGEN_UNSIGNED; };
#define STUBGEN_INTEGERS(T) STUBGEN_INTEGER(signed T) STUBGEN_INTEGER(unsigned T)
STUBGEN_INTEGER(char) STUBGEN_INTEGER(wchar_t) STUBGEN_INTEGER(char16_t) STUBGEN_INTEGER(char32_t)
STUBGEN_INTEGERS(char) STUBGEN_INTEGERS(short) STUBGEN_INTEGERS(int) STUBGEN_INTEGERS(long) STUBGEN_INTEGERS(long long)
template <> struct kind_of<bool> { static constexpr stubgen_kind value = STUBGEN_BOOL; };

template <class T> struct traits {
    static constexpr stubgen_kind kind = kind_of<typename plain<T>::type>::value;
    static constexpr unsigned size = sizeof(T);
};
/* A reference may be to an incomplete type, or to storage that the call is yet to fill. */
template <class T> struct traits<T &> : traits<stubgen_call> {};
template <class T> struct traits<T &&> : traits<stubgen_call> {};

/* The ABI passes a class by its address unless copying it is trivial. Passing that address on makes no second copy. */
template <class T, bool = __is_trivially_constructible(T, T &&) &&
                          (__is_trivially_constructible(T, const T &) || !__is_constructible(T, const T &))>
struct passing { using type = T; };
template <class T> struct passing<T, false> { using type = T &; };
template <class T> using passed = typename passing<typename plain<T>::type>::type;
}  // namespace stubgen

#define STUBGEN_KIND(x) stubgen::traits<decltype(x)>::kind
#define FAKE_ARG(x) {#x, (const void *)__builtin_addressof(x), stubgen::traits<decltype(x)>::size, STUBGEN_KIND(x)},
#define FAKE_TYPE(x) stubgen::passed<decltype(x)>
#define FAKE_PASS(x) (FAKE_TYPE(x) &&)(x)
#else
#define STUBGEN_KIND(x)                                                                                               \
    _Generic((x), _Bool: STUBGEN_BOOL, char: (char)-1 < 1 ? STUBGEN_SIGNED : STUBGEN_UNSIGNED,                        \
             signed char: STUBGEN_SIGNED, short: STUBGEN_SIGNED, int: STUBGEN_SIGNED, long: STUBGEN_SIGNED,           \
             long long: STUBGEN_SIGNED, float: STUBGEN_REAL, double: STUBGEN_REAL, long double: STUBGEN_REAL,         \
             default: __builtin_classify_type(x) == 5 ? STUBGEN_POINTER                                               \
                      : __builtin_classify_type(x) < 5 ? STUBGEN_UNSIGNED : STUBGEN_OTHER)
#define FAKE_ARG(x) {#x, (const void *)&(x), sizeof(__typeof__(x)), STUBGEN_KIND(x)},
#define FAKE_TYPE(x) __typeof__(x)
#define FAKE_PASS(x) (x)
#endif

/* Opens a call. Its line is written when the function returns. */
#define FAKE_CALL_FROM(caller, function, ...)                                                  \
    const struct stubgen_value stubgen_arguments[] = {__VA_ARGS__{0, 0, 0, STUBGEN_OTHER}}; \
    __attribute__((cleanup(stubgen_leave))) struct stubgen_call stubgen_call = {          \
        stubgen_watching && stubgen_is_program(caller) ? function : 0, stubgen_arguments, {0, 0}, 0, STUBGEN_OTHER, 0}
#define FAKE_CALL(function, ...) FAKE_CALL_FROM(__builtin_return_address(0), function, __VA_ARGS__)

/* Sets a scalar to an expression or, without evaluating that, to the failure that STUBGEN_FAIL asks for. */
#define FAKE_RECORD(scalar, ...)                                                                                       \
    do {                                                                                                          \
        stubgen_call.result_size = sizeof(scalar), stubgen_call.result_kind = STUBGEN_KIND(scalar);               \
        if (!stubgen_call.name || !stubgen_watch_injects(&stubgen_call, &(scalar), sizeof(scalar), stubgen_call.result_kind)) \
            (scalar) = (__VA_ARGS__);                                                                             \
        __builtin_memcpy(stubgen_call.result, &(scalar), sizeof(scalar));                                         \
    } while (0)

#ifdef __cplusplus
#define FAKE_RETURN(...) stubgen::plain<decltype(__VA_ARGS__)>::type stubgen_result; FAKE_RECORD(stubgen_result, __VA_ARGS__); return stubgen_result
#else
#define FAKE_RETURN(...) __typeof__(__VA_ARGS__) stubgen_result; FAKE_RECORD(stubgen_result, __VA_ARGS__); return stubgen_result
#endif

#endif
