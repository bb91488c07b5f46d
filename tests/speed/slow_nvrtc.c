// Follows the mock NVRTC, whose nvrtcCreateProgram it wraps.
#undef nvrtcCreateProgram
#include <stdatomic.h>
#include <unistd.h>

static atomic_int busy;

// The real one's destructors free what a compile is using.
static void end(void) { if (busy) abort(); }
__attribute__((constructor)) static void begin(void) { atexit(end); }

int nvrtcCreateProgram(char **program, const char *source) {
    const char *rejected = getenv("MOCK_REJECT_ENTRY"), *started = getenv("MOCK_STARTED");
    busy++;
    for (const char *at = source; (at = strstr(at, "__global__")); at++) fputs("mock: entry point\n", stderr);
    if (started) fclose(fopen(started, "w"));
    usleep(300000);
    busy--;
    if (rejected && strstr(source, rejected)) return 6;
    return create(program, source);
}
