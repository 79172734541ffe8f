// ACL's descriptions of data: buffers, datasets and tensor descriptors. None of them owns the data.
#include <string.h>

#include <vector>

#include "runtime.h"

#if STUBGEN_HAS_aclmdlCreateDataset
#include <acl/acl_mdl.h>
#endif

namespace stubgen_fake {
namespace {

struct Buffer : Object {
    static constexpr Kind kKind{"data buffer", kInvalidParam, kInvalidParam};
    Buffer(void *data, size_t size) : Object(kKind), data(data), size(size) {}

    void *data;
    size_t size;
};

struct Dataset : Object {
    static constexpr Kind kKind{"dataset", kInvalidParam, kInvalidParam};
    Dataset() : Object(kKind) {}

    std::vector<Handle> buffers;
};

struct Descriptor : Object {
    static constexpr Kind kKind{"tensor descriptor", kInvalidParam, kInvalidParam};
    Descriptor(int type, int format, const int64_t *dims, size_t rank)
        : Object(kKind), type(type), format(format), dims(dims, dims + rank) {}

    // The product of the dimensions and a unit; 0 if one of them is not known, or if it overflows.
    size_t times(size_t unit) const {
        for (int64_t dim : dims)
            if (dim < 0 || __builtin_mul_overflow(unit, dim, &unit)) return 0;
        return unit;
    }

