typedef struct { u64* stamps; ks_channel* channel; u64 tag; KS_WIDENED(u64 blocks;) } ks_context;
#define KS_GRID_X ((u32)ks.blocks)
#define KS_FN static __device__ __forceinline__
#define KS_TABLE static __device__ const
#define KS_IN_PLACE &
#define KS_NEW(type) type
#define KS_ASSERT(test) static_assert(test, "the layout differs from Rust's")
#define KS_OFFSET(type, field) ((u64)__INTADDR__(&((type*)0)->field))
#define KS_PRAGMA(text) _Pragma(#text)
#define KS_UNROLL(count) KS_PRAGMA(unroll count)
// Before Volta, a barrier is defined only if the threads that don't come to it have exited.
#if __CUDA_ARCH__ < 700
#define KS_LEAVE asm volatile("exit;" ::: "memory")
#else
#define KS_LEAVE return
#endif
#define KS_BLOCK(X, Y, Z) __builtin_assume(threadIdx.x < X); __builtin_assume(threadIdx.y < Y); __builtin_assume(threadIdx.z < Z)
