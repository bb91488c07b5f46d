//! Devices, launches and the cache.

mod cache;
mod driver;
mod faults;
mod kernels;
mod launches;
mod printing;
mod sandbox;
mod setup;
