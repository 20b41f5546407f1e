//! A source's `constexpr` numbers and enumerators, as constants.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use gpukernel_compiler::declarations::{Constant, Number};
use gpukernel_model::{Scalar, ident};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use regex::Regex;

use super::names::{self, Names};
use super::types::{Types, scalar_type};
use super::{Version, docs, written};

/// The statics that the build script puts beside the bindings.
static EMBEDDED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^(MODULE|IMAGES|(BYTES|ENTRY|GLOBALS|KERNELS|TABLE)_[0-9]+)$")
        .expect("the pattern is valid")
});

pub(super) fn items(versions: &[Version<'_>], types: &mut Types) -> Vec<TokenStream> {
    let mut all = BTreeMap::<_, BTreeMap<_, Option<Number>>>::new();
    for Constant { enumeration, name, number } in
        versions.iter().flat_map(|it| &it.declarations.constants)
    {
        // One whose value depends on the chip has none in Rust.
        let known = all.entry(enumeration).or_default().entry(name).or_insert(Some(*number));
        known.take_if(|known| known != number);
    }
    let lints =
        quote!(#[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]);
    let group = |(enumeration, members): (&Option<String>, BTreeMap<&String, Option<Number>>)| {
        let wanted = members.keys().map(|it| ident::upper(it));
        let wanted: Vec<_> =
            wanted.map(|it| if EMBEDDED.is_match(&it) { it + "_" } else { it }).collect();
        let names = Names::new(&[], "_").give_all(wanted.iter().map(String::as_str));
        let constants =
            members.into_iter().zip(names).filter_map(|((source_name, number), name)| {
                let whole = enumeration.iter().map(|it| format!("{it}::")).collect::<String>()
                    + source_name;
                let docs = docs::of_item(
                    written(versions, &whole),
                    format!("{} of the source.", docs::code(&whole)),
                );
                let (name, ty, value) =
                    (names::token(&name), scalar_type(number?.scalar), literal(number?));
                let lints = enumeration.is_none().then_some(&lints);
                Some(quote!(#docs #lints pub const #name: #ty = #value;))
            });
        let Some(enumeration) = enumeration else { return constants.collect() };
        let name = names::token(&types.names.give(&ident::camel(enumeration)));
        let ours =
            format!("The values of {}. Kernels take them as integers.", docs::code(enumeration));
        let docs = docs::of_item(written(versions, enumeration), ours);
        quote! {
            #docs
            #[derive(Clone, Copy, Debug)]
            #lints
            pub enum #name {}

            #lints
            impl #name { #(#constants)* }
        }
    };
    all.into_iter().map(group).collect()
}

pub(super) fn literal(Number { scalar, bits }: Number) -> TokenStream {
    let (ty, unused) = (scalar_type(scalar), 64 - 8 * scalar.size());
    let literal = match scalar {
        Scalar::Bool => return (bits != 0).to_token_stream(),
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => {
            Some(Literal::i64_unsuffixed((bits << unused).cast_signed() >> unused))
        }
        Scalar::F32 => Some(f32::from_bits(bits as u32))
            .filter(|it| it.is_finite())
            .map(Literal::f32_unsuffixed),
        Scalar::F64 => {
            Some(f64::from_bits(bits)).filter(|it| it.is_finite()).map(Literal::f64_unsuffixed)
        }
        _ => Some(Literal::u64_unsuffixed(bits)),
    };
    let bits = Literal::u64_unsuffixed(bits);
    literal.map_or(quote!(#ty::from_bits(#bits)), ToTokens::into_token_stream)
}
