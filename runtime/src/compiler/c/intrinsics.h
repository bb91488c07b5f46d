// The table of intrinsics: `intrinsics.rs` explains its rows, and `emit/helpers.rs` its sections.
// Each takes the context and a site, which the CPU device reports by.

//# sync_threads(): Barrier
//> sync_threads: gpu
// The second form allows the threads of a warp to arrive apart.
KS_FN void ks_sync_threads(ks_context ks, u32 site) { if (KS_CONVERGES) __syncthreads(); else __barrier_sync(0); }
//> sync_threads: cpu
KS_FN void ks_sync_threads(ks_context ks, u32 site) { ks->barrier(ks, site); }
//# sync_warp(): WarpBarrier
//> sync_warp: gpu
KS_FN void ks_sync_warp(ks_context ks, u32 site) { __syncwarp(); }
//> sync_warp: cpu
KS_FN void ks_sync_warp(ks_context ks, u32 site) { u64 lanes[32]; ks->exchange(ks, site, 0, lanes); }
//# fence_block(): FenceBlock
//# fence_device(): FenceDevice
//> fence_block: gpu
KS_FN void ks_fence_block(ks_context ks, u32 site) { __threadfence_block(); }
//> fence_device: gpu
KS_FN void ks_fence_device(ks_context ks, u32 site) { __threadfence(); }
//> fence_block fence_device: cpu
KS_FN void ks_$N(ks_context ks, u32 site) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

//> dynamic_shared: gpu
extern __shared__ KS_ALIGN(KS_TILE_SHARED ? 1024 : 16) u8 ks_dynamic[];
KS_FN u8* ks_dynamic_shared(ks_context ks) { return ks_dynamic + KS_TILE_SHARED; }
//> dynamic_shared: cpu
KS_FN u8* ks_dynamic_shared(ks_context ks) { return ks->shared + KS_STATIC_SHARED + KS_TILE_SHARED; }
//> dynamic_bytes: gpu
KS_FN u64 ks_dynamic_bytes(ks_context ks) { u32 bytes; asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes)); return bytes - KS_TILE_SHARED; }
//> dynamic_bytes: cpu
KS_FN u64 ks_dynamic_bytes(ks_context ks) { return ks->dynamic_shared - KS_TILE_SHARED; }

//> word: float
KS_FN $U ks_word_$T($T v) { return ks_to_bits_$T(v); }
//> word:
KS_FN $U ks_word_$T($T v) { return ($U)v; }
//> unword: float
KS_FN $T ks_unword_$T(u64 word) { return ks_from_bits_$T(($U)word); }
//> unword:
KS_FN $T ks_unword_$T(u64 word) { return ($T)word; }

