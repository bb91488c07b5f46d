constexpr int BLOCK = 256;

extern "C" __global__ void __launch_bounds__(BLOCK) softmax(bf16 *__restrict__ r, const bf16 *__restrict__ x, int width) {
    __shared__ float tops[8], sums[8];
    x += blockIdx.x * width;
    r += blockIdx.x * width;
    float top = __uint_as_float(0xff800000), sum = 0;
    for (int i = threadIdx.x; i < width; i += BLOCK) top = fmaxf(top, widen(x[i]));
    top = block_reduce(top, tops, Max());
    for (int i = threadIdx.x; i < width; i += BLOCK) sum += expf(widen(x[i]) - top);
    float scale = 1.0f / block_reduce(sum, sums, Sum());
    for (int i = threadIdx.x; i < width; i += BLOCK) r[i] = narrow(expf(widen(x[i]) - top) * scale);
}
