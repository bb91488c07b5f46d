//# tiles_start(): Tile
// The intrinsics under `kernscope::tile`. `tile/intrinsics.rs` says what each does.
// A GPU has two ways: that of `sm_90a`, and that of every card from `sm_80`.

//> tile_memory:
#define ks_tile_memory(ks) (ks_dynamic_shared(ks) - KS_TILE_SHARED)
//> in_shared: gpu
KS_FN u32 ks_in_shared(const void* p) { return (u32)__cvta_generic_to_shared(p); }
//> place:
// A tile is stored as panels of 64 columns. In a panel's row, the 16-byte piece p lies at p ^ row % 8, so
// that eight rows of a column fall in different banks. NVIDIA calls this the 128-byte swizzle.
KS_FN u32 ks_place(u32 rows, u32 row, u32 column) { return (column / 64 * rows + row) * 64 + (column % 64 ^ row % 8 * 8); }

//> is_hopper: gpu
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define ks_is_hopper 1
#else
#define ks_is_hopper 0
#endif
//> has_copy_engine: gpu
KS_FN bool ks_$N_$T(bool is_aligned) { return ks_is_hopper && is_aligned; }
//> has_copy_engine: cpu
KS_FN bool ks_$N_$T(bool is_aligned) { return false; }

//> stages: gpu
// A stage's barrier completes when its tiles have arrived. `parity` is that of the last phase to be armed.
static __shared__ struct { u64 barrier; u32 released; volatile u32 parity; } ks_stages[KS_STAGES];
//> has_arrived: gpu
KS_FN bool ks_has_arrived(u32 stage, u32 parity) {
    u32 has = 1;
#if ks_is_hopper
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
        : "=r"(has) : "r"(ks_in_shared(&ks_stages[stage])), "r"(parity) : "memory");
#endif
    return has;
}
//> drain: gpu
// A block may not end while a copy is on its way to its shared memory.
KS_FN void ks_drain() {
    asm volatile("cp.async.wait_all;" ::: "memory");
    KS_UNROLL(1) for (u32 stage = 0; stage < KS_STAGES; stage++) while (!ks_has_arrived(stage, ks_stages[stage].parity));
}
//> tiles_start: gpu
#undef KS_CATCH
#define KS_CATCH(n) if (0) { ks_catch: ks_drain(); ks_fault(ks, ks_site, n, ks_words); }
KS_FN void ks_init_stages() {
#if ks_is_hopper
    if (threadIdx.x == 0) KS_UNROLL() for (u32 stage = 0; stage < KS_STAGES; stage++) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" :: "r"(ks_in_shared(&ks_stages[stage])) : "memory");
        ks_stages[stage].released = 0; ks_stages[stage].parity = 1;
    }
    __syncthreads();
#endif
}
// A thread keeps the parity of each stage's next phase, and whether its warp is the one to fill a stage.
// The shuffle tells the compiler that a warp's threads have the same number for it.
#define ks_tiles_start(ks, site) ks_init_stages(); u32 ks_phases = 0, ks_warp = __shfl_sync(~0u, threadIdx.x / 32, 0); bool ks_fills = false

//# roll_call(): Tile
//> roll_call: gpu
// Ends the block if one of its threads has faulted.
KS_FN void ks_roll_call(ks_context ks, u32 site) {
    u32 count;
    asm volatile("barrier.red.popc.u32 %0, 0, 1;" : "=r"(count) :: "memory");
    if (count != blockDim.x) { ks_drain(); asm volatile("exit;" ::: "memory"); }
}
//# tile_barrier(): Tile
//> tile_barrier:
#define ks_tile_barrier ks_sync_threads
//# same_in_block(any): Tile
//> same_in_block:
#define ks_same_in_block(ks, site, value) (void)0

//> is_elected: gpu
// True in one thread of a warp. The compiler then knows that an instruction is issued once.
KS_FN bool ks_is_elected() {
    u32 is = 0;
#if ks_is_hopper
    asm volatile("{ .reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p; }" : "=r"(is));
#endif
    return is;
}
//# stage_arm(u32, u32, bool): Tile
//> stage_arm: gpu
// The last warp to release a stage fills it again, so none waits for another.
KS_FN bool ks_arm(u32 stage, u32 bytes, bool is_in_use, u32 parity, u32 warp) {
    u32 last = blockDim.x / 32 - 1;
    bool fills = is_in_use ? __any_sync(~0u, ks_is_elected() && atomicInc(&ks_stages[stage].released, last) == last) : warp == 0;
#if ks_is_hopper
    if (fills && ks_is_elected()) {
        ks_stages[stage].parity = parity;
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" :: "r"(ks_in_shared(&ks_stages[stage])), "r"(bytes) : "memory");
    }
#endif
    return fills;
}
#define ks_stage_arm(ks, site, stage, bytes, is_in_use) ks_fills = ks_arm(stage, bytes, is_in_use, ks_phases >> (stage) & 1, ks_warp)
//# stage_request(&T, any, u32, u32, u32, u32, u32): Tile
//> stage_request: gpu
KS_FN void ks_request_$T($T* panel, u64 map, u32 stage, u32 x, u32 y, u32 z, u32 w) {
#if ks_is_hopper
    if (ks_is_elected()) asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.tile.mbarrier::complete_tx::bytes [%0], [%1, {%3, %4, %5, %6}], [%2];"
        :: "r"(ks_in_shared(panel)), "l"(map), "r"(ks_in_shared(&ks_stages[stage])), "r"(x), "r"(y), "r"(z), "r"(w) : "memory");
