//! `#[derive(Element)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Ident, Meta, Result, parse_quote};

#[rustfmt::skip]
const DEFINED_LAYOUTS: [&str; 12] =
    ["C", "transparent", "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize"];

pub(crate) fn expand(mut item: DeriveInput) -> Result<TokenStream> {
    let name = &item.ident;
    let is_defined = |word: &Ident| DEFINED_LAYOUTS.iter().any(|known| word == known);
    let has_layout = item.attrs.iter().any(|attribute| match &attribute.meta {
        Meta::List(list) if list.path.is_ident("repr") => {
            mentions(list.tokens.clone(), &is_defined)
        }
        _ => false,
    });
    if !has_layout {
        return Err(Error::new_spanned(
            name,
            "an `Element` needs a defined layout: add `#[repr(C)]`",
        ));
    }

    let types = item.generics.type_params().map(|it| it.ident.clone());
    let generics: Vec<_> =
        types.chain(item.generics.const_params().map(|it| it.ident.clone())).collect();
    let parts = match &item.data {
        Data::Struct(data) => data.fields.iter().map(|field| field.ty.clone()).collect(),
        _ if generics.is_empty() => vec![parse_quote!(#name)],
        _ => return Err(Error::new_spanned(name, "only a struct can be a generic `Element`")),
    };
    let mut checks = Vec::new();
    for ty in parts {
        if mentions(ty.to_token_stream(), &|word| generics.contains(word)) {
            let conditions = &mut item.generics.make_where_clause().predicates;
            conditions.push(parse_quote!(#ty: ::gpukernel_device::Element));
        } else {
            // rustc refuses a constant that is no valid value of its type.
            let span = proc_macro2::Span::call_site().located_at(ty.span());
            checks.push(quote_spanned!(span=> const _: #ty = unsafe { ::core::mem::zeroed() };));
        }
    }
    if !generics.is_empty() {
        let conditions = &mut item.generics.make_where_clause().predicates;
        conditions.push(parse_quote!(Self: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static));
    }
    let shape = shape(&item.data);
    let (declared, arguments, conditions) = item.generics.split_for_impl();
    Ok(quote! {
        #(#checks)*
        #[automatically_derived]
        unsafe impl #declared ::gpukernel_device::Element for #name #arguments #conditions {
            const SHAPE: u64 = #shape;
        }
    })
}

/// A digest of the variants and fields that `cfg` has left. What goes into it must never change.
fn shape(data: &Data) -> TokenStream {
    let spelled = |tokens: &dyn ToTokens| {
        tokens.to_token_stream().to_string().split_whitespace().collect::<String>()
    };
    let (mut text, mut fields) = (String::new(), Vec::new());
    match data {
        Data::Struct(data) => fields.extend(&data.fields),
        Data::Union(data) => fields.extend(&data.fields.named),
        Data::Enum(data) => {
            for variant in &data.variants {
                text += &format!(
                    "{}={};",
                    variant.ident,
                    spelled(&variant.discriminant.as_ref().map(|it| &it.1))
                );
                fields.extend(&variant.fields);
            }
        }
    }
    text.extend(
        fields.iter().map(|field| format!("{}:{};", spelled(&field.ident), spelled(&field.ty))),
    );
    let types = fields.iter().map(|field| &field.ty);
    quote!({
        #[allow(unused_imports)]
        use ::gpukernel_device::__private::Shapeless as _;
        ::gpukernel_device::__private::shape(#text, &[#(::gpukernel_device::__private::Probe::<#types>::SHAPE),*])
    })
}

fn mentions(tokens: TokenStream, is_wanted: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => is_wanted(&word),
        TokenTree::Group(group) => mentions(group.stream(), is_wanted),
        _ => false,
    })
}
