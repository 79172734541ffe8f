/* Compiling one operator at run time.
 * Part of stubgen's CANN-compatible subset. */
#ifndef STUBGEN_ACL_ACL_OP_COMPILER_H
#define STUBGEN_ACL_ACL_OP_COMPILER_H

#include "acl_op.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum aclCompileType { ACL_COMPILE_SYS, ACL_COMPILE_UNREGISTERED } aclopCompileType;

typedef enum {
    ACL_PRECISION_MODE, ACL_AICORE_NUM, ACL_AUTO_TUNE_MODE, ACL_OP_SELECT_IMPL_MODE, ACL_OPTYPELIST_FOR_IMPLMODE,
    ACL_OP_DEBUG_LEVEL, ACL_DEBUG_DIR, ACL_OP_COMPILER_CACHE_MODE, ACL_OP_COMPILER_CACHE_DIR,
    ACL_OP_PERFORMANCE_MODE, ACL_OP_JIT_COMPILE, ACL_OP_DETERMINISTIC
} aclCompileOpt;

aclError aclSetCompileopt(aclCompileOpt opt, const char *value);

aclError aclopCompile(const char *opType,
                      int numInputs, const aclTensorDesc *const inputDesc[],
                      int numOutputs, const aclTensorDesc *const outputDesc[],
                      const aclopAttr *attr, aclopEngineType engineType, aclopCompileType compileFlag,
                      const char *opPath);

aclError aclopCompileAndExecute(const char *opType,
                                int numInputs, const aclTensorDesc *const inputDesc[],
                                const aclDataBuffer *const inputs[],
                                int numOutputs, const aclTensorDesc *const outputDesc[],
                                aclDataBuffer *const outputs[],
                                const aclopAttr *attr, aclopEngineType engineType, aclopCompileType compileFlag,
                                const char *opPath, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
