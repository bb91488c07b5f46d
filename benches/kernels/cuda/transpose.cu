constexpr int TILE = 32, ROWS = 8;

extern "C" __global__ void __launch_bounds__(TILE * ROWS)
transpose(float *__restrict__ r, const float *__restrict__ x, int width, int height) {
    __shared__ float tile[TILE][TILE + 1];
    int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * TILE, top = blockIdx.y * TILE;
#pragma unroll
    for (int j = 0; j < TILE; j += ROWS) {
        int column = left + tx, row = top + ty + j;
        if (column < width && row < height) tile[ty + j][tx] = x[row * width + column];
    }
    __syncthreads();
#pragma unroll
    for (int j = 0; j < TILE; j += ROWS) {
        int column = top + tx, row = left + ty + j;
        if (column < height && row < width) r[row * height + column] = tile[tx][ty + j];
    }
}
