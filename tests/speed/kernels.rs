//! Every kernel of this program. All have the parameters that the mock driver expects.
//!
//! They share the names of their types, tables, helpers and entry points, which a batch keeps apart.

use kernscope::Result;
use kernscope::prelude::*;

pub const LISTED: [&str; 8] = [
    "fill", "fill", "fused", "look_up", "look_up", "reverse", "scale<2>", "scale<3>",
];
pub const LEN: usize = 64;

#[kernel]
pub fn fill(r: &mut [u32], value: u32) {
    r[global_id().x] = value;
}

#[kernel]
pub fn look_up(r: &mut [u32], value: u32) {
    const TABLE: [u32; 4] = [10, 20, 30, 40];
    let i = global_id().x;
    r[i] = TABLE[i % 4] + value;
}

#[kernel(block = LEN)]
pub fn reverse(r: &mut [u32], value: u32) {
    let (mut tile, t) = (shared::<u32, LEN>(), thread_id().x);
    tile[t] = t as u32 + value;
    sync_threads();
    r[t] = tile[LEN - 1 - t];
}

#[kernel(math = "fused")]
fn fused(r: &mut [u32], value: u32) {
    r[global_id().x] = (value as f32 * 0.5 + 1.5) as u32;
}

#[kernel(instances(<2>, <3>, <2>))]
fn scale<const N: u32>(r: &mut [u32], value: u32) {
    r[global_id().x] = N * value;
}

#[kernel]
fn unlisted<const N: u32>(r: &mut [u32], value: u32) {
    r[global_id().x] = N + value;
}

mod namesakes {
    use kernscope::prelude::*;

    #[kernel]
    pub fn fill(r: &mut [u32], value: u32) {
        r[global_id().x] += value;
    }

    #[kernel]
    pub fn look_up(r: &mut [u32], value: u32) {
        const TABLE: [u32; 4] = [1, 2, 3, 4];
        let i = global_id().x;
        r[i] = TABLE[i % 4] * value;
    }
}

/// Launches each listed kernel, and checks its result unless the driver is the mock.
pub fn launch_all() -> Result<()> {
    let device = Device::open()?;
    let (mut r, grid) = (device.zeros(LEN)?, Grid::new(1, LEN));
    macro_rules! gives {
        ($kernel:expr, $first:expr) => {
            $kernel(&mut r, 7).launch(grid)?;
            let found = r.to_vec()?;
            assert!(
                device.name() == "Mock GPU" || found[..2] == $first,
                "{found:?}"
            );
        };
    }
    gives!(fill, [7, 7]);
    gives!(namesakes::fill, [14, 14]);
    gives!(look_up, [17, 27]);
    gives!(namesakes::look_up, [7, 14]);
    gives!(reverse, [70, 69]);
    gives!(fused, [5, 5]);
    gives!(scale::<2>, [14, 14]);
    gives!(scale::<3>, [21, 21]);
    Ok(())
}

pub fn launch_unlisted() -> Result<()> {
    unlisted::<1>(&mut Device::open()?.zeros(LEN)?, 7).launch(Grid::new(1, LEN))
}

pub use namesakes::fill as add;
