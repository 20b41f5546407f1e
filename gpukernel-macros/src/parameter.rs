//! How each parameter of a kernel is passed, as far as the name of its type says.

use quote::{ToTokens, format_ident};
use syn::ext::IdentExt;
use syn::{Error, FnArg, GenericArgument, Pat, PathArguments, Result, Type, parse_quote};

pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) passing: Passing,
    /// The type of the value, or of the memory's elements.
    pub(crate) ty: Type,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Passing {
    Value,
    Pointer {
        writes: bool,
    },
    Memory {
        writes: bool,
        rank: usize,
    },
    /// Not at all: it is the block's.
    Shared {
        is_dynamic: bool,
    },
}

impl Parameter {
    pub(crate) fn of(index: usize, input: &FnArg, is_safe: bool) -> Result<Self> {
        let FnArg::Typed(input) = input else {
            return Err(Error::new_spanned(input, "a kernel cannot be a method"));
        };
        if let Some(condition) = input.attrs.iter().find(|it| it.path().is_ident("cfg")) {
            return Err(Error::new_spanned(condition, "a kernel's parameter cannot have a `cfg`"));
        }
        let (passing, ty) = classify(&input.ty)?;
        if is_safe && matches!(passing, Passing::Pointer { .. }) {
            return Err(Error::new_spanned(
                &input.ty,
                "a kernel that takes a pointer must be an `unsafe fn`; a safe one takes `&[T]` or `Split<T>`",
            ));
        }
        let name = match &*input.pat {
            Pat::Ident(pattern) => pattern.ident.unraw().to_string(),
            _ => format!("arg{index}"),
        };
        Ok(Self { name, passing, ty })
    }

    pub(crate) fn is_passed(&self) -> bool {
        !matches!(self.passing, Passing::Shared { .. })
    }
}

fn classify(ty: &Type) -> Result<(Passing, Type)> {
    let refuse = |reason| Err(Error::new_spanned(ty, reason));
    let memory = |writes, rank| Passing::Memory { writes, rank };
    match plain(ty) {
        Type::Ptr(pointer) => {
            Ok((Passing::Pointer { writes: pointer.mutability.is_some() }, (*pointer.elem).clone()))
        }
        Type::Reference(reference) => match plain(&reference.elem) {
            _ if reference.mutability.is_some() => refuse(
                "every thread would get this `&mut`; take a `Split<T>`, which divides the memory among them",
            ),
            Type::Slice(slice) => Ok(match atomic_value(&slice.elem) {
                Some(value) => (memory(true, 1), value),
                None => (memory(false, 1), (*slice.elem).clone()),
            }),
            _ => refuse("a kernel takes a value or a slice `&[T]`, and no other reference"),
        },
        Type::ImplTrait(_) => refuse("give this type a name, and list its `instances`"),
        _ => {
            let Some((name, Some(element))) = name_and_argument(ty) else {
                return Ok((Passing::Value, ty.clone()));
            };
            let passing = match &*name {
                "Split" | "Chunks" | "PerBlock" => memory(true, 1),
                "Rows" | "BlockRows" | "Tiles" => memory(true, 2),
                "Matrix" => memory(false, 2),
                "Shared" | "SharedTile" => Passing::Shared { is_dynamic: false },
                "DynamicShared" => Passing::Shared { is_dynamic: true },
                _ => return Ok((Passing::Value, ty.clone())),
            };
            Ok((passing, element.clone()))
        }
    }
}

/// What the host has in the place of an atomic.
fn atomic_value(ty: &Type) -> Option<Type> {
    let (name, argument) = name_and_argument(ty)?;
    match name.strip_prefix("Atomic")? {
        "" => argument.cloned(),
        number @ ("U32" | "I32" | "U64" | "I64" | "Usize") => {
            let number = format_ident!("{}", number.to_lowercase());
            Some(parse_quote!(::core::primitive::#number))
        }
        _ => None,
    }
}

/// The last word of a type's path, and the first type among its generic arguments.
fn name_and_argument(ty: &Type) -> Option<(String, Option<&Type>)> {
    let Type::Path(path) = plain(ty) else { return None };
    let last = path.path.segments.last()?;
    let argument = match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().find_map(|it| match it {
            GenericArgument::Type(ty) => Some(ty),
            _ => None,
        }),
        _ => None,
    };
    Some((last.ident.to_string(), argument))
}

/// A type without the brackets, seen or unseen, around it.
fn plain(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => plain(&inner.elem),
        Type::Paren(inner) => plain(&inner.elem),
        _ => ty,
    }
}

/// The spelling of a type that is one of `generics` or an array of one, and so means the same in
/// the bindings. A call can infer its generic arguments from such a type.
pub(crate) fn portable(ty: &Type, generics: &[String]) -> Option<String> {
    let spelled = |tokens: &dyn ToTokens| tokens.to_token_stream().to_string();
    match plain(ty) {
        Type::Array(array) => {
            let length = spelled(&array.len);
            let is_known = generics.contains(&length) || length.parse::<usize>().is_ok();
            Some(format!("[{}; {length}]", portable(&array.elem, generics).filter(|_| is_known)?))
        }
        other => Some(spelled(other)).filter(|name| generics.contains(name)),
    }
}
