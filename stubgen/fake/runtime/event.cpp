// What one stream can wait for in another: events, and values in device memory.
#include <string.h>

#include "runtime.h"

namespace stubgen_fake {
namespace {

// ACL_EVENT_SYNC has an older twin with no name, which programs pass as part of the default flags, 0xe.
constexpr uint32_t kSync = 0x1 | 0x4, kProgress = 0x2, kTimeLine = 0x8;

struct Event : Object {
    static constexpr Kind kKind{"event", kInvalidParam, kRtInvalidHandle};
    Event(uint32_t flags, bool extended) : Object(kKind), flags(flags), extended(extended) {}

    const uint32_t flags;
    const bool extended;   // from aclrtCreateEventExWithFlag
    uint64_t records = 0;  // queued work acts on the event only if no record has come since
    Point point;           // of the latest record; no stream if there is none
    int64_t time = 0;      // when that point was reached
};

int create_event(Handle *event, uint32_t flags, bool extended) {
    NEED(event);
    TRY(need_context());
    if (uint32_t others = flags & ~(kSync | kProgress | kTimeLine))
        return fail(kRtNotSupported, "event flags %#x are not imitated", others);
    *event = (new Event(flags, extended))->handle;
    return 0;
}

int synchronize_event(Handle handle, int32_t milliseconds) {
    int64_t deadline;
    TRY(deadline_after(milliseconds, deadline));
    Event *event;
    TRY(get(handle, event));
    const Point point = event->point;
    TRY(wait(point, deadline, kRtEventTimeout));
    Stream *stream = find<Stream>(point.stream);
    return stream ? stream->error : 0;
}

int event_time(Handle handle, int64_t &time) {
    Event *event;
    TRY(get(handle, event));
    time = event->time;
    if (!event->point.stream) return fail(kRtInternal, "event %p was never recorded", handle);
    if (!(event->flags & kTimeLine)) return fail(kRtTimestampInvalid, "event %p lacks ACL_EVENT_TIME_LINE", handle);
    return time ? 0 : fail(kRtTimestampInvalid, "event %p has not happened yet: synchronize first", handle);
}

int locate_value(const void *address, Place &place) {
    NEED(address);
    if (reinterpret_cast<uintptr_t>(address) % 8) return fail(kRtParamInvalid, "%p is not aligned to 8 bytes", address);
    return locate_on_device("the value", address, 8, place);
}

// `test` is ACL_STREAM_WAIT_VALUE_GEQ, EQ, AND or NOR.
bool value_holds(const void *address, uint64_t wanted, uint32_t test) {
    uint64_t value;
    memcpy(&value, address, sizeof value);
    switch (test) {
        case 0: return static_cast<int64_t>(value - wanted) >= 0;
        case 1: return value == wanted;
        case 2: return value & wanted;
        default: return ~(value | wanted);
    }
}

// Runs one task of any stream that has one ready. Streams that wait for values themselves do not search in turn,
// which would try them in every order.
bool step_any_stream() {
    static thread_local bool searching;
    if (searching) return false;
    searching = true;
    bool stepped = false;
    for (int32_t cursor = 0; Stream *stream = stepped ? nullptr : next_stream(cursor);) stepped = step(stream->end());
    searching = false;
    return stepped;
}

}  // namespace

extern "C" {

#if STUBGEN_HAS_aclrtCreateEvent
aclError aclrtCreateEvent(aclrtEvent *event) {
    Call call("aclrtCreateEvent");
    return create_event(event, kSync | kTimeLine, false);
}
#endif

#if STUBGEN_HAS_aclrtCreateEventWithFlag
aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag) {
    Call call("aclrtCreateEventWithFlag");
    return create_event(event, flag, false);
}
#endif

#if STUBGEN_HAS_aclrtCreateEventExWithFlag
aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag) {
    Call call("aclrtCreateEventExWithFlag");
    return create_event(event, flag, true);
}
#endif

#if STUBGEN_HAS_aclrtDestroyEvent
aclError aclrtDestroyEvent(aclrtEvent event) {
    Call call("aclrtDestroyEvent");
    return destroy<Event>(event);
}
#endif

