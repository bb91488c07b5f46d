//! Literals, and the casts that decide their types.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::{Expr, Lit, Stmt, Type, UnOp};

use super::{Lowerer, unwrapped};
use crate::signature::ungroup;
use crate::tokens::first_span;

const TOO_WIDE: &str = "a kernel's integers have at most 64 bits";

impl Lowerer<'_> {
    /// A literal, with its minus sign. Under `as`, it takes the target type if that is of its kind.
    pub(super) fn literal(&mut self, expr: &mut Expr, cast_to: Option<&Type>) -> TokenStream {
        let kind = match literal(expr) {
            Some(Lit::Int(n)) if n.suffix().ends_with("128") => {
                return self.refuse(n, TOO_WIDE);
            }
            Some(Lit::Int(n)) if n.suffix().is_empty() => "Integer",
            Some(Lit::Float(n)) if n.suffix().is_empty() => "Float",
            Some(Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_) | Lit::ByteStr(_)) => {
                return self.constant(expr);
            }
            Some(Lit::Char(c)) => {
                return self.refuse(c, "a kernel has no `char`; write a byte, such as `b'a'`");
            }
            other => {
                return self.refuse(
                    other,
                    "a kernel has no strings, but for the format of `println!` or `panic!`",
                );
            }
        };
        let Some(target) = cast_to else {
            return self.constant(expr);
        };
        if matches!(ungroup(target), Type::Infer(_)) {
            return self.refuse(target, "name the type that this literal is cast to");
        }
        let (name, kind) = (self.fresh(first_span(expr)), format_ident!("{kind}"));
        self.hoisted
            .push(quote!(let #name: <#target as __ks::Primitive>::#kind = #expr;));
        self.hoisted_constant(name, expr)
    }

    pub(super) fn cast(&mut self, expr: &mut Expr) -> TokenStream {
        let Expr::Cast(cast) = expr else {
            return quote!();
        };
        let (span, target) = (cast.ty.span(), (*cast.ty).clone());
        let operand = self.cast_operand(&mut cast.expr, &target);
        let slot = match ungroup(&target) {
            Type::Infer(_) => self.tie(expr, first_span(expr), span),
            Type::Path(wide) if wide.path.is_ident("u128") || wide.path.is_ident("i128") => {
                return self.refuse(target, TOO_WIDE);
            }
            Type::Ptr(_) => {
                return self.refuse(
                    target,
                    "a kernel has no raw pointers; use a reference or an index",
                );
            }
            _ => self.hoist(span, quote!(__ks::Slot::<#target>::NEW)),
        };
        let ty = self.type_fact(&slot);
        quote!(E::Cast(&#operand, #ty))
    }

    /// rustc's hint to a literal passes through parentheses, `-`, `!` and the tails of blocks.
    pub(super) fn cast_operand(&mut self, expr: &mut Expr, target: &Type) -> TokenStream {
        if literal(expr).is_some() {
            return self.literal(expr, Some(target));
        }
        if !ends_in_literal(expr) {
            return self.expr(expr);
        }
        match unwrapped(expr) {
            Expr::Unary(unary) => self.unary(unary, Some(target)),
            Expr::Block(syn::ExprBlock {
                block, label: None, ..
            })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => self.block_under(block, Some(target)),
            other => self.refuse(
                other,
                "give the literal at the end of this a suffix, such as `1u32`",
            ),
        }
    }
}

/// The literal that `expr` is, but for parentheses and a minus sign.
pub(super) fn literal(expr: &mut Expr) -> Option<Lit> {
    let operand = match unwrapped(expr) {
        Expr::Unary(syn::ExprUnary {
            op: UnOp::Neg(_),
            expr,
            ..
        }) => unwrapped(expr),
        other => other,
    };
    match operand {
        Expr::Lit(literal) => Some(literal.lit.clone()),
        _ => None,
    }
}

/// Whether the hint of an `as` after `expr` would reach a literal.
fn ends_in_literal(expr: &mut Expr) -> bool {
    match unwrapped(expr) {
        Expr::Lit(literal) => literal.lit.suffix().is_empty(),
        Expr::Unary(unary) => {
            !matches!(unary.op, UnOp::Deref(_)) && ends_in_literal(&mut unary.expr)
        }
        Expr::Block(syn::ExprBlock { block, .. })
        | Expr::Unsafe(syn::ExprUnsafe { block, .. })
        | Expr::Const(syn::ExprConst { block, .. }) => match block.stmts.last_mut() {
            Some(Stmt::Expr(tail, None)) => ends_in_literal(tail),
            _ => false,
        },
        _ => false,
    }
}
