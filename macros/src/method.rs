//! `#[device]` on an `impl` block: implements the traits through which kernels find its functions.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{
    GenericArgument, GenericParam, Ident, ImplItem, ImplItemFn, ItemImpl, Lifetime, Path,
    PathArguments, Type, WherePredicate, parse_quote,
};

use crate::describe::definition;
use crate::errors::Errors;
use crate::lower::is_scalar;
use crate::signature::{
    NameLifetimes, Role, Signature, arguments, phantom, split_generics, ungroup,
};
use crate::tokens::{allow_lints, name_hash, runtime};

const BINARY: [&str; 10] = [
    "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr",
];
/// Traits that rustc calls where the translation would not.
const IMPLICIT: [&str; 8] = [
    "Index",
    "IndexMut",
    "Deref",
    "DerefMut",
    "PartialOrd",
    "Ord",
    "Iterator",
    "Drop",
];

/// The header of the `impl` block.
struct Header {
    generics: Vec<GenericParam>,
    predicates: Vec<WherePredicate>,
    ty: Type,
    trait_path: Option<Path>,
}

pub fn twins(mut block: ItemImpl, errors: &mut Errors) -> TokenStream {
    let header = Header::new(&block);
    let operator = header.operator();
    if let (Some(path), None) = (&header.trait_path, &operator) {
        if path
            .segments
            .last()
            .is_some_and(|last| IMPLICIT.iter().any(|name| last.ident == name))
        {
            errors.add(
                path,
                "kernels can't use this trait; write a `#[device]` method instead",
            );
            return quote!();
        }
        if matches!(ungroup(&header.ty), Type::Path(ty) if ty.path.get_ident().is_some_and(is_scalar))
        {
            errors.add(
                &header.ty,
                "kernels can't add methods to a number; write a `#[device]` function",
            );
            return quote!();
        }
    }
    let associated = block.items.iter().filter_map(|item| match item {
        ImplItem::Type(alias) => Some((alias.ident.clone(), alias.ty.clone())),
        _ => None,
    });
    let mut associated = AssociatedTypes(associated.collect());
    let (runtime, allow) = (runtime(), allow_lints());
    let role = if header.trait_path.is_some() {
        Role::OfTrait
    } else {
        Role::Inherent
    };
    let mut twins = TokenStream::new();
    for item in &mut block.items {
        let ImplItem::Fn(function) = item else {
            continue;
        };
        associated.visit_impl_item_fn_mut(function);
        let signature = Signature::new(&function.sig, role, errors);
        if signature.name == "ne" && operator.is_some() || signature.name == "into" {
            errors.add(
                &signature.name,
                "kernels can't call a method of this name; remove or rename it",
            );
        }
        let definition = definition(&signature, function.block.clone(), errors);
        let callee = quote!(__private::Callee::Device(|| #definition));
        let Header {
            generics,
            predicates,
            ty,
            ..
        } = &header;
        let twin = match &operator {
            Some(operator) => quote! {
                impl<#(#generics),*> __private::Operator<#operator> for #ty where #(#predicates),* {
                    fn callee() -> __private::Callee { #callee }
                }
            },
            None => header.method(function, signature, callee, errors),
        };
        let cfgs = function
            .attrs
            .iter()
            .filter(|attr| attr.path().is_ident("cfg"));
        twins.extend(quote!(#(#cfgs)* #allow const _: () = { use #runtime::__private; #twin };));
    }
    twins
}

impl Header {
    fn new(block: &ItemImpl) -> Header {
        let (mut generics, predicates) = split_generics(&block.generics);
        let mut ty = (*block.self_ty).clone();
        let mut fresh = NameLifetimes(|| {
            let lifetime = Lifetime::new(&format!("'elided{}", generics.len()), Span::call_site());
            generics.insert(0, parse_quote!(#lifetime));
            lifetime
        });
        fresh.visit_type_mut(&mut ty);
        Header {
            generics,
            predicates,
            ty,
            trait_path: block.trait_.clone().map(|(_, path, _)| path),
        }
    }

    /// The arguments of the `Operator` trait, if this block implements an operator or `From`.
    fn operator(&self) -> Option<TokenStream> {
        let last = self.trait_path.as_ref()?.segments.last()?;
        let name = last.ident.to_string();
        let ty = &self.ty;
        let right = match (&*name, &last.arguments) {
            ("Neg" | "Not", _) => quote!(()),
            (name, _)
                if !matches!(name, "PartialEq" | "From")
                    && !BINARY.contains(&name.trim_end_matches("Assign")) =>
            {
                return None;
            }
            (_, PathArguments::AngleBracketed(list)) => match list.args.first()? {
                GenericArgument::Type(right) => quote!(#right),
                _ => return None,
            },
            _ => quote!(#ty),
        };
        let name = &last.ident;
        Some(quote!(__private::op::#name, #right))
    }

    /// Implements `Method` and `Function`. Their `Twin` argument carries the generic arguments.
    fn method(
        &self,
        function: &ImplItemFn,
        mut signature: Signature,
        mut callee: TokenStream,
        errors: &mut Errors,
    ) -> TokenStream {
        signature.visit(&mut ReplaceSelf(&self.ty));
        let Signature {
            name, anonymous, ..
        } = &signature;
        let is_lifetime = |param: &&GenericParam| matches!(param, GenericParam::Lifetime(_));
        let own: Vec<_> = signature
            .generics
            .clone()
            .iter_mut()
            .filter_map(|p| name_of(p).cloned())
            .collect();
        let mut generics: Vec<_> = self
            .generics
            .iter()
            .chain(&signature.generics)
            .cloned()
            .collect();
        generics.extend(
            anonymous
                .iter()
                .map(|name| -> GenericParam { parse_quote!(#name) }),
        );
        generics.sort_by_key(|param| !is_lifetime(&param));
        let mut predicates: Vec<_> = self
            .predicates
            .iter()
            .chain(&signature.predicates)
            .cloned()
            .collect();
        predicates
            .iter_mut()
            .for_each(|p| ReplaceSelf(&self.ty).visit_where_predicate_mut(p));
        let (passed, phantom) = (arguments(&generics), phantom(&generics));
        let twin = quote!(__Twin<#(#passed),*>);
        let is_generic = !own.is_empty() || !anonymous.is_empty();

        let mut vis = function.vis.clone();
        if let Some(path) = &self.trait_path {
            if is_generic {
                errors.add(
                    name,
                    "a trait's device method can't be generic; move it to an inherent `impl`",
                );
                return quote!();
            }
            vis = parse_quote!(pub);
            callee = quote!(__private::unshadowed(&Self::#name, &<Self as #path>::#name, #callee));
        }
        // A trait's `fn max(self)` would win over this `fn max(&self)`; then this call is ambiguous.
        let by_reference = matches!(signature.params.first(), Some((_, Type::Reference(_))));
        let hidden = (signature.has_self && by_reference).then(|| {
            quote_spanned! {name.span()=>
                trait TakeSelfByValue: Sized { fn #name(self) {} }
                impl<T> TakeSelfByValue for T {}
                let _ = |value: Self| value.#name();
            }
        });

        // The twin's method repeats the generic parameters, under other names, to take a turbofish.
        let (mut again, mut repeated) = (generics.clone(), Vec::new());
        for param in &mut again {
            if let Some(name) = name_of(param).filter(|name| own.contains(name)) {
                *name = format_ident!("{name}Given");
                repeated.push(param.clone());
            }
        }
        let again = arguments(&again);
        let same = quote!(__Twin<#(#again),*>: __private::Is<Self>);
        let types = signature
            .params
            .iter()
            .skip(signature.has_self.into())
            .map(|(_, ty)| ty);
        let (result, pointer) = (&signature.result, signature.pointer());
        let (proxy, stand_in) = match is_generic {
            false => (quote!(__R), quote!()),
            true => (
                twin.clone(),
                quote! {
                    impl<#(#generics),*> #twin where #(#predicates),* {
                        pub fn #name<#(#repeated),*>(&self, #(_: #types),*) -> #result where #same { loop {} }
                        pub fn __turbofish<#(#repeated),*>(&self) where #same {}
                    }
                },
            ),
        };
        let (ty, hash) = (&self.ty, name_hash(name));
        quote! {
            #vis struct __Twin<#(#generics),*>(#phantom);
            #stand_in
            impl<#(#generics,)* __R: ?::core::marker::Sized> __private::Method<#hash, __R, #twin> for #ty
            where #(#predicates),*
            {
                type Proxy = #proxy;
                fn callee() -> __private::Callee {
                    { #hidden }
                    #callee
                }
            }
            impl<#(#generics,)* __F> __private::Function<#hash, __F, #twin> for #ty where #(#predicates),* {
                type Pointer = #pointer;
                fn callee() -> __private::Callee {
                    <Self as __private::Method<#hash, (), #twin>>::callee()
                }
            }
        }
    }
}

/// The name of a type or const parameter.
fn name_of(param: &mut GenericParam) -> Option<&mut Ident> {
    match param {
        GenericParam::Type(param) => Some(&mut param.ident),
        GenericParam::Const(param) => Some(&mut param.ident),
        GenericParam::Lifetime(_) => None,
    }
}

/// Spells out `Self`, for use in the `impl` of another type.
struct ReplaceSelf<'a>(&'a Type);

impl VisitMut for ReplaceSelf<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(path) if path.qself.is_none() && path.path.is_ident("Self") => {
                *ty = self.0.clone()
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

/// Spells out `Self::Output`, for use in the `impl` of another trait.
struct AssociatedTypes(Vec<(Ident, Type)>);

impl AssociatedTypes {
    fn find(&self, path: &Path) -> Option<&Type> {
        let mut segments = path.segments.iter();
        let (this, name) = (segments.next()?, segments.next()?);
        let found = self
            .0
            .iter()
            .find(|(own, _)| this.ident == "Self" && *own == name.ident);
        found.map(|(_, ty)| ty)
    }
}

impl VisitMut for AssociatedTypes {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if let Type::Path(path) = ty
            && let (Some(found), 2) = (self.find(&path.path), path.path.segments.len())
        {
            *ty = found.clone();
        }
        visit_mut::visit_type_mut(self, ty);
    }

    fn visit_path_mut(&mut self, path: &mut Path) {
        if let Some(Type::Path(syn::TypePath {
            qself: None,
            path: found,
        })) = self.find(path)
        {
            let mut new = found.clone();
            for segment in &mut new.segments {
                if let PathArguments::AngleBracketed(list) = &mut segment.arguments {
                    list.colon2_token = Some(Default::default());
                }
            }
            new.segments.extend(path.segments.iter().skip(2).cloned());
            *path = new;
        }
        visit_mut::visit_path_mut(self, path);
    }
}
