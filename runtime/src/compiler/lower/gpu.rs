//! The free functions that the compiler knows by name: the GPU's, and a few of the standard library's.

use super::iter::{Counted, Iter};
use super::value::{Sym, Val};
use super::{Flow, Lower, unit};
use crate::compiler::intrinsics::{Effect, Intrinsic};
use crate::compiler::ir::{Home, Id, Op, Value, integer, size, truth};
use crate::compiler::layout::{has_invalid_values, layout};
use crate::compiler::site::Message;
use crate::lang::ty::{Kind, Scalar, Ty};

impl Lower {
    pub(super) fn builtin(&mut self, name: &str, result: &Ty, args: Vec<Sym>) -> Flow<Sym> {
        self.usable(result)?;
        let axes = |this: &mut Self, id| {
            Val::Parts(
                result.clone(),
                (0..3).map(|axis| this.id(id, axis).into()).collect(),
            )
        };
        Ok(Sym::Data(match (name, &args[..]) {
            _ if name.starts_with("tensor::") => {
                self.tensor_view(&name["tensor::".len()..], result, &args)?
            }
            ("global_id", []) => axes(self, Id::Global),
            ("thread_id", []) => axes(self, Id::Thread),
            ("block_id", []) => axes(self, Id::Block),
            ("block_dim", []) => axes(self, Id::BlockDim),
            ("grid_dim", []) => axes(self, Id::GridDim),
            ("lane_id" | "warp_id", []) => match self.thread_rank() {
                rank if name == "lane_id" => self.rem(rank, size(32)).into(),
                rank => self.div(rank, size(32)).into(),
            },
            ("grid_stride", &[Sym::Data(Val::One(len))]) => {
                let (first, threads) = (self.id(Id::Global, 0), self.id(Id::Threads, 0));
                return Ok(Sym::Iter(Iter::Counted(Counted::range(
                    first, len, threads,
                ))));
            }
            ("shared", []) => {
                let (at, function) = (
                    self.location(self.origin),
                    std::ptr::from_ref(self.frame.definition.tree),
                );
                let array = self.shared_array(
                    "",
                    (
                        function as usize,
                        at.line,
                        at.column,
                        result.part(0).clone(),
                    ),
                );
                let claim = self.emit(Op::Claim, [array]);
                self.add_result(claim, result.clone(), "").into()
            }
            ("dynamic_shared", []) => self.dynamic_shared(result.part(0).part(0))?,
            ("load_vector", [Sym::Data(from), Sym::Data(Val::One(start))]) => {
                let array = self.new_object("vector", result.clone(), Home::Temporary);
                self.vector(name, from, *start, array)?;
                Val::Stored(array)
            }
            ("store_vector", [Sym::Data(to), Sym::Data(Val::One(start)), Sym::Data(values)]) => {
                let array = self.settle(values);
                self.vector(name, to, *start, array)?
            }
            ("ptx", [Sym::Text(template), Sym::Data(inputs)]) => {
                self.ptx(template, result, inputs)?
            }
            ("std::min", &[Sym::Data(Val::One(a)), Sym::Data(Val::One(b))]) => {
                self.min(a, b).into()
            }
            ("std::max", &[Sym::Data(Val::One(a)), Sym::Data(Val::One(b))]) => {
                self.max(a, b).into()
            }
            ("std::swap", [Sym::Data(a), Sym::Data(b)]) => {
                let b = self.coerce(b.clone(), &self.type_of(a))?;
                self.swap(self.one(a)?, self.one(&b)?)
            }
            ("std::replace", [Sym::Data(place), Sym::Data(new)]) => {
                let address = self
                    .coerce(place.clone(), &Ty::pointer(result.clone()))
                    .and_then(|it| self.one(&it))?;
                let old = self.read(address);
                self.assign(address, new.clone()).map(|()| old)?
            }
            ("std::from_fn", [f]) => self.array_from(result.parts(), &mut |this, index| {
                this.apply(f, [index.into()])
            })?,
            _ => match Intrinsic::find(name.trim_end_matches("_value")) {
                Some(shuffle) if shuffle.effect == Effect::Shuffle => {
                    self.shuffle(shuffle, args)?
                }
                Some(intrinsic) => self.intrinsic(intrinsic, result, args)?,
                None => self.tile_builtin(name, result, &args)?,
            },
        }))
    }