#endif
}
#define ks_$N_$T(ks, site, ...) do if (ks_fills) ks_request_$T(__VA_ARGS__); while (0)
//# stage_wait(u32): Tile
//> stage_wait: gpu
#define ks_stage_wait(ks, site, stage) do { while (!ks_has_arrived(stage, ks_phases >> (stage) & 1)); ks_phases ^= 1u << (stage); } while (0)

//# copy_piece(&T, &T, u32, u32, u32, u32, u64, bool): Fetch
//> copy_piece:
KS_FN void ks_$N_$T(ks_context ks, u32 site, $T* from, $T* tile, u32 rows, u32 row, u32 column, u32 count, u64 stride, bool is_aligned) {
    $T* to = tile + ks_place(rows, row, column);
#ifdef __CUDA_ARCH__
    if (is_aligned) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" :: "r"(ks_in_shared(to)), "l"(from), "r"(2 * count) : "memory");
        return;
    }
#endif
    KS_UNROLL(1) for (u32 k = 0; k < 8; k++) to[k].bits = k < count ? from[k * stride].bits : 0;
}
//# copies_commit(): Tile
//> copies_commit: gpu
#define ks_copies_commit(ks, site) asm volatile("cp.async.commit_group;" ::: "memory")
//# copies_wait(u32): Tile
//> copies_wait: gpu
// The fence orders a thread's own accesses before those of the copy engine and of `wgmma`.
template <u32 PENDING> KS_FN void ks_wait_for_copies() {
    asm volatile("cp.async.wait_group %0;" :: "n"(PENDING) : "memory");
#if ks_is_hopper
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}
#define ks_copies_wait(ks, site, pending) ks_wait_for_copies<pending>()
//> tiles_start roll_call stage_arm stage_wait copies_commit copies_wait: cpu
#define ks_$N(...) (void)0
//> stage_request: cpu
#define ks_$N_$T(...) (void)0

