// Device memory and pinned host memory.
//
// Blocks come from slabs that are cut into equal slots, so the block around any address is found by arithmetic, at a
// cost that does not grow with the number of blocks. Slabs are never unmapped, so a stale pointer is known for what it
// is and cannot be mistaken for the program's own memory.
#include <string.h>
#include <sys/mman.h>

#include <map>

#include "runtime.h"

// Present when the program runs under AddressSanitizer, which then sees the ends of blocks and freed ones.
extern "C" __attribute__((weak)) void __asan_poison_memory_region(const volatile void *, size_t);
extern "C" __attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *, size_t);

namespace stubgen_fake {
namespace {

constexpr size_t kCapacity = size_t{32} << 30;  // of each device, and of pinned memory
constexpr size_t kSlabSize = size_t{64} << 20;
constexpr int kSmallestShift = 6;  // CANN aligns blocks to 64 bytes
constexpr size_t kGap = 32;        // at least this much is left between blocks
constexpr size_t kResting = 256;   // so many freed slots of a size wait before one is used again; fewer if large
constexpr size_t kFilled = 64 << 10;  // of a new block; the rest is left untouched, and so costs nothing
constexpr int kFiller = 0xa5;

struct Block {
    uint64_t allocation;  // counts from 1; 0 in a slot that was never used
    uint64_t size : 48;
    int64_t device : 8;
    uint64_t live : 1;
    char *next_free;
};

struct Slab {
    char *start;
    size_t size;
    int shift;  // a slot is 1 << shift bytes
    Block *blocks;
};

// The slots of one size.
struct Pool {
    char *fresh, *fresh_end;
    char *oldest_free, *newest_free;
    size_t free_count;
};

struct Slot {
    char *start = nullptr;
    size_t size = 0;
    Block *block = nullptr;  // null if the address is in no slab
};

struct Usage {
    size_t bytes;
    uint64_t revoked;  // allocations up to this one went with a reset
};

Pool pools[64];
Usage usages[kMaxDevices + 1];
uint64_t allocations, last_listed;

Usage &usage(int device) { return usages[device - kPinned]; }
bool revoked(const Block &block) { return block.allocation <= usage(block.device).revoked; }

// By the address of their end.
std::map<uintptr_t, Slab> &slabs() {
    static auto *table = new std::map<uintptr_t, Slab>;
    return *table;
}

Slot slot_at(const void *pointer) {
    auto address = reinterpret_cast<uintptr_t>(pointer);
    auto found = slabs().upper_bound(address);
    if (found == slabs().end() || found->first - address > found->second.size) return {};
    const Slab &slab = found->second;
    size_t index = (static_cast<const char *>(pointer) - slab.start) >> slab.shift;
    return {slab.start + (index << slab.shift), size_t{1} << slab.shift, &slab.blocks[index]};
}

// Pages cost nothing until they are touched.
char *map_pages(size_t size) {
    void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? nullptr : static_cast<char *>(pages);
}

bool add_slab(int shift) {
    size_t size = size_t{1} << shift > kSlabSize ? size_t{1} << shift : kSlabSize;
    char *start = map_pages(size + (size >> shift) * sizeof(Block));
    if (!start) return false;
    slabs()[reinterpret_cast<uintptr_t>(start) + size] = {start, size, shift, reinterpret_cast<Block *>(start + size)};
    pools[shift].fresh = start;
    pools[shift].fresh_end = start + size;
    return true;
}

Slot take_slot(size_t size) {
    int shift = kSmallestShift;
    while (size_t{1} << shift < size + kGap) ++shift;
    Pool &pool = pools[shift];
    bool rested = pool.free_count > kResting || pool.free_count > (kSlabSize >> shift) + 1;
    if (!rested && (pool.fresh != pool.fresh_end || add_slab(shift))) {
        Slot slot = slot_at(pool.fresh);
        pool.fresh += slot.size;
        return slot;
    }
    if (!pool.free_count) return {};
    Slot slot = slot_at(pool.oldest_free);
    pool.oldest_free = slot.block->next_free;
    --pool.free_count;
    return slot;
}

void return_slot(const Slot &slot) {
    Pool &pool = pools[__builtin_ctzll(slot.size)];
    (pool.free_count++ ? slot_at(pool.newest_free).block->next_free : pool.oldest_free) = slot.start;
    pool.newest_free = slot.start;
    if (slot.size > kFilled) madvise(slot.start, slot.size, MADV_DONTNEED);
}

int allocate(void **pointer, size_t size, bool on_device) {
    NEED(pointer);
    if (!size) return fail(kInvalidParam, "the size is 0");
    Context *context;
    TRY(current_context(context));
    const int device = on_device ? context->device : kPinned;
    const size_t left = kCapacity - usage(device).bytes;
    if (size > left) return fail(kRtOutOfMemory, "%zu bytes are wanted, and %zu are free", size, left);
    Slot slot = take_slot(size);
    if (!slot.block) return fail(kRtOutOfMemory, "this machine cannot map %zu bytes", size);

    *slot.block = {++allocations, size, device, true, nullptr};
    usage(device).bytes += size;
    if (__asan_poison_memory_region) {
        __asan_poison_memory_region(slot.start + size, kGap);
        __asan_unpoison_memory_region(slot.start, size);
    }
    // Zeros, or an earlier block's contents, could pass for a result.
    *pointer = memset(slot.start, kFiller, size < kFilled ? size : kFilled);
    return 0;
}

int release(void *pointer, bool on_device) {
    NEED(pointer);
    Slot slot = slot_at(pointer);
    if (!slot.block || !slot.block->allocation)
        return fail(kRtParamInvalid, "%p did not come from %s", pointer, on_device ? "aclrtMalloc" : "aclrtMallocHost");
    Block &block = *slot.block;
    if (pointer != slot.start) return fail(kRtParamInvalid, "%p is not the start of block %p", pointer, slot.start);
    if (!block.live) return fail(kRtParamInvalid, "%p was already freed", pointer);
    if (on_device != (block.device != kPinned))
        return fail(kRtParamInvalid, "%p is %s", pointer,
                    on_device ? "host memory: use aclrtFreeHost" : "device memory: use aclrtFree");

    block.live = false;
    if (!revoked(block)) usage(block.device).bytes -= block.size;
    if (__asan_poison_memory_region) __asan_poison_memory_region(slot.start, block.size);
    return_slot(slot);
    return 0;
}

}  // namespace

int locate(const char *role, const void *address, size_t size, Place &place) {
    place = {};
    Slot slot = slot_at(address);
    if (!slot.block) return 0;
    const Block &block = *slot.block;
    const size_t offset = static_cast<const char *>(address) - slot.start, length = block.size;
    if (!block.allocation) return fail(kRtParamInvalid, "%s %p is outside every block", role, address);
    if (!block.live) return fail(kRtParamInvalid, "%s %p was freed", role, address);
    if (revoked(block)) return fail(kRtParamInvalid, "%s %p was lost when its device was reset", role, address);
    if (offset > length || size > length - offset)
        return fail(kRtParamInvalid, "%s runs past the end of block %p: %zu bytes at offset %zu, in a block of %zu",
                    role, slot.start, size, offset, length);
    place = {static_cast<int>(block.device), block.allocation};
    return 0;
}

int locate_on_device(const char *role, const void *address, size_t size, Place &place) {
    TRY(locate(role, address, size, place));
    return place.device >= 0 ? 0 : fail(kRtParamInvalid, "%s %p is not device memory", role, address);
}

int check_not_freed(const char *function, const void *address, Place place) {
    if (place.device == kPageable) return 0;
    const Block &block = *slot_at(address).block;
    if (block.live && block.allocation == place.allocation && !revoked(block)) return 0;
    return fail(kRtDma, "%p was freed before a queued %s had used it: synchronize first", address, function);
}

void revoke_memory(int device) { usage(device) = {0, allocations}; }

void list_leaked_memory() {
    size_t count = 0, unlisted_bytes = 0;
    for (const auto &[end, slab] : slabs()) {
        for (size_t index = 0; index < slab.size >> slab.shift && slab.blocks[index].allocation; ++index) {
            const Block &block = slab.blocks[index];
            if (!block.live || block.allocation <= last_listed) continue;
            const size_t size = block.size, number = block.allocation;
            if (++count > kLeaksListed) unlisted_bytes += size;
            else say("leak: %zu bytes of %s memory at %p (allocation %zu) were never freed", size,
                     block.device == kPinned ? "host" : "device", slab.start + (index << slab.shift), number);
        }
    }
    if (count > kLeaksListed)
        say("leak: and %zu more blocks, of %zu bytes in all", count - kLeaksListed, unlisted_bytes);
    last_listed = allocations;
}

extern "C" {

int stubgen_fake_check_device_memory(const void *address, size_t size) {
    Call call("stubgen_fake_check_device_memory");
    Place place;
    return locate_on_device("the range", address, size, place);
}

#if STUBGEN_HAS_aclrtMalloc
aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy) {
    Call call("aclrtMalloc");
    return allocate(devPtr, size, true);
}
#endif

#if STUBGEN_HAS_aclrtMallocAlign32
aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy) {
    Call call("aclrtMallocAlign32");
    return allocate(devPtr, size > kCapacity ? size : (size + 31) / 32 * 32, true);
}
#endif

