//! The Rust type of each element, and the structs that those need.

use gpukernel_model::{Element, Scalar, Struct, ident};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::names::{self, Names};
use super::{Import, Version, docs};

/// The structs of one module.
pub(super) struct Types<'a> {
    /// Those of all the module's types.
    pub(super) names: Names,
    pub(super) structs: Vec<(Struct, Ident)>,
    definitions: Vec<TokenStream>,
    versions: Vec<&'a Version<'a>>,
    imports: &'a [Import],
}

/// A field of a Rust struct.
struct Member {
    name: String,
    ty: TokenStream,
    offset: u64,
    is_padding: bool,
}

impl<'a> Types<'a> {
    pub(super) fn new(
        versions: impl IntoIterator<Item = &'a Version<'a>>,
        imports: &'a [Import],
    ) -> Self {
        // The bindings use the prelude's `Default` by its short name.
        let (names, versions) =
            (Names::new(&["Kernels", "Self", "Default"], ""), Vec::from_iter(versions));
        Self { names, structs: Vec::new(), definitions: Vec::new(), versions, imports }
    }

    fn written(&self, name: &str) -> Option<&'a str> {
        self.versions.iter().find_map(|it| it.declarations.docs.get(name)).map(String::as_str)
    }

    pub(super) fn definitions(self) -> Vec<TokenStream> {
        self.definitions
    }

    /// The type of `element`. A struct with no name of its own is called after `hint`.
    pub(super) fn of(&mut self, element: &Element, hint: &str) -> TokenStream {
        let array = |ty: TokenStream, length: u32| {
            let length = Literal::u32_unsuffixed(length);
            quote!([#ty; #length])
        };
        match element {
            Element::Scalar(scalar) => scalar_type(*scalar),
            Element::Vector { scalar, lanes } => array(scalar_type(*scalar), *lanes),
            Element::Array { element, length } => array(self.of(element, hint), *length),
            Element::Address => quote!(u64),
            Element::Struct(layout) => {
                let known = self.structs.iter().find(|(known, _)| known == layout);
                let name = known.map(|(_, name)| name.clone());
                let name = name.unwrap_or_else(|| self.define(layout, hint));
                quote!(#name)
            }
        }
    }

    fn define(&mut self, layout: &Struct, hint: &str) -> Ident {
        let source_name = layout.name.as_deref().unwrap_or(hint);
        let name = names::token(&self.names.give(&ident::camel(source_name)));
        self.structs.push((layout.clone(), name.clone()));

        let number = Literal::u64_unsuffixed;
        let (size, align) = (number(layout.size.into()), number(layout.align.into()));
        let (repr, members) = if is_natural(layout) {
            (quote!(align(#align)), self.members(layout, source_name, rust_align))
        } else if layout.align == 1
            && is_sequential(layout)
            && !layout.fields.iter().any(|it| has_struct(&it.element))
        {
            (quote!(packed), self.members(layout, source_name, |_| 1))
        } else {
            let ty = quote!([u8; #size]);
            (
                quote!(align(#align)),
                vec![Member { name: "bytes".into(), ty, offset: 0, is_padding: false }],
            )
        };

        if let Some(Import { name: theirs, .. }) =
            self.imports.iter().find(|it| it.layout == *layout)
        {
            let (module, theirs) = (names::token(ident::SHARED), names::token(theirs));
            self.definitions.push(quote! {
                #[allow(unused_imports, clippy::restriction)]
                pub use super::#module::#theirs as #name;
            });
            return name;
        }

        let (fields, offsets): (Vec<_>, Vec<_>) = (members.iter())
            .map(|Member { name: field, ty, offset, is_padding }| {
                let own = layout.fields.iter().find(|it| u64::from(it.offset) == *offset);
                let own = own.and_then(|it| it.name.as_ref()).filter(|_| !is_padding);
                let doc = docs::of_item(
                    own.and_then(|it| self.written(&format!("{source_name}::{it}"))),
                    match is_padding {
                        true => "Unused; `..Default::default()` fills it in.".to_owned(),
                        false => format!("At byte {offset}."),
                    },
                );
                let (field, offset) = (names::token(field), number(*offset));
                let check = quote!(assert!(::core::mem::offset_of!(#name, #field) == #offset););
                (quote!(#doc pub #field: #ty), check)
            })
            .unzip();
        let title = layout.name.as_deref().map_or("A struct".to_owned(), docs::code);
        let doc = docs::of_item(
            self.written(source_name),
            format!("{title}, laid out as the device has it."),
        );
        let plain = (self.versions.iter().all(|it| it.is_current) && is_plain(layout)).then(|| {
            quote! {
                #[allow(clippy::restriction)]
                unsafe impl ::gpukernel::Plain for #name {}
            }
        });
        self.definitions.push(quote! {
            #doc
            #[derive(Clone, Copy, Debug, PartialEq)]
            #[repr(C, #repr)]
            #[allow(clippy::style, clippy::pedantic, clippy::nursery, clippy::restriction)]
            pub struct #name { #(#fields),* }

            const _: () = {
                let layout = ::core::alloc::Layout::new::<#name>();
                assert!(layout.size() == #size && layout.align() == #align);
                #(#offsets)*
            };

            #[allow(clippy::restriction)]
            unsafe impl ::gpukernel::Element for #name {}

            #plain

            impl Default for #name {
                fn default() -> Self {
                    ::gpukernel::Element::zeroed()
                }
            }
        });
        name
    }

    /// The fields, with padding wherever Rust would leave less than the device does.
    fn members(&mut self, layout: &Struct, hint: &str, align: fn(&Element) -> u64) -> Vec<Member> {
        let wanted: Vec<_> = (layout.fields.iter().enumerate())
            .map(|(index, field)| {
                field.name.as_deref().map_or(format!("field{index}"), ident::snake)
            })
            .collect();
        let mut scope = Names::new(&[], "_");
        let names = scope.give_all(wanted.iter().map(String::as_str));
        let mut padding = |end: u64, align: u64, next: u32| {
            (end.next_multiple_of(align) < next.into()).then(|| {
                let bytes = Literal::u64_unsuffixed(u64::from(next) - end);
                Member {
                    name: scope.give("padding"),
                    ty: quote!([u8; #bytes]),
                    offset: end,
                    is_padding: true,
                }
            })
        };

        let (mut members, mut end) = (Vec::new(), 0);
        for (field, name) in layout.fields.iter().zip(names) {
            members.extend(padding(end, align(&field.element), field.offset));
            let (ty, offset) =
                (self.of(&field.element, &format!("{hint} {name}")), field.offset.into());
            members.push(Member { name, ty, offset, is_padding: false });
            end = offset + field.element.size();
        }
        members.extend(padding(end, layout.align.into(), layout.size));
        members
    }
}

pub(super) fn scalar_type(scalar: Scalar) -> TokenStream {
    let name = format_ident!("{}", docs::scalar_name(scalar));
    if matches!(scalar, Scalar::F16 | Scalar::Bf16) {
        quote!(::gpukernel::#name)
    } else {
        quote!(#name)
    }
}

/// A vector is an array in Rust, and so has only the alignment of one lane.
fn rust_align(element: &Element) -> u64 {
    match element {
        Element::Vector { scalar, .. } => scalar.size().into(),
        Element::Array { element, .. } => rust_align(element),
        _ => element.align(),
    }
}

/// Whether it has neither padding nor a `bool`.
fn is_plain(layout: &Struct) -> bool {
    fn holds(element: &Element) -> bool {
        match element {
            Element::Array { element, .. } => holds(element),
            Element::Struct(layout) => is_plain(layout),
            _ => *element != Element::Scalar(Scalar::Bool),
        }
    }
    layout.fields.iter().all(|it| holds(&it.element))
        && layout.fields.iter().map(|it| it.element.size()).sum::<u64>() == u64::from(layout.size)
}

fn has_struct(element: &Element) -> bool {
    match element {
        Element::Array { element, .. } => has_struct(element),
        _ => matches!(element, Element::Struct(_)),
    }
}

/// Whether the fields follow each other inside the struct.
fn is_sequential(layout: &Struct) -> bool {
    let starts = layout.fields.iter().map(|field| field.offset).skip(1).chain([layout.size]);
    let ends =
        layout.fields.iter().map(|field| field.element.size().saturating_add(field.offset.into()));
    ends.zip(starts).all(|(end, next)| end <= next.into())
}

/// Whether `repr(C)` and padding can put each field in its place.
fn is_natural(layout: &Struct) -> bool {
    is_sequential(layout)
        && layout.fields.iter().all(|field| {
            let align = rust_align(&field.element);
            align <= layout.align.into() && u64::from(field.offset).is_multiple_of(align)
        })
}
