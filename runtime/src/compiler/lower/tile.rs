//! What `kernscope::tile` needs of the compiler besides its rows in the table of intrinsics: matrices as
//! arguments, and shared memory that is lent for the length of a closure.

use super::value::{Sym, Val};
use super::{Flow, Lower, unit};
use crate::compiler::ir::{Def, Home, Op, Param, Value, integer, size, truth};
use crate::compiler::layout::layout;
use crate::lang::ty::{Scalar, Ty};

/// What an H100 gives a block, less the 1 KiB in which the stages' barriers lie.
const MAX_BYTES: usize = 226 << 10;
/// A thread keeps a bit for each stage.
const MAX_STAGES: usize = 32;
/// The swizzle of a tile repeats after so many bytes, so a tile starts at a multiple.
const ALIGNMENT: usize = 1024;

#[derive(Default)]
pub(super) struct Tiles {
    /// For each matrix, the argument that is one if its rows are aligned for wide copies.
    alignments: Vec<Value>,
    /// What the closures around this point have been lent.
    bytes: usize,
    stages: usize,
}

pub(super) fn is_matrix(ty: &Ty) -> bool {
    matches!(ty.fields(), [_, ("__map", Ty::Pointer(_))])
}

/// Whether a function is part of `kernscope::tile`. Its faults and costs go to the line that calls it.
pub(super) fn is_in_library(file: &str) -> bool {
    let folder = file!().strip_suffix("compiler/lower/tile.rs");
    (folder.and_then(|it| file.strip_prefix(it))).is_some_and(|it| it.starts_with("tile/"))
}

impl Lower {
    /// A reference to a matrix. It is passed as a tensor, a tensor map, and whether its rows are aligned.
    pub(super) fn matrix_argument(&mut self, name: &'static str, ty: Ty) -> Flow<Val> {
        let tensor = self.tensor_argument(name, ty.part(0).part(0).clone(), true)?;
        let (map, position) = (ty.part(1).part(0), self.params.len());
        for (field, ty) in [("map", map.clone()), ("is_aligned", Ty::USIZE)] {
            self.params.push(Param {
                name: format!("{name}_{field}"),
                ty,
                read_only: false,
            });
        }
        let map = self.new_object(name, map.clone(), Home::Argument(position));
        let is_aligned = self.new_var(Ty::USIZE, "", Def::Argument(position + 1));
        self.usually_one.push(is_aligned);
        self.tiles.alignments.push(is_aligned.into());
        let matrix = Val::Parts(ty, [tensor, map.into()].into());
        Ok(self.variable(name, &matrix).into())
    }

    /// A function of `tile/intrinsics.rs` that has no row in the table.
    pub(super) fn tile_builtin(&mut self, name: &str, result: &Ty, args: &[Sym]) -> Flow<Val> {
        match (name, args) {
            ("tile_require", &[Sym::Text(why), Sym::Data(Val::One(holds))]) => {
                match holds.known() {
                    Some(1) => Ok(unit()),
                    _ => self.refuse(why),
                }
            }
            ("tile_are_aligned", []) => Ok(self.matrices_are_aligned().into()),
            ("tile_has_copy_engine", []) => {
                let is_aligned = self.matrices_are_aligned();
                let has = Op::Math("has_copy_engine", Scalar::Bool);
                Ok(self.op(has, &[is_aligned]).into())
            }
            ("tile_lend", [body]) => self.lend_stages(result.part(0), body),
            _ => self.unsupported(),
        }
    }

    fn matrices_are_aligned(&mut self) -> Value {
        let alignments = self.tiles.alignments.clone();
        alignments.into_iter().fold(truth(true), |all, one| {
            let is_aligned = self.equal(one, size(1));
            self.and(all, is_aligned)
        })
    }

    /// Calls `body` with an array, and the first of as many stages' barriers. Both are free again after it.
    fn lend_stages(&mut self, array: &Ty, body: &Sym) -> Flow<Val> {
        if !matches!(self.block, Some([threads, 1, 1]) if threads % 128 == 0) {
            return self.refuse(
                "a kernel with tiles declares a block of one axis, whose threads are a multiple of 128: \
                 `#[kernel(block = tile::threads(ROWS))]`",
            );
        }
        let (start, first) = (self.tiles.bytes, self.tiles.stages);
        let end = start.saturating_add(layout(array).size);
        if end > MAX_BYTES || first + array.parts() > MAX_STAGES {
            return self.refuse(format!(
                "the tiles here take {end} bytes of shared memory in {} stages, and the limits are \
                 {MAX_BYTES} and {MAX_STAGES}; use fewer stages, or smaller tiles",
                first + array.parts()
            ));
        }
        (self.tiles.bytes, self.tiles.stages) =
            (end.next_multiple_of(ALIGNMENT), first + array.parts());
        self.tile_shared = self.tile_shared.max(self.tiles.bytes);
        self.tile_stages = self.tile_stages.max(self.tiles.stages);
        let memory = self.new_object("", array.clone(), Home::Tiles(start));
        let outcome = self.apply(
            body,
            [memory, integer(Scalar::U32, first as i128)].map(Val::from),
        );
        (self.tiles.bytes, self.tiles.stages) = (start, first);
        outcome.map(|_| self.zeros(&Ty::array(array.clone(), 0)))
    }
}
