/* One mistake a scenario. Each prints the code that it got, and the runtime's message. */
#include <aclnn/acl_meta.h>
#include <pthread.h>

#include "client.h"

static char *device, *host, plain[64];
static void *pointer;
static float milliseconds;
static aclrtStream stream;
static aclrtEvent event;
static const int64_t shape[] = {4, 4};

static void show(int code) {
    printf("%d\n%s\n", code, aclGetRecentErrMsg());
    EXPECT(aclGetRecentErrMsg() == NULL);
}

#define MISUSE(name, preparation, call) \
    SCENARIO(name) {                    \
        start();                        \
        device = device_block(64);      \
        host = host_block(64);          \
        stream = new_stream();          \
        event = new_event();            \
        preparation;                    \
        show(call);                     \
    }

static void nothing(void *unused) { (void)unused; }
static int wait_for_itself(void *own) { return aclrtSynchronizeStream(own); }

static aclTensor *new_tensor(int64_t offset) {
    return aclCreateTensor(shape, 2, ACL_FLOAT, NULL, offset, ACL_FORMAT_ND, shape, 2, device);
}

static int check_tensor(aclTensor *tensor) {
    stubgen_fake_tensor view;
    MUST(stubgen_fake_read_tensor(tensor, &view));
    return stubgen_fake_check_tensor_memory(&view);
}

MISUSE(write_past_end, , aclrtMemcpy(device + 1, 64, plain, 64, H2D))
MISUSE(read_past_end, , aclrtMemcpyAsync(host, 64, device + 60, 5, D2H, stream))
MISUSE(pinned_past_end, , aclrtMemcpy(host + 64, 64, device, 1, D2H))
MISUSE(fill_past_end, , aclrtMemset(device, 65, 0, 65))
MISUSE(rows_past_end, , aclrtMemcpy2d(device, 32, plain, 8, 8, 3, H2D))
MISUSE(rows_overflow, , aclrtMemcpy2d(device, SIZE_MAX / 2 + 1, plain, 8, 8, 3, H2D))
MISUSE(row_wider_than_pitch, , aclrtMemcpy2d(device, 4, plain, 8, 8, 2, H2D))
MISUSE(count_over_room, , aclrtMemcpy(device, 8, plain, 9, H2D))
MISUSE(wrong_direction, , aclrtMemcpy(plain, 64, device, 64, H2D))
MISUSE(host_taken_for_device, , aclrtMemcpyAsync(device, 64, host, 64, D2D, stream))
MISUSE(queued_host_copy, , aclrtMemcpyAsync(host, 64, plain, 64, ACL_MEMCPY_HOST_TO_HOST, stream))
MISUSE(no_peer_access, MUST(aclrtSetDevice(1)), aclrtMemcpy(device_block(8), 8, device, 8, D2D))
MISUSE(fill_pageable, , aclrtMemset(plain, 64, 0, 64))
MISUSE(null_source, , aclrtMemcpy(device, 64, NULL, 64, H2D))

MISUSE(double_free, MUST(aclrtFree(device)); device_block(64), aclrtFree(device))
MISUSE(free_inside, , aclrtFree(device + 8))
MISUSE(free_foreign, , aclrtFree(plain))
MISUSE(free_host_as_device, , aclrtFree(host))
MISUSE(free_device_as_host, , aclrtFreeHost(device))
MISUSE(use_after_free, MUST(aclrtFree(device)), aclrtMemcpy(plain, 64, device, 64, D2H))
MISUSE(use_after_reset, MUST(aclrtResetDevice(0) || aclrtSetDevice(0)), aclrtMemset(device, 1, 0, 1))
MISUSE(free_before_synchronize, MUST(aclrtMemcpyAsync(device, 64, host, 64, H2D, stream) || aclrtFreeHost(host)),
       aclrtSynchronizeStream(stream))
MISUSE(empty_block, , aclrtMalloc(&pointer, 0, ACL_MEM_MALLOC_HUGE_FIRST))
MISUSE(out_of_memory, , aclrtMallocAlign32(&pointer, SIZE_MAX, ACL_MEM_MALLOC_HUGE_FIRST))

MISUSE(destroyed_stream, MUST(aclrtDestroyStream(stream)); new_stream(), aclrtSynchronizeStream(stream))
MISUSE(destroyed_event, MUST(aclrtDestroyEvent(event)), aclrtRecordEvent(event, stream))
MISUSE(swapped_handles, , aclrtStreamWaitEvent(event, stream))
MISUSE(invented_handle, , aclrtDestroyStream(plain))
MISUSE(stream_of_another_context, MUST(aclrtSetDevice(1)), aclrtRecordEvent(event, stream))
MISUSE(destroyed_context, MUST(aclrtCreateContext(&pointer, 0) || aclrtDestroyContext(pointer)),
       aclrtSetCurrentContext(pointer))
