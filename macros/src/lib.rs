//! The macros of kernscope. Use them through that crate.
