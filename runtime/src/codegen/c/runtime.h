// Faults, printing and time stamps. `print/helpers.rs` explains the sections.

//> fault: gpu
// Every kernel has this and the stamps, and NVRTC is faster on PTX than on branches and loops in C.
template <u32 count> KS_FN void ks_fault(ks_context ks, u32 site, u32, const u64 (&words)[count]) {
    ks_record* r;
    asm volatile("{ .reg .pred late; .reg .b64 taken; .reg .b32 b<3>, t<3>;"
        "atom.global.exch.b64 taken, [%1], 1; setp.ne.u64 late, taken, 0; @late exit;"
        "ld.global.u64 %0, [%1 + 8]; st.global.u64 [%0 + 8], %2;"
        "mov.u32 b0, %%ctaid.x; mov.u32 b1, %%ctaid.y; mov.u32 b2, %%ctaid.z;"
        "mov.u32 t0, %%tid.x; mov.u32 t1, %%tid.y; mov.u32 t2, %%tid.z;"
        "st.global.v4.u32 [%0 + 16], {b0, b1, b2, t0}; st.global.v2.u32 [%0 + 32], {t1, t2}; }"
        : "=l"(r) : "l"(ks.channel), "l"(ks.tag) : "memory");
    struct all { u64 words[count]; };
    *(all*)r->words = *(const all*)words;
    asm volatile("membar.sys; st.volatile.global.u64 [%0], %1; exit;" :: "l"(r), "l"((u64)site) : "memory");
    __builtin_unreachable();
}
//> fault: cpu
KS_FN void ks_fault(ks_context ks, u32 site, u32 count, const u64* words) {
    if (!ks->faulted && !__atomic_exchange_n(&ks->channel->claimed, 1, __ATOMIC_ACQUIRE)) {
        volatile ks_record* r = ks->channel->fault;
        r->tag = ks->tag;
        r->block[0] = blockIdx.x; r->block[1] = blockIdx.y; r->block[2] = blockIdx.z;
        r->thread[0] = threadIdx.x; r->thread[1] = threadIdx.y; r->thread[2] = threadIdx.z;
        for (u32 k = 0; k < count; k++) r->words[k] = words[k];
        __atomic_store_n(&r->site, site, __ATOMIC_RELEASE);
    }
    ks->faulted = 1;
}
//> launch: gpu
#define ks_launch(ks) (&ks)
//> launch: cpu
#define ks_launch(ks) ks
//> print:
KS_FN void ks_print(ks_context ks, u32 site, u32 count, const u64* words) {
    ks_channel* channel = ks_launch(ks)->channel;
    u64 at = ks_fetch_add_u64(&channel->used, 3 + count);
    if (at >= channel->capacity) return;
    u64* line = channel->output + at;
    if (at + 3 + count > channel->capacity) { line[0] = ~0ull; return; }
    line[0] = ks_launch(ks)->tag; line[1] = site; line[2] = count;
    for (u32 k = 0; k < count; k++) line[3 + k] = words[k];
}

//> watch: cpu
KS_FN void* ks_watch(ks_context ks, u32 point, const void* p) { ks->watch(ks, point, p); return (void*)p; }
//> watched: cpu
#define ks_watched(...) ks_watch(ks, __VA_ARGS__)

//> spin: gpu
// C++ may assume that a loop without effects ends. Rust may not.
KS_FN void ks_spin() { asm volatile(""); }
//> spin: cpu
#define ks_spin() (void)0

//> stamp_start: gpu
KS_FN void ks_stamp_start(ks_context ks) {
    asm volatile("{ .reg .pred first; .reg .b64 now; setp.eq.u32 first, %1, 0;"
        "@first mov.u64 now, %%globaltimer; @first st.global.u64 [%0], now; }"
        :: "l"(ks.stamps), "r"(blockIdx.x | blockIdx.y | blockIdx.z | threadIdx.x | threadIdx.y | threadIdx.z) : "memory");
}
//> stamp_end: gpu
// Only a thread whose `rank` is zero stamps. The others end here.
KS_FN void ks_stamp_end(ks_context ks, u32 rank, u32 lane) {
    asm volatile("{ .reg .pred other; .reg .b64 now; setp.ne.u32 other, %1, 0; @other exit;"
        "mov.u64 now, %%globaltimer; red.global.max.u64 [%0], now; }"
        :: "l"(ks.stamps + (1 + lane % KS_LANES) * KS_STRIDE), "r"(rank) : "memory");
}
//> stamp_block: gpu
KS_FN void ks_stamp_block(ks_context ks) {
    asm volatile("barrier.sync 0;" ::: "memory");
    ks_stamp_end(ks, threadIdx.x | threadIdx.y | threadIdx.z, blockIdx.x + blockIdx.y + blockIdx.z);
}
//> stamp_last_blocks: gpu
// A block without loops is short, so the last to end is among the last to start.
KS_FN void ks_stamp_last_blocks(ks_context ks) {
    u64 rows_left = gridDim.y * gridDim.z - (blockIdx.z * gridDim.y + blockIdx.y);
    if (rows_left * gridDim.x - blockIdx.x <= 4096) ks_stamp_block(ks);
}
//> stamp_warp: gpu
// A barrier here could meet one of the kernel's own, so each warp stamps as it ends.
KS_FN void ks_stamp_warp(ks_context ks) {
    u32 active, below;
    asm volatile("activemask.b32 %0; mov.u32 %1, %%lanemask_lt;" : "=r"(active), "=r"(below));
    ks_stamp_end(ks, active & below, blockIdx.x + blockIdx.y + blockIdx.z + threadIdx.x / 32 + threadIdx.y);
}

//> pin: half
KS_FN $T ks_pin_$T($T v) { v.bits = ks_pin_u16(v.bits); return v; }
//> pin: cpu
KS_FN $T ks_pin_$T($T v) { __asm__("" : "+r"(v)); return v; }
//> pin: f32 f64
KS_FN $T ks_pin_$T($T v) { return ks_from_bits_$T(ks_pin_$U(ks_to_bits_$T(v))); }
//> pin: u64 i64
KS_FN $T ks_pin_$T($T v) { asm("" : "+l"(v)); return v; }
//> pin:
KS_FN $T ks_pin_$T($T v) { u32 wide = v; asm("" : "+r"(wide)); return ($T)wide; }
