use kernscope::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Count(u32);

#[device]
impl Count {
    fn drain(&mut self) {
        if self.0 > 0 {
            self.0 -= 1;
            self.drain();
        }
    }
}

fn main() {}
