//! Finds the kernels that wait for their whole grid through a vendor's own `cooperative_groups.h`.

use std::collections::HashSet;

use crate::llvm::{Value, demangle};

pub(super) fn waits_for_grid(kernel: Value<'_>) -> bool {
    let (mut seen, mut pending, mut waits) = (HashSet::new(), vec![kernel], false);
    while let Some(function) = pending.pop() {
        let name = function.name();
        let name =
            if name.contains("cooperative_groups") { demangle(&name) } else { String::new() };
        let is = |method: &str| name.contains(&format!("::{method}("));
        // Such a kernel has a way to go on in an ordinary launch.
        if is("grid_group::is_valid") {
            return false;
        }
        let is_waiting = ["sync", "barrier_arrive", "barrier_wait"]
            .iter()
            .any(|it| is(&format!("grid_group::{it}")));
        waits |= is_waiting;
        // The last has a case for each kind of group, whichever it is called on.
        if !is_waiting && !name.contains("::grid_group::") && !is("thread_group::sync") {
            let callees = function.instructions().into_iter().filter_map(Value::callee);
            pending.extend(callees.filter(|&it| it.is_function() && seen.insert(it)));
        }
    }
    waits
}
