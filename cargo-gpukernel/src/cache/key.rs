//! Cache keys, and what goes into them. No path and no time does.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use std::{env, fmt, fs};

use gpukernel_build::shared::digest;
use gpukernel_compiler::{Compiled, Header, Job, ModuleInfo, Part, Source, Tool};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// What tells this binary from any other, and so stands for the format of entries too. LLVM and
/// MLIR are inside it. The linker's stamp is a digest that costs nothing to read.
static COMPILER: LazyLock<String> = LazyLock::new(|| match buildid::build_id() {
    Some(stamp) => digest::of_bytes(stamp),
    None => {
        digest::of_bytes(&env::current_exe().and_then(fs::read).expect("a program can read itself"))
    }
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key([u8; 32]);

impl Key {
    /// The key of `fields`, in the family `kind`, for this compiler.
    pub(crate) fn new(kind: &str, fields: &[&str]) -> Self {
        Self::hash([&COMPILER, kind].iter().chain(fields).map(|field| field.as_bytes()))
    }

    /// The key of something that every release reads alike.
    pub(super) fn lasting(kind: &str, field: &[u8]) -> Self {
        Self::hash([kind.as_bytes(), field])
    }

    /// This key, made more particular by `more`.
    pub(crate) fn with(&self, more: &Ingredients) -> Self {
        let fields = more.0.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_bytes()]);
        Self::hash([self.0.as_slice()].into_iter().chain(fields))
    }

    /// What proves that `payload` is whole, and was stored under this key.
    pub(super) fn seal(&self, payload: &[u8]) -> [u8; 32] {
        Self::hash([&self.0, payload]).0
    }

    fn hash<'a>(fields: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = Sha256::new();
        for field in fields {
            hasher.update((field.len() as u64).to_le_bytes());
            hasher.update(field);
        }
        Self(hasher.finalize().into())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// What a result depends on. Each name fits the sentence "… changed".
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ingredients(pub(crate) BTreeMap<String, String>);

impl Ingredients {
    /// All that is known of a job before it runs. `libraries` are the digests of its `link`.
    pub(crate) fn of_job(
        source: &Source,
        module: &ModuleInfo,
        job: &Job,
        libraries: &[String],
    ) -> Self {
        // A fingerprint leaves out what no kernel of its own source reaches.
        let joined = job.joined.as_ref().map(|others| {
            let all =
                [(source, job.module)].into_iter().chain(others.iter().map(|it| (&it.0, it.1)));
            Vec::from_iter(all.map(|(it, module)| (&it.name, module, digest::of_bytes(&it.bytes))))
        });
        // Kept stages can show positions too.
        let position = (module.embeds_position(&job.target) || !job.emit.is_empty())
            .then_some((&source.name, module.first_line));
        // What lies beside a generated source is known only by its absolute path.
        let is_generated = job.root.join(&source.name) != source.path;
        let folder =
            (source.language.has_includes() && is_generated).then(|| source.path.to_string_lossy());
        let named = [
            ("its source", json!([source.language, module.name, module.fingerprint])),
            ("its place in the sources", json!((position, folder))),
            ("a joined source", json!(joined)),
        ];
        Self::of_work(job, libraries, named)
    }

    /// The same for one part of a module, and the job that it gets.
    pub(crate) fn of_part(part: &Part, job: &Job, libraries: &[String]) -> Self {
        Self::of_work(job, libraries, [("its code", json!(part.digest()))])
    }

    fn of_work<const N: usize>(job: &Job, libraries: &[String], own: [(&str, Value); N]) -> Self {
        let chip = job.target.chip();
        let mut options = job.target.options().clone();
        options.link.clear();
        let is_object = !chip.backend().is_gpu() || job.host_side.is_some();
        let host = is_object.then_some((&job.host, job.cpu_interface, &job.host_side));
        let common = [
            ("the compiler", json!(*COMPILER)),
            ("its options", json!([chip, options, host])),
            ("a linked library", json!(libraries)),
            ("`--emit`", json!((&job.emit, job.signatures_only))),
        ];
        let named = common.into_iter().chain(own);
        Self(named.map(|(name, value)| (name.to_owned(), value.to_string())).collect())
    }

    pub(crate) fn key(&self) -> Key {
        Key::new("job", &[]).with(self)
    }

    /// The names of the ingredients that `earlier` has otherwise.
    pub(crate) fn changed_since<'a>(&self, earlier: &'a Self) -> impl Iterator<Item = &'a str> {
        let changed = earlier.0.iter().filter(|&(name, value)| self.0.get(name) != Some(value));
        changed.map(|(name, _)| name.as_str())
    }
}

