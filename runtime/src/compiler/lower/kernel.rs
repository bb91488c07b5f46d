//! The kernel's own function: its block, and the parameters that a launch passes.

use super::tensor::is_tensor;
use super::tile::is_matrix;
use super::value::Val;
use super::{Flow, Lower, unit};
use crate::compiler::ir::{Def, Home, Param};
use crate::compiler::layout::matches_host;
use crate::lang::facts::{Fact, Passing};
use crate::lang::tree::Pat;
use crate::lang::ty::{Kind, Ty};

impl Lower {
    pub(super) fn kernel(&mut self) -> Flow<()> {
        let definition = self.frame.definition.clone();
        if let Some(block) = definition.block {
            let threads = (block.iter()).try_fold(1_usize, |all, &axis| all.checked_mul(axis));
            if !matches!(threads, Some(1..=1024)) || block[2] > 64 {
                return self.refuse(format!(
                    "a block has 1 to 1024 threads, and at most 64 along z; this one is {block:?}"
                ));
            }
            self.block = Some(block.map(|axis| axis as u32));
        }
        let body = self.body;
        self.frame.exit = self.join_at(body);
        let region = self.region(self.frame.exit, &mut |this| {
            for (place, param) in definition.tree.params.iter().enumerate() {
                if definition.specialized.contains(&place) {
                    let position = this.params.len();
                    this.specialized.push(position);
                }
                let name = match param.pat {
                    Pat::Bind(id, ..) => definition.tree.bindings[id].0,
                    _ => "argument",
                };
                let ty = param.ty.map_or(Ok(Ty::unit()), |ty| this.type_fact(ty))?;
                let val = match param.ty.map(|id| &definition.facts[id]) {
                    Some(Fact::Bundle(_, passing)) => this.bundle(name, &ty, passing)?,
                    _ => this.argument(name, ty, param.read_only)?,
                };
                this.bind_pattern(&param.pat, val.into())?;
            }
            this.value(&definition.tree.body).map(|_| unit())
        })?;
        self.insts[body].regions = vec![region];
        Ok(())
    }

    /// Each field is a parameter of its own, so the passes see no struct.
    fn bundle(&mut self, name: &'static str, ty: &Ty, passing: &Passing) -> Flow<Val> {
        match (passing, ty) {
            (&Passing::Whole { read_only }, Ty::Pointer(tensor)) => {
                self.argument(name, Ty::clone(tensor), read_only)
            }
            (&Passing::Whole { read_only }, _) => self.argument(name, ty.clone(), read_only),
            (Passing::Fields(each), _) => {
                let fields = (ty.fields().iter().zip(each))
                    .map(|((name, ty), passing)| self.bundle(name, ty, passing));
                Ok(Val::Parts(ty.clone(), fields.collect::<Flow<_>>()?))
            }
        }
    }

    pub(super) fn argument(&mut self, name: &'static str, ty: Ty, read_only: bool) -> Flow<Val> {
        if is_tensor(&ty) {
            return self.tensor_argument(name, ty, read_only);
        }
        if is_matrix(&ty) {
            return self.matrix_argument(name, ty);
        }
        if ty.kind() == Some(Kind::Option) {
            let slice = self.argument(name, ty.part(1).clone(), read_only)?;
            let is_some = self.argument("is_some", Ty::BOOL, false)?;
            return Ok(self.option(self.one(&is_some)?, slice));
        }
        let element = ty.element().filter(|_| ty.kind() == Some(Kind::Slice));
        let (stored, position) = (element.unwrap_or(&ty).clone(), self.params.len());
        if !matches_host(&stored) {
            return self.refuse(format!(
                "`{stored}` can't be in device memory, since it or a part of it has no size"
            ));
        }
        let mut pass = |name, ty, read_only| {
            self.params.push(Param {
                name,
                ty,
                read_only,
            })
        };
        if element.is_some() {
            pass(name.to_owned(), Ty::pointer(stored.clone()), read_only);
            pass(format!("{name}_len"), Ty::USIZE, false);
            let first = self.new_object(name, stored, Home::Buffer(position));
            let len = self.new_var(Ty::USIZE, "", Def::Argument(position + 1));
            return Ok(self.slice(first, len.into()));
        }
        pass(name.to_owned(), ty.clone(), false);
        Ok(match ty {
            Ty::Scalar(_) => Val::One(self.new_var(ty, name, Def::Argument(position)).into()),
            _ => Val::Stored(self.new_object(name, ty, Home::Argument(position))),
        })
    }
}
