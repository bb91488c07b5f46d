//! Sharing contexts, streams and memory with cudarc.

use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, ptr};

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{
    CudaContext, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut,
    DeviceSlice, SyncOnDrop,
};

use super::cuda;
use super::lane::Lane;
use super::order::{Owner, Slice};
use crate::launch::{Readable, Writable};
use crate::{Device, Error, In, Out, Result, Storable, Stream};

/// `CU_STREAM_PER_THREAD`, which means another stream on each thread.
const PER_THREAD: usize = 2;

impl Device {
    /// Opens the GPU of a context of cudarc's, which must be the primary one, as
    /// `CudaContext::new` gives.
    pub fn from_cudarc(context: &CudaContext) -> Result<Self> {
        let device = Self::gpu(context.ordinal())?;
        cuda_of(&device, context)?;
        Ok(device)
    }
}

impl Stream {
    /// A stream of cudarc's, as one of `device`'s. Launches on it are in order with cudarc's own
    /// work, with no event between them.
    ///
    /// ```no_run
    /// use cudarc::driver::CudaContext;
    /// use kernscope::{Device, Stream};
    ///
    /// let theirs = CudaContext::new(0)?.new_stream()?;
    /// let stream = Stream::from_cudarc(&Device::from_cudarc(theirs.context())?, &theirs)?;
    /// let mut buffer = stream.zeros::<f32>(2)?;
    /// theirs.memcpy_htod(&[1.0, 2.0], &mut stream.lend_mut(&mut buffer)?)?;
    /// assert_eq!(buffer.to_vec()?, [1.0, 2.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_cudarc(device: &Device, stream: &Arc<CudaStream>) -> Result<Self> {
        usable(device, stream)?;
        let ours = device.new_stream()?;
        cuda_of(&ours.0, stream.context())?.adopt(Some(stream.clone()));
        Ok(ours)
    }

    /// Lets cudarc's libraries, such as cuBLAS, read a buffer or view with no copy. The stream must
    /// come from [`Stream::from_cudarc`].
    pub fn lend<'a, T>(&self, memory: &'a (impl In<T> + ?Sized)) -> Result<Loan<'a, [T]>> {
        self.loan(memory.slice())
    }

    /// As [`lend`](Self::lend), to read and write.
    pub fn lend_mut<'a, T>(
        &self,
        memory: &'a mut (impl Out<T> + ?Sized),
    ) -> Result<Loan<'a, &'a mut [T]>> {
        self.loan(memory.slice_mut())
    }

    fn loan<'a, M: ?Sized>(&self, slice: Slice<'a>) -> Result<Loan<'a, M>> {
        let queue = &self.0;
        queue.refuse_waiting("a loan to cudarc")?;
        let theirs = queue.backend().cuda().and_then(cuda::Stream::adopted);
        let theirs = theirs.ok_or_else(|| {
            Error::invalid("only a stream from `Stream::from_cudarc` can lend memory to cudarc")
        })?;
        let Some(memory) = slice.memory().filter(|memory| queue.join(&memory.home)) else {
            return Err(Error::invalid(format!(
                "a stream of {} can lend only kernscope's memory on that device",
                queue.facts().label
            )));
        };
        let _admission = queue.admit(&slice)?;
        memory.lend(queue.lane(), slice.access());
        Ok(Loan {
            slice,
            ours: self.clone(),
            theirs,
            borrow: PhantomData,
        })
    }
}

/// Our memory as cudarc's `DevicePtr`, from [`Stream::lend`]; from [`Stream::lend_mut`], also as its
/// `DevicePtrMut`. Later work on the memory comes after what was queued during the loan.
///
/// On a stream other than the lender, each use waits for both streams.
pub struct Loan<'a, M: ?Sized> {
    slice: Slice<'a>,
    ours: Stream,
    theirs: Arc<CudaStream>,
    borrow: PhantomData<M>,
}

impl<M: ?Sized> Loan<'_, M> {
    fn pointer<'a>(&self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        if *stream == *self.theirs {
            return (self.slice.address, SyncOnDrop::Sync(None));
        }
        stream.context().record_err(self.theirs.synchronize());
        (self.slice.address, SyncOnDrop::sync_stream(stream))
    }
}

impl<M: ?Sized> Drop for Loan<'_, M> {
    fn drop(&mut self) {
        if let Some(memory) = self.slice.memory() {
            memory.end_loan(self.ours.0.lane(), &self.slice.access());
        }
    }
}

impl<M: ?Sized> fmt::Debug for Loan<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Loan").field(&self.ours).finish()
    }
}

macro_rules! loans {
    ($($borrow:ty),*) => {$(
        impl<T> DeviceSlice<T> for Loan<'_, $borrow> {
            fn len(&self) -> usize {
                self.slice.len as usize
            }

            fn stream(&self) -> &Arc<CudaStream> {
                &self.theirs
            }
        }

        impl<T> DevicePtr<T> for Loan<'_, $borrow> {
            fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
                self.pointer(stream)
            }
        }
    )*};
}
loans!([T], &mut [T]);

