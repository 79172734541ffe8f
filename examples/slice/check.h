// What the two clients share.
#pragma once

#include <acl/acl.h>

#include <cstdlib>
#include <iostream>
#include <vector>

#define CHECK(call)                                                \
    do {                                                           \
        if (int status = (call)) {                                 \
            std::cout << #call << " returned " << status << '\n';  \
            std::exit(1);                                          \
        }                                                          \
    } while (false)

template <class T> void print_device_memory(const void *memory, size_t count) {
    std::vector<T> values(count);
    CHECK(aclrtMemcpy(values.data(), count * sizeof(T), memory, count * sizeof(T), ACL_MEMCPY_DEVICE_TO_HOST));
    for (size_t n = 0; n < count; n++) std::cout << values[n] << (n + 1 < count ? ' ' : '\n');
}
