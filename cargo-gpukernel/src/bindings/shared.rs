//! The structs that several modules take from one file. Each is one Rust type, in a module of its own.

use std::collections::{BTreeMap, BTreeSet};

use gpukernel_build::shared::paths;
use gpukernel_compiler::declarations::TemplateArgument;
use gpukernel_model::{Element, ParamType, Struct};
use quote::quote;
use serde::Serialize;

use super::types::Types;
use super::{Version, formatted};

/// A struct that a module takes from the shared ones.
#[derive(Serialize)]
pub(crate) struct Import {
    pub(super) layout: Struct,
    /// Its name there.
    pub(super) name: String,
}

pub(crate) struct Shared {
    text: Option<String>,
    imports: BTreeMap<String, Vec<Import>>,
}

impl Shared {
    pub(crate) fn among(modules: &BTreeMap<&str, Vec<Version<'_>>>) -> Self {
        // By file and name, each layout with the modules that have it.
        let mut users = BTreeMap::<_, Vec<(&Struct, BTreeSet<&str>)>>::new();
        for (&module, versions) in modules {
            for (version, layout) in
                versions.iter().flat_map(|it| structs(it).map(move |layout| (it, layout)))
            {
                let Some(file) =
                    layout.name.as_ref().and_then(|it| version.declarations.files.get(it))
                else {
                    continue;
                };
                let layouts =
                    users.entry((paths::normalized(file.as_ref()), &layout.name)).or_default();
                match layouts.iter_mut().find(|it| it.0 == layout) {
                    Some((_, modules)) => _ = modules.insert(module),
                    None => layouts.push((layout, [module].into())),
                }
            }
        }

        let mut types = Types::new(
            modules.values().flatten().filter(|it| !it.declarations.files.is_empty()),
            &[],
        );
        let mut imports = BTreeMap::<_, Vec<_>>::new();
        for (layout, modules) in users.into_values().flatten().filter(|it| it.1.len() > 1) {
            let whole = Element::Struct(layout.clone());
            types.of(&whole, "");
            for (layout, name) in types.structs.iter().filter(|it| within(&whole).contains(&&it.0))
            {
                for &module in &modules {
                    let import = Import { layout: layout.clone(), name: name.to_string() };
                    imports.entry(module.to_owned()).or_default().push(import);
                }
            }
        }
        let definitions = types.definitions();
        let text = (!definitions.is_empty()).then(|| formatted(quote!(#(#definitions)*)));
        Self { text, imports }
    }

    /// Their definitions, if there are any.
    pub(crate) fn text(&self) -> Option<String> {
        self.text.clone()
    }

    pub(crate) fn of(&self, module: &str) -> &[Import] {
        self.imports.get(module).map_or(&[], Vec::as_slice)
    }
}

/// Every struct that the bindings may name.
fn structs<'a>(version: &'a Version<'_>) -> impl Iterator<Item = &'a Struct> {
    let params = version.kernels.iter().flat_map(|it| &it.params).filter_map(|it| match &it.ty {
        ParamType::Value(element) => Some(element),
        ParamType::Pointer { element, .. } => element.as_ref(),
        ParamType::Memref(_) | ParamType::Unmapped(_) => None,
    });
    let arguments = version.declarations.instances.values().flat_map(|it| &it.arguments);
    let arguments = arguments.filter_map(|it| match &it.1 {
        TemplateArgument::Type(element) => Some(element),
        TemplateArgument::Number(_) => None,
    });
    params.chain(arguments).chain(version.globals.iter().map(|it| &it.element)).flat_map(within)
}

/// The structs that an element is, or has.
fn within(element: &Element) -> Vec<&Struct> {
    match element {
        Element::Array { element, .. } => within(element),
        Element::Struct(layout) => {
            layout.fields.iter().flat_map(|it| within(&it.element)).chain([layout]).collect()
        }
        Element::Scalar(_) | Element::Vector { .. } | Element::Address => Vec::new(),
    }
}