#if STUBGEN_HAS_aclrtMallocCached
aclError aclrtMallocCached(void **devPtr, size_t size, aclrtMemMallocPolicy) {
    Call call("aclrtMallocCached");
    return allocate(devPtr, size, true);
}
#endif

#if STUBGEN_HAS_aclrtMallocWithCfg
aclError aclrtMallocWithCfg(void **devPtr, size_t size, aclrtMemMallocPolicy, aclrtMallocConfig *cfg) {
    Call call("aclrtMallocWithCfg");
    for (size_t index = 0; cfg && cfg->attrs && index < cfg->numAttrs; ++index)
        if (cfg->attrs[index].attr > ACL_RT_MEM_ATTR_MODULE_ID)
            return fail(kRtNotSupported, "attribute %d is not imitated", cfg->attrs[index].attr);
    return allocate(devPtr, size, true);
}
#endif

#if STUBGEN_HAS_aclrtMallocHost
aclError aclrtMallocHost(void **hostPtr, size_t size) {
    Call call("aclrtMallocHost");
    return allocate(hostPtr, size, false);
}
#endif

#if STUBGEN_HAS_aclrtFree
aclError aclrtFree(void *devPtr) {
    Call call("aclrtFree");
    return release(devPtr, true);
}
#endif

#if STUBGEN_HAS_aclrtFreeHost
aclError aclrtFreeHost(void *hostPtr) {
    Call call("aclrtFreeHost");
    return release(hostPtr, false);
}
#endif

