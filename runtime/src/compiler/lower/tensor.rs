//! A tensor: its elements as a slice, its shape, its strides, and the offset of its first element.

use super::place::Place;
use super::value::{Sym, Val};
use super::{Flow, Lower};
use crate::compiler::ir::{Def, Param, Value, size};
use crate::compiler::site::Message;
use crate::lang::ty::{Kind, Ty};

macro_rules! messages {
    ($($axis:literal)*) => {
        [$(concat!("index out of bounds on axis ", $axis, ": the len is {1} but the index is {0}")),*]
    };
}

/// The fault of each axis that a tensor can have.
const PAST_AXIS: [&str; 8] = messages!(0 1 2 3 4 5 6 7);

pub(super) fn is_tensor(ty: &Ty) -> bool {
    matches!(ty.fields(), [("__elements", elements), _, _, _] if elements.kind() == Some(Kind::Slice))
}

#[derive(Clone, Copy)]
struct Axis {
    len: Value,
    stride: Value,
}

struct Tensor {
    elements: Val,
    axes: Vec<Axis>,
    start: Value,
}

impl Lower {
    /// A reference to a tensor. Each size is a parameter of its own, as it would be in C.
    pub(super) fn tensor_argument(
        &mut self,
        name: &'static str,
        ty: Ty,
        read_only: bool,
    ) -> Flow<Val> {
        let count = ty.part(1).parts();
        if count > PAST_AXIS.len() {
            return self.refuse("a tensor has at most 8 axes; merge some of them");
        }
        let elements = self.argument(name, ty.part(0).clone(), read_only)?;
        let [shape, strides] = ["shape", "strides"].map(|field| {
            Vec::from_iter((0..count).map(|axis| {
                let position = self.params.len();
                self.params.push(Param {
                    name: format!("{name}_{field}{axis}"),
                    ty: Ty::USIZE,
                    read_only: false,
                });
                self.new_var(Ty::USIZE, "", Def::Argument(position))
            }))
        });
        self.usually_one.extend(strides.last());
        let axes = shape.into_iter().zip(strides).map(|(len, stride)| Axis {
            len: len.into(),
            stride: stride.into(),
        });
        let tensor = Tensor {
            elements,
            axes: axes.collect(),
            start: size(0),
        };
        Ok(self.variable(name, &tensor.into_val(&ty)).into())
    }

    /// The element at `index`, which is an array.
    pub(super) fn tensor_element(&mut self, tensor: &Place, index: &Val) -> Flow<Place> {
        let tensor = self.tensor_at(tensor)?;
        let mut offset = tensor.start;
        for (number, &axis) in tensor.axes.iter().enumerate() {
            let index = self.part(index, number);
            offset = self.along(number, axis, offset, self.one(&index)?);
        }
        // This can't fail. It is what bounds the offset, so that it is computed in 32 bits.
        let (first, len) = self.halves(&tensor.elements)?;
        self.check_index(offset, len);
        Ok(Place::Memory(self.offset(first, offset)))
    }

