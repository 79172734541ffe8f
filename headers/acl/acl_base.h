/* ACL's status codes and element types, data buffers and tensor descriptors.
 * Part of stubgen's CANN-compatible subset. */
#ifndef STUBGEN_ACL_ACL_BASE_H
#define STUBGEN_ACL_ACL_BASE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Status codes. The first digit tells whose fault it is: 1 the caller's, 2 a resource's, 5 the library's. */

typedef int aclError;

static const int ACL_SUCCESS = 0;
static const int ACL_ERROR_NONE = 0;
static const int ACL_ERROR_INVALID_PARAM = 100000;
static const int ACL_ERROR_UNINITIALIZE = 100001;
static const int ACL_ERROR_REPEAT_INITIALIZE = 100002;
static const int ACL_ERROR_INVALID_FILE = 100003;
static const int ACL_ERROR_PARSE_FILE = 100006;
static const int ACL_ERROR_INVALID_MODEL_ID = 100011;
static const int ACL_ERROR_OP_NOT_FOUND = 100024;
static const int ACL_ERROR_UNSUPPORTED_DATA_TYPE = 100026;
static const int ACL_ERROR_REPEAT_FINALIZE = 100037;
static const int ACL_ERROR_COMPILING_STUB_MODE = 100039;
static const int ACL_ERROR_BAD_ALLOC = 200000;
static const int ACL_ERROR_API_NOT_SUPPORT = 200001;
static const int ACL_ERROR_INVALID_DEVICE = 200002;
static const int ACL_ERROR_FEATURE_UNSUPPORTED = 200006;
static const int ACL_ERROR_STORAGE_OVER_LIMIT = 300000;
static const int ACL_ERROR_INTERNAL_ERROR = 500000;
static const int ACL_ERROR_FAILURE = 500001;
static const int ACL_ERROR_GE_FAILURE = 500002;
static const int ACL_ERROR_RT_FAILURE = 500003;
static const int ACL_ERROR_DRV_FAILURE = 500004;

/* These come up from the runtime layer, through the same aclError. */
#define ACL_RT_SUCCESS 0
#define ACL_ERROR_RT_PARAM_INVALID 107000
#define ACL_ERROR_RT_INVALID_DEVICEID 107001
#define ACL_ERROR_RT_CONTEXT_NULL 107002
#define ACL_ERROR_RT_STREAM_CONTEXT 107003
#define ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID 107006
#define ACL_ERROR_RT_EVENT_TIMESTAMP_REVERSAL 107007
#define ACL_ERROR_RT_STREAM_SUBSCRIBE 107011
#define ACL_ERROR_RT_THREAD_SUBSCRIBE 107012
#define ACL_ERROR_RT_STREAM_NO_CB_REG 107015
#define ACL_ERROR_RT_INVALID_MEMORY_TYPE 107016
#define ACL_ERROR_RT_INVALID_HANDLE 107017
#define ACL_ERROR_RT_WAIT_TIMEOUT 107019
#define ACL_ERROR_RT_FEATURE_NOT_SUPPORT 207000
#define ACL_ERROR_RT_MEMORY_ALLOCATION 207001
#define ACL_ERROR_RT_MEMORY_FREE 207002
#define ACL_ERROR_RT_NO_DEVICE 207004
#define ACL_ERROR_RT_INTERNAL_ERROR 507000
#define ACL_ERROR_RT_STREAM_NOT_COMPLETE 507004
#define ACL_ERROR_RT_EVENT_NOT_COMPLETE 507006
#define ACL_ERROR_RT_CONTEXT_RELEASE_ERROR 507007
#define ACL_ERROR_RT_REPORT_TIMEOUT 507012
#define ACL_ERROR_RT_SYS_DMA 507013
#define ACL_ERROR_RT_AICORE_EXCEPTION 507015
#define ACL_ERROR_RT_STREAM_SYNC_TIMEOUT 507046
#define ACL_ERROR_RT_EVENT_SYNC_TIMEOUT 507047
#define ACL_ERROR_RT_DRV_INTERNAL_ERROR 507899

