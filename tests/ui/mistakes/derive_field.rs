use kernscope::prelude::*;

#[derive(DeviceType)]
struct Named {
    name: String,
}

fn main() {}
