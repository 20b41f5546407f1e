//! Bitcode libraries: the user's, named in `link`, and the vendors'.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use gpukernel_model::{Backend, Diagnostic};

use super::Build;
use crate::llvm::{Unit, Value, demangle};
use crate::source::normalize;
use crate::{Outcome, Tool};

/// The libraries that have been read, each with the time and size that its file had.
#[derive(Default)]
pub(super) struct Libraries(HashMap<PathBuf, ((SystemTime, u64), Vec<u8>)>);

impl Libraries {
    fn read(&mut self, path: &Path) -> io::Result<&[u8]> {
        let metadata = fs::metadata(path)?;
        let stamp = (metadata.modified()?, metadata.len());
        if self.0.get(path).is_none_or(|(known, _)| *known != stamp) {
            self.0.insert(path.to_owned(), (stamp, fs::read(path)?));
        }
        Ok(&self.0[path].1)
    }
}

/// Links what the unit needs from the libraries in `link`, which may need each other in any order.
pub(super) fn link_users(build: &mut Build<'_>, unit: &mut Unit<'_>) -> Outcome<()> {
    let job = build.job;
    let lacking =
        |unit: &Unit<'_>| unit.undefined().into_iter().map(Value::name).collect::<Vec<_>>();
    loop {
        let before = lacking(unit);
        for name in &job.target.options().link {
            build.links_state |= link(build, unit, &job.root.join(name), name)?;
        }
        if lacking(unit) == before {
            return Ok(());
        }
    }
}

/// Links a vendor's library, if the unit calls a function that starts with `prefix` and that the
/// user's libraries do not have.
pub(super) fn link_vendors(
    build: &mut Build<'_>,
    unit: &mut Unit<'_>,
    tool: Tool,
    prefix: &str,
) -> Outcome<()> {
    link_users(build, unit)?;
    let imports = unit.imports();
    let Some(&needed) = imports.iter().find(|function| function.name().starts_with(prefix)) else {
        return Ok(());
    };
    let purpose = format!("`{}` for {}", needed.name(), build.target().chip());
    let path = build.job.toolkit.require(tool, &purpose, build.locate_use(needed))?;
    build.result.tools.insert(tool);
    link(build, unit, path, &path.to_string_lossy()).map(drop)
}

/// Gives whether the library has a variable that can change.
fn link(build: &mut Build<'_>, unit: &mut Unit<'_>, path: &Path, name: &str) -> Outcome<bool> {
    let chip = build.target().chip();
    let refuse = |reason: &str| {
        Diagnostic::error(format!("cannot link the library `{name}` for {chip}"))
            .note(reason.lines().next().unwrap_or_default())
    };
    let bytes = build.libraries.read(path).map_err(|error| refuse(&error.to_string()))?;
    let library = match bytes.starts_with(b"BC") {
        true => unit.llvm().parse_lazily(bytes),
        false => unit.llvm().parse(&normalize(bytes)).map_err(String::from),
    };
    let library = library
        .map_err(|error| refuse(&format!("it is not LLVM IR that LLVM 22 can read: {error}")))?;

    let theirs = library.triple();
    let mut architectures =
        Backend::ALL.into_iter().filter_map(|it| super::traits(it).architecture);
    if architectures.any(|it| theirs.starts_with(it) && Some(it) != build.traits.architecture) {
        return Err(refuse(&format!("it was made for {theirs}"))
            .help("name it in `nvvm.link` or `rocdl.link`, so that only that back end gets it")
            .into());
    }
    for function in unit.imports() {
        let defined = library.function(&function.name()).filter(|_| !function.is_intrinsic());
        let (called, defined) = (function.content_type(), defined.map(Value::content_type));
        if let Some(defined) = defined.filter(|it| !it.is_like(called)) {
            let reason = format!(
                "its `{}` is `{defined}`, but the module declares `{called}`",
                demangle(&function.name())
            );
            return Err(refuse(&reason).at(build.locate_use(function)).into());
        }
    }
    let is_state = |it: Value<'_>| it.can_change() && !it.name().starts_with("llvm.");
    let has_state = library.variables().into_iter().any(is_state);
    unit.link_needed(library).map_err(|error| refuse(&error))?;
    Ok(has_state)
}
