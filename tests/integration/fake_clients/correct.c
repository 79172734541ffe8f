/* Correct programs. The runtime must have nothing to say about any of them. */
#include <pthread.h>
#include <stdatomic.h>

#include "client.h"

/* Queued work that leaves a letter in `order`. */
static char order[16];
static int released;

static int note(void *letter) {
    strcat(order, letter);
    return 0;
}

static int trap(void *unused) { return (void)unused, ACL_ERROR_RT_AICORE_EXCEPTION; }
static void release(void *unused) { (void)unused, ++released; }
static void queue(aclrtStream stream, char *letter) { MUST(stubgen_fake_launch(stream, note, letter, release)); }
static int ran(const char *letters) { return strcmp(order, letters) == 0; }

SCENARIO(round_trip) {
    start();
    char *one = device_block(16), *other = device_block(16), text[16];
    EXPECT((uintptr_t)one % 64 == 0 && one[15] == (char)0xa5);
    MUST(aclrtMemcpy(one, 16, "hello, device", 14, H2D));
    MUST(aclrtMemset(one + 5, 11, '!', 2));
    MUST(aclrtMemcpy(other + 2, 14, one, 14, D2D));
    MUST(aclrtMemcpy(text, 16, other + 2, 14, ACL_MEMCPY_DEFAULT));
    EXPECT(strcmp(text, "hello!!device") == 0);
    MUST(aclrtMemcpy(NULL, 0, NULL, 0, H2D));
    MUST(aclrtMemcpy2d(one + 8, 2, "ab.cd.ef.gh", 3, 2, 4, H2D));
    EXPECT(memcmp(one + 8, "abcdefgh", 8) == 0);
    MUST(stubgen_fake_check_device_memory(one + 1, 15));
    MUST(aclrtFree(one));
    MUST(aclrtFree(other));
    finish();
    EXPECT(aclGetRecentErrMsg() == NULL);
}

SCENARIO(blocks_never_overlap) {
    start();
    enum { kBlocks = 500 };
    char *blocks[kBlocks] = {0};
    size_t sizes[kBlocks], used = 0, free_bytes, total;
    for (int turn = 0; turn < 20000; ++turn) {
        int at = rand() % kBlocks;
        if (blocks[at]) {
            EXPECT(blocks[at][0] == (char)at && blocks[at][sizes[at] - 1] == (char)at);
            MUST(aclrtFree(blocks[at]));
            used -= sizes[at];
        }
        used += sizes[at] = 1 + rand() % (turn % 100 ? 300 : 300000);
        blocks[at] = device_block(sizes[at]);
        MUST(aclrtMemset(blocks[at], sizes[at], at, sizes[at]));
    }
    MUST(aclrtGetMemInfo(ACL_HBM_MEM, &free_bytes, &total));
    EXPECT(total - free_bytes == used);
    for (int at = 0; at < kBlocks; ++at) MUST(aclrtFree(blocks[at]));
    for (int turn = 0; turn < 4; ++turn) MUST(aclrtFree(device_block(100 << 20)));
    finish();
}

SCENARIO(init_can_repeat) {
    MUST(aclInit(""));
    EXPECT(aclInit(NULL) == ACL_ERROR_REPEAT_INITIALIZE);
    MUST(aclFinalize());
    start();
    MUST(aclrtSetDevice(0));
    MUST(aclrtResetDevice(0));
    MUST(aclrtFree(device_block(1))); /* one reference is left */
    finish();
}

SCENARIO(copies_wait_for_a_synchronize) {
    start();
    aclrtStream stream = new_stream();
    char *device = device_block(4), *in = host_block(4), *out = host_block(4);
    MUST(aclrtMemcpyAsync(device, 4, in, 4, H2D, stream));
    MUST(aclrtMemsetAsync(device, 4, 'x', 1, stream));
    MUST(aclrtMemcpy2dAsync(out, 2, device, 2, 2, 2, D2H, stream));
    strcpy(in, "abc"); /* the source is read late, too */
    EXPECT(out[0] == 0);
    MUST(aclrtSynchronizeStream(stream));
    EXPECT(strcmp(out, "xbc") == 0);

    char pageable[4] = "";
    MUST(aclrtMemsetAsync(device, 4, 'y', 1, stream));
    MUST(aclrtMemcpyAsync(pageable, 4, device, 4, D2H, stream));
    EXPECT(strcmp(pageable, "ybc") == 0);
    MUST(aclrtFree(device) || aclrtFreeHost(in) || aclrtFreeHost(out) || aclrtDestroyStream(stream));
    finish();
}

