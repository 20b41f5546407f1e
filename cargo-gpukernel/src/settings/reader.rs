//! Turns tables into [`Settings`], and whatever is wrong with them into diagnostics.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use gpukernel_build::shared::paths;
use gpukernel_build::shared::scan::Glob;
use gpukernel_model::{Backend, Chip, ChipError, Diagnostic, Options};
use regex::Regex;
use serde_json::{Value, json};

use super::{Budget, Layer, Node, Rule, Scope, Settings, Stated, TargetEntry};
use crate::limits::{MAX_JOB_SECONDS, MAX_NESTING_DEPTH, MAX_SOURCE_BYTES};
use crate::suggest;

const WORKSPACE_KEYS: &[&str] = &[
    "targets",
    "dev-targets",
    "cpu-hosts",
    "host-code-hosts",
    MAX_SOURCE_BYTES,
    MAX_NESTING_DEPTH,
    MAX_JOB_SECONDS,
];
const PACKAGE_KEYS: &[&str] = &["sources", "exclude", "rust-sources", "rust-crates", "modules"];
const RULE_KEYS: &[&str] = &[
    "match",
    "path",
    "targets",
    "dev-targets",
    "extra-targets",
    "exclude-targets",
    "required-features",
    "join",
    "variants",
];

/// Reads the tables of one manifest.
pub(super) struct Reader<'a> {
    root: &'a Path,
    /// The manifest's folder as seen from the package, where the paths that it names start.
    base: PathBuf,
    errors: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(root: &'a Path, base: PathBuf) -> Self {
        Self { root, base, errors: Vec::new() }
    }

    pub(super) fn finish(self) -> Vec<Diagnostic> {
        self.errors
    }

    pub(super) fn workspace(&mut self, table: Node<'_>, settings: &mut Settings) {
        let mut scope = Scope::default();
        for field in self.table(table) {
            self.inheritable(field, settings, &mut scope, WORKSPACE_KEYS);
        }
        settings.scopes.push(scope);
    }

    pub(super) fn package(&mut self, table: Node<'_>, settings: &mut Settings) {
        let mut scope = Scope::default();
        let keys = [WORKSPACE_KEYS, PACKAGE_KEYS].concat();
        for field in self.table(table) {
            match field.key {
                "sources" => {
                    let entry =
                        |reader: &mut Self, entry| reader.glob(entry).and(reader.stated(entry));
                    settings.sources = Some(self.list(field, entry));
                }
                "exclude" => _ = self.list(field, Self::glob),
                "rust-sources" => settings.rust_sources = self.list(field, Self::stated),
                "rust-crates" => settings.rust_crates = self.list(field, Self::stated),
                "modules" => settings.rules = self.list(field, Self::rule),
                _ => self.inheritable(field, settings, &mut scope, &keys),
            }
        }
        settings.scopes.push(scope);
    }

    /// Reads a key that both a workspace and a package can have.
    fn inheritable(
        &mut self,
        field: Node<'_>,
        to: &mut Settings,
        scope: &mut Scope,
        keys: &[&str],
    ) {
        let limit = match field.key {
            "targets" => return to.targets = self.list(field, Self::target),
            "dev-targets" => return to.dev_targets = self.list(field, Self::dev_target),
            "cpu-hosts" => return to.cpu_hosts = self.list(field, Self::host),
            "host-code-hosts" => return to.host_code_hosts = self.list(field, Self::host),
            MAX_SOURCE_BYTES => &mut to.limits.source_bytes,
            MAX_NESTING_DEPTH => &mut to.limits.nesting_depth,
            MAX_JOB_SECONDS => &mut to.limits.job_seconds,
            _ => return self.scoped(field, scope, keys),
        };
        let number = field.value.as_u64().filter(|&number| number > 0);
        *limit = self.expect(field, number, "a number above 0").unwrap_or(*limit);
    }

    fn rule(&mut self, table: Node<'_>) -> Option<Rule> {
        let mut rule = Rule::default();
        let fields = self.expect(table, table.fields(), "a list of tables")?;
        for &field in &fields {
            match field.key {
                "match" => rule.name = self.regex(field),
                "path" => rule.path = self.glob(field),
                "targets" => rule.targets = self.list(field, Self::target),
                "dev-targets" => rule.dev_targets = Some(self.list(field, Self::dev_target)),
                "extra-targets" => rule.extra_targets = self.list(field, Self::target),
                "exclude-targets" => {
                    rule.exclude_targets =
                        self.list(field, |reader, entry| reader.chip(entry, suggest::for_filter));
                }
                "required-features" => rule.required_features = self.list(field, Self::stated),
                "join" => rule.join = self.stated(field),
                "variants" => rule.variants = self.variants(field),
                _ => self.scoped(field, &mut rule.scope, RULE_KEYS),
            }
        }
        let Some(selector) = fields.iter().find(|field| matches!(field.key, "match" | "path"))
        else {
            let error = Diagnostic::error("this rule does not say which modules it is for");
            let help = "add `match`, a regex for their names, or `path`, a glob for their files";
            return self.refuse(error.at(table.location()).help(help));
        };
        Some(Rule { location: selector.location(), ..rule })
    }

    fn variants(&mut self, table: Node<'_>) -> Vec<(String, Scope)> {
        let expected = "a table for each module, as in `variants.gemm_16.defines = [\"TILE=16\"]`";
        let fields = table.fields().filter(|it| !it.is_empty());
        let fields = self.expect(table, fields, expected).unwrap_or_default();
        let variant = |named: Node<'_>| {
            let mut scope = Scope::default();
            for field in self.expect(named, named.fields(), expected).unwrap_or_default() {
                if RULE_KEYS.contains(&field.key) {
                    let error = Diagnostic::error(format!("a variant has no `{}`", field.key));
                    let help = format!("set it in another rule, with `match = \"{}\"`", named.key);
                    self.errors.push(error.at(field.key_location()).help(help));
                } else {
                    self.scoped(field, &mut scope, &[]);
                }
            }
            (named.key.to_owned(), scope)
        };
        fields.into_iter().map(variant).collect()
    }

    fn target(&mut self, entry: Node<'_>) -> Option<TargetEntry> {
        let fields = entry.fields().unwrap_or_default();
        let name = match fields.iter().find(|field| field.key == "chip") {
            Some(&name) => name,
            None if entry.value.is_object() => {
                let error = Diagnostic::error("this target names no chip").at(entry.location());
                return self
                    .refuse(error.help("add one, as in `{ chip = \"sm_90\", ftz = true }`"));
            }
            None => entry,
        };
        let chip: Chip = self.chip(name, suggest::for_chip)?;
        let mut layer = Layer::default();
        for &field in fields.iter().filter(|field| field.key != "chip") {
            self.option_of(&chip.to_string(), chip.backend(), field, &mut layer);
        }
        Some(TargetEntry { chip, layer, location: name.location() })
    }

    fn dev_target(&mut self, entry: Node<'_>) -> Option<Chip> {
        let expected = "a list of chips; each has the options that `targets` gives it";
        self.expect(entry, entry.value.as_str(), expected)?;
        self.chip(entry, suggest::for_chip)
    }

    /// Reads an option, or a back end's table of them. `keys` are the table's other keys.
    fn scoped(&mut self, field: Node<'_>, scope: &mut Scope, keys: &[&str]) {
        let Some(backend) = Backend::ALL.into_iter().find(|backend| backend.name() == field.key)
        else {
            let keys = [keys, &Backend::ALL.map(Backend::name)].concat();
            return self.option(field, &mut scope.common, &keys);
        };
        for field in self.table(field) {
            self.option_of(
                backend.name(),
                backend,
                field,
                scope.by_backend.entry(backend).or_default(),
            );
        }
    }

    /// Reads an option in the table of `owner`, which is for one back end only.
    fn option_of(&mut self, owner: &str, backend: Backend, field: Node<'_>, layer: &mut Layer) {
        let Some((_, backends)) =
            option_keys().find(|&(key, backends)| key == field.key && !backends.contains(&backend))
        else {
            return self.option(field, layer, &[]);
        };
        let names: Vec<_> = backends.iter().map(|backend| backend.name()).collect();
        self.errors.push(
            Diagnostic::error(format!("`{owner}` has no option `{}`", field.key))
                .at(field.key_location())
                .help(format!("remove it: it is for {} targets", names.join(" and "))),
        );
    }

    fn option(&mut self, field: Node<'_>, layer: &mut Layer, other_keys: &[&str]) {
        if let Some(budget) = Budget::ALL.into_iter().find(|budget| budget.key() == field.key) {
            let number = field.value.as_u64().and_then(|number| number.try_into().ok());
            layer.budgets.extend(self.expect(field, number, "a number").map(|most| (budget, most)));
        } else if Options::KEYS.iter().any(|&(key, _)| key == field.key) {
            let Some(mut option) = self.option_value(field) else { return };
            for path in option.link.iter_mut().chain(&mut option.include_dirs) {
                *path = paths::name_from(self.root, &self.base.join(&path));
            }
            layer.options = std::mem::take(&mut layer.options).overlaid(&option);
        } else {
            return self.unknown(field, other_keys);
        }
        layer.places.extend(field.location().map(|place| (field.key.to_owned(), place)));
    }

    fn option_value(&mut self, field: Node<'_>) -> Option<Options> {
        // TOML's `nan` and `inf` arrive as null, which would pass for unset.
        self.expect(field, (!field.value.is_null()).then_some(()), "a finite value")?;
        let cause = match serde_json::from_value(json!({ field.key: field.value })) {
            Ok(option) => return Some(option),
            Err(cause) => cause.to_string(),
        };
        // Serde speaks of Rust's types.
        let words = [("u8", "a small number"), ("u32", "a number"), ("a sequence", "a list")];
        let cause = words.iter().fold(cause, |cause, (rust, plain)| {
            cause.replace(&format!("expected {rust}"), &format!("expected {plain}"))
        });
        let cause = cause.replace("unknown variant", "unknown name").replace(", `object`", "");
        let error = Diagnostic::error(format!("bad value for `{}`", field.key));
        self.refuse(error.at(field.location()).help(cause))
    }

    fn unknown(&mut self, field: Node<'_>, other_keys: &[&str]) {
        let known = || other_keys.iter().copied().chain(option_keys().map(|(key, _)| key));
        let help = if PACKAGE_KEYS.contains(&field.key) || WORKSPACE_KEYS.contains(&field.key) {
            "move it to `[package.metadata.gpukernel]`, above any rule".to_owned()
        } else if RULE_KEYS.contains(&field.key) {
            "move it to a rule, `[[package.metadata.gpukernel.modules]]`".to_owned()
        } else {
            suggest::nearest(field.key, known()).unwrap_or_else(|| {
                format!("the keys here are {}", known().collect::<Vec<_>>().join(", "))
            })
        };
        let error = Diagnostic::error(format!("unknown key `{}`", field.key));
        self.errors.push(error.at(field.key_location()).help(help));
    }

    fn chip<T>(&mut self, node: Node<'_>, help: fn(&ChipError) -> String) -> Option<T>
    where
        T: FromStr<Err = ChipError>,
    {
        self.string(node)?.parse().map(Some).unwrap_or_else(|cause: ChipError| {
            self.refuse(Diagnostic::error(cause.to_string()).at(node.location()).help(help(&cause)))
        })
    }

    fn host(&mut self, node: Node<'_>) -> Option<String> {
        let triple = self.string(node)?;
        let is_plain = triple.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let triple = (is_plain && triple.contains('-')).then(|| triple.to_owned());
        self.expect(node, triple, "a list of Rust triples, such as `aarch64-apple-darwin`")
    }

    fn regex(&mut self, node: Node<'_>) -> Option<Regex> {
        let pattern = self.string(node)?;
        // Alone first: between anchors, `a)|(b` would pass.
        let whole = Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$")));
        whole.map(Some).unwrap_or_else(|cause| {
            let cause = cause.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            let help = "`match` is a regex for a module's whole name: `gemm_.*`, not `gemm_*`";
            self.refuse(
                Diagnostic::error(format!("bad regex: {cause}")).at(node.location()).help(help),
            )
        })
    }

    fn glob(&mut self, node: Node<'_>) -> Option<Glob> {
        Glob::new(self.root, self.string(node)?).map(Some).unwrap_or_else(|cause| {
            let error = Diagnostic::error(format!("bad glob: {}", cause.msg)).at(node.location());
            self.refuse(error.help("write it like `kernels/**/*.mlir`"))
        })
    }

    fn stated(&mut self, node: Node<'_>) -> Option<Stated<String>> {
        Some(Stated { value: self.string(node)?.to_owned(), location: node.location() })
    }

    fn string<'n>(&mut self, node: Node<'n>) -> Option<&'n str> {
        self.expect(node, node.value.as_str(), "a string")
    }

    fn table<'n>(&mut self, node: Node<'n>) -> Vec<Node<'n>> {
        if node.value.is_null() {
            return Vec::new();
        }
        self.expect(node, node.fields(), "a table").unwrap_or_default()
    }

    fn list<'n, T>(
        &mut self,
        node: Node<'n>,
        read: impl Fn(&mut Self, Node<'n>) -> Option<T>,
    ) -> Vec<T> {
        let entries = self.expect(node, node.entries(), "a list").unwrap_or_default();
        entries.into_iter().filter_map(|entry| read(self, entry)).collect()
    }

    /// Passes `value` on, and complains if there is none.
    fn expect<T>(&mut self, node: Node<'_>, value: Option<T>, expected: &str) -> Option<T> {
        value.or_else(|| {
            let help = match (expected, node.value) {
                ("a list", Value::Object(_)) if node.key == "modules" => {
                    "write `[[package.metadata.gpukernel.modules]]`, with two brackets".to_owned()
                }
                ("a list", Value::String(_)) => format!("write `{} = [{}]`", node.key, node.value),
                _ => format!("expected {expected}"),
            };
            let error = Diagnostic::error(format!("bad value for `{}`", node.key));
            self.refuse(error.at(node.location()).help(help))
        })
    }

    fn refuse<T>(&mut self, error: Diagnostic) -> Option<T> {
        if !self.errors.contains(&error) {
            self.errors.push(error);
        }
        None
    }
}

/// The keys that a target's table can have, with the back ends that know each.
fn option_keys<'a>() -> impl Iterator<Item = (&'a str, &'a [Backend])> {
    let gpus: &[Backend] = &[Backend::Nvvm, Backend::Rocdl];
    Options::KEYS.iter().copied().chain(Budget::ALL.map(|budget| (budget.key(), gpus)))
}
