KS_FN void fn_row_sum(ks_context ks, f32* __restrict__ r, u64 r_len, f32* __restrict__ matrix, u64 matrix_len, u32 columns) {
    KS_TRY(2) {
        u64 columns_2 = (u64)columns; u64 row = (u64)threadIdx.x;
        f32 acc = -0.0f;
        if ((u64)threadIdx.x * columns_2 + (columns_2 - 1ull) < matrix_len) {
            for (u64 k = 0ull; k < columns_2; k++) {
                u64 t = row * columns_2 + k; acc += matrix[t];
            }
        } else {
            KS_UNROLL(1) for (u64 k = 0ull; k < columns_2; k++) {
                u64 t = row * columns_2 + k; if (t >= matrix_len) KS_FAULT(0, t, matrix_len);
                acc += matrix[t];
            }
        }
        if (row >= r_len) KS_FAULT(1, row, r_len); r[row] = acc;
    } KS_CATCH(2); return;
}

extern "C" __global__ void row_sum_kernel(f32* __restrict__ r, u64 r_len, const f32* __restrict__ matrix, u64 matrix_len, u32 columns, ks_context ks) {
    ks_stamp_start(ks, blockIdx.x | blockIdx.y | blockIdx.z, threadIdx.x | threadIdx.y | threadIdx.z); fn_row_sum(ks, r, r_len, (f32*)matrix, matrix_len, columns); ks_stamp_block(ks, threadIdx.x | threadIdx.y | threadIdx.z);
}
