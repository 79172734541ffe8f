/* Starting and stopping ACL. Includes the runtime, operator and model calls.
 * Part of stubgen's CANN-compatible subset. */
#ifndef STUBGEN_ACL_ACL_H
#define STUBGEN_ACL_ACL_H

#include "acl_mdl.h"
#include "acl_op.h"
#include "acl_rt.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ACL_MAJOR_VERSION 1
#define ACL_MINOR_VERSION 13
#define ACL_PATCH_VERSION 0

/* configPath names a JSON file, or is null. */
aclError aclInit(const char *configPath);
aclError aclFinalize(void);
aclError aclrtGetVersion(int32_t *majorVersion, int32_t *minorVersion, int32_t *patchVersion);

/* Why this thread's last call failed, or null. Reading it clears it. */
const char *aclGetRecentErrMsg(void);

#ifdef __cplusplus
}
#endif

#endif
