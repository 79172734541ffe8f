/* What the clients share. A client holds several scenarios, and runs the one that its argument names. */
#include <acl/acl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <stubgen_fake.h>

#define EXPECT(condition) \
    ((condition) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))
#define MUST(call) EXPECT((call) == 0)

#define SCENARIO(name)                                                          \
    static void name(void);                                                     \
    __attribute__((constructor)) static void offer_##name(void) {               \
        names[count] = #name;                                                   \
        scenarios[count++] = name;                                              \
    }                                                                           \
    static void name(void)

static const char *names[100];
static void (*scenarios[100])(void);
static int count;

int main(int argc, char **argv) {
    for (int index = 0; argc == 2 && index < count; ++index) {
        if (strcmp(argv[1], names[index]) == 0) {
            scenarios[index]();
            puts("done");
            return 0;
        }
    }
    return 2;
}

static inline void start(void) {
    MUST(aclInit(NULL));
    MUST(aclrtSetDevice(0));
}

static inline void finish(void) {
    MUST(aclrtResetDevice(0));
    MUST(aclFinalize());
}

static inline char *device_block(size_t size) {
    void *block;
    MUST(aclrtMalloc(&block, size, ACL_MEM_MALLOC_HUGE_FIRST));
    return (char *)block;
}

static inline char *host_block(size_t size) {
    void *block;
    MUST(aclrtMallocHost(&block, size));
    return (char *)memset(block, 0, size);
}

static inline aclrtStream new_stream(void) {
    aclrtStream stream;
    MUST(aclrtCreateStream(&stream));
    return stream;
}

static inline aclrtEvent new_event(void) {
    aclrtEvent event;
    MUST(aclrtCreateEvent(&event));
    return event;
}

#define H2D ACL_MEMCPY_HOST_TO_DEVICE
#define D2H ACL_MEMCPY_DEVICE_TO_HOST
#define D2D ACL_MEMCPY_DEVICE_TO_DEVICE
