/* The driver's calls for finding devices.
 * Part of stubgen's CANN-compatible subset. */
#ifndef STUBGEN_ASCEND_HAL_H
#define STUBGEN_ASCEND_HAL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tagDrvError {
    DRV_ERROR_NONE, DRV_ERROR_NO_DEVICE, DRV_ERROR_INVALID_DEVICE, DRV_ERROR_INVALID_VALUE, DRV_ERROR_INVALID_HANDLE,
    DRV_ERROR_OUT_OF_MEMORY = 6, DRV_ERROR_INNER_ERR, DRV_ERROR_PARA_ERROR, DRV_ERROR_UNINIT,
    DRV_ERROR_NOT_SUPPORT = 0xfffe
} drvError_t;

drvError_t halGetAPIVersion(int *halAPIVersion);
drvError_t drvGetPlatformInfo(uint32_t *info);

drvError_t drvGetDevNum(uint32_t *num_dev);
drvError_t drvGetDevIDs(uint32_t *devices, uint32_t len);
drvError_t drvDeviceGetPhyIdByIndex(uint32_t devIndex, uint32_t *phyId);
drvError_t halGetDeviceInfo(uint32_t devId, int32_t moduleType, int32_t infoType, int64_t *value);

#ifdef __cplusplus
}
#endif

#endif
