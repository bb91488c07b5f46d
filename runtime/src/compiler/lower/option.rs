//! The methods of `Option` and `bool`.

use super::flow::Arm;
use super::place::{Place, Step};
use super::value::{Sym, Val};
use super::{Flow, Lower, unit};
use crate::compiler::ir::{Value, truth};
use crate::lang::ty::Kind;

impl Lower {
    /// Whether an option is `Some`, and what it then holds.
    pub(super) fn unpack(&mut self, option: &Val) -> Flow<(Value, Val)> {
        if self.type_of(option).kind() != Some(Kind::Option) {
            return self.unsupported();
        }
        let is_some = self.part(option, 0);
        Ok((self.one(&is_some)?, self.part(option, 1)))
    }

    pub(super) fn option_method(&mut self, name: &str, place: Place, args: Vec<Sym>) -> Flow<Val> {
        let option = self.read_place(&place);
        let (is_some, payload) = self.unpack(&option)?;
        let given = |val: &Val| {
            let val = val.clone();
            move |_: &mut Self| Ok(val.clone())
        };
        let call = |f: &Sym, arg: Option<&Val>| {
            let (f, args) = (f.clone(), Vec::from_iter(arg.cloned()));
            move |this: &mut Self| this.apply(&f, args.clone())
        };
        let on_payload = |f| call(f, Some(&payload));
        match (name, &args[..]) {
            ("as_ref" | "as_mut", []) => {
                let inner = self.project(&place, Step::Field(1));
                let inner = self.borrow(&inner);
                Ok(self.option(is_some, inner))
            }
            ("take" | "replace", _) => {
                let new = match &args[..] {
                    [Sym::Data(val)] => self.option(truth(true), val.clone()),
                    _ => Val::Zero(self.type_of(&option)),
                };
                let address = self.destination(&place)?;
                self.assign(address, new).map(|()| option)
            }
            ("is_some", []) => Ok(is_some.into()),
            ("is_none", []) => Ok(self.not(is_some).into()),
            ("unwrap", []) => {
                self.require(is_some, "called `Option::unwrap()` on a `None` value");
                Ok(payload)
            }
            ("expect", [Sym::Text(text)]) => {
                self.require(is_some, text);
                Ok(payload)
            }
            ("copied" | "cloned", []) => self.some_if(is_some, &mut |this| {
                this.one(&payload).map(|it| this.read(it))
            }),
            ("unwrap_or", [Sym::Data(other)]) => {
                let other = self.coerce(other.clone(), &self.type_of(&payload))?;
                self.either(is_some, &mut given(&payload), &mut given(&other))
            }
            ("or", [Sym::Data(other)]) => {
                self.either(is_some, &mut given(&option), &mut given(other))
            }
            ("and" | "xor" | "zip", [Sym::Data(other)]) => {
                let (other_is_some, other) = self.unpack(other)?;
                let (is_some, payload) = match name {
                    "and" => (self.and(is_some, other_is_some), other),
                    "zip" => (
                        self.and(is_some, other_is_some),
                        self.tuple([payload, other]),
                    ),
                    _ => (
                        self.differs(is_some, other_is_some),
                        self.either(is_some, &mut given(&payload), &mut given(&other))?,
                    ),
                };
                Ok(self.option(is_some, payload))
            }
            ("is_some_and", [f]) => self.either(
                is_some,
                &mut on_payload(f),
                &mut given(&truth(false).into()),
            ),
            ("is_none_or", [f]) => {
                self.either(is_some, &mut on_payload(f), &mut given(&truth(true).into()))
            }
            ("unwrap_or_else", [f]) => {
                self.either(is_some, &mut given(&payload), &mut call(f, None))
            }
            ("or_else", [f]) => self.either(is_some, &mut given(&option), &mut call(f, None)),
            ("map_or", [Sym::Data(other), f]) => {
                self.either(is_some, &mut on_payload(f), &mut given(other))
            }
            ("map_or_else", [g, f]) => self.either(is_some, &mut on_payload(f), &mut call(g, None)),
            ("map", [f]) => self.some_if(is_some, &mut on_payload(f)),
            ("and_then", [f]) => self.or_none(is_some, &mut on_payload(f)),
            ("filter", [f]) => {
                let keeps = self.and_then(is_some, &mut |this| this.holds_at(f, &payload))?;
                Ok(self.option(keeps, payload))
            }
            _ => self.unsupported(),
        }
    }

    pub(super) fn bool_method(&mut self, name: &str, test: &Val, args: Vec<Sym>) -> Flow<Val> {
        let test = self.one(test)?;
        match (name, &args[..]) {
            ("then_some", [Sym::Data(val)]) => Ok(self.option(test, val.clone())),
            ("then", [f]) => self.some_if(test, &mut |this| this.apply(f, [])),
            _ => self.unsupported(),
        }
    }

    /// `Some` of what `payload` gives if `test` holds, and else `None`.
    pub(super) fn some_if(&mut self, test: Value, payload: Arm) -> Flow<Val> {
        self.or_none(test, &mut |this| {
            payload(this).map(|val| this.option(truth(true), val))
        })
    }

    /// The option that `some` gives if `test` holds, and else `None`.
    fn or_none(&mut self, test: Value, some: Arm) -> Flow<Val> {
        let option = self.branch(test, some, &mut |_| Ok(unit()))?;
        match self.type_of(&option).is_unit() {
            true => self.never_made(),
            false => Ok(option),
        }
    }
}
