KS_FN f32 fn_activate(ks_context ks, f32 x, T_Activation how) {
    f32 t = 0.0f;
    if (how.tag == (u8)1 && x < 0.0f) {
        t = 0.01f * x;
    } else {
        t = x;
    }
    return t;
}

KS_FN void fn_mirror(ks_context ks, f32* r, u64 r_len, T_Activation how) {
    T_f32x64* tile = &shared_tile;
    f32 t = fn_activate(ks, ks_pin_f32(r[(i32)threadIdx.x]), how); tile->at[(i32)threadIdx.x] = t;
    ks_sync_threads(ks, 2);
    i32 t_2 = 63 - (i32)threadIdx.x; r[(i32)threadIdx.x] = tile->at[t_2];
}

extern "C" __global__ void __launch_bounds__(64) mirror_kernel(f32* r, u64 r_len, T_Activation how, ks_context ks) {
    KS_BLOCK(64, 1, 1); ks_stamp_start(ks, blockIdx.x, threadIdx.x); fn_mirror(ks, r, r_len, how); ks_end_unless_late(gridDim.x - 1 - blockIdx.x); ks_stamp_block(ks, threadIdx.x);
}
