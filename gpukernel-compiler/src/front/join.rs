//! Makes one program of several sources, as a linker would.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use gpukernel_model::{Diagnostic, FastMath, Location, ident};
use inkwell::llvm_sys::LLVMLinkage::{
    LLVMExternalLinkage, LLVMInternalLinkage, LLVMPrivateLinkage,
};
use regex::Regex;

use super::{FrontEnds, Request};
use crate::llvm::{LlvmContext, Unit, Value, demangle};
use crate::program::Program;
use crate::{Job, Language, Outcome, Source};

/// A source, and what it has become.
struct Member<'s> {
    source: &'s Source,
    program: Program,
    unit: Unit<'s>,
}

pub(super) fn lower(
    front_ends: &mut FrontEnds,
    request: &Request<'_>,
    others: &[(Source, usize)],
) -> Outcome<Program> {
    let (llvm, mut members) = (LlvmContext::new(), Vec::new());
    let is_for_host = request.job.host_side.is_some();
    let all = [(request.source, request.job.module)]
        .into_iter()
        .chain(others.iter().map(|it| (&it.0, it.1)));
    for (place, (source, module)) in
        (0..).zip(all).filter(|it| !is_for_host || it.1.0.language.has_host_side())
    {
        // Only the first is the module's own source, which a position need not name.
        let name = (place > 0).then_some(&source.name);
        let job = &Job { module, joined: None, ..request.job.clone() };
        let request = Request { source, job, member: Some(place), ..*request };
        let lowered = front_ends.of(source.language).lower(&request);
        let mut program = Program::clone(&*lowered.map_err(|errors| placed(errors, name))?);
        if source.language == Language::Rust && !program.kernels.is_empty() {
            let error =
                Diagnostic::error(format!("`{}` has kernels, so it cannot be joined", source.name))
                    .note("their safe methods would vouch for the code of the other sources")
                    .help("move the `extern \"C\"` functions to a file of their own");
            return Err(error.at(program.kernels[0].location.clone()).into());
        }
        let unit = llvm.parse(&program.bitcode).map_err(|it| Diagnostic::error(it.message))?;
        name_source(&mut program, name);
        set_apart(&mut program, &unit, place);
        members.push(Member { source, program, unit });
    }
    if is_for_host {
        share_variables(&members);
    }
    check(&members)?;

    let mut members = members.into_iter();
    let Member { mut program, mut unit, .. } = members.next().expect("the first has a host side");
    for other in members {
        let refuse =
            |why| Diagnostic::error(format!("cannot join `{}`", other.source.name)).note(why);
        unit.link(other.unit).map_err(refuse)?;
        merge(&mut program, other.program);
    }
    unit.forget_triple();
    Ok(Program { bitcode: unit.bitcode(), ..program })
}

fn placed(mut diagnostics: Vec<Diagnostic>, name: Option<&String>) -> Vec<Diagnostic> {
    for diagnostic in diagnostics.iter_mut().filter(|_| name.is_some()) {
        diagnostic.location.get_or_insert(Location { file: None, line: 0, column: 0 });
        diagnostic.locations_mut().for_each(|it| it.file = it.file.take().or(name.cloned()));
    }
    diagnostics
}

fn name_source(program: &mut Program, name: Option<&String>) {
    let named = |it: &Location| Location { file: it.file.as_ref().or(name).cloned(), ..*it };
    let of_kernels = program.kernels.iter_mut().filter_map(|it| it.location.as_mut());
    of_kernels.chain(program.mentions.values_mut()).for_each(|it| *it = named(it));
    program.operations =
        program.operations.iter().map(|(at, it)| (named(at), it.clone())).collect();
    program.warnings = placed(std::mem::take(&mut program.warnings), name);
}

fn is_private(global: Value<'_>) -> bool {
    matches!(global.linkage(), LLVMInternalLinkage | LLVMPrivateLinkage)
}

/// Gives a source's private kernels and variables symbols that no other has, and that host code can tell.
fn set_apart(program: &mut Program, unit: &Unit<'_>, place: u32) {
    /// clang has its own way, with a hash.
    static SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(__|\.)(intern|static)(__|\.)[0-9a-f_]+$").expect("the pattern is valid")
    });
    // A kernel that comes before host code's first use of a variable still has its plain name.
    for variable in unit.variables().into_iter().filter(|it| SUFFIX.is_match(&it.name())) {
        let plain = unit.variable(&SUFFIX.replace(&variable.name(), ""));
        plain
            .filter(|it| it.is_declaration())
            .into_iter()
            .for_each(|it| unit.editor().replace_uses(it, variable));
    }
    let of_kernels = program.kernels.iter_mut().map(|it| &mut it.function);
    for symbol in of_kernels.chain(program.globals.iter_mut().map(|it| &mut it.variable)) {
        let global = unit.function(symbol).or(unit.variable(symbol));
        if let Some(global) = global.filter(|&it| is_private(it) || SUFFIX.is_match(symbol)) {
            let own = ident::of_member(&SUFFIX.replace(symbol, ""), place);
            unit.editor().rename(global, &own);
            // The linker drops what is private and unused.
            unit.editor().set_linkage(global, LLVMExternalLinkage);
            rekey(&mut program.declarations.docs, symbol, &own);
            rekey(&mut program.declarations.instances, symbol, &own);
            *symbol = own;
        }
    }
}

