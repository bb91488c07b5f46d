//! A matrix as a launch's argument: its tensor, a tensor map, and whether its rows are aligned.

use kernscope_macros::DeviceType;

use super::Matrix;
use crate::Storable;
use crate::backend::Tiling;
use crate::bundle::field::BundleField;
use crate::lang::facts::Passing;
use crate::launch::{Value, value};
use crate::tensor::TensorView;
use crate::tensor::argument::{Strided, read_tensor};

/// What tells the copy engine of a matrix and its tiles. The driver makes it.
#[derive(Clone, Copy, Debug, DeviceType)]
#[repr(C, align(64))]
pub struct TensorMap {
    // The compiler knows it by this name.
    __tensor_map: [u64; 16],
}

// SAFETY: these are the parameters that `matrix_argument` in the compiler makes. Any element will do here,
// so that rustc names the bound of the matrix's methods.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Storable, const ROWS: usize, const COLUMNS: usize, const AXES: usize> BundleField
    for &'a Matrix<T, ROWS, COLUMNS, AXES>
{
    type Host = &'a TensorView<'a, T, AXES>;
    type Passed = (Strided<'a, AXES>, (Value<TensorMap>, Value<usize>));

    fn pass(host: Self::Host) -> Self::Passed {
        let tensor = read_tensor(host);
        let backend = tensor.elements.home().map(|device| device.backend());
        let map = tiling(&tensor, ROWS).and_then(|tiling| backend?.tensor_map(&tiling));
        let is_aligned = value(map.is_some().into());
        let __tensor_map = map.unwrap_or_default();
        (tensor, (value(TensorMap { __tensor_map }), is_aligned))
    }

    fn passing() -> Passing {
        Passing::Whole { read_only: true }
    }
}

/// The matrix as the copy engine would see it, if its rows are aligned and its sizes within that's limits.
fn tiling<const AXES: usize>(tensor: &Strided<AXES>, rows: usize) -> Option<Tiling> {
    let mut tiling = Tiling {
        address: tensor.elements.address,
        shape: [1; 4],
        strides: [16; 3],
        rows: rows as u32,
    };
    let axes = tensor.shape.iter().zip(&tensor.strides).rev();
    for (axis, (&len, &stride)) in axes.enumerate() {
        *tiling.shape.get_mut(axis)? = len as u64;
        match axis {
            0 if stride != 1 => return None,
            1.. if len > 1 => tiling.strides[axis - 1] = 2 * stride as u64,
            _ => {}
        }
    }
    // An index past the end must still fit an `i32`.
    let fits = tiling.shape.iter().all(|len| (1..=1 << 30).contains(len))
        && tiling
            .strides
            .iter()
            .all(|&it| it.is_multiple_of(16) && it < 1 << 40)
        && tiling.address.is_multiple_of(16);
    fits.then_some(tiling)
}
