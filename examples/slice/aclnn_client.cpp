// Slices a 3x6 tensor and casts the result to int32. It finds the operators by name at run time, as ATB does.
#include <acl/acl.h>
#include <aclnnop/aclnn_cast.h>
#include <aclnnop/aclnn_slice_v2.h>
#include <dlfcn.h>

#include <numeric>
#include <vector>

#include "check.h"

#define OPERATOR(name) reinterpret_cast<decltype(&name)>(dlsym(dlopen("libopapi.so", RTLD_NOW), #name))

static aclTensor *matrix(int64_t rows, int64_t columns, aclDataType type, void *&memory) {
    const int64_t shape[] = {rows, columns}, strides[] = {columns, 1};
    CHECK(aclrtMalloc(&memory, rows * columns * aclDataTypeSize(type), ACL_MEM_MALLOC_HUGE_FIRST));
    return aclCreateTensor(shape, 2, type, strides, 0, ACL_FORMAT_ND, shape, 2, memory);
}

static aclIntArray *pair(int64_t first, int64_t second) {
    const int64_t values[] = {first, second};
    return aclCreateIntArray(values, 2);
}

int main() {
    aclrtStream stream;
    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));

    void *memory[3];
    aclTensor *input = matrix(3, 6, ACL_FLOAT, memory[0]), *sliced = matrix(2, 4, ACL_FLOAT, memory[1]);
    aclTensor *cast = matrix(2, 4, ACL_INT32, memory[2]);
    aclIntArray *starts = pair(1, 2), *ends = pair(3, 6), *axes = pair(0, 1), *steps = pair(1, 1);
    float values[18];
    std::iota(values, values + 18, 1.0f);
    CHECK(aclrtMemcpy(memory[0], sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE));

    uint64_t workspace;
    aclOpExecutor *executor;
    CHECK(OPERATOR(aclnnSliceV2GetWorkspaceSize)(input, starts, ends, axes, steps, sliced, &workspace, &executor));
    CHECK(OPERATOR(aclnnSliceV2)(nullptr, workspace, executor, stream));
    CHECK(OPERATOR(aclnnCastGetWorkspaceSize)(sliced, ACL_INT32, cast, &workspace, &executor));
    CHECK(OPERATOR(aclnnCast)(nullptr, workspace, executor, stream));
    CHECK(aclrtSynchronizeStream(stream));
    print_device_memory<int32_t>(memory[2], 8);

    for (aclIntArray *array : {starts, ends, axes, steps}) CHECK(aclDestroyIntArray(array));
    for (aclTensor *tensor : {input, sliced, cast}) CHECK(aclDestroyTensor(tensor));
    for (void *block : memory) CHECK(aclrtFree(block));
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    return aclFinalize();
}
