#if __STDC_VERSION__ < 202311L
#define bool _Bool
#define true 1
#define false 0
#endif
typedef struct { u32 x, y, z; } ks_dim;
typedef struct ks_thread ks_thread, *ks_context;
struct ks_thread {
    ks_dim thread, block, block_dim, grid_dim;
    u8* shared; u64 dynamic_shared; ks_channel* channel; u64 tag, faulted; void* executor;
    void (*barrier)(ks_thread*, u32 site);
    u32 (*exchange)(ks_thread*, u32 site, u64 value, u64* lanes);
    const void* checker; void (*watch)(ks_thread*, u32 point, const void* address);
};
#define threadIdx (ks->thread)
#define blockIdx (ks->block)
#define blockDim (ks->block_dim)
#define gridDim (ks->grid_dim)
#define KS_GRID_X gridDim.x
#define KS_FN static inline
#define KS_TABLE static const
#define KS_IN_PLACE
#define KS_NEW(type) (type)
#define KS_ASSERT(test) _Static_assert(test, "the layout differs from Rust's")
#define KS_OFFSET __builtin_offsetof
#define KS_UNROLL(count)
#define KS_LEAVE return
#define KS_ONE_THREAD(call) ks_context ks = ks_given; call
// The copy lets the compiler keep the thread's position in registers.
#define KS_EACH_THREAD(call) ks_thread ks_own = *ks_given; ks_context ks = &ks_own; \
    for (threadIdx.z = 0; threadIdx.z < blockDim.z; threadIdx.z++) \
    for (threadIdx.y = 0; threadIdx.y < blockDim.y; threadIdx.y++) \
    for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) { \
        call; if (ks->faulted) { ks_given->faulted = 1; ks->faulted = 0; } }
