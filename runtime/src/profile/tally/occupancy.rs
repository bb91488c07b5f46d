//! How many threads of a launch fit on a multiprocessor.

use crate::profile::report::{Limiter, Occupancy};
use crate::profile::{DeviceInfo, KernelInfo, Shape};

const WARP: u64 = 32;
/// A warp's registers come in steps of this many, from one of four equal banks.
const REGISTER_STEP: u64 = 256;
const REGISTER_BANKS: u64 = 4;
const SHARED_STEP: u64 = 128;

pub fn count(extent: [u32; 3]) -> u64 {
    extent.iter().fold(1, |product, &side| {
        u64::saturating_mul(product, side.into())
    })
}

pub fn occupancy(device: &DeviceInfo, kernel: &KernelInfo, shape: Shape) -> Option<Occupancy> {
    let gpu = device.gpu.as_ref()?;
    let most_warps = u64::from(gpu.threads_per_processor) / WARP;
    let warps = count(shape.threads).div_ceil(WARP);
    let warp_registers =
        (u64::from(kernel.registers?.max(1)) * WARP).next_multiple_of(REGISTER_STEP);
    let bank = u64::from(gpu.registers_per_processor) / REGISTER_BANKS;
    let shared = [
        kernel.shared_bytes,
        shape.dynamic_shared,
        gpu.shared_reserved_per_block,
    ];
    let shared = shared
        .map(u64::from)
        .iter()
        .sum::<u64>()
        .next_multiple_of(SHARED_STEP);

    let limits = [
        (
            Limiter::BlockSize,
            most_warps
                .checked_div(warps)?
                .min(gpu.blocks_per_processor.into()),
        ),
        (
            Limiter::Registers,
            bank / warp_registers * REGISTER_BANKS / warps,
        ),
        (
            Limiter::SharedMemory,
            u64::from(gpu.shared_per_processor) / shared.max(1),
        ),
    ];
    let (mut limiter, blocks) = limits.into_iter().min_by_key(|&(_, blocks)| blocks)?;
    let mut blocks = blocks as f64;
    let available = count(shape.blocks) as f64 / f64::from(device.processors.max(1));
    if available < blocks {
        (limiter, blocks) = (Limiter::GridSize, available);
    }
    let fraction = blocks * warps as f64 / most_warps.max(1) as f64;
    Some(Occupancy {
        fraction,
        limiter: (fraction < 1.0).then_some(limiter),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::GpuInfo;

    #[test]
    fn each_limit_of_an_h100() {
        let gpu = GpuInfo {
            threads_per_processor: 2048,
            blocks_per_processor: 32,
            registers_per_processor: 65536,
            shared_per_processor: 228 << 10,
            shared_reserved_per_block: 1024,
            ..GpuInfo::default()
        };
        let device = DeviceInfo {
            processors: 132,
            gpu: Some(gpu),
            ..DeviceInfo::default()
        };
        for (registers, shared_bytes, blocks, threads, fraction, limiter) in [
            (32, 0, 100_000, 256, 1.0, None),
            (33, 0, 100_000, 256, 0.75, Some(Limiter::Registers)),
            (128, 0, 100_000, 128, 0.25, Some(Limiter::Registers)),
            (16, 48 << 10, 100_000, 256, 0.5, Some(Limiter::SharedMemory)),
            (16, 0, 100_000, 32, 0.5, Some(Limiter::BlockSize)),
            (16, 0, 100_000, 768, 0.75, Some(Limiter::BlockSize)),
            (16, 0, 66, 1024, 0.25, Some(Limiter::GridSize)),
        ] {
            let kernel = KernelInfo {
                registers: Some(registers),
                shared_bytes,
                ..KernelInfo::default()
            };
            let shape = Shape {
                blocks: [blocks, 1, 1],
                threads: [threads, 1, 1],
                dynamic_shared: 0,
            };
            assert_eq!(
                occupancy(&device, &kernel, shape),
                Some(Occupancy { fraction, limiter })
            );
        }
    }
}
