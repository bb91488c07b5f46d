// Runs its arguments without compute-sanitizer, which preloads itself into each child of the tests.
// It crashes on the mock driver, and takes the place of a test's own NVTX tool. Linked statically,
// this program loads none of that.
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int count, char **arguments) {
    const char *tool = getenv("NVTX_TOOL"), *preloads = getenv("LD_PRELOAD") ?: "";
    tool ? setenv("NVTX_INJECTION64_PATH", tool, 1) : unsetenv("NVTX_INJECTION64_PATH");
    unsetenv("CUDA_INJECTION64_PATH");
    // A test preloads one library at most, and that comes first.
    char *first = strndup(preloads, strcspn(preloads, ":"));
    strstr(first, "lacking.so") ? setenv("LD_PRELOAD", first, 1) : unsetenv("LD_PRELOAD");
    execv(arguments[1], arguments + 1);
    return 127;
}
