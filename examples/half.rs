//! The four operations in half precision, which a GPU does natively.

use kernscope::prelude::*;

#[kernel]
fn arithmetic(r: &mut [f16], a: f16, b: f16) {
    r[0] = a + b;
    r[1] = a - b;
    r[2] = a * b;
    r[3] = a / b;
}

fn main() -> kernscope::Result<()> {
    let (a, b) = (f16::from_f32(1.0), f16::from_f32(2.0));
    let mut r = Device::open()?.zeros(4)?;
    arithmetic(&mut r, a, b).launch(Grid::new(1, 1))?;

    let r = r.to_vec()?;
    assert_eq!(r, [3.0, -1.0, 2.0, 0.5].map(f16::from_f32));
    for (operator, result) in "+-*/".chars().zip(r) {
        println!("{a} {operator} {b} = {result}");
    }
    Ok(())
}