/* Handles */

typedef void *aclrtContext;
typedef void *aclrtStream;
typedef void *aclrtEvent;

/* Elements and layouts */

typedef enum {
    ACL_DT_UNDEFINED = -1,
    ACL_BOOL = 12, ACL_STRING = 13,
    ACL_INT4 = 29, ACL_INT8 = 2, ACL_INT16 = 6, ACL_INT32 = 3, ACL_INT64 = 9,
    ACL_UINT1 = 30, ACL_UINT8 = 4, ACL_UINT16 = 7, ACL_UINT32 = 8, ACL_UINT64 = 10,
    ACL_FLOAT16 = 1, ACL_BF16 = 27, ACL_FLOAT = 0, ACL_DOUBLE = 11,
    ACL_COMPLEX32 = 33, ACL_COMPLEX64 = 16, ACL_COMPLEX128 = 17
} aclDataType;

typedef enum {
    ACL_FORMAT_UNDEFINED = -1,
    ACL_FORMAT_ND = 2, ACL_FORMAT_NC = 35, ACL_FORMAT_NCL = 47,
    ACL_FORMAT_NCHW = 0, ACL_FORMAT_NHWC = 1, ACL_FORMAT_HWCN = 16, ACL_FORMAT_NCDHW = 30, ACL_FORMAT_NDHWC = 27,
    ACL_FORMAT_NC1HWC0 = 3, ACL_FORMAT_NC1HWC0_C04 = 12, ACL_FORMAT_NDC1HWC0 = 32,
    ACL_FORMAT_FRACTAL_Z = 4, ACL_FORMAT_FRACTAL_NZ = 29, ACL_FRACTAL_Z_3D = 33
} aclFormat;

size_t aclDataTypeSize(aclDataType dataType);

/* The bits of an IEEE 754 half. */
typedef uint16_t aclFloat16;

aclFloat16 aclFloatToFloat16(float value);
float aclFloat16ToFloat(aclFloat16 value);

/* A data buffer is an address and a size. It does not own the memory. */

typedef struct aclDataBuffer aclDataBuffer;

aclDataBuffer *aclCreateDataBuffer(void *data, size_t size);
aclError aclUpdateDataBuffer(aclDataBuffer *dataBuffer, void *data, size_t size);
void *aclGetDataBufferAddr(const aclDataBuffer *dataBuffer);
size_t aclGetDataBufferSizeV2(const aclDataBuffer *dataBuffer);
aclError aclDestroyDataBuffer(const aclDataBuffer *dataBuffer);

/* A tensor descriptor is a type, a shape and a layout, with no data. */

typedef struct aclTensorDesc aclTensorDesc;

aclTensorDesc *aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t *dims, aclFormat format);
aclDataType aclGetTensorDescType(const aclTensorDesc *desc);
aclFormat aclGetTensorDescFormat(const aclTensorDesc *desc);
size_t aclGetTensorDescNumDims(const aclTensorDesc *desc);
aclError aclGetTensorDescDimV2(const aclTensorDesc *desc, size_t index, int64_t *dimSize);
size_t aclGetTensorDescElementCount(const aclTensorDesc *desc);
size_t aclGetTensorDescSize(const aclTensorDesc *desc);
const char *aclGetTensorDescName(aclTensorDesc *desc);
void aclSetTensorDescName(aclTensorDesc *desc, const char *name);
void aclDestroyTensorDesc(const aclTensorDesc *desc);

/* The chip's name, such as "Ascend910B4", or null. */
const char *aclrtGetSocName(void);

/* Writing to CANN's log */

typedef enum { ACL_DEBUG, ACL_INFO, ACL_WARNING, ACL_ERROR } aclLogLevel;

void aclAppLog(aclLogLevel logLevel, const char *func, const char *file, uint32_t line, const char *fmt, ...);

#define ACL_APP_LOG(level, ...) aclAppLog(level, __func__, __FILE__, __LINE__, __VA_ARGS__)

#ifdef __cplusplus
}
#endif

#endif
