/* The types of HCCL, the collective communication library.
 * Part of stubgen's CANN-compatible subset. */
#ifndef STUBGEN_HCCL_HCCL_TYPES_H
#define STUBGEN_HCCL_HCCL_TYPES_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    HCCL_SUCCESS, HCCL_E_PARA, HCCL_E_PTR, HCCL_E_MEMORY, HCCL_E_INTERNAL, HCCL_E_NOT_SUPPORT, HCCL_E_NOT_FOUND,
    HCCL_E_UNAVAIL, HCCL_E_SYSCALL, HCCL_E_TIMEOUT, HCCL_E_RUNTIME = 15, HCCL_E_DRV, HCCL_E_NETWORK = 19, HCCL_E_AGAIN
} HcclResult;

typedef enum { HCCL_REDUCE_SUM, HCCL_REDUCE_PROD, HCCL_REDUCE_MAX, HCCL_REDUCE_MIN } HcclReduceOp;

typedef enum {
    HCCL_DATA_TYPE_INT8 = 0, HCCL_DATA_TYPE_INT16 = 1, HCCL_DATA_TYPE_INT32 = 2, HCCL_DATA_TYPE_INT64 = 5,
    HCCL_DATA_TYPE_UINT8 = 7, HCCL_DATA_TYPE_UINT16 = 8, HCCL_DATA_TYPE_UINT32 = 9, HCCL_DATA_TYPE_UINT64 = 6,
    HCCL_DATA_TYPE_FP16 = 3, HCCL_DATA_TYPE_BFP16 = 11, HCCL_DATA_TYPE_FP32 = 4, HCCL_DATA_TYPE_FP64 = 10
} HcclDataType;

/* One rank's end of a group. */
typedef void *HcclComm;

/* One rank makes this and hands it to the others, so that they can find each other. */
enum { HCCL_ROOT_INFO_BYTES = 4108 };

typedef struct HcclRootInfoDef {
    char internal[HCCL_ROOT_INFO_BYTES];
} HcclRootInfo;

#ifdef __cplusplus
}
#endif

#endif
