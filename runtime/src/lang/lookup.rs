//! Finds the device code behind a call, or makes rustc say that there is none.
//!
//! A look-up's inherent methods exist only where the callee does. Otherwise method resolution goes
//! on to [`Missing`], and the bound that then fails names no more than the user's own type or function.

use std::marker::PhantomData;
use std::ops::Deref;

use super::facts::{Callee, Twin};
use super::resolve::{Function, Method, Receiver};
use super::witness::{Slot, dead};

/// A method that kernels can call.
#[diagnostic::on_unimplemented(
    message = "a kernel can't call this method of `{Self}`",
    label = "not a device method",
    note = "if the method is yours, put `#[device]` on its `impl` block; docs/language.md lists the built-in ones"
)]
pub trait DeviceMethod {
    fn callee(_: Slot<Self>) -> Callee;
}

/// A function that kernels can call.
#[diagnostic::on_unimplemented(
    message = "a kernel can call only `#[device]` functions",
    label = "not a device function",
    note = "if the function is yours, put `#[device]` on it, or on its `impl` block"
)]
pub trait DeviceFunction: Sized {
    fn callee(_: Self) -> Callee;

    /// Stands in for the twin of a free function that has none.
    fn describe(item: Self) -> Twin {
        ("", Self::callee(item))
    }
}

/// The method `NAME` of an `R`. `S` carries the method's own generic arguments.
pub struct MethodOf<const NAME: u64, R: ?Sized, S>(Missing<R>, Slot<S>);

pub fn method<const NAME: u64, R: ?Sized, S>(of: Slot<R>, own: Slot<S>) -> MethodOf<NAME, R, S> {
    MethodOf(Missing(of), own)
}

/// As [`method`], for the witness, where the receiver's type is not known until now.
pub fn method_on<const NAME: u64, R: ?Sized, S>(
    _: Slot<R>,
    _: Slot<S>,
    _: &R,
) -> MethodOf<NAME, R, S> {
    dead()
}

impl<const NAME: u64, R: Receiver<Base: Method<NAME, R, S>> + ?Sized, S> MethodOf<NAME, R, S> {
    /// What the witness calls the method on: the receiver, or a twin that learns `S`.
    pub fn proxy<'a>(&self) -> &'a <R::Base as Method<NAME, R, S>>::Proxy {
        dead()
    }

    pub fn found(&self) -> Slot<Self> {
        Slot::NEW
    }
}

#[diagnostic::do_not_recommend]
impl<const NAME: u64, R: Receiver<Base: Method<NAME, R, S>> + ?Sized, S> DeviceMethod
    for MethodOf<NAME, R, S>
{
    fn callee(_: Slot<Self>) -> Callee {
        R::Base::callee()
    }
}

impl<const NAME: u64, R: ?Sized, S> Deref for MethodOf<NAME, R, S> {
    type Target = Missing<R>;
    fn deref(&self) -> &Missing<R> {
        &self.0
    }
}

/// The associated function `NAME` of an `R`, whose item is `F`.
pub struct FunctionOf<const NAME: u64, R: ?Sized, F, S>(Missing<F>, PhantomData<(Slot<R>, S)>);

pub fn associated<const NAME: u64, R: ?Sized, F, S>(
    _: Slot<R>,
    _: Slot<S>,
    _: F,
) -> FunctionOf<NAME, R, F, S> {
    FunctionOf(Missing(Slot::NEW), PhantomData)
}

impl<const NAME: u64, R: Receiver<Base: Function<NAME, F, S>> + ?Sized, F, S>
    FunctionOf<NAME, R, F, S>
{
    /// Coercing the item to a pointer ties its generic arguments to the twin's.
    pub fn tied(&self, _: <R::Base as Function<NAME, F, S>>::Pointer) -> Self {
        FunctionOf(Missing(Slot::NEW), PhantomData)
    }

    /// The twin, for the witness to hand it a turbofish.
    pub fn twin(&self) -> S {
        dead()
    }
}

#[diagnostic::do_not_recommend]
impl<const NAME: u64, R: Receiver<Base: Function<NAME, F, S>> + ?Sized, F, S> DeviceFunction
    for FunctionOf<NAME, R, F, S>
{
    fn callee(_: Self) -> Callee {
        R::Base::callee()
    }
}

impl<const NAME: u64, R: ?Sized, F, S> Deref for FunctionOf<NAME, R, F, S> {
    type Target = Missing<F>;
    fn deref(&self) -> &Missing<F> {
        &self.0
    }
}

/// A failed look-up, on a receiver or a function item `T`.
pub struct Missing<T: ?Sized>(Slot<T>);

impl<T: ?Sized> Missing<T> {
    pub fn proxy<'a>(&self) -> &'a T {
        dead()
    }

    pub fn found(&self) -> Slot<T> {
        self.0
    }

    pub fn tied<F>(&self, item: F) -> F {
        item
    }
}
