extern "C" __global__ void stencil(float *__restrict__ r, const float *__restrict__ x, int width, int height) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column > 0 && column + 1 < width && row > 0 && row + 1 < height) {
        int i = row * width + column;
        r[i] = 0.5f * x[i] + 0.125f * (x[i - 1] + x[i + 1] + x[i - width] + x[i + width]);
    }
}
