//! What each Rust type is to a launch, and what the host must check of its own idea of the type.

use gpukernel_model::{Element, Field, Scalar, Struct};
use serde::{Deserialize, Serialize};

use crate::llvm::SourceType;

const HALVES: [(&str, &str, Scalar); 2] = [
    ("half::binary16::f16", "::gpukernel::f16", Scalar::F16),
    ("half::bfloat::bf16", "::gpukernel::bf16", Scalar::Bf16),
];

/// A type as the kernel was compiled with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TypeLayout {
    /// What to call it, without paths.
    pub name: String,
    /// How any crate writes it, if it is a number or an array of them.
    pub builtin: Option<String>,
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u64,
    /// The public fields, if it is a struct of the kernels' own crates. Another crate's may be
    /// others on the host, as those of a vector that has SIMD there.
    pub fields: Vec<FieldLayout>,
}

/// A field of a [`TypeLayout`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldLayout {
    /// Its name or number.
    pub name: String,
    /// Where it starts, in bytes.
    pub offset: u64,
    /// Its type.
    pub ty: TypeLayout,
}

/// Whether some part of a type is a reference or a pointer.
pub(super) fn has_address(ty: &SourceType) -> bool {
    match ty {
        SourceType::Pointer { .. } => true,
        SourceType::Array { element, .. } => has_address(element),
        SourceType::Record { members, .. } => members.iter().any(|it| has_address(&it.ty)),
        _ => false,
    }
}

/// `None` for a type of over 4 GiB.
pub(super) fn element(ty: &SourceType) -> Option<Element> {
    match ty {
        SourceType::Number { name, encoding, bytes } => match encoding.scalar(name, *bytes) {
            Some(Scalar::U64) if name == "usize" => Some(Element::Scalar(Scalar::Index64)),
            Some(scalar) => Some(Element::Scalar(scalar)),
            None => opaque(name, *bytes, *bytes),
        },
        SourceType::Alias { base, .. } | SourceType::Qualified { base, .. } => element(base),
        SourceType::Pointer { .. } => Some(Element::Address),
        SourceType::Array { element: item, length, .. } => Some(Element::Array {
            element: element(item)?.into(),
            length: (*length).try_into().ok()?,
        }),
        SourceType::Record { name, .. } if let Some(&(.., scalar)) = half(name) => {
            Some(Element::Scalar(scalar))
        }
        SourceType::Record { name, bytes, align, is_union: true, .. } => {
            opaque(name, *bytes, (*align).into())
        }
        SourceType::Record { name, bytes, align, members, .. } => {
            let fields = members.iter().map(|member| {
                let (name, offset) = (Some(member.name.clone()), member.offset.try_into().ok()?);
                Some(Field { name, offset, element: element(&member.ty)? })
            });
            let mut fields: Vec<_> = fields.collect::<Option<_>>()?;
            fields.sort_by_key(|field| field.offset);
            let (name, size) = (Some(without_paths(name)), (*bytes).try_into().ok()?);
            Some(Element::Struct(Struct { name, size, align: (*align).max(1), fields }))
        }
        SourceType::Other { name } => opaque(name, 0, 1),
    }
}

fn half(name: &str) -> Option<&'static (&'static str, &'static str, Scalar)> {
    HALVES.iter().find(|known| known.0 == name)
}

/// What is only its bytes.
fn opaque(name: &str, size: u64, align: u64) -> Option<Element> {
    let (size, align) = (size.try_into().ok()?, align.max(1).try_into().ok()?);
    let element = Element::Array { element: Element::Scalar(Scalar::U8).into(), length: size };
    let fields = vec![Field { name: None, offset: 0, element }];
    Some(Element::Struct(Struct { name: Some(without_paths(name)), size, align, fields }))
}

/// `own_crates` are those whose structs have the same fields on the host.
pub(super) fn layout(ty: &SourceType, own_crates: &[&str]) -> Option<TypeLayout> {
    let (name, builtin) = names(ty);
    let fields = match ty {
        SourceType::Record { name, members, is_union: false, .. }
            if name.split("::").next().is_some_and(|it| own_crates.contains(&it)) =>
        {
            let public = members.iter().filter(|member| member.is_public);
            let fields = public.map(|member| {
                let number = member.name.strip_prefix("__").filter(|it| it.parse::<u32>().is_ok());
                let name = number.unwrap_or(&member.name).to_owned();
                Some(FieldLayout {
                    name,
                    offset: member.offset,
                    ty: layout(&member.ty, own_crates)?,
                })
            });
            fields.collect::<Option<_>>()?
        }
        _ => Vec::new(),
    };
    let element = element(ty)?;
    Some(TypeLayout { name, builtin, size: element.size(), align: element.align(), fields })
}

/// A type's [`TypeLayout::name`] and [`TypeLayout::builtin`].
pub(super) fn names(ty: &SourceType) -> (String, Option<String>) {
    match ty {
        SourceType::Number { name, .. } => {
            (name.clone(), Some(name.clone()).filter(|it| it != "!"))
        }
        SourceType::Array { element, length, .. } => {
            let (name, builtin) = names(element);
            (format!("[{name}; {length}]"), builtin.map(|it| format!("[{it}; {length}]")))
        }
        SourceType::Alias { name, .. }
        | SourceType::Record { name, .. }
        | SourceType::Other { name } => {
            (without_paths(name), half(name).map(|known| known.1.to_owned()))
        }
        SourceType::Pointer { .. } | SourceType::Qualified { .. } => ("*const _".to_owned(), None),
    }
}

/// `Pair<Vec3>` for `shapes::Pair<glam::Vec3>`.
fn without_paths(name: &str) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (paths, last) = name.rsplit_once("::").unwrap_or(("", name));
    paths.split("::").map(|part| part.trim_end_matches(is_in_word)).chain([last]).collect()
}
