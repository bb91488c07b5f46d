//! Names that C or CUDA has taken, in a file whose path needs escaping.

use std::env;
use std::process::Command;

use kernscope::prelude::*;

use crate::{fault, upload};

#[kernel(block = 1)]
#[allow(non_snake_case)]
fn double(r#int: &mut [f32], class: f32, σ: f32, threadIdx: u32) {
    let (ks, f32, NULL) = (class, σ, threadIdx as usize);
    int[NULL] = ks * f32;
}

#[test]
fn any_rust_name_and_path_works() {
    let mut r = upload(&[0.0; 2]);
    kernscope_suite::run(double(&mut r, 3.0, 2.0, 1), 1).unwrap();
    assert_eq!(r.to_vec().unwrap(), [0.0, 6.0]);
    let fault = fault(double(&mut r, 3.0, 2.0, 2), 1);
    assert_eq!((&*fault.kernel, fault.file), ("double", file!()));
    assert!(
        kernscope::report()
            .kernels
            .iter()
            .any(|row| row.name == "double")
    );
}

#[test]
fn the_log_has_the_rust_names() {
    #[kernel(block = 1)]
    fn größe(r: &mut [f32]) {
        r[0] += 1.0;
    }
    if env::var_os("KERNSCOPE_TEST_CHILD").is_some() {
        let mut r = upload(&[0.0]);
        kernscope_suite::run(double(&mut r, 3.0, 2.0, 0), 1).unwrap();
        kernscope_suite::run(größe(&mut r), 1).unwrap();
        return assert_eq!(r.to_vec().unwrap(), [7.0]);
    }
    let output = Command::new(env::current_exe().unwrap())
        .arg("odd_name::the_log_has_the_rust_names")
        .envs([("KERNSCOPE_TEST_CHILD", "1"), ("KERNSCOPE_LOG", "summary")])
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    for name in ["double", "größe"] {
        assert!(log.contains(&format!("kernscope: {name}  call 1")), "{log}");
        assert!(log.contains(&format!("\n{name} ")), "{log}");
    }
}
