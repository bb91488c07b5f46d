constexpr int BLOCK = 256;

extern "C" __global__ void __launch_bounds__(BLOCK)
sparse_product(float *__restrict__ y, const int *__restrict__ starts, const int *__restrict__ columns,
               const float *__restrict__ values, const float *__restrict__ x, int n) {
    int row = (blockIdx.x * BLOCK + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row < n) {
        int end = starts[row + 1];
        float sum = 0;
        for (int i = starts[row] + lane; i < end; i += 32) sum += values[i] * x[columns[i]];
        sum = warp_reduce(sum, Sum());
        if (lane == 0) y[row] = sum;
    }
}
