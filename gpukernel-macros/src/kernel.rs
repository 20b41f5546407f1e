//! `#[kernel]`: what it adds beside the function.
//!
//! - An *entry*, which takes what a launch passes, in C's way, and calls the function.
//! - For each instance, a call that describes it to the compiler.
//! - A *companion* type, through which the bindings name the user's types.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, GenericArgument, GenericParam, ItemFn, Meta, Result, ReturnType, Visibility};

use crate::arguments::Arguments;
use crate::parameter::{self, Parameter, Passing};

struct Kernel {
    function: ItemFn,
    arguments: Arguments,
    parameters: Vec<Parameter>,
    /// The names of its generic parameters.
    generics: Vec<Ident>,
    companion: Ident,
}

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let kernel = Kernel::new(Arguments::parse(arguments)?, syn::parse2(item)?)?;
    let (entry, companion) = (kernel.entry(), kernel.companion_impls());
    let descriptions = kernel.instances().enumerate().map(|(at, it)| kernel.description(at, it));
    let name = &kernel.companion;
    let visibility = &kernel.function.vis;
    Ok(quote! {
        #[doc(hidden)]
        #[allow(dead_code, missing_debug_implementations, non_camel_case_types, unreachable_pub)]
        #visibility enum #name {}

        #[allow(dead_code, unused_braces, unused_imports, clippy::all, clippy::pedantic)]
        const _: () = {
            use ::gpukernel_device::__private as __gpukernel;
            #entry
            #companion
            ::gpukernel_device::__in_kernels! { #(const _: () = { #descriptions };)* }
        };
    })
}

impl Kernel {
    fn new(arguments: Arguments, mut function: ItemFn) -> Result<Self> {
        // A launch chooses no lifetime: all end with it.
        let declared = std::mem::take(&mut function.sig.generics.params).into_iter();
        function.sig.generics.params =
            declared.filter(|it| !matches!(it, GenericParam::Lifetime(_))).collect();
        let signature = &function.sig;
        let refuse = |at: &dyn ToTokens, reason| Err(Error::new_spanned(at, reason));
        if let ReturnType::Type(_, result) = &signature.output {
            return refuse(result, "a kernel returns nothing; write the result to a `Split<T>`");
        }
        if matches!(function.vis, Visibility::Inherited) {
            return refuse(
                &signature.ident,
                "a kernel must be `pub` or `pub(crate)`, for the bindings to see it",
            );
        }
        if let Some(word) = &signature.asyncness {
            return refuse(word, "a kernel cannot be `async`");
        }
        let generics = signature.generics.params.iter().filter_map(|generic| match generic {
            GenericParam::Type(it) => Some(it.ident.clone()),
            GenericParam::Const(it) => Some(it.ident.clone()),
            GenericParam::Lifetime(_) => None,
        });
        let generics: Vec<_> = generics.collect();
        match &arguments.instances {
            None if generics.is_empty() => {}
            Some(_) if generics.is_empty() => {
                return refuse(&signature.ident, "only a generic kernel has `instances`");
            }
            Some(all) if !all.is_empty() && all.iter().all(|it| it.len() == generics.len()) => {}
            _ => {
                return refuse(
                    &signature.generics,
                    "list the arguments to compile this kernel for, one for each generic parameter: \
                     `#[kernel(instances(f32, f64))]`, or `instances((f32, 4), (f64, 2))`",
                );
            }
        }

        let is_safe = signature.unsafety.is_none();
        let inputs = signature.inputs.iter().enumerate();
        let parameters: Vec<_> =
            inputs.map(|(at, input)| Parameter::of(at, input, is_safe)).collect::<Result<_>>()?;
        let mut dynamic =
            parameters.iter().filter(|it| it.passing == Passing::Shared { is_dynamic: true });
        if let Some(second) = dynamic.nth(1) {
            return refuse(&second.ty, "a kernel has only one dynamic shared memory");
        }
        let companion = format_ident!("__{}", signature.ident.unraw(), span = Span::call_site());
        Ok(Self { function, arguments, parameters, generics, companion })
    }

