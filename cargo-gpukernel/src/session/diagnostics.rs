//! Puts what workers said in its place. They know a source only by its contents.

use std::path::Path;

use gpukernel_compiler::{Compiled, Outcome};
use gpukernel_model::{Chip, Diagnostic, Location};

use super::jobs::PlannedJob;
use crate::advice::advised;
use crate::job_id::Purpose;
use crate::project::Project;
use crate::shell::{Shell, Subject};

/// Shows the jobs' warnings and errors in the order of the plan, each once for all its chips.
pub(super) fn show(
    jobs: &[PlannedJob<'_>],
    outcomes: &[Option<Outcome<Compiled>>],
    project: &Project,
    shell: &Shell,
) {
    let finished: Vec<_> =
        jobs.iter().zip(outcomes).filter_map(|(job, it)| Some((job, it.as_ref()?))).collect();
    for module in finished.chunk_by(|(a, _), (b, _)| a.module == b.module) {
        let mut distinct: Vec<(&Diagnostic, Vec<Chip>)> = Vec::new();
        for (job, outcome) in module {
            for diagnostic in
                outcome.as_ref().map_or_else(|errors| errors, |compiled| &compiled.warnings)
            {
                let known = distinct.iter().position(|(known, _)| *known == diagnostic);
                distinct.extend(known.is_none().then(|| (diagnostic, Vec::new())));
                let place = known.unwrap_or(distinct.len() - 1);
                // Host code is for no chip.
                if job.id.purpose != Purpose::HostCode && !distinct[place].1.contains(&job.chip()) {
                    distinct[place].1.push(job.chip());
                }
            }
        }
        let PlannedJob { found, source, .. } = module[0].0;
        for (diagnostic, chips) in distinct {
            let mut diagnostic = diagnostic.clone();
            diagnostic.location.get_or_insert_with(|| found.location.clone());
            let subject = Subject { module: &found.info.name, chips: &chips };
            let diagnostic = advised(diagnostic, project.medium(), Some(subject));
            shell.diagnostic_of(&anchored(diagnostic, &source.path, &project.root), Some(subject));
        }
    }
}

/// The warning for a module with no image, whose `job` for signatures gave `errors`.
pub(super) fn without_methods(
    job: &PlannedJob<'_>,
    errors: Vec<Diagnostic>,
    project: &Project,
) -> Diagnostic {
    let (name, chip) = (&job.found.info.name, job.chip());
    let subject = Subject { module: name, chips: &[chip] };
    let first = errors.into_iter().next().map(|it| advised(it, project.medium(), Some(subject)));
    let notes = first.iter().map(|error| format!("for {chip}: {}", error.message)).collect();
    let message = format!("`{name}` has no launch methods, since its kernels cannot be read");
    let warning = Diagnostic::warning(message).at(job.found.location.clone());
    Diagnostic { notes, help: first.and_then(|error| error.help), ..warning }
}

/// Makes every file that `diagnostic` names an absolute path. `own` is the source that it is about.
pub(super) fn anchored(mut diagnostic: Diagnostic, own: &Path, root: &Path) -> Diagnostic {
    for location in diagnostic.locations_mut() {
        let path = location.file.as_ref().map_or_else(|| own.to_owned(), |file| root.join(file));
        location.file = Some(path.to_string_lossy().into_owned());
    }
    let whole_file = Location { file: Some(own.to_string_lossy().into()), line: 0, column: 0 };
    diagnostic.location.get_or_insert(whole_file);
    diagnostic
}
