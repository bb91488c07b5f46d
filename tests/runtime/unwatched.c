// Runs its arguments without a tool, such as compute-sanitizer, that follows the test's children.
// That tool crashes on the mock driver, and takes the place of a test's own NVTX tool.
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

extern char **environ;

int main(int count, char **arguments) {
    const char *tool = getenv("NVTX_TOOL");
    tool ? setenv("NVTX_INJECTION64_PATH", tool, 1) : unsetenv("NVTX_INJECTION64_PATH");
    unsetenv("CUDA_INJECTION64_PATH");
    // The tool has replaced the C library's `execve`.
    syscall(SYS_execve, arguments[1], arguments + 1, environ);
    return 127;
}
