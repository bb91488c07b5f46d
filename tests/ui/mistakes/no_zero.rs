use kernscope::prelude::*;

#[derive(Clone, Copy, DeviceType)]
enum Sign {
    Minus = -1,
    Plus = 1,
}

fn main() -> kernscope::Result<()> {
    Device::open()?.zeros::<Sign>(8)?;
    Ok(())
}
