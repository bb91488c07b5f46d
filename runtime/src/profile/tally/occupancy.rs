//! How many threads of a launch fit on a multiprocessor.

use crate::base::abi::running_blocks;
use crate::profile::report::{Limiter, Occupancy};
use crate::profile::{DeviceInfo, KernelInfo, Shape};

const WARP: u64 = 32;
/// A warp's registers come in steps of this many, from one of a few equal banks.
const REGISTER_STEP: u64 = 256;

/// The banks of registers, and the step in which a block gets shared memory.
fn granularity(architecture: &str) -> (u64, u64) {
    let number = architecture.strip_prefix("sm_").map(str::parse::<u32>);
    match number {
        Some(Ok(60)) => (2, 256),
        Some(Ok(..80)) => (4, 256),
        _ => (4, 128),
    }
}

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
    let (banks, shared_step) = granularity(&device.architecture);
    let bank = u64::from(gpu.registers_per_processor) / banks;
    let shared = [
        kernel.shared_bytes,
        shape.dynamic_shared,
        gpu.shared_reserved_per_block,
    ];
    let shared = shared
        .map(u64::from)
        .iter()
        .sum::<u64>()
        .next_multiple_of(shared_step);

    let limits = [
        (
            Limiter::BlockSize,
            most_warps
                .checked_div(warps)?
                .min(gpu.blocks_per_processor.into()),
        ),
        (Limiter::Registers, bank / warp_registers * banks / warps),
        (
            Limiter::SharedMemory,
            u64::from(gpu.shared_per_processor) / shared.max(1),
        ),
    ];
    let (mut limiter, blocks) = limits.into_iter().min_by_key(|&(_, blocks)| blocks)?;
    let mut blocks = blocks as f64;
    let [x, y, z] = shape.blocks;
    let launched = count([
        running_blocks(x, kernel.widened.max(1), kernel.kept_blocks),
        y,
        z,
    ]);
    let available = launched as f64 / f64::from(device.processors.max(1));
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
    fn older_cards_share_out_registers_and_memory_in_other_steps() {
        let warps = |architecture: &str, registers, shared_bytes| {
            let gpu = GpuInfo {
                threads_per_processor: 2048,
                blocks_per_processor: 32,
                registers_per_processor: 65536,
                shared_per_processor: 96 << 10,
                ..GpuInfo::default()
            };
            let device = DeviceInfo {
                architecture: architecture.into(),
                gpu: Some(gpu),
                ..DeviceInfo::default()
            };
            let kernel = KernelInfo {
                registers: Some(registers),
                shared_bytes,
                ..KernelInfo::default()
            };
            let shape = Shape {
                blocks: [1000, 1, 1],
                threads: [32, 1, 1],
                dynamic_shared: 0,
            };
            occupancy(&device, &kernel, shape).unwrap().fraction * 64.0
        };
        assert_eq!(["sm_60", "sm_61"].map(|it| warps(it, 88, 0)), [22.0, 20.0]);
        assert_eq!(
            ["sm_75", "sm_80"].map(|it| warps(it, 8, 3200)),
            [29.0, 30.0]
        );
    }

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
        // A widened kernel runs fewer blocks, unless it keeps them.
        let widened = |kept_blocks| {
            let kernel = KernelInfo {
                registers: Some(16),
                widened: 4,
                kept_blocks,
                ..KernelInfo::default()
            };
            let shape = Shape {
                blocks: [264, 1, 1],
                threads: [1024, 1, 1],
                dynamic_shared: 0,
            };
            occupancy(&device, &kernel, shape).unwrap().fraction
        };
        assert_eq!([0, 4096].map(widened), [0.25, 1.0]);
    }
}
