//! The processors that run kernels, and their memory.

mod backend;
mod buffer;
mod cpu;
mod cuda;
mod device;
mod foreign;
mod graph;
mod interop;
mod lane;
mod mailbox;
mod mailboxes;
mod memory;
mod order;
mod pinned;
mod properties;
mod select;
mod stream;
mod transfer;
mod view;

pub(crate) use backend::{Call, Function};
pub use buffer::Buffer;
pub use device::Device;
pub use graph::Graph;
pub use interop::{Loan, LoanMut};
pub use order::{Slice, Slices};
pub use pinned::Pinned;
pub use properties::Properties;
pub(crate) use select::{preferred_machine, refuse_fork};
pub use stream::{Event, Stream};
pub use view::{View, ViewMut};
