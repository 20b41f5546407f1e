//! Gives each module its targets, by the settings' rules. Data in, data out.

mod host;
mod reshape;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gpukernel_build::shared::paths;
use gpukernel_compiler::{Language, ModuleInfo, WrittenTarget};
use gpukernel_model::manifest::{ChipFilter, Coverage, ModuleCoverage, Wanted};
use gpukernel_model::{Chip, Diagnostic, FastMath, Location, Target, ident};

pub(crate) use self::host::PlannedHost;
use crate::settings::{Layer, Rule, Settings, TargetEntry};
use crate::suggest;

/// A module that a scan found.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    /// The name of its source.
    pub(crate) source: String,
    pub(crate) language: Language,
    pub(crate) info: ModuleInfo,
    /// Where it starts; for a binary source, line 0 of its file.
    pub(crate) location: Location,
    /// The names that it had before a rule joined it or made a variant of it.
    pub(crate) aliases: Vec<String>,
    /// The others that a rule has joined to it.
    pub(crate) joined: Option<Vec<Found>>,
}

impl Found {
    fn members(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.joined.iter().flatten())
    }

    fn is_matched_by(&self, rule: &Rule) -> bool {
        self.members().any(|it| {
            it.aliases.iter().chain([&it.info.name]).any(|name| rule.matches(name, &it.source))
        })
    }
}

/// What to compile.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// The modules whose features are on, by name and then source.
    pub(crate) modules: Vec<PlannedModule>,
    pub(crate) coverage: Coverage,
}

#[derive(Debug)]
pub(crate) struct PlannedModule {
    pub(crate) found: Found,
    pub(crate) targets: Vec<PlannedTarget>,
    /// If this build leaves its name no image, a target that it has in other builds.
    pub(crate) absent_target: Option<PlannedTarget>,
    pub(crate) host: Option<PlannedHost>,
}

#[derive(Clone, Debug)]
pub(crate) struct PlannedTarget {
    pub(crate) target: Target,
    /// The settings that led to it, for their budgets and places.
    pub(crate) layer: Layer,
    /// Where the chip was named.
    pub(crate) location: Option<Location>,
}

