//! What a front end hands to a back end.

use std::collections::{BTreeMap, BTreeSet};

use gpukernel_model::{Diagnostic, Element, FastMath, LaunchBounds, Location, ParamType, Role};
use serde::{Deserialize, Serialize};

use crate::declarations::Declarations;
use crate::llvm::{Unit, Value};
use crate::{Header, StageText, Tool};

/// The attribute of a parameter that its source says is only read. With `readonly` in its place,
/// LLVM would delete a store that casts `const` away.
pub(crate) const DECLARED_CONSTANT: &str = "gpukernel-constant";

/// How the name of a function starts whose own arithmetic no option makes less exact.
pub(crate) const EXACT: &str = "__gpukernel_exact";

/// The attribute of a function that runs only once a launch has failed, and needs no care.
pub(crate) const AFTER_FAILURE: &str = "gpukernel-after-failure";

/// The symbol by which host code reaches the run time, until a back end gives it one of its own.
pub(crate) const HOST_LINK: &str = "__gpukernel_link";

/// How a back end wants its programs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Form {
    /// The target's, as LLVM spells it.
    pub(crate) data_layout: String,
    pub(crate) lines: Option<Lines>,
    /// Whether a failed assertion prints the file and line that it is passed.
    pub(crate) prints_assertions: bool,
}

/// How the lines of the source come out of the code generator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Lines {
    Tables,
    Directives,
    /// As tables, with variables and their types.
    Variables,
}

impl Form {
    /// Drops the debug information that is not wanted.
    pub(crate) fn trim(&self, unit: &mut Unit<'_>) {
        match self.lines {
            Some(Lines::Variables) => {}
            Some(lines) => unit.keep_only_lines(lines == Lines::Directives),
            None => unit.strip_debug_info(),
        }
    }
}

/// One module as LLVM IR, with what the IR cannot say of its kernels.
///
/// The IR is for one data layout, and names no vendor unless its source does: it calls the device
/// interface. A program is plain data that holds no path of the machine, so it can be stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Program {
    /// The name of the module.
    pub(crate) name: String,
    /// What its line tables call its source.
    pub(crate) source: String,
    pub(crate) form: Form,
    pub(crate) fast_math: FastMath,
    /// The IR. Bytes, so that one program serves many jobs, each in a context of its own.
    #[serde(with = "serde_bytes")]
    pub(crate) bitcode: Vec<u8>,
    pub(crate) kernels: Vec<Signature>,
    pub(crate) globals: Vec<DeclaredGlobal>,
    pub(crate) declarations: Declarations,
    /// What the source calls the operation at each position, for errors.
    pub(crate) operations: BTreeMap<Location, String>,
    /// Where the source first mentions each symbol, for errors in IR without line tables.
    pub(crate) mentions: BTreeMap<String, Location>,
    /// Whether code that the front end wrote needs NaNs or infinities, though the source may not.
    pub(crate) steps_through_nan: bool,
    /// Whether its language lets threads return while others go on to a barrier.
    pub(crate) excuses_returned: bool,
    /// Whether its kernels tend to be one call of a template, and gain from having that inlined first.
    pub(crate) wraps_templates: bool,
    /// The front end's own stages, if the job keeps them.
    pub(crate) stages: Vec<StageText>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// What the front end read, besides the source.
    pub(crate) headers: BTreeSet<Header>,
    pub(crate) tools: BTreeSet<Tool>,
}

impl Program {
    /// What holds for every kernel of it, whichever those are.
    pub(crate) fn bare(&self) -> Self {
        let Self { fast_math, steps_through_nan, excuses_returned, wraps_templates, .. } = *self;
        let (name, source, form) = (self.name.clone(), self.source.clone(), self.form.clone());
        Self {
            name,
            source,
            form,
            fast_math,
            steps_through_nan,
            excuses_returned,
            wraps_templates,
            ..Self::default()
        }
    }
}

/// A kernel as its source declares it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Signature {
    /// The name in the source.
    pub(crate) name: String,
    /// The name of its function in the IR.
    pub(crate) function: String,
    pub(crate) location: Option<Location>,
    pub(crate) params: Vec<DeclaredParam>,
    /// The bounds that are not attributes of the function.
    pub(crate) bounds: LaunchBounds,
    pub(crate) index_bits: u32,
    /// Whether it is one of a vendor's library, which only host code launches.
    pub(crate) is_vendors: bool,
}

/// A variable that the host is to reach.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct DeclaredGlobal {
    /// The name in the source, and that in the IR.
    pub(crate) name: String,
    pub(crate) variable: String,
    /// The type of its elements; `None` where the IR says it all.
    pub(crate) element: Option<Element>,
}

impl DeclaredGlobal {
    /// A variable that is described by the IR, if it is one that can change.
    pub(crate) fn plain(variable: Value<'_>) -> Option<Self> {
        let name = variable.name();
        let is_sources = !name.is_empty() && !name.starts_with("llvm.");
        (is_sources && variable.can_change()).then(|| Self {
            variable: name.clone(),
            name,
            element: None,
        })
    }
}

/// A parameter as its source declares it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct DeclaredParam {
    pub(crate) name: Option<String>,
    /// `None` where the type in the IR says it all.
    pub(crate) ty: Option<ParamType>,
    /// The role of each of its parameters in the IR, which are the next ones in order.
    pub(crate) roles: Vec<Role>,
}

impl DeclaredParam {
    /// A parameter that is one parameter in the IR too, and is described by it.
    pub(crate) fn plain(name: Option<String>) -> Self {
        Self { name, ty: None, roles: vec![Role::Value] }
    }
}
