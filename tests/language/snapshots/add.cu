KS_FN void fn_add(ks_context ks, f32* __restrict__ r, u64 r_len, f32* __restrict__ x, u64 x_len, f32* __restrict__ y, u64 y_len) {
    T_f32x4 x_2;
    T_f32x4 y_2;
    T_f32x4 r_2;
    i32 t = (i32)(KS_GRID_X * blockDim.x);
    i32 t_2 = (i32)(blockIdx.x * blockDim.x + threadIdx.x) * 4;
    {
        i32 i = t_2 + 0; i32 i_2 = t_2 + 3;
        if (t > i_2) {
            if ((i32)r_len > i_2) {
                ks_load_vector_f32(ks, 0, x + i, &x_2.at[0], 4u, 16u, true);
                ks_load_vector_f32(ks, 0, y + i, &y_2.at[0], 4u, 16u, true);
                r_2.at[0] = x_2.at[0] + y_2.at[0]; r_2.at[1] = x_2.at[1] + y_2.at[1];
                r_2.at[2] = x_2.at[2] + y_2.at[2]; r_2.at[3] = x_2.at[3] + y_2.at[3];
                ks_store_vector_f32(ks, 0, r + i, &r_2.at[0], 4u, 16u, true); return;
            }
        }
    }
    KS_UNROLL(1) for (i32 neighbour = 0; neighbour < 4; neighbour++) {
        i32 i_3 = t_2 + neighbour; if (t <= i_3) break;
        if (i_3 < (i32)r_len) {
            r[i_3] = x[i_3] + y[i_3];
        }
    }
}

extern "C" __global__ void add_kernel(f32* __restrict__ r, u64 r_len, const f32* __restrict__ x, u64 x_len, const f32* __restrict__ y, u64 y_len, ks_context ks) {
    ks_stamp_start(ks, (blockIdx.x * blockDim.x + threadIdx.x), blockIdx.x | threadIdx.x); fn_add(ks, r, r_len, (f32*)x, x_len, (f32*)y, y_len); ks_end_unless_late(gridDim.x - blockIdx.x); ks_stamp_block(ks, threadIdx.x);
}
