//! The methods of kernels in Rust. They take the user's own types, which they name through the
//! *companion* that `#[kernel]` puts beside each function.

use gpukernel_compiler::rust::{Declared, FieldLayout, Passing, TypeLayout};
use gpukernel_model::ident;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, quote};
use serde::Serialize;

use super::docs;
use super::names::{self, Names};
use super::signature::Signature;

/// A module in Rust.
#[derive(Serialize)]
pub(crate) struct InRust {
    /// The path by which the crate with the bindings names it.
    pub(crate) path: Vec<String>,
    pub(crate) kernels: Vec<Declared>,
}

/// The tokens of something that rustc has accepted.
fn tokens(text: &str) -> TokenStream {
    text.parse().unwrap_or_else(|_| quote!(::core::compile_error!(#text)))
}

fn word(name: &str) -> TokenStream {
    tokens(&ident::escaped(name))
}

impl InRust {
    fn companion(&self, kernel: &Declared) -> TokenStream {
        let start = match &*self.path[0] {
            "crate" => quote!(crate),
            name => tokens(&format!("::{}", ident::escaped(name))),
        };
        let rest = self.path[1..].iter().chain(&kernel.companion).map(|it| word(it));
        quote!(#start #(::#rest)*)
    }

    /// The type of the parameter at `index`, for the generic `arguments`, and the trait that has it.
    fn projection(
        &self,
        kernel: &Declared,
        arguments: &TokenStream,
        index: usize,
    ) -> [TokenStream; 2] {
        let (companion, index) = (self.companion(kernel), Literal::usize_unsuffixed(index));
        let bound = quote!(::gpukernel::__private::Parameter<#arguments, #index>);
        [quote!(<#companion as #bound>::Type), bound]
    }

    pub(super) fn method(
        &self,
        kernel: &Declared,
        name: &Ident,
        signatures: &[Signature],
    ) -> TokenStream {
        let (generics, arguments): (Vec<_>, Vec<_>) = (kernel.generics.iter())
            .map(|generic| match (tokens(&generic.name), generic.constant.as_deref().map(tokens)) {
                (name, Some(ty)) => (
                    quote!(const #name: #ty),
                    quote!(::gpukernel::__private::constants::#ty<#name>),
                ),
                (name, None) => (name.clone(), name),
            })
            .unzip();
        let (companion, arguments) = (self.companion(kernel), quote!((#(#arguments,)*)));
        let is_generic = !generics.is_empty();

        let wanted: Vec<_> = kernel.params.iter().map(|it| ident::snake(&it.name)).collect();
        let params =
            Names::new(&["launch", "arguments"], "_").give_all(wanted.iter().map(String::as_str));
        let (mut declarations, mut values, mut conditions) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (param, name)) in
            kernel.params.iter().zip(params.iter().map(|it| names::token(it))).enumerate()
        {
            let builtin = builtin(kernel, index);
            let ty = param.generic.as_deref().or(builtin).map_or_else(
                || {
                    let [ty, bound] = self.projection(kernel, &arguments, index);
                    conditions.push(quote!(#companion: #bound));
                    ty
                },
                tokens,
            );
            let (declared, value, bound) = parameter(param.passing, &name, &ty, kernel.is_safe);
            conditions.extend(
                (param.generic.is_some() || builtin.is_none()).then(|| quote!(#ty: #bound)),
            );
            declarations.push(quote!(#name: #declared));
            values.push(value);
        }

        let instances: Vec<_> = kernel.instances.iter().map(|it| &it.kernel).collect();
        let listed = quote!(::gpukernel::__private::Instance<#arguments>);
        let (generics, conditions, instance) = match is_generic {
            true => (
                quote!(<#(#generics),*>),
                quote!(where #companion: #listed, #(#conditions),*),
                quote!([#(#instances),*][<#companion as #listed>::INDEX]),
            ),
            false => (quote!(), quote!(), instances[0].to_token_stream()),
        };
        let described: Vec<_> =
            signatures.iter().filter(|it| instances.iter().any(|name| *name == it.name)).collect();
        let docs = docs::of_rust(&kernel.docs, &described, kernel.is_safe);
        let safety = (!kernel.is_safe).then(|| quote!(unsafe));
        quote! {
            #docs
            #[allow(private_bounds, private_interfaces, rustdoc::all)]
            pub #safety fn #name #generics(&self, launch: ::gpukernel::Launch<'_>, #(#declarations),*)
                -> ::gpukernel::Result<()> #conditions
            {
                let arguments = [#(#values),*];
                unsafe { self.0.launch(#instance, launch, &arguments) }
            }
        }
    }

    /// Constants that fail unless each of the user's types is laid out as in the images.
    pub(super) fn layout_checks(&self) -> Vec<TokenStream> {
        let mut checks = Vec::new();
        for kernel in &self.kernels {
            let companion = self.companion(kernel);
            for (place, instance) in kernel.instances.iter().enumerate() {
                let place = Literal::usize_unsuffixed(place);
                let arguments =
                    quote!(<#companion as ::gpukernel::__private::Listed<#place>>::Arguments);
                if instance.shape != 0 {
                    let shape = Literal::u64_unsuffixed(instance.shape);
                    let message = format!(
                        "a type has other variants or fields here than in the kernel `{}`",
                        kernel.name
                    );
                    checks.push(quote!(const _: () = assert!(<#companion as ::gpukernel::__private::Listed<#place>>::SHAPE == #shape, #message);));
                }
                for (index, layout) in instance.types.iter().enumerate() {
                    let [ty, _] = self.projection(kernel, &arguments, index);
                    if !kernel.generics.is_empty()
                        && let Some(builtin) = layout.builtin.as_deref().map(tokens)
                    {
                        checks.push(quote!(const _: fn(#ty) -> #builtin = |same| same;));
                    } else if layout.builtin.is_none() && layout.size > 0 {
                        let (facts, name) =
                            (facts(layout, &[], 0), layout.name.replace(['{', '}'], ""));
                        let message = format!(
                            "`{name}` has another layout here than in the kernel `{}`",
                            kernel.name
                        );
                        checks.push(quote! {
                            #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
                            const _: () = {
                                type Passed = #ty;
                                assert!(#(#facts)&&*, #message);
                            };
                        });
                    }
                }
            }
        }
        checks
    }
}

/// The type of the parameter at `index`, if that is the same built-in one in every instance.
fn builtin(kernel: &Declared, index: usize) -> Option<&str> {
    let mut types = kernel.instances.iter().map(|it| it.types[index].builtin.as_deref());
    types.next()?.filter(|&first| types.all(|it| it == Some(first)))
}

/// A parameter's type, the expression that makes an `Argument` of it, and what that needs of `ty`.
fn parameter(
    passing: Passing,
    name: &Ident,
    ty: &TokenStream,
    is_safe: bool,
) -> (TokenStream, TokenStream, TokenStream) {
    let (writes, rank, is_borrowed) = match passing {
        Passing::Value => {
            return (ty.clone(), quote!(::gpukernel::__private::plain(&#name)), quote!('static));
        }
        Passing::Pointer { writes } => (writes, 1, false),
        Passing::Memory { writes, rank } => (writes, rank, is_safe),
    };
    let access = if writes { quote!(Writable) } else { quote!(Readable) };
    let rank = (rank > 1)
        .then(|| Literal::u32_unsuffixed(rank))
        .map(|it| quote!(+ ::gpukernel::Shaped<#it>));
    let borrowed = is_borrowed.then(|| quote!(+ ::gpukernel::Borrowed));
    (
        quote!(impl ::gpukernel::#access<Element = #ty> #rank #borrowed),
        quote!(::gpukernel::Argument::memory(#name)),
        quote!(::gpukernel::Element),
    )
}

/// What must hold of the part of a type `Passed` that the fields in `path` lead to.
fn facts(layout: &TypeLayout, path: &[TokenStream], offset: u64) -> Vec<TokenStream> {
    let [size, align, start] = [layout.size, layout.align, offset].map(Literal::u64_unsuffixed);
    let mut all =
        vec![quote!(::gpukernel::__private::has_layout(|it: Passed| it #(.#path)*, #size, #align))];
    all.extend(
        (!path.is_empty()).then(|| quote!(::core::mem::offset_of!(Passed, #(#path).*) == #start)),
    );
    for FieldLayout { name, offset: within, ty } in &layout.fields {
        all.extend(facts(ty, &[path, &[word(name)]].concat(), offset + within));
    }
    all
}
