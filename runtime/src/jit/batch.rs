//! Compiling several kernels as one program, since most of a small kernel's compile is NVRTC's
//! own start. Each kernel's cache entry gets the whole cubin.

use std::fmt::Write;

use super::{Binary, Compiler, Job, Machine, Request, dump, nvrtc};
use crate::Result;
use crate::profile::Phases;

/// Programs on several threads take turns in part of NVRTC, so few are best. More kernels than this
/// in each would leave cores idle, and slow each one's load from the cache.
const MOST_KERNELS: usize = 8;
/// Past this much source, NVRTC's start no longer counts, and another core is of more use.
const MOST_BYTES: usize = 48 << 10;

/// A kernel that the cache lacks.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub job: &'a Job,
    pub request: Request<'a>,
    pub symbol: &'a str,
}

/// Whether `new` can join `batch`.
pub fn has_room(batch: &[Member], new: Member) -> bool {
    let fits = |old: &Member| {
        let (a, b) = (old.request, new.request);
        (a.machine, a.math) == (b.machine, b.math) && old.symbol != new.symbol
    };
    let bytes = batch
        .iter()
        .chain([&new])
        .map(|member| member.request.source.len());
    matches!(new.request.machine, Machine::Cuda { .. })
        && batch.len() < MOST_KERNELS
        && bytes.sum::<usize>() <= MOST_BYTES
        && batch.iter().all(fits)
        && !dump::is_on()
}

/// Loads the compiler of `job` if it is a library. Any error comes again from [`compile`].
pub fn load_compiler(job: &Job, phases: &mut Phases) {
    if let Ok(Compiler::Nvrtc(library)) = job.compiler {
        let _ = nvrtc::load(library, phases);
    }
}

/// Compiles the kernels, and stores them in the cache.
pub fn compile(batch: &[Member], phases: &mut Phases) -> Vec<Result<Binary>> {
    let alone = |member: &Member| Ok(member.job.compile(&member.request, phases)?.0);
    let mut spent = Phases::default();
    // A program that fails doesn't say which kernel is at fault, and mustn't take the others along.
    let binaries: Vec<_> = match together(batch, &mut spent) {
        Some(binaries) => binaries.into_iter().map(Ok).collect(),
        None => batch.iter().map(alone).collect(),
    };
    phases.compile += spent.compile;
    for (member, binary) in batch.iter().zip(&binaries) {
        if let Ok(binary) = binary {
            member.job.store(&member.request, binary, phases);
        }
    }
    binaries
}

fn together(batch: &[Member], phases: &mut Phases) -> Option<Vec<Binary>> {
    let [first, _, ..] = batch else { return None };
    let source = &join(batch.iter().map(|member| member.request.source));
    let request = Request {
        source,
        ..first.request
    };
    let (binary, log) = first.job.compile(&request, phases).ok()?;
    let copy = |member: &Member| Binary {
        code: binary.code.clone(),
        spill_bytes: nvrtc::spill_bytes(part_about(member.symbol, &log)),
        ..binary
    };
    Some(batch.iter().map(copy).collect())
}

/// One text, in which no part sees another's names or macros. Entry points keep their symbols.
fn join<'a>(sources: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for (index, source) in sources.enumerate() {
        let _ = writeln!(
            text,
            "namespace ks_part_{index} {{\n#line 1 \"kernel.cu\"\n{source}\n}}"
        );
        for definition in source
            .lines()
            .filter_map(|line| line.strip_prefix("#define "))
        {
            let name = definition.split([' ', '(']).next().unwrap_or_default();
            let _ = writeln!(text, "#undef {name}");
        }
    }
    text
}

/// The part of the log of `ptxas -v` that is about one entry point.
fn part_about<'a>(symbol: &str, log: &'a str) -> &'a str {
    let mut parts = log.split("Compiling entry function '");
    let is_its = |part: &&str| part.split('\'').next() == Some(symbol);
    parts.find(is_its).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spills_go_to_the_kernel_that_has_them() {
        let part = |name, bytes| {
            format!(
                "ptxas info    : Compiling entry function '{name}' for 'sm_90'\n\
                 ptxas info    : Function properties for {name}\n    \
                 64 bytes stack frame, {bytes} bytes spill stores, 8 bytes spill loads\n"
            )
        };
        let log = part("add_kernel_kernel", 40) + &part("add_kernel", 12);
        let spills = |symbol| nvrtc::spill_bytes(part_about(symbol, &log));
        assert_eq!(
            [spills("add_kernel"), spills("add_kernel_kernel")],
            [12, 40]
        );
    }
}
