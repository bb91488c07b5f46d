//! Reads of shared memory that holds only leftovers.

use kernscope::HazardKind;
use kernscope::prelude::*;

use crate::{hazard, lines, run, zeros};

#[test]
fn what_another_block_wrote_does_not_count() {
    #[kernel(block = 8)]
    fn sum(r: &mut [u32], len: usize) {
        let mut tile = shared::<u32, 8>();
        if global_id().x < len {
            tile[thread_id().x] = 1;
        }
        sync_threads();
        r[global_id().x] = tile.iter().sum();
    }
    run(sum(&mut zeros(16), 16), 16).unwrap();
    let read = hazard(sum(&mut zeros(16), 13), 16);
    assert_eq!(lines(&read), ["r[global_id().x] = tile.iter().sum();"]);
    assert_eq!(
        (read.kind, read.first.block),
        (HazardKind::Unwritten, [1, 0, 0])
    );
    assert_eq!(read.element.unwrap(), "tile[5]");
}

#[test]
fn an_atomic_sum_needs_a_start() {
    #[kernel(block = 8)]
    fn count(clears: bool) {
        let mut bins = shared::<u32, 8>();
        if clears {
            bins[thread_id().x] = 0;
        }
        sync_threads();
        atomic_add(&mut bins[2], 1);
    }
    run(count(true), 8).unwrap();
    assert_eq!(hazard(count(false), 8).element.unwrap(), "bins[2]");
}

#[test]
fn it_is_reported_ahead_of_the_fault_that_it_causes() {
    #[kernel(block = 1)]
    fn lookup(r: &mut [u32]) {
        let indices = shared::<u8, 1>();
        r[1 + indices[0] as usize] = 1;
    }
    assert_eq!(hazard(lookup(&mut zeros(1)), 1).kind, HazardKind::Unwritten);
}

#[test]
fn padding_needs_no_writing() {
    #[derive(Clone, Copy, DeviceType)]
    #[repr(C)]
    struct Entry {
        key: u8,
        value: u32,
    }

    #[kernel(block = 1)]
    fn copy(r: &mut [Entry], whole: bool) {
        let mut rows = shared::<Padded<Entry, 1>, 1>();
        rows[0][0].key = 1;
        if whole {
            rows[0][0].value = 2;
        }
        let row = rows[0];
        r[0] = row[0];
    }
    run(copy(&mut zeros(1), true), 1).unwrap();
    let read = hazard(copy(&mut zeros(1), false), 1);
    assert_eq!(read.element.unwrap(), "rows[0][0].value");
}
