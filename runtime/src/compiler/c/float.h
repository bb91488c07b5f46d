// Floats. The half types are their bits in a struct, so that no header is needed.

//> to_bits: half
KS_FN u16 ks_to_bits_$T($T a) { return a.bits; }
//> from_bits: half
KS_FN $T ks_from_bits_$T(u16 bits) { $T a = {bits}; return a; }
//> to_bits:
KS_FN $U ks_to_bits_$T($T a) { $U bits; $Mmemcpy(&bits, &a, sizeof a); return bits; }
//> from_bits:
KS_FN $T ks_from_bits_$T($U bits) { $T a; $Mmemcpy(&a, &bits, sizeof a); return a; }
//> magnitude:
KS_FN $U ks_magnitude_$T($T a) { return ks_to_bits_$T(a) & (($U)~0ull >> 1); }
//> infinity:
#define ks_infinity_$T ((($U)~0ull >> 1 >> $FRACTION) << $FRACTION)
//> is_nan:
KS_FN bool ks_is_nan_$T($T a) { return ks_magnitude_$T(a) > ks_infinity_$T; }
//> is_infinite:
KS_FN bool ks_is_infinite_$T($T a) { return ks_magnitude_$T(a) == ks_infinity_$T; }
//> is_finite:
KS_FN bool ks_is_finite_$T($T a) { return ks_magnitude_$T(a) < ks_infinity_$T; }
//> is_normal:
KS_FN bool ks_is_normal_$T($T a) { return ks_is_finite_$T(a) && ks_magnitude_$T(a) >> $FRACTION; }
//> is_subnormal:
KS_FN bool ks_is_subnormal_$T($T a) { return ks_magnitude_$T(a) && !(ks_magnitude_$T(a) >> $FRACTION); }
//> next_up:
KS_FN $T ks_next_up_$T($T a) {
    $U bits = ks_to_bits_$T(a), magnitude = ks_magnitude_$T(a);
    if (ks_is_nan_$T(a) || bits == ks_infinity_$T) return a;
    return ks_from_bits_$T(!magnitude ? 1 : bits == magnitude ? bits + 1 : bits - 1);
}
//> next_down:
KS_FN $T ks_next_down_$T($T a) { return -ks_next_up_$T(-a); }
//> midpoint: f32 f64
KS_FN $T ks_midpoint_$T($T a, $T b) { return ks_is_finite_$T(a + b) ? (a + b) / 2 : a / 2 + b / 2; }
//> copysign:
KS_FN $T ks_copysign_$T($T a, $T b) { return ks_from_bits_$T(ks_magnitude_$T(a) | (ks_to_bits_$T(b) ^ ks_magnitude_$T(b))); }

//> floor ceil round trunc sqrt cbrt exp exp2 log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc: f32 f64
KS_FN $T ks_$N_$T($T a) { return $M$N$F(a); }
//> sin_cos: cpu
KS_FN void ks_sin_cos_$T($T a, $T* s, $T* c) { *s = ks_sin_$T(a); *c = ks_cos_$T(a); }
//> sin_cos:
KS_FN void ks_sin_cos_$T($T a, $T* s, $T* c) { sincos$F(a, s, c); }
//> hypot atan2: f32 f64
KS_FN $T ks_$N_$T($T a, $T b) { return $M$N$F(a, b); }
//> abs: f32 f64
KS_FN $T ks_abs_$T($T a) { return $Mfabs$F(a); }
//> round_ties_even:
KS_FN $T ks_round_ties_even_$T($T a) { return $Mrint$F(a); }
//> fract:
KS_FN $T ks_fract_$T($T a) { return a - $Mtrunc$F(a); }
//> signum: f32 f64
KS_FN $T ks_signum_$T($T a) { return a != a ? a : ks_copysign_$T(1, a); }
//> exp_m1:
KS_FN $T ks_exp_m1_$T($T a) { return $Mexpm1$F(a); }
//> ln:
KS_FN $T ks_ln_$T($T a) { return $Mlog$F(a); }
//> ln_1p:
KS_FN $T ks_ln_1p_$T($T a) { return $Mlog1p$F(a); }
//> log:
KS_FN $T ks_log_$T($T a, $T base) { return $Mlog$F(a) / $Mlog$F(base); }
//> powf:
KS_FN $T ks_powf_$T($T a, $T b) { return $Mpow$F(a, b); }
//> powi:
KS_FN $T ks_powi_$T($T a, i32 n) {
    $T result = 1;
    for (u32 left = n < 0 ? 0 - (u32)n : n; left; left >>= 1, a *= a) if (left & 1) result *= a;
    return n < 0 ? 1 / result : result;
}
//> rsqrt: cpu
KS_FN $T ks_rsqrt_$T($T a) { return ($T)(1 / __builtin_sqrt(a)); }
//> rsqrt:
KS_FN $T ks_rsqrt_$T($T a) { return rsqrt$F(a); }
//> rem: f32 f64
KS_FN $T ks_rem_$T($T a, $T b) { return $Mfmod$F(a, b); }
//> rem_euclid: f32 f64
KS_FN $T ks_rem_euclid_$T($T a, $T b) { $T r = ks_rem_$T(a, b); return r < 0 ? r + ks_abs_$T(b) : r; }
//> div_euclid: f32 f64
KS_FN $T ks_div_euclid_$T($T a, $T b) { $T q = $Mtrunc$F(a / b); return !(ks_rem_$T(a, b) < 0) ? q : b > 0 ? q - 1 : q + 1; }
//> min max: half
KS_FN $T ks_$N_$T($T a, $T b) { return ks_from_f32_$T(ks_$N_f32(ks_to_f32_$T(a), ks_to_f32_$T(b))); }
//> min: f32 f64 cpu
KS_FN $T ks_min_$T($T a, $T b) { return a != a || b < a ? b : a; }
//> max: f32 f64 cpu
KS_FN $T ks_max_$T($T a, $T b) { return a != a || b > a ? b : a; }
//> min max: f32 f64
KS_FN $T ks_$N_$T($T a, $T b) { return f$N$F(a, b); }
//> add: f32 f64
KS_FN $T ks_add_$T($T a, $T b) { return a + b; }
//> mul_add: f32 f64
KS_FN $T ks_mul_add_$T($T a, $T b, $T c) { return $Mfma$F(a, b, c); }

