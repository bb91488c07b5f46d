extern "C" __global__ void add(double *__restrict__ r, const double *__restrict__ x, const double *__restrict__ y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) r[i] = x[i] + y[i];
}
