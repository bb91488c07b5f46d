constexpr int BINS = 256;

extern "C" __global__ void __launch_bounds__(BINS) histogram(unsigned *__restrict__ bins, const unsigned char *__restrict__ bytes, int n) {
    __shared__ unsigned counts[BINS];
    counts[threadIdx.x] = 0;
    __syncthreads();
    int stride = gridDim.x * BINS;
    for (int i = blockIdx.x * BINS + threadIdx.x; i < n; i += stride) atomicAdd(&counts[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}
