//! Keeps the table in `docs/ops.md` equal to what the test files show.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use gpukernel_model::Backend;
use regex::Regex;

use crate::compilation::chips;
use crate::directives::DEFAULT_BUILDS;

crate::tests![the_docs_list_what_the_files_show];

/// The headers that define the ops of device code, below MLIR's `Dialect` folder.
#[rustfmt::skip]
const HEADERS: [&str; 16] = [
    "GPU/IR/GPUOps", "Arith/IR/ArithOps", "Math/IR/MathOps", "Complex/IR/ComplexOps",
    "Index/IR/IndexOps", "UB/IR/UBOps", "SCF/IR/SCFOps", "ControlFlow/IR/ControlFlowOps",
    "Affine/IR/AffineOps", "Func/IR/FuncOps", "MemRef/IR/MemRefOps", "Vector/IR/VectorOps",
    "Linalg/IR/LinalgOps", "Linalg/IR/LinalgStructuredOps", "NVGPU/IR/NVGPUOps", "AMDGPU/IR/AMDGPU",
];

/// The ops that only a host runs, or that take only tensors.
const HOST_OPS: &str = r"^gpu\.(alloc|binary|create_|dealloc|destroy_|host_|launch_func|memcpy|memset|sddmm|set_|sp[gm]|wait)|^nvgpu.tma.create|winograd";

const START: &str = "| Dialect | Ops | NVIDIA | AMD | cpu |\n|---|---|---|---|---|\n";

fn known_ops() -> Vec<String> {
    let name = Regex::new(r#"getOperationName\(\) \{\s+return [^"]*"([^"]+)""#).unwrap();
    let folder = Path::new(env!("LLVM_SYS_221_PREFIX")).join("include/mlir/Dialect");
    let host = Regex::new(HOST_OPS).unwrap();
    let ops = HEADERS.iter().flat_map(|header| {
        let text = fs::read_to_string(folder.join(format!("{header}.h.inc"))).unwrap();
        name.captures_iter(&text).map(|found| found[1].to_owned()).collect::<BTreeSet<_>>()
    });
    ops.filter(|op| !host.is_match(op)).collect()
}

/// For each op and back end: `yes`, the first chip that a test builds it for, or `no`.
fn verdicts() -> BTreeMap<(String, Backend), String> {
    let mut verdicts = BTreeMap::new();
    for file in crate::files() {
        for build in &file.builds {
            let ops = if build.must_fail() { file.refused(build) } else { file.ops() };
            for (op, chip) in ops
                .into_iter()
                .flat_map(|op| chips(&build.words).into_iter().map(move |chip| (op, chip)))
            {
                let verdict =
                    verdicts.entry((op.to_owned(), chip.backend())).or_insert("no".to_owned());
                if build.must_fail() {
                    continue;
                } else if DEFAULT_BUILDS.contains(&&*build.words) {
                    *verdict = "yes".to_owned();
                } else if verdict == "no" {
                    *verdict = chip.to_string().replace("cpu", "yes");
                }
            }
        }
    }
    verdicts
}

fn the_docs_list_what_the_files_show() {
    let (ops, verdicts) = (known_ops(), verdicts());
    let mut table = START.to_owned();
    for ops in ops.chunk_by(|a, b| a.split('.').next() == b.split('.').next()) {
        let mut rows = BTreeMap::<_, Vec<_>>::new();
        for op in ops {
            let cells = Backend::ALL.map(|backend| {
                verdicts.get(&(op.clone(), backend)).map_or("untested", String::as_str)
            });
            rows.entry(cells).or_default().push(op.split_once('.').unwrap());
        }
        for (cells, ops) in rows.into_iter().rev() {
            let names: Vec<_> = ops.iter().map(|op| op.1).collect();
            writeln!(table, "| `{}` | {} | {} |", ops[0].0, names.join(", "), cells.join(" | "))
                .unwrap();
        }
    }

    let path = support::repository().join("docs/ops.md");
    let page = fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once(START).unwrap();
    let after = rest.split_once("\n\n").unwrap().1;
    let wanted = format!("{before}{table}\n{after}");
    if env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(path, wanted).unwrap();
    } else {
        assert!(
            page == wanted,
            "docs/ops.md is out of date; UPDATE_SNAPSHOTS=1 puts this in it:\n{table}"
        );
    }
}
