/* Starting and stopping the aclnn operator library.
 * Part of stubgen's CANN-compatible subset. */
#ifndef STUBGEN_ACLNN_ACLNN_BASE_H
#define STUBGEN_ACLNN_ACLNN_BASE_H

#include "acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

aclnnStatus aclnnInit(const char *configPath);
aclnnStatus aclnnFinalize(void);

#ifdef __cplusplus
}
#endif

#endif
