constexpr int BLOCK = 256;

extern "C" __global__ void __launch_bounds__(BLOCK) reduction(float *__restrict__ r, const float *__restrict__ x, int n) {
    __shared__ float partial[8];
    float sum = 0;
    int stride = gridDim.x * BLOCK;
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += stride) sum += x[i];
    sum = block_reduce(sum, partial, Sum());
    if (threadIdx.x == 0) atomicAdd(r, sum);
}
