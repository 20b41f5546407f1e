//! Typed Rust bindings for a module's kernels.
//!
//! The text is stored in artifact sets, so it must compile against every later `gpukernel` and
//! with any subset of the images. It therefore holds no layout: a method only fixes the Rust
//! types, and the run time packs the arguments as the loaded image wants them. It expects a static
//! `MODULE` beside it.

mod constants;
mod docs;
mod globals;
mod names;
mod rust;
mod shared;
mod signature;
mod templates;
#[cfg(test)]
mod tests;
mod types;

use std::borrow::Cow;

use gpukernel_compiler::declarations::Declarations;
use gpukernel_compiler::{Compiled, ModuleInfo};
use gpukernel_model::{Chip, Diagnostic, Global, Kernel, ident};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use serde::Serialize;

use names::Names;
pub(crate) use rust::InRust;
pub(crate) use shared::{Import, Shared};
use signature::{Parameter, Passing, Signature};
use types::Types;

/// A call of these would reach a method that every type has, and not the kernel's.
const SHADOWED_METHODS: &[&str] = &["into", "try_into"];

/// What `Kernels` has without a kernel of that name. Only a kernel may hide one of these.
#[rustfmt::skip]
const INHERITED_METHODS: &[&str] = &[
    "clone", "deref", "device", "has_kernel", "image", "launch", "occupancy", "suggested_block",
];

/// What a module has on one chip.
#[derive(Serialize)]
pub(crate) struct Version<'a> {
    chip: Chip,
    kernels: Cow<'a, [Kernel]>,
    globals: &'a [Global],
    declarations: Cow<'a, Declarations>,
    /// Whether the run time is known to have more than that of the first release.
    is_current: bool,
}

impl<'a> Version<'a> {
    pub(crate) fn of(chip: Chip, compiled: &'a Compiled, module: &ModuleInfo) -> Self {
        let mut declarations = Cow::Borrowed(&compiled.declarations);
        if !module.docs.is_empty() {
            declarations.to_mut().docs.extend(module.docs.clone());
        }
        let mut kernels = Cow::Borrowed(&*compiled.kernels);
        if !declarations.unlisted.is_empty() {
            kernels.to_mut().retain(|it| !declarations.unlisted.contains(&it.name));
        }
        Self { chip, kernels, globals: &compiled.globals, declarations, is_current: true }
    }

    /// One whose bindings need nothing but what the first release has.
    pub(crate) fn plain(chip: Chip, kernels: &'a [Kernel]) -> Self {
        Self {
            chip,
            kernels: kernels.into(),
            globals: &[],
            declarations: Cow::default(),
            is_current: false,
        }
    }
}

