// ATB's context and its Slice operation, computed on the CPU for the fake runtime.
#include <atb/atb_infer.h>

#include <algorithm>

#include "view.h"

namespace atb {
namespace {

// Older releases have no launch mode. This gives its type where there is one.
template <class Base> auto launch_mode(int) -> decltype(std::declval<Base>().GetLaunchMode());
template <class Base> int launch_mode(...);

// It has only the default settings, and refuses the others.
class HostContext final : public Context {
    using Mode = decltype(launch_mode<Context>(0));
    std::vector<aclrtStream> streams{nullptr};

public:
    Status SetExecuteStream(aclrtStream stream) { return SetExecuteStreams({stream}); }
    aclrtStream GetExecuteStream() const { return streams[0]; }
    Status SetExecuteStreams(const std::vector<aclrtStream> &given) {
        if (given.empty()) return ERROR_INVALID_PARAM;
        streams = given;
        return NO_ERROR;
    }
    std::vector<aclrtStream> GetExecuteStreams() { return streams; }
    Status SetAsyncTilingCopyStatus(bool enable) { return enable ? ERROR_INVALID_PARAM : NO_ERROR; }
    bool GetAsyncTilingCopyStatus() const { return false; }
    Status SetExecuteType(ExecuteType given) { return given == EXECUTE_NORMAL ? NO_ERROR : ERROR_INVALID_PARAM; }
    ExecuteType GetExecuteType() { return EXECUTE_NORMAL; }
    Status SetLaunchMode(Mode mode) { return mode == Mode() ? NO_ERROR : ERROR_INVALID_PARAM; }
    Mode GetLaunchMode() { return Mode(); }
};

View view_of(const TensorDesc &description, void *data) {
    const Dims &shape = description.shape;
    View view{static_cast<char *>(data), description.dtype, {shape.dims, shape.dims + shape.dimNum}, {}};
    view.strides.assign(shape.dimNum, 1);
    for (size_t n = shape.dimNum; n > 1; n--) view.strides[n - 2] = view.strides[n - 1] * shape.dims[n - 1];
    return view;
}

class Slice final : public Operation {
    infer::SliceParam param;

    static Status refuse(Status status, const char *why) { return stubgen_fake_fail("atb Slice", status, "%s", why); }

    // A negative offset counts from the end, and size -1 runs to the end.
    Status narrow(View &view) const {
        if (param.offsets.size() != view.shape.size() || param.size.size() != view.shape.size())
            return refuse(ERROR_INVALID_PARAM, "offsets and size must have one entry for each dimension");
        for (size_t n = 0; n < view.shape.size(); n++) {
            const int64_t length = view.shape[n];
            const int64_t offset = param.offsets.at(n) + (param.offsets.at(n) < 0 ? length : 0);
            if (offset < 0 || offset > length || param.size.at(n) < -1 || param.size.at(n) > length - offset)
                return refuse(ERROR_INVALID_PARAM, "an offset or a size is out of range");
            view.narrow(n, offset, param.size.at(n) == -1 ? length - offset : param.size.at(n));
        }
        return NO_ERROR;
    }

    Status views(const VariantPack &pack, Context *context, View &from, View &to) const {
        if (!context) return refuse(ERROR_INVALID_CONTEXT_ADDR, "the context is null");
        if (pack.inTensors.size() != 1 || pack.outTensors.size() != 1)
            return refuse(ERROR_INVALID_IN_TENSOR_NUM, "it takes one tensor and gives one");
        from = view_of(pack.inTensors.at(0).desc, pack.inTensors.at(0).deviceData);
        to = view_of(pack.outTensors.at(0).desc, pack.outTensors.at(0).deviceData);
        if (Status status = narrow(from)) return status;
        if (from.shape != to.shape) return refuse(ERROR_INVALID_TENSOR_DIM, "the output has the wrong shape");
        return from.type == to.type ? NO_ERROR : refuse(ERROR_INVALID_TENSOR_INI_MATCH, "the output has the wrong type");
    }

public:
    explicit Slice(const infer::SliceParam &given) : param(given) {}
    std::string GetName() const override { return "SliceOperation"; }
    uint32_t GetInputNum() const override { return 1; }
    uint32_t GetOutputNum() const override { return 1; }

    Status InferShape(const SVector<TensorDesc> &inputs, SVector<TensorDesc> &outputs) const override {
        if (inputs.size() != 1) return refuse(ERROR_INVALID_IN_TENSOR_NUM, "it takes one tensor");
        View view = view_of(inputs.at(0), nullptr);
        if (Status status = narrow(view)) return status;
        outputs = inputs;
        std::copy(view.shape.begin(), view.shape.end(), outputs.at(0).shape.dims);
        return NO_ERROR;
    }

    Status Setup(const VariantPack &pack, uint64_t &workspaceSize, Context *context) override {
        View from, to;
        workspaceSize = 0;
        return views(pack, context, from, to);
    }

    Status Execute(const VariantPack &pack, uint8_t *, uint64_t, Context *context) override {
        View from, to;
        if (Status status = views(pack, context, from, to)) return status;
        for (const Tensor &tensor : {pack.inTensors.at(0), pack.outTensors.at(0)})
            if (stubgen_fake_check_device_memory(tensor.deviceData, Utils::GetTensorSize(tensor)))
                return ERROR_INVALID_TENSOR_ADDR;
        return launch_copy(context->GetExecuteStream(), from, to, copy_element) ? ERROR_RT_FAIL : NO_ERROR;
    }
};

}  // namespace

Status CreateContext(Context **context) {
    if (!context) return ERROR_INVALID_PARAM;
    *context = new HostContext;
    return NO_ERROR;
}

Status DestroyContext(Context *context) {
    delete context;
    return NO_ERROR;
}

template <> Status CreateOperation(const infer::SliceParam &param, Operation **operation) {
    if (!operation) return ERROR_INVALID_PARAM;
    *operation = new Slice(param);
    return NO_ERROR;
}

Status DestroyOperation(Operation *operation) {
    delete operation;
    return NO_ERROR;
}

uint64_t Utils::GetTensorSize(const Tensor &tensor) {
    uint64_t size = aclDataTypeSize(tensor.desc.dtype);
    for (uint64_t n = 0; n < tensor.desc.shape.dimNum; n++) size *= tensor.desc.shape.dims[n];
    return size;
}

}  // namespace atb
