//! What an image says of each kernel in it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Element, Location, Param};

/// A kernel as one image has it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    /// The name in the source, which may be any text: `layer.norm`, `ops::scale<float>`.
    pub name: String,
    /// The symbol in the image.
    pub symbol: String,
    /// The parameters, as the source has them.
    pub params: Vec<Param>,
    /// What the code assumes of its launch.
    #[serde(default)]
    pub bounds: LaunchBounds,
    /// The width of the kernel's indices. With 32, every element offset and every thread's
    /// position in the grid must fit an `i32`.
    pub index_bits: u32,
    /// The bytes of shared memory that the kernel declares.
    pub shared_bytes: u32,
    /// What the machine code uses. PTX and host objects do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,
    /// Its instructions for tensor cores that this chip computes without any, as PTX names them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub emulated: Vec<String>,
}

impl Kernel {
    /// The parameter that has the slot at `place` among all, with its own place.
    pub fn param_of_slot(&self, place: usize) -> Option<(usize, &Param)> {
        self.params.iter().enumerate().flat_map(|it| it.1.slots.iter().map(move |_| it)).nth(place)
    }

    /// The size of the block of arguments: the end of its last slot.
    pub fn param_bytes(&self) -> u32 {
        let slots = self.params.iter().flat_map(|param| &param.slots);
        slots.map(|slot| slot.offset.saturating_add(slot.size)).max().unwrap_or(0)
    }
}

/// What compiled code assumes of a launch. One that breaks any of these computes nonsense.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaunchBounds {
    /// The only size of block: `known_block_size`, `reqntid`, `reqd_work_group_size`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<[u32; 3]>,
    /// The only size of grid, in blocks: `known_grid_size`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grid: Option<[u32; 3]>,
    /// The most threads in a block: `maxntid`, the flat work-group size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_threads: Option<u32>,
    /// The fewest threads in a block: the flat work-group size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_threads: Option<u32>,
    /// The largest block in each dimension: `upper_bound` on a thread index or block size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_block: Option<[u32; 3]>,
    /// The largest grid in each dimension: `upper_bound` on a block index or grid size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_grid: Option<[u32; 3]>,
    /// The only size of cluster, in blocks: `cluster_dim`, `known_cluster_size`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<[u32; 3]>,
    /// The most blocks in a cluster: `cluster_max_blocks`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_cluster_blocks: Option<u32>,
    /// Whether the grid counts clusters and not blocks: `blocksareclusters`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub blocks_are_clusters: bool,
    /// The dynamic shared memory that the `gpu.launch` behind this kernel asks for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_dynamic_shared_bytes: Option<u32>,
    /// Whether its blocks wait for each other, and so must all run at the same time.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_cooperative: bool,
}

/// A variable of an image that the host can read and write.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Global {
    /// The name in the source.
    pub name: String,
    /// The symbol in the image.
    pub symbol: String,
    /// Its type, or that of its elements if it is an array of any rank.
    pub element: Element,
    /// How many elements it has.
    pub len: u64,
}

/// The [`Global`] in which a barrier for the whole grid counts the blocks that have come.
pub const ARRIVALS: &str = "__gpukernel_arrivals";

/// What a kernel's machine code uses, for each thread unless it says otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources {
    /// Registers; on AMD the vector ones, with the accumulation registers.
    pub registers: u32,
    /// AMD's scalar registers, for each subgroup.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scalar_registers: Option<u32>,
    /// Bytes of registers that are spilled.
    pub spill_bytes: u32,
    /// Bytes of stack.
    pub stack_bytes: u32,
    /// Bytes of static shared memory, for each block.
    pub shared_bytes: u32,
}

/// The latest version of the interface between a host object and the run time.
pub const CPU_INTERFACE: u32 = 2;

/// How the run time finds its way into a host object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CpuEntry {
    /// The triple of the host that the object is for.
    pub host: String,
    /// The object's one global symbol: its table of kernels, in the order of the image's list.
    pub symbol: String,
    /// The number of lanes in a subgroup.
    pub subgroup_size: u32,
    /// The places that can fail or wait. The object names them by index and holds no line
    /// numbers, so it stays valid when its source moves.
    pub sites: Vec<Site>,
    /// What to call each variable whose bounds are checked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<String>,
    /// Whether a barrier does without the threads that have returned.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub excuses_returned: bool,
    /// If races are checked, a number of bytes that every access is made of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub race_granule: Option<u32>,
    /// For each kernel, the offset and the size of each of its shared variables.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared_places: Vec<Vec<[u32; 2]>>,
    /// The memory that each load needs for its variables, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub storage: Option<Storage>,
}

/// Where a host object keeps its variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Storage {
    /// The size of them all.
    pub bytes: u64,
    /// The alignment of their start.
    pub align: u64,
    /// The offset and the size of each [`Global`], by its symbol.
    pub places: BTreeMap<String, [u64; 2]>,
}

/// A place in a host object that can fail or wait.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// What happens there.
    #[serde(flatten)]
    pub kind: SiteKind,
    /// Where it is in the source, if the source says.
    pub location: Option<Location>,
}

/// What happens at a [`Site`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum SiteKind {
    /// A block's threads wait for each other.
    Barrier,
    /// A subgroup's lanes wait for each other.
    Subgroup,
    /// An assertion or a trap.
    Assertion {
        /// What the source says of the failure.
        message: String,
    },
    /// A check of an index, which fails with the index and the size.
    Index {
        /// The dimension, from 0.
        dimension: u32,
        /// What to call the memory, if it is known.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        of: Option<String>,
    },
    /// A check that a view stays in its buffer, which fails with the byte offset and the size.
    View,
    /// An access of memory.
    Access {
        /// Whether it can change the memory.
        writes: bool,
        /// What it takes its address to be a multiple of.
        align: u64,
    },
    /// A check that the stack has room.
    Stack,
    /// The end of a loop that watches memory.
    Poll,
}
