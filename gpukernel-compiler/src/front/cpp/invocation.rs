//! One run of clang on a source.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs, io};

use gpukernel_model::{Diagnostic, Obstacle};

use super::clang::Translation;
use super::dialect::Repairs;
use super::lookups::Lookups;
use super::precompiled::Precompiled;
use super::run::Run;
use super::{Needs, Platform, Side, arguments, diagnostics, headers};
use crate::front::Request;
use crate::{Outcome, Tool, scratch};

/// What clang needs to start. The others could add arguments and header folders.
const VARIABLES: [&str; 2] = ["PATH", "LD_LIBRARY_PATH"];

/// As many as clang itself would show.
const MOST_ERRORS: usize = 19;

/// What stays the same from one run to the next.
pub(super) struct Invocation<'a> {
    pub(super) request: &'a Request<'a>,
    pub(super) platform: Platform,
    pub(super) side: Side,
    pub(super) program: &'a Path,
    purpose: String,
}

/// A run that has ended.
pub(super) struct Ran {
    pub(super) run: Run,
    pub(super) output: Output,
    lookups: Lookups,
    /// Where clang looked in vain while it precompiled the headers.
    absent: Vec<(PathBuf, &'static str)>,
}

impl<'a> Invocation<'a> {
    pub(super) fn new(request: &'a Request<'a>, platform: Platform, side: Side) -> Outcome<Self> {
        let Request { source, job, .. } = *request;
        let purpose = format!("`{}` on {}", source.name, job.target.chip());
        let program = job.toolkit.require(Tool::Clang, &purpose, None)?;
        Ok(Self { request, platform, side, program, purpose })
    }

    /// The folder of the vendor's headers, if the source reads any.
    pub(super) fn vendor(&self, needs: Needs) -> Outcome<Option<&'a Path>> {
        let (Some(tool), toolkit) = (self.platform.tool(needs), &self.request.job.toolkit) else {
            return Ok(None);
        };
        toolkit.require(tool, &self.purpose, None).map(|_| toolkit.header_folder(tool))
    }

    /// clang, with the arguments that decide what a source means.
    pub(super) fn command(&self, needs: Needs) -> Outcome<Command> {
        let Self { request, platform, side, .. } = *self;
        let mut command = isolated(self.program);
        command.args(arguments::of(request, platform, side, needs, self.vendor(needs)?));
        command.current_dir(&request.job.root);
        Ok(command)
    }

    pub(super) fn run(
        &self,
        repairs: &Repairs,
        precompiled: Option<&Precompiled>,
        more: &[&str],
    ) -> Outcome<Ran> {
        let Self { request: &Request { source, job, .. }, platform, side, .. } = *self;
        let (needs, vendor) = (repairs.needs, self.vendor(repairs.needs)?);
        let (mut clang, run) = (self.command(needs)?, Run::new(source, &job.root, &repairs.texts)?);
        let ours = headers::Ours { language: source.language, platform, side, needs, vendor };
        clang.args(ours.provide(&run.headers(), precompiled.is_some()).map_err(scratch::unusable)?);
        if let Some(Precompiled { file, .. }) = precompiled {
            clang.args(["-Xclang=-include-pch", "-Xclang=/dev/stdin"]);
            clang.stdin(file.try_clone().map_err(self.failed())?);
        }
        clang.args(repairs.excuses_host.then_some("-fgpu-defer-diag"));
        let options = job.target.options();
        clang.args(&options.clang_args).args(more);
        clang.args(run.arguments(vendor, job.toolkit.clang_root()));
        // Lines tell our functions from the source's, and place the calls that we lack.
        let lines = if options.debug == Some(true) { "-g" } else { "-gline-tables-only" };
        clang.args((side != Side::Device).then_some(lines));
        let lookups = Lookups::of(&mut clang).map_err(self.failed())?;
        let output = clang.output().map_err(self.failed())?;
        let absent = precompiled.map(Precompiled::absent).unwrap_or_default();
        Ok(Ran { run, output, lookups, absent })
    }

    /// What came of a run. The inner errors are clang's own.
    pub(super) fn conclude(&self, ran: Ran, needs: Needs) -> Outcome<Outcome<Translation>> {
        let Request { source, job, .. } = *self.request;
        let Ran { run, output: Output { status, stdout, stderr }, lookups, mut absent } = ran;
        let mut found = diagnostics::read(&String::from_utf8_lossy(&stderr), &run);
        if !status.success() {
            run.scratch.check_room(0)?;
            found.retain(Diagnostic::is_error);
            found.truncate(MOST_ERRORS);
            if found.is_empty() {
                let error = Diagnostic::error(format!("clang failed on {}", self.purpose));
                found.push(error.note(format!("it ended with {status}")));
            }
            return Ok(Err(found));
        }
        if run.reads_original() && fs::read(&source.path).map_err(self.failed())? != source.bytes {
            Err(Diagnostic::error(format!("`{}` changed while it was compiled", source.name)))?;
        }

        let tool = self.platform.tool(needs);
        let heard = lookups.read().map_err(self.failed())?;
        absent.extend(heard.absent);
        let mut headers = headers::read(&run, job, tool, &absent).map_err(self.failed())?;
        headers.extend(heard.libraries.iter().map(|it| headers::of_library(it, &job.toolkit)));
        if heard.opened.is_empty() {
            found.push(
                Diagnostic::warning("cannot tell where this clang looks for headers")
                    .note("it is linked statically, so a new header that hides another goes unnoticed")
                    .because(Obstacle::UnfitTool(Tool::Clang)),
            );
        }
        let ignored = arguments::ignored(&job.target.options().clang_args);
        Ok(Ok(Translation {
            bitcode: stdout,
            warnings: found.into_iter().chain(ignored).collect(),
            headers,
            tools: [Tool::Clang].into_iter().chain(tool).collect(),
        }))
    }

    fn failed(&self) -> impl Fn(io::Error) -> Diagnostic {
        |error| Diagnostic::error(format!("cannot run clang for {}: {error}", self.purpose))
    }
}

/// The program, with nothing of this process's that could change its output.
pub(super) fn isolated(program: &Path) -> Command {
    let mut command = Command::new(program);
    let kept = env::vars_os().filter(|(name, _)| VARIABLES.iter().any(|kept| name == kept));
    command.env_clear().envs(kept).env("SOURCE_DATE_EPOCH", "0").stdin(Stdio::null());
    command
}
