//! `.jsonl`: every event, one a line. `docs/log-format.md` describes it.

use super::json::{List, Object, Text};
use super::{Format, Run, VERSION};
use crate::profile::catalog::Catalog;
use crate::profile::event::*;

#[derive(Default)]
pub struct Jsonl;

impl Format for Jsonl {
    fn head(&mut self, out: &mut String, run: &Run) {
        Object::new(out)
            .text("type", "run")
            .text("format", "kernscope")
            .put("version", VERSION)
            .text("release", &run.release)
            .text("program", &run.program)
            .text("host", &run.host)
            .put("pid", run.pid)
            .put("unix_micros", run.unix_micros)
            .put("since", run.since);
        out.push('\n');
    }

    fn event(&mut self, out: &mut String, _: &Catalog, event: &Event) {
        members(&mut Object::new(out), event);
        out.push('\n');
    }
}

fn members<'a, 'b>(line: &'a mut Object<'b>, event: &Event) -> &'a mut Object<'b> {
    match event {
        Event::Launch(launch) => put_launch(line.text("type", "launch"), launch),
        Event::Device(device) => put_device(line.text("type", "device"), device),
        Event::Kernel(kernel) => put_kernel(line.text("type", "kernel"), kernel),
        Event::Version(kernel) => put_kernel(line.text("type", "version"), kernel),
        Event::Range(range) => put_region(line.text("type", "range"), range),
        Event::Mark(mark) => put_region(line.text("type", "mark"), mark),
        Event::Work(work) => line
            .text("type", "work")
            .text("activity", activity(work.activity))
            .put("thread", work.thread)
            .put("span", span(work.span))
            .put("bytes", work.bytes)
            .put_some("stream", work.stream)
            .put_some("run", work.run.map(span))
            .put_some("background", nonzero(work.background)),
        Event::Call(call) => line
            .text("type", "call")
            .text("name", &call.name)
            .put("thread", call.thread)
            .put("span", span(call.span)),
        Event::Stream { id, device } => line
            .text("type", "stream")
            .put("id", id)
            .put("device", device),
        Event::Compiler(compiler) => line
            .text("type", "compiler")
            .text("name", &compiler.name)
            .text("path", &compiler.path),
        Event::Listed { module, name } => line
            .text("type", "listed")
            .text("module", module)
            .text("name", name),
        Event::Path { id, parent, name } => line
            .text("type", "path")
            .put("id", id)
            .put("parent", parent)
            .text("name", name),
        Event::Fault {
            at,
            kernel,
            message,
        } => line
            .text("type", "fault")
            .put("at", at)
            .put("kernel", kernel)
            .text("message", message),
        Event::Warning { at, message } => line
            .text("type", "warning")
            .put("at", at)
            .text("message", message),
        Event::Profiler { name, started } => line
            .text("type", "profiler")
            .text("name", name)
            .put("started", started),
        Event::WarmUp {
            span: time,
            compiled,
            counts,
        } => line
            .text("type", "warm_up")
            .put("span", span(*time))
            .text("compiled", compiled)
            .put("counts", List(*counts)),
        Event::End { at } => line.text("type", "end").put("at", at),
    }
}

fn span(span: Span) -> List<Nanos, 2> {
    List([span.start, span.end])
}

fn nonzero<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

fn put_launch<'a, 'b>(line: &'a mut Object<'b>, launch: &Launch) -> &'a mut Object<'b> {
    let turn = match launch.turn {
        Turn::First => Some(Text("first")),
        Turn::Second => Some(Text("second")),
        Turn::Later => None,
    };
    line.put("kernel", launch.kernel)
        .put("stream", launch.stream)
        .put("thread", launch.thread);
    line.object("shape")
        .put("blocks", List(launch.shape.blocks))
        .put("threads", List(launch.shape.threads))
        .put_some("dynamic_shared", nonzero(launch.shape.dynamic_shared));
    line.put("enqueue", span(launch.enqueue))
        .put_some("run", launch.run.map(span))
        .put_some("turn", turn)
        .put_some("path", nonzero(launch.path))
        .put_some("bytes", nonzero(launch.bytes))
        .put_some("flops", nonzero(launch.flops))
}

fn put_device<'a, 'b>(line: &'a mut Object<'b>, device: &DeviceInfo) -> &'a mut Object<'b> {
    line.put("id", device.id)
        .text("name", &device.name)
        .text("architecture", &device.architecture)
        .put("processors", device.processors)
        .put_some("reason", device.reason.as_deref().map(Text))
        .put("driver", device.driver)
        .put("context", device.context);
    if let Some(gpu) = &device.gpu {
        line.object("gpu")
            .put("ordinal", gpu.ordinal)
            .text("driver_version", &gpu.driver_version)
            .text("launch_call", &gpu.launch_call)
            .put("memory_bytes", gpu.memory_bytes)
            .put("peak_bandwidth", gpu.peak_bandwidth)
            .put("threads_per_processor", gpu.threads_per_processor)
            .put("blocks_per_processor", gpu.blocks_per_processor)
            .put("registers_per_processor", gpu.registers_per_processor)
            .put("shared_per_processor", gpu.shared_per_processor)
            .put("shared_reserved_per_block", gpu.shared_reserved_per_block);
    }
    line
}

fn put_kernel<'a, 'b>(line: &'a mut Object<'b>, kernel: &KernelInfo) -> &'a mut Object<'b> {
    line.put("id", kernel.id)
        .put("device", kernel.device)
        .text("name", &kernel.name)
        .text("generics", &kernel.generics)
        .text("module", &kernel.module)
        .text("file", &kernel.file)
        .put("line", kernel.line)
        .put_some("general", kernel.general.as_deref().map(Text));
    match &kernel.origin {
        Origin::Compiled(reason) => _ = line.object("origin").text("compiled", reason),
        Origin::Disk => _ = line.text("origin", "disk"),
        Origin::Foreign => _ = line.text("origin", "foreign"),
    }
    line.put("held_up", kernel.held_up)
        .object("phases")
        .put("translate", kernel.phases.translate)
        .put("cache", kernel.phases.cache)
        .put("load_compiler", kernel.phases.load_compiler)
        .put("compile", kernel.phases.compile)
        .put("load", kernel.phases.load);
    line.put_some("registers", kernel.registers)
        .put("spill_bytes", kernel.spill_bytes)
        .put("local_bytes", kernel.local_bytes)
        .put("shared_bytes", kernel.shared_bytes)
}

fn put_region<'a, 'b>(line: &'a mut Object<'b>, region: &Region) -> &'a mut Object<'b> {
    line.text("name", &region.name)
        .put("path", region.path)
        .put("thread", region.thread)
        .put("span", span(region.span))
}

fn activity(activity: Activity) -> &'static str {
    match activity {
        Activity::Driver => "driver",
        Activity::Context => "context",
        Activity::LoadCompiler => "load_compiler",
        Activity::AwaitWarmUp => "await_warm_up",
        one_word => one_word.name(),
    }
}
