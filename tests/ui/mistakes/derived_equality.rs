use kernscope::prelude::*;

#[derive(Clone, Copy, PartialEq, DeviceType)]
struct Cell(u32, u32);

#[device]
fn is_origin(cell: Cell) -> bool {
    cell == Cell(0, 0)
}

fn main() {}
