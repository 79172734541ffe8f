// aclnn's arguments: tensors, scalars, arrays and lists. No operator is here; those come from overrides.
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

#if __has_include(<aclnn/aclnn_base.h>)
#include <aclnn/aclnn_base.h>
#elif __has_include(<aclnn/acl_meta.h>)
#include <aclnn/acl_meta.h>
#endif

// aclnn has a code of its own for a null argument.
#undef NEED
#define NEED(pointer) TRY((pointer) ? 0 : fail(kNnNullPointer, "%s is null", #pointer))

namespace stubgen_fake {
namespace {

constexpr size_t kMaxRank = 25;  // of CANN's shapes

struct Shape {
    size_t rank;
    int64_t dims[kMaxRank];
};

struct Layout {
    void *data;
    int type, format;
    int64_t offset;
    Shape view, strides, storage;
};

struct Tensor : Object {
    static constexpr Kind kKind{"tensor", kNnNullPointer, kNnParamInvalid};
    explicit Tensor(const Layout &layout) : Object(kKind), layout(layout) {}

    Layout layout;
};

// A scalar, an array or a list: a copy of the caller's values.
struct Values : Object {
    Values(const Kind &kind, void *data, size_t count, int type) : Object(kind), data(data), count(count), type(type) {}
    ~Values() override { free(data); }

