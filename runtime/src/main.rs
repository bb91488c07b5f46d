//! The `kernscope` command.

use kernscope::__private::{TestKernel, command};
use kernscope::prelude::*;

#[kernel]
fn bump(counts: &mut [u32]) {
    let i = global_id().x;
    if i < counts.len() {
        counts[i] += 1;
    }
}

fn main() -> std::process::ExitCode {
    let kernel = TestKernel {
        launch: |counts| bump(counts).launch(32),
        compile: |counts| bump(counts).compile("sm_80"),
    };
    command(std::env::args_os(), kernel).into()
}
