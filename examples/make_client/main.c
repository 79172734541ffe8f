#include <acl/acl.h>
#include <stdio.h>

int main(void) {
    aclError status = aclInit(NULL);
    printf("aclInit returned %d\n", status);
    if (status != ACL_SUCCESS)
        return 1;
    uint32_t devices = 0;
    aclrtGetDeviceCount(&devices);
    printf("%u device(s)\n", devices);
    return aclFinalize();
}
