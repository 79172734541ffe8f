// The parts that need no device: descriptors, aclnn's arguments, halves and securec.
#include <aclnn/aclnn_base.h>
#include <securec.h>

#include <cmath>
#include <initializer_list>

#include "client.h"

SCENARIO(descriptors) {
    const int64_t dims[] = {2, 3, 4}, unknown[] = {-1, 3};
    aclTensorDesc *desc = aclCreateTensorDesc(ACL_FLOAT16, 3, dims, ACL_FORMAT_ND);
    int64_t dim;
    MUST(aclGetTensorDescDimV2(desc, 2, &dim));
    EXPECT(dim == 4 && aclGetTensorDescNumDims(desc) == 3);
    EXPECT(aclGetTensorDescElementCount(desc) == 24 && aclGetTensorDescSize(desc) == 48);
    EXPECT(aclGetTensorDescType(desc) == ACL_FLOAT16 && aclGetTensorDescFormat(desc) == ACL_FORMAT_ND);
    aclSetTensorDescName(desc, "input");
    EXPECT(strcmp(aclGetTensorDescName(desc), "input") == 0);
    aclDestroyTensorDesc(desc);
    desc = aclCreateTensorDesc(ACL_FLOAT, 2, unknown, ACL_FORMAT_ND);
    EXPECT(aclGetTensorDescSize(desc) == 0);
    aclDestroyTensorDesc(desc);

    aclDataBuffer *buffer = aclCreateDataBuffer(nullptr, 0);
    aclmdlDataset *dataset = aclmdlCreateDataset();
    MUST(aclUpdateDataBuffer(buffer, &dim, 8) || aclmdlAddDatasetBuffer(dataset, buffer));
    EXPECT(aclmdlGetDatasetNumBuffers(dataset) == 1 && aclmdlGetDatasetBuffer(dataset, 0) == buffer);
    EXPECT(aclGetDataBufferAddr(buffer) == &dim && aclGetDataBufferSizeV2(buffer) == 8);
    MUST(aclmdlDestroyDataset(dataset) || aclDestroyDataBuffer(buffer) || aclFinalize());
}

SCENARIO(type_sizes) {
    for (auto type : {ACL_BOOL, ACL_INT8, ACL_UINT8, ACL_INT4}) EXPECT(aclDataTypeSize(type) == 1);
    for (auto type : {ACL_FLOAT16, ACL_BF16, ACL_INT16, ACL_UINT16}) EXPECT(aclDataTypeSize(type) == 2);
    for (auto type : {ACL_FLOAT, ACL_INT32, ACL_UINT32}) EXPECT(aclDataTypeSize(type) == 4);
    for (auto type : {ACL_DOUBLE, ACL_INT64, ACL_UINT64}) EXPECT(aclDataTypeSize(type) == 8);
    EXPECT(aclDataTypeSize(ACL_COMPLEX128) == 16 && aclDataTypeSize(ACL_STRING) == 0);
}

SCENARIO(tensors) {
    start();
    MUST(aclnnInit(nullptr));
    const int64_t shape[] = {3, 6}, storage[] = {20};
    char *data = device_block(80);
    aclTensor *tensor = aclCreateTensor(shape, 2, ACL_FLOAT, nullptr, 2, ACL_FORMAT_ND, storage, 1, data);
    stubgen_fake_tensor view;
    MUST(stubgen_fake_read_tensor(tensor, &view) || stubgen_fake_check_tensor_memory(&view));
    EXPECT(view.data == data && view.type == ACL_FLOAT && view.element_size == 4 && view.offset == 2);
    EXPECT(view.rank == 2 && view.shape[0] == 3 && view.shape[1] == 6 && view.strides[0] == 6 && view.strides[1] == 1);

    int64_t *dims;
    uint64_t size;
    MUST(aclGetStorageShape(tensor, &dims, &size));
    EXPECT(size == 1 && dims[0] == 20);
    delete[] dims;
    void *address;
    MUST(aclSetRawTensorAddr(tensor, data + 4) || aclGetRawTensorAddr(tensor, &address));
    EXPECT(address == data + 4);

    const int64_t *ints;
    aclIntArray *array = aclCreateIntArray(shape, 2);
    MUST(stubgen_fake_read_ints(array, &ints, &size));
    EXPECT(size == 2 && ints != shape && ints[1] == 6);

    double half = 0.5;
    const void *value;
    int type;
    aclScalar *scalar = aclCreateScalar(&half, ACL_DOUBLE);
    half = 0;
    MUST(stubgen_fake_read_scalar(scalar, &value, &type));
    EXPECT(type == ACL_DOUBLE && *static_cast<const double *>(value) == 0.5);

    const aclTensor *const *members;
    aclTensorList *list = aclCreateTensorList(&tensor, 1);
    MUST(stubgen_fake_read_tensors(list, &members, &size));
    EXPECT(size == 1 && members[0] == tensor);
    MUST(aclDestroyTensorList(list) || aclDestroyScalarList(aclCreateScalarList(&scalar, 1)));
    MUST(aclDestroyIntArray(array) || aclDestroyTensor(nullptr) || aclrtFree(data) || aclnnFinalize());
    finish();
}

