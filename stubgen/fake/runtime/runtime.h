// What the parts of the fake runtime share. Nothing here depends on a CANN type, since any header may be absent.
//
// One lock guards all state: an API function takes it by making a Call, and everything declared here expects it held.
// The runtime starts no thread and throws nothing. Its state is never destroyed, because programs call ACL from
// their own static destructors. Users compile it with every build, so it keeps to light standard headers.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "stubgen_declared.h"
#include "stubgen_fake.h"

#if __has_include(<acl/acl_base.h>)
#include <acl/acl_base.h>
#endif
#if __has_include(<acl/acl_rt.h>)
#include <acl/acl_rt.h>
#endif

// Which helpers are used depends on which functions the headers declare.
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-variable"

// Returns a failed status to the caller.
#define TRY(expression)                                  \
    do {                                                 \
        if (int failure = (expression)) return failure;  \
    } while (false)

// Refuses a null argument.
#define NEED(pointer) TRY((pointer) ? 0 : fail(kInvalidParam, "%s is null", #pointer))

#pragma GCC visibility push(hidden)
namespace stubgen_fake {

// CANN's error codes. Not every set of headers names them all.
enum : int {
    kInvalidParam = 100000,
    kRepeatInitialize = 100002,
    kInvalidFile = 100003,
    kRepeatFinalize = 100037,
    kRtParamInvalid = 107000,
    kRtInvalidDevice = 107001,
    kRtContextNull = 107002,
    kRtStreamContext = 107003,
    kRtTimestampInvalid = 107006,
    kRtStreamSubscribe = 107011,
    kRtThreadSubscribe = 107012,
    kRtNoCallbackThread = 107015,
    kRtInvalidHandle = 107017,
    kNnNullPointer = 161001,
    kNnParamInvalid = 161002,
    kUnsupported = 200006,
    kRtNotSupported = 207000,
    kRtOutOfMemory = 207001,
    kRtInternal = 507000,
    kRtContextRelease = 507007,
    kRtReportTimeout = 507012,
    kRtDma = 507013,
    kRtStreamTimeout = 507046,
    kRtEventTimeout = 507047,
};

// core.cpp: the lock, messages and handles

// Holds the lock, and names the function in messages.
class Call {
public:
    explicit Call(const char *function);
    Call(const Call &) = delete;
    ~Call();

private:
    const char *outer_;
};

// Lets go of the lock while the user's code runs. Any object may be gone afterwards.
struct Unlocked {
    Unlocked();
    Unlocked(const Unlocked &) = delete;
    ~Unlocked();
};

bool inside_callback();
int64_t now();  // in nanoseconds

// Waiting for other threads: announce() counts a change, and await_change() sleeps until the count is not `seen`.
uint64_t changes();
void announce();
void await_change(uint64_t seen, int64_t deadline);

void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
int fail(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));

// A handle is a number that is never used twice, so a stale one cannot be taken for a newer object.
using Handle = void *;

struct Kind {
    const char *name;
    int if_null;
    int if_stale;
};

struct Object {
    explicit Object(const Kind &kind);  // gives it a handle
    Object(const Object &) = delete;
    virtual ~Object();

    const Kind &kind;
    const Handle handle;
    bool implicit = false;  // made by the runtime, so not the user's to destroy
};

Object *find_object(const void *handle, const Kind &kind);
int bad_handle(const void *handle, const Kind &kind);

constexpr size_t kLeaksListed = 10;  // the rest are only counted
void list_leaked_objects();

template <class T>
T *find(const void *handle) {
    return static_cast<T *>(find_object(handle, T::kKind));
}

template <class T>
int get(const void *handle, T *&object) {
    object = find<T>(handle);
    return object ? 0 : bad_handle(handle, T::kKind);
}

// For functions that have no status to return: null, and a message, if the handle is bad.
template <class T>
T *get(const void *handle) {
    T *object;
    get(handle, object);
    return object;
}

template <class T>
int destroy(const void *handle) {
    T *object;
    TRY(get(handle, object));
    delete object;
    return 0;
}

// device.cpp

constexpr int kMaxDevices = 64;

struct Context : Object {
    static constexpr Kind kKind{"context", kInvalidParam, kRtContextNull};
    explicit Context(int device) : Object(kKind), device(device) {}

    const int device;
    Handle default_stream = nullptr;  // null while a default context's device is reset
};

int current_context(Context *&context);
int need_context();
bool can_copy_between(int device, int other);

// stream.cpp

constexpr int kBlocked = -0x7fffffff;

// One piece of queued work. Exactly one of its two functions completes.
struct Task {
    virtual ~Task() = default;
    virtual int run() = 0;  // a status, or kBlocked to be tried again later
    virtual void skip() {}

    Task *next = nullptr;
};

// The moment when a stream has finished its first `count` tasks. A stream that is gone has finished them all.
struct Point {
    Handle stream = nullptr;
    uint64_t count = 0;
};

struct Stream : Object {
    static constexpr Kind kKind{"stream", kInvalidParam, kRtInvalidHandle};
    Stream(const Context &context, uint32_t priority, uint32_t flags);
    ~Stream() override;

    Point end() const { return {handle, queued}; }

    const Handle context;
    const int device;
    const int32_t id;
    const uint32_t priority, flags;
    Task *first = nullptr, *last = nullptr;
    uint64_t queued = 0, done = 0;
    uint64_t polled = 0;  // how far a query has asked
    bool busy = false;    // a thread is inside its first task
    bool dropping = false;
    bool stop_on_failure = false;
    int error = 0;  // the first failure that no synchronize has returned yet
    uint64_t subscriber = 0, last_callback = 0;
};

Stream *next_stream(int32_t &cursor);                // walks all streams from cursor 0, even while they come and go
int any_stream(Handle handle, Stream *&stream);      // null is the current context's default stream
int usable_stream(Handle handle, Stream *&stream);   // the same, and it must take work from the current context
Point push(Stream &stream, Task *task);
bool reached(Point point);
bool step(Point point);     // runs one task towards the point, if one can run
bool advance(Point point);  // runs all that can run, and tells whether the point is reached
bool poll(Point point);
int deadline_after(int32_t milliseconds, int64_t &deadline);
int wait(Point point, int64_t deadline = INT64_MAX, int if_late = kRtStreamTimeout);
int synchronize(Point point, int64_t deadline = INT64_MAX);  // waits, and takes the stream's error
int synchronize_device(int32_t milliseconds);
int close_streams(Handle context);
void list_leaked_work();

// Queues a function that returns a status or kBlocked.
template <class Function>
Point enqueue(Stream &stream, Function function) {
    struct Work : Task {
        explicit Work(Function function) : function(function) {}
        int run() override { return function(); }
        Function function;
    };
    return push(stream, new Work(function));
}

// memory.cpp

// Where memory is: a device's number, or one of these.
constexpr int kPinned = -1;    // from aclrtMallocHost
constexpr int kPageable = -2;  // any other host memory, of which nothing is known

struct Place {
    int device = kPageable;
    uint64_t allocation = 0;  // tells a block from a later one at the same address
};

// Fails if the range starts in the runtime's memory but is not all in one live block. `role` names it in the message.
int locate(const char *role, const void *address, size_t size, Place &place);
int locate_on_device(const char *role, const void *address, size_t size, Place &place);
int check_not_freed(const char *function, const void *address, Place place);
void revoke_memory(int device);
void list_leaked_memory();

// numbers.cpp

size_t type_size(int type);

}  // namespace stubgen_fake
#pragma GCC visibility pop
