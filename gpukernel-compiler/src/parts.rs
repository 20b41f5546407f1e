//! A large module in parts, which are compiled apart and then joined into its images.

use gpukernel_model::{Global, Kernel, Options, Target};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Compiled, Job, Program};

/// How far a job has come once its module is lowered.
#[derive(Debug, Serialize, Deserialize)]
pub enum Started {
    /// It was not worth dividing.
    Done(Box<Compiled>),
    /// Each part is to be compiled, and the results joined by the outline.
    Divided(Box<Outline>, Vec<Part>),
}

/// Some kernels with all that they reach. It knows nothing else of their module, not even their
/// lines, so it stays the same through an edit elsewhere.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub(crate) program: Program,
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) globals: Vec<Global>,
    /// The variables that keep their names, since no other part has them.
    pub(crate) variables: Vec<String>,
    pub(crate) weight: u64,
}

impl Part {
    /// What stands for all of it.
    pub fn digest(&self) -> String {
        format!("{:x}", Sha256::digest(rmp_serde::to_vec(self).expect("a part is plain data")))
    }

    /// The instructions that its kernels reach, as a measure of the time that it takes.
    pub fn weight(&self) -> u64 {
        self.weight
    }
}

/// What is known of a module apart from its parts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outline {
    /// It has no code.
    pub(crate) program: Program,
    pub(crate) result: Compiled,
    /// For each part, the line and the column that each of its own lines stands for.
    pub(crate) positions: Vec<Vec<[u32; 2]>>,
}

impl Job {
    /// This job as its parts get it: without what only its front end and its linker read.
    pub fn for_parts(&self) -> Self {
        let options = Options {
            defines: Vec::new(),
            include_dirs: Vec::new(),
            clang_args: Vec::new(),
            ..self.target.options().clone()
        };
        let target = Target::new(self.target.chip(), options).expect("the rest was valid");
        Self { module: 0, joined: None, target, ..self.clone() }
    }
}
