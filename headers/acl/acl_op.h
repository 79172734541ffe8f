/* Running one precompiled operator by name.
 * Part of stubgen's CANN-compatible subset. */
#ifndef STUBGEN_ACL_ACL_OP_H
#define STUBGEN_ACL_ACL_OP_H

#include "acl_rt.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum aclEngineType { ACL_ENGINE_SYS, ACL_ENGINE_AICORE, ACL_ENGINE_VECTOR } aclopEngineType;

/* An operator's attributes, by name. */
typedef struct aclopAttr aclopAttr;

aclopAttr *aclopCreateAttr(void);
aclError aclopSetAttrBool(aclopAttr *attr, const char *attrName, uint8_t attrValue);
aclError aclopSetAttrInt(aclopAttr *attr, const char *attrName, int64_t attrValue);
aclError aclopSetAttrFloat(aclopAttr *attr, const char *attrName, float attrValue);
aclError aclopSetAttrString(aclopAttr *attr, const char *attrName, const char *attrValue);
aclError aclopSetAttrListInt(aclopAttr *attr, const char *attrName, int numValues, const int64_t *values);
void aclopDestroyAttr(const aclopAttr *attr);

aclError aclopSetModelDir(const char *modelDir);
aclError aclopExecuteV2(const char *opType,
                        int numInputs, aclTensorDesc *inputDesc[], aclDataBuffer *inputs[],
                        int numOutputs, aclTensorDesc *outputDesc[], aclDataBuffer *outputs[],
                        aclopAttr *attr, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
