//! The methods of numbers. Most are a helper of the same name in `c/`, after Rust's own checks.

use super::operator::division_fits;
use super::value::{Value, peel};
use super::{Flow, Lower};
use crate::codegen::construct::{
    guarded_option, helper, integer, number, option, select, size, tuple,
};
use crate::codegen::ir::{BinaryOp, Expr, Node, UnaryOp};
use crate::lang::ty::{Scalar, Ty};

impl Lower {
    pub(super) fn number_method(&mut self, name: &str, owner: &Ty, args: Vec<Value>) -> Flow<Expr> {
        let Some(scalar) = owner.scalar() else {
            return self.refuse("call this as a method, with a dot");
        };
        let args: Vec<_> = args
            .into_iter()
            .map(|arg| self.data(arg).map(peel))
            .collect::<Flow<_>>()?;
        Ok(match (name, &args[..]) {
            ("zero", []) => number(scalar, 0.0),
            ("one", []) => number(scalar, 1.0),
            ("clone" | "cast_from" | "from_f32", [a]) => a.cast(scalar),
            ("to_f32", [a]) => a.cast(Scalar::F32),
            ("to_f64", [a]) => a.cast(Scalar::F64),
            ("to_bits", [a]) => a.bits(),
            ("from_bits", [a]) => a.reinterpret(scalar),
            ("clamp", [a, low, high]) => {
                let [a, low, high] = [a, low, high].map(|arg| self.fix(arg.clone()));
                let text = if scalar.is_float() {
                    "min > max, or either was NaN"
                } else {
                    "assertion failed: min <= max"
                };
                self.require(low.at_most(&high), text);
                select(a.below(&low), low, select(high.below(&a), high, a))
            }
            _ if scalar.is_float() => self.float_method(name, scalar, args),
            _ => return self.integer_method(name, scalar, args),
        })
    }

    fn float_method(&mut self, name: &str, scalar: Scalar, args: Vec<Expr>) -> Expr {
        let a = &args[0];
        let sign = || a.bits().cast(Scalar::integer(true, scalar.bits()));
        let factor = |single: f32, double: f64| {
            number(
                scalar,
                if scalar == Scalar::F32 {
                    single.into()
                } else {
                    double
                },
            )
        };
        match name {
            "is_sign_negative" => sign().below(&sign().like(0)),
            "is_sign_positive" => sign().below(&sign().like(0)).not(),
            "is_nan" | "is_infinite" | "is_finite" | "is_normal" => helper(name, Ty::BOOL, args),
            "sin_cos" => {
                let a = self.fix(a.clone());
                tuple(["sin", "cos"].map(|name| self.float_method(name, scalar, vec![a.clone()])))
            }
            "mul_add" | "copysign" => helper(name, a.ty.clone(), args),
            _ if scalar.is_half() => {
                let wide = args.iter().map(|arg| {
                    if arg.scalar().is_half() {
                        arg.cast(Scalar::F32)
                    } else {
                        arg.clone()
                    }
                });
                self.float_method(name, Scalar::F32, wide.collect())
                    .cast(scalar)
            }
            "recip" => a.like(1).div(a),
            "to_degrees" => a.mul(&factor(1f32.to_degrees(), 1f64.to_degrees())),
            "to_radians" => a.mul(&factor(1f32.to_radians(), 1f64.to_radians())),
            _ => helper(name, a.ty.clone(), args),
        }
    }