SCENARIO(a_wait_runs_only_what_it_needs) {
    start();
    aclrtStream producer = new_stream(), consumer = new_stream();
    aclrtEvent event = new_event();
    queue(producer, "a");
    MUST(aclrtRecordEvent(event, producer));
    MUST(aclrtStreamWaitEvent(consumer, event));
    queue(consumer, "b");
    queue(producer, "c");
    MUST(aclrtRecordEvent(event, producer)); /* does not move the wait above */
    queue(producer, "d");
    queue(NULL, "e");
    EXPECT(ran(""));
    MUST(aclrtSynchronizeStream(consumer));
    EXPECT(ran("ab"));
    MUST(aclrtSynchronizeEvent(event));
    EXPECT(ran("abc"));
    MUST(aclrtDestroyStream(producer));
    EXPECT(ran("abcd"));
    MUST(aclrtSynchronizeDevice());
    EXPECT(ran("abcde"));
    MUST(aclrtDestroyStreamForce(consumer));
    queue(NULL, "f");
    MUST(aclrtDestroyEvent(event));
    finish();
    EXPECT(ran("abcdef") && released == 6);
}

SCENARIO(polling_ends) {
    start();
    aclrtEvent begin = new_event(), end = new_event();
    aclrtEventRecordedStatus recorded;
    aclrtStreamStatus status;
    MUST(aclrtRecordEvent(begin, NULL));
    queue(NULL, "a");
    MUST(aclrtRecordEvent(end, NULL));
    queue(NULL, "b");
    MUST(aclrtQueryEventStatus(end, &recorded));
    EXPECT(recorded == ACL_EVENT_RECORDED_STATUS_NOT_READY && ran(""));
    MUST(aclrtQueryEventStatus(end, &recorded));
    EXPECT(recorded == ACL_EVENT_RECORDED_STATUS_COMPLETE && ran("a"));
    MUST(aclrtStreamQuery(NULL, &status));
    EXPECT(status == ACL_STREAM_STATUS_NOT_READY && ran("a"));
    MUST(aclrtStreamQuery(NULL, &status));
    EXPECT(status == ACL_STREAM_STATUS_COMPLETE && ran("ab"));

    float milliseconds = -1;
    MUST(aclrtEventElapsedTime(&milliseconds, begin, end));
    EXPECT(milliseconds >= 0);
    MUST(aclrtResetEvent(end, NULL) || aclrtSynchronizeStream(NULL) || aclrtQueryEventStatus(end, &recorded));
    EXPECT(recorded == ACL_EVENT_RECORDED_STATUS_NOT_READY);
    MUST(aclrtDestroyEvent(begin) || aclrtDestroyEvent(end));
    finish();
}

SCENARIO(failure_modes) {
    start();
    MUST(stubgen_fake_launch(NULL, trap, NULL, NULL));
    queue(NULL, "a");
    EXPECT(aclrtSynchronizeStream(NULL) == ACL_ERROR_RT_AICORE_EXCEPTION);
    MUST(aclrtSynchronizeStream(NULL));
    MUST(aclrtSetStreamFailureMode(NULL, ACL_STOP_ON_FAILURE));
    MUST(stubgen_fake_launch(NULL, trap, NULL, NULL));
    queue(NULL, "b");
    EXPECT(aclrtSynchronizeStream(NULL) == ACL_ERROR_RT_AICORE_EXCEPTION);
    EXPECT(aclrtSynchronizeDevice() == ACL_ERROR_RT_AICORE_EXCEPTION);
    EXPECT(ran("a") && released == 2);
    finish();
}

static atomic_int stop, callbacks;
static pthread_t reporter;

