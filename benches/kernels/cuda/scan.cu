constexpr int BLOCK = 256;

extern "C" __global__ void __launch_bounds__(BLOCK) scan(unsigned *__restrict__ r, const unsigned *__restrict__ x, int width) {
    __shared__ unsigned totals[BLOCK / 32];
    int first = blockIdx.x * width, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    unsigned carry = 0;
    for (int start = 0; start < width; start += BLOCK) {
        int column = start + threadIdx.x;
        unsigned sum = column < width ? x[first + column] : 0;
#pragma unroll
        for (int delta = 1; delta < 32; delta *= 2) {
            unsigned below = __shfl_up_sync(WHOLE_WARP, sum, delta);
            if (lane >= delta) sum += below;
        }
        if (lane == 31) totals[warp] = sum;
        __syncthreads();
        sum += carry;
#pragma unroll
        for (int other = 0; other < BLOCK / 32; other++) {
            if (other < warp) sum += totals[other];
            carry += totals[other];
        }
        if (column < width) r[first + column] = sum;
        __syncthreads();
    }
}
