//! Takes each tensor's rows to be contiguous, so that its last index is as a flat index is, and
//! each matrix's to be aligned.
//!
//! It is all of them or none, so that one fitted version serves every mix of strided tensors.

use crate::compiler::analysis::{Host, Input};
use crate::compiler::ir::{Def, Function, size};
use crate::lang::ty::Scalar;

/// Gives the arguments that it has taken to be one, which the host must test.
pub fn assume_contiguous_rows(f: &mut Function, host: Host) -> Vec<Input> {
    let strides = std::mem::take(&mut f.usually_one);
    let inputs = Vec::from_iter(strides.iter().filter_map(|&var| match f.vars[var].def {
        Def::Argument(position) => Some(Input::Argument(position, 0, Scalar::U64)),
        _ => None,
    }));
    let holds = match host {
        Host::Nothing => false,
        Host::Usual => true,
        Host::Like(value) => inputs.iter().all(|&input| value(input) == 1),
    };
    if !holds || strides.is_empty() {
        return Vec::new();
    }
    for var in strides {
        f.replace(var, size(1));
    }
    f.edit(Function::push);
    inputs
}