static void *process_reports(void *unused) {
    while (!stop) aclrtProcessReport(5);
    return unused;
}

static void callback(void *letter) {
    EXPECT(pthread_equal(pthread_self(), reporter));
    note(letter);
    ++callbacks;
}

SCENARIO(callbacks_run_on_their_thread) {
    start();
    aclrtStream stream = new_stream();
    EXPECT(aclrtProcessReport(1) == ACL_ERROR_RT_THREAD_SUBSCRIBE);
    MUST(pthread_create(&reporter, NULL, process_reports, NULL));
    MUST(aclrtSubscribeReport(reporter, stream));
    queue(stream, "a");
    MUST(aclrtLaunchCallback(callback, "b", ACL_CALLBACK_BLOCK, stream));
    queue(stream, "c");
    MUST(aclrtSynchronizeStream(stream));
    EXPECT(ran("abc"));
    MUST(aclrtLaunchCallback(callback, "d", ACL_CALLBACK_NO_BLOCK, stream));
    while (callbacks < 2) {} /* the reporter's wait is enough */
    EXPECT(ran("abcd"));
    stop = 1;
    MUST(pthread_join(reporter, NULL));
    MUST(aclrtUnSubscribeReport(reporter, stream) || aclrtDestroyStream(stream));
    finish();
}

static aclrtContext shared_context;
static aclrtStream shared_stream;
static int total;

static int add_one(void *unused) { return (void)unused, ++total, 0; }

static void *work(void *argument) {
    int32_t wanted = (intptr_t)argument % 2, device;
    EXPECT(aclrtGetDevice(&device) == ACL_ERROR_RT_CONTEXT_NULL);
    for (int turn = 0; turn < 200; ++turn) {
        aclrtContext context;
        MUST(aclrtCreateContext(&context, wanted));
        aclrtStream stream = new_stream();
        aclrtEvent event = new_event();
        char *block = device_block(8), *host = host_block(8);
        MUST(aclrtMemsetAsync(block, 8, turn, 8, stream));
        MUST(aclrtMemcpyAsync(host, 8, block, 8, D2H, stream));
        MUST(aclrtRecordEvent(event, stream));
        MUST(aclrtGetDevice(&device));
        EXPECT(device == wanted);

        MUST(aclrtSetCurrentContext(shared_context));
        MUST(aclrtStreamWaitEvent(shared_stream, event));
        MUST(stubgen_fake_launch(shared_stream, add_one, NULL, NULL));
        MUST(turn % 2 ? aclrtSynchronizeStream(shared_stream) : aclrtSynchronizeDevice());
        EXPECT(host[7] == (char)turn);

        MUST(aclrtSetCurrentContext(context));
        MUST(aclrtFree(block) || aclrtFreeHost(host) || aclrtDestroyEvent(event) || aclrtDestroyStream(stream));
        MUST(aclrtDestroyContext(context));
    }
    return NULL;
}

SCENARIO(threads) {
    start();
    MUST(aclrtGetCurrentContext(&shared_context));
    shared_stream = new_stream();
    pthread_t workers[4];
    for (intptr_t index = 0; index < 4; ++index) MUST(pthread_create(&workers[index], NULL, work, (void *)index));
    for (int index = 0; index < 4; ++index) MUST(pthread_join(workers[index], NULL));
    EXPECT(total == 800);
    MUST(aclrtDestroyStream(shared_stream));
    finish();
}

SCENARIO(peers) {
    start();
    char *here = device_block(1);
    MUST(aclrtMemset(here, 1, 7, 1) || aclrtDeviceEnablePeerAccess(1, 0) || aclrtSetDevice(1));
    char *there = device_block(1);
    MUST(aclrtMemcpy(there, 1, here, 1, D2D));
    EXPECT(*there == 7);
    MUST(aclrtFree(here) || aclrtFree(there) || aclrtResetDevice(1));
    finish();
}

static void finish_at_exit(void) {
    MUST(aclrtFree(device_block(1)));
    finish();
}

SCENARIO(calls_from_exit_handlers) {
    atexit(finish_at_exit);
    start();
}
