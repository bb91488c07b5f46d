//! The methods that use an iterator up: `sum`, `fold`, `find` and the like.

use super::iter::{Hints, Iter};
use super::value::{Sym, Val};
use super::{Flow, Lower, unit};
use crate::compiler::ir::{Binary, Home, Op, Value, number, size, truth};
use crate::lang::ty::{Scalar, Ty};

/// Takes the result so far and an item, and gives the next result.
type Update<'a> = &'a mut dyn FnMut(&mut Lower, Val, Val) -> Flow<Val>;

/// Takes an item, and gives whether it is the one sought and what to yield if so.
type Test<'a> = &'a mut dyn FnMut(&mut Lower, Val) -> Flow<(Value, Val)>;

impl Lower {
    /// Updates a result for each item. `first` makes its starting value, from an item's type.
    fn accumulate(&mut self, iter: &Iter, first: &dyn Fn(&Ty) -> Val, update: Update) -> Flow<Val> {
        let mut result = None;
        let (region, _) = self.nested(|this| {
            this.drive(iter, Hints::default(), &mut |this, item, _| {
                let &mut (address, _) = result.get_or_insert_with(|| {
                    let first = first(&this.type_of(&item));
                    let ty = this.type_of(&first);
                    (this.new_object("acc", ty, Home::Local), first)
                });
                let so_far = this.read(address);
                let next = update(this, so_far, item)?;
                this.assign(address, next)
            })
        })?;
        let Some((address, first)) = result else {
            return self.never_made();
        };
        self.write(address, &first);
        self.extend(region);
        Ok(self.read(address))
    }

    /// The value that `test` gives with the first item for which it holds, as an option.
    fn search(&mut self, iter: &Iter, test: Test) -> Flow<Val> {
        let join = self.new_join(Op::Block, &[]);
        let region = self.region(join, &mut |this| {
            this.drive(iter, Hints::default(), &mut |this, item, _| {
                let (is_found, val) = test(this, item)?;
                let found = this.option(truth(true), val);
                this.branch(
                    is_found,
                    &mut |this| this.jump(join, found.clone()),
                    &mut |_| Ok(unit()),
                )
                .map(drop)
            })?;
            Ok(unit())
        })?;
        match self.joins[join].ty {
            Some(_) => self.finish(join, vec![region]),
            None => self.never_made(),
        }
    }

    pub(super) fn any(
        &mut self,
        iter: &Iter,
        test: &mut dyn FnMut(&mut Self, Val) -> Flow<Value>,
    ) -> Flow<Value> {
        let found = self.search(iter, &mut |this, item| Ok((test(this, item)?, unit())))?;
        Ok(self.unpack(&found)?.0)
    }

    pub(super) fn consume(&mut self, name: &str, iter: Iter, args: &[Sym]) -> Flow<Val> {
        match (name, args, &iter) {
            ("for_each", [f], _) => {
                self.drive(&iter, Hints::default(), &mut |this, item, _| {
                    this.apply(f, [item]).map(drop)
                })?;
                Ok(unit())
            }
            ("count", [], Iter::Counted(it)) if !it.has_effects => {
                Ok(self.measured(it.clone()).end.into())
            }
            ("count", [], _) => {
                self.accumulate(&iter, &|_| size(0).into(), &mut |this, count, _| {
                    this.one(&count)
                        .map(|count| this.add(count, size(1)).into())
                })
            }
            ("fold", [Sym::Data(first), f], _) => {
                self.accumulate(&iter, &|_| first.clone(), &mut |this, so_far, item| {
                    this.apply(f, [so_far, item])
                })
            }
            ("sum", [], _) => self.total(&iter, Binary::Add),
            ("product", [], _) => self.total(&iter, Binary::Mul),
            ("min" | "max", [], _) => self.extreme(&iter, name == "min"),
            ("any", [f], _) => self
                .any(&iter, &mut |this, item| this.holds(f, item))
                .map(Val::One),
            ("all", [f], _) => {
                let fails = self.any(&iter, &mut |this, item| {
                    this.holds(f, item).map(|it| this.not(it))
                })?;
                Ok(self.not(fails).into())
            }
            ("find", [f], _) => self.search(&iter, &mut |this, item| {
                Ok((this.holds_at(f, &item)?, item))
            }),
            ("position", [f], _) => {
                let pairs = self.enumerate(iter);
                self.search(&pairs, &mut |this, pair| {
                    let [index, item] = [0, 1].map(|field| this.part(&pair, field));
                    Ok((this.holds(f, item)?, index))
                })
            }
            _ => self.unsupported(),
        }
    }

    /// The first of the least items, or the last of the greatest.
    fn extreme(&mut self, iter: &Iter, least: bool) -> Flow<Val> {
        self.accumulate(
            iter,
            &|item| Val::Zero(Ty::option(item.clone())),
            &mut |this, best, item| {
                let (is_some, old) = this.unpack(&best)?;
                let Val::One(new) = this.peeled(item.clone()) else {
                    let ty = this.type_of(&item);
                    return this
                        .refuse(format!("a kernel can't order values of `{ty}`; use `fold`"));
                };
                let stays = this.and_then(is_some, &mut |this| {
                    let old = this.operand(old.clone())?;
                    Ok(if least {
                        this.at_most(old, new)
                    } else {
                        this.below(new, old)
                    })
                })?;
                let kept =
                    this.either(stays, &mut |_| Ok(old.clone()), &mut |_| Ok(item.clone()))?;
                Ok(this.option(truth(true), kept))
            },
        )
    }

    /// `sum` or `product`. As in the standard library a float sum starts at -0, and as in `half` a
    /// half type's runs in `f32`.
    fn total(&mut self, iter: &Iter, op: Binary) -> Flow<Val> {
        fn running(item: &Ty) -> Scalar {
            match *item {
                Ty::Pointer(ref inner) => running(inner),
                Ty::Scalar(scalar) if !scalar.is_half() => scalar,
                _ => Scalar::F32,
            }
        }
        let first =
            |item: &Ty| number(running(item), if op == Binary::Add { -0.0 } else { 1.0 }).into();
        let mut scalar = Scalar::U64;
        let total = self.accumulate(iter, &first, &mut |this, total, item| {
            let Val::One(value) = this.peeled(item.clone()) else {
                let ty = this.type_of(&item);
                return this.refuse(format!("a kernel can't total values of `{ty}`; use `fold`"));
            };
            scalar = this.scalar(value);
            let (total, value) = (
                this.one(&total)?,
                this.cast(value, running(&Ty::Scalar(scalar))),
            );
            Ok(this.binary(op, total, value).into())
        })?;
        self.one(&total)
            .map(|total| self.cast(total, scalar).into())
    }
}