    /// The generic arguments of each instance. A kernel that is not generic has one, with none.
    fn instances(&self) -> impl Iterator<Item = &[GenericArgument]> {
        let listed = self.arguments.instances.iter().flatten().map(Vec::as_slice);
        listed.chain(self.generics.is_empty().then_some(&[][..]))
    }

    fn passed(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|it| it.is_passed())
    }

    /// Generic arguments as one type.
    fn tuple(&self, arguments: &[impl ToTokens]) -> TokenStream {
        let kinds = self.function.sig.generics.params.iter();
        let items = kinds.zip(arguments).map(|(kind, argument)| match kind {
            GenericParam::Const(constant) => {
                let ty = &constant.ty;
                quote!(__gpukernel::constants::#ty<#argument>)
            }
            _ => quote!(#argument),
        });
        quote!((#(#items,)*))
    }

    fn entry(&self) -> TokenStream {
        let (mut inputs, mut arguments) = (Vec::new(), Vec::new());
        let scope = Ident::new("scope", Span::mixed_site());
        for (at, Parameter { passing, ty, .. }) in self.parameters.iter().enumerate() {
            let local = |name: &str| Ident::new(&format!("{name}{at}"), Span::mixed_site());
            let (start, span) = (local("start"), Span::call_site().located_at(ty.span()));
            if self.parameters[at].is_passed() {
                inputs.push(quote!(#start: *mut #ty));
            }
            arguments.push(match *passing {
                Passing::Value => quote_spanned!(span=> __gpukernel::copy(#start)),
                Passing::Pointer { .. } => quote!(#start),
                Passing::Memory { writes, rank } => {
                    let sizes = &[local("rows"), local("columns")][..rank];
                    inputs.push(quote!(#(#sizes: ::core::primitive::usize),*));
                    quote_spanned! {span=>
                        __gpukernel::Memory::<#ty, #writes, #rank>::new(&#scope, #start, [#(#sizes),*])
                    }
                }
                Passing::Shared { is_dynamic } => {
                    quote_spanned!(span=> __gpukernel::OfBlock::<#is_dynamic>::new::<#at>(&#scope))
                }
            });
        }
        let (name, generics) = (&self.function.sig.ident, &self.generics);
        let (declared, _, conditions) = self.function.sig.generics.split_for_impl();
        let bounds = self.arguments.bounds();
        // Otherwise the unsafe call below would vouch for a function that is safe only in name.
        let is_safe = self.function.sig.unsafety.is_none().then(|| {
            let blanks = self.parameters.iter().map(|_| quote!(_));
            quote!(let _: fn(#(#blanks),*) = #name::<#(#generics),*>;)
        });
        quote! {
            unsafe extern "C" fn __gpukernel_entry #declared (#(#inputs),*) #conditions {
                #is_safe
                let #scope = __gpukernel::Scope;
                unsafe { #name::<#(#generics),*>(#(#arguments),*) }
            }

            const fn __gpukernel_bound #declared (index: usize) -> u64 #conditions {
                let bounds: [::core::option::Option<u64>; 5] = [#(#bounds),*];
                if let ::core::option::Option::Some(bound) = bounds[index] { bound } else { u64::MAX }
            }
        }
    }

    fn companion_impls(&self) -> TokenStream {
        let companion = &self.companion;
        let (declared, _, conditions) = self.function.sig.generics.split_for_impl();
        let any = self.tuple(&self.generics);
        let types = self.passed().enumerate().map(|(at, Parameter { ty, .. })| {
            quote! {
                impl #declared __gpukernel::Parameter<#any, #at> for #companion #conditions {
                    type Type = #ty;
                }
            }
        });
        let instances = self.instances().enumerate().map(|(index, instance)| {
            let tuple = self.tuple(instance);
            let places = 0..self.passed().count();
            quote! {
                impl __gpukernel::Instance<#tuple> for #companion { const INDEX: usize = #index; }
                impl __gpukernel::Listed<#index> for #companion {
                    type Arguments = #tuple;
                    const SHAPE: u64 = {
                        use __gpukernel::Shapeless as _;
                        __gpukernel::shape("", &[#(__gpukernel::Probe::<<#companion as __gpukernel::Parameter<#tuple, #places>>::Type>::SHAPE),*])
                    };
                }
            }
        });
        quote!(#(#types)* #(#instances)*)
    }

    fn description(&self, index: usize, instance: &[GenericArgument]) -> TokenStream {
        let json = self.json(index, instance);
        let docs = self.function.attrs.iter().filter_map(|attribute| match &attribute.meta {
            Meta::NameValue(pair) if pair.path.is_ident("doc") => Some(&pair.value),
            _ => None,
        });
        let bounds =
            (0..5_usize).map(|at| quote!(const { __gpukernel_bound::<#(#instance),*>(#at) }));
        let (companion, tuple) = (&self.companion, self.tuple(instance));
        let plain = self.passed().enumerate().map(|(at, it)| {
            // The lint is silent unless it takes this for the user's own code.
            let ty = quote!(<#companion as __gpukernel::Parameter<#tuple, #at>>::Type);
            quote_spanned!(it.ty.span()=> _: __gpukernel::Plain<#ty>)
        });
        quote! {
            #[deny(improper_ctypes)]
            #[allow(clashing_extern_declarations)]
            unsafe extern "C" {
                fn __gpukernel_has_a_defined_layout(#(#plain),*);
            }

            #[used]
            static DESCRIPTION: fn() = || unsafe {
                __gpukernel::describe_kernel(
                    const { ::core::concat!("{\"module\":\"", ::core::module_path!(), #json, "\0").as_ptr() },
                    const { ::core::concat!(#(#docs, "\n",)* "\0").as_ptr() },
                    __gpukernel_entry::<#(#instance),*> as *const (),
                    #(#bounds,)*
                    <#companion as __gpukernel::Listed<#index>>::SHAPE,
                )
            };
        }
    }

    /// The rest of the object that the compiler reads as `front::rust::Description`.
    fn json(&self, index: usize, instance: &[GenericArgument]) -> String {
        let spelled = |tokens: &dyn ToTokens| tokens.to_token_stream().to_string();
        let names: Vec<_> = self.generics.iter().map(Ident::to_string).collect();
        let generics = self.function.sig.generics.params.iter().zip(&names).map(|(kind, name)| {
            let constant = match kind {
                GenericParam::Const(it) => format!("{:?}", spelled(&it.ty)),
                _ => "null".to_owned(),
            };
            format!(r#"{{"name":{name:?},"constant":{constant}}}"#)
        });
        let params = self.passed().map(|Parameter { name, passing, ty }| {
            let passing = match passing {
                Passing::Pointer { writes } => format!(r#"{{"pointer":{{"writes":{writes}}}}}"#),
                Passing::Memory { writes, rank } => {
                    format!(r#"{{"memory":{{"writes":{writes},"rank":{rank}}}}}"#)
                }
                Passing::Value | Passing::Shared { .. } => r#""value""#.to_owned(),
            };
            let generic =
                parameter::portable(ty, &names).map_or("null".into(), |it| format!("{it:?}"));
            format!(r#"{{"name":{name:?},"passing":{passing},"generic":{generic}}}"#)
        });
        let arguments: Vec<_> = instance.iter().map(|it| spelled(it).replace(' ', "")).collect();
        format!(
            r#"","name":{:?},"is_safe":{},"instance":{index},"arguments":{arguments:?},"generics":[{}],"params":[{}]}}"#,
            self.function.sig.ident.unraw().to_string(),
            self.function.sig.unsafety.is_none(),
            generics.collect::<Vec<_>>().join(","),
            params.collect::<Vec<_>>().join(","),
        )
    }
}
