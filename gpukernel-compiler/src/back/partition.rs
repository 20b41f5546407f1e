//! Decides which kernels of a module are compiled together.
//!
//! The answer depends on the code alone, never on a cache or a number of processors, so neither
//! does the image. Kernels that share something of which there can be only one form a *group*.
//! A part costs some milliseconds of its own, so small groups share one. Whether a part ends after a
//! group is drawn from that group's name: then a new kernel moves no boundary but its own part's.

use std::collections::{BTreeMap, HashMap, HashSet};

use sha2::{Digest, Sha256};

use crate::interface::SHARED;
use crate::llvm::{Unit, Value};

/// The usual weight of a part, in instructions before any is optimised.
const WEIGHT: u64 = 4000;

/// NVIDIA has 64 KiB of this space for a whole module.
const CONSTANT: u32 = 4;

/// The kernels of one part.
#[derive(Default)]
pub(super) struct Share<'u> {
    /// Their places among those of the module, in order.
    pub(super) kernels: Vec<usize>,
    /// The variables that only this part may define, also those that no kernel uses.
    pub(super) variables: Vec<Value<'u>>,
    pub(super) weight: u64,
}

/// What a function or a variable refers to by itself.
#[derive(Default)]
struct Node<'u> {
    refers_to: Vec<Value<'u>>,
    weight: u64,
    /// Whether it takes the address of a function, or calls through one. Such an address may pass
    /// from kernel to kernel, and a code generator must see all that a call can lead to.
    has_pointers_to_code: bool,
    /// Whether it has inline assembly that names a global, which might be renamed or elsewhere.
    names_a_global: bool,
}

/// The shares of `kernels`, unless the unit is to stay whole.
pub(super) fn of<'u>(unit: &'u Unit<'_>, kernels: &[Value<'u>]) -> Option<Vec<Share<'u>>> {
    if kernels.len() < 2 || unit.is_indivisible() {
        return None;
    }
    let globals = [unit.functions(), unit.variables()].concat();
    let names = HashSet::from_iter(globals.iter().map(|it| it.name()));
    let nodes = HashMap::from_iter(globals.iter().map(|&it| (it, node(it, &names))));
    if nodes.values().any(|it| it.names_a_global) {
        return None;
    }
    let groups = groups(unit, kernels, &nodes);
    if groups.iter().map(|it| it.weight).sum::<u64>() < 2 * WEIGHT {
        return None;
    }

    let (mut shares, mut is_open) = (Vec::<Share<'_>>::new(), false);
    for group in groups {
        let is_last = draw(kernels[group.kernels[0]]) % WEIGHT < group.weight;
        match shares.last_mut().filter(|_| is_open && group.weight < WEIGHT) {
            Some(share) => share.take(group),
            None => shares.push(group),
        }
        is_open = !is_last && shares[shares.len() - 1].weight < 3 * WEIGHT;
    }
    shares.iter_mut().for_each(|it| it.kernels.sort_unstable());
    (shares.len() > 1).then_some(shares)
}

/// A number that is as good as random, and always the same for a kernel's name.
fn draw(kernel: Value<'_>) -> u64 {
    Sha256::digest(kernel.name())[..4].iter().fold(0, |sum, &it| sum << 8 | u64::from(it))
}

impl Share<'_> {
    fn take(&mut self, other: Self) {
        self.kernels.extend(other.kernels);
        self.variables.extend(other.variables);
        self.weight += other.weight;
    }
}

