/* Correct programs that use calls of CANN 9 which the bundled headers lack. */
#include <pthread.h>

#include "client.h"

static void increment(void *number) { ++*(int *)number; }

SCENARIO(values_order_streams) {
    start();
    enum { kWaiters = 20 };
    aclrtStream writer = new_stream(), waiters[kWaiters];
    char *value = device_block(8);
    int woken = 0;
    for (int index = 0; index < kWaiters; ++index) {
        waiters[index] = new_stream();
        MUST(aclrtValueWait(value, 1, ACL_STREAM_WAIT_VALUE_EQ, waiters[index]));
        MUST(aclrtLaunchHostFunc(waiters[index], increment, &woken));
    }
    aclrtStreamStatus status;
    MUST(aclrtStreamQuery(waiters[0], &status) || aclrtStreamQuery(waiters[0], &status));
    EXPECT(status == ACL_STREAM_STATUS_NOT_READY);
    MUST(aclrtValueWrite(value, 1, 0, writer) || aclrtSynchronizeStream(waiters[0]));
    EXPECT(woken == 1);
    MUST(aclrtFreeWithDevSync(value));
    EXPECT(woken == kWaiters);
    for (int index = 0; index < kWaiters; ++index) MUST(aclrtDestroyStream(waiters[index]));
    MUST(aclrtDestroyStream(writer));
    finish();
}

static void *write_value(void *value) {
    MUST(aclrtSetDevice(0) || aclrtMemset(value, 8, 0, 8) || aclrtResetDevice(0));
    return NULL;
}

SCENARIO(another_thread_ends_a_wait) {
    start();
    char *value = device_block(8);
    pthread_t thread;
    MUST(aclrtValueWait(value, 0, ACL_STREAM_WAIT_VALUE_EQ, NULL));
    MUST(pthread_create(&thread, NULL, write_value, value));
    MUST(aclrtSynchronizeStream(NULL));
    EXPECT(*value == 0);
    MUST(pthread_join(thread, NULL) || aclrtFree(value));
    finish();
}

SCENARIO(queries) {
    start();
    uint32_t number = 3;
    aclrtStream stream;
    aclrtStreamConfigHandle *config = aclrtCreateStreamConfigHandle();
    MUST(aclrtSetStreamConfigOpt(config, ACL_RT_STREAM_PRIORITY, &number, sizeof number));
    MUST(aclrtCreateStreamV2(&stream, config) || aclrtDestroyStreamConfigHandle(config));
    number = 0;
    MUST(aclrtStreamGetPriority(stream, &number) || aclrtDestroyStream(stream));
    EXPECT(number == 3);

    MUST(aclrtSetDeviceResLimit(0, ACL_RT_DEV_RES_VECTOR_CORE, 8));
    MUST(aclrtGetResInCurrentThread(ACL_RT_DEV_RES_VECTOR_CORE, &number));
    EXPECT(number == 8);

    aclrtPtrAttributes attributes;
    char *block = device_block(8);
    MUST(aclrtPointerGetAttributes(block + 7, &attributes) || aclrtFree(block));
    EXPECT(attributes.location.type == ACL_MEM_LOCATION_TYPE_DEVICE);
    MUST(aclrtPointerGetAttributes(&number, &attributes));
    EXPECT(attributes.location.type == ACL_MEM_LOCATION_TYPE_UNREGISTERED);

    uint64_t references;
    EXPECT(aclInit(NULL) == ACL_ERROR_REPEAT_INITIALIZE);
    MUST(aclFinalizeReference(&references));
    EXPECT(references == 1);
    finish();
}
