//! A dense layer: cuBLAS multiplies, and one kernel of ours adds the bias and applies GELU. Both
//! use one stream and the same memory, and both are in the report.

use std::error::Error;

use cudarc::cublas::sys::{self, cublasOperation_t::CUBLAS_OP_N};
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
use cudarc::driver::CudaContext;
use kernscope::Stream;
use kernscope::prelude::*;

const N: usize = 1024;

#[device]
fn gelu(x: f32) -> f32 {
    0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044_715 * x * x * x)).tanh())
}

#[kernel]
fn bias_gelu(y: &mut [f32], bias: &[f32]) {
    let i = global_id().x;
    if i < y.len() {
        y[i] = gelu(y[i] + bias[i % N]);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    // SAFETY: this loads NVIDIA's library. cudarc would panic without it.
    if !Device::open()?.is_gpu() || !unsafe { sys::is_culib_present() } {
        println!("NOT RUN: this example needs a GPU, and cuBLAS on the library path");
        return Ok(());
    }
    let context = CudaContext::new(0)?;
    let theirs = context.new_stream()?;
    let blas = CudaBlas::new(theirs.clone())?;
    let stream = Stream::from_cudarc(&Device::from_cudarc(&context)?, &theirs)?;

    let numbers =
        |len, step| Vec::from_iter((0..len).map(|i| (i * step % 17) as f32 / 64.0 - 0.125));
    let (x, w, bias) = (numbers(N * N, 3), numbers(N * N, 5), numbers(N, 7));
    // The weights and the bias are cudarc's, and the input and the output are ours.
    let (their_w, their_bias) = (theirs.clone_htod(&w)?, theirs.clone_htod(&bias)?);
    let (our_x, mut y) = (stream.upload(&x)?, stream.zeros::<f32>(N * N)?);

    let n = N as i32;
    let config = GemmConfig {
        transa: CUBLAS_OP_N,
        transb: CUBLAS_OP_N,
        m: n,
        n,
        k: n,
        alpha: 1.0,
        lda: n,
        ldb: n,
        beta: 0.0,
        ldc: n,
    };
    for _ in 0..100 {
        let (input, mut output) = (stream.lend(&our_x)?, stream.lend_mut(&mut y)?);
        // cuBLAS counts by columns, so `w * x` there is `x * w` here.
        // SAFETY: all three matrices are N by N.
        stream.time("gemm", || unsafe {
            blas.gemm(config, &their_w, &input, &mut output)
        })??;
        drop(output);
        bias_gelu(&mut y, &their_bias).launch(N * N)?;
    }

    let y = y.to_vec()?;
    for at in (0..N * N).step_by(997) {
        let (row, column) = (at / N, at % N);
        let product: f32 = (0..N).map(|k| x[row * N + k] * w[k * N + column]).sum();
        assert!((y[at] - gelu(product + bias[column])).abs() < 1e-4);
    }
    println!("cuBLAS and the kernel agree with the host");
    Ok(())
}
