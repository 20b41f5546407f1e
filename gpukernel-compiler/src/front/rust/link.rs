//! Joins the crates' bitcode, and cuts from it a module for each file or crate that has kernels.

use std::fs;
use std::path::{Path, PathBuf};

use gpukernel_model::{Diagnostic, ident};
use inkwell::llvm_sys::LLVMLinkage::LLVMExternalLinkage;
use serde::{Deserialize, Serialize};

use super::description::{self, Declared, Description};
use super::{Linked, Rustc, entry, meetings, recursion, support, unreadable};
use crate::Outcome;
use crate::llvm::{LlvmContext, Unit, Value, demangle};
use crate::program::{AFTER_FAILURE, Signature};

/// Melts down iterators and `Option`s, once for all GPUs and before
/// their address spaces hide which pointers cannot be null.
const SIMPLIFY: &str = "cgscc(inline,function(sroa,early-cse,simplifycfg,\
    instcombine<no-verify-fixpoint>,simplifycfg,sroa,instcombine<no-verify-fixpoint>,adce,simplifycfg)),globaldce";

/// What rustc made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crates {
    /// The path of that rustc.
    pub rustc: PathBuf,
    /// The bitcode of each crate, in an order that does not depend on the machine.
    pub bitcode: Vec<PathBuf>,
    /// For each module, its name and the Rust path that its kernels lie below.
    pub modules: Vec<(String, String)>,
    /// Whether some target has `debug`, and so a use for more than lines.
    pub keeps_variables: bool,
}

/// A module of Rust kernels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    /// The contents of its [`Source`](crate::Source).
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Its kernels.
    pub kernels: Vec<Declared>,
}

/// Each of `crates.modules`, unless it has no kernel and no function for other languages.
pub fn link(crates: &Crates) -> Outcome<Vec<Option<Module>>> {
    let (llvm, rustc) = (LlvmContext::new(), Rustc::at(&crates.rustc));
    let mut all = read(&llvm, &rustc.library("runtime"), false)?;
    for path in &crates.bitcode {
        all.link(read(&llvm, path, true)?).map_err(|error| unreadable(&error))?;
    }

    // A kernel belongs to the innermost module that holds it.
    let owner = |path: &str| {
        let path = format!("{}::", path.replace("r#", ""));
        let holders = crates
            .modules
            .iter()
            .enumerate()
            .filter(|(_, it)| path.starts_with(&format!("{}::", it.1)));
        holders.max_by_key(|(_, it)| it.1.len()).map(|(index, _)| index)
    };
    let descriptions = description::all(&all)?;
    let unmangled = unmangled(&all);
    let mut own_crates: Vec<_> =
        descriptions.iter().filter_map(|it| it.module.split("::").next()).collect();
    own_crates.dedup();
    let modules = crates.modules.iter().enumerate().map(|(index, (name, path))| {
        let kernels: Vec<_> =
            descriptions.iter().filter(|it| owner(&it.module) == Some(index)).collect();
        let own = unmangled.iter().filter(|it| owner(&it.1) == Some(index));
        let exports: Vec<_> = own.map(|it| it.0.clone()).collect();
        if kernels.is_empty() && exports.is_empty() {
            return Ok(None);
        }
        let unit = all.duplicate();
        let (signatures, declared) = adopt(&unit, &kernels, path, &own_crates)?;
        let safe = kernels.iter().zip(&signatures).filter(|it| it.0.is_safe).map(|it| it.1.clone());
        let linked =
            complete(unit, crates, name, &exports, &safe.collect::<Vec<_>>(), signatures.clone())?;
        let bytes =
            rmp_serde::to_vec_named(&linked).map_err(|error| unreadable(&error.to_string()))?;
        Ok(Some(Module { bytes, kernels: declared }))
    });
    modules.collect()
}

/// The symbol and the Rust path of each `#[unsafe(no_mangle)]` function, which a joined source may call.
fn unmangled(unit: &Unit<'_>) -> Vec<(String, String)> {
    let is_plain = |name: &str| !name.starts_with('_') && ident::portable(name) == name;
    let visible = unit
        .functions()
        .into_iter()
        .filter(|it| it.linkage() == LLVMExternalLinkage && it.is_users());
    let plain = visible.filter(|it| !it.is_declaration() && is_plain(&it.name()));
    plain.filter_map(|it| Some((it.name(), it.declaration()?.name))).collect()
}

fn read<'s>(llvm: &'s LlvmContext, path: &Path, is_lazy: bool) -> Outcome<Unit<'s>> {
    let failed = |error: String| unreadable(&format!("`{}`: {error}", path.display()));
    let bytes = fs::read(path).map_err(|error| failed(error.to_string()))?;
    if is_lazy { llvm.parse_lazily(&bytes) } else { llvm.parse(&bytes).map_err(String::from) }
        .map_err(failed)
}