/// The inputs of a plan, and what is wrong with them so far.
pub(crate) struct Planner<'a> {
    pub(crate) root: &'a Path,
    pub(crate) settings: &'a Settings,
    pub(crate) wanted: &'a Wanted,
    /// Whether `dev-targets` count.
    pub(crate) is_dev: bool,
    /// What to tell someone who named no target.
    pub(crate) how_to_name_targets: &'a str,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Planner<'_> {
    /// The plan for `modules`. It holds only if no diagnostic is an error.
    pub(crate) fn plan(mut self, modules: Vec<Found>) -> (Plan, Vec<Diagnostic>) {
        let mut modules = self.reshape(modules);
        modules.sort_by(|a, b| (&a.info.name, &a.source).cmp(&(&b.info.name, &b.source)));
        self.warn_of_idle_rules(&modules);
        self.check_rust_names(&modules);
        let mut plan = Plan::default();
        plan.coverage.targets = unique(self.settings.targets.iter().map(|entry| entry.chip));
        let mut owners = BTreeMap::new();
        let mut untargeted = Vec::new();
        for found in modules {
            let (mut coverage, mut targets) = self.resolve(&found);
            let of_dev = self.dev_targets(&found);
            targets.extend(of_dev.iter().flatten().map(|it| (it.target.chip(), it.clone())));
            let host = self.host_side(&found, &targets);
            coverage.has_host_code = host.is_some();
            for &chip in targets.keys() {
                let owner = owners.insert((found.info.name.clone(), chip), found.location.clone());
                if let Some(owner) = owner {
                    self.report(name_clash(&found, owner, chip));
                    break;
                }
            }
            if self.wanted.has_features(&coverage.required_features) {
                let inheritable = plan.coverage.targets.len() + self.wanted.chips.len();
                if coverage.inherits && coverage.chips.is_empty() && inheritable == 0 {
                    untargeted.push(found.clone());
                }
                let chips = coverage.chips(&plan.coverage.targets, self.wanted);
                let usual = || chips.iter().filter_map(|chip| targets.get(chip).cloned()).collect();
                let targets = of_dev.unwrap_or_else(usual);
                plan.modules.push(PlannedModule { found, targets, absent_target: None, host });
            }
            plan.coverage.modules.push(coverage);
        }
        self.report_untargeted(&untargeted);
        if !self.diagnostics.iter().any(Diagnostic::is_error) {
            self.note_empty_modules(&mut plan);
        }
        (plan, self.diagnostics)
    }

    /// A module's chips, and its target for each. Neither features nor `--only` count here, so
    /// that they cannot hide a mistake.
    fn resolve(&mut self, found: &Found) -> (ModuleCoverage, BTreeMap<Chip, PlannedTarget>) {
        let name = &found.info.name;
        let rules = self.settings.rules.iter().filter(|rule| found.is_matched_by(rule));
        let rules: Vec<&Rule> = rules.collect();
        let written = found.info.targets.iter();
        let mut own: Vec<_> = written.filter_map(|target| self.entry_of(target, found)).collect();
        own.extend(rules.iter().flat_map(|rule| rule.targets.clone()));
        let inherits = own.is_empty() && found.info.targets.is_empty();
        own.extend(rules.iter().flat_map(|rule| rule.extra_targets.clone()));

        let features = rules.iter().flat_map(|rule| &rule.required_features);
        let coverage = ModuleCoverage {
            name: name.clone(),
            source: found.source.clone(),
            required_features: unique(features.map(|feature| feature.value.clone())),
            inherits,
            has_host_code: false,
            chips: unique(own.iter().map(|entry| entry.chip)),
            excluded: rules.iter().flat_map(|rule| rule.exclude_targets.clone()).collect(),
        };

        let inherited = if inherits { self.inherited(&coverage.chips) } else { Vec::new() };
        let mut targets = BTreeMap::<Chip, PlannedTarget>::new();
        for entry in inherited.iter().chain(&own) {
            if coverage.excluded.iter().any(|filter| filter.matches(entry.chip)) {
                continue;
            }
            let Some(planned) = self.target(entry, &rules, found) else { continue };
            let first = targets.entry(entry.chip).or_insert_with(|| planned.clone());
            if first.target == planned.target {
                first.layer = first.layer.clone().overlaid(&entry.layer, entry.chip.backend());
            } else {
                self.report(chip_clash(name, first, &planned));
            }
        }
        (coverage, targets)
    }

    /// Those of its `dev-targets` that a module has or would inherit. With none, it keeps its own.
    fn dev_targets(&mut self, found: &Found) -> Option<Vec<PlannedTarget>> {
        self.is_dev.then_some(())?;
        let mut rules = self.settings.rules.iter().rev().filter(|rule| found.is_matched_by(rule));
        let chips =
            rules.find_map(|it| it.dev_targets.as_ref()).unwrap_or(&self.settings.dev_targets);
        let wanted = &Wanted { chips: chips.clone(), ..Wanted::default() };
        let mut dev = Planner { wanted, diagnostics: Vec::new(), ..*self };
        let mut targets = Vec::from_iter(dev.resolve(found).1.into_values());
        dev.diagnostics.into_iter().for_each(|it| self.report(it));
        targets.retain(|it| {
            chips.iter().any(|&chip| ChipFilter::Chip(chip).matches(it.target.chip()))
        });
        (!targets.is_empty()).then_some(targets)
    }

    /// A target that a module has in a build that asks for nothing special.
    fn usual_target(&self, found: &Found) -> Option<PlannedTarget> {
        let mut usual = Planner { wanted: &Wanted::default(), diagnostics: Vec::new(), ..*self };
        usual.resolve(found).1.into_values().next_back()
    }

    /// The package's targets, or those that replace them. A chip that the settings name too keeps
    /// its options, so that its images are the same whichever chips are asked for.
    fn inherited(&self, own: &[Chip]) -> Vec<TargetEntry> {
        let (stated, asked) = (&self.settings.targets, &self.wanted.chips);
        let mut entries = stated.clone();
        entries.retain(|entry| asked.is_empty() || asked.contains(&entry.chip));
        let is_new = |chip: &&Chip| !own.contains(chip) && stated.iter().all(|e| e.chip != **chip);
        let plain = |&chip| TargetEntry { chip, layer: Layer::default(), location: None };
        entries.extend(asked.iter().filter(is_new).map(plain));
        entries
    }

    fn entry_of(&mut self, written: &WrittenTarget, found: &Found) -> Option<TargetEntry> {
        let location = Some(found.location.clone());
        let error = match written.chip.parse::<Chip>() {
            Ok(chip) if chip.backend() == written.backend => {
                let mut layer = Layer { options: written.options.clone(), ..Layer::default() };
                for path in &mut layer.options.link {
                    *path = paths::name_from(self.root, path.as_ref());
                }
                return Some(TargetEntry { chip, layer, location });
            }
            Ok(chip) => Diagnostic::error(format!("`{chip}` is no {} chip", written.backend))
                .help("NVIDIA's chips go in `#nvvm.target`, and AMD's in `#rocdl.target`"),
            Err(cause) => Diagnostic::error(cause.to_string()).help(suggest::for_chip(&cause)),
        };
        self.report(error.at(location));
        None
    }

    /// Lays the options of the workspace, the package, `rules` and `entry` over each other.
    fn target(
        &mut self,
        entry: &TargetEntry,
        rules: &[&Rule],
        found: &Found,
    ) -> Option<PlannedTarget> {
        let backend = entry.chip.backend();
        let of_rules = rules.iter().flat_map(|rule| {
            let own = rule.variants.iter().filter(|it| it.0 == found.info.name);
            [&rule.scope].into_iter().chain(own.map(|it| &it.1))
        });
        let scopes = self.settings.scopes.iter().chain(of_rules);
        let layers = scopes.flat_map(|scope| scope.layers_for(backend)).chain([&entry.layer]);
        let layer = layers.fold(Layer::default(), |lower, upper| lower.overlaid(upper, backend));
        let mut options = layer.options.clone();
        options.link = unique(options.link);
        if self.settings.checks_all && !backend.is_gpu() {
            (options.bounds_checks, options.race_checks) = (Some(true), Some(true));
        }
        let mut meanings = found.members().map(|it| it.language.fast_math());
        options.imply(meanings.find(|&it| it == FastMath::Nvcc).unwrap_or_default(), backend);
        match Target::new(entry.chip, options) {
            Ok(target) => Some(PlannedTarget { target, layer, location: entry.location.clone() }),
            Err(cause) => {
                let place = layer.places.get(cause.key).or(entry.location.as_ref()).cloned();
                self.report(Diagnostic::error(cause.message).at(place).help(cause.help));
                None
            }
        }
    }

    fn check_rust_names(&mut self, modules: &[Found]) {
        let mut owners = BTreeMap::new();
        for found in modules {
            let (name, in_rust) = (&found.info.name, ident::module(&found.info.name));
            let owner = *owners.entry(in_rust.clone()).or_insert(found);
            let is_safe = |it: &Found| it.language == Language::Rust;
            if owner.info.name == *name && is_safe(owner) != is_safe(found) {
                let message = format!("two modules are named `{name}`, and one is in Rust");
                let error = Diagnostic::error(message).at(found.location.clone());
                let error = error
                    .note("its safe methods would vouch for the other's kernels")
                    .help("rename one");
                self.report(error.label(owner.location.clone(), "the other one is here"));
            } else if owner.info.name != *name {
                let other = &owner.info.name;
                let message =
                    format!("the modules `{other}` and `{name}` would both be `{in_rust}` in Rust");
                let error =
                    Diagnostic::error(message).at(found.location.clone()).help("rename one");
                self.report(error.label(owner.location.clone(), "the other one is here"));
            }
        }
    }

    fn warn_of_idle_rules(&mut self, modules: &[Found]) {
        for rule in &self.settings.rules {
            if !modules.iter().any(|found| found.is_matched_by(rule)) {
                let names = modules.iter().map(|found| &*found.info.name);
                let help = match rule.name {
                    Some(_) => "`match` is a regex, and must match a module's whole name",
                    None => "`path` is a glob for a source's path from the package",
                };
                let warning = Diagnostic::warning("this rule matches no module");
                let note = format!("the modules are {}", some_of(unique(names)));
                self.report(warning.at(rule.location.clone()).note(note).help(help));
            }
        }
    }

    /// Warns of the names that get no image, and gives their modules an absent target.
    fn note_empty_modules(&mut self, plan: &mut Plan) {
        let mut empty = Vec::new();
        for namesakes in plan.modules.chunk_by_mut(|a, b| a.found.info.name == b.found.info.name) {
            if namesakes.iter().all(|module| module.targets.is_empty()) {
                namesakes.iter_mut().for_each(|it| it.absent_target = self.usual_target(&it.found));
                empty.push(&*namesakes[0].found.info.name);
            }
        }
        if !empty.is_empty() {
            let message = format!("no target is left for {}", some_of(empty));
            let note = "`exclude-targets`, `--only` or `GPUKERNEL_ONLY` took them all away";
            self.report(Diagnostic::warning(message).note(note));
        }
    }

    fn report_untargeted(&mut self, modules: &[Found]) {
        let Some(first) = modules.first() else { return };
        let names = modules.iter().map(|found| &*found.info.name);
        let error = Diagnostic::error(format!("no target is named for {}", some_of(unique(names))));
        self.report(error.at(first.location.clone()).help(self.how_to_name_targets));
    }

    /// Adds a diagnostic, unless another module gave the same.
    fn report(&mut self, diagnostic: Diagnostic) {
        if !self.diagnostics.contains(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
    }
}

fn name_clash(second: &Found, first: Location, chip: Chip) -> Diagnostic {
    Diagnostic::error(format!(
        "two modules are named `{}`, and both are for {chip}",
        second.info.name
    ))
    .at(second.location.clone())
    .label(first, "the other one is here")
    .help("rename one, or give them different targets with rules that have a `path`")
}

fn chip_clash(module: &str, first: &PlannedTarget, second: &PlannedTarget) -> Diagnostic {
    let chip = first.target.chip();
    let [a, b] = [first, second].map(|planned| serde_json::json!(planned.target.options()));
    let keys = gpukernel_model::Options::KEYS.iter().map(|&(key, _)| key);
    let mut error =
        Diagnostic::error(format!("`{module}` gets {chip} twice, with different options"))
            .at(second.location.clone())
            .note(format!(
                "they differ in {}",
                some_of(keys.filter(|&key| a[key] != b[key]).collect())
            ))
            .help("remove one, or give both the same options");
    if let Some(location) = first.location.clone() {
        error = error.label(location, "it is first named here");
    }
    error
}

/// `items` in order, without repeats.
fn unique<T: Ord + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// The first few of `names`, quoted.
fn some_of(names: Vec<&str>) -> String {
    const MOST: usize = 8;
    let quoted: Vec<_> = names.iter().take(MOST).map(|name| format!("`{name}`")).collect();
    match names.len() {
        0 => "none".to_owned(),
        1..=MOST => quoted.join(", "),
        count => format!("{} and {} more", quoted.join(", "), count - MOST),
    }
}

#[cfg(test)]
mod tests;
