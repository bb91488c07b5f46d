//! Kernels that are nothing but a few tests, the making of an index, and one write with no test of its own.
//!
//! A wrong proof shows only where an access is out of bounds and nothing has stopped the thread before it.
//! In a larger kernel that is rare, and another access's test on the host would mostly hide it.

use kernscope_suite::Random;

use super::{Context, PARAMS, Writer, indices};
use crate::kernel::{Kernel, params};
use crate::runner::Family;

pub fn kernel(seed: u64) -> Kernel {
    let mut random = Random(seed);
    let mut writer = Writer {
        extents: indices::extents(&mut random),
        random,
        scope: Vec::new(),
        names: 0,
        axes: 1,
        is_atomic: false,
        has_tensors: false,
        store: "",
        block: None,
        context: Context::default(),
    };
    // The tests are to bear on the buffer that is written.
    writer.extents[0].0 = "out.len()";
    let tests = 1 + writer.random.below(4);
    let tests = Vec::from_iter((0..tests).map(|_| writer.bound())).join(" && ");
    let is_uniform = writer.random.one_in(2);
    // The index starts from something that the tests may speak of.
    let start = match writer.random.one_in(4) {
        true => writer.position(),
        false => writer.extent(),
    };
    let (steps, at) = match writer.random.one_in(4) {
        true => (
            String::new(),
            writer.uniform(is_uniform, |w| w.value(3)).text,
        ),
        false => writer.chain(&start, is_uniform),
    };
    Kernel {
        seed,
        family: Family::Indices,
        helpers: String::new(),
        params: params(PARAMS),
        body: format!(
            "let (size, mut h) = (out.len(), 1_u64);\n\
             let sizes = Sizes {{ rows: m, columns: n }};\n\
             if {tests} {{\n{steps}let at = {at};\nout[at] = -7;\n}}\n"
        ),
        axes: 1,
        block: None,
    }
}
