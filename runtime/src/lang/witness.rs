//! What the witness, the dead copy of a body, uses to tie expressions to slots.

use std::marker::PhantomData;

use super::resolve::{Function, Method, Receiver};

/// Stands for a type that rustc infers.
pub struct Slot<T: ?Sized>(PhantomData<fn() -> *const T>);

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

#[inline(always)]
pub fn slot<T: ?Sized>() -> Slot<T> {
    Slot(PhantomData)
}

/// Ties a slot to an expression. `*see(slot, &place)` is still a place.
pub fn see<T: ?Sized>(_: Slot<T>, value: &T) -> &T {
    value
}

/// Ties a slot to a value, which still learns what type is expected of it.
pub fn tie<T>(_: Slot<T>, value: T) -> T {
    value
}

/// Gives the witness its result type.
pub fn witness<R>(_: Slot<R>, _: impl FnOnce() -> R) {}

/// Ties a constant's generic arguments to those of the value that it is matched against.
pub fn see_part<T: Receiver, P: Receiver<Base = T::Base>>(_: &T, _: &P) {}

/// A value for the witness, which never runs.
pub fn peek<'a, T: ?Sized>(_: Slot<T>) -> &'a T {
    unreachable!("the witness is dead code")
}

/// What a method is called on in the witness: the receiver, or a twin that learns the method's own
/// generic arguments.
pub fn proxy<'a, const NAME: u64, R: Receiver + ?Sized, S>(
    _: Slot<R>,
    _: Slot<S>,
    _: &'a R,
) -> &'a <R::Base as Method<NAME, R, S>>::Proxy
where
    R::Base: Method<NAME, R, S>,
{
    unreachable!("the witness is dead code")
}

/// The twin of an associated function, to hand it a turbofish.
pub fn twin<const NAME: u64, R: Receiver + ?Sized, F, S>(_: Slot<R>, _: Slot<S>, _: F) -> S
where
    R::Base: Function<NAME, F, S>,
{
    unreachable!("the witness is dead code")
}

/// Names the type before `::` in a path, whose generic arguments may be left to inference.
pub trait Owner {
    fn __owner() -> Slot<Self> {
        slot()
    }
}

impl<T: ?Sized> Owner for T {}
