// A driver with two GPUs in host memory. Queued work runs as late as it may, when something waits
// for it, so a missing wait always shows. It knows what `fill` and `accumulate` do, and takes any
// other kernel to have the parameters of `fill` and to do nothing.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int setting(const char *name, int otherwise) {
    const char *value = getenv(name);
    return value ? atoi(value) : otherwise;
}

static _Thread_local void *current;
static int crashed;
static uint64_t launches, timer = 1700000000000000000;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

// A real driver shuts down in an exit handler, which it registers as it starts.
static int is_down;
static void shut_down(void) { is_down = 1; }

// What a call that needs a live context returns. A drop hides the error, so a misuse is printed.
static int status(void) {
    if (current && !is_down) return crashed;
    fprintf(stderr, "mock: misuse: a call %s\n", is_down ? "after the shutdown" : "with no context");
    return is_down ? 4 : 201;
}

// With MOCK_MEMORY, the card has that many bytes, of which these are allocated.
static _Atomic size_t allocated;

static void release(char *address) {
    allocated -= ((size_t *)address)[-1];
    memset(address, 0xee, ((size_t *)address)[-1]);
}

// Streams.

enum kind { NOTHING, LOOPING, FILL, ACCUMULATE, SET, COPY, POISON, WAIT };
struct point { struct stream *stream; size_t count; };
struct work {
    enum kind kind;
    char *to, *from;
    size_t width, height, to_pitch, from_pitch;
    uint32_t value;
    int is_quick;
    uint64_t *column;
    struct point after;
};
struct stream { struct work *work; size_t count, done; struct stream *capture; };
static struct stream legacy;

static void reach(struct point point) {
    while (point.stream && point.stream->done < point.count) {
        struct work w = point.stream->work[point.stream->done++];
        uint32_t *r = (uint32_t *)w.to, *x = (uint32_t *)w.from;
        for (size_t n = 0; n < w.height; n++) {
            if (w.kind == FILL) r[n] = w.value;
            if (w.kind == ACCUMULATE) r[n] += x[n];
            if (w.kind == SET) memcpy(w.to + n * w.width, &w.value, w.width);
            if (w.kind == COPY) memcpy(w.to + n * w.to_pitch, w.from + n * w.from_pitch, w.width);
        }
        if (w.kind == POISON) release(w.to);
        if (w.kind == WAIT) reach(w.after);
        if (w.kind == FILL && getenv("MOCK_SLOW")) usleep(w.value / 1000);
        if (w.column) {
            // A kernel lasts as many nanoseconds as its `value`, or half that in the quick block.
            // One with a loop has more rows.
            w.column[0] = timer;
            w.column[(w.kind == LOOPING ? 32 : 1 + timer % 8) * (4096 + 36)] = timer += w.value >> w.is_quick;
        }
    }
}

static int queue(struct stream *s, struct work w) {
    pthread_mutex_lock(&mutex);
    if (!s) s = &legacy;
    if (s->capture) s = s->capture;
    if (!(s->count & (s->count - 1))) s->work = realloc(s->work, (2 * s->count + 1) * sizeof w);
    s->work[s->count++] = w;
    pthread_mutex_unlock(&mutex);
    return status();
}

static int wait_for(struct point point) {
    pthread_mutex_lock(&mutex);
    reach(point);
    pthread_mutex_unlock(&mutex);
    return status();
}

static struct point end_of(struct stream *s) { return (struct point){s ? s : &legacy, (s ? s : &legacy)->count}; }

// A real driver would end the capture too.
static int refuses(struct stream *s) { return s && s->capture ? fputs("mock: capture broken\n", stderr), 900 : 0; }

// While a thread captures, it may wait for other work or allocate only in the relaxed mode.
static _Thread_local int captures, mode;
static int forbids(void) { return captures && mode != 2 ? fputs("mock: capture broken\n", stderr), 900 : 0; }

static struct stream *streams[256] = {&legacy};
static _Atomic size_t stream_count = 1;

int cuStreamCreate(struct stream **s) {
    if (getenv("MOCK_TELL")) fputs("mock: new stream\n", stderr);
    streams[stream_count++] = *s = calloc(1, sizeof **s);
    return status();
}
int cuStreamDestroy_v2(void) { return status(); }

int cuStreamSynchronize(struct stream *s) {
    if (launches >= (uint64_t)setting("MOCK_CRASH_AFTER", -1)) crashed = 700;
    return refuses(s) ?: forbids() ?: wait_for(end_of(s));
}

int cuCtxSynchronize(void) {
    for (size_t n = 0; n < stream_count; n++) if (refuses(streams[n]) ?: wait_for(end_of(streams[n]))) return 900;
    return status();
}

int cuStreamWaitEvent(struct stream *s, struct point *event) {
    if (getenv("MOCK_TELL")) fputs("mock: stream waits\n", stderr);
    return refuses(s) ?: queue(s, (struct work){WAIT, .after = *event});
}

