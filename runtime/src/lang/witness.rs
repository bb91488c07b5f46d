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

impl<T: ?Sized> Slot<T> {
    pub const NEW: Self = Slot(PhantomData);
}

/// What a witness reaches its slots through, so that it doesn't repeat the type errors of the user's body.
///
/// `BODY` is a constant that has a copy of that body in it. If the copy fails to check, this type
/// is erroneous to rustc, which then says nothing of what depends on it.
#[derive(Clone, Copy)]
pub struct Gate<const BODY: bool>;

impl<const BODY: bool> Gate<BODY> {
    /// Ties a slot to an expression. `*gate.see(slot, &place)` is still a place.
    pub fn see<T: ?Sized>(self, _: Slot<T>, value: &T) -> &T {
        value
    }

    /// Ties a slot to a value, which still learns what type is expected of it.
    pub fn tie<T>(self, _: Slot<T>, value: T) -> T {
        value
    }

    /// A value for the witness, which never runs.
    pub fn peek<'a, T: ?Sized>(self, _: Slot<T>) -> &'a T {
        dead()
    }

    /// A function that the body names. It is only borrowed, so a closure that calls it can still be `Fn`.
    pub fn item<'a, T>(self, _: &&mut T) -> &'a mut T {
        dead()
    }
}

/// Gives the witness its result type.
pub fn witness<R>(_: Slot<R>, _: impl FnOnce() -> R) {}

/// Ties a constant's generic arguments to those of the value that it is matched against.
pub fn see_part<T: Receiver, P: Receiver<Base = T::Base>>(_: &T, _: &P) {}

/// A value for code that never runs.
pub fn any<T>() -> T {
    dead()
}

pub(super) fn dead() -> ! {
    unreachable!("the witness is dead code")
}

/// Names the type before `::` in a path, whose generic arguments may be left to inference.
pub trait Owner {
    fn __owner() -> Slot<Self> {
        Slot::NEW
    }
}

impl<T: ?Sized> Owner for T {}

/// The number of a binding, which is what a variable's name stands for in a tree.
#[diagnostic::on_unimplemented(
    message = "a kernel can't tell this function from the macro's variable of the same name",
    label = "rename one of them"
)]
pub trait IsVariable: Sized {
    fn check(_: Self) {}
}

#[diagnostic::do_not_recommend]
impl IsVariable for super::tree::BindingId {}
