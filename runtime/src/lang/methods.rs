//! The built-in methods that a kernel may call. Codegen knows each by its name.

use std::iter::{Cloned, Copied, Enumerate, Filter, Map, Rev, Skip, StepBy, Take, Zip};
use std::ops::{Range, RangeInclusive};
use std::{array, slice};

use half::{bf16, f16};

use super::facts::{Callee, Twin};
use super::numbers::{Float, Integer, Number};
use super::resolve::{Function, Method, Receiver, ScalarMethods, name};
use super::ty::Ty;
use super::types::DeviceType;

macro_rules! methods {
    ($generics:tt $base:ty, $owner:ty: $($name:ident)*) => {
        $(methods!(@one $generics $base, $owner, $name);)*
    };
    (@one [$($generics:tt)*] $base:ty, $owner:ty, $name:ident) => {
        #[diagnostic::do_not_recommend]
        impl<R: ?Sized, $($generics)*> Method<{ name(stringify!($name)) }, R, ()> for $base {
            type Proxy = R;
            fn callee() -> Callee {
                Callee::Method(stringify!($name), <$owner>::__ty())
            }
        }
    };
}

/// A built-in method can be named by its path too, as in `f32::max`.
#[diagnostic::do_not_recommend]
impl<const NAME: u64, F, T> Function<NAME, F, ()> for ScalarMethods<T>
where
    Self: Method<NAME, F, ()>,
{
    type Pointer = F;
    fn callee() -> Callee {
        <Self as Method<NAME, F, ()>>::callee()
    }
}

/// Declares a family of scalars that no public bound names.
macro_rules! families {
    ($($family:ident: $($ty:ty)*;)*) => {$(
        pub trait $family: DeviceType {}
        $(impl $family for $ty {})*
    )*};
}

families! {
    HasSign: i8 i16 i32 i64 isize f16 bf16 f32 f64;
    AnyNumber: u8 u16 u32 u64 usize i8 i16 i32 i64 isize f16 bf16 f32 f64;
    AnyInteger: u8 u16 u32 u64 usize i8 i16 i32 i64 isize;
    SignedInteger: i8 i16 i32 i64 isize;
    UnsignedInteger: u8 u16 u32 u64 usize;
    AnyFloat: f16 bf16 f32 f64;
    PrimitiveFloat: f32 f64;
    PrimitiveNumber: u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64;
}

methods!([T: Number] ScalarMethods<T>, T:
    min max clamp zero one cast_from to_f32 to_f64 rem_euclid div_euclid clone);
methods!([T: HasSign] ScalarMethods<T>, T: abs signum);
methods!([T: Integer] ScalarMethods<T>, T:
    wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem wrapping_neg wrapping_shl
    wrapping_shr wrapping_pow checked_add checked_sub checked_mul checked_div checked_rem
    checked_neg checked_shl checked_shr checked_pow saturating_add saturating_sub saturating_mul
    saturating_div saturating_pow overflowing_add overflowing_sub overflowing_mul count_ones
    count_zeros leading_zeros trailing_zeros leading_ones trailing_ones rotate_left rotate_right
    swap_bytes reverse_bits pow ilog2 ilog10 isqrt);
methods!([T: AnyInteger] ScalarMethods<T>, T:
    abs_diff ilog checked_ilog checked_ilog2 checked_ilog10 unbounded_shl unbounded_shr
    overflowing_div overflowing_rem overflowing_neg overflowing_shl overflowing_shr overflowing_pow
    wrapping_div_euclid wrapping_rem_euclid checked_div_euclid checked_rem_euclid
    overflowing_div_euclid overflowing_rem_euclid to_le to_be from_le from_be);
methods!([T: AnyNumber] ScalarMethods<T>, T:
    to_le_bytes to_be_bytes to_ne_bytes from_le_bytes from_be_bytes from_ne_bytes);
methods!([T: SignedInteger] ScalarMethods<T>, T:
    wrapping_abs checked_abs saturating_abs saturating_neg unsigned_abs is_negative is_positive
    cast_unsigned overflowing_abs checked_isqrt wrapping_add_unsigned checked_add_unsigned
    saturating_add_unsigned overflowing_add_unsigned wrapping_sub_unsigned checked_sub_unsigned
    saturating_sub_unsigned overflowing_sub_unsigned);
methods!([T: UnsignedInteger] ScalarMethods<T>, T:
    div_ceil next_multiple_of is_multiple_of is_power_of_two next_power_of_two wrapping_add_signed
    checked_add_signed saturating_add_signed overflowing_add_signed cast_signed
    checked_next_multiple_of checked_next_power_of_two);
