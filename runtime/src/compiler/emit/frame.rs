//! A target's whole text: its prelude, the helpers that the function names, and its entry point.

use std::fmt::Write;

use super::helpers::Helpers;
use super::names::{identifier, letters};
use super::{Emitter, Stamps};
use crate::base::abi::{CPU_ENTRY, MESSAGE_WORDS, STAMP_STRIDE};
use crate::compiler::analysis::converges;
use crate::compiler::ir::{Function, Op};
use crate::compiler::layout::{layout, shared_arrays};
use crate::compiler::site::Location;
use crate::compiler::{Math, Target};
use crate::lang::ty::Ty;

/// A kernel's C, ready to be framed for a target.
pub struct Text {
    pub symbol: String,
    pub static_shared: usize,
    /// The bytes and the stages of its tiles.
    tiles: (usize, usize),
    /// The bytes of the variables that lie in memory, and the place of the largest.
    pub locals: (usize, Location),
    /// Types and tables.
    data: String,
    /// The type, name, alignment and offset of each shared array.
    shared: Vec<(String, String, usize, usize)>,
    function: String,
    /// The function's name, and its parameters.
    kernel: String,
    params: Vec<Param>,
    location: Location,
    block: Option<[u32; 3]>,
    math: Math,
    /// Whether the block's threads reach every barrier together.
    converges: bool,
    pub stamps: Stamps,
    /// How many threads' work each does.
    widened: usize,
    kept_blocks: usize,
}

struct Param {
    ty: String,
    name: String,
    read_only: bool,
    /// What comes between its type and its name.
    restrict: &'static str,
}

/// The copy engine reads a tensor map where the launch has put it, so that is not copied.
const IN_PLACE: &str = " KS_IN_PLACE";

impl Text {
    pub fn new(f: &Function, math: Math, stamps: Stamps) -> Text {
        let ops = || f.all().map(|inst| f.insts[inst].op);
        let cooperative = ops().any(|op| matches!(op, Op::Call(..)) && op.may_wait());
        let converges = cooperative && converges(f);
        let mut emitter = Emitter::new(
            f,
            if cooperative && !converges {
                "KS_LEAVE;"
            } else {
                "return;"
            },
        );
        // What one thread writes, another may read after a barrier, a fence or an atomic.
        let communicates = ops().any(|op| match op {
            Op::Call(intrinsic, _) => intrinsic.effect.communicates(),
            other => other.may_wait(),
        });
        let params =
            Vec::from_iter(
                f.params
                    .iter()
                    .zip(&emitter.params)
                    .map(|(param, name)| Param {
                        ty: emitter.types.name(&param.ty),
                        name: name.clone(),
                        read_only: param.read_only,
                        restrict: match param.ty {
                            Ty::Pointer(_) if !communicates || param.read_only => " __restrict__",
                            _ if param.ty.fields().iter().any(|it| it.0 == "__tensor_map") => {
                                IN_PLACE
                            }
                            _ => "",
                        },
                    }),
            );
        let (arrays, static_shared) = shared_arrays(f);
        let shared = Vec::from_iter(arrays.into_iter().map(|(object, offset)| {
            let ty = &f.objects[object].ty;
            (
                emitter.types.name(ty),
                emitter.object(object),
                layout(ty).align.max(16),
                offset,
            )
        }));
        let mut base = letters(&f.name);
        base.truncate(200);
        let (kernel, location) = (format!("fn_{base}"), f.location(f.insts[f.body].origin));
        let declared = params
            .iter()
            .map(|it| format!(", {}{} {}", it.ty, it.restrict, it.name));
        let function = emitter.function(&kernel, &declared.collect::<String>());
        let sizes = || {
            emitter
                .declared
                .iter()
                .map(|&it| (layout(&f.objects[it].ty).size, f.objects[it].origin))
        };
        let largest = sizes().max().map_or(location, |it| f.location(it.1));
        Text {
            symbol: identifier(&format!("{base}_kernel")),
            // The stages' barriers are static, and the tiles after them start at a multiple of 1 KiB.
            static_shared: match f.tile_stages {
                0 => static_shared.next_multiple_of(16),
                stages => (static_shared + 16 * stages).next_multiple_of(1024),
            },
            tiles: (f.tile_shared, f.tile_stages),
            locals: (sizes().fold(0, |all, it| it.0.saturating_add(all)), largest),
            data: format!("{}{}", emitter.types.text, emitter.tables),
            shared,
            function,
            kernel,
            params,
            location,
            block: f.block,
            math,
            converges,
            stamps,
            widened: f.widened,
            kept_blocks: f.kept_blocks,
        }
    }

