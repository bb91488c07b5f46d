extern "C" __global__ void saxpy(float *__restrict__ y, const float *__restrict__ x, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (4 * i + 4 <= n) {
        float4 xs = ((const float4 *)x)[i], ys = ((float4 *)y)[i];
        ys.x += a * xs.x;
        ys.y += a * xs.y;
        ys.z += a * xs.z;
        ys.w += a * xs.w;
        ((float4 *)y)[i] = ys;
    } else {
        for (int k = 4 * i; k < n; k++) y[k] += a * x[k];
    }
}
