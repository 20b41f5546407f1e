//! Makes the names in one Rust scope distinct.

use std::collections::BTreeSet;

use gpukernel_model::ident;
use proc_macro2::{Ident, Span};

/// The names that one scope has given out.
#[derive(Clone)]
pub(super) struct Names {
    taken: BTreeSet<String>,
    /// What stands between a name and the number that tells it from an equal one.
    separator: &'static str,
}

impl Names {
    pub(super) fn new(reserved: &[&str], separator: &'static str) -> Self {
        Self { taken: reserved.iter().map(|&name| name.to_owned()).collect(), separator }
    }

    /// `wanted` if it is free, else with the lowest number that is.
    pub(super) fn give(&mut self, wanted: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted}{}{number}", self.separator));
        let mut candidates = std::iter::once(wanted.to_owned()).chain(numbered);
        let name = candidates.find(|name| !self.taken.contains(name)).expect("numbers do not end");
        self.taken.insert(name.clone());
        name
    }

    /// Like [`give`](Self::give) for each, but a numbered name never takes one that is wanted.
    pub(super) fn give_all<'a>(&mut self, wanted: impl Iterator<Item = &'a str>) -> Vec<String> {
        let claims: Vec<_> =
            wanted.map(|name| (name, self.taken.insert(name.to_owned()))).collect();
        let settle =
            |(name, granted): (&str, bool)| if granted { name.to_owned() } else { self.give(name) };
        claims.into_iter().map(settle).collect()
    }
}

/// The token for a name from [`ident`].
pub(super) fn token(name: &str) -> Ident {
    let escaped = ident::escaped(name);
    match escaped.strip_prefix("r#") {
        Some(keyword) => Ident::new_raw(keyword, Span::call_site()),
        None => Ident::new(&escaped, Span::call_site()),
    }
}
