//! Helpers, methods, operators, generics and closures.

use std::ops::{Add, AddAssign, Mul, Neg};

use kernscope::prelude::*;
use kernscope_suite::run;

use self::geometry::{Complex, lerp as blend};
use crate::{upload, zeros};

mod geometry {
    use super::*;

    #[derive(Clone, Copy, Debug, DeviceType)]
    #[repr(C)]
    pub struct Complex<T> {
        pub re: T,
        pub im: T,
    }

    #[device]
    impl<T: Float> Complex<T> {
        pub const UNIT: Self = Self {
            re: T::ZERO,
            im: T::ONE,
        };

        pub fn new(re: T, im: T) -> Self {
            Self { re, im }
        }

        pub fn abs(&self) -> T {
            self.square().sqrt()
        }

        fn square(self) -> T {
            self.re * self.re + self.im * self.im
        }

        pub fn scale(&mut self, by: T) -> &mut Self {
            self.re *= by;
            self.im *= by;
            self
        }

        pub fn map<U: Float>(self, f: impl Fn(T) -> U) -> Complex<U> {
            Complex::new(f(self.re), f(self.im))
        }

        pub fn power<const N: usize>(self) -> Self {
            (1..N).fold(self, |z, _| z * self)
        }

        pub fn count<const N: usize>() -> usize {
            N
        }
    }

    #[device]
    impl<T: Float> Add for Complex<T> {
        type Output = Self;
        fn add(self, other: Self) -> Self::Output {
            Self::Output {
                re: self.re + other.re,
                im: self.im + other.im,
            }
        }
    }

    #[device]
    impl<T: Float> Mul for Complex<T> {
        type Output = Self;
        fn mul(self, o: Self) -> Self {
            Self::new(
                self.re * o.re - self.im * o.im,
                self.re * o.im + self.im * o.re,
            )
        }
    }

    #[device]
    impl Mul<Complex<f32>> for f32 {
        type Output = Complex<f32>;
        fn mul(self, z: Complex<f32>) -> Complex<f32> {
            z.map(|part| self * part)
        }
    }

    #[device]
    impl<T: Float> Neg for Complex<T> {
        type Output = Self;
        fn neg(self) -> Self {
            self.map(|part| -part)
        }
    }

    #[device]
    impl<T: Float> AddAssign<T> for Complex<T> {
        fn add_assign(&mut self, re: T) {
            self.re += re;
        }
    }

    #[device]
    impl<T: Float> PartialEq for Complex<T> {
        fn eq(&self, other: &Self) -> bool {
            self.re == other.re && self.im == other.im
        }
    }

    #[device]
    impl From<i32> for Complex<f32> {
        fn from(re: i32) -> Self {
            Self::new(re as f32, 0.0)
        }
    }

    pub trait Area {
        fn area(&self) -> f32;
    }

    #[device]
    impl Area for Complex<f32> {
        fn area(&self) -> f32 {
            self.re * self.im
        }
    }

    #[device]
    pub fn lerp<T: Float>(a: T, b: T, t: T) -> T {
        a + (b - a) * t
    }
}

#[device]
fn twice<T: DeviceType>(value: T, mut f: impl FnMut(T) -> T) -> T {
    let once = f(value);
    f(once)
}

#[device]
fn reduce<T: Number, F>(x: &[T], f: &F) -> T
where
    F: Fn(T, T) -> T,
{
    x[1..].iter().fold(x[0], |all, &v| f(all, v))
}

#[device]
fn larger(a: i32, b: i32) -> i32 {
    if a > b {
        return a;
    }
    b
}

#[device]
fn ends<const N: usize>(x: [i32; N]) -> (i32, i32) {
    (x[0], x[N - 1])
}

agree! {
    fn methods_and_operators(a: i32, b: i32) -> [Complex<f32>; 4] {
        use geometry::Area;
        let (mut z, w) = (Complex::new(a as f32, 0.5), Complex::from(b) + Complex::UNIT);
        z += w.abs();
        z.scale(2.0).scale(w.area());
        let back: Complex<f32> = a.into();
        let flags = u8::from(z == w) + 2 * u8::from(back != w) + Complex::<f32>::count::<4>() as u8;
        [z * w + -z, 0.25 * w.power::<3>(), w.map(f64::from).map(|v| v as f32), Complex::new(flags.into(), Complex::abs(&back))]
    }

    fn helpers_from_another_module(a: i32, b: i32) -> [f64; 2] {
        [blend(a as f64, b as f64, 0.3), geometry::lerp::<f32>(1.0, b as f32, 0.1).into()]
    }

    fn closures_capture_by_reference(a: i32, b: i32) -> [i32; 3] {
        let mut calls = 0;
        let mut count = |v: i32| { calls += 1; if v < 0 { return 0; } v + b };
        let first = count(a);
        let second = twice(a, &mut count);
        [first, twice(second, |v| twice(v, |w| w + a)), calls]
    }

    fn a_move_closure_has_its_own_copy(mut a: i32, b: i32) -> [i32; 4] {
        let mut next = move |by: i32| { a += by; a };
        a = 1000;
        let copied = twice(b, next);
        [next(1), next(1), copied, a]
    }

    fn functions_are_passed_by_name(a: i32, b: i32) -> [i32; 5] {
        let x = [a, b, 3];
        let (first, last) = ends(x);
        [reduce(&x, &larger), reduce(&x, &i32::min), reduce(&x, &|p, q| p * q), first - last, std::cmp::max(a, b)]
    }
}

#[kernel(instances(<f32, 2>))]
fn polynomial<T: Float, const N: usize>(r: &mut [T], x: &[T], coefficients: [T; N]) {
    for i in grid_stride(r.len()) {
        r[i] = coefficients
            .iter()
            .fold(T::zero(), |sum, &c| sum * x[i] + c)
            .max(T::ONE);
    }
}

#[test]
fn one_kernel_serves_every_float() {
    fn check<T: Float>() {
        let x = [-2.0, 0.5, 3.0].map(T::from_f32);
        let mut r = zeros(3);
        run(
            polynomial(&mut r, &upload(&x), [2.0, 1.0, 0.5].map(T::from_f32)),
            2,
        )
        .unwrap();
        assert_eq!(r.to_vec().unwrap(), [6.5, 1.5, 21.5].map(T::from_f32));
        run(polynomial(&mut r, &upload(&x), [T::ONE; 2]), 2).unwrap();
        assert_eq!(r.to_vec().unwrap(), [1.0, 1.5, 4.0].map(T::from_f32));
    }
    check::<f16>();
    check::<bf16>();
    check::<f32>();
    check::<f64>();
}

#[test]
fn a_helper_comes_from_another_crate() {
    #[kernel]
    fn hash(r: &mut [u32]) {
        r[0] = kernscope_suite::scramble(r[0]);
    }
    let mut r = upload(&[12345]);
    run(hash(&mut r), Grid::new(1, 1)).unwrap();
    assert_eq!(r.to_vec().unwrap(), [kernscope_suite::scramble(12345)]);
}

#[device]
fn on_pair<T: Number>(a: T, b: T, f: impl Fn((T, T)) -> T) -> T {
    f((a, b))
}

agree! {
    fn a_named_closure_that_calls_a_function_can_be_passed_on(a: i32, b: i32) -> i32 {
        let larger = |x: i32| i32::max(x, b);
        [a, 0].map(larger).into_iter().fold(0, i32::wrapping_add)
    }

    fn a_closure_learns_its_signature_from_the_helper(a: i32, b: i32) -> i32 {
        on_pair(a, b, |pair| (pair.0 - pair.1).abs())
    }
}
