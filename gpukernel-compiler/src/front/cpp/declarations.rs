//! What a C++ source declares besides its kernels' parameters: variables, constants, templates,
//! and the comments on them all.

use std::collections::HashMap;
use std::fs;

use gpukernel_model::{Element, Scalar};
use inkwell::llvm_sys::LLVMLinkage::LLVMInternalLinkage;

use super::types;
use crate::declarations::{Constant, Declarations, Instance, Number, TemplateArgument};
use crate::front::{Request, comments};
use crate::llvm::{Declaration, Item, SourceArgument, SourceType, Unit};
use crate::program::{DeclaredGlobal, Signature};
use crate::source;

/// Comes while `unit` has its debug information.
pub(super) fn of(
    unit: &Unit<'_>,
    request: &Request<'_>,
    kernels: &[Signature],
) -> (Declarations, Vec<DeclaredGlobal>) {
    let mut items = unit.items();
    // An enumeration that only a `typedef` names comes twice.
    items.sort_by_key(|it| (it.file.clone(), it.line, it.name.is_empty()));
    items.dedup_by(|it, named| {
        let first = |it: &Item| it.parts.first().map(|part| part.name.clone());
        it.name.is_empty() && it.line == named.line && first(it) == first(named)
    });
    let places = kernels.iter().filter_map(|it| it.location.as_ref()?.file.as_ref());
    let files = items.iter().map(|it| &it.file).chain(places).chain([&request.source.name]);
    let mut texts = HashMap::new();
    files.for_each(|file| _ = texts.entry(file).or_insert_with(|| text(request, file)));
    let lines: HashMap<_, Vec<_>> =
        texts.iter().map(|(&file, it)| (file, it.lines().collect())).collect();

    let (mut all, mut globals) = (Declarations::default(), Vec::new());
    for item in &items {
        let (lines, name) = (&lines[&item.file], &item.name);
        all.docs.extend(comments::of(lines, item.line).map(|it| (name.clone(), it)));
        match item.variable.as_ref().zip(item.ty.as_ref()) {
            None => add_type(&mut all, item, lines),
            Some((_, ty)) if types::is_const(ty) => {
                all.constants.extend(constant(None, name, item))
            }
            Some((variable, ty)) => {
                globals.extend(types::of_variable(ty).map(|element| DeclaredGlobal {
                    name: name.clone(),
                    variable: variable.clone(),
                    element: Some(element),
                }))
            }
        }
    }
    // Host code may copy to any variable, also to an instance of a template or one that Rust has no type for.
    for variable in unit
        .variables()
        .into_iter()
        .filter(|_| request.job.target.options().host_code == Some(true))
    {
        let is_new = variable.linkage() != LLVMInternalLinkage
            && globals.iter().all(|it| it.variable != variable.name());
        if let Some(plain) = DeclaredGlobal::plain(variable).filter(|_| is_new) {
            all.unlisted.push(plain.name.clone());
            globals.push(DeclaredGlobal { element: Some(Element::Scalar(Scalar::U8)), ..plain });
        }
    }
    all.unlisted.extend(kernels.iter().filter(|it| it.is_vendors).map(|it| it.name.clone()));
    for Signature { function, location, .. } in kernels {
        let docs = location.as_ref().and_then(|it| {
            comments::of(&lines[it.file.as_ref().unwrap_or(&request.source.name)], it.line)
        });
        all.docs.extend(docs.map(|it| (function.clone(), it)));
        let instance = unit.function(function).and_then(|it| instance(&it.declaration()?));
        all.instances.extend(instance.map(|it| (function.clone(), it)));
    }
    (all, globals)
}

/// What clang has read of `file`. A job's result is stored only if its headers have not changed.
fn text(Request { source, job, .. }: &Request<'_>, file: &str) -> String {
    let bytes = match source::location(&source.name, file, 0, 0).file {
        None => source.bytes.clone(),
        Some(header) => fs::read(job.root.join(header)).unwrap_or_default(),
    };
    String::from_utf8_lossy(&source::normalize(&bytes)).into_owned()
}

fn add_type(all: &mut Declarations, item: &Item, lines: &[&str]) {
    let name = &item.name;
    if !item.is_enumeration {
        all.files.insert(name.clone(), item.file.clone());
    }
    for part in &item.parts {
        let prefix = if name.is_empty() { item.prefix.clone() } else { format!("{name}::") };
        let whole = prefix + &part.name;
        // Debug information has no line for an enumerator.
        let starts_with_it = |line: &&str| {
            line.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next()
                == Some(&part.name)
        };
        let below = || lines.get(item.line as usize..)?.iter().position(starts_with_it);
        let line = if item.is_enumeration {
            below().map(|it| item.line + it as u32 + 1)
        } else {
            Some(part.line)
        };
        let docs = line.filter(|&it| it > item.line).and_then(|it| comments::of(lines, it));
        all.docs.extend(docs.map(|it| (whole.clone(), it)));
        // Each instance of a template has its own.
        if !whole.contains('<') {
            all.constants.extend(match item.is_enumeration && !name.is_empty() {
                true => constant(Some(name), &part.name, part),
                false => constant(None, &whole, part),
            });
        }
    }
}

fn constant(enumeration: Option<&String>, name: &str, item: &Item) -> Option<Constant> {
    let number = number(item.ty.as_ref()?, item.bits?)?;
    Some(Constant { enumeration: enumeration.cloned(), name: name.to_owned(), number })
}

fn number(ty: &SourceType, bits: u64) -> Option<Number> {
    match types::element(ty)? {
        Element::Scalar(Scalar::F16 | Scalar::Bf16) => None,
        Element::Scalar(scalar) => {
            Some(Number { scalar, bits: bits & u64::MAX >> (64 - 8 * scalar.size()) })
        }
        _ => None,
    }
}

/// `None` also if Rust has nothing for one of the template's arguments.
fn instance(Declaration { name, template_arguments, .. }: &Declaration) -> Option<Instance> {
    let argument = |SourceArgument { name, is_type, ty, bits }: &SourceArgument| {
        let argument = match is_type {
            true => TemplateArgument::Type(types::element(ty)?),
            false => TemplateArgument::Number(number(ty, (*bits)?)?),
        };
        let is_float = matches!(
            argument,
            TemplateArgument::Number(Number { scalar: Scalar::F32 | Scalar::F64, .. })
        );
        (!is_float).then(|| (name.clone(), argument))
    };
    let arguments = template_arguments.iter().map(argument).collect::<Option<Vec<_>>>()?;
    let (template, _) = name.split_once('<').filter(|_| !arguments.is_empty())?;
    Some(Instance { template: template.to_owned(), arguments })
}