//# tile_product(&T, &T, &f32, count, u32, u32, bool, bool, bool): Tile
//> pair: gpu
KS_FN u32 ks_pair_$T(const $T* two) { u32 r; asm("mov.b32 %0, {%1, %2};" : "=r"(r) : "h"(two[0].bits), "h"(two[1].bits)); return r; }
//> descriptor: gpu
// What `wgmma` is told of a tile: its address, the bytes between panels, those between groups of 8 rows, and the swizzle.
KS_FN u64 ks_descriptor(const void* tile, u32 rows) { return ks_in_shared(tile) / 16 % 0x4000 | rows * 8ull << 16 | 64ull << 32 | 1ull << 62; }
//> load_square: gpu
// Loads 16 by 16 values of an operand that is stored with its `depth` along a row or down a column.
// `at` and `k` are constants, and are kept apart from the lane's own so that few addresses are computed.
template <bool IS_DOWN> KS_FN void ks_load_square(u32* to, const void* tile, u32 len, u32 depth, u32 at, u32 k, u32 own_at, u32 own_k) {
    u32 line = threadIdx.x % 8, own = IS_DOWN ? ks_place(depth, own_k + line, own_at) : ks_place(len, own_at + line, own_k);
    u32 fixed = IS_DOWN ? ks_place(depth, k, at) : ks_place(len, at, k), address = ks_in_shared(tile) + 2 * (own ^ fixed % 64) + fixed / 64 * 128;
    if (IS_DOWN) asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(address) : "memory");
    else asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(address) : "memory");
}
//> tile_product: gpu
// A warp has 16 rows of each slab of the result. A thread's values are in the order that both instructions give them.
template <u32 ROWS, u32 DEPTH, bool IS_HELD, bool A_IS_DOWN, bool B_IS_DOWN> KS_FN void ks_multiply$COUNT_$T($T* a, $T* b, f32* sums, u32 warp) {
    const u32 SLABS = ROWS == 256 ? 2 : 1, EACH = $COUNT / 2, HELD = SLABS * DEPTH / 4;
    u32 held[HELD];
    if (IS_HELD) { KS_UNROLL() for (u32 i = 0; i < HELD; i++) held[i] = ks_pair_$T(a + 2 * i); }
    __syncwarp();
#if ks_is_hopper
    // The empty statements keep the compiler from touching the registers while the tensor cores have them.
    if (IS_HELD) { KS_UNROLL() for (u32 i = 0; i < HELD; i++) asm volatile("" : "+r"(held[i]) :: "memory"); }
    KS_UNROLL() for (u32 i = 0; i < SLABS * EACH; i++) asm volatile("" : "+f"(sums[i]) :: "memory");
    u64 left = IS_HELD ? 0 : ks_descriptor(a, DEPTH) + warp / 4 * (A_IS_DOWN ? DEPTH : 64) * 8, right = ks_descriptor(b, DEPTH);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    KS_UNROLL() for (u32 k = 0; k < DEPTH; k += 16) KS_UNROLL() for (u32 slab = 0; slab < SLABS; slab++) {
        u64 x = left + (A_IS_DOWN ? ks_place(DEPTH, k, slab * 128) : ks_place(ROWS, slab * 128, k)) / 8;
        u64 y = right + (B_IS_DOWN ? ks_place(DEPTH, k, 0) : ks_place($COUNT, 0, k)) / 8;
        f32* d = sums + slab * EACH;
        u32* h = held + (slab * DEPTH + k) / 4;
        if constexpr (IS_HELD) asm volatile("wgmma.mma_async.sync.aligned.m64n$COUNTk16.f32.$T.$T {$REGISTERS}, {$INPUTA, $INPUTB, $INPUTC, $INPUTD}, $INPUTE, 1, 1, 1, $INPUTF;"
            : $SUMS : "r"(h[0]), "r"(h[1]), "r"(h[2]), "r"(h[3]), "l"(y), "n"(+B_IS_DOWN));
        else asm volatile("wgmma.mma_async.sync.aligned.m64n$COUNTk16.f32.$T.$T {$REGISTERS}, $INPUTA, $INPUTB, 1, 1, 1, $INPUTC, $INPUTD;"
            : $SUMS : "l"(x), "l"(y), "n"(+A_IS_DOWN), "n"(+B_IS_DOWN));
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    KS_UNROLL() for (u32 i = 0; i < SLABS * EACH; i++) asm volatile("" : "+f"(sums[i]) :: "memory");
#else
    u32 low = threadIdx.x & 8, high = threadIdx.x / 2 & 8;
    KS_UNROLL() for (u32 k = 0; k < DEPTH; k += 16) {
        if (!IS_HELD) { KS_UNROLL() for (u32 slab = 0; slab < SLABS; slab++)
            ks_load_square<A_IS_DOWN>(held + (slab * DEPTH + k) / 4, a, ROWS, DEPTH, slab * 128, k, warp * 16 + low, high); }
        KS_UNROLL() for (u32 column = 0; column < $COUNT; column += 16) {
            u32 y[4];
            ks_load_square<B_IS_DOWN>(y, b, $COUNT, DEPTH, column, k, high, low);
            KS_UNROLL() for (u32 slab = 0; slab < SLABS; slab++) KS_UNROLL() for (u32 half = 0; half < 2; half++) {
                f32* d = sums + slab * EACH + column / 2 + 4 * half;
                u32* h = held + (slab * DEPTH + k) / 4;
                asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.$T.$T.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                    : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(h[0]), "r"(h[1]), "r"(h[2]), "r"(h[3]), "r"(y[2 * half]), "r"(y[2 * half + 1]));
            }
        }
    }
#endif
}
#define ks_$N_$T(ks, site, a, b, sums, columns, ...) ks_multiply$COUNT_$T<__VA_ARGS__>(a, b, sums, ks_warp)
//> tile_product: cpu
static void ks_$N_$T(ks_context ks, u32 site, $T* a, $T* b, f32* sums, u32 columns, u32 rows, u32 depth, bool is_held, bool a_is_down, bool b_is_down) {
    u32 lane = threadIdx.x % 32;
    for (u32 slab = 0; slab < (rows == 256 ? 2 : 1); slab++) for (u32 k = 0; k < depth; k += 8) {
        // Eight values of each of this thread's two rows. Those of a fragment lie in four lanes.
        f32 x[2][8];
        u64 own, lanes[32];
        if (is_held) { __builtin_memcpy(&own, a + (slab * depth + k) / 2, 8); ks->exchange(ks, site, own, lanes); }
        for (u32 lower = 0; lower < 2; lower++) for (u32 j = 0; j < 8; j++) {
            u32 row = slab * 128 + threadIdx.x / 32 * 16 + lower * 8 + lane / 4;
            x[lower][j] = ks_to_f32_$T(is_held ? ks_unword_$T(lanes[lane / 4 * 4 + j / 2] >> (lower * 32 + j % 2 * 16))
                : a[a_is_down ? ks_place(depth, k + j, row) : ks_place(rows, row, k + j)]);
        }
        for (u32 i = 0; i < columns / 4; i++) for (u32 j = 0; j < 8; j++) {
            u32 column = i / 2 * 8 + lane % 4 * 2 + i % 2;
            f32 y = ks_to_f32_$T(b[b_is_down ? ks_place(depth, k + j, column) : ks_place(columns, column, k + j)]);
            f32* d = sums + slab * columns / 2 + i / 2 * 4 + i % 2;
            d[0] += x[0][j] * y; d[2] += x[1][j] * y;
        }
    }
}
