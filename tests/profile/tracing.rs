//! The `tracing` feature.

use std::fmt::Debug;

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::child::{has, program};
use crate::kernels::{bump, bumps};

/// Prints everything.
struct Printer;

fn print_field(field: &Field, value: &dyn Debug) {
    println!("{field}={value:?}");
}

impl Subscriber for Printer {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target() == "kernscope"
    }
    fn new_span(&self, span: &Attributes) -> Id {
        span.record(&mut print_field);
        Id::from_u64(1)
    }
    fn event(&self, event: &Event) {
        event.record(&mut print_field);
    }
    fn enter(&self, _: &Id) {
        println!("enter");
    }
    fn exit(&self, _: &Id) {
        println!("exit");
    }
    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
}

#[test]
fn a_subscriber_gets_ranges_as_spans_and_launches_as_events() {
    let program = program(|| {
        tracing::subscriber::set_global_default(Printer).unwrap();
        let _range = kernscope::range("step");
        bumps(1).to_vec().unwrap();
    });
    let expected = [
        "name=\"step\" enter",
        "device opened",
        "kernel ready kernel=\"bump\"",
        "=launch kernel=\"bump\"",
        "run_ns=",
        "exit",
    ];
    has(&program.run(&[]).stdout, &expected);
}

#[test]
fn a_subscriber_hears_of_a_kernels_other_version() {
    let program = program(|| {
        tracing::subscriber::set_global_default(Printer).unwrap();
        bump(&mut bumps(1)).general().launch(1).unwrap();
    });
    assert_eq!(program.run(&[]).stdout.matches("kernel ready").count(), 2);
}
