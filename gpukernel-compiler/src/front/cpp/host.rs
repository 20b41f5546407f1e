//! The host side of a source, with the runtime API in it.

use std::fs;
use std::sync::LazyLock;

use gpukernel_model::Diagnostic;
use inkwell::llvm_sys::LLVMLinkage::LLVMInternalLinkage;
use regex::Regex;

use super::clang::Translation;
use super::{Cpp, Side, parse};
use crate::front::Request;
use crate::llvm::{LlvmContext, Unit, construct_first};
use crate::program::Program;
use crate::{Header, HostSide, Language, Outcome, source};

/// What line tables call the header that defines the runtime API.
const RUNTIME: &str = "<system>/gpukernel/runtime.h";

pub(super) fn lower(cpp: &mut Cpp, request: &Request<'_>, side: &HostSide) -> Outcome<Program> {
    let Request { source, job, .. } = *request;
    if !job.host.contains("-linux-") {
        let error = Diagnostic::error(format!("host code cannot be compiled for `{}`", job.host));
        return Err(error.note("it needs a Linux host, and that host's C and C++ headers").into());
    }
    let mut sizes =
        side.subgroup_sizes.iter().copied().filter(|_| source.language == Language::Hip);
    let mut translate = |subgroup_size| cpp.translate(request, Side::Host { subgroup_size });
    let Translation { bitcode, warnings, headers, tools } = translate(sizes.next().unwrap_or(32))?;
    if sizes.next().map(translate).transpose()?.is_some_and(|other| other.bitcode != bitcode) {
        let error = Diagnostic::error(
            "the host code depends on `warpSize`, which differs among the targets",
        );
        return Err(error
            .help("ask `hipDeviceGetAttribute` for it, or give all targets one `wave64`")
            .into());
    }

    let llvm = LlvmContext::new();
    let mut unit = parse(&llvm, &bitcode, source)?;
    for function in unit.functions().into_iter().filter(|it| !it.is_declaration()) {
        if function.position().is_some_and(|(file, ..)| file.ends_with(RUNTIME)) {
            unit.editor().set_linkage(function, LLVMInternalLinkage);
        }
    }
    // clang names the kernels and variables after the constructors, which may use them. Twice does no harm.
    ["__cuda_module_ctor", "__hip_module_ctor"]
        .iter()
        .filter_map(|it| unit.function(it))
        .for_each(construct_first);
    unit.run("globaldce").map_err(Diagnostic::error)?;
    let program = Program { warnings, headers, tools, ..request.program(source.stem()) };
    refuse_other_calls(&unit, request, &program)?;
    Ok(Program { bitcode: unit.bitcode(), ..program })
}

/// A vendor's headers declare more than we define. The real runtime would know neither our
/// kernels nor our events, so such a call must not be left to the linker.
fn refuse_other_calls(unit: &Unit<'_>, request: &Request<'_>, program: &Program) -> Outcome<()> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^((?:__)?(?:cuda|hip)[A-Z]\w*?)(?:_v[0-9]|R0600)?$")
            .expect("the pattern is valid")
    });
    let Request { source, job, .. } = *request;
    let is_vendors = |name: &str| {
        let of_api = program.headers.iter().filter(|it| {
            matches!(it, Header::Vendor(_, file) if file.ends_with("_api.h") || file.ends_with("_interop.h"))
        });
        let mut texts =
            of_api.filter_map(|it| fs::read_to_string(it.path(&job.root, &job.toolkit)?).ok());
        name.starts_with("__") || texts.any(|text| text.contains(name))
    };
    let errors = Vec::from_iter(unit.imports().into_iter().filter_map(|function| {
        let name = CALL.captures(&function.name())?[1].to_owned();
        let position = is_vendors(&name).then(|| function.position_of_use())?;
        let location = position
            .map(|(file, line, column)| source::location(&source.name, &file, line, column));
        let error = Diagnostic::error(format!("gpukernel's runtime API has no `{name}`"));
        Some(error.at(location).help("do without it, or make this call from Rust"))
    }));
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
