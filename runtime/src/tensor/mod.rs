//! Memory with a shape, whose index is checked on each axis.
//!
//! The host makes a [`TensorView`] or a [`TensorViewMut`] of a buffer, and a kernel takes it as a
//! `&Tensor` or a `&mut Tensor`.
//!
//! ```
//! use kernscope::prelude::*;
//! use kernscope::tensor::Tensor;
//!
//! #[kernel]
//! fn copy(r: &mut Tensor<u32, 2>, x: &Tensor<u32, 2>) {
//!     let (at, [rows, columns]) = (global_id(), r.shape());
//!     if at.y < rows && at.x < columns {
//!         r[[at.y, at.x]] = x[[at.y, at.x]];
//!     }
//! }
//!
//! # kernscope::set_cache(kernscope::Cache::off());
//! let device = Device::open()?;
//! let (mut r, x) = (device.zeros(6)?, device.upload(&[1, 2, 3, 4, 5, 6])?);
//! copy(&mut r.tensor_mut([3, 2])?, &x.tensor([2, 3])?.transpose()).launch((2, 3))?;
//! assert_eq!(r.to_vec()?, [1, 4, 2, 5, 3, 6]);
//! # kernscope::Result::<()>::Ok(())
//! ```

pub(crate) mod argument;
mod part;
mod view;

use std::ops::{Index, IndexMut};

use kernscope_macros::{DeviceType, device};

use crate::Storable;
pub use part::SubTensor;
pub use view::{TensorView, TensorViewMut};

/// What a kernel sees of a tensor view: elements on `N` axes, indexed as `t[[i, j]]`.
///
/// An index past the end of its axis is a fault that names the axis. Only kernels and their helpers
/// have one. See the [module](self) for an example, and [`SubTensor`] for one of its parts.
#[derive(Debug, DeviceType)]
pub struct Tensor<T: 'static, const N: usize> {
    // The compiler knows a tensor by this field's name, and takes the fields in this order.
    pub(crate) __elements: &'static mut [T],
    shape: [usize; N],
    strides: [usize; N],
    pub(crate) start: usize,
}

#[device]
impl<T: Storable, const N: usize> Tensor<T, N> {
    /// The length of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// How many elements apart the neighbours on each axis lie in memory.
    pub fn strides(&self) -> [usize; N] {
        self.strides
    }
}

/// The host's body of a method that the compiler has.
fn only_in_kernels() -> ! {
    unreachable!("only a kernel has a `Tensor`")
}

impl<T, const N: usize> Index<[usize; N]> for Tensor<T, N> {
    type Output = T;
    fn index(&self, _: [usize; N]) -> &T {
        only_in_kernels()
    }
}

impl<T, const N: usize> IndexMut<[usize; N]> for Tensor<T, N> {
    fn index_mut(&mut self, _: [usize; N]) -> &mut T {
        only_in_kernels()
    }
}