//> to_f32: bf16
KS_FN f32 ks_to_f32_bf16(bf16 a) { return ks_from_bits_f32((u32)a.bits << 16); }
//> to_f32: f16 gpu
KS_FN f32 ks_to_f32_f16(f16 a) { f32 r; asm("cvt.f32.f16 %0, %1;" : "=f"(r) : "h"(a.bits)); return r; }
//> to_f32: f16
KS_FN f32 ks_to_f32_f16(f16 a) {
    u32 sign = (u32)(a.bits & 0x8000) << 16, rest = (u32)(a.bits & 0x7fff) << 13;
    return rest >= 0x0f800000 ? ks_from_bits_f32(sign | rest | 0x7f800000) : ks_from_bits_f32(sign | rest) * 0x1p112f;
}
//> from_f32: f16 gpu
KS_FN f16 ks_from_f32_f16(f32 a) { f16 r; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(r.bits) : "f"(a)); return r; }
//> from_f32: f16
KS_FN f16 ks_from_f32_f16(f32 a) {
    u32 sign = ks_to_bits_f32(a) >> 16 & 0x8000, rest = ks_magnitude_f32(a);
    if (rest >= 0x47800000) return ks_from_bits_f16(sign | (rest > 0x7f800000 ? 0x7e00 : 0x7c00));
    // Adding a half leaves the bits of a subnormal `f16`, rounded, at the low end of an `f32`.
    if (rest < 0x38800000) return ks_from_bits_f16(sign | (ks_to_bits_f32(ks_from_bits_f32(rest) + 0.5f) & 0x7ff));
    return ks_from_bits_f16(sign | (rest - 0x38000000 + 0xfff + (rest >> 13 & 1)) >> 13);
}
//> from_f32: bf16
KS_FN bf16 ks_from_f32_bf16(f32 a) {
#if __CUDA_ARCH__ >= 800
    bf16 r; asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(r.bits) : "f"(a)); return r;
#else
    u32 bits = ks_to_bits_f32(a);
    return ks_from_bits_bf16((u16)(a != a ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16));
#endif
}
//> neg: half
KS_FN $T ks_neg_$T($T a) { return ks_from_bits_$T(a.bits ^ 0x8000); }
//> add sub mul: half
KS_FN $T ks_$N_$T($T a, $T b) {
#if __CUDA_ARCH__ >= ($FRACTION == 10 ? 530 : 900)
    $T r; asm("$N$RN.$T %0, %1, %2;" : "=h"(r.bits) : "h"(a.bits), "h"(b.bits)); return r;
#else
    return ks_from_f32_$T(ks_to_f32_$T(a) $OP ks_to_f32_$T(b));
#endif
}
//> div: f16 gpu
// One correction brings the quotient nearer than any two `f16`s' quotient comes to a tie.
KS_FN f16 ks_div_f16(f16 a, f16 b) {
    f32 top = ks_to_f32_f16(a), bottom = ks_to_f32_f16(b), inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(bottom));
    f32 quotient = top * inverse, rest = fmaf(-bottom, quotient, top);
    return ks_from_f32_f16(fabsf(rest) > 0 ? fmaf(rest, inverse, quotient) : quotient);
}
//> div: half
KS_FN $T ks_div_$T($T a, $T b) { return ks_from_f32_$T(ks_to_f32_$T(a) / ks_to_f32_$T(b)); }
//> mul_add: half
KS_FN $T ks_mul_add_$T($T a, $T b, $T c) {
#if __CUDA_ARCH__ >= ($FRACTION == 10 ? 530 : 800)
    $T r; asm("fma.rn.$T %0, %1, %2, %3;" : "=h"(r.bits) : "h"(a.bits), "h"(b.bits), "h"(c.bits)); return r;
#else
    // The exact sum is rounded to odd in `f32`, which leaves the last rounding enough to decide by.
    f64 product = (f64)ks_to_f32_$T(a) * ks_to_f32_$T(b), addend = ks_to_f32_$T(c), sum = product + addend, part = sum - product;
    f32 near = (f32)sum;
    f64 lost = (sum - near) + ((product - (sum - part)) + (addend - part));
    u32 bits = ks_to_bits_f32(near);
    if (ks_is_finite_f32(near) && !(bits & 1) && lost != 0) bits += (lost > 0) == !(bits >> 31) ? 1 : -1;
    return ks_from_f32_$T(ks_from_bits_f32(bits));
#endif
}
