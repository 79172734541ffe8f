// aclnnSliceV2 and aclnnCast, computed on the CPU for the fake runtime.
#include <aclnnop/aclnn_cast.h>
#include <aclnnop/aclnn_slice_v2.h>

#include <algorithm>

#include "view.h"

// What GetWorkspaceSize prepares: a copy of each element from one view to another of the same shape.
struct aclOpExecutor {
    View from, to;
};

namespace {

constexpr int kNullPointer = 161001, kInvalidParameter = 161002;

int read_view(const aclTensor *tensor, View &view) {
    stubgen_fake_tensor raw;
    if (int status = stubgen_fake_read_tensor(tensor, &raw)) return status;
    if (int status = stubgen_fake_check_tensor_memory(&raw)) return status;
    view = {static_cast<char *>(raw.data) + raw.offset * raw.element_size, static_cast<aclDataType>(raw.type),
            {raw.shape, raw.shape + raw.rank}, {raw.strides, raw.strides + raw.rank}};
    return 0;
}

int read_ints(const aclIntArray *array, std::vector<int64_t> &values) {
    const int64_t *first;
    size_t count;
    if (int status = stubgen_fake_read_ints(array, &first, &count)) return status;
    values.assign(first, first + count);
    return 0;
}

int prepare(const char *name, const View &from, const View &to, uint64_t *workspaceSize, aclOpExecutor **executor) {
    if (!workspaceSize || !executor) return stubgen_fake_fail(name, kNullPointer, "a result pointer is null");
    if (from.shape != to.shape) return stubgen_fake_fail(name, kInvalidParameter, "out has the wrong shape");
    *workspaceSize = 0;
    *executor = new aclOpExecutor{from, to};
    return 0;
}

// Calls visit with a value of the C++ type that holds one element. False if there is no such type here.
template <class Visit> bool with_type(aclDataType type, Visit visit) {
    switch (type) {
    case ACL_FLOAT: return visit(float()), true;
    case ACL_DOUBLE: return visit(double()), true;
    case ACL_INT8: return visit(int8_t()), true;
    case ACL_UINT8: return visit(uint8_t()), true;
    case ACL_INT16: return visit(int16_t()), true;
    case ACL_INT32: return visit(int32_t()), true;
    case ACL_INT64: return visit(int64_t()), true;
    case ACL_BOOL: return visit(bool()), true;
    default: return false;
    }
}

void convert(const View &from, const char *source, const View &to, char *target) {
    auto store = [&](auto value) {
        if (to.type == ACL_FLOAT16) *reinterpret_cast<aclFloat16 *>(target) = aclFloatToFloat16(float(value));
        with_type(to.type, [&](auto kind) { *reinterpret_cast<decltype(kind) *>(target) = decltype(kind)(value); });
    };
    if (from.type == ACL_FLOAT16) store(aclFloat16ToFloat(*reinterpret_cast<const aclFloat16 *>(source)));
    with_type(from.type, [&](auto kind) { store(*reinterpret_cast<const decltype(kind) *>(source)); });
}

int launch(const char *name, aclOpExecutor *executor, aclrtStream stream) {
    if (!executor) return stubgen_fake_fail(name, kNullPointer, "executor is null");
    const aclOpExecutor job = *executor;
    delete executor;
    return launch_copy(stream, job.from, job.to, job.from.type == job.to.type ? copy_element : convert);
}

}  // namespace

aclnnStatus aclnnSliceV2GetWorkspaceSize(const aclTensor *self, const aclIntArray *starts, const aclIntArray *ends,
                                         const aclIntArray *axes, const aclIntArray *steps, aclTensor *out,
                                         uint64_t *workspaceSize, aclOpExecutor **executor) {
    View from, to;
    std::vector<int64_t> first, last, axis, step;
    for (int status : {read_view(self, from), read_view(out, to), read_ints(starts, first), read_ints(ends, last),
                       read_ints(axes, axis), read_ints(steps, step)})
        if (status) return status;
    const int64_t rank = from.shape.size();
    if (from.type != to.type) return stubgen_fake_fail(__func__, kInvalidParameter, "self and out differ in type");
    if (first.size() != axis.size() || last.size() != axis.size() || step.size() != axis.size())
        return stubgen_fake_fail(__func__, kInvalidParameter, "starts, ends, axes and steps differ in length");
    for (size_t n = 0; n < axis.size(); n++) {
        if (axis[n] < -rank || axis[n] >= rank || step[n] < 1)
            return stubgen_fake_fail(__func__, kInvalidParameter, "axis or step %zu is out of range", n);
        const int64_t dimension = (axis[n] + rank) % rank, length = from.shape[dimension];
        auto clamp = [&](int64_t index) { return std::clamp<int64_t>(index < 0 ? index + length : index, 0, length); };
        const int64_t start = clamp(first[n]), span = clamp(last[n]) - start;
        from.narrow(dimension, start, span > 0 ? (span - 1) / step[n] + 1 : 0, std::min(step[n], length));
    }
    return prepare(__func__, from, to, workspaceSize, executor);
}

aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor *self, const aclDataType dtype, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor) {
    View from, to;
    for (int status : {read_view(self, from), read_view(out, to)})
        if (status) return status;
    if (to.type != dtype) return stubgen_fake_fail(__func__, kInvalidParameter, "out is not of type dtype");
    for (aclDataType type : {from.type, to.type})
        if (type != ACL_FLOAT16 && !with_type(type, [](auto) {}))
            return stubgen_fake_fail(__func__, kInvalidParameter, "this override cannot cast type %d", type);
    return prepare(__func__, from, to, workspaceSize, executor);
}

aclnnStatus aclnnSliceV2(void *, uint64_t, aclOpExecutor *executor, aclrtStream stream) {
    return launch(__func__, executor, stream);
}

aclnnStatus aclnnCast(void *, uint64_t, aclOpExecutor *executor, aclrtStream stream) {
    return launch(__func__, executor, stream);
}
