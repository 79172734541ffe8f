// Copying and filling memory, at once or on a stream.
#include <string.h>

#include "runtime.h"

namespace stubgen_fake {
namespace {

// The values of aclrtMemcpyKind.
enum : unsigned { kHostToHost, kHostToDevice, kDeviceToHost, kDeviceToDevice, kAny, kViaBuffer, kInner, kInter };
constexpr const char *kDirections[] = {"host to host", "host to device", "device to host", "device to device"};

// `height` rows of `width` bytes. A plain copy is one row, whose pitch at the destination is the room there.
struct Copy {
    void *to;
    size_t to_pitch;
    const void *from;
    size_t from_pitch;
    size_t width, height;
    unsigned kind;
    Place target = {}, source = {};

    bool empty() const { return !width || !height; }
    unsigned direction() const { return (source.device >= 0) * kDeviceToHost + (target.device >= 0) * kHostToDevice; }

    size_t extent(size_t pitch) const {
        size_t size;
        bool huge = __builtin_mul_overflow(pitch, height - 1, &size) || __builtin_add_overflow(size, width, &size);
        return huge ? SIZE_MAX : size;
    }

    int check() {
        if (!to || !from) return fail(kInvalidParam, "the %s is null", to ? "source" : "destination");
        if (kind > kInter) return fail(kInvalidParam, "%u is not an aclrtMemcpyKind", kind);
        TRY(need_context());
        if (width > to_pitch) return fail(kRtParamInvalid, "count %zu is more than destMax %zu", width, to_pitch);
        TRY(locate("the destination", to, extent(to_pitch), target));
        TRY(locate("the source", from, extent(from_pitch), source));

        unsigned stated = kind == kAny ? direction() : kind == kViaBuffer ? kHostToDevice : kind;
        if (stated >= kInner) stated = kDeviceToDevice;
        if (stated != direction())
            return fail(kRtParamInvalid, "the kind says %s, but this copy is %s", kDirections[stated],
                        kDirections[direction()]);
        if (stated == kDeviceToDevice && !can_copy_between(source.device, target.device))
            return fail(kRtParamInvalid, "a copy from device %d to device %d needs aclrtDeviceEnablePeerAccess",
                        source.device, target.device);
        return 0;
    }

    void perform() const {
        for (size_t row = 0; row < height; ++row)
            memmove(static_cast<char *>(to) + row * to_pitch,
                    static_cast<const char *>(from) + row * from_pitch, width);
    }
};

int copy_now(Copy copy) {
    if (copy.empty()) return 0;
    TRY(copy.check());
    copy.perform();
    announce();  // a stream may be waiting for a value
    return 0;
}

int copy_later(const char *function, Copy copy, Handle handle) {
    if (copy.empty()) return 0;
    TRY(copy.check());
    if (copy.direction() == kHostToHost) return fail(kRtNotSupported, "a stream cannot copy from host to host");
    Stream *stream;
    TRY(usable_stream(handle, stream));
    const bool pageable = copy.source.device == kPageable || copy.target.device == kPageable;
    if (pageable && inside_callback()) return fail(kRtParamInvalid, "a callback cannot queue a copy that must wait");
    Point point = enqueue(*stream, [function, copy] {
        TRY(check_not_freed(function, copy.to, copy.target));
        TRY(check_not_freed(function, copy.from, copy.source));
        copy.perform();
        return 0;
    });
    // CANN promises that a copy to or from pageable memory has finished when the call returns.
    return pageable ? synchronize(point) : 0;
}

int check_pitches(const Copy &copy) {
    if (copy.empty() || (copy.width <= copy.to_pitch && copy.width <= copy.from_pitch)) return 0;
    return fail(kInvalidParam, "width %zu is more than a pitch (%zu, %zu)", copy.width, copy.to_pitch, copy.from_pitch);
}

int check_fill(void *destination, size_t room, size_t count, Place &place) {
    NEED(destination);
    TRY(need_context());
    if (count > room) return fail(kRtParamInvalid, "count %zu is more than maxCount %zu", count, room);
    TRY(locate("the destination", destination, count, place));
    if (place.device != kPageable) return 0;
    return fail(kRtParamInvalid, "%p did not come from aclrtMalloc or aclrtMallocHost", destination);
}

}  // namespace

extern "C" {

#if STUBGEN_HAS_aclrtMemcpy
aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count, aclrtMemcpyKind kind) {
    Call call("aclrtMemcpy");
    return copy_now({dst, destMax, src, count, count, 1, kind});
}
#endif

#if STUBGEN_HAS_aclrtMemcpyAsync
aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream) {
    Call call("aclrtMemcpyAsync");
    return copy_later("aclrtMemcpyAsync", {dst, destMax, src, count, count, 1, kind}, stream);
}
#endif

#if STUBGEN_HAS_aclrtMemcpy2d
aclError aclrtMemcpy2d(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width, size_t height,
                       aclrtMemcpyKind kind) {
    Call call("aclrtMemcpy2d");
    const Copy copy{dst, dpitch, src, spitch, width, height, kind};
    TRY(check_pitches(copy));
    return copy_now(copy);
}
#endif

#if STUBGEN_HAS_aclrtMemcpy2dAsync
aclError aclrtMemcpy2dAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width, size_t height,
                            aclrtMemcpyKind kind, aclrtStream stream) {
    Call call("aclrtMemcpy2dAsync");
    const Copy copy{dst, dpitch, src, spitch, width, height, kind};
    TRY(check_pitches(copy));
    return copy_later("aclrtMemcpy2dAsync", copy, stream);
}
#endif

#if STUBGEN_HAS_aclrtMemset
aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count) {
    Call call("aclrtMemset");
    if (!count) return 0;
    Place place;
    TRY(check_fill(devPtr, maxCount, count, place));
    memset(devPtr, value, count);
    announce();
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtMemsetAsync
aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream) {
    Call call("aclrtMemsetAsync");
    if (!count) return 0;
    Place place;
    TRY(check_fill(devPtr, maxCount, count, place));
    Stream *queue;
    TRY(usable_stream(stream, queue));
    enqueue(*queue, [=] {
        TRY(check_not_freed("aclrtMemsetAsync", devPtr, place));
        memset(devPtr, value, count);
        return 0;
    });
    return 0;
}
#endif

}  // extern "C"
}  // namespace stubgen_fake
