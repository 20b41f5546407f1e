//! The command lines with which an editor can read a project's C++ sources.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gpukernel_compiler::{Tool, clangd_arguments};

use super::{Goal, Session};
use crate::failure::{Failure, Result};
use crate::job_id::Purpose;
use crate::project::Project;

impl Session<'_> {
    /// That of each source, for its first target. Our own headers are written to `headers`.
    pub(crate) fn clangd_commands(
        &mut self,
        project: &Project,
        goal: &Goal,
        headers: &Path,
    ) -> Result<BTreeMap<PathBuf, Vec<String>>> {
        let (scanned, plan) = self.plan(project, goal)?;
        let clang = self.files.tool(Tool::Clang).unwrap_or("clang".as_ref()).to_string_lossy();
        let mut commands = BTreeMap::new();
        for planned in self.jobs(project, goal, &scanned, &plan, Purpose::Images)? {
            let joined = planned.job.joined.iter().flatten().map(|it| &it.0);
            for source in joined.chain([&*planned.source]) {
                if source.language.has_includes() && !commands.contains_key(&source.path) {
                    let arguments =
                        clangd_arguments(source, &planned.job, headers).map_err(|errors| {
                            self.shell.check(&errors).err().unwrap_or(Failure::Reported)
                        })?;
                    let (program, file) = (clang.to_string(), source.path.to_string_lossy().into());
                    commands.insert(
                        source.path.clone(),
                        [vec![program], arguments, vec![file]].concat(),
                    );
                }
            }
        }
        Ok(commands)
    }
}