//> lane: gpu
KS_FN u32 ks_lane(ks_context ks) { u32 lane; asm("mov.u32 %0, %%laneid;" : "=r"(lane)); return lane; }
//> lane: cpu
KS_FN u32 ks_lane(ks_context ks) { return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 32; }
//# warp_ballot warp_any warp_all(bool): WarpReduce
//> warp_ballot: gpu
KS_FN u32 ks_warp_ballot(ks_context ks, u32 site, bool vote) { return __ballot_sync(~0u, vote); }
//> warp_ballot: cpu
KS_FN u32 ks_warp_ballot(ks_context ks, u32 site, bool vote) {
    u64 lanes[32];
    u32 live = ks->exchange(ks, site, vote, lanes), votes = 0;
    for (u32 lane = 0; lane < 32; lane++) if (live >> lane & 1 && lanes[lane]) votes |= 1u << lane;
    return votes;
}
//> warp_any:
KS_FN bool ks_warp_any(ks_context ks, u32 site, bool vote) { return ks_warp_ballot(ks, site, vote) != 0; }
//> warp_all:
KS_FN bool ks_warp_all(ks_context ks, u32 site, bool vote) { return ks_warp_ballot(ks, site, !vote) == 0; }
//# shuffle shuffle_up shuffle_down shuffle_xor(T, lane): Shuffle
//> shuffle: cpu
KS_FN $T ks_shuffle_$T(ks_context ks, u32 site, $T v, u32 lane) {
    u64 lanes[32];
    u32 live = ks->exchange(ks, site, ks_word_$T(v), lanes);
    return lane < 32 && live >> lane & 1 ? ks_unword_$T(lanes[lane]) : v;
}
//> shuffle_up: cpu
KS_FN $T ks_$N_$T(ks_context ks, u32 site, $T v, u32 n) { return ks_shuffle_$T(ks, site, v, ks_lane(ks) - n); }
//> shuffle_down: cpu
KS_FN $T ks_$N_$T(ks_context ks, u32 site, $T v, u32 n) { return ks_shuffle_$T(ks, site, v, ks_lane(ks) + n); }
//> shuffle_xor: cpu
KS_FN $T ks_$N_$T(ks_context ks, u32 site, $T v, u32 n) { return ks_shuffle_$T(ks, site, v, ks_lane(ks) ^ n); }
//> shuffle:
KS_FN $T ks_shuffle_$T(ks_context ks, u32 site, $T v, u32 lane) {
    return ks_unword_$T(__shfl_sync(~0u, ($W)ks_word_$T(v), lane < 32 ? lane : ks_lane(ks)));
}
//> shuffle_up shuffle_down shuffle_xor:
KS_FN $T ks_$N_$T(ks_context ks, u32 site, $T v, u32 n) { return ks_unword_$T(__shfl_$OP_sync(~0u, ($W)ks_word_$T(v), n % 32)); }
//# match_any(T): WarpMatch
//> match_any: cpu
KS_FN u32 ks_$N_$T(ks_context ks, u32 site, $T v) {
    u64 lanes[32];
    u32 live = ks->exchange(ks, site, ($U)v, lanes), peers = 0;
    for (u32 lane = 0; lane < 32; lane++) if (live >> lane & 1 && lanes[lane] == ($U)v) peers |= 1u << lane;
    return peers;
}
//> match_any:
// The instruction takes time for each different value, so a byte votes on its bits instead.
KS_FN u32 ks_$N_$T(ks_context ks, u32 site, $T v) {
#if __CUDA_ARCH__ >= 700 && $BITS > 8
    return __match_any_sync(~0u, ($W)v);
#else
    u32 peers = __ballot_sync(~0u, true);
    // In C, each bit would be tested twice. With a mask in place of the shift, NVRTC 13.0 can run out of predicates.
    KS_UNROLL() for (u32 bit = 0; bit < $BITS; bit++) asm volatile("{ .reg .pred set; .reg .b32 same;"
        "shl.b32 same, %1, %2; setp.lt.s32 set, same, 0; vote.sync.ballot.b32 same, set, -1;"
        "@!set not.b32 same, same; and.b32 %0, %0, same; }" : "+r"(peers) : "r"((u32)(($W)v >> (bit & 32))), "r"(31 - bit % 32));
    return peers;
#endif
}

//> sum:
#define ks_sum_$T ks_add_$T
//# warp_sum warp_min warp_max(T): WarpReduce
//> warp_sum warp_min warp_max:
KS_FN $T ks_$N_$T(ks_context ks, u32 site, $T v) { return ks_lanes_$OP_$T(ks, site, v, ks_warp_ballot(ks, site, true)); }
//> lanes_sum lanes_min lanes_max:
KS_FN $T ks_$N_$T(ks_context ks, u32 site, $T v, u32 live) {
    if (__builtin_expect(live == ~0u, 1)) {
        KS_UNROLL() for (u32 n = 16; n; n /= 2) v = ks_$OP_$T(v, ks_shuffle_xor_$T(ks, site, v, n));
        return v;
    }
    $T all = ks_shuffle_$T(ks, site, v, ks_trailing_zeros_u32(live));
    KS_UNROLL(1) while (live &= live - 1) all = ks_$OP_$T(all, ks_shuffle_$T(ks, site, v, ks_trailing_zeros_u32(live)));
    return all;
}
//> all_arrive: gpu
// A barrier that tells whether no thread has ended.
KS_FN bool ks_all_arrive(ks_context ks, u32 site, u32 threads) {
    if (KS_CONVERGES) return __syncthreads_count(1) == threads;
    u32 count;
    asm volatile("barrier.red.popc.u32 %0, 0, 1;" : "=r"(count) :: "memory");
    return count == threads;
}
//> all_arrive: cpu
KS_FN bool ks_all_arrive(ks_context ks, u32 site, u32 threads) { ks_sync_threads(ks, site); return false; }
//# block_sum block_min block_max(T, u32, u32, &T, &u32): BlockReduce
//> block_sum block_min block_max:
// `parts` takes each warp's result. If some thread has ended, `warps` learns which warps gave one.
KS_FN $T ks_$N_$T(ks_context ks, u32 site, $T v, u32 rank, u32 threads, $T* parts, u32* warps) {
    u32 lanes = ks_warp_ballot(ks, site, true);
    v = ks_lanes_$OP_$T(ks, site, v, lanes);
    if (!(lanes & ((1u << rank % 32) - 1))) parts[rank / 32] = v;
    if (ks_all_arrive(ks, site, threads)) {
        v = parts[0];
        for (u32 warp = 1; warp < (threads + 31) / 32; warp++) v = ks_$OP_$T(v, parts[warp]);
    } else {
        ks_exchange_u32(warps, 0);
        ks_sync_threads(ks, site);
        ks_fetch_or_u32(warps, 1u << rank / 32);
        ks_sync_threads(ks, site);
        u32 live = *warps;
        v = parts[ks_trailing_zeros_u32(live)];
        KS_UNROLL(1) while (live &= live - 1) v = ks_$OP_$T(v, parts[ks_trailing_zeros_u32(live)]);
    }
    ks_sync_threads(ks, site);
    return v;
}

