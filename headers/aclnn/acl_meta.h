/* The arguments of aclnn operators: tensors, scalars, arrays and lists.
 * Part of stubgen's CANN-compatible subset. */
#ifndef STUBGEN_ACLNN_ACL_META_H
#define STUBGEN_ACLNN_ACL_META_H

#include <stdbool.h>
#include "acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t aclnnStatus;

static const aclnnStatus OK = 0;

/* What an operator's GetWorkspaceSize call prepares, and its second call uses up. */
typedef struct aclOpExecutor aclOpExecutor;

/* A tensor is a view of device memory that it does not own. Strides and the offset count elements. */

typedef struct aclTensor aclTensor;

aclTensor *aclCreateTensor(const int64_t *viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t *stride, int64_t offset, aclFormat format,
                           const int64_t *storageDims, uint64_t storageDimsNum, void *tensorData);
aclnnStatus aclGetDataType(const aclTensor *tensor, aclDataType *dataType);
aclnnStatus aclGetFormat(const aclTensor *tensor, aclFormat *format);
aclnnStatus aclGetViewOffset(const aclTensor *tensor, int64_t *offset);
aclnnStatus aclGetRawTensorAddr(const aclTensor *tensor, void **addr);
aclnnStatus aclSetRawTensorAddr(aclTensor *tensor, void *addr);
aclnnStatus aclDestroyTensor(const aclTensor *tensor);

/* Each of these three gives a new array, which the caller releases with delete[]. */
aclnnStatus aclGetViewShape(const aclTensor *tensor, int64_t **viewDims, uint64_t *viewDimsNum);
aclnnStatus aclGetViewStrides(const aclTensor *tensor, int64_t **stridesValue, uint64_t *stridesNum);
aclnnStatus aclGetStorageShape(const aclTensor *tensor, int64_t **storageDims, uint64_t *storageDimsNum);

/* Scalars and arrays keep a copy of their values. */

typedef struct aclScalar aclScalar;
typedef struct aclIntArray aclIntArray;
typedef struct aclFloatArray aclFloatArray;
typedef struct aclBoolArray aclBoolArray;

aclScalar *aclCreateScalar(void *value, aclDataType dataType);
aclnnStatus aclDestroyScalar(const aclScalar *scalar);

aclIntArray *aclCreateIntArray(const int64_t *value, uint64_t size);
aclnnStatus aclGetIntArraySize(const aclIntArray *array, uint64_t *size);
aclnnStatus aclDestroyIntArray(const aclIntArray *array);

aclFloatArray *aclCreateFloatArray(const float *value, uint64_t size);
aclnnStatus aclGetFloatArraySize(const aclFloatArray *array, uint64_t *size);
aclnnStatus aclDestroyFloatArray(const aclFloatArray *array);

aclBoolArray *aclCreateBoolArray(const bool *value, uint64_t size);
aclnnStatus aclGetBoolArraySize(const aclBoolArray *array, uint64_t *size);
aclnnStatus aclDestroyBoolArray(const aclBoolArray *array);

/* A list owns its members: destroying it destroys them. */

typedef struct aclTensorList aclTensorList;
typedef struct aclScalarList aclScalarList;

aclTensorList *aclCreateTensorList(const aclTensor *const *value, uint64_t size);
aclnnStatus aclGetTensorListSize(const aclTensorList *tensorList, uint64_t *size);
aclnnStatus aclDestroyTensorList(const aclTensorList *array);

aclScalarList *aclCreateScalarList(const aclScalar *const *value, uint64_t size);
aclnnStatus aclGetScalarListSize(const aclScalarList *scalarList, uint64_t *size);
aclnnStatus aclDestroyScalarList(const aclScalarList *array);

#ifdef __cplusplus
}
#endif

#endif