    /// `cooperative` says that the CPU device runs each thread by itself.
    pub fn source(&self, target: Target, cooperative: bool) -> String {
        let mut code = self.data.clone();
        for (ty, name, align, offset) in &self.shared {
            let _ = match target {
                Target::Cpu | Target::Check => {
                    writeln!(code, "#define {name} (*({ty}*)(ks->shared + {offset}))")
                }
                Target::Cuda { .. } => {
                    writeln!(code, "static __shared__ KS_ALIGN({align}) {ty} {name};")
                }
            };
        }
        let (prelude, entry) = match target {
            Target::Cuda { stamps } => (include_str!("../c/gpu.h"), self.gpu_entry(stamps)),
            Target::Cpu | Target::Check => {
                (include_str!("../c/cpu.h"), self.cpu_entry(cooperative))
            }
        };
        let _ = write!(
            code,
            "\n{}#line {}\n{entry}",
            self.function,
            self.location.line.max(1)
        );
        let mut helpers = Helpers::new(matches!(target, Target::Cuda { .. }), self.math);
        if code.contains("KS_TRY") {
            helpers.provide("ks_fault");
        }
        helpers.provide(&code);
        let constants = format!(
            "enum {{ KS_WORDS = {MESSAGE_WORDS}, KS_ROWS = {}, KS_STRIDE = {STAMP_STRIDE}, KS_STATIC_SHARED = {}, KS_TILE_SHARED = {}, KS_STAGES = {}, KS_CONVERGES = {} }};\n#define KS_WIDENED(text) {}",
            self.stamps.rows(),
            self.static_shared,
            self.tiles.0,
            self.tiles.1,
            u8::from(self.converges),
            if self.widened > 1 { "text" } else { "" }
        );
        format!(
            "{constants}\n{}{prelude}{}\n{code}",
            include_str!("../c/common.h"),
            helpers.text
        )
    }

    fn gpu_entry(&self, stamps: bool) -> String {
        let declare = |param: &Param| {
            if param.restrict == IN_PLACE {
                return format!("const __grid_constant__ {} {}, ", param.ty, param.name);
            }
            format!(
                "{}{}{} {}, ",
                if param.read_only { "const " } else { "" },
                param.ty,
                param.restrict,
                param.name
            )
        };
        let pass = |param: &Param| {
            if param.restrict == IN_PLACE {
                format!(", ({}&){}", param.ty, param.name)
            } else if param.read_only {
                format!(", ({}){}", param.ty, param.name)
            } else {
                format!(", {}", param.name)
            }
        };
        let (params, args): (String, String) = self
            .params
            .iter()
            .map(|param| (declare(param), pass(param)))
            .unzip();
        let (bounds, known) = self.block.map_or_else(Default::default, |[x, y, z]| {
            (
                format!("__launch_bounds__({}) ", x * y * z),
                format!("KS_BLOCK({x}, {y}, {z}); "),
            )
        });
        let call = format!("{}(ks{args});", self.kernel);
        let body = if stamps {
            self.stamps.around(&call, self.converges)
        } else {
            call
        };
        format!(
            "extern \"C\" __global__ void {bounds}{}({params}ks_context ks) {{\n    {known}{body}\n}}\n",
            self.symbol
        )
    }

    fn cpu_entry(&self, cooperative: bool) -> String {
        let mut text =
            format!("void {CPU_ENTRY}(ks_thread* ks_given, const void* const* ks_arguments) {{\n");
        if self.widened > 1 {
            // These are the blocks that a GPU isn't launched with.
            let first = format!("(u64)ks_given->block.x * {}", self.widened);
            let is_spare = format!("ks_given->block.x >= {}", self.kept_blocks);
            let _ = writeln!(
                text,
                "    if ({first} >= ks_given->grid_dim.x && {is_spare}) return;"
            );
        }
        for (index, Param { ty, name, .. }) in self.params.iter().enumerate() {
            let _ = writeln!(
                text,
                "    {ty} {name}; __builtin_memcpy(&{name}, ks_arguments[{index}], sizeof {name});"
            );
        }
        let args: String = self
            .params
            .iter()
            .map(|param| format!(", {}", param.name))
            .collect();
        let run = if cooperative {
            "KS_ONE_THREAD"
        } else {
            "KS_EACH_THREAD"
        };
        text + &format!("    {run}({}(ks{args}));\n}}\n", self.kernel)
    }
}
