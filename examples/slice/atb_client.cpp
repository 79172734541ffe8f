// atb_client OFFSETS SIZE SHAPE: slices the 3x6 tensor 1..18 with ATB. Each argument is a list, such as 1,2.
#include <atb/atb_infer.h>

#include <numeric>
#include <sstream>

#include "check.h"

static atb::SVector<int64_t> list(const char *text) {
    atb::SVector<int64_t> values;
    std::istringstream stream(text);
    for (std::string item; std::getline(stream, item, ',');) values.push_back(std::stoll(item));
    return values;
}

static atb::Tensor tensor(const atb::SVector<int64_t> &shape) {
    atb::Tensor made;
    made.desc.dtype = ACL_FLOAT;
    made.desc.format = ACL_FORMAT_ND;
    for (int64_t length : shape) made.desc.shape.dims[made.desc.shape.dimNum++] = length;
    made.dataSize = atb::Utils::GetTensorSize(made);
    CHECK(aclrtMalloc(&made.deviceData, made.dataSize, ACL_MEM_MALLOC_HUGE_FIRST));
    return made;
}

int main(int count, char **arguments) {
    if (count != 4) return 2;
    atb::Context *context;
    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(0));
    CHECK(atb::CreateContext(&context));

    const atb::Tensor input = tensor({3, 6}), output = tensor(list(arguments[3]));
    float values[18];
    std::iota(values, values + 18, 1.0f);
    CHECK(aclrtMemcpy(input.deviceData, input.dataSize, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE));

    atb::infer::SliceParam param;
    param.offsets = list(arguments[1]);
    param.size = list(arguments[2]);
    atb::Operation *slice;
    atb::VariantPack pack;
    pack.inTensors = {input};
    pack.outTensors = {output};
    uint64_t workspace;
    CHECK(atb::CreateOperation(param, &slice));
    CHECK(slice->Setup(pack, workspace, context));
    CHECK(slice->Execute(pack, nullptr, workspace, context));
    CHECK(aclrtSynchronizeDevice());
    print_device_memory<float>(output.deviceData, output.dataSize / sizeof(float));

    CHECK(atb::DestroyOperation(slice));
    CHECK(atb::DestroyContext(context));
    for (void *block : {input.deviceData, output.deviceData}) CHECK(aclrtFree(block));
    CHECK(aclrtResetDevice(0));
    return aclFinalize();
}