    void *const data;
    const size_t count;
    const int type;  // of a scalar
};

constexpr Kind kScalar{"scalar", kNnNullPointer, kNnParamInvalid};
constexpr Kind kInts{"int array", kNnNullPointer, kNnParamInvalid};
constexpr Kind kFloats{"float array", kNnNullPointer, kNnParamInvalid};
constexpr Kind kBools{"bool array", kNnNullPointer, kNnParamInvalid};
constexpr Kind kTensors{"tensor list", kNnNullPointer, kNnParamInvalid};
constexpr Kind kScalars{"scalar list", kNnNullPointer, kNnParamInvalid};

int set_shape(Shape &shape, const int64_t *dims, size_t rank) {
    if (rank && !dims) return fail(kNnNullPointer, "a shape of rank %zu is null", rank);
    if (rank > kMaxRank) return fail(kNnParamInvalid, "rank %zu is more than %zu", rank, kMaxRank);
    shape.rank = rank;
    if (rank) memcpy(shape.dims, dims, rank * sizeof *dims);
    return 0;
}

// With no strides given, the view is contiguous.
int set_shapes(Layout &layout, const int64_t *view, size_t rank, const int64_t *strides, const int64_t *storage,
               size_t storage_rank) {
    TRY(set_shape(layout.view, view, rank));
    TRY(set_shape(layout.storage, storage, storage_rank));
    if (strides) return set_shape(layout.strides, strides, rank);
    layout.strides.rank = rank;
    for (uint64_t axis = rank, stride = 1; axis-- > 0; stride *= view[axis]) layout.strides.dims[axis] = stride;
    return 0;
}

// The caller releases the copy with delete[].
int copy_shape(const void *handle, Shape Layout::*which, int64_t **values, uint64_t *count) {
    NEED(values);
    NEED(count);
    Tensor *tensor;
    TRY(get(handle, tensor));
    const Shape &shape = tensor->layout.*which;
    *count = shape.rank;
    *values = new int64_t[shape.rank];
    memcpy(*values, shape.dims, shape.rank * sizeof **values);
    return 0;
}

template <class Value, class Field>
int read_field(const void *handle, Field Layout::*field, Value *value) {
    NEED(value);
    Tensor *tensor;
    TRY(get(handle, tensor));
    *value = static_cast<Value>(tensor->layout.*field);
    return 0;
}

Handle create_values(const Kind &kind, const void *values, size_t count, size_t each, int type = -1) {
    if (count && !values) {
        fail(kNnNullPointer, "value is null");
        return nullptr;
    }
    void *data = count ? calloc(count, each) : nullptr;
    if (count && !data) {
        fail(kNnParamInvalid, "there is no room for %zu values", count);
        return nullptr;
    }
    if (count) memcpy(data, values, count * each);
    return (new Values(kind, data, count, type))->handle;
}

int get_values(const void *handle, const Kind &kind, Values *&values) {
    values = static_cast<Values *>(find_object(handle, kind));
    return values ? 0 : bad_handle(handle, kind);
}

int count_values(const void *handle, const Kind &kind, uint64_t *size) {
    NEED(size);
    Values *found;
    TRY(get_values(handle, kind, found));
    *size = found->count;
    return 0;
}

template <class Value>
int read_values(const void *handle, const Kind &kind, const Value **values, size_t *count) {
    NEED(values);
    TRY(count_values(handle, kind, count));
    *values = static_cast<const Value *>(static_cast<Values *>(find_object(handle, kind))->data);
    return 0;
}

int destroy_or_ignore_null(const void *handle, const Kind &kind) {
    Object *object = find_object(handle, kind);
    if (handle && !object) return bad_handle(handle, kind);
    delete object;
    return 0;
}

// A list takes its members with it.
int destroy_list(const void *handle, const Kind &kind, const Kind &member) {
    if (!handle) return 0;
    Values *list;
    TRY(get_values(handle, kind, list));
    int status = 0;
    for (size_t index = 0; index < list->count; ++index)
        if (int error = destroy_or_ignore_null(static_cast<Handle *>(list->data)[index], member)) status = error;
    delete list;
    return status;
}

}  // namespace

extern "C" {

int stubgen_fake_read_tensor(const aclTensor *tensor, stubgen_fake_tensor *view) {
    Call call("stubgen_fake_read_tensor");
    NEED(view);
    Tensor *found;
    TRY(get(tensor, found));
    const Layout &its = found->layout;
    *view = {its.data, its.type, its.format, type_size(its.type), its.view.rank, its.view.dims, its.strides.dims,
             its.offset};
    return 0;
}

int stubgen_fake_check_tensor_memory(const stubgen_fake_tensor *view) {
    Call call("stubgen_fake_check_tensor_memory");
    NEED(view);
    for (size_t axis = 0; axis < view->rank; ++axis)
        if (view->shape[axis] == 0) return 0;
    int64_t first = view->offset, last = view->offset;
    bool bad = false;
    for (size_t axis = 0; axis < view->rank && !bad; ++axis) {
        int64_t reach, &end = view->strides[axis] < 0 ? first : last;
        bad = view->shape[axis] < 0 || __builtin_mul_overflow(view->shape[axis] - 1, view->strides[axis], &reach) ||
              __builtin_add_overflow(end, reach, &end);
    }
    size_t size;
    if (bad || first < 0 || __builtin_mul_overflow(static_cast<uint64_t>(last) + 1, view->element_size, &size))
        return fail(kRtParamInvalid, "the tensor's shape, strides and offset lead outside its memory");
    Place place;
    return locate_on_device("the tensor", view->data, size, place);
}

int stubgen_fake_read_scalar(const aclScalar *scalar, const void **value, int *type) {
    Call call("stubgen_fake_read_scalar");
    NEED(value);
    NEED(type);
    Values *found;
    TRY(get_values(scalar, kScalar, found));
    *value = found->data;
    *type = found->type;
    return 0;
}

int stubgen_fake_read_ints(const aclIntArray *array, const int64_t **values, size_t *count) {
    Call call("stubgen_fake_read_ints");
    return read_values(array, kInts, values, count);
}

int stubgen_fake_read_floats(const aclFloatArray *array, const float **values, size_t *count) {
    Call call("stubgen_fake_read_floats");
    return read_values(array, kFloats, values, count);
}

int stubgen_fake_read_bools(const aclBoolArray *array, const uint8_t **values, size_t *count) {
    Call call("stubgen_fake_read_bools");
    return read_values(array, kBools, values, count);
}

int stubgen_fake_read_tensors(const aclTensorList *list, const aclTensor *const **values, size_t *count) {
    Call call("stubgen_fake_read_tensors");
    return read_values(list, kTensors, values, count);
}

int stubgen_fake_read_scalars(const aclScalarList *list, const aclScalar *const **values, size_t *count) {
    Call call("stubgen_fake_read_scalars");
    return read_values(list, kScalars, values, count);
}

#if STUBGEN_HAS_aclnnInit
aclnnStatus aclnnInit(const char *) { return 0; }
#endif

#if STUBGEN_HAS_aclnnFinalize
aclnnStatus aclnnFinalize() { return 0; }
#endif

#if STUBGEN_HAS_aclCreateTensor
aclTensor *aclCreateTensor(const int64_t *viewDims, uint64_t viewDimsNum, aclDataType dataType, const int64_t *stride,
                           int64_t offset, aclFormat format, const int64_t *storageDims, uint64_t storageDimsNum,
                           void *tensorData) {
    Call call("aclCreateTensor");
    Layout layout{tensorData, dataType, format, offset, {}, {}, {}};
    if (set_shapes(layout, viewDims, viewDimsNum, stride, storageDims, storageDimsNum)) return nullptr;
    return static_cast<aclTensor *>((new Tensor(layout))->handle);
}
#endif

#if STUBGEN_HAS_aclInitTensor
aclnnStatus aclInitTensor(aclTensor *tensor, const int64_t *viewDims, uint64_t viewDimsNum, aclDataType dataType,
                          const int64_t *stride, int64_t offset, aclFormat format, const int64_t *storageDims,
                          uint64_t storageDimsNum, void *tensorDataAddr) {
    Call call("aclInitTensor");
    Tensor *found;
    TRY(get(tensor, found));
    Layout layout{tensorDataAddr, dataType, format, offset, {}, {}, {}};
    TRY(set_shapes(layout, viewDims, viewDimsNum, stride, storageDims, storageDimsNum));
    found->layout = layout;
    return 0;
}
#endif

#if STUBGEN_HAS_aclDestroyTensor
aclnnStatus aclDestroyTensor(const aclTensor *tensor) {
    Call call("aclDestroyTensor");
    return destroy_or_ignore_null(tensor, Tensor::kKind);
}
#endif

#if STUBGEN_HAS_aclGetViewShape
aclnnStatus aclGetViewShape(const aclTensor *tensor, int64_t **viewDims, uint64_t *viewDimsNum) {
    Call call("aclGetViewShape");
    return copy_shape(tensor, &Layout::view, viewDims, viewDimsNum);
}
#endif

#if STUBGEN_HAS_aclGetViewStrides
aclnnStatus aclGetViewStrides(const aclTensor *tensor, int64_t **stridesValue, uint64_t *stridesNum) {
    Call call("aclGetViewStrides");
    return copy_shape(tensor, &Layout::strides, stridesValue, stridesNum);
}
#endif

#if STUBGEN_HAS_aclGetStorageShape
aclnnStatus aclGetStorageShape(const aclTensor *tensor, int64_t **storageDims, uint64_t *storageDimsNum) {
    Call call("aclGetStorageShape");
    return copy_shape(tensor, &Layout::storage, storageDims, storageDimsNum);
}
#endif

#if STUBGEN_HAS_aclGetViewOffset
aclnnStatus aclGetViewOffset(const aclTensor *tensor, int64_t *offset) {
    Call call("aclGetViewOffset");
    return read_field(tensor, &Layout::offset, offset);
}
#endif

#if STUBGEN_HAS_aclGetFormat
aclnnStatus aclGetFormat(const aclTensor *tensor, aclFormat *format) {
    Call call("aclGetFormat");
    return read_field(tensor, &Layout::format, format);
}
#endif

#if STUBGEN_HAS_aclGetDataType
aclnnStatus aclGetDataType(const aclTensor *tensor, aclDataType *dataType) {
    Call call("aclGetDataType");
    return read_field(tensor, &Layout::type, dataType);
}
#endif

#if STUBGEN_HAS_aclGetRawTensorAddr
aclnnStatus aclGetRawTensorAddr(const aclTensor *tensor, void **addr) {
    Call call("aclGetRawTensorAddr");
    return read_field(tensor, &Layout::data, addr);
}
#endif

#if STUBGEN_HAS_aclSetRawTensorAddr
aclnnStatus aclSetRawTensorAddr(aclTensor *tensor, void *addr) {
    Call call("aclSetRawTensorAddr");
    Tensor *found;
    TRY(get(tensor, found));
    found->layout.data = addr;
    return 0;
}
#endif

#if STUBGEN_HAS_aclCreateScalar
aclScalar *aclCreateScalar(void *value, aclDataType dataType) {
    Call call("aclCreateScalar");
    if (size_t size = type_size(dataType))
        return static_cast<aclScalar *>(create_values(kScalar, value, 1, size, dataType));
    fail(kNnParamInvalid, "a scalar cannot have type %d", dataType);
    return nullptr;
}
#endif

#if STUBGEN_HAS_aclDestroyScalar
aclnnStatus aclDestroyScalar(const aclScalar *scalar) {
    Call call("aclDestroyScalar");
    return destroy_or_ignore_null(scalar, kScalar);
}
#endif

#if STUBGEN_HAS_aclCreateIntArray
aclIntArray *aclCreateIntArray(const int64_t *value, uint64_t size) {
    Call call("aclCreateIntArray");
    return static_cast<aclIntArray *>(create_values(kInts, value, size, sizeof *value));
}
#endif

#if STUBGEN_HAS_aclGetIntArraySize
aclnnStatus aclGetIntArraySize(const aclIntArray *array, uint64_t *size) {
    Call call("aclGetIntArraySize");
    return count_values(array, kInts, size);
}
#endif

#if STUBGEN_HAS_aclDestroyIntArray
aclnnStatus aclDestroyIntArray(const aclIntArray *array) {
    Call call("aclDestroyIntArray");
    return destroy_or_ignore_null(array, kInts);
}
#endif

#if STUBGEN_HAS_aclCreateFloatArray
aclFloatArray *aclCreateFloatArray(const float *value, uint64_t size) {
    Call call("aclCreateFloatArray");
    return static_cast<aclFloatArray *>(create_values(kFloats, value, size, sizeof *value));
}
#endif

#if STUBGEN_HAS_aclGetFloatArraySize
aclnnStatus aclGetFloatArraySize(const aclFloatArray *array, uint64_t *size) {
    Call call("aclGetFloatArraySize");
    return count_values(array, kFloats, size);
}
#endif

#if STUBGEN_HAS_aclDestroyFloatArray
aclnnStatus aclDestroyFloatArray(const aclFloatArray *array) {
    Call call("aclDestroyFloatArray");
    return destroy_or_ignore_null(array, kFloats);
}
#endif

#if STUBGEN_HAS_aclCreateBoolArray
aclBoolArray *aclCreateBoolArray(const bool *value, uint64_t size) {
    Call call("aclCreateBoolArray");
    return static_cast<aclBoolArray *>(create_values(kBools, value, size, sizeof *value));
}
#endif

#if STUBGEN_HAS_aclGetBoolArraySize
aclnnStatus aclGetBoolArraySize(const aclBoolArray *array, uint64_t *size) {
    Call call("aclGetBoolArraySize");
    return count_values(array, kBools, size);
}
#endif

#if STUBGEN_HAS_aclDestroyBoolArray
aclnnStatus aclDestroyBoolArray(const aclBoolArray *array) {
    Call call("aclDestroyBoolArray");
    return destroy_or_ignore_null(array, kBools);
}
#endif

#if STUBGEN_HAS_aclCreateTensorList
aclTensorList *aclCreateTensorList(const aclTensor *const *value, uint64_t size) {
    Call call("aclCreateTensorList");
    return static_cast<aclTensorList *>(create_values(kTensors, value, size, sizeof *value));
}
#endif

#if STUBGEN_HAS_aclGetTensorListSize
aclnnStatus aclGetTensorListSize(const aclTensorList *list, uint64_t *size) {
    Call call("aclGetTensorListSize");
    return count_values(list, kTensors, size);
}
#endif

#if STUBGEN_HAS_aclDestroyTensorList
aclnnStatus aclDestroyTensorList(const aclTensorList *list) {
    Call call("aclDestroyTensorList");
    return destroy_list(list, kTensors, Tensor::kKind);
}
#endif

#if STUBGEN_HAS_aclCreateScalarList
aclScalarList *aclCreateScalarList(const aclScalar *const *value, uint64_t size) {
    Call call("aclCreateScalarList");
    return static_cast<aclScalarList *>(create_values(kScalars, value, size, sizeof *value));
}
#endif

#if STUBGEN_HAS_aclGetScalarListSize
aclnnStatus aclGetScalarListSize(const aclScalarList *list, uint64_t *size) {
    Call call("aclGetScalarListSize");
    return count_values(list, kScalars, size);
}
#endif

#if STUBGEN_HAS_aclDestroyScalarList
aclnnStatus aclDestroyScalarList(const aclScalarList *list) {
    Call call("aclDestroyScalarList");
    return destroy_list(list, kScalars, kScalar);
}
#endif

}  // extern "C"
}  // namespace stubgen_fake
