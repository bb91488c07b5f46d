//! Warm-up and benchmarks. A warm-up takes every kernel of its program, so these are a program apart.

mod bench;
mod kernels;
#[allow(dead_code)]
#[path = "../runtime/sandbox.rs"]
mod sandbox;
mod warm_up;
