//! One kernel has only one first call, so here is the same kernel under 32 names.

use kernscope::Result;
use kernscope::prelude::*;

use crate::bare::{Driver, Function, Memory, Nvrtc};

pub const LEN: usize = 32_768;
pub const THREADS: usize = 128;

type Add = fn(&mut Buffer<f64>, &Buffer<f64>) -> Result<()>;

macro_rules! adds {
    ($($name:ident)*) => {
        $(
            #[kernel]
            fn $name(r: &mut [f64], x: &[f64], y: &[f64]) {
                let i = global_id().x;
                if i < r.len() {
                    r[i] = x[i] + y[i];
                }
            }
        )*
        pub const ADDS: &[Add] = &[$(|r, x| $name(r, x, x).launch(Grid::new(LEN / THREADS, THREADS))),*];
    };
}
adds! {
    add0 add1 add2 add3 add4 add5 add6 add7 add8 add9 add10 add11 add12 add13 add14 add15 add16 add17
    add18 add19 add20 add21 add22 add23 add24 add25 add26 add27 add28 add29 add30 add31
}

/// The add through kernscope.
pub struct Ours {
    pub device: Device,
    r: Buffer<f64>,
    x: Buffer<f64>,
}

impl Ours {
    pub fn open() -> Result<Self> {
        let device = Device::open()?;
        let (r, x) = (device.zeros(LEN)?, device.upload(&vec![1.0; LEN])?);
        Ok(Self { device, r, x })
    }

    #[inline]
    pub fn launch(&mut self, kernel: usize) {
        ADDS[kernel](&mut self.r, &self.x).unwrap();
    }

    #[inline]
    pub fn synchronize(&self) {
        self.device.synchronize().unwrap();
    }

    pub fn check(&self) {
        assert_eq!(self.r.to_vec().unwrap(), vec![2.0; LEN]);
    }
}

/// The add in CUDA C, through the bare driver.
pub struct Theirs<'a> {
    pub driver: &'a Driver,
    nvrtc: Nvrtc,
    r: Memory<'a>,
    x: Memory<'a>,
}

impl<'a> Theirs<'a> {
    pub fn new(driver: &'a Driver) -> Self {
        let (r, x) = (
            driver.upload(&vec![0.0; LEN]),
            driver.upload(&vec![1.0; LEN]),
        );
        Self {
            driver,
            nvrtc: Nvrtc::loaded(),
            r,
            x,
        }
    }

    /// Compiles and loads the add under this name.
    pub fn build(&self, name: &str) -> Function {
        let source = include_str!("../kernels/cuda/add.cu").replace("add(", &format!("{name}("));
        self.driver.load(
            &self.nvrtc.compile(&source, &self.driver.architecture, &[]),
            name,
        )
    }

    #[inline]
    pub fn launch(&self, function: Function) {
        let arguments = [self.r.address, self.x.address, self.x.address, LEN as u64];
        // SAFETY: these are the arguments of the function that `build` makes.
        unsafe {
            self.driver
                .launch(function, ((LEN / THREADS, 1), (THREADS, 1)), &arguments)
        };
    }

    pub fn check(&self) {
        assert_eq!(self.r.to_vec::<f64>(), vec![2.0; LEN]);
    }
}
