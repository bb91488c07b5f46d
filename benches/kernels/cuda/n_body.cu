constexpr int BLOCK = 256;
constexpr float SOFTENING = 0.01f;

extern "C" __global__ void __launch_bounds__(BLOCK) n_body(float4 *__restrict__ r, const float4 *__restrict__ bodies, int n) {
    __shared__ float4 tile[BLOCK];
    const float4 none = {0, 0, 0, 0};
    int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    float4 own = i < n ? bodies[i] : none, a = none;
    for (int start = 0; start < n; start += BLOCK) {
        tile[t] = start + t < n ? bodies[start + t] : none;
        __syncthreads();
        for (int j = 0; j < BLOCK; j++) {
            float4 other = tile[j];
            float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
            float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + SOFTENING);
            float pull = other.w * inverse * inverse * inverse;
            a.x += dx * pull;
            a.y += dy * pull;
            a.z += dz * pull;
        }
        __syncthreads();
    }
    if (i < n) r[i] = a;
}
