/* What the fake runtime's memory costs. Prints `name value` lines; each figure is the best of several rounds.
 * Build it with -O2 against a stubgen output folder and -lascendcl, and run it in fake mode. */
#include <acl/acl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MUST(call) ((call) == 0 ? (void)0 : exit(1))

enum { ROUNDS = 9, TURNS = 200000, BLOCK = 64, FEW = 10000, MANY = 1000000 };

static void *blocks[MANY];
static int live;
static char small[BLOCK];
static void *(*volatile plain_copy)(void *, const void *, size_t) = memcpy;

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static double least(double one, double other) { return one < other ? one : other; }

static void large_copy(void) {
    const size_t size = 256 << 20;
    char *source = malloc(size), *target = malloc(size);
    void *device;
    MUST(!source || !target || aclrtMalloc(&device, size, ACL_MEM_MALLOC_HUGE_FIRST));
    memset(source, 1, size);
    double plain = 1e9, fake = 1e9;
    for (int round = 0; round < ROUNDS; ++round) {
        double start = seconds();
        plain_copy(target, source, size);
        double middle = seconds();
        MUST(aclrtMemcpy(device, size, source, size, ACL_MEMCPY_HOST_TO_DEVICE));
        fake = least(fake, seconds() - middle);
        plain = least(plain, middle - start);
    }
    printf("memcpy_256mb_gb_per_s %.2f\n", size / plain / 1e9);
    printf("fake_copy_256mb_gb_per_s %.2f\n", size / fake / 1e9);
    printf("fake_copy_share_of_memcpy %.3f\n", plain / fake);
    MUST(aclrtFree(device));
    free(source);
    free(target);
}

static void malloc_and_free(void *unused) {
    MUST(aclrtMalloc(&unused, BLOCK, ACL_MEM_MALLOC_HUGE_FIRST) || aclrtFree(unused));
}

static void fake_copy(void *block) { MUST(aclrtMemcpy(block, BLOCK, small, BLOCK, ACL_MEMCPY_HOST_TO_DEVICE)); }

/* Shows what the caches alone do. The fake's device memory is host memory, so this is possible. */
static void direct_copy(void *block) { plain_copy(block, small, BLOCK); }

/* Visits `visited` blocks, spread evenly over the live ones, in a scattered order. */
static void measure(const char *name, void (*operation)(void *), int visited) {
    static void *order[TURNS];
    double best = 1e9;
    for (int round = 0; round < ROUNDS; ++round) {
        for (int turn = 0; turn < TURNS; ++turn) order[turn] = blocks[rand() % visited * (live / visited)];
        double start = seconds();
        for (int turn = 0; turn < TURNS; ++turn) operation(order[turn]);
        best = least(best, seconds() - start);
    }
    printf("%s_ns_with_%d_blocks %.1f\n", name, live, best / TURNS * 1e9);
}

static void small_operations(int count) {
    while (live < count) MUST(aclrtMalloc(&blocks[live++], BLOCK, ACL_MEM_MALLOC_HUGE_FIRST));
    measure("malloc_and_free", malloc_and_free, FEW);
    measure("copy_to_10000", fake_copy, FEW); /* the same working set at both sizes */
    measure("copy_to_any", fake_copy, live);  /* with a million, this one also leaves the processor's caches */
    measure("memcpy_to_any", direct_copy, live);
}

int main(void) {
    MUST(aclInit(NULL) || aclrtSetDevice(0));
    large_copy();
    small_operations(FEW);
    small_operations(MANY);
    while (live) MUST(aclrtFree(blocks[--live]));
    return aclrtResetDevice(0) || aclFinalize();
}
