//! `cargo gpukernel build`.

use super::{for_each, goal};
use crate::cli::Build;
use crate::environment;
use crate::failure::Result;
use crate::out_dir::Owner;
use crate::project::Project;
use crate::session::Session;
use crate::workspace::{self, Workspace};

pub(super) fn run(args: &Build, session: &mut Session<'_>) -> Result<()> {
    let workspace = Workspace::find(args.packages.manifest_path.as_deref())?;
    let members = workspace.select(&args.packages)?;
    workspace::check_asked_features(&members, &args.features)?;
    let (out_dir, owner) = match &args.out_dir {
        Some(folder) => (environment::current_dir()?.join(folder), Owner::User),
        None => (workspace.default_out_dir()?, Owner::Us),
    };
    for_each(session, members, |session, member| {
        let project = Project::of_package(member.package()?, &[], session.shell)?;
        let goal = goal(&args.targets, member.features(&args.features), &args.emit);
        if let Some(partition) = args.partition {
            return session.fill_cache(&project, &goal, partition);
        }
        let set = session.build(&project, &goal)?;
        session.install(&set, &out_dir.join(&*member.0.name), owner)
    })
}
