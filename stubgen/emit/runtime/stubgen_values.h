/* Ways to make a C++ value, for results and for constructors' initialisers. */
#ifndef STUBGEN_VALUES_H
#define STUBGEN_VALUES_H

#include "stubgen.h"

#pragma GCC visibility push(hidden)
namespace stubgen {

/* Lets any type stand where the grammar wants a single name. */
template <class T> using type = T;

/* Zeroed storage, for a reference to what cannot be constructed. */
template <class T> T &blank() {
    alignas(64) static char storage[4096];
    void *address = storage;
    return *static_cast<T *>(address);
}

template <class T, class = void> struct maker {
    static T make() { stubgen_abort(__PRETTY_FUNCTION__); }
};
template <class T> struct maker<T, decltype(void(T()))> {
    static T make() { return T(); }
};
template <class T> struct maker<T &> {
    static T &make() {
        static T kept = maker<T>::make();
        return kept;
    }
};

/* A default-constructed value. Where the type has none, the call aborts. */
template <class T> T make() { return maker<T>::make(); }

}  // namespace stubgen
#pragma GCC visibility pop

/* A value that outlives the call, for a reference. It cannot use the function's parameters. */
#define STUB_KEPT(...) (*[] { static auto *stubgen_kept = ::new auto(__VA_ARGS__); return stubgen_kept; }())

#endif