    fn integer_method(&mut self, name: &str, scalar: Scalar, mut args: Vec<Expr>) -> Flow<Expr> {
        use BinaryOp::*;
        if !name.starts_with("wrapping_") && !matches!(name, "min" | "max")
            || name.ends_with("div")
            || name.ends_with("rem")
        {
            args = args.into_iter().map(|arg| self.fix(arg)).collect();
        }
        let (a, b) = (args[0].clone(), args.last().unwrap_or(&args[0]).clone());
        let call = |name: &str, result: Scalar| helper(name, Ty::Scalar(result), args.clone());
        let (least, greatest) = scalar.limits();
        let (mode, operation) = name.split_once('_').unwrap_or_default();
        if matches!(mode, "wrapping" | "checked" | "saturating" | "overflowing") {
            let negative = |x: &Expr| x.below(&x.like(0));
            let overflows = || call(&format!("overflows_{operation}"), Scalar::Bool);
            // The wrapped result, whether that is not the true one, and whether the true one is below it.
            let (wrapped, overflows, too_low) = match operation {
                "add" => (a.add(&b), overflows(), negative(&b)),
                "add_signed" => {
                    let sum = a.add(&b.cast(scalar));
                    (
                        sum.clone(),
                        sum.below(&a).differs(&negative(&b)),
                        negative(&b),
                    )
                }
                "sub" => (a.sub(&b), overflows(), negative(&b).not()),
                "mul" => (a.mul(&b), overflows(), negative(&a).differs(&negative(&b))),
                "pow" => (
                    call("pow", scalar),
                    overflows(),
                    negative(&a).and(&b.rem(&b.like(2)).equals(&b.like(1))),
                ),
                "neg" if !scalar.is_signed() => {
                    (a.like(0).sub(&a), a.differs(&a.like(0)), negative(&a))
                }
                "neg" => (
                    a.unary(UnaryOp::Neg),
                    a.equals(&a.like(least)),
                    negative(&a).not(),
                ),
                "abs" => (
                    call("abs", scalar),
                    a.equals(&a.like(least)),
                    negative(&a).not(),
                ),
                "shl" | "shr" => {
                    let shifted = self.primitive(
                        if operation == "shl" { Shl } else { Shr },
                        a.clone(),
                        b.clone(),
                    )?;
                    (
                        shifted,
                        b.like(scalar.bits().into()).at_most(&b),
                        negative(&a),
                    )
                }
                _ => {
                    let (op, fits) = (
                        if operation == "div" { Div } else { Rem },
                        division_fits(&a, &b),
                    );
                    if mode == "checked" {
                        return Ok(guarded_option(
                            b.differs(&b.like(0)).and(&fits),
                            a.binary(op, &b),
                        ));
                    }
                    self.check_divisor(op, &b);
                    let wrapped = select(
                        fits.clone(),
                        a.binary(op, &b),
                        if op == Div { a.clone() } else { a.like(0) },
                    );
                    (wrapped, fits.not(), negative(&a).not())
                }
            };
            return Ok(match mode {
                "wrapping" => wrapped,
                "checked" => option(overflows.not(), wrapped),
                "overflowing" => tuple([wrapped, overflows]),
                _ => select(
                    overflows,
                    select(too_low, a.like(least), a.like(greatest)),
                    wrapped,
                ),
            });
        }
        Ok(match name {
            "div_euclid" | "rem_euclid" | "div_ceil" | "next_multiple_of" => {
                let op = if name.starts_with("div") { Div } else { Rem };
                self.check_division(op, a.clone(), b.clone());
                if scalar.is_unsigned() && name.ends_with("euclid") {
                    a.binary(op, &b)
                } else {
                    call(name, scalar)
                }
            }
            "ilog2" | "ilog10" => {
                self.require(
                    a.like(0).below(&a),
                    "argument of integer logarithm must be positive",
                );
                call(name, Scalar::U32)
            }
            "isqrt" => {
                if scalar.is_signed() {
                    self.require(
                        a.like(0).at_most(&a),
                        "argument of integer square root cannot be negative",
                    );
                }
                call(name, scalar)
            }
            "is_negative" => a.below(&a.like(0)),
            "is_positive" => a.like(0).below(&a),
            "is_multiple_of" => select(
                b.equals(&b.like(0)),
                a.equals(&b),
                a.rem(&b).equals(&a.like(0)),
            ),
            "is_power_of_two" => call("count_ones", Scalar::U32).equals(&integer(Scalar::U32, 1)),
            "count_ones" | "leading_zeros" | "trailing_zeros" => call(name, Scalar::U32),
            "count_zeros" => helper("count_ones", Ty::U32, [a.not()]),
            "leading_ones" | "trailing_ones" => {
                helper(&name.replace("ones", "zeros"), Ty::U32, [a.not()])
            }
            "unsigned_abs" => call("abs", scalar).bits(),
            "abs_diff" => select(a.below(&b), b.sub(&a), a.sub(&b)).bits(),
            "cast_signed" | "cast_unsigned" => {
                a.cast(Scalar::integer(name == "cast_signed", scalar.bits()))
            }
            "to_le_bytes" | "to_be_bytes" => {
                let bytes =
                    byte_shifts(name, scalar).map(|shift| a.binary(Shr, &shift).cast(Scalar::U8));
                Expr::new(
                    Ty::array(Ty::Scalar(Scalar::U8), scalar.bits() as usize / 8),
                    Node::Parts(bytes.collect()),
                )
            }
            "from_le_bytes" | "from_be_bytes" => {
                let bytes = byte_shifts(name, scalar)
                    .enumerate()
                    .map(|(index, shift)| a.at(size(index)).cast(scalar).binary(Shl, &shift));
                bytes.fold(integer(scalar, 0), |all, byte| all.add(&byte))
            }
            _ => call(name, scalar),
        })
    }
}

/// How far each byte of an integer, in the order that `name` says, is from its lowest bit.
fn byte_shifts(name: &str, scalar: Scalar) -> impl Iterator<Item = Expr> {
    let (count, little) = (scalar.bits() / 8, name.contains("_le_"));
    (0..count).map(move |index| {
        integer(
            Scalar::U32,
            (8 * if little { index } else { count - 1 - index }).into(),
        )
    })
}
