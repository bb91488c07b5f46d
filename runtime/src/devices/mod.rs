//! The processors that run kernels, and their memory.

mod backend;
mod buffer;
mod cpu;
mod cuda;
mod device;
mod mailbox;
mod select;

pub(crate) use backend::{Call, Function};
pub use buffer::Buffer;
pub use device::Device;
pub(crate) use select::{preferred_machine, refuse_fork};
