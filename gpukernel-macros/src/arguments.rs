//! What stands between the brackets of `#[kernel(…)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, GenericArgument, Result, Token, parenthesized, token};

#[derive(Default)]
pub(crate) struct Arguments {
    block: Option<Vec<Expr>>,
    max_threads: Option<Expr>,
    dimensions: Option<Expr>,
    /// The generic arguments of each.
    pub(crate) instances: Option<Vec<Vec<GenericArgument>>>,
}

impl Arguments {
    pub(crate) fn parse(tokens: TokenStream) -> Result<Self> {
        let mut all = Self::default();
        syn::meta::parser(|meta| all.add(&meta)).parse2(tokens)?;
        Ok(all)
    }

    fn add(&mut self, meta: &ParseNestedMeta<'_>) -> Result<()> {
        let name = meta.path.to_token_stream().to_string();
        let is_repeated = match &*name {
            "block" => self.block.replace(sizes(meta.value()?.parse()?)?).is_some(),
            "max_threads" => self.max_threads.replace(meta.value()?.parse()?).is_some(),
            "dimensions" => self.dimensions.replace(meta.value()?.parse()?).is_some(),
            "instances" => {
                let list;
                parenthesized!(list in meta.input);
                let instances = list.parse_terminated(instance, Token![,])?;
                self.instances.replace(instances.into_iter().collect()).is_some()
            }
            _ => {
                return Err(
                    meta.error("expected `block`, `max_threads`, `dimensions` or `instances`")
                );
            }
        };
        if is_repeated { Err(meta.error(format!("`{name}` is given twice"))) } else { Ok(()) }
    }

    /// The block's three sizes, the most threads and the dimensions, each as an `Option<u64>`.
    pub(crate) fn bounds(&self) -> [TokenStream; 5] {
        let one = syn::parse_quote!(1);
        let size = |axis| self.block.as_ref().map(|sizes| sizes.get(axis).unwrap_or(&one));
        [size(0), size(1), size(2), self.max_threads.as_ref(), self.dimensions.as_ref()].map(
            |bound| match bound {
                Some(bound) => quote!(::core::option::Option::Some({ #bound } as u64)),
                None => quote!(::core::option::Option::None),
            },
        )
    }
}

fn sizes(block: Expr) -> Result<Vec<Expr>> {
    match block {
        Expr::Array(sizes) if !(1..=3).contains(&sizes.elems.len()) => {
            Err(syn::Error::new_spanned(sizes, "a block has one, two or three sizes"))
        }
        Expr::Array(sizes) => Ok(sizes.elems.into_iter().collect()),
        size => Ok(vec![size]),
    }
}

fn instance(input: ParseStream<'_>) -> Result<Vec<GenericArgument>> {
    if !input.peek(token::Paren) {
        return Ok(vec![input.parse()?]);
    }
    let list;
    parenthesized!(list in input);
    Ok(Punctuated::<_, Token![,]>::parse_terminated(&list)?.into_iter().collect())
}