    const int type, format;
    const std::vector<int64_t> dims;
    std::vector<char> name;
};

}  // namespace

extern "C" {

#if STUBGEN_HAS_aclCreateDataBuffer
aclDataBuffer *aclCreateDataBuffer(void *data, size_t size) {
    Call call("aclCreateDataBuffer");
    return static_cast<aclDataBuffer *>((new Buffer(data, size))->handle);
}
#endif

#if STUBGEN_HAS_aclDestroyDataBuffer
aclError aclDestroyDataBuffer(const aclDataBuffer *dataBuffer) {
    Call call("aclDestroyDataBuffer");
    return destroy<Buffer>(dataBuffer);
}
#endif

#if STUBGEN_HAS_aclUpdateDataBuffer
aclError aclUpdateDataBuffer(aclDataBuffer *dataBuffer, void *data, size_t size) {
    Call call("aclUpdateDataBuffer");
    Buffer *buffer;
    TRY(get(dataBuffer, buffer));
    buffer->data = data;
    buffer->size = size;
    return 0;
}
#endif

#if STUBGEN_HAS_aclGetDataBufferAddr
void *aclGetDataBufferAddr(const aclDataBuffer *dataBuffer) {
    Call call("aclGetDataBufferAddr");
    Buffer *buffer = get<Buffer>(dataBuffer);
    return buffer ? buffer->data : nullptr;
}
#endif

#if STUBGEN_HAS_aclGetDataBufferSize
uint32_t aclGetDataBufferSize(const aclDataBuffer *dataBuffer) {
    Call call("aclGetDataBufferSize");
    Buffer *buffer = get<Buffer>(dataBuffer);
    return buffer ? buffer->size : 0;
}
#endif

#if STUBGEN_HAS_aclGetDataBufferSizeV2
size_t aclGetDataBufferSizeV2(const aclDataBuffer *dataBuffer) {
    Call call("aclGetDataBufferSizeV2");
    Buffer *buffer = get<Buffer>(dataBuffer);
    return buffer ? buffer->size : 0;
}
#endif

#if STUBGEN_HAS_aclmdlCreateDataset
aclmdlDataset *aclmdlCreateDataset() {
    Call call("aclmdlCreateDataset");
    return static_cast<aclmdlDataset *>((new Dataset)->handle);
}
#endif

#if STUBGEN_HAS_aclmdlDestroyDataset
aclError aclmdlDestroyDataset(const aclmdlDataset *dataset) {
    Call call("aclmdlDestroyDataset");
    return destroy<Dataset>(dataset);
}
#endif

#if STUBGEN_HAS_aclmdlAddDatasetBuffer
aclError aclmdlAddDatasetBuffer(aclmdlDataset *dataset, aclDataBuffer *dataBuffer) {
    Call call("aclmdlAddDatasetBuffer");
    Dataset *found;
    TRY(get(dataset, found));
    Buffer *buffer;
    TRY(get(dataBuffer, buffer));
    found->buffers.push_back(buffer->handle);
    return 0;
}
#endif

#if STUBGEN_HAS_aclmdlGetDatasetNumBuffers
size_t aclmdlGetDatasetNumBuffers(const aclmdlDataset *dataset) {
    Call call("aclmdlGetDatasetNumBuffers");
    Dataset *found = get<Dataset>(dataset);
    return found ? found->buffers.size() : 0;
}
#endif

#if STUBGEN_HAS_aclmdlGetDatasetBuffer
aclDataBuffer *aclmdlGetDatasetBuffer(const aclmdlDataset *dataset, size_t index) {
    Call call("aclmdlGetDatasetBuffer");
    Dataset *found = get<Dataset>(dataset);
    if (found && index < found->buffers.size()) return static_cast<aclDataBuffer *>(found->buffers[index]);
    if (found) fail(kInvalidParam, "there is no buffer %zu in a dataset of %zu", index, found->buffers.size());
    return nullptr;
}
#endif

#if STUBGEN_HAS_aclCreateTensorDesc
aclTensorDesc *aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t *dims, aclFormat format) {
    Call call("aclCreateTensorDesc");
    if (numDims < 0 || (numDims && !dims)) {
        fail(kInvalidParam, "numDims is negative, or dims is null");
        return nullptr;
    }
    return static_cast<aclTensorDesc *>((new Descriptor(dataType, format, dims, numDims))->handle);
}
#endif

#if STUBGEN_HAS_aclDestroyTensorDesc
void aclDestroyTensorDesc(const aclTensorDesc *desc) {
    Call call("aclDestroyTensorDesc");
    if (desc) destroy<Descriptor>(desc);
}
#endif

#if STUBGEN_HAS_aclGetTensorDescType
aclDataType aclGetTensorDescType(const aclTensorDesc *desc) {
    Call call("aclGetTensorDescType");
    Descriptor *found = get<Descriptor>(desc);
    return found ? static_cast<aclDataType>(found->type) : ACL_DT_UNDEFINED;
}
#endif

#if STUBGEN_HAS_aclGetTensorDescFormat
aclFormat aclGetTensorDescFormat(const aclTensorDesc *desc) {
    Call call("aclGetTensorDescFormat");
    Descriptor *found = get<Descriptor>(desc);
    return found ? static_cast<aclFormat>(found->format) : ACL_FORMAT_UNDEFINED;
}
#endif

#if STUBGEN_HAS_aclGetTensorDescSize
size_t aclGetTensorDescSize(const aclTensorDesc *desc) {
    Call call("aclGetTensorDescSize");
    Descriptor *found = get<Descriptor>(desc);
    return found ? found->times(type_size(found->type)) : 0;
}
#endif

#if STUBGEN_HAS_aclGetTensorDescElementCount
size_t aclGetTensorDescElementCount(const aclTensorDesc *desc) {
    Call call("aclGetTensorDescElementCount");
    Descriptor *found = get<Descriptor>(desc);
    return found ? found->times(1) : 0;
}
#endif

#if STUBGEN_HAS_aclGetTensorDescNumDims
size_t aclGetTensorDescNumDims(const aclTensorDesc *desc) {
    Call call("aclGetTensorDescNumDims");
    Descriptor *found = get<Descriptor>(desc);
    if (!found) return 0;
    constexpr int64_t kUnknownRank = -2;  // both the shape that says so, and the answer
    return !found->dims.empty() && found->dims[0] == kUnknownRank ? size_t(kUnknownRank) : found->dims.size();
}
#endif

#if STUBGEN_HAS_aclGetTensorDescDim
int64_t aclGetTensorDescDim(const aclTensorDesc *desc, size_t index) {
    Call call("aclGetTensorDescDim");
    Descriptor *found = get<Descriptor>(desc);
    return found && index < found->dims.size() ? found->dims[index] : -1;
}
#endif

#if STUBGEN_HAS_aclGetTensorDescDimV2
aclError aclGetTensorDescDimV2(const aclTensorDesc *desc, size_t index, int64_t *dimSize) {
    Call call("aclGetTensorDescDimV2");
    NEED(dimSize);
    Descriptor *found;
    TRY(get(desc, found));
    if (index >= found->dims.size())
        return fail(kInvalidParam, "there is no dimension %zu in a shape of %zu", index, found->dims.size());
    *dimSize = found->dims[index];
    return 0;
}
#endif

#if STUBGEN_HAS_aclSetTensorDescName
void aclSetTensorDescName(aclTensorDesc *desc, const char *name) {
    Call call("aclSetTensorDescName");
    Descriptor *found = get<Descriptor>(desc);
    if (found && name) found->name = std::vector<char>(name, name + strlen(name) + 1);
}
#endif

#if STUBGEN_HAS_aclGetTensorDescName
const char *aclGetTensorDescName(aclTensorDesc *desc) {
    Call call("aclGetTensorDescName");
    Descriptor *found = get<Descriptor>(desc);
    return found && !found->name.empty() ? found->name.data() : "";
}
#endif

}  // extern "C"
}  // namespace stubgen_fake