int cuEventCreate(struct point **event) { *event = calloc(1, sizeof **event); return status(); }
int cuEventDestroy_v2(struct point *event) { free(event); return status(); }
int cuEventRecord(struct point *event, struct stream *s) { *event = end_of(s); return refuses(s) ?: status(); }
int cuEventSynchronize(struct point *event) { return forbids() ?: wait_for(*event); }

int cuEventQuery(struct point *event) {
    if (getenv("MOCK_PROMPT")) wait_for(*event);
    return forbids() ?: event->stream && event->stream->done < event->count ? 600 : 0;
}

int cuEventElapsedTime(float *milliseconds, struct point *start, struct point *end) {
    *milliseconds = 2;
    return cuEventQuery(start) ?: cuEventQuery(end) ?: status();
}

// Devices.

int cuInit(void) {
    if (getenv("MOCK_SLOW_START")) usleep(200000);
    return atexit(shut_down) ?: setting("MOCK_INIT", 0);
}

int cuDriverGetVersion(int *version) { *version = setting("MOCK_VERSION", 13000); return 0; }
int cuGetErrorString(int code, const char **text) { *text = "the mock's error"; return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name) { strcpy(name, "Mock GPU"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes) { *bytes = 1 << 30; return 0; }

int cuDeviceGetAttribute(int *value, int attribute) {
    int sm = setting("MOCK_SM", 90);
    *value = attribute == 75 ? sm / 10 : attribute == 76 ? sm % 10 : attribute == 97 ? 100000 : 2048;
    if (attribute == 115) *value = setting("MOCK_POOLS", 1);
    return 0;
}

int cuDevicePrimaryCtxRetain(intptr_t *context, int device) { *context = 1 + device; return 0; }
int cuDevicePrimaryCtxRelease_v2(void) { return 0; }
int cuCtxGetCurrent(void **context) { *context = current; return 0; }
int cuCtxSetCurrent(void *context) { current = context; return 0; }
int cuTensorMapEncodeTiled(void) { return status(); }
int cuProfilerStart(void) { fputs("mock: profiler started\n", stderr); return status(); }
int cuProfilerStop(void) { fputs("mock: profiler stopped\n", stderr); return status(); }

// Memory. What is freed is overwritten, and never used again.

static size_t room(void) { return getenv("MOCK_MEMORY") ? setting("MOCK_MEMORY", 0) - allocated : 1 << 30; }
int cuMemGetInfo_v2(size_t *available, size_t *total) { *available = room(), *total = 1 << 30; return status(); }

int cuMemAlloc_v2(char **address, size_t bytes) {
    char *block = bytes < room() ? aligned_alloc(256, (bytes + 511) & ~255) : NULL;
    if (!block || forbids()) return block ? 900 : 2;
    *address = block + 256;
    ((size_t *)*address)[-1] = bytes;
    allocated += bytes;
    return status();
}

int cuMemFree_v2(char *address) { release(address); return status(); }
int cuMemHostAlloc(char **pointer, size_t bytes) { return bytes > (size_t)setting("MOCK_MOST_PINNED", 1 << 30) ? 2 : cuMemAlloc_v2(pointer, bytes); }
int cuMemFreeHost(char *pointer) { return cuMemFree_v2(pointer); }
int cuMemHostGetDevicePointer_v2(void **address, void *pointer) { *address = pointer; return status(); }
int cuMemPoolCreate(intptr_t *pool) { *pool = 1; return setting("MOCK_POOL_CREATE", 0) ?: status(); }
int cuMemPoolSetAttribute(void) { return status(); }
int cuMemPoolGetAttribute(void *pool, int attribute, uint64_t *value) { *value = 0; return status(); }
int cuMemPoolTrimTo(void) { fputs("mock: pool trimmed\n", stderr); return status(); }
int cuMemAllocAsync(char **address, size_t bytes) { return cuMemAlloc_v2(address, bytes); }
int cuMemAllocFromPoolAsync(char **address, size_t bytes, void *pool, void *s) { return refuses(s) ?: setting("MOCK_POOL_ALLOCATE", 0) ?: cuMemAlloc_v2(address, bytes); }
int cuMemFreeAsync(char *address, void *s) { return refuses(s) ?: queue(s, (struct work){POISON, address}); }

static int set(char *to, uint32_t value, size_t width, size_t count, void *s) {
    return (uintptr_t)to % width ? 1 : queue(s, (struct work){SET, to, NULL, width, count, .value = value});
}
int cuMemsetD8Async(char *to, uint8_t value, size_t count, void *s) { return set(to, value, 1, count, s); }
int cuMemsetD16Async(char *to, uint16_t value, size_t count, void *s) { return set(to, value, 2, count, s); }
int cuMemsetD32Async(char *to, uint32_t value, size_t count, void *s) { return set(to, value, 4, count, s); }
int cuMemcpyAsync(char *to, char *from, size_t bytes, void *s) { return queue(s, (struct work){COPY, to, from, bytes, 1}); }

int cuMemcpyDtoDAsync_v2(char *to, char *from, size_t bytes, void *s) { return cuMemcpyAsync(to, from, bytes, s); }

// A copy with pageable memory is over when the call returns.
int cuMemcpyHtoDAsync_v2(char *to, char *from, size_t bytes, void *s) { return cuMemcpyAsync(to, from, bytes, s) ?: wait_for(end_of(s)); }
int cuMemcpyDtoHAsync_v2(char *to, char *from, size_t bytes, void *s) { return cuMemcpyHtoDAsync_v2(to, from, bytes, s); }

struct side { size_t x, y; int kind; char *host, *device; void *array; size_t pitch; };
struct copy { struct side from, to; size_t width, height; };

int cuMemcpy2DAsync_v2(const struct copy *c, void *s) {
    char *to = (c->to.kind == 1 ? c->to.host : c->to.device) + c->to.x, *from = c->from.device + c->from.x;
    if (c->to.x + c->width > c->to.pitch || c->from.x + c->width > c->from.pitch) return 1;
    return refuses(s) ?: queue(s, (struct work){COPY, to, from, c->width, c->height, c->to.pitch, c->from.pitch});
}

// Kernels.

int cuModuleLoadData(void **module, const char *code) { fprintf(stderr, "mock: got %s\n", code); return status(); }

int cuModuleGetFunction(intptr_t *function, void *module, const char *name) {
    *function = strstr(name, "fill") ? FILL : strstr(name, "accumulate") ? ACCUMULATE : strstr(name, "looping") ? LOOPING : NOTHING;
    return status();
}

// Blocks of up to 512 threads, and 4 bytes of static shared memory.
int cuFuncGetAttribute(int *value, int attribute) {
    *value = attribute == 0 ? 512 : attribute == 1 ? 4 : attribute == 4 ? 16 : 0;
    return status();
}

static unsigned allowed_shared = 48 * 1024 - 4;
int cuFuncSetAttribute(void *function, int attribute, int value) { allowed_shared = value; return status(); }

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void *function, int threads, size_t shared) {
    *blocks = shared > allowed_shared ? 0 : shared ? 100000 / shared : 2048 / threads;
    return status();
}