    fn intrinsic(
        &mut self,
        intrinsic: &'static Intrinsic,
        result: &Ty,
        given: Vec<Sym>,
    ) -> Flow<Val> {
        let mut args = Vec::new();
        for (arg, &param) in given.into_iter().zip(&intrinsic.params) {
            let val = self.data(arg)?;
            args.push(match param {
                "&T" | "&f32" => {
                    let place = self.target(val);
                    self.address(&place)
                }
                _ => self.one(&val)?,
            });
        }
        if intrinsic.effect == Effect::BlockReduce {
            let counts = [self.thread_rank(), self.block_threads()];
            let [parts, warps] = [Ty::array(result.clone(), 32), Ty::U32]
                .map(|ty| self.shared_array("scratch", (0, 0, 0, ty)));
            args.extend(counts.map(|count| self.cast(count, Scalar::U32)));
            args.extend([self.element(parts, size(0)), warps]);
        }
        Ok(self.effect(intrinsic, result, args))
    }

    pub(super) fn effect(
        &mut self,
        intrinsic: &'static Intrinsic,
        result: &Ty,
        args: Vec<Value>,
    ) -> Val {
        self.writes += 1;
        let site = self.new_site(Message::Text(""));
        let call = self.emit(Op::Call(intrinsic, site), args);
        match result.is_unit() {
            true => unit(),
            false => self.add_result(call, result.clone(), "").into(),
        }
    }

    /// The array of one place in the source. The block reductions share those of no place.
    fn shared_array(&mut self, name: &'static str, key: (usize, u32, u32, Ty)) -> Value {
        let ty = key.3.clone();
        *(self.shared.entry(key)).or_insert_with(|| self.f.new_object(name, ty, Home::Shared))
    }

    fn dynamic_shared(&mut self, element: &Ty) -> Flow<Val> {
        if has_invalid_values(element) || layout(element).align > 16 {
            return self.refuse("dynamic shared memory can't hold a `bool`, an enum, or what is aligned past 16 bytes");
        }
        let new = || (self.f).new_object("dynamic", element.clone(), Home::DynamicShared);
        let first = *self.dynamic_shared.get_or_insert_with(new);
        if self.pointee(first) != *element {
            return self.refuse("a kernel's dynamic shared memory has one element type; convert with `to_bits` and `from_bits`");
        }
        let bytes = self.id(Id::DynamicBytes, 0);
        let len = self.div(bytes, size(layout(element).size));
        Ok(self.slice(first, len))
    }

    /// Copies between the array at an address and a slice's elements from `start` on.
    fn vector(&mut self, name: &str, slice: &Val, start: Value, array: Value) -> Flow<Val> {
        let (whole, ty) = (self.target(slice.clone()), self.pointee(array));
        let ((first, len), count) = (self.elements(&whole)?, ty.parts());
        let end = self.add(start, size(count));
        self.check_ends(start, end, len, false);
        let width = 1 << (layout(ty.part(0)).size * count).trailing_zeros().min(4);
        let [count, width] = [count, width].map(|it| integer(Scalar::U32, it as i128));
        let args = vec![
            self.offset(first, start),
            self.element(array, size(0)),
            count,
            width,
            truth(false),
        ];
        Ok(self.effect(Intrinsic::named(name), &Ty::unit(), args))
    }

    fn ptx(&mut self, template: &'static str, result: &Ty, inputs: &Val) -> Flow<Val> {
        let is_tuple = |ty: &Ty| ty.kind() == Some(Kind::Tuple);
        let inputs = match self.type_of(inputs) {
            ty if is_tuple(&ty) => (0..ty.parts())
                .map(|index| self.part(inputs, index))
                .collect(),
            _ => vec![inputs.clone()],
        };
        let outputs = match is_tuple(result) {
            true => result.fields().iter().map(|(_, ty)| ty).collect(),
            false => vec![result],
        };
        let fits = |ty: &Ty| ty.scalar().is_some_and(|scalar| scalar.bits() >= 16);
        let mut given = inputs.iter().map(|input| self.type_of(input));
        if !outputs.iter().all(|ty| fits(ty))
            || !given.all(|ty| fits(&ty) || matches!(ty, Ty::Pointer(_)))
        {
            return self.refuse("an operand of `ptx` is a number of 16 bits or more; an input may be a reference too");
        }
        let inputs = inputs
            .iter()
            .map(|input| self.one(input))
            .collect::<Flow<Vec<_>>>()?;
        self.writes += 1;
        let inst = self.emit(Op::Ptx(template), inputs);
        let mut outputs = Vec::from_iter(
            outputs
                .into_iter()
                .map(|ty| self.add_result(inst, ty.clone(), "out").into()),
        );
        Ok(if is_tuple(result) {
            self.tuple(outputs)
        } else {
            outputs.remove(0)
        })
    }
}
