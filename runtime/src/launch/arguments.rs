//! A launch's arguments, as a list that needs no allocation.

use std::ffi::c_void;
use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

use crate::Device;

/// Device memory that a kernel can read as a `&[T]`: a [`Buffer`](crate::Buffer), or a reference,
/// `Box`, `Rc` or `Arc` of one.
///
/// ```
/// fn takes_input(_: &impl kernscope::In<f32>) {}
/// takes_input(&kernscope::Device::cpu()?.upload(&[1.0])?);
/// # kernscope::Result::<()>::Ok(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not device memory holding `{T}`",
    label = "the kernel reads this as `&[{T}]`",
    note = "pass a `&Buffer<{T}>`; `device.upload(..)` makes one from host data"
)]
pub trait In<T>: Readable<T> {}

/// Device memory that a kernel can write as a `&mut [T]`: a [`Buffer`](crate::Buffer), or a
/// `&mut` or `Box` of one.
///
/// ```
/// fn takes_output(_: &mut impl kernscope::Out<f32>) {}
/// takes_output(&mut kernscope::Device::cpu()?.zeros(8)?);
/// # kernscope::Result::<()>::Ok(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not writable device memory holding `{T}`",
    label = "the kernel writes this as `&mut [{T}]`",
    note = "pass a `&mut Buffer<{T}>`; `device.zeros(len)` or `device.upload(..)` makes one"
)]
pub trait Out<T>: In<T> + Writable<T> {}

/// Seals [`In`].
pub trait Readable<T> {
    fn slice(&self) -> Slice<'_>;
}

/// Seals [`Out`].
pub trait Writable<T> {}

macro_rules! readable_through {
    ($($pointer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T, M: In<T> + ?Sized> In<T> for $pointer {}
        impl<T, M: In<T> + ?Sized> Readable<T> for $pointer {
            fn slice(&self) -> Slice<'_> {
                (**self).slice()
            }
        }
    )*};
}
readable_through!(&M, &mut M, Box<M>, Rc<M>, Arc<M>);

macro_rules! writable_through {
    ($($pointer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T, M: Out<T> + ?Sized> Out<T> for $pointer {}
        impl<T, M: Out<T> + ?Sized> Writable<T> for $pointer {}
    )*};
}
writable_through!(&mut M, Box<M>);

/// The arguments that a [`Launch`](crate::Launch) holds. Name it to take a launch of any kernel.
///
/// ```
/// use kernscope::{Arguments, Launch, Result};
///
/// fn run_once(launch: Launch<impl Arguments>) -> Result<()> {
///     launch.launch(1)
/// }
/// ```
pub trait Arguments: List {}

impl Arguments for () {}
impl<H: List, T: Arguments> Arguments for (H, T) {}

/// Seals [`Arguments`].
pub trait List {
    /// Laid out as an array of pointers, one to each of the C function's parameters.
    type Pointers;

    fn pointers(&self) -> Self::Pointers;

    /// Where the parameters end if they start at `offset`.
    fn end(offset: usize) -> usize;

    /// Visits the device of each slice.
    fn devices<'a>(&'a self, _visit: &mut impl FnMut(&'a Device)) {}
}

/// One run of pointers after another.
#[repr(C)]
pub struct Then<A, B>(pub A, pub B);

impl List for () {
    type Pointers = [*const c_void; 0];

    fn pointers(&self) -> Self::Pointers {
        []
    }

    fn end(offset: usize) -> usize {
        offset
    }
}

impl<H: List, T: List> List for (H, T) {
    type Pointers = Then<H::Pointers, T::Pointers>;

    fn pointers(&self) -> Self::Pointers {
        Then(self.0.pointers(), self.1.pointers())
    }

    fn end(offset: usize) -> usize {
        T::end(H::end(offset))
    }

    fn devices<'a>(&'a self, visit: &mut impl FnMut(&'a Device)) {
        self.0.devices(visit);
        self.1.devices(visit);
    }
}

/// Elements in a device's memory, borrowed for a launch.
pub struct Slice<'a> {
    pub(crate) address: u64,
    pub(crate) len: u64,
    pub(crate) device: &'a Device,
}

impl List for Slice<'_> {
    type Pointers = [*const c_void; 2];

    fn pointers(&self) -> Self::Pointers {
        [
            ptr::from_ref(&self.address).cast(),
            ptr::from_ref(&self.len).cast(),
        ]
    }

    fn end(offset: usize) -> usize {
        offset.next_multiple_of(8) + 16
    }

    fn devices<'a>(&'a self, visit: &mut impl FnMut(&'a Device)) {
        visit(self.device);
    }
}

/// An argument passed by value.
pub struct Value<T>(T);

impl<T> List for Value<T> {
    type Pointers = [*const c_void; 1];

    fn pointers(&self) -> Self::Pointers {
        [ptr::from_ref(&self.0).cast()]
    }

    fn end(offset: usize) -> usize {
        offset.next_multiple_of(align_of::<T>()) + size_of::<T>()
    }
}

/// The argument for a `&[T]`.
pub fn read<T, M: In<T> + ?Sized>(memory: &M) -> Slice<'_> {
    memory.slice()
}

/// The argument for a `&mut [T]`.
pub fn write<T, M: Out<T> + ?Sized>(memory: &mut M) -> Slice<'_> {
    M::slice(memory)
}

/// The argument for a `T`, which the kernel's definition requires to be `Storable`.
pub fn value<T>(value: T) -> Value<T> {
    Value(value)
}
