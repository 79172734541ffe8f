// The lock, error messages, and the table of handles.
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include <map>

#include "runtime.h"

#if STUBGEN_HAS_aclGetRecentErrMsg
#include <acl/acl.h>
#endif

namespace stubgen_fake {
namespace {

constexpr int64_t kSecond = 1000000000;
constexpr uintptr_t kFirstHandle = 0xfa0000000000, kHandleStep = 16;

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
uint64_t change_count;
uintptr_t next_handle = kFirstHandle;
uintptr_t first_unlisted_handle;

thread_local const char *function_name;
thread_local int callback_depth;
thread_local int last_error;
thread_local char message[1024];

pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

std::map<uintptr_t, Object *> &objects() {
    static auto *table = new std::map<uintptr_t, Object *>;
    return *table;
}

uintptr_t number(const void *handle) { return reinterpret_cast<uintptr_t>(handle); }

// Text may come from the user, and has to stay on one line.
void print_line(char *text) {
    for (char *at = text; (at = strpbrk(at, "\r\n"));) *at = ' ';
    fprintf(stderr, "stubgen: fake: %s\n", text);
}

int report(const char *function, int code, const char *format, va_list arguments) {
    char cause[768];
    vsnprintf(cause, sizeof cause, format, arguments);
    snprintf(message, sizeof message, "%.200s: %s (error %d)", function, cause, code);
    print_line(message);
    return last_error = code;
}

}  // namespace

Call::Call(const char *function) : outer_(function_name) {
    pthread_mutex_lock(&lock);
    function_name = function;
}

Call::~Call() {
    function_name = outer_;
    pthread_mutex_unlock(&lock);
}

Unlocked::Unlocked() {
    ++callback_depth;
    pthread_mutex_unlock(&lock);
}

Unlocked::~Unlocked() {
    pthread_mutex_lock(&lock);
    --callback_depth;
}

bool inside_callback() { return callback_depth > 0; }

int64_t now() {
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * kSecond + time.tv_nsec;
}

uint64_t changes() { return change_count; }

void announce() {
    ++change_count;
    pthread_cond_broadcast(&changed);
}

void await_change(uint64_t seen, int64_t deadline) {
    // A condition on the monotonic clock would tie the library to the glibc that it was linked with.
    timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    const int64_t left = deadline - now(), nanoseconds = until.tv_nsec + (left > 0 ? left : 0);
    until = {until.tv_sec + nanoseconds / kSecond, nanoseconds % kSecond};
    while (change_count == seen && pthread_cond_timedwait(&changed, &lock, &until) == 0) {}
}

void say(const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_line(text);
}

int fail(int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(function_name, code, format, arguments);
    va_end(arguments);
    return code;
}

Object::Object(const Kind &kind) : kind(kind), handle(reinterpret_cast<Handle>(next_handle)) {
    objects()[next_handle] = this;
    next_handle += kHandleStep;
}

Object::~Object() { objects().erase(number(handle)); }

Object *find_object(const void *handle, const Kind &kind) {
    auto found = objects().find(number(handle));
    return found != objects().end() && &found->second->kind == &kind ? found->second : nullptr;
}

int bad_handle(const void *handle, const Kind &kind) {
    if (!handle) return fail(kind.if_null, "the %s is null", kind.name);
    if (auto other = objects().find(number(handle)); other != objects().end())
        return fail(kind.if_stale, "%s %p is a handle of another kind: %s", kind.name, handle,
                    other->second->kind.name);
    bool issued = number(handle) >= kFirstHandle && number(handle) < next_handle;
    return fail(kind.if_stale, "%s %p %s", kind.name, handle, issued ? "was destroyed" : "was never created");
}

void list_leaked_objects() {
    size_t count = 0;
    for (auto [handle, object] : objects())
        if (handle >= first_unlisted_handle && !object->implicit && ++count <= kLeaksListed)
            say("leak: %s %p was never destroyed", object->kind.name, object->handle);
    if (count > kLeaksListed) say("leak: and %zu more handles", count - kLeaksListed);
    first_unlisted_handle = next_handle;
}

extern "C" {

int stubgen_fake_fail(const char *function, int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(function, code, format, arguments);
    va_end(arguments);
    return code;
}

void stubgen_fake_set_message(const char *text) { snprintf(message, sizeof message, "%s", text ? text : ""); }

#if STUBGEN_HAS_aclGetRecentErrMsg
const char *aclGetRecentErrMsg() {
    static thread_local char taken[sizeof message];
    if (!*message) return nullptr;
    strcpy(taken, message);
    *message = '\0';
    return taken;
}
#endif

#if STUBGEN_HAS_aclrtPeekAtLastError
aclError aclrtPeekAtLastError(aclrtLastErrLevel) { return last_error; }
#endif

#if STUBGEN_HAS_aclrtGetLastError
aclError aclrtGetLastError(aclrtLastErrLevel) {
    int error = last_error;
    last_error = 0;
    return error;
}
#endif

#if STUBGEN_HAS_aclAppLog
void aclAppLog(aclLogLevel level, const char *function, const char *file, uint32_t line, const char *format, ...) {
    if (level < ACL_ERROR || !function || !file || !format) return;  // CANN's default log level
    char text[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    say("log: %s:%u: %s: %s", file, line, function, text);
}
#endif

}  // extern "C"
}  // namespace stubgen_fake