impl<T> DevicePtrMut<T> for Loan<'_, &mut [T]> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.pointer(stream)
    }
}

/// A borrowed slice or view of cudarc's.
#[derive(Clone, Copy)]
pub struct Foreign<'a> {
    object: *mut (),
    /// Has cudarc put the slice's own stream after its earlier uses, and note a new one there.
    touch: unsafe fn(*mut ()) -> Arc<CudaStream>,
    borrow: PhantomData<&'a ()>,
}

// SAFETY: it stands for a reference to a slice or view of `Storable`s, which any thread may use.
unsafe impl Send for Foreign<'_> {}
// SAFETY: only the one call that consumes the borrow touches it.
unsafe impl Sync for Foreign<'_> {}

impl Foreign<'_> {
    /// Puts `queue`'s next work after cudarc's on this slice.
    pub fn take_over(self, queue: &Device) -> Result<()> {
        // SAFETY: the borrow lasts, and `touch` is for this object's type.
        let theirs = unsafe { (self.touch)(self.object) };
        usable(queue, &theirs)?.come_after(&theirs)
    }

    /// Puts cudarc's next work on this slice, and its freeing, after `lane`'s so far.
    pub fn hand_back(self, lane: &Lane) -> Result<()> {
        // SAFETY: the borrow lasts, and `touch` is for this object's type.
        let touch = || unsafe { (self.touch)(self.object) };
        if let Some(ours) = lane.backend.cuda()
            && ours.go_before(&touch())?
        {
            touch();
        }
        Ok(())
    }
}

fn borrowed<'a, T>(
    (address, len): (CUdeviceptr, usize),
    object: *mut (),
    touch: unsafe fn(*mut ()) -> Arc<CudaStream>,
) -> Slice<'a> {
    Slice {
        address,
        len: len as u64,
        bytes: len * size_of::<T>(),
        writes: false,
        owner: Owner::Cudarc(Foreign {
            object,
            touch,
            borrow: PhantomData,
        }),
    }
}

/// cudarc gives an address only with a guard, which would note a use that hasn't been queued yet.
fn place<T>(slice: &impl DevicePtr<T>) -> (CUdeviceptr, usize) {
    let (address, guard) = slice.device_ptr(slice.stream());
    std::mem::forget(guard);
    (address, slice.len())
}

/// # Safety
/// `object` comes from a live `&S`.
unsafe fn touch<T, S: DevicePtr<T>>(object: *mut ()) -> Arc<CudaStream> {
    // SAFETY: the caller's promise.
    let slice = unsafe { &*object.cast::<S>() };
    drop(slice.device_ptr(slice.stream()));
    slice.stream().clone()
}

/// # Safety
/// `object` comes from a live `&mut S`.
unsafe fn touch_mut<T, S: DevicePtrMut<T>>(object: *mut ()) -> Arc<CudaStream> {
    // SAFETY: the caller's promise.
    let slice = unsafe { &mut *object.cast::<S>() };
    let stream = slice.stream().clone();
    drop(slice.device_ptr_mut(&stream));
    stream
}

macro_rules! readable {
    ($($slice:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Storable> In<T> for $slice {}
        impl<T: Storable> Readable<T> for $slice {
            fn slice(&self) -> Slice<'_> {
                borrowed::<T>(place(self), ptr::from_ref(self).cast_mut().cast(), touch::<T, Self>)
            }
        }
    )*};
}
readable!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);

macro_rules! writable {
    ($($slice:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Storable> Out<T> for $slice {}
        impl<T: Storable> Writable<T> for $slice {
            fn slice_mut(&mut self) -> Slice<'_> {
                borrowed::<T>(place(self), ptr::from_mut(self).cast(), touch_mut::<T, Self>).writing()
            }
        }
    )*};
}
writable!(CudaSlice<T>, CudaViewMut<'_, T>);

/// `device`'s own stream, if its work can be put in order with `theirs`.
fn usable(device: &Device, theirs: &CudaStream) -> Result<&'static cuda::Stream> {
    if theirs.cu_stream() as usize == PER_THREAD {
        return Err(Error::invalid(
            "cudarc's per-thread stream can't be shared; use `new_stream` or `default_stream`",
        ));
    }
    cuda_of(device, theirs.context())
}

fn cuda_of(device: &Device, context: &CudaContext) -> Result<&'static cuda::Stream> {
    let ours = device.backend().cuda();
    ours.filter(|ours| ours.context().raw() == context.cu_ctx()).ok_or_else(|| {
        Error::invalid(format!(
            "cudarc's context is {} of GPU {}, and this work is for {}; use the primary context \
             (`CudaContext::new`), and a device from `Device::from_cudarc`",
            if context.is_primary() { "the primary one" } else { "not the primary one" },
            context.ordinal(),
            device.facts().label
        ))
    })
}