/// The source's doc comment on what is called `name`.
fn written<'a>(versions: &'a [Version<'_>], name: &str) -> Option<&'a str> {
    versions.iter().find_map(|it| it.declarations.docs.get(name)).map(String::as_str)
}

/// The bindings for the `versions` of the modules of one name, and warnings about them.
pub(crate) fn generate(
    versions: &[Version<'_>],
    in_rust: Option<&InRust>,
    shared: &[Import],
) -> (String, Vec<Diagnostic>) {
    let (signatures, mut warnings) = (signature::of(versions), Vec::new());
    let (methods, items): (Vec<_>, _) = if let Some(module) = in_rust {
        let kernels: Vec<_> = module.kernels.iter().map(|it| it.name.as_str()).collect();
        let named = module.kernels.iter().zip(method_names(&kernels, &mut warnings));
        let methods = named.map(|(kernel, name)| module.method(kernel, &name, &signatures));
        (methods.collect(), module.layout_checks())
    } else {
        warnings.extend(signatures.iter().flat_map(Signature::warnings));
        let kernels: Vec<_> = signatures.iter().map(|it| it.name).collect();
        let (names, mut types) =
            (method_names(&kernels, &mut warnings), Types::new(versions, shared));
        let named = signatures.iter().zip(&names);
        let mut methods: Vec<_> =
            named.map(|(kernel, name)| method(kernel, name, &mut types)).collect();

        // Kernels and their types have had the first choice of names.
        let taken: Vec<_> = names.iter().map(|it| it.to_string().replace("r#", "")).collect();
        let taken =
            taken.iter().map(String::as_str).chain([SHADOWED_METHODS, INHERITED_METHODS].concat());
        let (mut scope, mut items) = (Names::new(&taken.collect::<Vec<_>>(), "_"), Vec::new());
        let more = globals::accessor(versions, &mut scope, &mut types);
        for [method, item] in more.into_iter().chain(templates::methods(
            versions,
            &signatures,
            &mut scope,
            &mut types,
        )) {
            methods.push(method);
            items.push(item);
        }
        items.extend(constants::items(versions, &mut types));
        (methods, [types.definitions(), items].concat())
    };

    let text = formatted(quote! {
        #[doc = " Loads the image that suits `device` best."]
        #[doc = ""]
        #[doc = " # Errors"]
        #[doc = ""]
        #[doc = " If no embedded image runs on the device, or its driver fails."]
        pub fn load(device: &::gpukernel::Device) -> ::gpukernel::Result<Kernels> {
            MODULE.load(device).map(Kernels)
        }

        #[doc = " The module's kernels, loaded on a device."]
        #[derive(Clone, Debug)]
        pub struct Kernels(::gpukernel::LoadedModule);

        impl ::core::ops::Deref for Kernels {
            type Target = ::gpukernel::LoadedModule;
            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        // Names and parameter lists are the source's, whatever Rust's conventions say of them.
        #[allow(clippy::style, clippy::complexity, clippy::pedantic, clippy::nursery, clippy::restriction)]
        impl Kernels {
            #(#methods)*
        }

        #(#items)*
    });
    (text, warnings)
}

fn formatted(code: TokenStream) -> String {
    let file = syn::parse2(code).expect("names reach the code only as identifiers and literals");
    format!("// @generated by cargo-gpukernel.\n\n{}", spaced(&prettyplease::unparse(&file)))
}

/// Puts a blank line after each item and method, which `prettyplease` does not.
fn spaced(text: &str) -> String {
    let mut lines = text.lines().peekable();
    let mut spaced = String::new();
    while let Some(line) = lines.next() {
        let ends_item = matches!(line, "}" | "};" | "    }")
            || line.starts_with("pub struct Kernels")
            || line.ends_with(" {}");
        let is_followed = lines.peek().is_some_and(|next| !next.starts_with('}'));
        spaced.extend([line, if ends_item && is_followed { "\n\n" } else { "\n" }]);
    }
    spaced
}

fn method_names(kernels: &[&str], warnings: &mut Vec<Diagnostic>) -> Vec<Ident> {
    let wanted: Vec<_> = kernels.iter().map(|name| ident::snake(name)).collect();
    // A kernel that is already called so in the source comes first, and the order of the source
    // has no say.
    let mut order: Vec<_> = (0..kernels.len()).collect();
    order.sort_by_key(|&index| (kernels[index] != wanted[index], kernels[index]));
    let ordered =
        Names::new(SHADOWED_METHODS, "_").give_all(order.iter().map(|&index| &*wanted[index]));

    let mut named: Vec<_> = order.into_iter().zip(ordered).collect();
    named.sort_by_key(|&(index, _)| index);
    for (index, name) in named.iter().filter(|(index, name)| *name != wanted[*index]) {
        let (kernel, wanted) = (docs::code(kernels[*index]), &wanted[*index]);
        warnings.push(
            Diagnostic::warning(format!(
                "kernel {kernel} is the method `{name}`, since `{wanted}` is taken"
            ))
            .help("rename the kernel, to get a name that does not depend on the others"),
        );
    }
    named.iter().map(|(_, name)| names::token(name)).collect()
}

fn method(kernel: &Signature, name: &Ident, types: &mut Types) -> TokenStream {
    let source_name = kernel.name;
    let Some(params) = &kernel.params else {
        let docs = docs::of_kernel(kernel, &[]);
        return quote! {
            #docs
            pub unsafe fn #name(
                &self,
                launch: ::gpukernel::Launch<'_>,
                arguments: &[::gpukernel::Argument<'_>],
            ) -> ::gpukernel::Result<()> {
                unsafe { self.0.launch(#source_name, launch, arguments) }
            }
        };
    };

    let names = parameter_names(params);
    let docs = docs::of_kernel(kernel, &names);
    let (declarations, arguments): (Vec<_>, Vec<_>) = (params.iter().zip(&names))
        .map(|(param, name)| {
            let hint = format!("{source_name} {name}");
            let ty = param.passing.element().map(|it| types.of(it, &hint));
            parameter(&param.passing, &names::token(name), ty)
        })
        .unzip();
    quote! {
        #docs
        pub unsafe fn #name(&self, launch: ::gpukernel::Launch<'_>, #(#declarations),*)
            -> ::gpukernel::Result<()>
        {
            let arguments = [#(#arguments),*];
            unsafe { self.0.launch(#source_name, launch, &arguments) }
        }
    }
}

fn parameter_names(params: &[Parameter]) -> Vec<String> {
    let wanted: Vec<_> = (params.iter().enumerate())
        .map(|(index, param)| param.name.map_or(format!("arg{index}"), ident::snake))
        .collect();
    Names::new(&["launch", "arguments"], "_").give_all(wanted.iter().map(String::as_str))
}

/// A parameter's declaration, and the expression that makes an `Argument` of it. `ty` is that of
/// its element, if it has one.
fn parameter(
    passing: &Passing,
    name: &Ident,
    ty: Option<TokenStream>,
) -> (TokenStream, TokenStream) {
    match passing {
        Passing::Value(_) => (quote!(#name: #ty), quote!(::gpukernel::Argument::value(&#name))),
        Passing::Memory { writable, rank, .. } => {
            let access = if *writable { quote!(Writable) } else { quote!(Readable) };
            let element = ty.map(|ty| quote!(<Element = #ty>));
            let rank = rank.map(proc_macro2::Literal::usize_unsuffixed);
            let shaped = rank.map(|rank| quote!(+ ::gpukernel::Shaped<#rank>));
            (
                quote!(#name: impl ::gpukernel::#access #element #shaped),
                quote!(::gpukernel::Argument::memory(#name)),
            )
        }
        Passing::Bytes => (quote!(#name: &[u8]), quote!(::gpukernel::Argument::bytes(#name))),
    }
}
