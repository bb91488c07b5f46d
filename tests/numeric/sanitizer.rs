//! `scripts/test` compiles the CPU device's kernels with UndefinedBehaviorSanitizer. This proves it.

use std::env;
use std::process::Command;

use kernscope::prelude::*;
use kernscope_suite::{Tool, device};

#[kernel]
fn wrap_a_pointer(r: &mut [u8], x: &[u8], index: usize) {
    // SAFETY: none; the sanitizer must stop the child process before the read.
    r[0] = unsafe { *x.get_unchecked(index) };
}

#[test]
fn the_sanitizer_is_on_where_it_is_required() {
    if !Tool::Sanitizer.is_required() {
        return Tool::Sanitizer.skip("`scripts/test` turns it on.");
    }
    if env::var_os("KERNSCOPE_TEST_CHILD").is_some() {
        let (mut r, x) = (device().zeros(1).unwrap(), device().zeros(1).unwrap());
        wrap_a_pointer(&mut r, &x, 1 << 63).launch(1).unwrap();
        return device().synchronize().unwrap();
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.arg("sanitizer::").env("KERNSCOPE_TEST_CHILD", "1");
    child.env("KERNSCOPE_DEVICE", "cpu");
    let output = child.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success(), "{said}");
    assert!(said.contains("runtime error: "), "{said}");
}