/// What a job turned out to read, beyond its source and libraries.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Needs {
    pub(crate) tools: BTreeSet<Tool>,
    pub(crate) headers: BTreeSet<Header>,
}

impl Needs {
    pub(crate) fn of(compiled: &Compiled) -> Self {
        Self { tools: compiled.tools.clone(), headers: compiled.headers.clone() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tools.is_empty() && self.headers.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use gpukernel_compiler::{Language, Stage, Toolkit};
    use gpukernel_model::Target;

    use super::*;
    use crate::settings::tests::module;

    struct Inputs {
        source: Source,
        module: ModuleInfo,
        job: Job,
        libraries: Vec<String>,
    }

    fn target(chip: &str, options: &str) -> Target {
        Target::new(chip.parse().unwrap(), serde_json::from_str(options).unwrap()).unwrap()
    }

    /// Whether `edit` changes the key of a job for `base`.
    fn changes_key(base: &Target, edit: impl Fn(&mut Inputs)) -> bool {
        let (name, path) = ("k/a.mlir".into(), "/p/k/a.mlir".into());
        let mut inputs = Inputs {
            source: Source { name, path, language: Language::Mlir, bytes: Vec::new() },
            module: module("a"),
            job: Job {
                module: 0,
                joined: None,
                host_side: None,
                target: base.clone(),
                root: "/p".into(),
                host: "x86_64-unknown-linux-gnu".into(),
                cpu_interface: gpukernel_model::CPU_INTERFACE,
                emit: BTreeSet::new(),
                signatures_only: false,
                toolkit: Toolkit::default(),
                keep: "/kept".into(),
            },
            libraries: vec!["1".into(), "2".into()],
        };
        let key =
            |of: &Inputs| Ingredients::of_job(&of.source, &of.module, &of.job, &of.libraries).key();
        let before = key(&inputs);
        edit(&mut inputs);
        key(&inputs) != before
    }

    #[test]
    fn each_ingredient_counts() {
        let plain = target("sm_80", "{}");
        assert!(changes_key(&plain, |it| it.module.fingerprint.push('x')));
        assert!(changes_key(&plain, |it| it.module.name.push('x')));
        assert!(changes_key(&plain, |it| it.source.language = Language::LlvmIr));
        assert!(changes_key(&plain, |it| it.job.target = target("sm_86", "{}")));
        assert!(changes_key(&plain, |it| it.job.target = target("sm_80", r#"{"ftz": true}"#)));
        assert!(changes_key(&plain, |it| it.libraries.reverse()));
        assert!(changes_key(&plain, |it| _ = it.job.emit.insert(Stage::Asm)));
        assert!(changes_key(&plain, |it| it.job.signatures_only = true));
        assert!(changes_key(&target("cpu", "{}"), |it| it.job.host = "aarch64-apple-darwin".into()));
    }

    #[test]
    fn places_count_only_where_images_hold_them() {
        let (plain, debug) = (target("sm_80", "{}"), target("sm_80", r#"{"debug": true}"#));
        assert!(changes_key(&debug, |it| it.module.first_line += 1));
        assert!(changes_key(&debug, |it| it.source.name = "b.mlir".into()));
        assert!(
            !changes_key(&debug, |it| (it.source.path, it.job.root) = ("/q/a".into(), "/q".into()))
        );
        assert!(!changes_key(&plain, |it| (it.module.first_line, it.job.module) = (9, 9)));
        assert!(!changes_key(&plain, |it| it.source.name = "b.mlir".into()));
        assert!(!changes_key(&plain, |it| it.job.host = "aarch64-apple-darwin".into()));
    }

    #[test]
    fn fields_do_not_run_together() {
        assert_ne!(Key::new("kind", &["ab", "c"]), Key::new("kind", &["a", "bc"]));
    }
}
