#define OPERATION(name, instruction)                                \
    __device__ inline half name(half a, half b) {                   \
        half r;                                                     \
        asm(instruction " %0, %1, %2;" : "=h"(r) : "h"(a), "h"(b)); \
        return r;                                                   \
    }
OPERATION(plus, "add.rn.f16")
OPERATION(minus, "sub.rn.f16")
OPERATION(times, "mul.rn.f16")

__device__ inline float to_float(half x) {
    float r;
    asm("cvt.f32.f16 %0, %1;" : "=f"(r) : "h"(x));
    return r;
}

__device__ inline half to_half(float x) {
    half r;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(r) : "f"(x));
    return r;
}

// The method of CUDA's own half division: an approximate reciprocal, refined for tiny quotients.
__device__ inline half over(half a, half b) {
    float top = to_float(a), bottom = to_float(b), reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(bottom));
    float quotient = top * reciprocal;
    half r = to_half(quotient);
    if ((r & 0x7fff) - 1u < 0x8e) r = to_half(fmaf(fmaf(-bottom, quotient, top), reciprocal, quotient));
    return r;
}

extern "C" __global__ void half_operations(half *__restrict__ r, const half *__restrict__ x, const half *__restrict__ y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        half a = x[i], b = y[i];
        r[i] = over(times(plus(a, b), minus(a, b)), b);
    }
}
