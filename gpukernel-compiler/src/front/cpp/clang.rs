//! Has clang translate a source, as often as it takes to repair it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use gpukernel_model::{Backend, Diagnostic, Obstacle};

use super::dialect::Repairs;
use super::invocation::{Invocation, isolated};
use super::precompiled::Precompiler;
use super::twins::Twin;
use super::{Needs, Platform, Side, arguments};
use crate::front::Request;
use crate::{Header, Language, Outcome, Tool};

/// That of the LLVM inside us, which can read no later bitcode.
pub(super) const VERSION: &str = "22";

/// What clang made of a source.
#[derive(Clone)]
pub(super) struct Translation {
    pub(super) bitcode: Vec<u8>,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) headers: BTreeSet<Header>,
    pub(super) tools: BTreeSet<Tool>,
}

#[derive(Default)]
pub(super) struct Clang {
    /// The program whose version has been checked.
    checked: Option<PathBuf>,
    precompiler: Precompiler,
    last: Option<Twin>,
}

impl Clang {
    /// Compiles a source with the headers of `platform`. The inner errors are clang's own.
    pub(super) fn translate(
        &mut self,
        request: &Request<'_>,
        platform: Platform,
        side: Side,
    ) -> Outcome<Outcome<Translation>> {
        let Request { source, job, .. } = *request;
        let invocation = Invocation::new(request, platform, side)?;
        if job.toolkit.clang_root().is_none() {
            self.check_version(invocation.program)?;
        }
        if let Some(translation) = self.last.as_mut().and_then(|it| it.serve(&invocation)) {
            return Ok(Ok(translation));
        }

        let is_core_of_cuda = (platform, source.language) == (Platform::Core, Language::Cuda);
        let nvptx = is_core_of_cuda
            && side == Side::Device
            && job.target.chip().backend() == Backend::Rocdl;
        let offered = Needs { implicit: true, libraries: is_core_of_cuda, nvptx };
        let mut repairs = Repairs::new(
            offered,
            job.target.options().host_code == Some(true),
            side != Side::Device,
        );
        let start = Instant::now();
        let outcome = loop {
            let precompiled = self.precompiler.headers_for(&invocation, &repairs)?;
            let ran = invocation.run(&repairs, precompiled, &[])?;
            let said = String::from_utf8_lossy(&ran.output.stderr);
            if !ran.output.status.success() && repairs.extend(&said, &ran.run, &job.root) {
                continue;
            }
            match invocation.conclude(ran, repairs.needs)? {
                Ok(Translation { headers, .. })
                    if arguments::leaves_out_rare(platform, repairs.needs)
                        && arguments::may_ask_for_rare(request, &headers) =>
                {
                    repairs.needs.implicit = true;
                }
                outcome => break outcome,
            }
        };
        if let Ok(translation) = &outcome {
            self.last = Twin::of(&invocation, repairs, translation, start.elapsed());
        }
        Ok(outcome)
    }

    fn check_version(&mut self, program: &Path) -> Outcome<()> {
        if self.checked.as_deref() == Some(program) {
            return Ok(());
        }
        let refuse = |problem: String| {
            Diagnostic::error(format!("`{}` {problem}", program.display()))
                .because(Obstacle::UnfitTool(Tool::Clang))
        };
        let output = isolated(program).arg("-dumpversion").output();
        let output = output.map_err(|error| refuse(format!("cannot be run: {error}")))?;
        match String::from_utf8_lossy(&output.stdout).trim().split('.').next() {
            Some(VERSION) => self.checked = Some(program.to_owned()),
            Some(other) if other.parse::<u32>().is_ok() => {
                Err(refuse(format!(
                    "is clang {other}, but CUDA and HIP sources need clang {VERSION}"
                )))?;
            }
            _ => Err(refuse("does not say which clang it is".to_owned()))?,
        }
        Ok(())
    }
}
