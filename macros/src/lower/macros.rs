//! The standard macros that kernels have: printing, panics, assertions and `matches!`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Expr, LitStr, Pat, Token};

use super::format::Format;
use super::{Lowerer, unwrapped};
use crate::tokens::text;

impl Lowerer<'_> {
    pub(super) fn macro_call(&mut self, expr: &mut Expr) -> TokenStream {
        let Expr::Macro(syn::ExprMacro { mac, .. }) = expr else {
            return quote!();
        };
        let Some(name) = mac.path.segments.last().map(|last| last.ident.clone()) else {
            return quote!();
        };
        let (span, tokens) = (name.span(), mac.tokens.clone());
        let message = |before, after, alone, panics| {
            let parsed =
                (|input: ParseStream| Format::parse(input, span)).parse2(tokens.clone())?;
            Ok((parsed.between(before, after, alone), panics))
        };
        let parsed: syn::Result<_> = match &*text(&name) {
            "print" => message("", "", "", false),
            "println" => message("", "\n", "\n", false),
            "panic" => message("", "", "explicit panic", true),
            "todo" => message("not yet implemented: ", "", "not yet implemented", true),
            "unimplemented" => message("not implemented: ", "", "not implemented", true),
            "unreachable" => {
                let text = "internal error: entered unreachable code";
                message(&format!("{text}: "), "", text, true)
            }
            "cfg" | "line" | "column" => return self.constant(expr),
            "vec" | "format" => {
                return self.refuse(
                    &mac.path,
                    "a kernel has no heap; use an array `[T; N]` or a buffer",
                );
            }
            other => {
                return match (|input: ParseStream| expand(other, span, input)).parse2(tokens) {
                    Ok(expansion) => {
                        *expr = expansion;
                        self.expr(expr)
                    }
                    Err(error) => {
                        self.errors.push(error);
                        quote!()
                    }
                };
            }
        };
        match parsed {
            Ok((format, panics)) => self.message(format, panics, span, expr),
            Err(error) => {
                self.errors.push(error);
                quote!()
            }
        }
    }

    /// The kernel sends the arguments' values, and a closure in a fact formats them on the host.
    fn message(
        &mut self,
        mut format: Format,
        panics: bool,
        span: Span,
        expr: &mut Expr,
    ) -> TokenStream {
        if format.is_miscounted() {
            // rustc says so of the user's own body. A constant's panic shows only if it doesn't.
            let message = "the format doesn't match its arguments";
            self.hoisted
                .push(quote_spanned!(span=> let () = const { ::core::panic!(#message) };));
            *expr = Expr::Verbatim(quote!((loop {})));
            return quote!(E::Tuple(&[]));
        }
        format.add_captures();
        let at = self.at(span);
        let (mut trees, mut seen, mut pairs, mut passed) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (name, mut value) in format.args {
            let name = name.map(|name| quote!(#name =));
            if matches!(
                unwrapped(&mut value),
                Expr::Lit(syn::ExprLit {
                    lit: syn::Lit::Str(_),
                    ..
                })
            ) {
                passed.push(quote!(#name #value));
                seen.push(quote!(#name #value));
                continue;
            }
            let shown = format_ident!("__value{}", trees.len(), span = value.span());
            trees.push(self.expr(&mut value));
            pairs.push((self.see(&mut value), shown.clone()));
            seen.push(quote!(#name #value));
            passed.push(quote!(#name #shown));
        }
        let nest = |(slots, names), (slot, name): &(Ident, Ident)| {
            let owned = quote_spanned!(slot.span()=> __ks::Shown::__owned(#slot));
            (quote!((#owned, #slots)), quote!((#name, #names)))
        };
        let (slots, names) = pairs.iter().rfold((quote!(()), quote!(())), nest);
        let template = format.template;
        let fact = self.fact(span, quote_spanned!(span=> message(#slots, |#names| ::std::format!(#template, #(#passed),*))));
        let (node, tail) = if panics {
            (quote!(Panic), quote!(loop {}))
        } else {
            (quote!(Print), quote!())
        };
        *expr = Expr::Verbatim(
            quote_spanned!(span=> ({ let _ = ::core::format_args!(#template, #(#seen),*); #tail })),
        );
        quote!(E::#node(#fact, &[#(#trees),*], #at))
    }
}

/// Rewrites an assertion or `matches!` in terms of `match`, `if` and `panic!`.
fn expand(name: &str, span: Span, input: ParseStream) -> syn::Result<Expr> {
    // A parenthesis would become the place of the operand's faults, as it does in rustc.
    let operand = || -> syn::Result<Expr> {
        let value = Expr::Group(syn::ExprGroup {
            attrs: Vec::new(),
            group_token: syn::token::Group(span),
            expr: input.parse()?,
        });
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        Ok(value)
    };
    let [left, right] =
        ["left", "right"].map(|name| Ident::new(name, Span::mixed_site().located_at(span)));
    let expansion = match name {
        "matches" => {
            let (value, pat) = (operand()?, Pat::parse_multi_with_leading_vert(input)?);
            let guard = input
                .parse::<Option<Token![if]>>()?
                .map(|_| input.parse::<Expr>())
                .transpose()?;
            input.parse::<Option<Token![,]>>()?;
            let guard = guard.map(|guard| quote!(if #guard));
            quote_spanned!(span=> match #value { #pat #guard => true, _ => false })
        }
        "assert" => {
            let condition = operand()?;
            let format = match input.is_empty() {
                true => {
                    let failed = format!("assertion failed: {}", source_text(&condition));
                    let template = LitStr::new(&failed.replace('{', "{{").replace('}', "}}"), span);
                    quote!(#template)
                }
                false => input.parse()?,
            };
            quote_spanned!(span=> if !#condition { panic!(#format) })
        }
        "assert_eq" | "assert_ne" => {
            let (a, b) = (operand()?, operand()?);
            let op = if name == "assert_eq" {
                quote_spanned!(span=> ==)
            } else {
                quote_spanned!(span=> !=)
            };
            let (failed, values) = (
                format!("assertion `left {op} right` failed"),
                "\n  left: {__left:?}\n right: {__right:?}",
            );
            let Format { template, args } = Format::parse(input, span)?.between(
                &format!("{failed}: "),
                values,
                &format!("{failed}{values}"),
            );
            let args = args.iter().map(|(name, value)| {
                name.as_ref()
                    .map_or(quote!(#value), |name| quote!(#name = #value))
            });
            quote_spanned! {span=>
                match (&#a, &#b) {
                    (#left, #right) => if !(*#left #op *#right) {
                        panic!(#template, #(#args,)* __left = #left, __right = #right)
                    }
                }
            }
        }
        // Kernels have release Rust's meaning in every build.
        "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
            input.parse::<TokenStream>()?;
            quote_spanned!(span=> ())
        }
        _ => {
            let message = format!(
                "a kernel can't expand `{name}!`; it has `println!`, `panic!`, `matches!` and the assertions. \
                 Write a `#[device]` function, or put the whole kernel in the macro"
            );
            return Err(syn::Error::new(span, message));
        }
    };
    syn::parse2(expansion)
}

/// An expression as the user spaced it.
fn source_text(expr: &Expr) -> String {
    if let Expr::Group(group) = expr {
        return source_text(&group.expr);
    }
    let tokens: proc_macro::TokenStream = quote!(#expr).into();
    let (mut text, mut end) = (String::new(), None);
    for token in tokens {
        let span = token.span();
        if end.is_some_and(|end| end != (span.line(), span.column())) {
            text.push(' ');
        }
        let own = matches!(token, proc_macro::TokenTree::Group(_))
            .then(|| span.source_text())
            .flatten();
        text += &own.unwrap_or_else(|| token.to_string());
        end = Some((span.end().line(), span.end().column()));
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
