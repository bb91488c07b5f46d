use kernscope::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Particle {
    mass: f32,
}

#[kernel]
fn weigh(particles: &mut [Particle]) {
    particles[0].mass = 1.0;
}

fn main() {}
