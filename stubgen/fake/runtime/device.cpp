// The imitated machine: its settings, init and finalize, devices and contexts.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "runtime.h"

#if __has_include(<acl/acl.h>)
#include <acl/acl.h>
#endif

namespace stubgen_fake {
namespace {

struct Family {
    const char *name;
    int architecture;
};
constexpr Family kFamilies[] = {STUBGEN_SOCS};

// Cube and vector cores, in the order of aclrtDevResLimitType. These are an Ascend910B4's.
constexpr uint32_t kCores[] = {20, 40};

struct Device {
    Context *default_context;  // kept across resets, since other threads may still have it as their current one
    uint64_t references;       // calls of aclrtSetDevice that no reset has undone
    uint64_t open_contexts;
    uint64_t peers;            // a bit for each device that this one may reach
    uint32_t cores_withheld[2];
};

Device devices[kMaxDevices];
int device_count;
char soc[64];
const Family *family;  // set once the settings are read and found good
uint64_t init_count;
bool finalized;
thread_local Handle current;

const char *setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

// The longest match wins: Ascend910B4 is an ascend910b, not an ascend910.
const Family *family_of(const char *name) {
    const Family *best = nullptr;
    for (const Family &one : kFamilies)
        if (strncasecmp(name, one.name, strlen(one.name)) == 0 && (!best || strlen(one.name) > strlen(best->name)))
            best = &one;
    return best;
}

int read_settings() {
    if (family) return 0;
    const char *count = setting("STUBGEN_DEVICES", "1");
    if (count[strspn(count, "0123456789")] || strlen(count) > 9 || atoi(count) > kMaxDevices)
        return fail(kInvalidParam, "STUBGEN_DEVICES=%s is not a number from 0 to %d", count, kMaxDevices);
    device_count = atoi(count);

    const char *name = setting("STUBGEN_SOC", STUBGEN_DEFAULT_SOC);
    if (strlen(name) < sizeof soc && (family = family_of(name))) {
        strcpy(soc, name);
        return 0;
    }
    char known[400] = "";
    for (const Family &one : kFamilies)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", *known ? ", " : "", one.name);
    return fail(kInvalidParam, "STUBGEN_SOC=%.80s is not a SoC name such as %s; the families are %s", name,
                STUBGEN_DEFAULT_SOC, known);
}

int check_device(int32_t device) {
    TRY(read_settings());
    if (device >= 0 && device < device_count) return 0;
    return fail(kRtInvalidDevice, "there is no device %d: STUBGEN_DEVICES is %d", device, device_count);
}

void open_context(Context &context) {
    auto *stream = new Stream(context, 0, 0);
    stream->implicit = true;
    context.default_stream = stream->handle;
    ++devices[context.device].open_contexts;
}

// Finishes the context's work. A device's memory goes with its last context.
int close_context(Handle handle) {
    TRY(close_streams(handle));
    Context *context = find<Context>(handle);
    if (!context || !context->default_stream) return 0;  // another thread closed it meanwhile
    context->default_stream = nullptr;
    Device &device = devices[context->device];
    if (--device.open_contexts == 0) {
        revoke_memory(context->device);
        device.peers = 0;
    }
    if (!context->implicit) delete context;
    else if (device.references) open_context(*context);  // another thread set the device meanwhile
    return 0;
}

int reset_device(int32_t id, bool force) {
    TRY(check_device(id));
    Device &device = devices[id];
    if (!device.references) return fail(kRtContextRelease, "device %d is not set, or is already reset", id);
    device.references = force ? 0 : device.references - 1;
    return device.references ? 0 : close_context(device.default_context->handle);
}

int finalize() {
    if (finalized) return fail(kRepeatFinalize, "ACL is already finalized");
    finalized = true;
    init_count = 0;
    list_leaked_memory();
    list_leaked_objects();
    list_leaked_work();
    return 0;
}

int set_peer_access(int32_t peer, bool enabled) {
    Context *context;
    TRY(current_context(context));
    TRY(check_device(peer));
    if (peer == context->device) return fail(kInvalidParam, "device %d cannot be its own peer", peer);
    uint64_t &peers = devices[context->device].peers, bit = uint64_t{1} << peer;
    peers = enabled ? peers | bit : peers & ~bit;
    return 0;
}

int check_core_type(int32_t device, unsigned type) {
    TRY(check_device(device));
    return type < 2 ? 0 : fail(kRtParamInvalid, "%u is not a resource type", type);
}

int get_core_limit(int32_t device, unsigned type, uint32_t *value) {
    NEED(value);
    TRY(check_core_type(device, type));
    *value = kCores[type] - devices[device].cores_withheld[type];
    return 0;
}

}  // namespace

int current_context(Context *&context) {
    context = find<Context>(current);
    if (context && context->default_stream) return 0;
    if (context) return fail(kRtContextNull, "this thread has no context: device %d was reset", context->device);
    if (current) return fail(kRtContextNull, "this thread has no context: %p was destroyed", current);
    return fail(kRtContextNull, "this thread has no context: call aclrtSetDevice or aclrtSetCurrentContext first");
}

int need_context() {
    Context *context;
    return current_context(context);
}

bool can_copy_between(int device, int other) {
    if (device == other || strcmp(family->name, "ascend910_93") == 0) return true;  // that family needs no enabling
    return (devices[device].peers >> other | devices[other].peers >> device) & 1;
}

extern "C" {

int stubgen_fake_architecture() {
    Call call("stubgen_fake_architecture");
    return read_settings() ? 0 : family->architecture;
}

const char *stubgen_fake_soc_family(int architecture, size_t index) {
    for (const Family &one : kFamilies)
        if (one.architecture == architecture && index-- == 0) return one.name;
    return nullptr;
}

#if STUBGEN_HAS_aclInit
aclError aclInit(const char *configPath) {
    Call call("aclInit");
    TRY(read_settings());
    if (init_count) {
        ++init_count;
        return kRepeatInitialize;  // callers are told that they may ignore it, so it gets no line
    }
    if (configPath && *configPath && access(configPath, R_OK) != 0)
        return fail(kInvalidFile, "cannot read %s: %s", configPath, strerror(errno));
    init_count = 1;
    finalized = false;
    return 0;
}
#endif

#if STUBGEN_HAS_aclFinalize
aclError aclFinalize() {
    Call call("aclFinalize");
    return finalize();
}
#endif

#if STUBGEN_HAS_aclFinalizeReference
aclError aclFinalizeReference(uint64_t *refCount) {
    Call call("aclFinalizeReference");
    if (init_count) --init_count;
    if (refCount) *refCount = init_count;
    return init_count ? 0 : finalize();
}
#endif

#if STUBGEN_HAS_aclrtGetVersion && defined(ACL_MAJOR_VERSION)
aclError aclrtGetVersion(int32_t *majorVersion, int32_t *minorVersion, int32_t *patchVersion) {
    Call call("aclrtGetVersion");
    NEED(majorVersion);
    NEED(minorVersion);
    NEED(patchVersion);
    *majorVersion = ACL_MAJOR_VERSION;
    *minorVersion = ACL_MINOR_VERSION;
    *patchVersion = ACL_PATCH_VERSION;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtGetSocName
const char *aclrtGetSocName() {
    Call call("aclrtGetSocName");
    return read_settings() ? nullptr : soc;
}
#endif

#if STUBGEN_HAS_aclrtGetRunMode
aclError aclrtGetRunMode(aclrtRunMode *runMode) {
    Call call("aclrtGetRunMode");
    NEED(runMode);
    *runMode = ACL_HOST;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtGetDeviceCount
aclError aclrtGetDeviceCount(uint32_t *count) {
    Call call("aclrtGetDeviceCount");
    NEED(count);
    *count = 0;
    TRY(read_settings());
    *count = device_count;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtSetDevice
aclError aclrtSetDevice(int32_t deviceId) {
    Call call("aclrtSetDevice");
    TRY(check_device(deviceId));
    Context *&context = devices[deviceId].default_context;
    if (!context) {
        context = new Context(deviceId);
        context->implicit = true;
    }
    if (!context->default_stream) open_context(*context);
    ++devices[deviceId].references;
    current = context->handle;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtGetDevice
aclError aclrtGetDevice(int32_t *deviceId) {
    Call call("aclrtGetDevice");
    NEED(deviceId);
    Context *context = find<Context>(current);
    if (!context || !context->default_stream) return kRtContextNull;  // an answer, not a misuse: it gets no line
    *deviceId = context->device;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtResetDevice
aclError aclrtResetDevice(int32_t deviceId) {
    Call call("aclrtResetDevice");
    return reset_device(deviceId, false);
}
#endif

#if STUBGEN_HAS_aclrtResetDeviceForce
aclError aclrtResetDeviceForce(int32_t deviceId) {
    Call call("aclrtResetDeviceForce");
    return reset_device(deviceId, true);
}
#endif

#if STUBGEN_HAS_aclrtDeviceCanAccessPeer
aclError aclrtDeviceCanAccessPeer(int32_t *canAccessPeer, int32_t deviceId, int32_t peerDeviceId) {
    Call call("aclrtDeviceCanAccessPeer");
    NEED(canAccessPeer);
    TRY(check_device(deviceId));
    TRY(check_device(peerDeviceId));
    if (deviceId == peerDeviceId) return fail(kInvalidParam, "device %d cannot be its own peer", deviceId);
    *canAccessPeer = 1;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtDeviceEnablePeerAccess
aclError aclrtDeviceEnablePeerAccess(int32_t peerDeviceId, uint32_t flags) {
    Call call("aclrtDeviceEnablePeerAccess");
    return flags ? fail(kUnsupported, "flags must be 0") : set_peer_access(peerDeviceId, true);
}
#endif

#if STUBGEN_HAS_aclrtDeviceDisablePeerAccess
aclError aclrtDeviceDisablePeerAccess(int32_t peerDeviceId) {
    Call call("aclrtDeviceDisablePeerAccess");
    return set_peer_access(peerDeviceId, false);
}
#endif

#if STUBGEN_HAS_aclrtGetDeviceResLimit
aclError aclrtGetDeviceResLimit(int32_t deviceId, aclrtDevResLimitType type, uint32_t *value) {
    Call call("aclrtGetDeviceResLimit");
    return get_core_limit(deviceId, type, value);
}
#endif

#if STUBGEN_HAS_aclrtGetResInCurrentThread
aclError aclrtGetResInCurrentThread(aclrtDevResLimitType type, uint32_t *value) {
    Call call("aclrtGetResInCurrentThread");
    Context *context;
    TRY(current_context(context));
    return get_core_limit(context->device, type, value);
}
#endif

#if STUBGEN_HAS_aclrtSetDeviceResLimit
aclError aclrtSetDeviceResLimit(int32_t deviceId, aclrtDevResLimitType type, uint32_t value) {
    Call call("aclrtSetDeviceResLimit");
    TRY(check_core_type(deviceId, type));
    if (value > kCores[type]) return fail(kRtParamInvalid, "the device has only %u such cores", kCores[type]);
    devices[deviceId].cores_withheld[type] = kCores[type] - value;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtResetDeviceResLimit
aclError aclrtResetDeviceResLimit(int32_t deviceId) {
    Call call("aclrtResetDeviceResLimit");
    TRY(check_device(deviceId));
    for (uint32_t &withheld : devices[deviceId].cores_withheld) withheld = 0;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtCreateContext
aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId) {
    Call call("aclrtCreateContext");
    NEED(context);
    TRY(check_device(deviceId));
    auto *made = new Context(deviceId);
    open_context(*made);
    *context = current = made->handle;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtDestroyContext
aclError aclrtDestroyContext(aclrtContext context) {
    Call call("aclrtDestroyContext");
    Context *found;
    TRY(get(context, found));
    if (found->implicit) return fail(kRtContextNull, "a default context is released by aclrtResetDevice");
    return close_context(context);
}
#endif

#if STUBGEN_HAS_aclrtSetCurrentContext
aclError aclrtSetCurrentContext(aclrtContext context) {
    Call call("aclrtSetCurrentContext");
    Context *found;
    TRY(get(context, found));
    if (!found->default_stream) return fail(kRtContextNull, "the context's device %d was reset", found->device);
    current = context;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtGetCurrentContext
aclError aclrtGetCurrentContext(aclrtContext *context) {
    Call call("aclrtGetCurrentContext");
    NEED(context);
    Context *found = find<Context>(current);
    if (!found || !found->default_stream) return kRtContextNull;  // an answer, not a misuse: it gets no line
    *context = current;
    return 0;
}
#endif

#if STUBGEN_HAS_aclrtCtxGetCurrentDefaultStream
aclError aclrtCtxGetCurrentDefaultStream(aclrtStream *stream) {
    Call call("aclrtCtxGetCurrentDefaultStream");
    NEED(stream);
    Context *context;
    TRY(current_context(context));
    *stream = context->default_stream;
    return 0;
}
#endif

}  // extern "C"
}  // namespace stubgen_fake
