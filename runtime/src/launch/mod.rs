//! From a call of a kernel to its launch.

mod arguments;
mod chain;
mod kernel;

pub use arguments::{Arguments, In, Out, read, value, write};
pub use kernel::{Instance, Kernel, Listed};

/// A processor that runs kernels.
pub struct Device;

/// A kernel with its arguments, ready to launch.
#[must_use = "a kernel runs only once you call `.launch(grid)`"]
pub struct Launch<A> {
    instance: Instance,
    arguments: A,
}

/// Pairs an instance with the arguments of its parameters, in order.
pub fn launch<A: Arguments>(instance: Instance, arguments: A) -> Launch<A> {
    Launch {
        instance,
        arguments,
    }
}
