//! What the hardware can't take is an error on the user's line.

use kernscope::prelude::*;
use kernscope::tensor::Tensor;
use kernscope::tile::{Fragment, Matrix, hold, pipeline};
use kernscope::{Error, Result};

/// Each kernel is refused with these words, on the line of its name.
macro_rules! refusals {
    ($($name:ident($block:literal, $x:ident: $rows:literal by $columns:literal) $body:block $words:literal)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            #[kernel(block = $block)]
            fn refused($x: &Matrix<f16, $rows, $columns>) $body
            let x = Device::cpu()?.zeros(64)?;
            let Err(Error::Compile { message, .. }) = refused(&x.tensor([1, 64])?).cuda_source() else {
                panic!("it was translated");
            };
            assert!(message.starts_with(file!()) && message.contains($words), "{message}");
            Ok(())
        }
    )*};
}

refusals! {
    a_return_of_some_threads(128, x: 64 by 64) {
        if thread_id().x > 100 {
            return;
        }
        hold(x.tile([0, 0]), |_| {});
    } "every thread of the block must come"
    a_product_in_some_warps(128, x: 64 by 64) {
        hold(x.tile([0, 0]), |x| {
            if warp_id() == 0 {
                Fragment::<f32, 64, 64>::zero().add_product(x, x);
            }
        });
    } "every thread of the block must come"
    a_tile_for_each_thread(128, x: 64 by 64) {
        pipeline::<2, _>(3, |k| x.tile([lane_id(), k]), |_, _| {});
    } "with the same indices"
    a_barrier_in_some_warps(128, x: 64 by 64) {
        pipeline::<2, _>(3, |k| x.tile([0, k]), |_, _| if warp_id() == 0 { sync_threads() });
    } "every thread of the block must come"
    an_index_through_an_array_and_a_pointer(128, x: 64 by 64) {
        let (mut a, mut b) = ([0; 2], [0; 2]);
        let chosen = if block_id().x == 0 { &mut a } else { &mut b };
        chosen[block_id().y] = lane_id();
        hold(x.tile(a), |_| {});
    } "with the same indices"
    too_many_sums(256, x: 256 by 256) {
        hold(x.tile([0, 0]), |x| Fragment::<f32, 256, 256>::zero().add_product(x, x));
    } "at most 192 columns"
    a_block_that_is_not_the_fragments(256, x: 64 by 64) {
        hold(x.tile([0, 0]), |x| Fragment::<f32, 64, 64>::zero().add_product(x, x));
    } "tile::threads(ROWS)"
    a_block_of_part_of_a_group(96, x: 64 by 64) {
        hold(x.tile([0, 0]), |_| {});
    } "a multiple of 128"
    a_narrow_tile(128, x: 64 by 32) {
        hold(x.tile([0, 0]), |_| {});
    } "a multiple of 64 columns"
    one_stage(128, x: 64 by 64) {
        pipeline::<1, _>(3, |k| x.tile([0, k]), |_, _| {});
    } "two stages or more"
    too_much_shared_memory(128, x: 256 by 128) {
        pipeline::<4, _>(3, |k| x.tile([0, k]), |_, _| {});
    } "262144 bytes of shared memory"
    a_fragment_on_the_right(128, x: 64 by 64) {
        let right = Fragment::<f16, 64, 64>::zero();
        hold(x.tile([0, 0]), |x| Fragment::<f32, 64, 64>::zero().add_product(x, &right));
    } "only the left side"
}

#[test]
fn a_card_before_ampere() -> Result<()> {
    #[kernel(block = 128)]
    fn fetches(x: &Matrix<f16, 64, 64>) {
        hold(x.tile([0, 0]), |_| {});
    }
    let x = Device::cpu()?.zeros(64)?;
    let error = fetches(&x.tensor([1, 64])?).compile("sm_75").unwrap_err();
    assert!(
        error.to_string().contains("sm_80 (Ampere) or later"),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_tensor_for_each_warp() -> Result<()> {
    #[kernel(block = 128)]
    fn stores(r: &mut Tensor<f32, 3>) {
        Fragment::<f32, 64, 16>::zero().store(&mut r.row_mut(warp_id()), [0, 0]);
    }
    let mut r = Device::cpu()?.zeros(4)?;
    let error = stores(&mut r.tensor_mut([4, 1, 1])?)
        .cuda_source()
        .unwrap_err();
    assert!(error.to_string().contains("same indices"), "{error}");
    Ok(())
}
