//! One Rust signature for a kernel, from what each image says of it.

use std::collections::BTreeMap;

use gpukernel_model::{Access, Chip, Diagnostic, Element, Kernel, Param, ParamType, Scalar};

use super::Version;
use super::docs::{code, list};

pub(super) struct Signature<'a> {
    pub(super) name: &'a str,
    /// The kernel as each chip that has it does.
    pub(super) versions: Vec<(Chip, &'a Kernel)>,
    /// The source's own doc comment.
    pub(super) written: Option<&'a str>,
    /// Whether some chips of the module lack it.
    pub(super) is_partial: bool,
    /// `None` if no one list of Rust types suits every version.
    pub(super) params: Option<Vec<Parameter<'a>>>,
}

pub(super) struct Parameter<'a> {
    pub(super) name: Option<&'a str>,
    pub(super) passing: Passing<'a>,
}

/// What Rust's types can say of a parameter. The rest is checked at the launch.
#[derive(PartialEq)]
pub(super) enum Passing<'a> {
    Value(&'a Element),
    /// `rank` is set where the caller must give a shape.
    Memory {
        element: Option<&'a Element>,
        writable: bool,
        rank: Option<usize>,
    },
    Bytes,
}

impl<'a> Passing<'a> {
    pub(super) fn element(&self) -> Option<&'a Element> {
        match *self {
            Self::Value(element) => Some(element),
            Self::Memory { element, .. } => element,
            Self::Bytes => None,
        }
    }
}

/// The kernels of a module, in the order that they first appear.
pub(super) fn of<'a>(module: &'a [Version<'a>]) -> Vec<Signature<'a>> {
    let mut chips: Vec<_> = module.iter().map(|it| (it.chip, &*it.kernels)).collect();
    chips.dedup_by_key(|&mut (chip, _)| chip);
    let (mut kernels, mut places) = (Vec::<Vec<_>>::new(), BTreeMap::new());
    for &(chip, of_chip) in &chips {
        for kernel in of_chip {
            let place = *places.entry(&kernel.name).or_insert(kernels.len());
            kernels.resize_with(kernels.len().max(place + 1), Vec::new);
            kernels[place].push((chip, kernel));
        }
    }
    let signature = |versions: Vec<(Chip, &'a Kernel)>| Signature {
        name: &versions[0].1.name,
        written: [&versions[0].1.symbol, &versions[0].1.name]
            .into_iter()
            .find_map(|it| super::written(module, it)),
        is_partial: versions.len() < chips.len(),
        params: versions.iter().map(|(_, kernel)| Some(parameters(kernel))).reduce(merge).flatten(),
        versions,
    };
    kernels.into_iter().map(signature).collect()
}

fn parameters(kernel: &Kernel) -> Vec<Parameter<'_>> {
    let parameter = |param| Parameter { passing: passing(param), name: param.name.as_deref() };
    kernel.params.iter().map(parameter).collect()
}

fn passing(param: &Param) -> Passing<'_> {
    match &param.ty {
        // An index is a `usize` of either width.
        ParamType::Value(Element::Scalar(Scalar::Index32)) => {
            Passing::Value(&Element::Scalar(Scalar::Index64))
        }
        ParamType::Value(element) => Passing::Value(element),
        ParamType::Pointer { element, pointee } => Passing::Memory {
            element: element.as_ref(),
            writable: pointee.access != Access::Read,
            rank: None,
        },
        ParamType::Memref(memref) => Passing::Memory {
            element: Some(&memref.element),
            writable: memref.pointee.access != Access::Read,
            rank: Some(memref.shape.len()).filter(|&rank| rank > 1 && memref.shape.contains(&None)),
        },
        ParamType::Unmapped(_) => Passing::Bytes,
    }
}

type Parameters<'a> = Option<Vec<Parameter<'a>>>;

/// The parameters that suit both: a buffer is writable, or shaped, if either needs that.
fn merge<'a>(one: Parameters<'a>, other: Parameters<'a>) -> Parameters<'a> {
    let (one, other) = one.zip(other).filter(|(one, other)| one.len() == other.len())?;
    let merge_pair = |(one, other): (Parameter<'a>, Parameter<'a>)| {
        let passing = match (one.passing, other.passing) {
            (
                Passing::Memory { element, writable, rank },
                Passing::Memory { element: theirs, writable: written, rank: shaped },
            ) if element == theirs && rank.zip(shaped).is_none_or(|(one, other)| one == other) => {
                Passing::Memory { element, writable: writable || written, rank: rank.or(shaped) }
            }
            (one, other) if one == other => one,
            _ => return None,
        };
        Some(Parameter { name: one.name.or(other.name), passing })
    };
    one.into_iter().zip(other).map(merge_pair).collect()
}

impl Signature<'_> {
    /// Says where the method is less typed than the others.
    pub(super) fn warnings(&self) -> Vec<Diagnostic> {
        let name = code(self.name);
        if self.params.is_none() {
            let chips = list(self.versions.iter().map(|(chip, _)| chip.to_string()));
            return vec![
                Diagnostic::warning(format!(
                    "the parameters of kernel {name} differ between {chips}"
                ))
                .note("its method is a raw launch, whose arguments are checked at run time")
                .help("give it the same parameter types on every chip"),
            ];
        }
        let unmapped = |param: &Param| {
            let ParamType::Unmapped(spelling) = &param.ty else { return None };
            let ty = code(spelling);
            let message =
                format!("kernel {name} takes the type {ty}, which cannot be mapped to Rust");
            let note =
                "its method takes that argument raw, as bytes of which only the number is checked";
            Some(Diagnostic::warning(message).note(note))
        };
        self.versions[0].1.params.iter().filter_map(unmapped).collect()
    }
}
