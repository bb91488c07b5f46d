//! Paths and calls. The witness calls the real item, and a fact finds its device twin.
//!
//! Rust's naming conventions say what a path is meant to be; rustc then checks that it is.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Lit, Path, PathArguments, Token};

use super::rivals::Call;
use super::{Lowerer, deref, gate, located, parenthesise, unwrapped};
use crate::signature::{Role, heap, self_name};
use crate::tokens::{first_span, last_span, name_hash, text};

/// Functions that the host calls, unless they are device functions.
const NULLARY: &str = "default size_of align_of";
/// Functions of the standard library that the runtime has twins for.
const STD: &str = "min max swap replace take from_fn";
/// kernscope's own functions, which a function of the user's may hide.
const PRELUDE: &str = "atomic_add atomic_and atomic_compare_exchange atomic_load atomic_max atomic_min \
    atomic_or atomic_store atomic_sub atomic_swap atomic_xor block_dim block_id block_max block_min \
    block_sum dynamic_shared fence_block fence_device global_id grid_dim grid_stride lane_id load_vector \
    ptx shared shuffle shuffle_down shuffle_up shuffle_xor store_vector sync_threads sync_warp thread_id \
    warp_all warp_any warp_ballot warp_id warp_max warp_min warp_sum";
/// Methods that can be called on a number whose type rustc has not settled yet.
pub(super) const NUMERIC: &str = "min max clamp clone cmp partial_cmp total_cmp abs signum floor ceil round trunc fract recip sqrt rsqrt cbrt powi \
    powf pow exp exp2 ln log log2 log10 hypot sin cos tan asin acos atan atan2 sinh cosh tanh erf erfc \
    mul_add copysign to_f32 to_f64 rem_euclid div_euclid is_nan is_finite wrapping_add wrapping_sub \
    wrapping_mul saturating_add saturating_sub checked_add checked_sub checked_mul count_ones rotate_left";
/// The prelude's traits that a path may start with, and those of their functions that it may end in.
const STD_TRAITS: &str =
    "Clone Ord PartialOrd From PartialEq Into TryFrom TryInto Iterator IntoIterator";
const OF_STD_TRAITS: &str = "clone cmp partial_cmp min max clamp from";
/// Methods that need a heap.
const ALLOCATING: &str = "collect to_vec to_string to_owned";

const RECURSIVE: &str = "device code can't be recursive; write a loop, with an array as its stack";

pub(super) fn listed(list: &str, name: &Ident) -> bool {
    let name = name.to_string();
    list.contains(&name) && list.split_ascii_whitespace().any(|word| name == word)
}

pub fn is_nullary(name: &Ident) -> bool {
    listed(NULLARY, name)
}

fn is_scalar(name: &Ident) -> bool {
    listed(
        "bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f16 bf16 f32 f64",
        name,
    )
}

pub(super) fn is_capitalised(name: &Ident) -> bool {
    text(name)
        .trim_start_matches('_')
        .starts_with(|c: char| c.is_ascii_uppercase())
}

/// Whether a path's last segment belongs to a type, and not to a module.
pub(super) fn through_type(path: &Path) -> bool {
    let owner = path.segments.iter().nth_back(1);
    owner.is_some_and(|owner| {
        is_capitalised(&owner.ident) || is_scalar(&owner.ident) || !owner.arguments.is_none()
    })
}

fn last_name(path: &ExprPath) -> Ident {
    let last = path.path.segments.last();
    last.map_or_else(|| format_ident!("_"), |last| last.ident.clone())
}

