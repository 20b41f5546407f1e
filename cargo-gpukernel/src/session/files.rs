//! The files that jobs read beyond their sources: libraries, headers and the vendors' tools.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gpukernel_build::shared::digest::Reading;
use gpukernel_build::shared::{Fallible, paths};
use gpukernel_compiler::{Header, Tool, Toolkit};
use gpukernel_model::Diagnostic;

use super::changes;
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
        self.digests.of(path, Reading::Code, &self.cache)
    }

    pub(super) fn exact_digest(&self, path: &Path) -> io::Result<String> {
        self.digests.of(path, Reading::Data, &self.cache)
    }

    pub(super) fn tool(&self, tool: Tool) -> Option<&Path> {
        self.toolkit.get(tool)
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
                Header::Absent(name) => paths::has_appeared(root, name).to_string(),
                Header::Data(_) | Header::System(_) => self.exact_digest(&path).ok()?,
                _ => self.digest(&path).ok()?,
            };
            Some((header.to_string(), state))
        });
        tools.chain(headers).collect::<Option<_>>().map(Ingredients)
    }

    /// Whether something in `needs` changed after `start`, when a worker may have read it already.
    pub(super) fn changed_since(&self, start: SystemTime, needs: &Needs, root: &Path) -> bool {
        self.paths(needs, root).any(|path| changes::has_changed(&path, start))
    }

    /// What a build script must watch for `needs`, whether or not it is there.
    pub(super) fn paths(&self, needs: &Needs, root: &Path) -> impl Iterator<Item = PathBuf> {
        let tools = needs.tools.iter().filter_map(|&tool| self.tool(tool)).map(Path::to_owned);
        tools.chain(needs.headers.iter().filter_map(|header| header.path(root, &self.toolkit)))
    }
}
