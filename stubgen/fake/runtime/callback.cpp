// The user's functions as queued work: callbacks, host functions, and the work of overrides.
#include <pthread.h>

#include "runtime.h"

namespace stubgen_fake {
namespace {

thread_local bool taking_callback;  // this thread is in aclrtProcessReport, and has not run a callback yet

struct Launch : Task {
    using Work = int (*)(void *);
    using Release = void (*)(void *);
    Launch(Work work, void *data, Release release) : work(work), data(data), release(release) {}

    int run() override {
        Unlocked unlocked;
        int status = work(data);
        if (release) release(data);
        return status;
    }

    void skip() override {
        Unlocked unlocked;
        if (release) release(data);
    }

    Work work;
    void *data;
    Release release;
};

uint64_t this_thread() { return static_cast<uint64_t>(pthread_self()); }

int call_user(void (*function)(void *), void *data) {
    Unlocked unlocked;
    function(data);
    return 0;
}

// Runs this thread's streams up to the first callback that can be reached, and that callback. False if it has none.
bool serve_streams() {
    bool subscribed = false;
    for (int32_t cursor = 0; Stream *stream = next_stream(cursor);) {
        if (stream->subscriber != this_thread()) continue;
        subscribed = true;
        const Point point{stream->handle, stream->last_callback};
        while (taking_callback && step(point)) {}
    }
    return subscribed;
}

}  // namespace

extern "C" {

int stubgen_fake_launch(void *stream, int (*run)(void *), void *data, void (*release)(void *)) {
    int status;
    {
        Call call("stubgen_fake_launch");
        Stream *queue = nullptr;
        status = run ? usable_stream(stream, queue) : fail(kInvalidParam, "run is null");
        if (!status) push(*queue, new Launch(run, data, release));
    }
    if (status && release) release(data);
    return status;
}

#if STUBGEN_HAS_aclrtLaunchHostFunc
aclError aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc fn, void *args) {
    Call call("aclrtLaunchHostFunc");
    NEED(fn);
    Stream *queue;
    TRY(usable_stream(stream, queue));
    enqueue(*queue, [=] { return call_user(fn, args); });
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtSubscribeReport
aclError aclrtSubscribeReport(uint64_t threadId, aclrtStream stream) {
    Call call("aclrtSubscribeReport");
    Stream *queue;
    TRY(usable_stream(stream, queue));
    if (queue->subscriber) return fail(kRtStreamSubscribe, "stream %p already has a callback thread", queue->handle);
    queue->subscriber = threadId;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtUnSubscribeReport
aclError aclrtUnSubscribeReport(uint64_t threadId, aclrtStream stream) {
    Call call("aclrtUnSubscribeReport");
    Stream *queue;
    TRY(any_stream(stream, queue));
    if (!queue->subscriber || queue->subscriber != threadId)
        return fail(kRtStreamSubscribe, "that thread is not subscribed to stream %p", queue->handle);
    queue->subscriber = 0;
    announce();
    return 0;
}
#endif

// Later work always waits for the callback. With ACL_CALLBACK_NO_BLOCK that is one of the orders a device may choose.
#if STUBGEN_HAS_aclrtLaunchCallback
aclError aclrtLaunchCallback(aclrtCallback fn, void *userData, aclrtCallbackBlockType, aclrtStream stream) {
    Call call("aclrtLaunchCallback");
    NEED(fn);
    Stream *queue;
    TRY(usable_stream(stream, queue));
    if (!queue->subscriber)
        return fail(kRtNoCallbackThread, "stream %p has no callback thread: call aclrtSubscribeReport", queue->handle);
    auto deliver = [=] {
        if (!queue->subscriber)
            return fail(kRtNoCallbackThread, "stream %p lost its thread before a callback ran", queue->handle);
        if (!taking_callback || queue->subscriber != this_thread()) return kBlocked;
        taking_callback = false;
        return call_user(fn, userData);
    };
    queue->last_callback = enqueue(*queue, deliver).count;
    return 0;
}
#endif

// Threads call this in a loop, often before they are subscribed, so its two usual failures get no line.
#if STUBGEN_HAS_aclrtProcessReport
aclError aclrtProcessReport(int32_t timeout) {
    Call call("aclrtProcessReport");
    if (timeout == 0 || timeout < -1) return fail(kInvalidParam, "the timeout must be -1 or positive");
    int64_t deadline;
    TRY(deadline_after(timeout, deadline));
    for (;;) {
        uint64_t seen = changes();
        taking_callback = true;
        bool subscribed = serve_streams();
        if (!taking_callback) return 0;
        taking_callback = false;
        if (!subscribed) return kRtThreadSubscribe;
        if (now() >= deadline) return kRtReportTimeout;
        await_change(seen, deadline);
    }
}
#endif

}  // extern "C"
}  // namespace stubgen_fake