methods!([T: Float] ScalarMethods<T>, T:
    from_f32 floor ceil round round_ties_even trunc fract copysign mul_add recip sqrt rsqrt cbrt
    powi powf exp exp2 exp_m1 ln ln_1p log log2 log10 hypot sin cos tan sin_cos asin acos atan
    atan2 sinh cosh tanh asinh acosh atanh erf erfc to_degrees to_radians is_nan is_infinite
    is_finite is_normal is_sign_positive is_sign_negative);
methods!([T: AnyFloat] ScalarMethods<T>, T: to_bits from_bits);
methods!([T: PrimitiveFloat] ScalarMethods<T>, T: is_subnormal next_up next_down);
methods!([T: PrimitiveNumber] ScalarMethods<T>, T: midpoint);
methods!([] ScalarMethods<bool>, (): then then_some);

/// The methods of arrays and slices.
pub enum SliceMethods {}
/// The methods of `Option`.
pub enum OptionMethods {}
/// The methods of iterators; `INDEXED` if the nth item can be had without those before it.
pub struct IteratorMethods<const INDEXED: bool>;

methods!([] SliceMethods, ():
    len is_empty get get_mut first last first_mut last_mut get_unchecked get_unchecked_mut iter
    iter_mut into_iter swap fill copy_from_slice split_at split_at_mut as_slice as_mut_slice
    chunks chunks_mut chunks_exact chunks_exact_mut windows contains map);
methods!([] OptionMethods, ():
    is_some is_none is_some_and is_none_or unwrap expect unwrap_or unwrap_or_else map map_or
    map_or_else and and_then or or_else xor filter zip copied cloned take replace as_ref as_mut);
methods!([const INDEXED: bool] IteratorMethods<INDEXED>, ():
    into_iter map filter enumerate rev copied cloned sum product fold for_each count any all
    position find min max);
methods!([] IteratorMethods<true>, (): zip step_by skip take contains);

macro_rules! receivers {
    ($([$($generics:tt)*] $ty:ty => $base:ty;)*) => {$(
        impl<$($generics)*> Receiver for $ty {
            type Base = $base;
        }
    )*};
}

receivers! {
    [T] [T] => SliceMethods;
    [T, const N: usize] [T; N] => SliceMethods;
    [T] Option<T> => OptionMethods;
    [T] Range<T> => IteratorMethods<true>;
    [T] RangeInclusive<T> => IteratorMethods<true>;
    [T] slice::Iter<'_, T> => IteratorMethods<true>;
    [T] slice::IterMut<'_, T> => IteratorMethods<true>;
    [T] slice::Chunks<'_, T> => IteratorMethods<true>;
    [T] slice::ChunksMut<'_, T> => IteratorMethods<true>;
    [T] slice::ChunksExact<'_, T> => IteratorMethods<true>;
    [T] slice::ChunksExactMut<'_, T> => IteratorMethods<true>;
    [T] slice::Windows<'_, T> => IteratorMethods<true>;
    [T, const N: usize] array::IntoIter<T, N> => IteratorMethods<true>;
    [I] StepBy<I> => IteratorMethods<true>;
    [I] Skip<I> => IteratorMethods<true>;
    [I] Take<I> => IteratorMethods<true>;
    [A, B] Zip<A, B> => IteratorMethods<true>;
    [I: Receiver] Rev<I> => I::Base;
    [I: Receiver] Enumerate<I> => I::Base;
    [I: Receiver] Copied<I> => I::Base;
    [I: Receiver] Cloned<I> => I::Base;
    [I, F] Map<I, F> => IteratorMethods<false>;
    [I, F] Filter<I, F> => IteratorMethods<false>;
}

/// Twins for the free functions of the standard library that kernels may call.
#[allow(non_camel_case_types)]
pub mod std_twins {
    use super::{Callee, DeviceType, Integer, Twin, Ty};

    macro_rules! twins {
        ($($name:ident = $path:literal [$($generics:tt)*] $signature:ty, $result:expr;)*) => {$(
            pub enum $name {}
            impl $name {
                pub fn describe<$($generics)*>(_: $signature) -> Twin {
                    ($path, Callee::Builtin(concat!("std::", stringify!($name)), $result))
                }
            }
        )*};
    }

    twins! {
        min = "core::cmp::min" [T: Integer] fn(T, T) -> T, T::__ty();
        max = "core::cmp::max" [T: Integer] fn(T, T) -> T, T::__ty();
        swap = "core::mem::swap" [T: DeviceType] fn(&mut T, &mut T), Ty::unit();
        replace = "core::mem::replace" [T: DeviceType] fn(&mut T, T) -> T, T::__ty();
        from_fn = "core::array::from_fn" [T: DeviceType, const N: usize, F] fn(F) -> [T; N], <[T; N]>::__ty();
    }
}