#if STUBGEN_HAS_aclrtRecordEvent
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    Call call("aclrtRecordEvent");
    Event *found;
    TRY(get(event, found));
    Stream *queue;
    TRY(usable_stream(stream, queue));
    found->time = 0;
    found->point = enqueue(*queue, [event, record = ++found->records] {
        if (Event *alive = find<Event>(event); alive && alive->records == record) alive->time = now();
        return 0;
    });
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtResetEvent
aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
    Call call("aclrtResetEvent");
    Event *found;
    TRY(get(event, found));
    if (found->extended) return fail(kRtNotSupported, "an event from aclrtCreateEventExWithFlag cannot be reset");
    Stream *queue;
    TRY(usable_stream(stream, queue));
    enqueue(*queue, [event, record = found->records] {
        if (Event *alive = find<Event>(event); alive && alive->records == record) alive->point = {};
        return 0;
    });
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtStreamWaitEvent
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
    Call call("aclrtStreamWaitEvent");
    Event *found;
    TRY(get(event, found));
    if (!(found->flags & kSync)) return fail(kRtNotSupported, "event %p lacks ACL_EVENT_SYNC", event);
    Stream *queue;
    TRY(usable_stream(stream, queue));
    enqueue(*queue, [point = found->point] { return advance(point) ? 0 : kBlocked; });
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtSynchronizeEvent
aclError aclrtSynchronizeEvent(aclrtEvent event) {
    Call call("aclrtSynchronizeEvent");
    return synchronize_event(event, -1);
}
#endif

#if STUBGEN_HAS_aclrtSynchronizeEventWithTimeout
aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout) {
    Call call("aclrtSynchronizeEventWithTimeout");
    return synchronize_event(event, timeout);
}
#endif

#if STUBGEN_HAS_aclrtQueryEventStatus
aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status) {
    Call call("aclrtQueryEventStatus");
    NEED(status);
    Event *found;
    TRY(get(event, found));
    bool complete = found->point.stream ? poll(found->point) : found->extended;
    *status = complete ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtEventElapsedTime
aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent) {
    Call call("aclrtEventElapsedTime");
    NEED(ms);
    int64_t start, end;
    TRY(event_time(startEvent, start));
    TRY(event_time(endEvent, end));
    *ms = (end - start) / 1e6;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtEventGetTimestamp
aclError aclrtEventGetTimestamp(aclrtEvent event, uint64_t *timestamp) {
    Call call("aclrtEventGetTimestamp");
    NEED(timestamp);
    int64_t time;
    TRY(event_time(event, time));
    *timestamp = time / 1000;  // in microseconds
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtValueWrite
aclError aclrtValueWrite(void *devAddr, uint64_t value, uint32_t flag, aclrtStream stream) {
    Call call("aclrtValueWrite");
    if (flag) return fail(kRtParamInvalid, "flag must be 0");
    Place place;
    TRY(locate_value(devAddr, place));
    Stream *queue;
    TRY(usable_stream(stream, queue));
    enqueue(*queue, [=] {
        TRY(check_not_freed("aclrtValueWrite", devAddr, place));
        memcpy(devAddr, &value, sizeof value);
        return 0;
    });
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtValueWait
aclError aclrtValueWait(void *devAddr, uint64_t value, uint32_t flag, aclrtStream stream) {
    Call call("aclrtValueWait");
    if (flag > 3) return fail(kRtParamInvalid, "%u is not an ACL_STREAM_WAIT_VALUE flag", flag);
    Place place;
    TRY(locate_value(devAddr, place));
    Stream *queue;
    TRY(usable_stream(stream, queue));
    enqueue(*queue, [=] {
        do {  // there is no telling which stream will write the value
            TRY(check_not_freed("aclrtValueWait", devAddr, place));
            if (value_holds(devAddr, value, flag)) return 0;
        } while (step_any_stream());
        return kBlocked;
    });
    return 0;
}
#endif

}  // extern "C"
}  // namespace stubgen_fake
