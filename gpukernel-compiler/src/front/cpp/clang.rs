//! Runs clang.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, io};

use gpukernel_model::Diagnostic;

use super::files::Files;
use super::{Platform, arguments, diagnostics, headers};
use crate::front::Request;
use crate::{Header, Outcome, Tool};

/// That of the LLVM inside us, which can read no later bitcode.
const VERSION: &str = "22";

/// What clang needs to start. The others could add arguments and header folders.
const VARIABLES: [&str; 2] = ["PATH", "LD_LIBRARY_PATH"];

/// The most precompiled headers that are kept. Each takes about 10 MB.
const MOST_PRECOMPILED: usize = 16;

/// What clang made of a source.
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
    /// CUDA's headers, by the command that precompiled them. The files have no name, so they go
    /// when this process does, however it ends.
    precompiled: HashMap<String, File>,
}

impl Clang {
    /// Compiles a source with the headers of `platform`. The inner errors are clang's own.
    pub(super) fn translate(
        &mut self,
        request: &Request<'_>,
        platform: Platform,
    ) -> Outcome<Outcome<Translation>> {
        let Request { source, job, .. } = *request;
        let purpose = format!("`{}` on {}", source.name, job.target.chip());
        let program = job.toolkit.require(Tool::Clang, &purpose, None)?;
        self.check_version(program)?;
        if let Some(tool) = platform.tool() {
            job.toolkit.require(tool, &purpose, None)?;
        }
        let vendor = platform.tool().and_then(|tool| job.toolkit.header_folder(tool));
        let clang_args = &job.target.options().clang_args;
        let command = || {
            let mut command = isolated(program);
            command.current_dir(&job.root).args(arguments::of(
                source.language,
                &job.target,
                platform,
                vendor,
            ));
            command
        };

        let failed = |error: io::Error| {
            Diagnostic::error(format!("cannot run clang for {purpose}: {error}"))
        };
        let files = Files::new(source, &job.root).map_err(failed)?;
        fs::write(files.contents(), source.text()?).map_err(failed)?;

        let mut clang = command();
        if platform == Platform::Cuda && arguments::allow_precompiling(clang_args) {
            let mut precompile = command();
            precompile.args(clang_args);
            // If the headers do not compile, the source's own run will say why.
            if let Some(header) = self.precompile(precompile).map_err(failed)? {
                clang.args(["-Xclang=-include-pch", "-Xclang=/dev/stdin"]).stdin(header);
            }
        }
        clang.args(headers::provide(source.language, platform, &files).map_err(failed)?);
        clang.args(clang_args).args(files.arguments(vendor));

        let Output { status, stderr, .. } = clang.output().map_err(failed)?;
        let mut found = diagnostics::read(&String::from_utf8_lossy(&stderr), &files);
        if !status.success() {
            found.retain(Diagnostic::is_error);
            if found.is_empty() {
                let error = Diagnostic::error(format!("clang failed on {purpose}"));
                found.push(error.note(format!("it ended with {status}")));
            }
            return Ok(Err(found));
        }
        Ok(Ok(Translation {
            bitcode: fs::read(files.bitcode()).map_err(failed)?,
            warnings: found,
            headers: headers::read(&files, job, platform).map_err(failed)?,
            tools: [Tool::Clang].into_iter().chain(platform.tool()).collect(),
        }))
    }

    fn check_version(&mut self, program: &Path) -> Outcome<()> {
        if self.checked.as_deref() == Some(program) {
            return Ok(());
        }
        let refuse = |problem: String| {
            Diagnostic::error(format!("`{}` {problem}", program.display()))
                .help(Tool::HOW_TO_GET_CLANG)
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
    fn precompile(&mut self, mut command: Command) -> io::Result<Option<File>> {
        let key = format!("{command:?}");
        if !self.precompiled.contains_key(&key) {
            let file = tempfile::tempfile()?;
            command.args([
                "-include",
                "__clang_cuda_runtime_wrapper.h",
                "-Xclang=-emit-pch",
                "-o-",
                "/dev/null",
            ]);
            if !command.stdout(file.try_clone()?).stderr(Stdio::null()).status()?.success() {
                return Ok(None);
            }
            if self.precompiled.len() == MOST_PRECOMPILED {
                self.precompiled.clear();
            }
            self.precompiled.insert(key.clone(), file);
        }
        self.precompiled[&key].try_clone().map(Some)
    }
}

/// The program, with nothing of this process's that could change its output.
fn isolated(program: &Path) -> Command {
    let mut command = Command::new(program);
    let kept = env::vars_os().filter(|(name, _)| VARIABLES.iter().any(|kept| name == kept));
    command.env_clear().envs(kept).env("SOURCE_DATE_EPOCH", "0").stdin(Stdio::null());
    command
}
