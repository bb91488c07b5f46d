//! Blocks, statements, branches, loops and closures.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Block, Expr, Label, Lifetime, Meta, Pat, Stmt, Type, parse_quote};

use super::{Lowerer, Target, number, option};
use crate::tokens::first_span;

impl Lowerer<'_> {
    pub fn block(&mut self, block: &mut Block) -> TokenStream {
        self.block_under(block, None)
    }

    /// Lowers a block, which may be the operand of a cast.
    pub(super) fn block_under(&mut self, block: &mut Block, cast_to: Option<&Type>) -> TokenStream {
        let count = block.stmts.len();
        let mut trees = Vec::new();
        self.scoped(|this| {
            for (index, mut stmt) in std::mem::take(&mut block.stmts).into_iter().enumerate() {
                if let Stmt::Macro(syn::StmtMacro {
                    attrs,
                    mac,
                    semi_token,
                }) = stmt
                {
                    stmt = Stmt::Expr(Expr::Macro(syn::ExprMacro { attrs, mac }), semi_token);
                }
                let mut after = None;
                let (at, tree) = match &mut stmt {
                    Stmt::Local(local) => (
                        this.at(local.let_token.span),
                        this.local_statement(local, &mut after),
                    ),
                    Stmt::Expr(expr, None) if index + 1 == count => {
                        let at = this.at(first_span(expr));
                        let value = match cast_to {
                            Some(target) => this.cast_operand(expr, target),
                            None => this.expr(expr),
                        };
                        (at, quote!(S::Tail(#value)))
                    }
                    Stmt::Expr(expr, semicolon) => {
                        let (at, effect) = (this.at(first_span(expr)), this.expr(expr));
                        semicolon.get_or_insert_with(Default::default);
                        (at, quote!(S::Effect(#effect)))
                    }
                    item => (
                        quote!(),
                        this.refuse(item, "move this to the outermost block of the function"),
                    ),
                };
                trees.push(quote!((#at, #tree)));
                block.stmts.push(stmt);
                block.stmts.extend(after);
            }
        });
        quote!(E::Block(&[#(#trees),*]))
    }

    /// `after` gets a statement for the witness to have next.
    fn local_statement(&mut self, local: &mut syn::Local, after: &mut Option<Stmt>) -> TokenStream {
        self.attributes(&mut local.attrs);
        let (value, otherwise) = match &mut local.init {
            Some(init) => (
                self.node(Some(&mut init.expr)),
                self.node(init.diverge.as_mut().map(|(_, e)| &mut **e)),
            ),
            None => (quote!(None), quote!(None)),
        };
        let refutable = local
            .init
            .as_ref()
            .is_some_and(|init| init.diverge.is_some());
        // The type matters where the value may be coerced to it, and where there is no value.
        let slot = match (&local.pat, &local.init) {
            (Pat::Type(typed), init) if init.is_none() || has_reference(&typed.ty) => {
                let (ty, slot) = (&typed.ty, self.slot(typed.ty.span()));
                match &*typed.pat {
                    Pat::Ident(syn::PatIdent {
                        ident,
                        by_ref: None,
                        ..
                    }) => {
                        *after = Some(parse_quote!(__gate.see(#slot, &#ident);));
                    }
                    _ => *after = Some(parse_quote!(let _: #ty = *__gate.peek(#slot);)),
                }
                Some(slot)
            }
            (Pat::Ident(syn::PatIdent { ident, .. }), None) => {
                let slot = self.slot(ident.span());
                *after = Some(parse_quote!(__gate.see(#slot, &#ident);));
                Some(slot)
            }
            (pat, None) => return self.refuse(pat, "give this pattern a type or a value"),
            _ => None,
        };
        let ty = option(slot.map(|slot| self.type_fact(&slot)));
        let pat = self.pattern(&mut local.pat, refutable);
        self.place_probes(local.init.as_mut().map(|init| &mut *init.expr));
        quote!(S::Let(#pat, #ty, #value, #otherwise))
    }

    pub(super) fn flow(&mut self, expr: &mut Expr) -> TokenStream {
        match expr {
            Expr::Unsafe(e) => self.block(&mut e.block),
            Expr::Block(e) if e.label.is_none() => self.block(&mut e.block),
            Expr::Block(e) => {
                let (id, body) = self.labelled(&e.label, false, |this| this.block(&mut e.block));
                quote!(E::Labelled(#id, &#body))
            }
            Expr::If(e) => {
                let (cond, then) =
                    self.scoped(|this| (this.expr(&mut e.cond), this.block(&mut e.then_branch)));
                let otherwise = self.node(e.else_branch.as_mut().map(|(_, branch)| &mut **branch));
                quote!(E::If(&#cond, &#then, #otherwise))
            }
            Expr::Let(e) => {
                let (value, pat) = (self.expr(&mut e.expr), self.pattern(&mut e.pat, true));
                self.place_probes(Some(&mut e.expr));
                quote!(E::Let(&#pat, &#value))
            }
            Expr::Match(e) => self.match_arms(e),
            Expr::Loop(e) => {
                let (id, body) = self.labelled(&e.label, true, |this| this.block(&mut e.body));
                quote!(E::Loop(#id, &#body))
            }
            Expr::While(e) => {
                let parts = |this: &mut Self| (this.expr(&mut e.cond), this.block(&mut e.body));
                let (id, (cond, body)) = self.labelled(&e.label, true, parts);
                quote!(E::While(#id, &#cond, &#body))
            }
            Expr::ForLoop(e) => self.for_loop(e),
            Expr::Break(e) => {
                let (id, value) = (
                    self.target(&e.label, e.break_token),
                    self.node(e.expr.as_deref_mut()),
                );
                quote!(E::Break(#id, #value))
            }
            Expr::Continue(e) => {
                let id = self.target(&e.label, e.continue_token);
                quote!(E::Continue(#id))
            }
            Expr::Return(e) => {
                let value = self.node(e.expr.as_deref_mut());
                quote!(E::Return(#value))
            }
            Expr::Try(e) => {
                let value = self.expr(&mut e.expr);
                quote!(E::Try(&#value))
            }
            Expr::Async(_) | Expr::Await(_) => self.refuse(expr, "device code can't be `async`"),
            Expr::RawAddr(_) => self.refuse(
                expr,
                "a kernel has no raw pointers; use a reference or an index",
            ),
            _ => self.refuse(expr, "a kernel can't have this kind of expression"),
        }
    }

    fn match_arms(&mut self, e: &mut syn::ExprMatch) -> TokenStream {
        let scrutinee = self.expr(&mut e.expr);
        let (mut arms, mut probes) = (Vec::new(), Vec::new());
        for arm in &mut e.arms {
            self.attributes(&mut arm.attrs);
            arm.comma = Some(Default::default());
            arms.push(self.scoped(|this| {
                let (at, pat) = (
                    this.at(arm.fat_arrow_token.spans[0]),
                    this.pattern(&mut arm.pat, true),
                );
                probes.append(&mut this.unplaced);
                let guard = option(arm.guard.as_mut().map(|(_, guard)| this.expr(guard)));
                let body = this.expr(&mut arm.body);
                quote!(t::Arm(#at, #pat, #guard, #body))
            }));
        }
        self.unplaced = probes;
        self.place_probes(Some(&mut e.expr));
        quote!(E::Match(&#scrutinee, &[#(#arms),*]))
    }

    fn for_loop(&mut self, e: &mut syn::ExprForLoop) -> TokenStream {
        let mut unroll = None;
        for attr in e
            .attrs
            .extract_if(.., |attr| attr.path().is_ident("unroll"))
        {
            let count = match &attr.meta {
                Meta::Path(_) => quote!(0),
                Meta::List(list)
                    if list
                        .parse_args()
                        .is_ok_and(|name| !self.named(&name).is_empty()) =>
                {
                    return self
                        .refuse(&list.tokens, "the count of `#[unroll]` must be a constant");
                }
                Meta::List(list) => list.tokens.clone(),
                Meta::NameValue(_) => {
                    return self.refuse(attr, "write `#[unroll]` or `#[unroll(count)]`");
                }
            };
            unroll = Some(self.constant_fact(
                attr.span(),
                quote!(const { let count: usize = #count; count }),
            ));
        }
        self.attributes(&mut e.attrs);
        let items = self.expr(&mut e.expr);
        let parts = |this: &mut Self| (this.parameter(&mut e.pat), this.block(&mut e.body));
        let (id, (pat, body)) = self.labelled(&e.label, true, parts);
        let unroll = option(unroll);
        quote!(E::For(#id, &#pat, &#items, &#body, #unroll))
    }

    fn labelled<T>(
        &mut self,
        label: &Option<Label>,
        is_loop: bool,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> (Literal, T) {
        let label = label.as_ref().map(|label| label.name.clone());
        // Hygiene could make a `break` mean the outer one.
        if label.is_some() && self.targets.iter().any(|outer| outer.label == label) {
            self.errors.add(
                &label,
                "an enclosing loop or block has this label; rename it",
            );
        }
        self.names += 1;
        let id = self.names;
        self.targets.push(Target { id, label, is_loop });
        let result = self.scoped(lower);
        self.targets.pop();
        (number(id), result)
    }

    fn target(&mut self, label: &Option<Lifetime>, keyword: impl ToTokens) -> TokenStream {
        let meant = |target: &&Target| {
            if label.is_some() {
                target.label == *label
            } else {
                target.is_loop
            }
        };
        match self.targets.iter().rfind(meant) {
            Some(target) => number(target.id).into_token_stream(),
            None => self.refuse(keyword, "there is no such loop around this"),
        }
    }

    pub(super) fn closure(&mut self, closure: &mut syn::ExprClosure) -> TokenStream {
        if let Some(token) = closure.asyncness {
            return self.refuse(token, "device code can't be `async`");
        }
        let (outer, uses, targets) = (
            self.bindings.len(),
            self.used.len(),
            std::mem::take(&mut self.targets),
        );
        let (params, body) = self.scoped(|this| {
            let params: Vec<_> = closure
                .inputs
                .iter_mut()
                .map(|pat| this.parameter(pat))
                .collect();
            (params, this.expr(&mut closure.body))
        });
        self.targets = targets;
        // A closure is borrow-checked apart from the dead code around it.
        let witness = &closure.body;
        *closure.body = Expr::Verbatim(quote!({ loop {}; #witness }));
        let moves = |id: &&usize| closure.capture.is_some() && **id < outer;
        let moved: std::collections::BTreeSet<_> = self.used[uses..].iter().filter(moves).collect();
        let moved = moved.into_iter().map(|&id| number(id));
        quote!(E::Closure(&t::Closure { params: &[#(#params),*], body: #body, moved: &[#(#moved),*] }))
    }
}

fn has_reference(ty: &Type) -> bool {
    ty.to_token_stream().to_string().contains('&')
}
