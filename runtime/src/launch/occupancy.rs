//! How many of a kernel's blocks run at once.

use super::{Arguments, Launch};
use crate::Result;
use crate::device::refuse_fork;

impl<A: Arguments> Launch<A> {
    /// How many blocks of this many threads one multiprocessor holds at once, given the kernel's
    /// registers and shared memory. It is 0 if such a block can't be launched, and else 1 on the CPU.
    ///
    /// ```
    /// use kernscope::prelude::*;
    ///
    /// #[kernel]
    /// fn ones(r: &mut [f32]) {
    ///     for i in grid_stride(r.len()) {
    ///         r[i] = 1.0;
    ///     }
    /// }
    ///
    /// let device = Device::open()?;
    /// let mut r = device.zeros(1 << 16)?;
    /// let launch = ones(&mut r);
    /// let blocks = launch.resident_blocks(256)? * device.properties().processors;
    /// launch.launch(Grid::new(blocks, 256))?;
    /// # kernscope::Result::<()>::Ok(())
    /// ```
    pub fn resident_blocks(&self, threads: usize) -> Result<usize> {
        refuse_fork()?;
        let (device, kernel) = (self.device()?, self.kernel()?);
        let function = &kernel.loaded(device, self.version())?.function;
        let dynamic = (self.dynamic_shared).saturating_add(kernel.usual().tile_shared);
        let shared = function.static_shared.saturating_add(dynamic);
        let declared = kernel
            .usual()
            .block
            .map(|block| block.iter().product::<u32>() as usize);
        let fits = (1..=function.max_threads.min(1024) as usize).contains(&threads)
            && declared.is_none_or(|declared| declared == threads)
            && shared <= device.properties().shared_memory;
        match fits {
            true => (device.backend()).resident_blocks(function, threads as _, dynamic as _),
            false => Ok(0),
        }
    }
}