MISUSE(default_context_destroyed, MUST(aclrtGetCurrentContext(&pointer)), aclrtDestroyContext(pointer))
MISUSE(call_after_reset, MUST(aclrtResetDevice(0)), aclrtCreateStream(&stream))
MISUSE(reset_twice, MUST(aclrtResetDeviceForce(0)), aclrtResetDeviceForce(0))
MISUSE(no_such_device, , aclrtSetDevice(2))

MISUSE(time_before_synchronize, MUST(aclrtRecordEvent(event, stream)),
       aclrtEventElapsedTime(&milliseconds, event, event))
MISUSE(wait_without_sync_flag, MUST(aclrtCreateEventExWithFlag(&event, ACL_EVENT_TIME_LINE)),
       aclrtStreamWaitEvent(stream, event))
MISUSE(callback_without_thread, , aclrtLaunchCallback(nothing, NULL, ACL_CALLBACK_BLOCK, stream))
MISUSE(callback_never_served,
       MUST(aclrtSubscribeReport(pthread_self(), stream) ||
            aclrtLaunchCallback(nothing, NULL, ACL_CALLBACK_BLOCK, stream)),
       aclrtSynchronizeStreamWithTimeout(stream, 1))
MISUSE(wait_inside_callback, MUST(stubgen_fake_launch(stream, wait_for_itself, stream, NULL)),
       aclrtSynchronizeStream(stream))

MISUSE(destroyed_buffer, pointer = aclCreateDataBuffer(device, 64); MUST(aclDestroyDataBuffer(pointer)),
       aclDestroyDataBuffer(pointer))
MISUSE(tensor_destroyed_with_its_list,
       const aclTensor *tensor = new_tensor(0); MUST(aclDestroyTensorList(aclCreateTensorList(&tensor, 1))),
       aclDestroyTensor(tensor))
MISUSE(tensor_past_end, , check_tensor(new_tensor(1)))
MISUSE(host_given_to_an_override, , stubgen_fake_check_device_memory(host, 1))
MISUSE(override_refuses, , stubgen_fake_fail("aclnnCast", 161002, "type %d\nis odd", 7))

SCENARIO(no_context) {
    MUST(aclInit(NULL));
    show(aclrtMalloc(&pointer, 8, ACL_MEM_MALLOC_HUGE_FIRST));
}

SCENARIO(finalize_twice) {
    MUST(aclInit(NULL) || aclFinalize());
    show(aclFinalize());
}

SCENARIO(absent_configuration) { show(aclInit("absent.json")); }

/* These are for tests that look at more than a code. */

SCENARIO(leaks) {
    start();
    host_block(5);
    MUST(aclrtFree(device_block(6)));
    for (int index = 0; index < 11; ++index) device = device_block(7);
    new_tensor(0);
    new_stream();
    MUST(aclrtResetDevice(0) || aclrtSetDevice(1));
    MUST(aclrtRecordEvent(new_event(), NULL));
    MUST(aclFinalize());
    MUST(aclInit(NULL) || aclrtResetDevice(1) || aclFinalize()); /* nothing is listed twice */
}

static int print_run(void *name) { return printf("run %s\n", (char *)name) < 0; }
static void print_release(void *name) { printf("release %s\n", (char *)name); }

SCENARIO(dropped_work) {
    start();
    stream = new_stream();
    MUST(stubgen_fake_launch(stream, print_run, "dropped", print_release));
    MUST(aclrtDestroyStreamForce(stream));
    EXPECT(stubgen_fake_launch(stream, print_run, "refused", print_release) == ACL_ERROR_RT_INVALID_HANDLE);
}

SCENARIO(machine) {
    uint32_t devices;
    int code = aclInit(NULL);
    if (code) return show(code);
    MUST(aclrtGetDeviceCount(&devices));
    int architecture = stubgen_fake_architecture();
    printf("%u %s %d", devices, aclrtGetSocName(), architecture);
    for (size_t index = 0; stubgen_fake_soc_family(architecture, index); ++index)
        printf(" %s", stubgen_fake_soc_family(architecture, index));
    puts("");
}

SCENARIO(own_write_past_end) {
    start();
    host_block(13)[13] = 1;
}
