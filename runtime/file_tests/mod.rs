//! Each pass, on a small kernel: the IR before it and after it is in `NAME.ir`, in this folder.
//! `KERNSCOPE_TEST_BLESS=1` rewrites those files.

use std::cell::RefCell;

use super::analysis::Host;
use super::ir::Function;
use super::{Versions, passes, pipeline};
use crate::prelude::*;
use crate::tensor::Tensor;
use crate::{Arguments, Launch};

thread_local! {
    /// Each pass that this thread has run, with the IR before and after.
    static RUNS: RefCell<Vec<(&'static str, String, String)>> = const { RefCell::new(Vec::new()) };
}

pub fn note(pass: &'static str, before: String, after: String) {
    RUNS.with_borrow_mut(|runs| runs.push((pass, before, after)));
}

/// What the first run of a pass that changes anything does, while `work` translates a kernel.
fn change(pass: &str, work: impl FnOnce()) -> String {
    work();
    let (_, before, after) = (RUNS.take().into_iter())
        .find(|run| run.0 == pass && run.1 != run.2)
        .expect("the pass changes something");
    format!("{before}\n---- after {pass} ----\n\n{after}")
}

fn translated(launch: Launch<impl Arguments>) -> Versions {
    super::translate(launch.__definition()).unwrap()
}

fn prepared(launch: Launch<impl Arguments>) -> Function {
    translated(launch).usual.kernel.function.clone()
}

fn buffer<T: Zeroable>() -> Buffer<T> {
    crate::set_log(crate::Log::Off);
    Device::cpu().unwrap().zeros(1).unwrap()
}

/// The files are built into the binary, which may run far from the checkout.
macro_rules! file_tests {
    ($($pass:ident: $work:expr; $kernel:item)*) => {$(
        #[test]
        #[allow(clippy::needless_range_loop)]
        fn $pass() {
            $kernel
            let text = change(stringify!($pass), || _ = $work);
            if std::env::var_os("KERNSCOPE_TEST_BLESS").is_some() {
                return std::fs::write(concat!("file_tests/", stringify!($pass), ".ir"), text).unwrap();
            }
            assert!(text == include_str!(concat!(stringify!($pass), ".ir")), "the text is now:\n{text}");
        }
    )*};
}

file_tests! {
    promote: translated(sum(&mut buffer(), 0));
    #[kernel]
    fn sum(r: &mut [u32], n: u32) {
        let (mut total, mut counts) = (0, [0; 2]);
        for i in 0..n {
            total += i;
            counts[i as usize % 2] += 1;
        }
        r[0] = total + counts[1];
    }

    simplify: translated(pick(&mut buffer(), 0));
    #[kernel]
    fn pick(r: &mut [u32], i: usize) {
        assert!(i != 3);
        if let Some(place) = r.get_mut(i) {
            *place = if i > 1 && i < 9 { 2 * 3 } else { 0 };
        }
    }

    sweep: translated(idle(&mut buffer(), 0));
    #[kernel]
    fn idle(r: &mut [u32], n: u32) {
        let (mut kept, mut _unread) = (1, 0);
        for i in 0..n {
            kept *= 3;
            _unread += i;
        }
        r[0] = kept;
    }

    trim: translated(tail(&mut buffer(), &buffer()));
    #[kernel]
    fn tail(r: &mut [u32], ends: &[u32]) {
        let mut at = (3..r.len()).nth(2).unwrap_or(0);
        while at < ends[1] as usize {
            at *= 2;
        }
        r[at] = 1;
    }

    shared: translated(twice(&mut buffer()));
    #[kernel]
    fn twice(r: &mut [u32]) {
        let tile = || crate::prelude::shared::<u32, 4>();
        let (a, b) = (tile(), tile());
        r[0] = a[0] + b[0];
        r[0] += tile()[1];
    }

    specialize: translated(every(&mut buffer(), 0)).usual.kernel.specialize(&[3]);
    #[kernel(specialize(step))]
    fn every(r: &mut [u32], step: usize) {
        r[thread_id().x * step] = 1;
    }

    peel: translated(around(&mut buffer()));
    #[kernel]
    fn around(r: &mut [u32]) {
        for by in [1, 4] {
            r[thread_id().x + by] = 1;
        }
    }

    checks: translated(shift(&mut buffer(), &buffer(), &buffer()));
    #[kernel]
    fn shift(r: &mut [u32], x: &[u32], from: &[u32]) {
        let i = global_id().x;
        if i < r.len() {
            r[i] = x[from[i + 1] as usize];
        }
    }

    narrow: translated(column(&mut buffer(), 0));
    #[kernel]
    fn column(r: &mut [u32], width: usize) {
        let mut at = thread_id().x;
        while at < r.len() {
            r[at] = (at / 3) as u32;
            at += width;
        }
    }

    hoist: translated(row(&mut buffer(), &buffer()));
    #[kernel]
    fn row(r: &mut [u32], ends: &[u32]) {
        for i in 0..ends[0] as usize {
            r[i] = 1;
        }
    }

    unroll: translated(reversed(&mut buffer()));
    #[kernel]
    fn reversed(r: &mut [u32]) {
        let mut kept = [0; 40];
        for k in 0..40 {
            kept[39 - k] = r[k];
        }
        r[0] = kept[0] + kept[39];
    }

    defer: translated(scatter(&mut buffer(), &buffer()));
    #[kernel]
    fn scatter(r: &mut [u32], to: &[u32]) {
        for &at in to {
            r[at as usize] = 1;
        }
    }

    widen: translated(double(&mut buffer()));
    #[kernel]
    fn double(r: &mut [f64]) {
        let i = global_id().x;
        if i < r.len() {
            r[i] *= 2.0;
        }
    }

    audit: pipeline::optimise(&mut prepared(next(&mut buffer())), Host::Usual, true);
    #[kernel]
    fn next(r: &mut [u32]) {
        r[thread_id().x + 1] = 1;
    }

    thread: translated(order(&mut buffer()));
    #[kernel]
    fn order(r: &mut [u32]) {
        let i = global_id().x;
        if i + 1 < r.len() && r[i] > r[i + 1] {
            r[i] = 0;
        }
    }

    pin: translated(chase(&mut buffer(), &buffer()));
    #[kernel]
    fn chase(r: &mut [u32], x: &[u32]) {
        r[0] = x[r[1] as usize] + x[x[0] as usize];
    }

    rows: translated(corner(&mut buffer().tensor_mut([1, 1]).unwrap()));
    #[kernel]
    fn corner(r: &mut Tensor<u32, 2>) {
        r[[0, thread_id().x]] = 1;
    }

    count: pipeline::run(&mut prepared(clear(&mut buffer())), "count", |f| passes::count(f, &Default::default(), &|_| 1));
    #[kernel]
    fn clear(r: &mut [u64]) {
        r[thread_id().x] = 0;
    }

    time: pipeline::run(&mut prepared(copy(&mut buffer(), &buffer())), "time", |f| passes::time(f, 1));
    #[kernel]
    fn copy(r: &mut [u64], x: &[u64]) {
        r[thread_id().x] = x[0];
    }

    watch: pipeline::instrument(&mut prepared(pairs(&mut buffer())));
    #[kernel(block = 32)]
    fn pairs(r: &mut [u32]) {
        if r[0] > 0 {
            r[0] = shuffle_down(1, 1);
        }
    }
}
