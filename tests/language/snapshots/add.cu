KS_FN void fn_add(ks_context ks, f64* __restrict__ r, u64 r_len, f64* __restrict__ x, u64 x_len, f64* __restrict__ y, u64 y_len) {
    KS_TRY(2) {
        u64 i = (u64)blockIdx.x * (u64)blockDim.x + (u64)threadIdx.x;
        if (i < r_len) {
            if (i >= x_len) KS_FAULT(0, i, x_len); if (i >= y_len) KS_FAULT(1, i, y_len);
            r[i] = x[i] + y[i];
        }
    } KS_CATCH(2); return;
}

extern "C" __global__ void add_kernel(f64* __restrict__ r, u64 r_len, const f64* __restrict__ x, u64 x_len, const f64* __restrict__ y, u64 y_len, ks_context ks) {
    ks_stamp_start(ks); fn_add(ks, r, r_len, (f64*)x, x_len, (f64*)y, y_len); ks_end_unless_late(); ks_stamp_block(ks);
}
