//! A tensor as a launch's argument: its elements as a slice, then its shape, then its strides.

use std::alloc::Layout;
use std::ffi::c_void;
use std::ptr;

use super::{Tensor, TensorView, TensorViewMut};
use crate::device::{Slice, Slices};
use crate::lang::facts::Facts;
use crate::launch::{List, Then};
use crate::{DeviceType, Storable};

/// The argument for a tensor. Every index within `shape` lies within `elements`.
#[derive(Clone, Copy)]
pub struct Strided<'a, const N: usize> {
    pub(crate) elements: Slice<'a>,
    pub(crate) shape: [usize; N],
    pub(crate) strides: [usize; N],
}

impl<const N: usize> List for Strided<'_, N> {
    type Pointers = Then<[*const c_void; 2], [[*const c_void; N]; 2]>;

    fn pointers(&self) -> Self::Pointers {
        let each = |sizes: &[usize; N]| sizes.each_ref().map(|size| ptr::from_ref(size).cast());
        Then(
            self.elements.pointers(),
            [each(&self.shape), each(&self.strides)],
        )
    }

    fn layouts(visit: &mut impl FnMut(Layout)) {
        Slice::layouts(visit);
        (0..2 * N).for_each(|_| visit(Layout::new::<u64>()));
    }
}

impl<const N: usize> Slices for Strided<'_, N> {
    fn slices<'a>(&'a self, visit: &mut impl FnMut(&'a Slice<'a>)) {
        visit(&self.elements);
    }
}

/// The argument for a `&Tensor<T, N>`.
pub fn read_tensor<'a, T, const N: usize>(view: &'a TensorView<'_, T, N>) -> Strided<'a, N> {
    view.0
}

/// The argument for a `&mut Tensor<T, N>`.
pub fn write_tensor<'a, T, const N: usize>(
    view: &'a mut TensorViewMut<'_, T, N>,
) -> Strided<'a, N> {
    let mut strided = view.0.0;
    strided.elements = strided.elements.writing();
    strided
}

/// A [`TensorViewMut`] without its lifetime, which a `&mut` in a struct could not shorten.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a writable tensor of `{T}` with {N} axes",
    note = "`buffer.tensor_mut(shape)?` makes one"
)]
pub trait WritableTensor<T, const N: usize> {
    /// As [`write_tensor`].
    fn strided(&mut self) -> Strided<'_, N>;
}

impl<T, const N: usize> WritableTensor<T, N> for TensorViewMut<'_, T, N> {
    fn strided(&mut self) -> Strided<'_, N> {
        write_tensor(self)
    }
}

/// Holds for the type that the macro took for a `Tensor<T, N>` by its name.
#[diagnostic::on_unimplemented(
    message = "a kernel can't take a reference to `{Self}`",
    note = "use `kernscope::tensor::Tensor`, with elements that a buffer can hold"
)]
pub trait IsTensor<T, const N: usize>: DeviceType {
    /// Notes the type of a kernel's parameter.
    fn add_parameter((): (), facts: &mut Facts) {
        facts.ty(Self::__ty());
    }
}

impl<T: Storable, const N: usize> IsTensor<T, N> for Tensor<T, N> {}