fn rekey<T>(map: &mut BTreeMap<String, T>, old: &str, new: &str) {
    if let Some(value) = map.remove(old) {
        map.insert(new.to_owned(), value);
    }
}

/// On the host, clang keeps a device variable's stand-in to the source that defines it.
fn share_variables(members: &[Member<'_>]) {
    let wanted = members.iter().flat_map(|it| it.unit.undefined());
    let wanted: Vec<_> = wanted.filter(|it| it.is_variable()).map(Value::name).collect();
    for Member { unit, .. } in members {
        for variable in
            wanted.iter().filter_map(|it| unit.variable(it)).filter(|&it| is_private(it))
        {
            unit.editor().set_linkage(variable, LLVMExternalLinkage);
        }
    }
}

/// Refuses a symbol that two sources define, or that they take for different things.
fn check(members: &[Member<'_>]) -> Outcome<()> {
    let mut defined = HashMap::new();
    let visible = || {
        let each =
            members.iter().map(|it| (it, [it.unit.functions(), it.unit.variables()].concat()));
        let all = each.flat_map(|(member, all)| all.into_iter().map(move |it| (member.source, it)));
        all.filter(|it| !is_private(it.1))
    };
    let at = |source: &Source, position: Option<(String, u32, u32)>| {
        let (file, line, column) = position.unwrap_or((source.name.clone(), 0, 0));
        Location { file: Some(file), line, column }
    };
    for (source, global) in visible().filter(|it| !it.1.is_declaration()) {
        let (first, known) = *defined.entry(global.name()).or_insert((source, global));
        if known != global && [known, global].iter().all(|it| it.linkage() == LLVMExternalLinkage) {
            let (name, other) = (demangle(&global.name()), &first.name);
            let error = Diagnostic::error(format!("`{name}` is defined here and in `{other}`"));
            return Err(error
                .at(at(source, global.position()))
                .help("rename one, or make it private")
                .into());
        }
    }
    for (source, global) in visible().filter(|it| it.1.is_declaration()) {
        let Some(&(other, known)) = defined.get(&global.name()) else { continue };
        let (ours, theirs) = (global.content_type(), known.content_type());
        let is_alike = match global.is_function() {
            true => ours.is_like(theirs),
            false => global.ty() == known.ty() && known.is_variable(),
        };
        if !is_alike {
            let name = demangle(&global.name());
            let error = Diagnostic::error(format!("`{name}` is not what `{}` defines", other.name))
                .note(format!("here it is `{ours}`, and there `{theirs}`"))
                .help("between languages, pass numbers and pointers");
            return Err(error.at(at(source, global.position_of_use())).into());
        }
    }
    Ok(())
}

fn merge(whole: &mut Program, part: Program) {
    for mut kernel in part.kernels {
        // Each source that launches an instance of a template has it.
        if whole.kernels.iter().all(|it| it.function != kernel.function) {
            if whole.kernels.iter().any(|it| it.name == kernel.name) {
                kernel.name.clone_from(&kernel.function);
            }
            whole.kernels.push(kernel);
        }
    }
    for mut global in part.globals {
        if whole.globals.iter().all(|it| it.variable != global.variable) {
            if whole.globals.iter().any(|it| it.name == global.name) {
                global.name.clone_from(&global.variable);
            }
            whole.globals.push(global);
        }
    }
    let (ours, theirs) = (&mut whole.declarations, part.declarations);
    ours.docs.extend(theirs.docs);
    ours.unlisted.extend(theirs.unlisted);
    ours.files.extend(theirs.files);
    ours.constants.extend(theirs.constants);
    ours.instances.extend(theirs.instances);
    whole.operations.extend(part.operations);
    whole.mentions.extend(part.mentions);
    whole.warnings.extend(part.warnings);
    whole.headers.extend(part.headers);
    whole.tools.extend(part.tools);
    whole.steps_through_nan |= part.steps_through_nan;
    whole.excuses_returned |= part.excuses_returned;
    whole.wraps_templates |= part.wraps_templates;
    // It is the more careful of the two.
    if part.fast_math == FastMath::Nvcc {
        whole.fast_math = FastMath::Nvcc;
    }
}