//> is_local: gpu
// A GPU has no atomics on a thread's own variables, and needs none.
KS_FN bool ks_is_local(const void* p) { return __isLocal(p); }
//> is_local: cpu
KS_FN bool ks_is_local(const void* p) { return false; }
//> compare_swap: gpu u16
KS_FN u16 ks_compare_swap_u16(u16* p, u16 old, u16 v) {
#if __CUDA_ARCH__ >= 700
    asm volatile("atom.cas.b16 %0, [%1], %0, %2;" : "+h"(old) : "l"(p), "h"(v) : "memory");
    return old;
#else
    u32 *word = (u32*)((u64)p & ~3ull), shift = (u64)p % 4 * 8, seen = *(volatile u32*)word, before;
    do {
        before = seen;
        if ((u16)(before >> shift) != old) break;
        seen = atomicCAS(word, before, before ^ (u32)(old ^ v) << shift);
    } while (seen != before);
    return (u16)(before >> shift);
#endif
}
//> compare_swap: gpu
KS_FN $T ks_compare_swap_$T($T* p, $T old, $T v) { return ($T)atomicCAS(($U*)p, ($U)old, ($U)v); }
//> compare_swap: cpu
KS_FN $T ks_compare_swap_$T($T* p, $T old, $T v) { __atomic_compare_exchange_n(p, &old, v, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); return old; }
//> exchange: gpu half
KS_FN $T ks_exchange_$T($T* p, $T v) {
    u16 seen = *(volatile u16*)p, old;
    do { old = seen; seen = ks_compare_swap_u16((u16*)p, old, v.bits); } while (seen != old);
    return ks_unword_$T(old);
}
//> exchange: gpu
KS_FN $T ks_exchange_$T($T* p, $T v) { return ks_unword_$T(atomicExch(($U*)p, ks_word_$T(v))); }
//> exchange: cpu
KS_FN $T ks_exchange_$T($T* p, $T v) { return ks_unword_$T(__atomic_exchange_n(($U*)p, ks_word_$T(v), __ATOMIC_RELAXED)); }
//> fetch_add: gpu f64
KS_FN f64 ks_fetch_add_f64(f64* p, f64 v) {
#if __CUDA_ARCH__ >= 600
    return atomicAdd(p, v);
#else
    u64 seen = *(volatile u64*)p, old;
    do { old = seen; seen = atomicCAS((u64*)p, old, (u64)__double_as_longlong(__longlong_as_double(old) + v)); } while (seen != old);
    return __longlong_as_double(old);
#endif
}
//> fetch_add: gpu half
KS_FN $T ks_fetch_add_$T($T* p, $T v) {
    u16 old;
#if __CUDA_ARCH__ >= ($FRACTION == 7 ? 900 : 700)
    asm volatile("atom.add.noftz.$T %0, [%1], %2;" : "=h"(old) : "l"(p), "h"(v.bits) : "memory");
#else
    u16 seen = *(volatile u16*)p;
    do { old = seen; seen = ks_compare_swap_u16((u16*)p, old, ks_word_$T(ks_add_$T(ks_unword_$T(old), v))); } while (seen != old);
#endif
    return ks_unword_$T(old);
}
//> fetch_add: gpu float
KS_FN $T ks_fetch_add_$T($T* p, $T v) { return atomicAdd(p, v); }
//> fetch_add fetch_and fetch_or fetch_xor: gpu integer
KS_FN $T ks_$N_$T($T* p, $T v) { return ($T)atomic$CAPITAL(($U*)p, ($U)v); }
//> fetch_min fetch_max: gpu integer
KS_FN $T ks_$N_$T($T* p, $T v) { return atomic$CAPITAL(p, v); }
//> fetch_add fetch_and fetch_or fetch_xor: cpu integer
KS_FN $T ks_$N_$T($T* p, $T v) { return __atomic_$N(p, v, __ATOMIC_RELAXED); }
//> fetch_add fetch_min fetch_max:
KS_FN $T ks_$N_$T($T* p, $T v) {
    $U seen = *(volatile $U*)p, old;
    do {
        old = seen;
        seen = ks_compare_swap_$U(($U*)p, old, ks_word_$T(ks_$OP_$T(ks_unword_$T(old), v)));
    } while (seen != old);
    return ks_unword_$T(old);
}
//# atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor(&T, T): AtomicUpdate
//> atomic_add atomic_min atomic_max atomic_and atomic_or atomic_xor:
KS_FN $T ks_$N_$T(ks_context ks, u32 site, $T* p, $T v) {
    if (!ks_is_local(p)) return ks_fetch_$OP_$T(p, v);
    $T old = *p; *p = ks_$OP_$T(old, v); return old;
}
//> atomic_sub:
KS_FN $T ks_$N_$T(ks_context ks, u32 site, $T* p, $T v) { return ks_atomic_add_$T(ks, site, p, ks_neg_$T(v)); }
//# atomic_swap(&T, T): AtomicSwap
//> atomic_swap:
KS_FN $T ks_$N_$T(ks_context ks, u32 site, $T* p, $T v) {
    if (!ks_is_local(p)) return ks_exchange_$T(p, v);
    $T old = *p; *p = v; return old;
}
//# atomic_compare_exchange(&T, T, T): AtomicUpdate
//> atomic_compare_exchange:
KS_FN $T ks_$N_$T(ks_context ks, u32 site, $T* p, $T current, $T v) {
    if (!ks_is_local(p)) return ks_compare_swap_$T(p, current, v);
    $T old = *p; if (old == current) *p = v; return old;
}
//# atomic_load(&T): AtomicLoad
//> atomic_load: half
KS_FN $T ks_$N_$T(ks_context ks, u32 site, $T* p) { return ks_unword_$T(*(volatile u16*)p); }
//> atomic_load:
KS_FN $T ks_$N_$T(ks_context ks, u32 site, $T* p) { return *(volatile $T*)p; }
//# atomic_store(&T, T): AtomicStore
//> atomic_store: half
KS_FN void ks_$N_$T(ks_context ks, u32 site, $T* p, $T v) { *(volatile u16*)p = v.bits; }
//> atomic_store:
KS_FN void ks_$N_$T(ks_context ks, u32 site, $T* p, $T v) { *(volatile $T*)p = v; }

