//! The CUDA device.

mod brackets;
mod clock;
mod context;
mod driver;
mod gpu;
mod graph;
mod mark;
mod pool;
mod ring;
mod sharing;
mod sheet;
mod staging;
mod stream;

use std::ffi::CStr;

use cudarc::driver::sys::CUdevice;
use cudarc::driver::sys::CUdevice_attribute::*;

use super::{Backend, Facts};
use crate::jit::{self, Machine, Sm};
use crate::profile::{self, Activity, DeviceInfo, GpuInfo};
use crate::{Error, Properties, Result};
use context::Context;
use driver::{Driver, Trouble};
use gpu::Gpu;
pub use mark::Mark;
use pool::Pool;
pub use stream::Stream;

/// The shared memory that a block can have without asking.
const DEFAULT_SHARED: usize = 48 << 10;

/// Why this machine has no GPU to use, if it hasn't.
pub fn absence() -> Option<&'static str> {
    match Driver::get() {
        Err(Trouble::Absent(reason)) => Some(reason),
        _ => None,
    }
}

fn find(ordinal: usize) -> Result<(&'static Driver, CUdevice)> {
    let driver = Driver::get().map_err(|(Trouble::Absent(reason) | Trouble::Broken(reason))| {
        Error::unavailable(format!(
            "cannot open GPU {ordinal}: {reason}. Install, update or repair the driver until `nvidia-smi` \
             lists the GPU, or run on the CPU with KERNSCOPE_DEVICE=cpu or `Device::cpu()`"
        ))
    })?;
    if ordinal >= driver.gpus {
        return Err(Error::unavailable(format!(
            "cannot open GPU {ordinal}: the driver sees {}, numbered from 0 (CUDA_VISIBLE_DEVICES \
             can hide some)",
            driver.gpus
        )));
    }

    let mut device = 0;
    // SAFETY: the pointer is to an integer.
    unsafe { driver.api.cuDeviceGet(&mut device, ordinal as _)? };
    Ok((driver, device))
}

pub fn machine(ordinal: usize) -> Result<Machine> {
    let (driver, device) = find(ordinal)?;
    Ok(describe(driver, device, ordinal)?.1)
}

pub fn open(ordinal: usize) -> Result<(Facts, Box<dyn Backend>)> {
    let (driver, device) = find(ordinal)?;
    let opening = profile::begin(Activity::Context);
    let (info, machine, shared_limit) = describe(driver, device, ordinal)?;
    jit::prepare(machine)?;
    let context = Context::retain(&driver.api, device)?;
    let queue = stream::Queue::new(context)?;
    let properties = Properties::new(&info, shared_limit);
    let pool = &*Box::leak(Box::new(Pool::new(context, device, properties.memory)));
    profile::hook_exit();

    let name = info.name.clone();
    let id = profile::add_device(DeviceInfo {
        driver: driver.take_start_up(),
        context: opening.end(),
        ..info
    });
    let stream = Stream::new(id, queue);
    pool.add_stream(&stream);
    if profile::is_in_scope() {
        profile::Source::set_outside_profiler(&*stream, true);
    }
    let label = format!("GPU {ordinal}");
    let facts = Facts {
        id,
        stream: stream.id,
        name,
        label,
        machine,
        properties,
    };
    Ok((
        facts,
        Box::new(Gpu {
            id,
            context,
            pool,
            staging: Box::leak(Box::default()),
            stream,
            shared_limit,
            has_copy_engine: machine.is_hopper(),
        }),
    ))
}

/// What the profile says of a GPU, its architecture, and its limit on a block's shared memory.
fn describe(
    driver: &Driver,
    device: CUdevice,
    ordinal: usize,
) -> Result<(DeviceInfo, Machine, usize)> {
    let (api, mut name, mut memory) = (&driver.api, [0; 256], 0);
    // SAFETY: the pointers are to as much as the calls write.
    unsafe {
        api.cuDeviceGetName(name.as_mut_ptr(), 255, device)?;
        api.cuDeviceTotalMem_v2(&mut memory, device)?;
    }
    let get = |attribute| {
        let mut value = 0;
        // SAFETY: the pointer is to an integer.
        unsafe { api.cuDeviceGetAttribute(&mut value, attribute, device) }.map(|()| value as u32)
    };
    let number = 10 * get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
        + get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
    let name = name.to_string_lossy().into_owned();
    if number < Sm::OLDEST {
        return Err(Error::unavailable(format!(
            "cannot open GPU {ordinal}: the {name} is an sm_{number}, and sm_{} (Maxwell) is the \
             oldest that works; choose another with KERNSCOPE_DEVICE=gpu:N, or run on the CPU with \
             KERNSCOPE_DEVICE=cpu",
            Sm::OLDEST
        )));
    }
    let machine = Machine::Cuda {
        sm: Sm { number, suffix: "" },
        driver: Some(driver.version),
    };
    let kilohertz = u64::from(get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE).unwrap_or(0));
    let bus_bits = u64::from(get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH).unwrap_or(0));
    let cycles = 1000 * u64::from(get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE).unwrap_or(0));
    let float_units = u64::from(get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?)
        * if matches!(number, 60 | 70..=80) {
            64
        } else {
            128
        };
    let gpu = GpuInfo {
        ordinal: ordinal as u32,
        driver_version: driver.version.to_string(),
        launch_call: "cuLaunchKernel".into(),
        memory_bytes: memory as u64,
        // Two transfers a cycle.
        peak_bandwidth: 2 * kilohertz * 1000 * bus_bits / 8,
        peak_flops: 2 * cycles * float_units,
        threads_per_processor: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        blocks_per_processor: get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)?,
        registers_per_processor: get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR)?,
        shared_per_processor: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)?,
        shared_reserved_per_block: get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)?,
    };
    let info = DeviceInfo {
        name,
        architecture: machine.to_string(),
        processors: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        gpu: Some(gpu),
        ..DeviceInfo::default()
    };
    let shared_limit = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize;
    Ok((info, machine, shared_limit.max(DEFAULT_SHARED)))
}
