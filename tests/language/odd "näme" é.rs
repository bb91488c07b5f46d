//! Names that C or CUDA has taken, in a file whose path needs escaping.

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
