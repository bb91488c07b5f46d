//! Every operator, cast and method of numbers, against rustc's own result. See docs/testing.md.

// The tables spell out each operation, however needless.
#![allow(
    clippy::op_ref,
    clippy::unnecessary_cast,
    clippy::useless_conversion,
    clippy::clone_on_copy,
    clippy::bool_comparison,
    clippy::needless_borrow,
    clippy::neg_cmp_op_on_partial_ord,
    clippy::map_identity,
    clippy::map_clone,
    clippy::nonminimal_bool,
    clippy::eq_op,
    clippy::erasing_op,
    clippy::identity_op,
    clippy::modulo_one,
    clippy::absurd_extreme_comparisons,
    unused_variables
)]

#[macro_use]
mod table;
#[macro_use]
mod common;

mod booleans;
mod compare;
mod floats;
mod integers;
mod operands;
mod sanitizer;
