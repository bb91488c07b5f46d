//! A launch's arguments, as a list that needs no allocation.

use std::alloc::Layout;
use std::ffi::c_void;
use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

pub use crate::devices::Slice;
use crate::devices::Slices;

/// Device memory that a kernel can read as a `&[T]`: a [`Buffer`](crate::Buffer), a view,
/// [`Pinned`](crate::Pinned) memory, a slice or view of cudarc's, or a reference, `Box`, `Rc` or
/// `Arc` of one.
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

/// Device memory that a kernel can write as a `&mut [T]`: a [`Buffer`](crate::Buffer), a
/// [`ViewMut`](crate::ViewMut), [`Pinned`](crate::Pinned) memory, a slice or mutable view of
/// cudarc's, or a `&mut` or `Box` of one.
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
pub trait Writable<T> {
    fn slice_mut(&mut self) -> Slice<'_>;
}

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
        impl<T, M: Out<T> + ?Sized> Writable<T> for $pointer {
            fn slice_mut(&mut self) -> Slice<'_> {
                (**self).slice_mut()
            }
        }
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
pub trait List: Slices {
    /// Laid out as an array of pointers, one to each of the C function's parameters.
    type Pointers;

    fn pointers(&self) -> Self::Pointers;

    /// Visits the layout of each of those parameters.
    fn layouts(visit: &mut impl FnMut(Layout));

    /// The bytes that they take.
    #[inline]
    fn bytes() -> usize {
        let mut end = 0usize;
        Self::layouts(&mut |layout| end = end.next_multiple_of(layout.align()) + layout.size());
        end
    }
}

/// One run of pointers after another.
#[repr(C)]
pub struct Then<A, B>(pub A, pub B);

impl List for () {
    type Pointers = [*const c_void; 0];

    fn pointers(&self) -> Self::Pointers {
        []
    }

    fn layouts(_visit: &mut impl FnMut(Layout)) {}
}

impl<H: List, T: List> List for (H, T) {
    type Pointers = Then<H::Pointers, T::Pointers>;

    fn pointers(&self) -> Self::Pointers {
        Then(self.0.pointers(), self.1.pointers())
    }

    fn layouts(visit: &mut impl FnMut(Layout)) {
        H::layouts(visit);
        T::layouts(visit);
    }
}

impl List for Slice<'_> {
    type Pointers = [*const c_void; 2];

    fn pointers(&self) -> Self::Pointers {
        [
            ptr::from_ref(&self.address).cast(),
            ptr::from_ref(&self.len).cast(),
        ]
    }

    fn layouts(visit: &mut impl FnMut(Layout)) {
        visit(Layout::new::<u64>());
        visit(Layout::new::<u64>());
    }
}

/// An argument passed by value.
pub struct Value<T>(T);

impl<T> List for Value<T> {
    type Pointers = [*const c_void; 1];

    fn pointers(&self) -> Self::Pointers {
        [ptr::from_ref(&self.0).cast()]
    }

    fn layouts(visit: &mut impl FnMut(Layout)) {
        visit(Layout::new::<T>());
    }
}

impl<T> Slices for Value<T> {}

/// The argument for a `&[T]`.
pub fn read<T, M: In<T> + ?Sized>(memory: &M) -> Slice<'_> {
    memory.slice()
}

/// The argument for a `&mut [T]`.
pub fn write<T, M: Out<T> + ?Sized>(memory: &mut M) -> Slice<'_> {
    memory.slice_mut()
}

/// The argument for a `T`, which the kernel's definition requires to be `Storable`.
pub fn value<T>(value: T) -> Value<T> {
    Value(value)
}
