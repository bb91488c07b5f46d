constexpr int BLOCK = 256;

extern "C" __global__ void __launch_bounds__(BLOCK)
layer_norm(bf16 *__restrict__ r, const bf16 *__restrict__ x, const bf16 *__restrict__ gain, const bf16 *__restrict__ bias, int width) {
    __shared__ float partial[2][8];
    x += blockIdx.x * width;
    r += blockIdx.x * width;
    float sum = 0, squares = 0;
    for (int i = threadIdx.x; i < width; i += BLOCK) {
        float value = widen(x[i]);
        sum += value;
        squares += value * value;
    }
    float mean = block_reduce(sum, partial[0], Sum()) / width;
    float variance = block_reduce(squares, partial[1], Sum()) / width - mean * mean;
    float scale = rsqrtf(variance + 1e-5f);
    for (int i = threadIdx.x; i < width; i += BLOCK)
        r[i] = narrow((widen(x[i]) - mean) * scale * widen(gain[i]) + widen(bias[i]));
}
