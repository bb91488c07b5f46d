// Put before each kernel. NVRTC has no cuda_fp16.h or cuda_bf16.h, so 16-bit floats are their bits.

typedef unsigned short half;
typedef unsigned short bf16;

constexpr unsigned WHOLE_WARP = 0xffffffff;

__device__ inline float widen(bf16 x) { return __uint_as_float((unsigned)x << 16); }

__device__ inline bf16 narrow(float x) {
    bf16 r;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(r) : "f"(x));
    return r;
}

struct Sum { __device__ float operator()(float a, float b) const { return a + b; } };
struct Max { __device__ float operator()(float a, float b) const { return fmaxf(a, b); } };

template <class Combine> __device__ inline float warp_reduce(float x, Combine combine) {
#pragma unroll
    for (int mask = 16; mask > 0; mask /= 2) x = combine(x, __shfl_xor_sync(WHOLE_WARP, x, mask));
    return x;
}

// For a block of 256. Every thread gets the result. Each call needs a `partial` of its own.
template <class Combine> __device__ inline float block_reduce(float x, float (&partial)[8], Combine combine) {
    x = warp_reduce(x, combine);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = x;
    __syncthreads();
    x = partial[0];
#pragma unroll
    for (int warp = 1; warp < 8; warp++) x = combine(x, partial[warp]);
    return x;
}
