// The bounds-checked memory and string functions. Like the real ones, they answer with a code and print nothing.
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtime.h"

#if __has_include(<securec.h>)
#include <securec.h>
#endif

namespace stubgen_fake {
namespace {

constexpr size_t kLongest = 0x7fffffff;
constexpr int kReset = 128;  // added to a code when the destination was cleared
constexpr int kOverlap = 54;

int check_destination(const void *destination, size_t room) {
    return room == 0 || room > kLongest ? ERANGE : destination ? 0 : EINVAL;
}

int reset(void *destination, size_t size, int code) {
    memset(destination, 0, size);
    return code + kReset;
}

bool overlap(const void *one, const void *other, size_t size) {
    auto a = reinterpret_cast<uintptr_t>(one), b = reinterpret_cast<uintptr_t>(other);
    return a != b && (a < b ? b - a : a - b) < size;
}

int copy_bytes(void *destination, size_t room, const void *source, size_t count, bool may_overlap) {
    TRY(check_destination(destination, room));
    if (!source) return reset(destination, room, EINVAL);
    if (count > room) return reset(destination, room, ERANGE);
    if (!may_overlap && overlap(destination, source, count)) return reset(destination, room, kOverlap);
    memmove(destination, source, count);
    return 0;
}

// Writes at most `count` characters and a terminator, over the destination's text or after it.
int copy_text(char *destination, size_t room, const char *source, size_t count, bool append) {
    TRY(check_destination(destination, room));
    if (!source) return reset(destination, 1, EINVAL);
    if (count > kLongest) return reset(destination, 1, ERANGE);
    const size_t kept = append ? strnlen(destination, room) : 0, left = room - kept;
    if (!left) return reset(destination, 1, EINVAL);
    const size_t length = strnlen(source, count < left ? count : left);
    if (length && source >= destination && source < destination + kept) return reset(destination, 1, kOverlap);
    if (length == left) return reset(destination, 1, ERANGE);
    if (length && overlap(destination + kept, source, length + 1)) return reset(destination, 1, kOverlap);
    memmove(destination + kept, source, length);
    destination[kept + length] = '\0';
    return 0;
}

// Text that is longer than `count` is cut. Text that is longer than the room is dropped. Both give -1.
int print(char *destination, size_t room, size_t count, const char *format, va_list arguments) {
    if (check_destination(destination, room)) return -1;
    const bool may_cut = count < room;
    const size_t size = may_cut ? count + 1 : room;
    const int length = format && count <= kLongest ? vsnprintf(destination, size, format, arguments) : -1;
    if (length >= 0 && static_cast<size_t>(length) < size) return length;
    if (length < 0 || !may_cut) *destination = '\0';
    return -1;
}

}  // namespace

extern "C" {

#if STUBGEN_HAS_memcpy_s
errno_t memcpy_s(void *dest, size_t destMax, const void *src, size_t count) {
    return copy_bytes(dest, destMax, src, count, false);
}
#endif

#if STUBGEN_HAS_memmove_s
errno_t memmove_s(void *dest, size_t destMax, const void *src, size_t count) {
    return copy_bytes(dest, destMax, src, count, true);
}
#endif

#if STUBGEN_HAS_memset_s
errno_t memset_s(void *dest, size_t destMax, int c, size_t count) {
    if (dest && !destMax && !count) return 0;
    TRY(check_destination(dest, destMax));
    memset(dest, c, count < destMax ? count : destMax);
    return count > destMax ? ERANGE + kReset : 0;
}
#endif

#if STUBGEN_HAS_strcpy_s
errno_t strcpy_s(char *strDest, size_t destMax, const char *strSrc) {
    return copy_text(strDest, destMax, strSrc, kLongest, false);
}
#endif

#if STUBGEN_HAS_strncpy_s
errno_t strncpy_s(char *strDest, size_t destMax, const char *strSrc, size_t count) {
    return copy_text(strDest, destMax, strSrc, count, false);
}
#endif

#if STUBGEN_HAS_strcat_s
errno_t strcat_s(char *strDest, size_t destMax, const char *strSrc) {
    return copy_text(strDest, destMax, strSrc, kLongest, true);
}
#endif

#if STUBGEN_HAS_strncat_s
errno_t strncat_s(char *strDest, size_t destMax, const char *strSrc, size_t count) {
    return copy_text(strDest, destMax, strSrc, count, true);
}
#endif

#if STUBGEN_HAS_strtok_s
char *strtok_s(char *strToken, const char *strDelimit, char **context) {
    return strDelimit && context && (strToken || *context) ? strtok_r(strToken, strDelimit, context) : nullptr;
}
#endif

#if STUBGEN_HAS_vsprintf_s
int vsprintf_s(char *strDest, size_t destMax, const char *format, va_list argList) {
    return print(strDest, destMax, destMax, format, argList);
}
#endif

#if STUBGEN_HAS_sprintf_s
int sprintf_s(char *strDest, size_t destMax, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = print(strDest, destMax, destMax, format, arguments);
    va_end(arguments);
    return length;
}
#endif

#if STUBGEN_HAS_vsnprintf_s
int vsnprintf_s(char *strDest, size_t destMax, size_t count, const char *format, va_list argList) {
    return print(strDest, destMax, count, format, argList);
}
#endif

#if STUBGEN_HAS_snprintf_s
int snprintf_s(char *strDest, size_t destMax, size_t count, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = print(strDest, destMax, count, format, arguments);
    va_end(arguments);
    return length;
}
#endif

}  // extern "C"
}  // namespace stubgen_fake
