//! Which images a build needs: the outcome of the settings' rules, in a form that a build script
//! can apply without matching them again.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Image, Manifest};
use crate::{Backend, Chip, ChipError};

/// A back end or a chip, as `--only` and `exclude-targets` name them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum ChipFilter {
    /// Every chip of a back end.
    Backend(Backend),
    /// One chip. An AMD processor with no mode stated stands for all its modes.
    Chip(Chip),
}

impl ChipFilter {
    /// Whether `chip` is one of those that this names.
    pub fn matches(self, chip: Chip) -> bool {
        match (self, chip) {
            (Self::Backend(backend), _) => chip.backend() == backend,
            (Self::Chip(Chip::Amd(named)), Chip::Amd(chip)) => {
                named.processor() == chip.processor()
                    && named.xnack().is_none_or(|on| chip.xnack() == Some(on))
                    && named.sramecc().is_none_or(|on| chip.sramecc() == Some(on))
            }
            (Self::Chip(named), _) => named == chip,
        }
    }
}

impl FromStr for ChipFilter {
    type Err = ChipError;

    fn from_str(name: &str) -> Result<Self, ChipError> {
        let backend = Backend::ALL.into_iter().find(|backend| backend.name() == name);
        backend.map_or_else(|| name.parse().map(Self::Chip), |backend| Ok(Self::Backend(backend)))
    }
}

impl fmt::Display for ChipFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Backend(backend) => backend.fmt(f),
            Self::Chip(chip) => chip.fmt(f),
        }
    }
}

impl TryFrom<String> for ChipFilter {
    type Error = ChipError;

    fn try_from(name: String) -> Result<Self, ChipError> {
        name.parse()
    }
}

impl From<ChipFilter> for String {
    fn from(filter: ChipFilter) -> Self {
        filter.to_string()
    }
}

/// What one build asks of a package.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wanted {
    /// What replaces the package's `targets`, if not empty.
    pub chips: Vec<Chip>,
    /// A last filter on every module, if not empty.
    pub only: Vec<ChipFilter>,
    /// The Cargo features that are on; `None` for all of them.
    pub features: Option<BTreeSet<String>>,
    /// The Rust triples that cpu objects are for.
    pub hosts: Vec<String>,
}

impl Wanted {
    /// Whether every one of `features` is on.
    pub fn has_features(&self, features: &[String]) -> bool {
        self.features.as_ref().is_none_or(|on| features.iter().all(|name| on.contains(name)))
    }

    /// Whether `chip` passes the last filter.
    pub fn admits(&self, chip: Chip) -> bool {
        self.only.is_empty() || self.only.iter().any(|filter| filter.matches(chip))
    }
}

/// The chips of each module of a package, whether or not the set has them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    /// The package's `targets`.
    pub targets: Vec<Chip>,
    /// Every module in the sources.
    pub modules: Vec<ModuleCoverage>,
}

/// The chips of one module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModuleCoverage {
    /// The module's name.
    pub name: String,
    /// The module's source.
    pub source: String,
    /// The Cargo features without which it is left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub required_features: Vec<String>,
    /// Whether it has the package's targets.
    pub inherits: bool,
    /// The chips that its source and the rules give it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chips: Vec<Chip>,
    /// What the rules take away.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excluded: Vec<ChipFilter>,
    /// Whether it needs a host object.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_host_code: bool,
}

impl ModuleCoverage {
    /// The module's chips in a build that asks for `wanted`, in a package that has `targets`.
    pub fn chips(&self, targets: &[Chip], wanted: &Wanted) -> Vec<Chip> {
        let targets = if wanted.chips.is_empty() { targets } else { &wanted.chips };
        let inherited = if self.inherits { targets } else { &[] };
        let mut seen = BTreeSet::new();
        let chips = inherited.iter().chain(&self.chips).copied();
        chips
            .filter(|&chip| !self.excluded.iter().any(|filter| filter.matches(chip)))
            .filter(|&chip| wanted.admits(chip) && seen.insert(chip))
            .collect()
    }
}

/// Something that a build needs and a set lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Absent {
    /// The module's name.
    pub module: String,
    /// The chip; `None` for host code, if the module has no target at all, or if the set leaves it out.
    pub chip: Option<Chip>,
    /// The host, if the set has the module's cpu object or host code for others only.
    pub host: Option<String>,
}

impl fmt::Display for Absent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part =
            if self.chip.is_none() && self.host.is_some() { "the host code of " } else { "" };
        write!(f, "{part}the module `{}`", self.module)?;
        self.chip.iter().try_for_each(|chip| write!(f, " for {chip}"))?;
        self.host.iter().try_for_each(|host| write!(f, " on {host}"))
    }
}

impl Manifest {
    /// Keeps what a build that asks for `wanted` embeds, and lists what it needs beyond that.
    pub fn narrow(&mut self, wanted: &Wanted) -> Vec<Absent> {
        let mut absent = Vec::new();
        let mut unclaimed = std::mem::take(&mut self.modules);
        let targets = &self.coverage.targets;
        for needed in &self.coverage.modules {
            if !wanted.has_features(&needed.required_features) {
                continue;
            }
            let mut lack = |chip, host| {
                absent.push(Absent { module: needed.name.clone(), chip, host });
            };
            let place = unclaimed
                .iter()
                .position(|module| module.name == needed.name && module.source == needed.source);
            let untargeted = needed.chips.is_empty() && targets.is_empty();
            let Some(place) = place.filter(|_| !(untargeted && wanted.chips.is_empty())) else {
                lack(None, None);
                continue;
            };
            let mut module = unclaimed.remove(place);
            let stored = std::mem::take(&mut module.images);
            for chip in needed.chips(targets, wanted) {
                let images: Vec<_> = stored.iter().filter(|image| image.chip == chip).collect();
                if images.is_empty() {
                    lack(Some(chip), None);
                } else if !chip.backend().is_gpu() {
                    for host in &wanted.hosts {
                        match images.iter().find(|image| image.host() == Some(host)) {
                            Some(&image) => module.images.push(image.clone()),
                            None => lack(Some(chip), Some(host.clone())),
                        }
                    }
                } else {
                    module.images.extend(images.into_iter().cloned());
                }
            }
            module.host_objects.retain(|it| wanted.hosts.contains(&it.host));
            for host in wanted.hosts.iter().filter(|_| needed.has_host_code) {
                if module.host_objects.iter().all(|it| it.host != *host) {
                    lack(None, Some(host.clone()));
                }
            }
            module.stages.clear();
            self.modules.push(module);
        }
        self.bindings.retain(|file| self.modules.iter().any(|module| module.name == file.module));
        absent
    }
}

impl Image {
    /// The triple of the host that a cpu object is for.
    pub fn host(&self) -> Option<&str> {
        self.cpu.as_ref().map(|cpu| cpu.host.as_str())
    }
}
