// A driver with two GPUs in host memory. It runs no code, and takes every kernel to be `fill`.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int setting(const char *name, int otherwise) {
    const char *value = getenv(name);
    return value ? atoi(value) : otherwise;
}

static _Thread_local void *current;
static int crashed;
static uint64_t launches, timer = 1700000000000000000;

// What a call that needs a live context returns.
static int status(void) { return current ? crashed : 201; }

int cuInit(void) { return setting("MOCK_INIT", 0); }
int cuDriverGetVersion(int *version) { *version = setting("MOCK_VERSION", 13000); return 0; }
int cuGetErrorString(int code, const char **text) { *text = "the mock's error"; return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name) { strcpy(name, "Mock GPU"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes) { *bytes = 1 << 30; return 0; }

int cuDeviceGetAttribute(int *value, int attribute) {
    int sm = setting("MOCK_SM", 90);
    *value = attribute == 75 ? sm / 10 : attribute == 76 ? sm % 10 : attribute == 97 ? 100000 : 2048;
    return 0;
}

int cuDevicePrimaryCtxRetain(intptr_t *context, int device) { *context = 1 + device; return 0; }
int cuCtxGetCurrent(void **context) { *context = current; return 0; }
int cuCtxSetCurrent(void *context) { current = context; return 0; }

int cuMemGetInfo_v2(size_t *available, size_t *total) { *available = *total = 1 << 30; return status(); }
int cuMemAlloc_v2(void **address, size_t bytes) { return bytes <= 1 << 30 && (*address = malloc(bytes)) ? status() : 2; }
int cuMemFree_v2(void *address) { free(address); return status(); }
int cuMemHostAlloc(void **pointer, size_t bytes) { return cuMemAlloc_v2(pointer, bytes); }
int cuMemHostGetDevicePointer_v2(void **address, void *pointer) { *address = pointer; return status(); }
int cuMemsetD8Async(void *to, char value, size_t bytes) { memset(to, value, bytes); return status(); }
int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t bytes) { memcpy(to, from, bytes); return status(); }
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t bytes) { memcpy(to, from, bytes); return status(); }

struct side { size_t x, y; int kind; char *host, *device; void *array; size_t pitch; };
struct copy { struct side from, to; size_t width, height; };

int cuMemcpy2DAsync_v2(const struct copy *c) {
    for (size_t y = 0; y < c->height; y++)
        memcpy(c->to.host + y * c->to.pitch + c->to.x, c->from.device + y * c->from.pitch + c->from.x, c->width);
    return status();
}

int cuModuleLoadData(void **module, const char *code) { fprintf(stderr, "mock: got %s\n", code); return status(); }
int cuModuleGetFunction(void) { return status(); }

// Blocks of up to 512 threads, and 4 bytes of static shared memory.
int cuFuncGetAttribute(int *value, int attribute) {
    *value = attribute == 0 ? 512 : attribute == 1 ? 4 : attribute == 4 ? 16 : 0;
    return status();
}

static unsigned allowed_shared = 48 * 1024 - 4;
int cuFuncSetAttribute(void *function, int attribute, int value) { allowed_shared = value; return status(); }

int cuStreamCreate(void) { return status(); }
int cuEventCreate(void) { return status(); }
int cuEventRecord(void) { return status(); }
int cuEventSynchronize(void) { return status(); }
int cuEventElapsedTime(float *milliseconds) { *milliseconds = 2; return status(); }
int cuProfilerStart(void) { fputs("mock: profiler started\n", stderr); return status(); }
int cuProfilerStop(void) { fputs("mock: profiler stopped\n", stderr); return status(); }

// Never ready, as on a GPU that is far behind.
int cuEventQuery(void) { return 600; }

int cuStreamSynchronize(void) {
    if (launches >= (uint64_t)setting("MOCK_CRASH_AFTER", -1)) crashed = 700;
    return status();
}

// The kernel lasts as many nanoseconds as its `value`.
int cuLaunchKernel(void *function, unsigned bx, unsigned by, unsigned bz, unsigned tx, unsigned ty,
                   unsigned tz, unsigned shared, void *stream, void **arguments) {
    if (shared > allowed_shared) return 1;
    uint64_t *column = *(uint64_t **)arguments[3], stride = 4096 + 36;
    column[0] = timer;
    column[(1 + launches++ % 31) * stride] = timer += *(uint32_t *)arguments[2];
    return status();
}
