// Streams. Queued work is run by the thread that waits for it, and no further than that thread needs.
#include <string.h>

#include <map>

#include "runtime.h"

namespace stubgen_fake {
namespace {

constexpr int64_t kMillisecond = 1000000;
constexpr int64_t kPatience = 10000 * kMillisecond;  // a wait that is stuck for this long says so

int32_t stream_count;
size_t abandoned_streams;  // the user's streams that went with their context

std::map<int32_t, Stream *> &streams() {
    static auto *by_id = new std::map<int32_t, Stream *>;
    return *by_id;
}

int create_stream(Handle *stream, uint32_t priority, uint32_t flags) {
    NEED(stream);
    Context *context;
    TRY(current_context(context));
    constexpr uint32_t kForModels = 0x4 | 0x10 | 0x20;  // PERSISTENT, CPU_SCHEDULE and DEVICE_USE_ONLY
    if (flags & kForModels) return fail(kRtNotSupported, "stream flags %#x are not imitated", flags & kForModels);
    *stream = (new Stream(*context, priority, flags))->handle;
    return 0;
}

int check_owner(const Stream &stream) {
    Context *context;
    TRY(current_context(context));
    if (stream.context == context->handle) return 0;
    return fail(kRtStreamContext, "stream %p belongs to context %p on device %d, which is not the current one",
                stream.handle, stream.context, stream.device);
}

// Other threads may add work, or destroy the stream, while this one waits.
int drain_and_delete(Handle handle) {
    while (Stream *stream = find<Stream>(handle)) {
        if (stream->first) TRY(wait(stream->end()));
        else delete stream;
    }
    return 0;
}

int destroy_stream(Handle handle, bool force) {
    Stream *stream;
    TRY(get(handle, stream));
    TRY(check_owner(*stream));
    if (stream->implicit) return fail(kRtParamInvalid, "a default stream is released with its context");
    if (size_t left = stream->queued - stream->done - stream->busy; force && left) {
        say("aclrtDestroyStreamForce: dropping %zu task(s) of stream %p that nothing waited for", left, handle);
        stream->dropping = true;
        announce();
    }
    return drain_and_delete(handle);
}

int synchronize_stream(Handle handle, int32_t milliseconds) {
    int64_t deadline;
    TRY(deadline_after(milliseconds, deadline));
    Stream *stream;
    TRY(any_stream(handle, stream));
    return synchronize(stream->end(), deadline);
}

template <class Value, class Field>
int read_stream(Handle handle, Value *value, Field Stream::*field) {
    NEED(value);
    Stream *stream;
    TRY(any_stream(handle, stream));
    *value = stream->*field;
    return 0;
}

}  // namespace

Stream::Stream(const Context &context, uint32_t priority, uint32_t flags)
    : Object(kKind), context(context.handle), device(context.device), id(stream_count++), priority(priority),
      flags(flags) {
    streams()[id] = this;
}

Stream::~Stream() {
    streams().erase(id);
    announce();
}

Stream *next_stream(int32_t &cursor) {
    auto found = streams().lower_bound(cursor);
    if (found == streams().end()) return nullptr;
    cursor = found->first + 1;
    return found->second;
}

int any_stream(Handle handle, Stream *&stream) {
    Context *context;
    TRY(current_context(context));
    return get(handle ? handle : context->default_stream, stream);
}

int usable_stream(Handle handle, Stream *&stream) {
    TRY(any_stream(handle, stream));
    TRY(check_owner(*stream));
    if (stream->stop_on_failure && stream->error)
        return fail(stream->error, "stream %p has stopped on a failure", stream->handle);
    return 0;
}

Point push(Stream &stream, Task *task) {
    (stream.first ? stream.last->next : stream.first) = task;
    stream.last = task;
    ++stream.queued;
    announce();
    return stream.end();
}

bool reached(Point point) {
    Stream *stream = find<Stream>(point.stream);
    return !stream || stream->done >= point.count;
}

bool step(Point point) {
    Stream *stream = find<Stream>(point.stream);
    if (!stream || stream->done >= point.count || stream->busy) return false;

    // The task may let go of the lock. It stays in the queue meanwhile, and so the stream cannot be deleted.
    Task *task = stream->first;
    int status = 0;
    stream->busy = true;
    if (stream->dropping || (stream->stop_on_failure && stream->error)) task->skip();
    else status = task->run();
    stream->busy = false;
    if (status == kBlocked) return false;

    stream->first = task->next;
    delete task;
    ++stream->done;
    if (!stream->error) stream->error = status;
    announce();
    return true;
}

bool advance(Point point) {
    while (step(point)) {}
    return reached(point);
}

// The first query about some work finds it unfinished. Asking again is waiting, or a polling loop would never end.
bool poll(Point point) {
    Stream *stream = find<Stream>(point.stream);
    if (!stream) return true;
    uint64_t asked = stream->polled;
    if (point.count <= asked) return advance(point);
    stream->polled = point.count;
    advance({point.stream, asked});
    return reached(point);
}

int deadline_after(int32_t milliseconds, int64_t &deadline) {
    deadline = milliseconds == -1 ? INT64_MAX : now() + milliseconds * kMillisecond;
    if (milliseconds > 0 || milliseconds == -1) return 0;
    return fail(kRtParamInvalid, "the timeout is %d, but must be -1 or positive", milliseconds);
}

int wait(Point point, int64_t deadline, int if_late) {
    for (bool said = false;;) {
        uint64_t seen = changes();
        if (advance(point)) return 0;
        if (inside_callback())
            return fail(kRtParamInvalid, "a callback cannot wait for stream %p: that would deadlock", point.stream);
        if (now() >= deadline) return fail(if_late, "timed out waiting for stream %p", point.stream);
        int64_t remark = now() + kPatience;
        await_change(seen, said || deadline < remark ? deadline : remark);
        if (!said && now() >= remark) {
            say("stream %p is stuck: it waits for a value, or for a callback to run or return", point.stream);
            said = true;
        }
    }
}

int synchronize(Point point, int64_t deadline) {
    TRY(wait(point, deadline));
    Stream *stream = find<Stream>(point.stream);
    if (!stream) return 0;
    int error = stream->error;
    if (!stream->stop_on_failure) stream->error = 0;
    return error;
}

int synchronize_device(int32_t milliseconds) {
    int64_t deadline;
    TRY(deadline_after(milliseconds, deadline));
    Context *context;
    TRY(current_context(context));
    const int device = context->device;
    int first_error = 0;
    for (int32_t cursor = 0; Stream *stream = next_stream(cursor);) {
        int error = stream->device == device ? synchronize(stream->end(), deadline) : 0;
        if (!first_error) first_error = error;
    }
    return first_error;
}

int close_streams(Handle context) {
    for (int32_t cursor = 0; Stream *stream = next_stream(cursor);)
        if (stream->context == context) TRY(wait(stream->end()));
    for (int32_t cursor = 0; Stream *stream = next_stream(cursor);) {
        if (stream->context != context) continue;
        abandoned_streams += !stream->implicit;
        TRY(drain_and_delete(stream->handle));
    }
    return 0;
}

void list_leaked_work() {
    if (abandoned_streams) say("leak: %zu stream(s) were not destroyed before their context", abandoned_streams);
    abandoned_streams = 0;
    for (auto [id, stream] : streams())
        if (size_t left = stream->queued - stream->done)
            say("leak: %zu task(s) on stream %p never ran, because nothing waited for them", left, stream->handle);
}

extern "C" {

#if STUBGEN_HAS_aclrtCreateStream
aclError aclrtCreateStream(aclrtStream *stream) {
    Call call("aclrtCreateStream");
    return create_stream(stream, 0, 0);
}
#endif

#if STUBGEN_HAS_aclrtCreateStreamWithConfig
aclError aclrtCreateStreamWithConfig(aclrtStream *stream, uint32_t priority, uint32_t flag) {
    Call call("aclrtCreateStreamWithConfig");
    return create_stream(stream, priority, flag);
}
#endif

// This handle is a public struct that callers may fill in themselves, so it is a real pointer.
#if STUBGEN_HAS_aclrtCreateStreamConfigHandle
aclrtStreamConfigHandle *aclrtCreateStreamConfigHandle() { return new aclrtStreamConfigHandle{}; }
#endif

#if STUBGEN_HAS_aclrtDestroyStreamConfigHandle
aclError aclrtDestroyStreamConfigHandle(aclrtStreamConfigHandle *handle) {
    Call call("aclrtDestroyStreamConfigHandle");
    NEED(handle);
    delete handle;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtSetStreamConfigOpt
aclError aclrtSetStreamConfigOpt(aclrtStreamConfigHandle *handle, aclrtStreamConfigAttr attr, const void *attrValue,
                                 size_t valueSize) {
    Call call("aclrtSetStreamConfigOpt");
    NEED(handle);
    NEED(attrValue);
    if (valueSize != 4 && valueSize != 8) return fail(kInvalidParam, "valueSize is %zu, not 4 or 8", valueSize);
    uint64_t value = 0;
    memcpy(&value, attrValue, valueSize);  // both architectures are little-endian
    switch (attr) {
        case ACL_RT_STREAM_WORK_ADDR_PTR: handle->workptr = reinterpret_cast<void *>(value); return 0;
        case ACL_RT_STREAM_WORK_SIZE: handle->workSize = value; return 0;
        case ACL_RT_STREAM_FLAG: handle->flag = value; return 0;
        case ACL_RT_STREAM_PRIORITY: handle->priority = value; return 0;
        default: return fail(kInvalidParam, "%d is not a stream attribute", attr);
    }
}
#endif

#if STUBGEN_HAS_aclrtCreateStreamV2
aclError aclrtCreateStreamV2(aclrtStream *stream, const aclrtStreamConfigHandle *handle) {
    Call call("aclrtCreateStreamV2");
    return handle ? create_stream(stream, handle->priority, handle->flag) : create_stream(stream, 0, 0);
}
#endif

#if STUBGEN_HAS_aclrtDestroyStream
aclError aclrtDestroyStream(aclrtStream stream) {
    Call call("aclrtDestroyStream");
    return destroy_stream(stream, false);
}
#endif

#if STUBGEN_HAS_aclrtDestroyStreamForce
aclError aclrtDestroyStreamForce(aclrtStream stream) {
    Call call("aclrtDestroyStreamForce");
    return destroy_stream(stream, true);
}
#endif

#if STUBGEN_HAS_aclrtSynchronizeStream
aclError aclrtSynchronizeStream(aclrtStream stream) {
    Call call("aclrtSynchronizeStream");
    return synchronize_stream(stream, -1);
}
#endif

#if STUBGEN_HAS_aclrtSynchronizeStreamWithTimeout
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
    Call call("aclrtSynchronizeStreamWithTimeout");
    return synchronize_stream(stream, timeout);
}
#endif

#if STUBGEN_HAS_aclrtSynchronizeDevice
aclError aclrtSynchronizeDevice() {
    Call call("aclrtSynchronizeDevice");
    return synchronize_device(-1);
}
#endif

#if STUBGEN_HAS_aclrtSynchronizeDeviceWithTimeout
aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout) {
    Call call("aclrtSynchronizeDeviceWithTimeout");
    return synchronize_device(timeout);
}
#endif

#if STUBGEN_HAS_aclrtStreamQuery
aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus *status) {
    Call call("aclrtStreamQuery");
    NEED(status);
    Stream *found;
    TRY(any_stream(stream, found));
    *status = poll(found->end()) ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtSetStreamFailureMode
aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode) {
    Call call("aclrtSetStreamFailureMode");
    if (mode > 1) return fail(kRtParamInvalid, "the mode is not ACL_CONTINUE_ON_FAILURE or ACL_STOP_ON_FAILURE");
    Stream *found;
    TRY(usable_stream(stream, found));
    found->stop_on_failure = mode;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtStreamGetId
aclError aclrtStreamGetId(aclrtStream stream, int32_t *streamId) {
    Call call("aclrtStreamGetId");
    return read_stream(stream, streamId, &Stream::id);
}
#endif

#if STUBGEN_HAS_aclrtStreamGetFlags
aclError aclrtStreamGetFlags(aclrtStream stream, uint32_t *flags) {
    Call call("aclrtStreamGetFlags");
    return read_stream(stream, flags, &Stream::flags);
}
#endif

#if STUBGEN_HAS_aclrtStreamGetPriority
aclError aclrtStreamGetPriority(aclrtStream stream, uint32_t *priority) {
    Call call("aclrtStreamGetPriority");
    return read_stream(stream, priority, &Stream::priority);
}
#endif

}  // extern "C"
}  // namespace stubgen_fake
