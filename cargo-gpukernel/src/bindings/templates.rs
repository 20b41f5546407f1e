//! One generic method for all the instances of a template.
//!
//! A trait lists the instances. It is implemented by the template's first type, or else by `Kernels`,
//! and has the other arguments as its own.

use std::collections::{BTreeMap, BTreeSet};

use gpukernel_compiler::declarations::{Instance, TemplateArgument};
use gpukernel_model::{Element, ident};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::constants::literal;
use super::names::{self, Names};
use super::signature::{Parameter, Passing, Signature};
use super::types::{Types, scalar_type};
use super::{Version, docs, parameter, parameter_names};

struct Member<'a> {
    kernel: &'a Signature<'a>,
    params: &'a [Parameter<'a>],
    arguments: &'a [(String, TemplateArgument)],
}

/// For each template whose instances are alike enough, its method and its trait.
pub(super) fn methods(
    versions: &[Version<'_>],
    signatures: &[Signature<'_>],
    scope: &mut Names,
    types: &mut Types,
) -> Vec<[TokenStream; 2]> {
    let mut templates = BTreeMap::<_, Vec<_>>::new();
    for kernel in signatures {
        let symbol = &kernel.versions[0].1.symbol;
        let instance = versions.iter().find_map(|it| it.declarations.instances.get(symbol));
        if let Some((Instance { template, arguments }, params)) =
            instance.zip(kernel.params.as_deref())
        {
            templates.entry(template).or_default().push(Member { kernel, params, arguments });
        }
    }
    templates.retain(|_, members| members.iter().all(|it| is_like(it, &members[0])));
    templates
        .into_iter()
        .filter_map(|(name, members)| method(name, &members, scope, types))
        .collect()
}

/// Whether the two differ in nothing but types and numbers.
fn is_like(one: &Member, other: &Member) -> bool {
    let arguments = |it: &Member| {
        let scalar = |it: &TemplateArgument| {
            if let TemplateArgument::Number(it) = it { Some(it.scalar) } else { None }
        };
        Vec::from_iter(it.arguments.iter().map(|it| scalar(&it.1)))
    };
    let params =
        |it: &Member| {
            let is_written = |it: &Passing| matches!(it, Passing::Memory { writable: true, .. });
            let passings = it.params.iter().map(|it| &it.passing);
            Vec::from_iter(passings.map(|it| {
                (is_written(it), it.element().is_some(), matches!(it, Passing::Value(_)))
            }))
        };
    arguments(one) == arguments(other) && params(one) == params(other)
}

fn method(
    template: &str,
    members: &[Member],
    scope: &mut Names,
    types: &mut Types,
) -> Option<[TokenStream; 2]> {
    let first = &members[0];
    let of_member = |member: &Member, types: &mut Types| {
        Vec::from_iter(member.arguments.iter().map(|(name, argument)| match argument {
            TemplateArgument::Type(element) => types.of(element, name),
            TemplateArgument::Number(number) => literal(*number),
        }))
    };
    let arguments: Vec<_> = members.iter().map(|it| of_member(it, types)).collect();
    // Two types of C++ may be one in Rust, as `long` and `long long` are.
    if BTreeSet::from_iter(arguments.iter().map(|it| quote!(#(#it),*).to_string())).len()
        < members.len()
    {
        return None;
    }

    let list = names::token(&types.names.give(&format!("{}Instance", ident::camel(template))));
    let mut inner = types.names.clone();
    let (generics, declarations): (Vec<Ident>, Vec<_>) = (first.arguments.iter())
        .map(|(name, argument)| match argument {
            TemplateArgument::Type(_) => {
                let name = names::token(&inner.give(&ident::camel(name)));
                (name.clone(), quote!(#name: ::gpukernel::Element))
            }
            TemplateArgument::Number(number) => {
                let (name, ty) =
                    (names::token(&inner.give(&ident::upper(name))), scalar_type(number.scalar));
                (name.clone(), quote!(const #name: #ty))
            }
        })
        .unzip();
    let owner = first.arguments.iter().position(|it| matches!(it.1, TemplateArgument::Type(_)));
    // The implementing type among `all`, and the trait with the others.
    let split = |all: &[TokenStream]| {
        let others = all.iter().enumerate().filter(|it| Some(it.0) != owner).map(|it| it.1);
        let others: Vec<_> = others.collect();
        let others = (!others.is_empty()).then(|| quote!(<#(#others),*>));
        (owner.map_or(quote!(Kernels), |at| all[at].clone()), quote!(#list #others))
    };
    let (implementor, bound) = split(&Vec::from_iter(generics.iter().map(|it| quote!(#it))));

    let (names, mut varying) = (parameter_names(first.params), Vec::new());
    let (params, values): (Vec<_>, Vec<_>) = (first.params.iter().zip(&names).enumerate())
        .map(|(index, (param, name))| {
            let ty = param.passing.element().map(|element| match source(members, index) {
                Source::Argument(at) => generics[at].to_token_stream(),
                Source::Fixed => types.of(element, name),
                Source::Own => {
                    let own = names::token(&inner.give(&ident::camel(name)));
                    varying.push((index, own.clone(), format!(" The type in `{name}`.")));
                    quote!(<#implementor as #bound>::#own)
                }
            });
            parameter(&param.passing, &names::token(name), ty)
        })
        .unzip();

    let implementations = members.iter().zip(&arguments).map(|(member, arguments)| {
        let ((implementor, bound), kernel) = (split(arguments), member.kernel.name);
        let own = varying.iter().map(|(index, own, _)| {
            let ty = member.params[*index].passing.element().map(|it| types.of(it, ""));
            quote!(type #own = #ty;)
        });
        quote!(impl #bound for #implementor { const KERNEL: &'static str = #kernel; #(#own)* })
    });
    let implementations: Vec<_> = implementations.collect();
    let own = varying
        .iter()
        .map(|(_, own, docs)| quote!(#[doc = #docs] type #own: ::gpukernel::Element;));
    let (head, base) = (split(&declarations).1, owner.map(|_| quote!(: ::gpukernel::Element)));
    let title = format!(" The arguments that {} has an instance for.", docs::code(template));
    let item = quote! {
        #[doc = #title]
        pub trait #head #base {
            #[doc = " The instance's name, as `launch` and `occupancy` take it."]
            const KERNEL: &'static str;
            #(#own)*
        }

        #(#implementations)*
    };

    let name = names::token(&scope.give(&ident::snake(template)));
    let instances = docs::list(members.iter().map(|it| docs::code(it.kernel.name)));
    let ours =
        format!("Launches one of {instances}.\n\n# Safety\n\nAs for that instance's own method.");
    let docs = docs::of_item(first.kernel.written, ours);
    let method = quote! {
        #docs
        pub unsafe fn #name<#(#declarations),*>(&self, launch: ::gpukernel::Launch<'_>, #(#params),*)
            -> ::gpukernel::Result<()> where #implementor: #bound
        {
            let arguments = [#(#values),*];
            unsafe { self.0.launch(<#implementor as #bound>::KERNEL, launch, &arguments) }
        }
    };
    Some([method, item])
}

/// Where a parameter's type comes from.
enum Source {
    Argument(usize),
    Fixed,
    Own,
}

/// Only the instances show that. Where they leave a doubt, either answer is right for all of them.
fn source(members: &[Member], index: usize) -> Source {
    let elements: Vec<Option<&Element>> =
        members.iter().map(|it| it.params[index].passing.element()).collect();
    let is_argument = |&at: &usize| {
        members.iter().zip(&elements).all(|(member, &element)| {
            matches!(&member.arguments[at].1, TemplateArgument::Type(it) if Some(it) == element)
        })
    };
    match (0..members[0].arguments.len()).find(is_argument) {
        Some(at) => Source::Argument(at),
        None if elements.iter().all(|&it| it == elements[0]) => Source::Fixed,
        None => Source::Own,
    }
}
