//! The files that jobs read beyond their sources: libraries, headers and the vendors' tools.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use gpukernel_build::shared::Fallible;
use gpukernel_compiler::{Header, Tool, Toolkit};
use gpukernel_model::Diagnostic;

use crate::cache::{Cache, Digests, Ingredients, Needs};
use crate::plan::PlannedTarget;
use crate::toolkit;

/// What a session knows of files.
pub(super) struct Files {
    pub(super) cache: Cache,
    pub(super) toolkit: Toolkit,
    digests: Digests,
}

impl Files {
    pub(super) fn new(cache: Cache) -> Self {
        Self { cache, toolkit: toolkit::find(), digests: Digests::default() }
    }

    pub(super) fn digest(&self, path: &Path) -> io::Result<String> {
        self.digests.of(path, &self.cache)
    }

    pub(super) fn tool(&self, tool: Tool) -> Option<&Path> {
        self.toolkit.0.get(&tool)?.as_deref().ok()
    }

    /// The digests of the libraries that a target links.
    pub(super) fn libraries(&self, planned: &PlannedTarget, root: &Path) -> Fallible<Vec<String>> {
        let digests = planned.target.options().link.iter().map(|name| {
            self.digest(&root.join(name)).map_err(|cause| {
                Diagnostic::error(format!("cannot read the library `{name}`: {cause}"))
                    .at(planned.layer.places.get("link").or(planned.location.as_ref()).cloned())
                    .note(format!("looked for `{}`", root.join(name).display()))
                    .help("paths in `link` start from the manifest that names them")
                    .into()
            })
        });
        digests.collect()
    }

    /// Today's digests of what `needs` names, unless something in it is gone.
    pub(super) fn resolve(&self, needs: &Needs, root: &Path) -> Option<Ingredients> {
        let tools = needs
            .tools
            .iter()
            .map(|&tool| Some((tool.to_string(), self.digest(self.tool(tool)?).ok()?)));
        let headers = needs.headers.iter().map(|header| {
            let path = header.path(root, &self.toolkit)?;
            let state = match header {
                Header::Absent(_) => path.is_file().to_string(),
                _ => self.digest(&path).ok()?,
            };
            Some((header.to_string(), state))
        });
        tools.chain(headers).collect::<Option<_>>().map(Ingredients)
    }

    /// Whether something in `needs` changed after `start`, when a worker may have read it already.
    pub(super) fn changed_since(&self, start: SystemTime, needs: &Needs, root: &Path) -> bool {
        let mut times = self.paths(needs, root).filter_map(|path| {
            let file = path.metadata().ok()?;
            let time = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec() as u32);
            Some(SystemTime::UNIX_EPOCH + time)
        });
        times.any(|time| (start..=SystemTime::now()).contains(&time))
    }

    /// What a build script must watch for `needs`. Cargo would run it for ever if it watched a
    /// file that is not there, so the folder stands in for that.
    pub(super) fn to_watch(&self, needs: &Needs, root: &Path) -> impl Iterator<Item = PathBuf> {
        self.paths(needs, root).filter_map(move |path| {
            path.ancestors().take(2).find(|it| it.exists() && *it != root).map(Path::to_owned)
        })
    }

    fn paths(&self, needs: &Needs, root: &Path) -> impl Iterator<Item = PathBuf> {
        let tools = needs.tools.iter().filter_map(|&tool| self.tool(tool)).map(Path::to_owned);
        tools.chain(needs.headers.iter().filter_map(|header| header.path(root, &self.toolkit)))
    }
}
