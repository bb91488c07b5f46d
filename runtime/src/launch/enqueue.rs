//! Checking a launch, choosing its version, and handing it to the device.

use std::ffi::c_void;
use std::{ptr, slice};

use super::arguments::Then;
use super::lines::Subject;
use super::stages::{Loaded, Translated, Version};
use super::{Arguments, IntoGrid, Launch};
use crate::backend::tags::Tag;
use crate::backend::{Call, Dispatch};
use crate::base::abi::LaunchInfo;
use crate::compiler::Input;
use crate::device::refuse_fork;
use crate::lang::ty::Scalar;
use crate::profile::{self, Shape};
use crate::{Error, Result};

/// The bytes of arguments that every GPU takes, less our own.
const MAX_ARGUMENT_BYTES: usize = 4096 - std::mem::offset_of!(LaunchInfo, blocks);

impl<A: Arguments> Launch<A> {
    /// The kernel that this launch runs.
    #[inline(always)]
    pub(crate) fn kernel(&self) -> Result<&'static Translated> {
        Ok(self.instance.0.translated()?.specialized_for(&|input| {
            let pointers = self.arguments.pointers();
            let count = size_of_val(&pointers) / size_of::<*const c_void>();
            // SAFETY: `pointers` is nothing but pointers, and the macro pairs each instance with the
            // arguments of its parameters.
            unsafe {
                let arguments = slice::from_raw_parts((&raw const pointers).cast(), count);
                Inputs(arguments, Shape::default()).read(input)
            }
        }))
    }

    #[inline]
    pub(crate) fn enqueue(&self, grid: impl IntoGrid) -> Result<()> {
        refuse_fork()?;
        let device = self.device()?;
        let kernel = self.kernel()?;
        let refuse = |message| Error::Launch {
            kernel: kernel.name.clone(),
            message,
        };

        let block = kernel.usual().block.map(|block| block.map(|n| n as usize));
        let grid = grid.cover(block);
        if !grid.has_threads(block).map_err(refuse)? {
            return Ok(());
        }
        let bytes = A::bytes();
        if bytes > MAX_ARGUMENT_BYTES {
            return Err(refuse(format!(
                "its arguments take {bytes} bytes, and the limit is {MAX_ARGUMENT_BYTES}; pass the \
                 large ones in a buffer"
            )));
        }

        // After the kernel's own arguments comes the device's.
        let mut pointers = Then(self.arguments.pointers(), ptr::null::<c_void>());
        let count = size_of_val(&pointers) / size_of::<*const c_void>();
        // SAFETY: `pointers` is nothing but pointers.
        let arguments = unsafe { slice::from_raw_parts_mut((&raw mut pointers).cast(), count) };
        let inputs = Inputs(arguments, grid.shape(0));
        let version = match self.version() {
            Version::USUAL => kernel.versions.choose(
                #[inline(always)]
                // SAFETY: the macro pairs each instance with the arguments of its parameters.
                |input| unsafe { inputs.read(input) },
            ),
            asked => asked,
        };
        let Loaded {
            function,
            program,
            probe,
        } = kernel.loaded(device, version)?;
        let threads = grid.block_threads();
        if threads > function.max_threads as usize {
            return Err(refuse(format!(
                "a block has {threads} threads, and the kernel's registers leave room for {}; use a \
                 smaller block, or declare this one with `#[kernel(block = ..)]`",
                function.max_threads
            )));
        }
        let (fixed, dynamic, limit) = (
            function.static_shared,
            self.dynamic_shared.saturating_add(program.tile_shared),
            device.properties().shared_memory,
        );
        if fixed.saturating_add(dynamic) > limit {
            return Err(refuse(format!(
                "a block has {fixed} bytes of static and {dynamic} of dynamic shared memory, and \
                 the limit for both is {limit}{}",
                match program.tile_shared {
                    0 => String::new(),
                    tiles =>
                        format!("; its tiles take {tiles}, so use fewer stages or smaller tiles"),
                }
            )));
        }

        let mut declared = self.declared;
        (self.arguments).slices(&mut |slice| declared.buffer_bytes += slice.bytes as u64);
        let _named = declared.name.map(|name| name.enter());
        let dispatch = Dispatch {
            function,
            program,
            probe,
            tag: Tag::of(probe.id()),
            shape: grid.shape(dynamic),
            declared,
        };
        if profile::lines::is_on() {
            let subject = Subject {
                kernel,
                version,
                device,
                dispatch,
                arguments,
                memory: self.arguments.list(),
            };
            let inputs = Inputs(arguments, dispatch.shape);
            // SAFETY: as for the launch below, whose inputs these are.
            unsafe { subject.profile(&|input| inputs.read(input))? };
        }
        let call = Call {
            dispatch: &dispatch,
            arguments,
            channel: device.channel(),
        };
        // SAFETY: the arguments are the function's, are borrowed until now and are on this device.
        // The version's guard has passed.
        unsafe { device.launch(call, &self.arguments, A::layout_list) }
    }
}

/// A pointer to each of a launch's arguments, and its shape.
struct Inputs<'a>(&'a [*const c_void], Shape);

// SAFETY: the pointers are only read through, and lead to `Storable` values.
unsafe impl Sync for Inputs<'_> {}

impl Inputs<'_> {
    /// # Safety
    /// The kernel that `input` is from has these arguments.
    #[inline(always)]
    unsafe fn read(&self, input: Input) -> i128 {
        let at = |position: usize, offset| self.0[position].wrapping_byte_add(offset);
        // SAFETY: the argument has an address, an integer or a `bool` of this type at this offset.
        unsafe {
            match input {
                Input::Blocks(axis) => self.1.blocks[axis].into(),
                Input::Threads(axis) => self.1.threads[axis].into(),
                Input::Address(position) => {
                    (at(position, 0).cast::<u64>().read_unaligned() % 16).into()
                }
                // Most are lengths, and every launch reads them.
                Input::Argument(position, offset, Scalar::U64) => {
                    at(position, offset).cast::<u64>().read_unaligned().into()
                }
                Input::Argument(position, offset, scalar) => integer(at(position, offset), scalar),
            }
        }
    }
}

/// # Safety
/// There is an integer or a `bool` of this type at this address.
unsafe fn integer(at: *const c_void, scalar: Scalar) -> i128 {
    // SAFETY: the caller's promise.
    scalar.value(unsafe {
        match scalar.bits() {
            8 => at.cast::<u8>().read().into(),
            16 => at.cast::<u16>().read_unaligned().into(),
            32 => at.cast::<u32>().read_unaligned().into(),
            _ => at.cast::<u64>().read_unaligned(),
        }
    })
}
