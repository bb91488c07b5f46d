use kernscope::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Pair(u8, u32);

unsafe impl Storable for Pair {}

fn main() {}