fn node<'u>(global: Value<'u>, names: &HashSet<String>) -> Node<'u> {
    let (mut node, mut pending) = (Node::default(), Vec::new());
    if global.is_variable() {
        pending = global.operands();
    }
    for instruction in
        Some(global).filter(|it| it.is_function()).iter().flat_map(|it| it.instructions())
    {
        node.weight += 1;
        let mut operands = instruction.operands();
        if let Some(callee) = instruction.callee() {
            operands.pop();
            match callee.assembly() {
                Some(text) => {
                    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
                    // What follows a dot is a modifier, as in `ld.shared`.
                    let words = text.split(|c| !is_in_name(c) && c != '.');
                    node.names_a_global |=
                        words.into_iter().any(|it| !it.is_empty() && names.contains(it));
                }
                None if callee.is_function() => node.refers_to.push(callee),
                None => {
                    node.has_pointers_to_code = true;
                    operands.push(callee);
                }
            }
        }
        pending.extend(operands.into_iter().filter(|it| it.is_constant()));
    }
    let mut seen = HashSet::new();
    while let Some(constant) = pending.pop() {
        if constant.is_function() || constant.is_variable() {
            node.has_pointers_to_code |= constant.is_function();
            node.refers_to.push(constant);
        } else {
            pending.extend(constant.operands().into_iter().filter(|&it| seen.insert(it)));
        }
    }
    node
}

/// The groups, in the order of their first kernels.
fn groups<'u>(
    unit: &'u Unit<'_>,
    kernels: &[Value<'u>],
    nodes: &HashMap<Value<'u>, Node<'u>>,
) -> Vec<Share<'u>> {
    // Each kernel leads to an earlier one of its group, or to itself.
    let mut leaders = Vec::from_iter(0..kernels.len());
    // The first kernel with each single thing. `None` stands for all pointers to code.
    let mut owners = HashMap::<Option<Value<'u>>, usize>::new();
    let mut each = Vec::from_iter(
        (0..kernels.len()).map(|it| Share { kernels: vec![it], ..Share::default() }),
    );
    let is_kernel = HashSet::<_>::from_iter(kernels);
    let mut visit = |root: Value<'u>, index: usize, owners: &mut HashMap<_, _>| {
        let (mut seen, mut pending) = (HashSet::from([root]), vec![root]);
        while let Some(global) = pending.pop() {
            let node = &nodes[&global];
            each[index].weight += node.weight;
            pending.extend(node.refers_to.iter().filter(|&&it| seen.insert(it)));
            let own =
                (is_kernel.contains(&global) || is_single(unit, global)).then_some(Some(global));
            for single in own.into_iter().chain(node.has_pointers_to_code.then_some(None)) {
                let owner = *owners.entry(single).or_insert_with(|| {
                    each[index].variables.extend(single.filter(|it| it.is_variable()));
                    index
                });
                let [a, b] = [owner, index].map(|it| leader(&mut leaders, it));
                leaders[a.max(b)] = a.min(b);
            }
        }
    };
    kernels.iter().zip(0..).for_each(|(&kernel, index)| visit(kernel, index, &mut owners));
    // The host may still use one that no kernel does. It goes with a kernel that an edit seldom displaces.
    let keeper = (0..kernels.len()).min_by_key(|&it| draw(kernels[it])).unwrap_or(0);
    for variable in unit.variables() {
        if is_single(unit, variable)
            && is_for_code(variable)
            && !owners.contains_key(&Some(variable))
        {
            visit(variable, keeper, &mut owners);
        }
    }

    let mut groups = BTreeMap::<_, Share<'_>>::new();
    for (index, own) in each.into_iter().enumerate() {
        groups.entry(leader(&mut leaders, index)).or_default().take(own);
    }
    groups.into_values().collect()
}

fn leader(leaders: &mut [usize], mut index: usize) -> usize {
    while leaders[index] != index {
        leaders[index] = leaders[leaders[index]];
        index = leaders[index];
    }
    index
}

/// Whether a variable is more than a list for the compiler.
fn is_for_code(variable: Value<'_>) -> bool {
    !variable.name().starts_with("llvm.")
}

/// Whether this is a variable that two parts must not have a copy each of.
fn is_single(unit: &Unit<'_>, global: Value<'_>) -> bool {
    let space = global.ty().address_space();
    // Every block has its own shared memory anyway.
    if !global.is_variable() || global.is_declaration() || space == Some(SHARED) {
        return false;
    }
    let bytes = unit.layout().size(global.content_type());
    let is_literal = global.has_no_identity()
        && bytes <= 4096
        && (space != Some(CONSTANT) || global.as_c_string().is_some());
    global.can_change() || !global.is_read_only() || global.is_exported() || !is_literal
}
