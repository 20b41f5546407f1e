//! What tells a job from the others of its project, from one build to the next.

use std::fmt;

use gpukernel_model::Chip;
use serde::{Deserialize, Serialize};

/// A job's identity. Its sources and options may change under it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct JobId {
    pub(crate) module: String,
    pub(crate) chip: Chip,
    /// The Rust triple that a cpu object is for.
    pub(crate) host: Option<String>,
    pub(crate) purpose: Purpose,
}

/// What a job is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Purpose {
    Images,
    /// The bindings of a module that gets no image.
    Signatures,
    /// The host side of its sources.
    HostCode,
}

/// For messages alone: "`blas` for sm_80".
impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.purpose {
            Purpose::Images => write!(f, "`{}` for {}", self.module, self.chip)?,
            Purpose::Signatures => {
                write!(f, "the signatures of `{}` for {}", self.module, self.chip)?
            }
            Purpose::HostCode => write!(f, "the host code of `{}`", self.module)?,
        }
        self.host.iter().try_for_each(|host| write!(f, " on {host}"))
    }
}
