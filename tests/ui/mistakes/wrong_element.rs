use kernscope::prelude::*;

#[kernel]
fn clear(r: &mut [f32]) {
    r[0] = 0.0;
}

fn main() -> kernscope::Result<()> {
    let mut r = Device::open()?.zeros::<f64>(1)?;
    clear(&mut r).launch(1)
}
