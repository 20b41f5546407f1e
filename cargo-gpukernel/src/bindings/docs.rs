//! The documentation of a kernel's method.

use gpukernel_model::{Access, Element, Kernel, Layout, Param, ParamType, Pointee, Scalar};
use proc_macro2::TokenStream;
use quote::quote;

use super::signature::{Passing, Signature};

/// Any text as a span of code on one line, so that a name cannot become markup or a doc test.
pub(super) fn code(text: &str) -> String {
    format!("`{}`", text.escape_debug().to_string().replace('`', "'"))
}

pub(super) fn list(items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<_> = items.collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

pub(super) fn scalar_name(scalar: Scalar) -> String {
    match scalar {
        Scalar::Index32 => "u32".into(),
        Scalar::Index64 => "usize".into(),
        _ => format!("{scalar:?}").to_lowercase(),
    }
}

/// The doc comment of a method whose parameters are called `names`.
pub(super) fn of_kernel(signature: &Signature, names: &[String]) -> TokenStream {
    let written = signature.written.map(without_tests).unwrap_or_default();
    let mut paragraphs = vec![written, format!("Launches {}.", code(signature.name))];
    if signature.is_partial {
        let chips = list(signature.versions.iter().map(|(chip, _)| format!("`{chip}`")));
        paragraphs.push(format!("Only the images for {chips} have it."));
    }
    paragraphs.extend(per_chip(signature, bounds));
    if signature.params.is_some() {
        let described = names.iter().enumerate().filter_map(|(index, name)| {
            let of_chips = per_chip(signature, |kernel| parameter(&kernel.params[index]));
            (!of_chips.is_empty()).then(|| format!("- `{name}`: {}", of_chips.join(" ")))
        });
        paragraphs.push(described.collect::<Vec<_>>().join("\n"));
    } else {
        paragraphs.push("Its parameters differ by chip, so they are checked at the launch.".into());
    }
    paragraphs.extend(["# Safety".into(), safety(signature, names)]);
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    let (docs, lints) =
        (attributes(&paragraphs), signature.written.map(|_| quote!(#[allow(rustdoc::all)])));
    quote!(#docs #lints)
}

/// The doc comment of anything else: what the source says of it, and then `ours`.
pub(super) fn of_item(written: Option<&str>, ours: String) -> TokenStream {
    let docs = attributes(&Vec::from_iter(written.map(without_tests).into_iter().chain([ours])));
    let lints = written.map(|_| quote!(#[allow(rustdoc::all)]));
    quote!(#docs #lints)
}

/// The doc comment of a kernel in Rust, whose own is `written`. `instances` are its forms.
pub(super) fn of_rust(written: &str, instances: &[&Signature], is_safe: bool) -> TokenStream {
    let mut paragraphs = vec![without_tests(written)];
    let names = list(instances.iter().map(|it| code(it.name)));
    paragraphs.extend((!names.is_empty()).then(|| format!("Launches {names}.")));
    let needs: Vec<_> = instances.iter().map(|it| per_chip(it, bounds)).collect();
    paragraphs.extend(
        needs
            .first()
            .filter(|&first| needs.iter().all(|it| it == first))
            .cloned()
            .unwrap_or_default(),
    );
    if !is_safe && !written.contains("# Safety") {
        paragraphs.push(
            "# Safety\n\nThe kernel is an `unsafe fn`: the caller vouches for what it does.".into(),
        );
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    attributes(&paragraphs)
}

/// A doc comment whose examples are no tests: those belong to the function that it was written for.
fn without_tests(written: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let common = written.lines().filter(|it| !it.trim().is_empty()).map(indent).min().unwrap_or(0);
    let mut fence = None;
    let lines = written.lines().map(|line| {
        let line = line.get(common..).unwrap_or_default();
        let (text, mark) =
            (line.trim_start(), line.trim_start().trim_end_matches(|c| c != '`' && c != '~'));
        match fence {
            Some(open) if text.starts_with(open) => fence = None,
            None if text.starts_with("```") || text.starts_with("~~~") => {
                fence = Some(mark);
                return format!("{}{mark}text", &line[..line.len() - text.len()]);
            }
            // Four spaces would start an example too.
            None if indent(line) > 3 => return format!("   {text}"),
            _ => {}
        }
        line.to_owned()
    });
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

fn attributes(paragraphs: &[String]) -> TokenStream {
    // rustc refuses a comment with a bare carriage return, or with a mark that turns text around.
    let is_refused = |c| matches!(c, '\r' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let text = paragraphs.join("\n\n").replace(is_refused, " ");
    let lines = text.lines().map(|line| format!(" {line}").trim_end().to_owned());
    quote!(#(#[doc = #lines])*)
}

/// What `describe` says of the kernel: once if all chips agree, else for each group of them.
fn per_chip(signature: &Signature, describe: impl Fn(&Kernel) -> String) -> Vec<String> {
    let mut groups = Vec::<(String, Vec<String>)>::new();
    for (chip, kernel) in &signature.versions {
        let (text, chip) = (describe(kernel), format!("`{chip}`"));
        match groups.iter_mut().find(|(known, _)| *known == text) {
            Some((_, chips)) => chips.push(chip),
            None => groups.push((text, vec![chip])),
        }
    }
    let all_agree = groups.len() == 1;
    let sentence = |(text, chips): (String, Vec<String>)| match all_agree {
        true => format!("{text}."),
        false => format!("{text} (on {}).", list(chips.into_iter())),
    };
    groups.into_iter().filter(|(text, _)| !text.is_empty()).map(sentence).collect()
}

fn bounds(kernel: &Kernel) -> String {
    let bounds = &kernel.bounds;
    let unless_fixed = |limit: Option<u32>| limit.filter(|_| bounds.block.is_none());
    // Every device has this limit anyway.
    let max_threads = unless_fixed(bounds.max_threads).filter(|&most| most < 1024);
    let min_threads = unless_fixed(bounds.min_threads).filter(|&least| least > 1);
    let needs = [
        bounds.is_cooperative.then(|| "a cooperative launch".into()),
        bounds.block.map(|size| format!("blocks of `{size:?}`")),
        bounds.max_block.map(|size| format!("blocks up to `{size:?}`")),
        min_threads.map(|least| format!("at least {least} threads in a block")),
        max_threads.map(|most| format!("at most {most} threads in a block")),
        bounds.grid.map(|size| format!("a grid of `{size:?}`")),
        bounds.max_grid.map(|size| format!("a grid up to `{size:?}`")),
        bounds.blocks_are_clusters.then(|| "a grid that counts clusters".into()),
        bounds.cluster.map(|size| format!("clusters of `{size:?}`")),
        bounds.max_cluster_blocks.map(|most| format!("at most {most} blocks in a cluster")),
        bounds
            .min_dynamic_shared_bytes
            .map(|bytes| format!("{bytes} bytes of dynamic shared memory")),
    ];
    let needs = list(needs.into_iter().flatten());
    if needs.is_empty() { needs } else { format!("It needs {needs}") }
}

/// What the Rust type of a parameter does not say.
fn parameter(param: &Param) -> String {
    let pattern = |numbers: Vec<Option<String>>| {
        let numbers: Vec<_> =
            numbers.into_iter().map(|number| number.unwrap_or("?".into())).collect();
        format!("`[{}]`", numbers.join(", "))
    };
    let (mut facts, pointee) = match &param.ty {
        ParamType::Value(_) => return String::new(),
        ParamType::Unmapped(spelling) => {
            let bytes: u32 = param.slots.iter().map(|slot| slot.size).sum();
            return format!("the {bytes} bytes that carry the type {}", code(spelling));
        }
        ParamType::Pointer { element, pointee } => (alignment(element.as_ref(), pointee), pointee),
        ParamType::Memref(memref) => {
            let shape = memref.shape.iter().map(|size| size.map(|it| it.to_string()));
            let mut facts = vec![format!("shape {}", pattern(shape.collect()))];
            if let Layout::Strided { offset, strides } = &memref.layout {
                let strides = strides.iter().map(|stride| stride.map(|it| it.to_string()));
                facts.push(format!("strides {}", pattern(strides.collect())));
                facts.extend(offset.filter(|&it| it != 0).map(|it| format!("offset {it}")));
            }
            facts.extend(alignment(Some(&memref.element), &memref.pointee));
            (facts, &memref.pointee)
        }
    };
    let access = match pointee.access {
        Access::Read => "read",
        Access::Write => "written",
        Access::ReadWrite => "read and written",
    };
    facts.insert(0, access.into());
    facts.extend(pointee.nonnull.then(|| "not null".into()));
    facts.extend(pointee.dereferenceable.map(|bytes| format!("at least {bytes} bytes")));
    facts.extend(
        pointee.dereferenceable_or_null.map(|bytes| format!("null or at least {bytes} bytes")),
    );
    facts.extend(pointee.noalias.then(|| "`noalias`".into()));
    facts.join(", ")
}

fn alignment(element: Option<&Element>, pointee: &Pointee) -> Vec<String> {
    let of_vector = element.filter(|it| matches!(it, Element::Vector { .. })).map(Element::align);
    pointee.align.max(of_vector).map(|bytes| format!("aligned to {bytes}")).into_iter().collect()
}

fn safety(signature: &Signature, names: &[String]) -> String {
    let params = || signature.params.iter().flatten().zip(names);
    let named = |test: fn(&Passing) -> bool| {
        list(
            params().filter(|(param, _)| test(&param.passing)).map(|(_, name)| format!("`{name}`")),
        )
    };
    let mut text = "With this launch and these arguments the kernel must stay inside its memory, have no\n\
                    data race and write only valid values. Memory given by its address must outlive it."
        .to_owned();
    let read_only = named(|passing| matches!(passing, Passing::Memory { writable: false, .. }));
    if !read_only.is_empty() {
        text += &format!("\nIt must only read {read_only}.");
    }
    let bytes = named(|passing| *passing == Passing::Bytes);
    if !bytes.is_empty() {
        text += &format!("\nThe bytes of {bytes} must be valid for the kernel's type.");
    }
    text
}