/// Makes kernels of the entries of a module, whose Rust path is `path`.
fn adopt(
    unit: &Unit<'_>,
    kernels: &[&Description],
    path: &str,
    own_crates: &[&str],
) -> Outcome<(Vec<Signature>, Vec<Declared>)> {
    let (mut signatures, mut declared) = (Vec::new(), Vec::<Declared>::new());
    for &kernel in kernels {
        let below = kernel.module.split("::").skip(path.split("::").count());
        let below: Vec<_> = below.map(|part| part.trim_start_matches("r#").to_owned()).collect();
        let has_namesake =
            kernels.iter().any(|it| it.name == kernel.name && it.module != kernel.module);
        let qualifiers = below.iter().filter(|_| has_namesake);
        let name = qualifiers.chain([&kernel.name]).cloned().collect::<Vec<_>>().join("::");
        let whole_name = match &*kernel.arguments {
            [] => name.clone(),
            arguments => format!("{name}<{}>", arguments.join(", ")),
        };
        let (signature, instance) = entry::adopt(unit, kernel, whole_name, own_crates)?;
        match declared.iter_mut().find(|it| it.name == name) {
            Some(known) if known.instances.len() == kernel.instance => {
                known.instances.push(instance)
            }
            Some(_) => {
                let error = Diagnostic::error(format!("there is another kernel called `{name}`"));
                return Err(error.at(signature.location).into());
            }
            None => declared.push(Declared {
                name,
                companion: [below, vec![format!("__{}", kernel.name)]].concat(),
                docs: kernel.docs.clone(),
                is_safe: kernel.is_safe,
                generics: kernel.generics.clone(),
                params: kernel.params.clone(),
                instances: vec![instance],
            }),
        }
        signatures.push(signature);
    }
    Ok((signatures, declared))
}

/// Leaves of `unit` what its kernels reach, with what that needs of the standard library.
fn complete(
    mut unit: Unit<'_>,
    crates: &Crates,
    name: &str,
    exports: &[String],
    safe: &[Signature],
    kernels: Vec<Signature>,
) -> Outcome<Linked> {
    let run = |unit: &mut Unit<'_>, passes| unit.run(passes).map_err(|error| unreadable(&error));
    let (llvm, rustc) = (unit.llvm(), Rustc::at(&crates.rustc));
    support::internalize(&unit, exports);
    run(&mut unit, "globaldce")?;
    // `core` calls the runtime, and that calls `core`.
    let undefined = |unit: &Unit<'_>| Vec::from_iter(unit.undefined().into_iter().map(Value::name));
    let mut before = Vec::new();
    while before != undefined(&unit) {
        before = undefined(&unit);
        for library in ["alloc", "runtime", "core"] {
            let crate_prefix = format!("{library}::");
            let is_its = |name: &String| match library {
                "runtime" => {
                    name.starts_with(support::PREFIX) || name.contains("rust_begin_unwind")
                }
                _ => demangle(name).contains(&crate_prefix),
            };
            if undefined(&unit).iter().any(is_its) {
                let library = read(llvm, &rustc.library(library), true)?;
                unit.link_needed(library).map_err(|error| unreadable(&error))?;
            }
        }
        support::provide(&mut unit)?;
    }
    support::internalize(&unit, exports);
    support::declare(&unit);
    if !crates.keeps_variables {
        unit.keep_only_lines(false);
    }
    entry::inline_positions(&unit);
    run(&mut unit, "globaldce,always-inline,globaldce")?;
    support::check(&unit)?;
    for kernel in &kernels {
        let function = unit.function(&kernel.function);
        function.into_iter().for_each(|it| entry::fold_positions(&unit, it, &kernel.bounds));
    }
    let warnings = meetings::check(&unit, safe)?;
    let editor = unit.editor();
    unit.function(support::TOGETHER)
        .into_iter()
        .flat_map(Value::calls)
        .for_each(|it| editor.remove(it));
    drop(editor);
    let finish = |unit: Unit<'_>| {
        support::place_shared(&unit);
        kernels.iter().for_each(|kernel| entry::promise_no_aliases(&unit, kernel));
        unit.bitcode()
    };
    let with_panics = unit.duplicate();

    let editor = unit.editor();
    for panic in support::panics(&unit) {
        editor.at(panic).intrinsic("llvm.trap", &[], &[]);
        editor.remove(panic);
    }
    drop(editor);
    run(&mut unit, "globaldce,function(sroa,adce),globaldce")?;
    for function in
        with_panics.functions().into_iter().filter(|it| unit.function(&it.name()).is_none())
    {
        with_panics.editor().set_attribute(function, AFTER_FAILURE, "");
    }
    let for_cpu = finish(with_panics);
    run(&mut unit, SIMPLIFY)?;
    support::drop_idle_barriers(&unit);
    let gpu_warnings = recursion::unroll(&unit, safe).map_err(|error| unreadable(&error))?;
    let for_gpus = finish(unit);
    Ok(Linked { name: name.to_owned(), for_cpu, for_gpus, kernels, warnings, gpu_warnings })
}
