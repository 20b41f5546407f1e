//! Lays results out as an artifact set, with its bindings and manifest.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use gpukernel_build::shared::digest;
use gpukernel_build::shared::set::{self, ArtifactSet};
use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::{Bindings, File, HostObject, Image, Manifest, Module};

use super::diagnostics::anchored;
use super::jobs::Built;
use super::scan::Scanned;
use super::{Goal, Session};
use crate::bindings;
use crate::cache::Key;
use crate::failure::Result;
use crate::plan::Plan;
use crate::project::Project;

/// Names that Windows keeps for devices, but for those that end in a digit.
const RESERVED: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

/// The longest folder name that is kept whole.
const LONGEST: usize = 64;

impl Session<'_> {
    pub(super) fn assemble(
        &self,
        project: &Project,
        scanned: &Scanned,
        plan: &Plan,
        built: &[Built<'_>],
        goal: &Goal,
        start: SystemTime,
    ) -> Result<ArtifactSet> {
        let folders = folders(plan.coverage.modules.iter().map(|module| &*module.name));
        let mut files = BTreeMap::new();
        let mut add = |path: String, bytes: Vec<u8>| {
            let file = File { path: path.clone(), sha256: digest::of_bytes(&bytes) };
            files.insert(path, bytes);
            file
        };

        let modules = plan.modules.iter().map(|module| &module.found);
        let modules = modules.map(|found| Module {
            name: found.info.name.clone(),
            source: found.source.clone(),
            ..Module::default()
        });
        let mut modules: Vec<_> = modules.collect();

        let mut versions = BTreeMap::<&str, Vec<bindings::Version<'_>>>::new();
        for (job, compiled) in built {
            let module = &mut modules[job.module];
            if let (Some(needs), Some(host), [object]) =
                (compiled.host_needs.clone(), job.host(), &*compiled.images)
            {
                // Namesakes share a folder.
                let twins = plan.modules[..job.module]
                    .iter()
                    .filter(|it| it.found.info.name == module.name)
                    .count();
                let path = format!("{}/host{twins}-{}.o", folders[&*module.name], portable(host));
                let File { path, sha256 } = add(path, object.bytes.clone());
                module.host_objects.push(HostObject { host: host.to_owned(), path, sha256, needs });
                continue;
            }
            versions.entry(&job.found.info.name).or_default().push(
                match goal.is_for_first_release() {
                    true => bindings::Version::plain(job.chip(), &compiled.kernels),
                    false => bindings::Version::of(job.chip(), compiled, &job.found.info),
                },
            );
            let host = job.host().map(|host| format!("-{}", portable(host))).unwrap_or_default();
            let stem = format!("{}/{}{host}", folders[&*module.name], job.chip().file_stem());
            for image in &compiled.images {
                let File { path, sha256 } =
                    add(format!("{stem}.{}", image.format.extension()), image.bytes.clone());
                module.images.push(Image {
                    chip: job.chip(),
                    format: image.format,
                    path,
                    sha256,
                    options: job.planned.target.options().clone(),
                    ptx_version: compiled.ptx_version,
                    cpu: compiled.cpu.clone(),
                    kernels: compiled.kernels.clone(),
                    globals: compiled.globals.clone(),
                });
            }
            for stage in &compiled.stages {
                module
                    .stages
                    .push(add(format!("{stem}.{}", stage.extension), stage.text.clone().into()));
            }
        }

        let shared = bindings::Shared::among(&versions);
        let shared_bindings = shared.text().map(|text| add("shared.rs".into(), text.into()));
        let mut all_bindings = Vec::new();
        let mut diagnostics = Vec::new();
        for namesakes in modules.chunk_by(|a, b| a.name == b.name) {
            let Module { name, source, .. } = &namesakes[0];
            let in_rust = scanned.rust.as_ref().and_then(|it| it.declared.get(source));
            let (text, found) = self.bindings(
                &versions.remove(&**name).unwrap_or_default(),
                in_rust,
                shared.of(name),
            );
            diagnostics.extend(
                found
                    .into_iter()
                    .map(|it| anchored(it, &scanned.sources[source].path, &project.root)),
            );
            let File { path, sha256 } =
                add(format!("{}/bindings.rs", folders[&**name]), text.into());
            all_bindings.push(Bindings { module: name.clone(), path, sha256 });
        }
        self.shell.check(&diagnostics)?;

        let headers = built.iter().flat_map(|(_, compiled)| &compiled.headers).collect();
        let manifest = Manifest {
            format: if plan.coverage.modules.iter().any(|it| it.has_host_code) { 2 } else { 1 },
            compiler: env!("CARGO_PKG_VERSION").to_owned(),
            package: project.package.clone(),
            modules,
            bindings: all_bindings,
            shared_bindings,
            origin: self.origin(project, scanned, &headers, start)?,
            coverage: plan.coverage.clone(),
            ..Manifest::default()
        };
        Ok(ArtifactSet { manifest: set::sealed(manifest), files })
    }

    /// Formatting bindings would be a quarter of a build that compiles nothing, so they are cached.
    fn bindings(
        &self,
        versions: &[bindings::Version<'_>],
        in_rust: Option<&bindings::InRust>,
        shared: &[bindings::Import],
    ) -> (String, Vec<Diagnostic>) {
        let json =
            serde_json::to_string(&(versions, in_rust, shared)).expect("every map has text keys");
        let (cache, key) = (&self.files.cache, Key::new("bindings", &[&json]));
        cache.get(&key).unwrap_or_else(|| {
            let generated = bindings::generate(versions, in_rust, shared);
            cache.put(&key, &generated);
            generated
        })
    }
}

/// Gives a kernel one name on every chip. It has a longer one where it has overloads.
pub(super) fn agree_on_names(built: &mut [Built<'_>]) {
    let mut longest = BTreeMap::<_, String>::new();
    for (job, compiled) in built.iter().filter(|(job, _)| job.source.language.has_overloads()) {
        for kernel in &compiled.kernels {
            let name = longest.entry((&job.found.info.name, kernel.symbol.clone())).or_default();
            if kernel.name.len() > name.len() {
                name.clone_from(&kernel.name);
            }
        }
    }
    for (job, compiled) in built.iter_mut().filter(|(job, _)| job.source.language.has_overloads()) {
        for kernel in &mut compiled.kernels {
            if let Some(name) = longest.get(&(&job.found.info.name, kernel.symbol.clone())) {
                kernel.name.clone_from(name);
            }
        }
    }
}

/// A folder for each module name. A module's name can be any text, and a set must unpack on file
/// systems that ignore case, so a name that will not do as it is gets a digest.
fn folders<'a>(names: impl Iterator<Item = &'a str> + Clone) -> BTreeMap<&'a str, String> {
    let mut spellings = BTreeMap::<_, BTreeSet<_>>::new();
    names
        .clone()
        .for_each(|name| _ = spellings.entry(name.to_lowercase()).or_default().insert(name));
    let folder = |name: &str| {
        let lower = name.to_lowercase();
        let will_do = portable(name) == name
            && (1..=LONGEST).contains(&name.len())
            && !RESERVED.contains(&lower.trim_end_matches(|c: char| c.is_ascii_digit()))
            && spellings[&lower].len() == 1;
        if will_do {
            return name.to_owned();
        }
        // No name that stays as it is has a `+`.
        format!("{:.LONGEST$}+{:.12}", portable(name), digest::of_bytes(name.as_bytes()))
    };
    names.map(|name| (name, folder(name))).collect()
}

fn portable(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_would_not_unpack_everywhere_change() {
        let names = ["blas", "Gemm", "a.b", "a_b", "../x", "aux", "COM1", "Norm", "norm", ""];
        let folders = folders(names.into_iter());
        let kept: Vec<_> = names.into_iter().filter(|name| folders[name] == *name).collect();
        assert_eq!(kept, ["blas", "Gemm", "a_b"]);
        assert!(folders["../x"].starts_with("___x+"));
        assert_ne!(folders["Norm"].to_lowercase(), folders["norm"]);
    }
}
