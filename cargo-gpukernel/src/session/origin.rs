//! Records what a set was made from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use gpukernel_build::shared::{cannot, paths};
use gpukernel_compiler::Header;
use gpukernel_model::manifest::{File, Origin};

use super::scan::Scanned;
use super::{Session, changes};
use crate::failure::Result;
use crate::project::Project;

/// Stands for the digest of a header that may have been read in another state, and matches none.
const UNSETTLED: &str = "changed during the build";

impl Session<'_> {
    /// The origin of a build that began at `start` and depends on `headers`.
    pub(super) fn origin(
        &self,
        project: &Project,
        scanned: &Scanned,
        headers: &BTreeSet<&Header>,
        start: SystemTime,
    ) -> Result<Origin> {
        let root = &project.root;
        let (mut inputs, mut data) = (scanned.inputs.clone(), BTreeMap::new());
        let mut absent = BTreeSet::new();
        let rust = scanned.rust.as_ref().map(|it| &it.inputs);
        let of_rust: Vec<_> = (rust.iter().flat_map(|it| &it.files))
            .map(|path| {
                let is_code = path.extension().is_some_and(|it| it == "rs" || it == "toml");
                (if is_code { Header::Own } else { Header::Data })(paths::name_from(root, path))
            })
            .collect();
        for header in headers.iter().copied().chain(&of_rust) {
            match header {
                Header::Own(name) | Header::Data(name) => {
                    let (path, name) = (root.join(name), header_name(root, name));
                    let unreadable = cannot("read", &path);
                    if let Header::Data(_) = header {
                        data.insert(
                            name.clone(),
                            self.files.exact_digest(&path).map_err(&unreadable)?,
                        );
                    }
                    let digest = self.files.digest(&path).map_err(unreadable)?;
                    let has_changed = changes::has_changed(&path, start);
                    inputs.insert(name, if has_changed { UNSETTLED.to_owned() } else { digest });
                }
                Header::Absent(name) => {
                    let end = if name.ends_with('/') { "/" } else { "" };
                    absent.insert(header_name(root, name.trim_end_matches('/')) + end);
                }
                Header::Vendor(..) | Header::System(_) => {}
            }
        }
        let files = |digests: BTreeMap<_, _>| {
            digests.into_iter().map(|(path, sha256)| File { path, sha256 }).collect()
        };
        let absent = Vec::from_iter(absent);
        let rust = rust.map(|it| it.origin.clone());
        Ok(Origin {
            inputs: files(inputs),
            data: files(data),
            absent,
            rust,
            ..project.origin.clone()
        })
    }
}

/// The plainest name of a header. A `..` must stay if it leads out of a linked folder.
fn header_name(root: &Path, spelled: &str) -> String {
    let plain = paths::name_from(root, spelled.as_ref());
    // One that is absent is known by its folder.
    let real = |name: &str| root.join(name).parent()?.canonicalize().ok();
    if plain == spelled || real(&plain) == real(spelled) { plain } else { spelled.to_owned() }
}
