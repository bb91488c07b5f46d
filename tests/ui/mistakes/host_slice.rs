use kernscope::prelude::*;

#[kernel]
fn copy(r: &mut [f32], x: &[f32]) {
    r[0] = x[0];
}

fn main() -> kernscope::Result<()> {
    let mut r = Device::open()?.zeros(1)?;
    copy(&mut r, &vec![1.0]).launch(1)
}
