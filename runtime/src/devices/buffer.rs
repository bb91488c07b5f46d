//! Typed memory on a device.

use std::fmt;
use std::marker::PhantomData;

use super::backend::ALIGNMENT;
use super::refuse_fork;
use crate::launch::{Readable, Slice, Writable};
use crate::profile::Activity;
use crate::{Device, Error, In, Out, Result, Storable, Zeroable};

/// An array in a device's memory, made by [`Device::upload`] or [`Device::zeros`].
///
/// A kernel takes `&buffer` as a `&[T]` and `&mut buffer` as a `&mut [T]`. Dropping a buffer waits
/// for the launches that may be using it.
///
/// ```
/// let buffer = kernscope::Device::open()?.zeros::<f32>(3)?;
/// assert_eq!(buffer.len(), 3);
/// assert_eq!(buffer.to_vec()?, [0.0; 3]);
/// # kernscope::Result::<()>::Ok(())
/// ```
pub struct Buffer<T> {
    device: Device,
    address: u64,
    len: usize,
    elements: PhantomData<T>,
}

impl<T> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }
}

impl<T: Storable> Buffer<T> {
    /// Waits for every launch so far and copies the elements to the host. Fails with the first
    /// fault among those launches.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.device.synchronize()?;
        let (mut vec, bytes) = (Vec::<T>::new(), self.bytes());
        vec.try_reserve_exact(self.len)
            .map_err(|_| Error::OutOfMemory {
                requested: bytes,
                free: None,
            })?;
        if bytes > 0 {
            let _copying = self.device.begin(Activity::Download).bytes(bytes);
            // SAFETY: both have room for `bytes`, and writing the buffer takes a `&mut`.
            unsafe {
                self.device
                    .backend()
                    .download(self.address, vec.as_mut_ptr().cast(), bytes)?
            };
        }
        // SAFETY: the elements were just copied, and kernels leave a `Storable` valid.
        unsafe { vec.set_len(self.len) };
        Ok(vec)
    }

    pub(super) fn copy_of(device: &Device, data: &[T]) -> Result<Self> {
        let buffer = Self::uninitialised(device, data.len())?;
        if buffer.bytes() > 0 {
            // Earlier launches hold the copy up, and that time is not the copy's.
            device.wait()?;
            let _copying = device.begin(Activity::Upload).bytes(buffer.bytes());
            // SAFETY: the buffer is new, and as long as `data`.
            unsafe {
                device
                    .backend()
                    .upload(data.as_ptr().cast(), buffer.address, buffer.bytes())?
            };
        }
        Ok(buffer)
    }

    pub(super) fn zeroed(device: &Device, len: usize) -> Result<Self>
    where
        T: Zeroable,
    {
        let buffer = Self::uninitialised(device, len)?;
        if buffer.bytes() > 0 {
            let _filling = device.begin(Activity::Fill).bytes(buffer.bytes());
            // SAFETY: the buffer is new.
            unsafe { device.backend().zero(buffer.address, buffer.bytes())? };
        }
        Ok(buffer)
    }

    fn uninitialised(device: &Device, len: usize) -> Result<Self> {
        const {
            assert!(
                align_of::<T>() <= ALIGNMENT,
                "a buffer's elements can be aligned to at most 256"
            )
        };
        refuse_fork()?;
        let address = match len.saturating_mul(size_of::<T>()) {
            // Aligned and never dereferenced, like the pointer of an empty slice.
            0 => ALIGNMENT as u64,
            requested if requested > isize::MAX as usize => {
                return Err(Error::OutOfMemory {
                    requested,
                    free: None,
                });
            }
            bytes => {
                let allocating = device.begin(Activity::Allocate);
                let address = device.backend().allocate(bytes)?;
                drop(allocating.bytes(bytes));
                address
            }
        };
        Ok(Self {
            device: device.clone(),
            address,
            len,
            elements: PhantomData,
        })
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // A device that can't be waited for is lost with its memory, and the next wait says so.
        if self.bytes() > 0 && self.device.wait().is_ok() {
            let _freeing = self.device.begin(Activity::Free).bytes(self.bytes());
            // SAFETY: this is the allocation, nothing borrows it, and its launches are over.
            unsafe { self.device.backend().free(self.address, self.bytes()) };
        }
    }
}

impl<T> In<T> for Buffer<T> {}
impl<T> Out<T> for Buffer<T> {}
impl<T> Writable<T> for Buffer<T> {}

impl<T> Readable<T> for Buffer<T> {
    fn slice(&self) -> Slice<'_> {
        Slice {
            address: self.address,
            len: self.len as u64,
            device: &self.device,
        }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Buffer");
        fields
            .field("len", &self.len)
            .field("device", &self.device)
            .finish()
    }
}