SCENARIO(halves) {
    for (int bits = 0; bits < 0x7bff; ++bits) {
        int exponent = bits >> 10, fraction = bits & 0x3ff;
        float value = exponent ? std::ldexp(1024 + fraction, exponent - 25) : std::ldexp(fraction, -24);
        EXPECT(aclFloat16ToFloat(bits) == value && aclFloat16ToFloat(bits | 0x8000) == -value);
        EXPECT(aclFloatToFloat16(value) == bits && aclFloatToFloat16(-value) == (bits | 0x8000));
        float tie = (value + aclFloat16ToFloat(bits + 1)) / 2;
        EXPECT(aclFloatToFloat16(tie) == bits + bits % 2);
        EXPECT(aclFloatToFloat16(std::nextafter(tie, 0.0f)) == bits);
        EXPECT(aclFloatToFloat16(std::nextafter(tie, INFINITY)) == bits + 1);
    }
    EXPECT(aclFloatToFloat16(1e9f) == 0x7bff && aclFloatToFloat16(-INFINITY) == 0xfbff);
    EXPECT(aclFloat16ToFloat(0x7c00) == 65536);
}

SCENARIO(securec) {
    char text[8] = "";
    auto holds = [&](const char *wanted) { return strcmp(text, wanted) == 0; };
    EXPECT(memcpy_s(text, 8, "abcdef", 7) == EOK && holds("abcdef"));
    EXPECT(memmove_s(text, 8, text + 1, 6) == EOK && holds("bcdef"));
    EXPECT(memcpy_s(text, 8, text + 1, 4) == EOVERLAP_AND_RESET && text[4] == 0);
    EXPECT(memcpy_s(text, 2, "abc", 3) == ERANGE_AND_RESET && memcpy_s(text, 8, nullptr, 1) == EINVAL_AND_RESET);
    EXPECT(memcpy_s(nullptr, 8, "a", 1) == EINVAL && memcpy_s(text, 0, "a", 1) == ERANGE);
    EXPECT(memset_s(text, 2, 'x', 3) == ERANGE_AND_RESET && holds("xx"));
    EXPECT(strcpy_s(text, 8, "1234567") == EOK && holds("1234567"));
    EXPECT(strcpy_s(text, 8, "12345678") == ERANGE_AND_RESET && holds(""));
    EXPECT(strncpy_s(text, 8, "12345678", 3) == EOK && strcat_s(text, 8, ",b") == EOK && holds("123,b"));
    EXPECT(strncat_s(text, 8, "cdef", 2) == EOK && holds("123,bcd"));
    char *rest = nullptr;
    EXPECT(strtok_s(text, ",", &rest) == text && strtok_s(nullptr, ",", &rest) == text + 4);
    EXPECT(strcat_s(text, 8, "12345") == ERANGE_AND_RESET && holds(""));
    EXPECT(sprintf_s(text, 8, "%d", 42) == 2 && holds("42"));
    EXPECT(snprintf_s(text, 8, 3, "%d", 12345) == -1 && holds("123"));
    EXPECT(sprintf_s(text, 8, "%d", 12345678) == -1 && holds(""));
}
