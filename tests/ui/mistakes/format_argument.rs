use kernscope::prelude::*;

#[kernel]
fn show(x: &[f32]) {
    println!("{} {}", x[0]);
}

fn main() {}