    /// A method that gives another view of the same elements.
    pub(super) fn tensor_view(&mut self, name: &str, result: &Ty, args: &[Sym]) -> Flow<Val> {
        let [Sym::Data(tensor), args @ ..] = args else {
            return self.unsupported();
        };
        let tensor = self.target(tensor.clone());
        let mut tensor = self.tensor_at(&tensor)?;
        match (name.trim_end_matches("_mut"), args) {
            ("transpose", []) => tensor.axes.reverse(),
            ("row", &[Sym::Data(Val::One(index))]) => {
                tensor.start = self.along(0, tensor.axes.remove(0), tensor.start, index);
            }
            ("swap_axes", &[Sym::Data(Val::One(a)), Sym::Data(Val::One(b))]) => {
                let [of_a, of_b] = [a, b].map(|number| self.axis(&tensor.axes, number));
                self.set_axis(&mut tensor.axes, a, of_b);
                self.set_axis(&mut tensor.axes, b, of_a);
            }
            ("narrow", &[Sym::Data(Val::One(number)), ref range]) => {
                let Axis { len, stride } = self.axis(&tensor.axes, number);
                let (start, end, inclusive) = self.bounds(range.clone(), len)?;
                let outside = match inclusive {
                    true => "the range {0}..={1} is not inside axis {2}, whose len is {3}",
                    false => "the range {0}..{1} is not inside axis {2}, whose len is {3}",
                };
                let past = self.add(end, size(inclusive.into()));
                for inside in [self.before(end, len, !inclusive), self.at_most(start, past)] {
                    self.check(
                        inside,
                        Message::Template(outside),
                        &[start, end, number, len],
                    );
                }
                let (len, skipped) = (self.sub(past, start), self.mul(start, stride));
                self.set_axis(&mut tensor.axes, number, Axis { len, stride });
                tensor.start = self.add(tensor.start, skipped);
            }
            _ => return self.unsupported(),
        }
        Ok(match is_tensor(result) {
            true => tensor.into_val(result),
            false => Val::Parts(result.clone(), [tensor.into_val(result.part(0))].into()),
        })
    }

    fn tensor_at(&mut self, place: &Place) -> Flow<Tensor> {
        let tensor = self.read_place(place);
        let [elements, shape, strides, start] = [0, 1, 2, 3].map(|field| self.part(&tensor, field));
        let axes = (0..self.type_of(&shape).parts()).map(|number| {
            let [len, stride] = [&shape, &strides].map(|it| self.part(it, number));
            let (len, stride) = (self.one(&len)?, self.one(&stride)?);
            Ok(Axis { len, stride })
        });
        Ok(Tensor {
            elements,
            axes: axes.collect::<Flow<_>>()?,
            start: self.one(&start)?,
        })
    }

    /// Checks an index on an axis, and moves `offset` by it.
    fn along(&mut self, number: usize, axis: Axis, offset: Value, index: Value) -> Value {
        let inside = self.below(index, axis.len);
        let message = (PAST_AXIS.get(number)).map_or(Message::Index, |it| Message::Template(it));
        self.check(inside, message, &[index, axis.len]);
        let step = self.mul(index, axis.stride);
        self.add(offset, step)
    }

    /// The axis with a number that may be known only at run time.
    fn axis(&mut self, axes: &[Axis], number: Value) -> Axis {
        let count = size(axes.len());
        let exists = self.below(number, count);
        let lacking = Message::Template("a tensor of {1} axes has no axis {0}");
        self.check(exists, lacking, &[number, count]);
        let none = Axis {
            len: size(0),
            stride: size(0),
        };
        (axes.iter().enumerate()).fold(none, |so_far, (at, &axis)| {
            self.axis_if(number, at, axis, so_far)
        })
    }

    fn set_axis(&mut self, axes: &mut [Axis], number: Value, new: Axis) {
        for (at, axis) in axes.iter_mut().enumerate() {
            *axis = self.axis_if(number, at, new, *axis);
        }
    }

    /// `then` if `number` is `at`.
    fn axis_if(&mut self, number: Value, at: usize, then: Axis, otherwise: Axis) -> Axis {
        let is_it = self.equal(number, size(at));
        Axis {
            len: self.select(is_it, then.len, otherwise.len),
            stride: self.select(is_it, then.stride, otherwise.stride),
        }
    }
}

impl Tensor {
    fn into_val(self, ty: &Ty) -> Val {
        let sizes = |of: fn(&Axis) -> Value| {
            let all = self.axes.iter().map(|axis| of(axis).into());
            Val::Parts(ty.part(1).clone(), all.collect())
        };
        let (shape, strides) = (sizes(|axis| axis.len), sizes(|axis| axis.stride));
        let fields = [self.elements, shape, strides, self.start.into()];
        Val::Parts(ty.clone(), fields.into())
    }
}