// The last operand says that the address is known to be aligned to the width before it.
//# load_vector(&T, &T, u32, u32, bool): Read
//# store_vector(&T, &T, u32, u32, bool): Write
//> load_vector: cpu
KS_FN void ks_$N_$T(ks_context ks, u32 site, $T* p, $T* v, u32 count, u32 width, bool aligned) { __builtin_memcpy(v, p, count * sizeof *p); }
//> store_vector: cpu
KS_FN void ks_$N_$T(ks_context ks, u32 site, $T* p, $T* v, u32 count, u32 width, bool aligned) { __builtin_memcpy(p, v, count * sizeof *p); }
//> move:
// Copies `WIDTH` bytes at a time to or from `p`, if it is aligned to that. Even a loop that unrolls
// costs NVRTC time, so a single access has none.
template <bool STORES, u32 COUNT, u32 WIDTH, bool ALIGNED, class T> KS_FN void ks_move(T* p, T* v) {
    const u32 N = WIDTH > sizeof(T) ? WIDTH / sizeof(T) : 1;
    if constexpr (ALIGNED && COUNT == N) {
        struct Piece { T at[N]; };
        struct KS_ALIGN(N * sizeof(T)) Wide { Piece piece; };
        if constexpr (STORES) { Wide wide = {*(Piece*)v}; *(Wide*)p = wide; }
        else { Wide wide = *(Wide*)p; *(Piece*)v = wide.piece; }
    } else if (ALIGNED || (u64)p % WIDTH == 0) {
        KS_UNROLL() for (u32 k = 0; k < COUNT; k += N) ks_move<STORES, N, WIDTH, true>(p + k, v + k);
    } else {
        KS_UNROLL() for (u32 k = 0; k < COUNT; k++) if (STORES) p[k] = v[k]; else v[k] = p[k];
    }
}
//> load_vector:
#define ks_$N_$T(ks, site, p, v, count, width, aligned) ks_move<false, count, width, aligned>(p, v)
//> store_vector:
#define ks_$N_$T(ks, site, p, v, count, width, aligned) ks_move<true, count, width, aligned>(p, v)

//# watch(any): Observe
//> watch: cpu
KS_FN void ks_watch(ks_context ks, u32 point, u64 word) { ks->watch(ks, point, (const void*)word); }
