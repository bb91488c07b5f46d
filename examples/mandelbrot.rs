//! Draws the Mandelbrot set, to the PNG file that the first argument names or to a temporary one.

use std::error::Error;
use std::fs::File;
use std::ops::{Add, Mul};
use std::path::PathBuf;

use kernscope::prelude::*;

const WIDTH: usize = 900;
const HEIGHT: usize = 720;
const STEPS: u32 = 200;

#[derive(Clone, Copy, DeviceType)]
struct Complex {
    re: f32,
    im: f32,
}

#[device]
impl Add for Complex {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            re: self.re + other.re,
            im: self.im + other.im,
        }
    }
}

#[device]
impl Mul for Complex {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}

/// The step at which the orbit of `c` leaves the disc of radius 2, if it does.
#[device]
fn escape(c: Complex) -> Option<u32> {
    let mut z = c;
    for step in 0..STEPS {
        if z.re * z.re + z.im * z.im > 4.0 {
            return Some(step);
        }
        z = z * z + c;
    }
    None
}

#[device]
fn colour(x: usize, y: usize) -> [u8; 3] {
    let scale = 3.0 / WIDTH as f32;
    let (re, im) = (x as f32 * scale - 2.2, y as f32 * scale - 1.2);
    let Some(step) = escape(Complex { re, im }) else {
        return [0; 3];
    };
    let t = (step as f32 / STEPS as f32).sqrt();
    // A cast to an integer saturates, as in any Rust.
    [700.0 * t * t, 400.0 * t, 60.0 + 600.0 * t * (1.0 - t)].map(|level| level as u8)
}

#[kernel]
fn mandelbrot(pixels: &mut [[u8; 3]]) {
    let (x, y) = (global_id().x, global_id().y);
    if x < WIDTH && y < HEIGHT {
        pixels[y * WIDTH + x] = colour(x, y);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut pixels = Device::open()?.zeros(WIDTH * HEIGHT)?;
    mandelbrot(&mut pixels).launch((WIDTH, HEIGHT))?;
    let pixels = pixels.to_vec()?;

    // The host can call a `#[device]` function too, and gets the very same result.
    for (at, &pixel) in pixels.iter().enumerate() {
        assert_eq!(pixel, colour(at % WIDTH, at / WIDTH));
    }

    let path = match std::env::args_os().nth(1) {
        Some(path) => PathBuf::from(path),
        None => std::env::temp_dir().join(format!("mandelbrot-{}.png", std::process::id())),
    };
    let mut encoder = png::Encoder::new(File::create(&path)?, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    println!("wrote {}", path.display());
    Ok(())
}
