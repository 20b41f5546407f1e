//! Runs clang.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};
use std::{env, io};

use gpukernel_model::{Backend, Diagnostic, Obstacle};

use super::dialect::Repairs;
use super::lookups::Lookups;
use super::run::Run;
use super::{Needs, Platform, Side, arguments, diagnostics, headers};
use crate::front::Request;
use crate::{Header, Language, Outcome, Tool};

/// That of the LLVM inside us, which can read no later bitcode.
const VERSION: &str = "22";

/// What clang needs to start. The others could add arguments and header folders.
const VARIABLES: [&str; 2] = ["PATH", "LD_LIBRARY_PATH"];

/// The most precompiled headers that are kept. Each takes about 10 MB.
const MOST_PRECOMPILED: usize = 16;

/// As many as clang itself would show.
const MOST_ERRORS: usize = 19;

/// What clang made of a source.
pub(super) struct Translation {
    pub(super) bitcode: Vec<u8>,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) headers: BTreeSet<Header>,
    pub(super) tools: BTreeSet<Tool>,
}

struct Precompiled {
    file: File,
    /// Where clang looked in vain while it made that.
    absent: Vec<(PathBuf, &'static str)>,
}

#[derive(Default)]
pub(super) struct Clang {
    /// The program whose version has been checked.
    checked: Option<PathBuf>,
    /// CUDA's headers, by the command that precompiled them. The files have no name, so they go
    /// when this process does, however it ends.
    precompiled: HashMap<String, Precompiled>,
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
        let purpose = format!("`{}` on {}", source.name, job.target.chip());
        let program = job.toolkit.require(Tool::Clang, &purpose, None)?;
        self.check_version(program)?;
        let folder = |needs: Needs| {
            let Some(tool) = platform.tool(needs) else { return Ok(None) };
            job.toolkit.require(tool, &purpose, None).map(|_| job.toolkit.header_folder(tool))
        };
        let clang_args = &job.target.options().clang_args;
        let command = |needs| {
            let mut command = isolated(program);
            command.args(arguments::of(request, platform, side, needs, folder(needs)?));
            command.current_dir(&job.root);
            Outcome::Ok(command)
        };

        let failed = |error: io::Error| {
            Diagnostic::error(format!("cannot run clang for {purpose}: {error}"))
        };
        let mut precompiled = None;
        if platform == Platform::Cuda && arguments::allow_precompiling(clang_args) {
            let mut precompile = command(Needs::default())?;
            precompile.args(clang_args);
            // If the headers do not compile, the source's own run will say why.
            precompiled = self.precompile(precompile);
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
        let (run, lookups, Output { status, stdout, stderr }) = loop {
            let (needs, vendor) = (repairs.needs, folder(repairs.needs)?);
            let (mut clang, run) = (command(needs)?, Run::new(source, &job.root, &repairs.texts)?);
            if let Some(Precompiled { file, .. }) = precompiled.filter(|_| !repairs.excuses_host) {
                clang.args(["-Xclang=-include-pch", "-Xclang=/dev/stdin"]);
                clang.stdin(file.try_clone().map_err(failed)?);
            }
            clang.args(headers::provide(source.language, platform, side, needs, vendor, &run)?);
            clang.args(repairs.excuses_host.then_some("-fgpu-defer-diag"));
            clang.args(clang_args).args(run.arguments(vendor));
            // Lines tell our functions from the source's, and place the calls that we lack.
            let lines =
                if job.target.options().debug == Some(true) { "-g" } else { "-gline-tables-only" };
            clang.args((side != Side::Device).then_some(lines));
            let lookups = Lookups::of(&mut clang).map_err(failed)?;
            let output = clang.output().map_err(failed)?;
            if output.status.success()
                || !repairs.extend(&String::from_utf8_lossy(&output.stderr), &run, &job.root)
            {
                break (run, lookups, output);
            }
        };
        let mut absent = precompiled.map(|it| it.absent.clone()).unwrap_or_default();
        let mut found = diagnostics::read(&String::from_utf8_lossy(&stderr), &run);
        if !status.success() {
            run.scratch.check_room(0)?;
            found.retain(Diagnostic::is_error);
            found.truncate(MOST_ERRORS);
            if found.is_empty() {
                let error = Diagnostic::error(format!("clang failed on {purpose}"));
                found.push(error.note(format!("it ended with {status}")));
            }
            return Ok(Err(found));
        }
        if run.reads_original() && fs::read(&source.path).map_err(failed)? != source.bytes {
            Err(Diagnostic::error(format!("`{}` changed while it was compiled", source.name)))?;
        }

        let tool = platform.tool(repairs.needs);
        let heard = lookups.read().map_err(failed)?;
        absent.extend(heard.absent);
        let headers = headers::read(&run, job, tool, &absent).map_err(failed)?;
        if !heard.is_audible {
            found.push(
                Diagnostic::warning("cannot tell where this clang looks for headers")
                    .note("it is linked statically, so a new header that hides another goes unnoticed")
                    .because(Obstacle::UnfitTool(Tool::Clang)),
            );
        }
        Ok(Ok(Translation {
            bitcode: stdout,
            warnings: found.into_iter().chain(arguments::ignored(clang_args)).collect(),
            headers,
            tools: [Tool::Clang].into_iter().chain(tool).collect(),
        }))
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

    /// CUDA's headers as `command` reads them. They take longer than most sources do, and
    /// precompiling them takes no longer than reading them once.
    fn precompile(&mut self, mut command: Command) -> Option<&Precompiled> {
        let key = format!("{command:?}");
        if !self.precompiled.contains_key(&key) {
            let file = tempfile::tempfile().ok()?;
            let (first, empty) = ("__clang_cuda_runtime_wrapper.h", Path::new("/dev/null"));
            command.args(["-include", first, "-Xclang=-emit-pch", "-o-"]).arg(empty);
            let lookups = Lookups::of(&mut command).ok()?;
            let status = command.stdout(file.try_clone().ok()?).stderr(Stdio::null()).status();
            status.ok().filter(ExitStatus::success)?;
            if self.precompiled.len() == MOST_PRECOMPILED {
                self.precompiled.clear();
            }
            let absent = lookups.read().ok()?.absent;
            self.precompiled.insert(key.clone(), Precompiled { file, absent });
        }
        self.precompiled.get(&key)
    }
}

/// The program, with nothing of this process's that could change its output.
fn isolated(program: &Path) -> Command {
    let mut command = Command::new(program);
    let kept = env::vars_os().filter(|(name, _)| VARIABLES.iter().any(|kept| name == kept));
    command.env_clear().envs(kept).env("SOURCE_DATE_EPOCH", "0").stdin(Stdio::null());
    command
}
