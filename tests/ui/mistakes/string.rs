use kernscope::prelude::*;

#[device]
fn length(name: String) -> usize {
    name.len()
}

fn main() {}
