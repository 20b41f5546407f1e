//! The rules that change which modules there are: `join`, and then `variants`.

use std::collections::BTreeMap;

use gpukernel_compiler::{Language, ModuleInfo};
use gpukernel_model::Diagnostic;

use super::{Found, Planner, unique};

impl Planner<'_> {
    pub(super) fn reshape(&mut self, modules: Vec<Found>) -> Vec<Found> {
        let (mut all, mut groups) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for found in modules {
            let rules = self.settings.rules.iter().filter(|rule| found.is_matched_by(rule));
            // A source may be in several modules, as a library is.
            let names = unique(rules.filter_map(|rule| Some(&rule.join.as_ref()?.value)));
            names.iter().for_each(|&name| groups.entry(name).or_default().push(found.clone()));
            all.extend(names.is_empty().then_some(found));
        }
        all.extend(groups.into_iter().filter_map(|(name, members)| self.join(name, members)));
        all.into_iter().flat_map(|it| self.variants(it)).collect()
    }

    fn join(&mut self, name: &str, mut members: Vec<Found>) -> Option<Found> {
        // The first is the module's own source, whose language decides how its kernels are named.
        members.sort_by_key(|it| {
            (!it.language.has_host_side(), it.language == Language::Rust, it.source.clone())
        });
        let mut first = members.remove(0);
        if first.language == Language::Rust {
            let error =
                Diagnostic::error(format!("the module `{name}` would join nothing but Rust"));
            self.report(error.at(first.location).help("Rust's own modules and crates do that"));
            return None;
        }
        for other in &members {
            first.info.targets.extend_from_slice(&other.info.targets);
            first.info.docs.extend(other.info.docs.clone());
        }
        Some(Found { joined: Some(members), ..first.renamed(name) })
    }

    /// The modules that the rules make of `found`, which is itself if they name none.
    fn variants(&self, found: Found) -> Vec<Found> {
        let rules = self.settings.rules.iter().filter(|rule| found.is_matched_by(rule));
        match unique(rules.flat_map(|rule| &rule.variants).map(|it| &it.0)) {
            names if names.is_empty() => vec![found],
            names => names.into_iter().map(|name| found.clone().renamed(name)).collect(),
        }
    }
}

impl Found {
    fn renamed(mut self, name: &str) -> Self {
        self.aliases.push(self.info.name);
        Self { info: ModuleInfo { name: name.to_owned(), ..self.info }, ..self }
    }
}