impl Lowerer<'_> {
    /// The callee that converts between the types of two slots, and the type that it gives.
    fn conversion(&self, span: Span, to: &Ident, from: &Ident) -> TokenStream {
        let callee = self.operator(&Ident::new("From", span), to, from);
        quote_spanned!(span=> #callee, __ks::DeviceType::__ty_of(#to))
    }

    fn local_path(&mut self, expr: &mut ExprPath) -> Option<TokenStream> {
        if let Some(this) = expr.path.get_ident().filter(|name| *name == "self") {
            expr.path = self_name(this.span()).into();
        }
        self.local(expr.path.get_ident().filter(|_| expr.qself.is_none())?)
    }

    /// A path that is not called: a variable or a constant.
    pub(super) fn value(&mut self, expr: &mut Expr) -> TokenStream {
        let Expr::Path(path) = expr else {
            return self.expr(expr);
        };
        if let Some(local) = self.local_path(path) {
            return local;
        }
        let name = self.hoist_path(path.span(), path, quote!(&));
        self.borrowed_constant(name, expr)
    }

    /// A lone lower-case name may be a misspelt variable. With the same variables in scope, rustc
    /// words that error as in the user's body, and shows it once.
    fn hoist_path(&mut self, span: Span, path: &ExprPath, borrow: TokenStream) -> Ident {
        let name = self.fresh(span);
        let suspect = path
            .path
            .get_ident()
            .is_some_and(|name| !is_capitalised(name) && !listed(PRELUDE, name));
        let variables = self
            .scope
            .iter()
            .filter(|_| suspect)
            .map(|&id| &self.bindings[id].0);
        self.hoisted
            .push(quote!(let #name = { #(let #variables = ();)* #borrow #path };));
        name
    }

    /// A callee or an argument, which may be the path of a function.
    fn callable(&mut self, expr: &mut Expr) -> TokenStream {
        if let Expr::Reference(e) = expr
            && e.attrs.is_empty()
            && matches!(*e.expr, Expr::Path(_))
        {
            let (place, mutable) = (self.callable(&mut e.expr), e.mutability.is_some());
            return quote!(E::Borrow(&#place, #mutable));
        }
        let Expr::Path(function) = unwrapped(expr) else {
            return self.expr(expr);
        };
        if let Some(local) = self.local_path(function) {
            return local;
        }
        if is_capitalised(&last_name(function)) {
            return self.value(unwrapped(expr));
        }
        let (function, name) = (function.clone(), last_name(function));
        // Behind `&mut` it keeps the very type variables that a closure learns its signature from.
        let item = self.hoist_path(name.span(), &function, quote!(&mut));
        let gate = gate(name.span());
        *expr = Expr::Verbatim(quote_spanned!(name.span()=> (*#gate.item(&#item))));
        let item = quote_spanned!(name.span()=> (*#item));
        let fact = match function.qself.is_some() || through_type(&function.path) {
            true => self.associated(function, &item, name.span()),
            false => self.free_function(function.path, &item, name.span()),
        };

        let fact = self.fact(name.span(), fact);
        quote!(E::Item(#fact))
    }

    fn free_function(&mut self, mut path: Path, item: &TokenStream, span: Span) -> TokenStream {
        let Some(last) = path.segments.last_mut() else {
            return quote!();
        };
        let (name, turbofish) = (last.ident.clone(), std::mem::take(&mut last.arguments));
        // rustc calls an import ambiguous when a macro's item hides one from a glob.
        if listed(PRELUDE, &name) {
            return quote_spanned!(span=> function(#path::describe #turbofish(#item), #item));
        }
        let fallback = match listed(STD, &name) {
            true => quote!(__ks::std_twins::#name),
            false => quote!(__ks::DeviceFunction),
        };
        // An import hides the outer name only in the namespaces where its path leads somewhere.
        // The function keeps a misspelt name from failing in all of them.
        let spelt = path.get_ident().map(|name| quote!(fn #name() {}));
        quote_spanned! {span=>
            function({
                use #fallback as __Device;
                #spelt
                { use #path as __Device; __Device::describe #turbofish(#item) }
            }, #item)
        }
    }

    fn associated(
        &mut self,
        ExprPath {
            qself, mut path, ..
        }: ExprPath,
        item: &TokenStream,
        span: Span,
    ) -> TokenStream {
        let Some(last) = path.segments.pop().map(|last| last.into_value()) else {
            return quote!();
        };
        let name = &last.ident;
        let of_type = |ty: TokenStream| quote_spanned!(span=> #ty __owner());
        let (owner, way) = match (qself, path.segments.last().map(|it| &it.ident)) {
            (Some(syn::QSelf { ty, .. }), None) => (of_type(quote!(<#ty>::)), quote!(Inherent)),
            (Some(syn::QSelf { ty, .. }), _) => (of_type(quote!(<#ty>::)), quote!(OfTrait)),
            (None, Some(owner)) if listed(STD_TRAITS, owner) && listed(OF_STD_TRAITS, name) => {
                let owner = quote_spanned!(span=> __ks::self_of::#name(#item));
                (owner, quote!(OfTrait))
            }
            (None, Some(owner)) if listed(STD_TRAITS, owner) || self.signature.has_trait(owner) => {
                let message = format!(
                    "a kernel can't tell whose `{name}` this is; \
                     write `<Type as {owner}>::{name}(..)`, or call it as a method"
                );
                return self.refuse(quote!(#path #name), message);
            }
            (None, _) => (of_type(quote!(#path)), quote!(Inherent)),
        };
        let (owner, own) = (self.hoist(span, owner), self.slot(span));
        if last.ident == "from" {
            let conversion = self.conversion(span, &owner, &own);
            return quote_spanned!(span=> from(#owner, #own, #item, #conversion));
        }
        let hash = name_hash(&last.ident);
        let found = quote_spanned!(span=> __ks::associated::<#hash, __ks::#way, _, _, _>(#owner, #own, #item));
        if let PathArguments::AngleBracketed(turbofish) = last.arguments {
            self.probes
                .push(quote_spanned!(span=> #found.twin().__turbofish #turbofish();));
        }
        quote_spanned!(span=> callee(__ks::DeviceFunction::callee(#found.tied(#item))))
    }

    /// `text_first` lets the first argument be a string literal.
    fn arguments(
        &mut self,
        args: &mut Punctuated<Expr, Token![,]>,
        text_first: bool,
    ) -> Vec<TokenStream> {
        let lower = |(index, arg): (usize, &mut Expr)| match unwrapped(arg) {
            Expr::Lit(syn::ExprLit {
                lit: Lit::Str(text),
                ..
            }) if text_first && index == 0 => {
                let text = text.value();
                quote!(E::Text(#text))
            }
            _ => self.callable(arg),
        };
        args.iter_mut().enumerate().map(lower).collect()
    }

    pub(super) fn call(&mut self, expr: &mut Expr) -> TokenStream {
        let (first, last) = (first_span(expr), last_span(expr));
        let Expr::Call(e) = expr else { return quote!() };
        let mut text_first = false;
        if let Expr::Path(callee) = unwrapped(&mut e.func)
            && self.local_path(callee).is_none()
        {
            let (name, path) = (last_name(callee), callee.path.clone());
            let owner = path.segments.iter().nth_back(1);
            if let Some(message) = heap(owner).filter(|_| e.args.len() <= 1) {
                return self.refuse(path, message);
            }
            if e.args.is_empty() && is_nullary(&name) {
                let (at, item) = (self.at(first), self.hoist(first, &*callee));
                *e.func = super::path(&item);
                let fact = self.fact(first, quote_spanned!(first=> nullary(#item)));
                return quote!(E::Call(&E::Item(#fact), &[], #at));
            }
            if is_capitalised(&name) {
                let fields = e.args.iter_mut().enumerate().map(|(index, arg)| {
                    let (name, value) = (index.to_string(), self.expr(arg));
                    quote!((#name, #value))
                });
                let fields: Vec<_> = fields.collect();
                let slot = self.tie(expr, first, last);
                let (variant, ty) = (self.variant_of(&path, &slot, false), self.type_fact(&slot));
                return quote!(E::Construct(#variant, #ty, &[#(#fields),*], None));
            }
            if self.signature.is_named_by(&path) {
                return self.refuse(path, RECURSIVE);
            }
            text_first = name == "ptx" || name == "tile_require";
        }
        let (at, callee) = (self.at(first), self.callable(&mut e.func));
        let args = self.arguments(&mut e.args, text_first);
        quote!(E::Call(&#callee, &[#(#args),*], #at))
    }

    pub(super) fn method_call(&mut self, expr: &mut Expr) -> TokenStream {
        let (first, last) = (first_span(expr), last_span(expr));
        let Expr::MethodCall(e) = expr else {
            return quote!();
        };
        let (name, span) = (e.method.clone(), e.method.span());
        let on_self = matches!(&*e.receiver, Expr::Path(this) if this.path.is_ident("self"));
        if on_self
            && self.signature.role == Role::Inherent
            && self.signature.has_self
            && name == self.signature.name
        {
            return self.refuse(name, RECURSIVE);
        }
        let spans = [first, last_span(&e.receiver), last];
        let receiver = self.expr(&mut e.receiver);
        if listed(ALLOCATING, &name) {
            return self.refuse(
                name,
                "a kernel has no heap; use an array `[T; N]` or a buffer",
            );
        }
        let (at, args) = (self.at(span), self.arguments(&mut e.args, name == "expect"));
        let fact = if name == "into" {
            let from = located(self.see(&mut e.receiver), span);
            parenthesise(&mut e.receiver, first);
            let to = located(self.tie(expr, first, last), span);
            let (conversion, gate) = (self.conversion(span, &to, &from), gate(span));
            // rustc would take the probe's type from a bound, and only a named type has an `into` of its own.
            let named = (self.signature.is_generic()).then(|| quote!(.__if_concrete()));
            let own = quote_spanned!(span=> let _: __ks::IntoThatNoMethodHides = (*#gate.peek(#from #named)).#name(););
            self.probes.push(own);
            self.fact(span, quote_spanned!(span=> conversion(#conversion)))
        } else {
            let (hash, own) = (name_hash(&name), self.slot(span));
            let is_numeric = e.turbofish.is_none() && listed(NUMERIC, &name);
            let slot = if is_numeric {
                located(self.see(&mut e.receiver), span)
            } else {
                let (slot, inner) = (self.slot(span), &e.receiver);
                let proxy = quote_spanned!(span=> __ks::method_on::<#hash, _, _>(#slot, #own, &(#inner)).proxy());
                *e.receiver = deref(first, Expr::Verbatim(proxy));
                slot
            };
            parenthesise(&mut e.receiver, first);
            let method = quote_spanned!(span=> __ks::method::<#hash, _, _>(#slot, #own));
            let on = match &*text(&name) {
                _ if !is_numeric => quote!(),
                "min" | "max" | "clamp" => quote!(.on_ordered::<__ks::ByValue>()),
                "total_cmp" => quote!(.on_number::<__ks::ByRef>()),
                "clone" | "cmp" | "partial_cmp" => {
                    quote!(.on_number::<__ks::Forwarded<__ks::ByRef>>())
                }
                _ => quote!(.on_number::<__ks::ByValue>()),
            };
            let concrete = |may_not_be| match may_not_be {
                true => quote!(#slot.__concrete()),
                false => quote!(true),
            };
            let (is_concrete, is_named) = (
                concrete(self.signature.is_open),
                concrete(self.signature.is_generic()),
            );
            let found = quote_spanned!(span=> #method #on.found(), #is_concrete);
            if self.signature.is_library {
                self.fact(
                    span,
                    quote_spanned!(span=> callee(__ks::DeviceMethod::callee(#found))),
                )
            } else {
                let reach = quote_spanned!(span=> #method #on.reach());
                self.calls.push(Call { name, reach, spans });
                let add = quote_spanned!(span=> __ks::DeviceMethod::__add);
                self.fact_by(span, add, quote!(#found, __scope, #is_named))
            }
        };
        quote!(E::Method(#fact, &[#receiver, #(#args),*], #at))
    }
}
