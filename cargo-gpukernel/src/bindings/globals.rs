//! The method that leads to a module's variables.

use std::collections::BTreeMap;

use gpukernel_model::{ARRIVALS, Global, ident};
use proc_macro2::TokenStream;
use quote::quote;

use super::names::{self, Names};
use super::types::Types;
use super::{SHADOWED_METHODS, Version, docs, written};

/// The method `globals`, and the type that it gives. `None` if the module has no variable.
pub(super) fn accessor(
    versions: &[Version<'_>],
    scope: &mut Names,
    types: &mut Types,
) -> Option<[TokenStream; 2]> {
    let mut all = BTreeMap::<_, Vec<&Global>>::new();
    let is_unlisted = |name: &String| {
        name == ARRIVALS || versions.iter().any(|it| it.declarations.unlisted.contains(name))
    };
    for global in versions.iter().flat_map(|it| it.globals).filter(|it| !is_unlisted(&it.name)) {
        all.entry(&global.name).or_default().push(global);
    }
    // No one Rust type would be right for the others.
    all.retain(|_, each| each.iter().all(|it| it.element == each[0].element));
    all.first_key_value()?;

    let wanted: Vec<_> = all.keys().map(|it| ident::snake(it)).collect();
    let methods = Names::new(SHADOWED_METHODS, "_").give_all(wanted.iter().map(String::as_str));
    let methods = all.into_iter().zip(methods).map(|((name, each), method)| {
        let (ty, method) = (types.of(&each[0].element, name), names::token(&method));
        let length = match each[0].len {
            len if len > 1 && each.iter().all(|it| it.len == len) => format!(", of {len} elements"),
            _ => String::new(),
        };
        let docs = docs::of_item(
            written(versions, name),
            format!("The variable {}{length}.", docs::code(name)),
        );
        quote! {
            #docs
            pub fn #method(self) -> ::gpukernel::Global<'a, #ty> {
                unsafe { self.0.__global(#name) }
            }
        }
    });
    let methods: Vec<_> = methods.collect();
    let (method, ty) =
        (names::token(&scope.give("globals")), names::token(&types.names.give("Globals")));
    let method = quote! {
        #[doc = " The module's variables, of which each `load` has its own."]
        pub fn #method(&self) -> #ty<'_> {
            #ty(&self.0)
        }
    };
    let item = quote! {
        #[doc = " The variables of a loaded module."]
        #[derive(Clone, Copy, Debug)]
        pub struct #ty<'a>(&'a ::gpukernel::LoadedModule);

        #[allow(clippy::style, clippy::complexity, clippy::pedantic, clippy::nursery, clippy::restriction)]
        impl<'a> #ty<'a> {
            #(#methods)*
        }
    };
    Some([method, item])
}
