//! The steps of a graph.

use std::alloc::Layout;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;

use super::{Backend, Call, Dispatch, Transfer};
use crate::Result;

/// A step of a graph.
pub enum Node {
    Kernel(Recorded),
    Transfer(Transfer),
}

/// A launch, with a copy of its arguments.
pub struct Recorded {
    pub dispatch: Dispatch,
    values: Vec<Aligned>,
    offsets: Vec<usize>,
}

#[derive(Clone, Copy)]
#[repr(C, align(256))]
struct Aligned([MaybeUninit<u8>; 256]);

impl Node {
    /// Does this step by itself.
    ///
    /// # Safety
    /// It is fit to queue on `backend` with this channel, and that device's memory is the host's.
    pub unsafe fn run(&self, backend: &dyn Backend, channel: u64) -> Result<()> {
        match self {
            // SAFETY: the caller's promise.
            Self::Kernel(kernel) => unsafe {
                backend.launch(Call {
                    dispatch: &kernel.dispatch,
                    arguments: &mut kernel.arguments(ptr::null()),
                    channel,
                })
            },
            Self::Transfer(transfer) => {
                // SAFETY: the caller's promise.
                unsafe { transfer.run_on_host() };
                Ok(())
            }
        }
    }
}

impl Recorded {
    /// # Safety
    /// The call's arguments are live, and have these layouts.
    #[cold]
    pub unsafe fn new(call: Call, layouts: &[Layout]) -> Self {
        let (mut offsets, mut end) = (Vec::new(), 0usize);
        for layout in layouts {
            end = end.next_multiple_of(layout.align());
            offsets.push(end);
            end += layout.size();
        }
        let mut values = vec![Aligned([MaybeUninit::uninit(); 256]); end.div_ceil(256)];
        for ((&from, &offset), layout) in call.arguments.iter().zip(&offsets).zip(layouts) {
            // SAFETY: the argument has this size, and `values` has room for it there.
            unsafe {
                let to = values.as_mut_ptr().cast::<u8>().add(offset);
                ptr::copy_nonoverlapping(from.cast(), to, layout.size());
            }
        }
        Self {
            dispatch: Dispatch {
                declared: call.declared.captured(),
                ..*call.dispatch
            },
            values,
            offsets,
        }
    }

    /// A pointer to each argument, and then `last`.
    pub fn arguments(&self, last: *const c_void) -> Vec<*const c_void> {
        let values = self.values.as_ptr().cast::<c_void>();
        let each = self.offsets.iter().map(|&at| values.wrapping_byte_add(at));
        each.chain([last]).collect()
    }
}
