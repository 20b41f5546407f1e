//! `cargo gpukernel report`.

use std::path::Path;

use gpukernel_build::shared::set::{self, ArtifactSet};
use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::{self, Image, Manifest, Wanted};

use super::{for_each, goal};
use crate::cli::{Report, ReportFormat};
use crate::failure::Result;
use crate::limits::Limits;
use crate::project::Project;
use crate::report;
use crate::session::Session;
use crate::shell::Message;
use crate::workspace::{self, Workspace};

pub(super) fn run(args: &Report, session: &mut Session<'_>) -> Result<()> {
    if args.format == ReportFormat::Json {
        session.shell.use_json();
    }
    let baselines = args.baseline.as_deref().map(sets_in).transpose()?;
    let baselines = baselines.as_deref();
    if let Some(folder) = &args.artifacts {
        let named = &args.packages.package;
        let mut sets = sets_in(folder)?;
        // A package that only the baseline has is one whose kernels have all been removed.
        for package in baselines.into_iter().flatten().map(|set| &set.manifest.package) {
            if sets.iter().all(|set| set.manifest.package != *package) {
                let manifest = Manifest { package: package.clone(), ..Manifest::default() };
                sets.push(ArtifactSet { manifest, ..ArtifactSet::default() });
            }
        }
        let is_of = |set: &ArtifactSet, name: &String| set.manifest.package.as_ref() == Some(name);
        if let Some(name) = named.iter().find(|name| !sets.iter().any(|set| is_of(set, name))) {
            let message = format!("`{}` has no artifact set of `{name}`", folder.display());
            return Err(Diagnostic::error(message).into());
        }
        sets.retain(|set| named.is_empty() || named.iter().any(|name| is_of(set, name)));
        let wanted = goal(&args.targets, None, &[]).wanted;
        return for_each(session, sets, |session, set| {
            show(set, baselines, &wanted, Limits::default(), args, session)
        });
    }

    let workspace = Workspace::find(args.packages.manifest_path.as_deref())?;
    let members = workspace.select(&args.packages)?;
    workspace::check_asked_features(&members, &args.features)?;
    for_each(session, members, |session, member| {
        let project = Project::of_package(member.package()?, &[], session.shell)?;
        let goal = goal(&args.targets, member.features(&args.features), &[]);
        // The table is most wanted when a budget is broken, so it comes before the errors.
        let (set, over_budget) = session.build_unchecked(&project, &goal)?;
        show(set, baselines, &goal.wanted, project.settings.limits, args, session)?;
        session.shell.check(&over_budget)
    })
}

fn show(
    mut set: ArtifactSet,
    baselines: Option<&[ArtifactSet]>,
    wanted: &Wanted,
    limits: Limits,
    args: &Report,
    session: &mut Session<'_>,
) -> Result<()> {
    // A stored set was made with no regard to `--chips`, which can only filter it.
    let is_stored = args.artifacts.is_some();
    let is_shown = |image: &Image| {
        wanted.admits(image.chip)
            && (!is_stored || wanted.chips.is_empty() || wanted.chips.contains(&image.chip))
    };
    set.manifest.modules.iter_mut().for_each(|it| it.images.retain(is_shown));
    let mut rows = report::rows(&set, limits, session)?;
    if let Some(baselines) = baselines {
        let same_package = baselines.iter().find(|it| it.manifest.package == set.manifest.package);
        let mut baseline = same_package.cloned().unwrap_or_default();
        // What this build did not ask for has not been removed.
        let Manifest { coverage, modules, .. } = &set.manifest;
        baseline.manifest.modules.retain(|old| {
            modules.iter().any(|it| it.name == old.name)
                || coverage.modules.iter().all(|it| it.name != old.name)
        });
        let was_asked_for = |image: &Image| {
            let mut built = modules.iter().flat_map(|it| &it.images);
            (wanted.chips.is_empty() || built.any(|it| it.chip == image.chip))
                && image.host().is_none_or(|host| wanted.hosts.iter().any(|it| it == host))
        };
        for module in &mut baseline.manifest.modules {
            module.images.retain(|image| is_shown(image) && (is_stored || was_asked_for(image)));
        }
        report::compare(&mut rows, report::rows(&baseline, limits, session)?);
    }

    let title = set.manifest.package.as_deref().unwrap_or("kernels");
    rows.iter().for_each(|row| session.shell.message(&Message::Kernel(serde_json::json!(row))));
    session.shell.print(match args.format {
        ReportFormat::Markdown => report::markdown(title, &rows),
        ReportFormat::Table | ReportFormat::Json => report::terminal(title, &rows),
    });
    Ok(())
}

/// The artifact set in `folder`, or those in its subfolders, as `build --out-dir` leaves them.
fn sets_in(folder: &Path) -> Result<Vec<ArtifactSet>> {
    let walk = walkdir::WalkDir::new(folder).max_depth(1).follow_links(true).sort_by_file_name();
    let folders = walk.into_iter().flatten().filter(|entry| set::exists(entry.path()));
    let sets: Vec<_> =
        folders.map(|entry| ArtifactSet::read(entry.path())).collect::<Result<_, _>>()?;
    if sets.is_empty() {
        return Err(Diagnostic::error(format!(
            "there is no artifact set in `{}`",
            folder.display()
        ))
        .note(format!("looked for `{}` there and in its subfolders", manifest::FILE_NAME))
        .help("make one with `cargo gpukernel build --out-dir DIR`")
        .into());
    }
    Ok(sets)
}