int cuLaunchKernel(intptr_t function, unsigned bx, unsigned by, unsigned bz, unsigned tx, unsigned ty,
                   unsigned tz, unsigned shared, void *s, void **arguments) {
    if (shared > allowed_shared) return 1;
    int adds = function == ACCUMULATE;
    __atomic_fetch_add(&launches, 1, __ATOMIC_RELAXED);
    struct work w = {function, *(char **)arguments[0], adds ? *(char **)arguments[2] : NULL};
    w.height = *(size_t *)arguments[1];
    w.value = adds ? 1 : *(uint32_t *)arguments[2];
    w.is_quick = tx == (unsigned)setting("MOCK_QUICK_BLOCK", 0);
    w.column = *(uint64_t **)arguments[3 + adds];
    return queue(s, w);
}

// A graph is a stream that is never waited for. Each node must follow the one before it.

struct kernel_node { intptr_t function; unsigned blocks[3], threads[3], shared; void **arguments; };
struct set_node { char *to; size_t pitch; uint32_t value, width; size_t count; };
struct side_3d { size_t x, y, z, level; int kind; char *host, *device; void *array, *reserved; size_t pitch, height; };
struct copy_node { struct side_3d from, to; size_t width; };

static int link_node(size_t *node, struct stream *graph, size_t *after, size_t count) {
    *node = graph->count + 1;
    return graph->count ? count != 1 || *after != graph->count : count != 0;
}

int cuGraphCreate(struct stream **graph) { *graph = calloc(1, sizeof **graph); return status(); }

int cuGraphAddKernelNode_v2(size_t *node, void *graph, size_t *after, size_t count, struct kernel_node *k) {
    return link_node(node, graph, after, count) ?: cuLaunchKernel(k->function, 1, 1, 1, 1, 1, 1, k->shared, graph, k->arguments);
}

int cuGraphAddMemsetNode(size_t *node, void *graph, size_t *after, size_t count, struct set_node *s) {
    return link_node(node, graph, after, count) ?: set(s->to, s->value, s->width, s->count, graph);
}

int cuGraphAddMemcpyNode(size_t *node, void *graph, size_t *after, size_t count, struct copy_node *c) {
    return link_node(node, graph, after, count) ?: cuMemcpyAsync(c->to.device, c->from.device, c->width, graph);
}

int cuGraphInstantiateWithFlags(void **built, void *graph) { *built = graph; return status(); }
int cuGraphDestroy(void) { return status(); }
int cuGraphExecDestroy(void) { return status(); }

int cuGraphLaunch(struct stream *graph, void *s) {
    for (size_t n = 0; n < graph->count; n++) queue(s, graph->work[n]);
    return status();
}

int cuThreadExchangeStreamCaptureMode(int *other) { int old = mode; mode = *other; *other = old; return 0; }
int cuStreamBeginCapture_v2(struct stream *s) { captures++; return cuGraphCreate(&s->capture); }
int cuStreamEndCapture(struct stream *s, void **graph) { captures--; *graph = s->capture; s->capture = NULL; return status(); }
int cuStreamIsCapturing(struct stream *s, int *is) { *is = s && s->capture; return status(); }
