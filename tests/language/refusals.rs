//! What only the translation can see, and so refuses at the first call.

use kernscope::prelude::*;
use kernscope::{Arguments, Launch};

use crate::zeros;

#[track_caller]
fn assert_refused(launch: Launch<impl Arguments>, line: u32, cause: &str) {
    let message = launch.launch(1).unwrap_err().to_string();
    assert!(
        message.contains(&format!("{}:{line}:", file!())) && message.contains(cause),
        "{message}"
    );
}

#[test]
fn mutual_recursion() {
    #[device]
    fn even(n: u32) -> bool {
        n == 0 || odd(n - 1)
    }
    #[device]
    fn odd(n: u32) -> bool {
        n != 0 && even(n - 1)
    }
    #[kernel]
    fn parity(r: &mut [bool]) {
        r[0] = even(r.len() as u32);
    }
    assert_refused(parity(&mut zeros(1)), line!() - 6, "can't be recursive");
}

mod library {
    #[kernscope::device]
    pub fn scale(x: f32) -> f32 {
        x * 2.0
    }
}

#[allow(unused_imports)]
use library::*;

fn scale(x: f32) -> f32 {
    library::scale(x) * 50.0
}

#[test]
fn a_host_function_that_hides_a_device_one() {
    #[kernel]
    fn scaled(r: &mut [f32]) {
        r[0] = scale(r[0]);
    }
    assert_refused(scaled(&mut zeros(1)), line!() - 2, "not a device function");
}

#[test]
fn an_equality_that_is_not_the_derived_one() {
    #[derive(Clone, Copy, DeviceType)]
    enum Side {
        Left,
        Right,
    }
    impl PartialEq for Side {
        fn eq(&self, _: &Self) -> bool {
            true
        }
    }
    #[kernel]
    fn same(r: &mut [bool]) {
        r[0] = Side::Left == Side::Right;
    }
    assert_refused(same(&mut zeros(1)), line!() - 2, "doesn't compare variants");
}

#[test]
fn a_type_with_a_destructor() {
    #[derive(DeviceType)]
    struct Guard(u32);
    impl Drop for Guard {
        fn drop(&mut self) {}
    }
    #[kernel]
    fn guarded(r: &mut [u32]) {
        r[0] = Guard(1).0;
    }
    assert_refused(guarded(&mut zeros(1)), line!() - 2, "has a destructor");
}

#[test]
fn too_much_static_shared_memory() {
    #[kernel]
    fn hoard(r: &mut [f32]) {
        r[0] = shared::<f32, 20_000>()[0];
    }
    assert_refused(hoard(&mut zeros(1)), line!() - 2, "80000 bytes");
}

#[test]
fn a_deep_expression_translates_on_a_small_stack() {
    macro_rules! chain {
        ([$($term:tt)*]) => {
            #[kernel]
            fn long_sum(r: &mut [u32]) {
                r[0] = r[0] $(+ $term)*;
            }
        };
        ([$($term:tt)*] x $($more:tt)*) => { chain!([$($term)* $($term)*] $($more)*); };
    }
    chain!([1 2 3] x x x x x x);
    let small = std::thread::Builder::new().stack_size(512 << 10).spawn(|| {
        let mut r = zeros(1);
        long_sum(&mut r).launch(Grid::new(1, 1)).unwrap();
        r.to_vec().unwrap()
    });
    assert_eq!(small.unwrap().join().unwrap(), [6 * 64]);
}

#[test]
fn a_kernel_of_more_operations_than_the_limit() {
    macro_rules! doubling {
        ($last:ident) => {};
        ($inner:ident $outer:ident $($rest:ident)*) => {
            #[device]
            fn $outer(r: &mut [[u32; 16]]) {
                $inner(r);
                $inner(r);
            }
            doubling!($outer $($rest)*);
        };
    }
    #[device]
    fn a(r: &mut [[u32; 16]]) {
        r.swap(0, 1);
    }
    doubling!(a b c d e f g h i j k l m n o p q s t u v w x y z);
    #[kernel]
    fn vast(r: &mut [[u32; 16]]) {
        z(r);
    }
    let message = vast(&mut zeros(1)).launch(1).unwrap_err().to_string();
    let is_clear = message.contains(file!()) && message.contains("more than 1000000 operations");
    assert!(is_clear, "{message}");
}

#[test]
fn a_reversal_is_refused_where_it_is_written() {
    #[kernel]
    fn total(r: &mut [usize]) {
        let items = (0..r.len()).map(|v| v + 1).take(3).rev();
        r[0] = items.sum();
    }
    assert_refused(total(&mut zeros(1)), line!() - 3, "`map` after them");
}

#[test]
fn the_value_of_a_closure_that_only_panics() {
    #[kernel]
    fn total(r: &mut [u32]) {
        r[0] = (1..r.len()).map(|_| -> u32 { panic!() }).sum();
    }
    assert_refused(total(&mut zeros(1)), line!() - 2, "never returns a value");
}
