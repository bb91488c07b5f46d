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

impl<T: ?Sized> Slot<T> {
    /// Ties the slot to an expression. `*slot.see(&place)` is still a place.
    pub fn see(self, value: &T) -> &T {
        value
    }

    /// A value for the witness, which never runs.
    pub fn peek<'a>(self) -> &'a T {
        dead()
    }
}

impl<T> Slot<T> {
    /// Ties the slot to a value, which still learns what type is expected of it.
    pub fn tie(self, value: T) -> T {
        value
    }
}

/// Where a witness gets its slots, so that it doesn't repeat the type errors of the user's body.
///
/// `BODY` is a constant that has a copy of that body in it. If the copy fails to check, this type
/// and every slot are erroneous to rustc, which says no more of what depends on them.
pub struct Gate<const BODY: bool>;

impl<const BODY: bool> Gate<BODY> {
    #[inline(always)]
    pub fn slot<T: ?Sized>(&self) -> Slot<T> {
        Slot(PhantomData)
    }

    pub fn pass<T>(&self, value: T) -> T {
        value
    }
}

/// Gives the witness its result type.
pub fn witness<R>(_: Slot<R>, _: impl FnOnce() -> R) {}

/// Ties a constant's generic arguments to those of the value that it is matched against.
pub fn see_part<T: Receiver, P: Receiver<Base = T::Base>>(_: &T, _: &P) {}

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
