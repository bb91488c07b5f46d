//! The kernel language: its types, and what a macro records of a function.

/// A function's tree, with the facts that rustc inferred for one set of generic arguments.
pub struct Definition {}

/// A type that kernel code can use.
pub trait DeviceType {}

/// A type that buffers and kernel arguments can hold.
///
/// # Safety
/// The type has the layout of its C twin, and no torn write makes it invalid.
pub unsafe trait Storable: DeviceType + Copy + Send + Sync + 'static {}

/// A [`Storable`] type for which all-zero bytes are a value.
///
/// # Safety
/// All-zero bytes are a valid value of the type.
pub unsafe trait Zeroable: Storable {}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        impl DeviceType for $ty {}
        // SAFETY: a scalar has C's layout and is written whole.
        unsafe impl Storable for $ty {}
        // SAFETY: zero is a value of every scalar.
        unsafe impl Zeroable for $ty {}
    )*};
}
scalars!(bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);
