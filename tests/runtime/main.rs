//! Devices, launches and the cache.

mod buffers;
mod cache;
mod driver;
mod faults;
mod graphs;
mod interop;
mod kernels;
mod launches;
mod printing;
mod sandbox;
mod setup;
mod streams;
mod traits;
mod versions;
