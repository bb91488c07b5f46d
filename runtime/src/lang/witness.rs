//! What the witness, the dead copy of a body, uses to tie expressions to slots.

use std::marker::PhantomData;

use super::resolve::Receiver;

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
    dead()
}

pub(super) fn dead() -> ! {
    unreachable!("the witness is dead code")
}

/// Names the type before `::` in a path, whose generic arguments may be left to inference.
pub trait Owner {
    fn __owner() -> Slot<Self> {
        slot()
    }
}

impl<T: ?Sized> Owner for T {}
