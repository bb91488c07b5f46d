// Faults, printing and time stamps. `print/helpers.rs` explains the sections.

//> fault: gpu
KS_FN void ks_fault(ks_context ks, u32 site, u32 count, const u64* words) {
    u64 taken;
    asm volatile("atom.exch.b64 %0, [%1], 1;" : "=l"(taken) : "l"(&ks.channel->claimed) : "memory");
    if (!taken) {
        volatile ks_record* r = ks.channel->fault;
        r->tag = ks.tag;
        r->block[0] = blockIdx.x; r->block[1] = blockIdx.y; r->block[2] = blockIdx.z;
        r->thread[0] = threadIdx.x; r->thread[1] = threadIdx.y; r->thread[2] = threadIdx.z;
        KS_UNROLL() for (u32 k = 0; k < count; k++) r->words[k] = words[k];
        asm volatile("membar.sys;" ::: "memory");
        r->site = site;
    }
    asm volatile("exit;" ::: "memory");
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

//> now: gpu
KS_FN u64 ks_now() { u64 t; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t) :: "memory"); return t; }
//> stamp_start: gpu
KS_FN void ks_stamp_start(ks_context ks) {
    if (!(blockIdx.x | blockIdx.y | blockIdx.z | threadIdx.x | threadIdx.y | threadIdx.z)) *ks.stamps = ks_now();
}
//> stamp_end: gpu
KS_FN void ks_stamp_end(ks_context ks, u32 lane) {
    asm volatile("red.global.max.u64 [%0], %1;" :: "l"(ks.stamps + (1 + lane % KS_LANES) * KS_STRIDE), "l"(ks_now()));
}
//> stamp_block: gpu
KS_FN void ks_stamp_block(ks_context ks) {
    asm volatile("barrier.sync 0;" ::: "memory");
    if (!(threadIdx.x | threadIdx.y | threadIdx.z)) ks_stamp_end(ks, blockIdx.x + blockIdx.y + blockIdx.z);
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
    if (!(active & below)) ks_stamp_end(ks, blockIdx.x + blockIdx.y + blockIdx.z + threadIdx.x / 32 + threadIdx.y);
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
