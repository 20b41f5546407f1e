//! `[package.metadata.gpukernel]` and `[workspace.metadata.gpukernel]`, checked.

mod layer;
mod node;
mod reader;

use std::path::Path;

use gpukernel_build::shared::scan::Glob;
use gpukernel_model::manifest::ChipFilter;
use gpukernel_model::{Chip, Diagnostic, Location, Options};
use regex::Regex;

pub(crate) use self::layer::{Budget, Layer, Scope};
pub(crate) use self::node::{Document, Node};
use self::reader::Reader;
use crate::limits::Limits;

/// The hosts that a prebuilt set has cpu objects for, unless `cpu-hosts` says otherwise.
const COMMON_HOSTS: [&str; 6] = [
    "x86_64-unknown-linux-gnu",
    "x86_64-unknown-linux-musl",
    "aarch64-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
];

/// A package's settings, over its workspace's.
#[derive(Debug, Default)]
pub(crate) struct Settings {
    /// The entries of `sources`, if it is set. The scan reads them itself; these are for its errors.
    pub(crate) sources: Option<Vec<Stated<String>>>,
    pub(crate) rust_sources: Vec<Stated<String>>,
    pub(crate) rust_crates: Vec<Stated<String>>,
    pub(crate) targets: Vec<TargetEntry>,
    pub(crate) dev_targets: Vec<Chip>,
    /// The options of the workspace, then those of the package.
    pub(crate) scopes: Vec<Scope>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) cpu_hosts: Vec<String>,
    /// The hosts that a prebuilt set has host code for.
    pub(crate) host_code_hosts: Vec<String>,
    pub(crate) limits: Limits,
    /// Whether the cpu has every check on, whatever the tables say.
    pub(crate) checks_all: bool,
}

/// A value, and where it was written.
#[derive(Clone, Debug)]
pub(crate) struct Stated<T> {
    pub(crate) value: T,
    pub(crate) location: Option<Location>,
}

/// A chip in a list of targets, with the options of its own table or attribute.
#[derive(Clone, Debug)]
pub(crate) struct TargetEntry {
    pub(crate) chip: Chip,
    pub(crate) layer: Layer,
    pub(crate) location: Option<Location>,
}

/// One of `modules`.
#[derive(Debug, Default)]
pub(crate) struct Rule {
    pub(crate) name: Option<Regex>,
    pub(crate) path: Option<Glob>,
    /// Where its `match` or `path` is.
    pub(crate) location: Option<Location>,
    pub(crate) targets: Vec<TargetEntry>,
    pub(crate) dev_targets: Option<Vec<Chip>>,
    pub(crate) extra_targets: Vec<TargetEntry>,
    pub(crate) exclude_targets: Vec<ChipFilter>,
    pub(crate) required_features: Vec<Stated<String>>,
    pub(crate) scope: Scope,
    /// The one module that all those that it matches become.
    pub(crate) join: Option<Stated<String>>,
    /// The modules that take the place of each that it matches, with their own options.
    pub(crate) variants: Vec<(String, Scope)>,
}

impl Rule {
    /// Whether it applies to the module `name` in the file `source`.
    pub(crate) fn matches(&self, name: &str, source: &str) -> bool {
        self.name.as_ref().is_none_or(|regex| regex.is_match(name))
            && self.path.as_ref().is_none_or(|glob| glob.covers(source))
    }
}

impl Settings {
    /// Reads the settings of the package in `root`, whose path from its workspace is `member`.
    /// Gives every error, not just the first.
    pub(crate) fn read(
        root: &Path,
        package: Node<'_>,
        workspace: Node<'_>,
        member: &str,
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut settings = Self {
            cpu_hosts: COMMON_HOSTS.map(Into::into).into(),
            host_code_hosts: vec![COMMON_HOSTS[0].into()],
            ..Self::default()
        };
        let up = member.split('/').filter(|part| !part.is_empty()).map(|_| "..");
        let mut reader = Reader::new(root, up.collect());
        reader.workspace(workspace, &mut settings);
        let mut errors = reader.finish();
        let mut reader = Reader::new(root, "".into());
        reader.package(package, &mut settings);
        errors.extend(reader.finish());
        if errors.is_empty() { Ok(settings) } else { Err(errors) }
    }

    /// Lays `options` over the package's.
    pub(crate) fn add(&mut self, options: Options) {
        self.scopes
            .push(Scope { common: Layer { options, ..Layer::default() }, ..Scope::default() });
    }

    pub(crate) fn has_rust(&self) -> bool {
        !(self.rust_sources.is_empty() && self.rust_crates.is_empty())
    }

    /// Whether `debug` is set for any target.
    pub(crate) fn has_debug(&self) -> bool {
        self.layers().any(|layer| layer.options.debug == Some(true))
    }

    /// Every library that the settings link, whichever target it is for.
    pub(crate) fn libraries(&self) -> impl Iterator<Item = &String> {
        self.layers().flat_map(|layer| &layer.options.link)
    }

    fn layers(&self) -> impl Iterator<Item = &Layer> {
        let variants = self.rules.iter().flat_map(|rule| &rule.variants).map(|it| &it.1);
        let scopes =
            self.scopes.iter().chain(self.rules.iter().map(|rule| &rule.scope)).chain(variants);
        let of_rules =
            self.rules.iter().flat_map(|rule| rule.targets.iter().chain(&rule.extra_targets));
        let own = self.targets.iter().chain(of_rules).map(|entry| &entry.layer);
        scopes.flat_map(Scope::layers).chain(own)
    }
}

#[cfg(test)]
pub(crate) mod tests;
