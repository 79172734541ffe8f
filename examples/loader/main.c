#include <acl/acl.h>
#include <stdio.h>
#include <string.h>
#include <stubgen/ascendcl_loader.h>

int main(void) {
    if (strcmp(stubgen_ascendcl_mode(), "stub") == 0) {
        printf("using the CPU: %s\n", stubgen_ascendcl_reason());
        return 0;
    }
    printf("using %s: aclInit returned %d\n", stubgen_ascendcl_reason(), aclInit(NULL));
    return aclFinalize();
}
