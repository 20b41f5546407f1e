//! The options and budgets that one table sets, and how tables lie over each other.

use std::collections::BTreeMap;

use gpukernel_model::{Backend, Location, Options};

/// A limit on what a GPU kernel may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Budget {
    Registers,
    SpillBytes,
    SharedBytes,
}

impl Budget {
    pub(super) const ALL: [Self; 3] = [Self::Registers, Self::SpillBytes, Self::SharedBytes];

    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Registers => "max-registers",
            Self::SpillBytes => "max-spill-bytes",
            Self::SharedBytes => "max-shared-bytes",
        }
    }
}

/// What one table sets, or several laid over each other.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layer {
    pub(crate) options: Options,
    pub(crate) budgets: BTreeMap<Budget, u32>,
    /// Where each key was last set.
    pub(crate) places: BTreeMap<String, Location>,
}

impl Layer {
    /// Lays `upper` over this, leaving out what `backend` does not know.
    pub(crate) fn overlaid(mut self, upper: &Self, backend: Backend) -> Self {
        self.options = self.options.overlaid(&upper.options);
        self.options.retain_known(backend);
        if backend.is_gpu() {
            self.budgets.extend(&upper.budgets);
        }
        self.places.extend(upper.places.clone());
        self
    }
}

/// The options of a workspace, package or rule: for every target, and for one back end.
#[derive(Debug, Default)]
pub(crate) struct Scope {
    pub(super) common: Layer,
    pub(super) by_backend: BTreeMap<Backend, Layer>,
}

impl Scope {
    /// The layers that apply to `backend`, lowest first.
    pub(crate) fn layers_for(&self, backend: Backend) -> impl Iterator<Item = &Layer> {
        [&self.common].into_iter().chain(self.by_backend.get(&backend))
    }

    pub(super) fn layers(&self) -> impl Iterator<Item = &Layer> {
        [&self.common].into_iter().chain(self.by_backend.values())
    }
}