#if STUBGEN_HAS_aclrtFreeWithDevSync
aclError aclrtFreeWithDevSync(void *devPtr) {
    Call call("aclrtFreeWithDevSync");
    TRY(synchronize_device(-1));
    return release(devPtr, true);
}
#endif

#if STUBGEN_HAS_aclrtFreeHostWithDevSync
aclError aclrtFreeHostWithDevSync(void *hostPtr) {
    Call call("aclrtFreeHostWithDevSync");
    TRY(synchronize_device(-1));
    return release(hostPtr, false);
}
#endif

#if STUBGEN_HAS_aclrtGetMemInfo
aclError aclrtGetMemInfo(aclrtMemAttr, size_t *free, size_t *total) {
    Call call("aclrtGetMemInfo");
    NEED(free);
    NEED(total);
    Context *context;
    TRY(current_context(context));
    *free = kCapacity - usage(context->device).bytes;
    *total = kCapacity;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtPointerGetAttributes
aclError aclrtPointerGetAttributes(const void *ptr, aclrtPtrAttributes *attributes) {
    Call call("aclrtPointerGetAttributes");
    NEED(ptr);
    NEED(attributes);
    Place place;
    TRY(locate("the pointer", ptr, 1, place));
    *attributes = {};
    attributes->pageSize = 4096;
    attributes->location.id = place.device >= 0 ? place.device : 0;
    attributes->location.type = place.device >= 0 ? ACL_MEM_LOCATION_TYPE_DEVICE : ACL_MEM_LOCATION_TYPE_HOST;
#if __has_include(<acl/acl_base_rt.h>)  // the generation that has ACL_MEM_LOCATION_TYPE_UNREGISTERED
    if (place.device == kPageable) attributes->location.type = static_cast<aclrtMemLocationType>(2);
#endif
    return 0;
}
#endif

}  // extern "C"
}  // namespace stubgen_fake
