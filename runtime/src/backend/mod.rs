//! The processors that run kernels: one trait, and a GPU, the CPU and the checker behind it.
//!
//! Nothing here knows the public handles. A back end sees addresses, and work that is in order.

#[allow(unsafe_code)]
mod check;
pub mod chores;
#[allow(unsafe_code)]
pub mod cpu;
#[allow(unsafe_code)]
pub mod cuda;
#[allow(unsafe_code)]
mod interface;
#[allow(unsafe_code)]
mod mailbox;
#[allow(unsafe_code)]
mod node;
mod properties;
pub mod tags;

pub use interface::{
    ALIGNMENT, Backend, Call, Dispatch, Facts, Function, Mark, Replay, Tiling, Transfer,
};
pub use mailbox::Mailbox;
pub use node::{Node, Recorded};
pub use properties::Properties;
