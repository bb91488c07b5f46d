//! The traits that programs rely on, and that a change of a private field could take away. The
//! compiler checks these.

use std::fmt::Debug;
use std::hash::Hash;

use kernscope::gpu::{Dim3, Padded, Shared};
use kernscope::report::{Code, Direction, Limiter, Shape, Verdict};
use kernscope::{
    Bench, Buffer, Cache, Cubin, Device, Error, Event, Fault, Graph, Grid, Hazard, HazardKind,
    HazardSite, Loan, LoanMut, Log, LoopCheck, Pinned, Properties, Report, Storable, Stream, Sweep,
    Timing, View, ViewMut, WarmUp, Warmed,
};

use crate::kernels::fill;

macro_rules! implement {
    ($([$($bound:tt)*]: $($ty:ty),*;)*) => {$(
        const _: () = {
            const fn holds<T: $($bound)*>() {}
            $(holds::<$ty>();)*
        };
    )*};
}

implement! {
    [Debug + Send + Sync]: Event, Graph, WarmUp, Bench<()>, Shared<[f32]>;
    [Debug + Send + Sync + Clone]: Device, Stream, Cache, Padded<f32, 4>;
    [Debug + Send + Sync + Clone + PartialEq]: Report, Sweep, Timing, Warmed, Properties, Cubin, LoopCheck;
    [Debug + Send + Sync + Clone + Eq + Hash]: Fault, Hazard, HazardSite, Code;
    [Debug + Send + Sync + Copy + Eq + Hash]: Grid, Dim3, Log, HazardKind, Direction, Limiter, Shape, Verdict;
    [std::error::Error + Send + Sync + Clone + Eq + 'static]: Error, Fault, Hazard;
}

fn crosses_threads<T: Debug + Send + Sync>(_: T) {}

#[expect(dead_code, reason = "it only has to compile")]
fn memory_needs_no_more_of_its_elements<T: Storable>(
    memory: (Buffer<T>, Pinned<T>, View<T>, ViewMut<T>),
    loans: (Loan<T>, LoanMut<T>),
    r: &mut Buffer<u32>,
) {
    crosses_threads((memory, loans, fill(r, 0)));
}
