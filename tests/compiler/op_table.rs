//! Keeps the table in `docs/ops.md` equal to what the test files show.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use gpukernel_model::Backend;
use regex::Regex;
use support::{Project, Run, llvm_tool};

use crate::compilation::chips;
use crate::directives::{DEFAULT_BUILDS, File, Group};

crate::tests![the_docs_list_what_the_files_show, only_ops_that_bear_on_a_result_count_as_checked];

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

/// The ops that bear on a result which the file checks: those that MLIR does not find dead, in the
/// kernels that it runs and the functions that they call.
fn checked_ops(file: &File) -> BTreeSet<String> {
    let is_checked = |run: &&Group| run.texts("gives").chain(run.texts("prints")).count() > 0;
    let runs = file.runs.iter().filter(is_checked);
    let kernels: Vec<_> = runs.filter_map(|run| run.words.split(' ').next()).collect();
    if kernels.is_empty() || file.path.extension().unwrap() != "mlir" {
        return BTreeSet::new();
    }
    let project = Project::empty();
    let alias = file.types.first().map(|ty| format!("!T = {ty} ")).unwrap_or_default();
    project.write("file.mlir", alias + &file.text);
    let prune = format!("symbol-privatize{{exclude={}}},symbol-dce,cse", kernels.join(","));
    let left = llvm_tool("mlir-opt")
        .args([
            format!("--pass-pipeline=builtin.module(gpu.module({prune}),cse)"),
            "--mlir-print-op-generic".into(),
        ])
        .arg(project.path("file.mlir"))
        .succeeds();
    let name = Regex::new(r#""([a-z]+\.[a-z_0-9.]+)"\("#).unwrap();
    name.captures_iter(&left.stdout).map(|found| found[1].to_owned()).collect()
}

/// For each op and back end: `yes`, the first chip that a test builds it for, `builds` or `no`.
fn verdicts() -> BTreeMap<(String, Backend), String> {
    let mut verdicts = BTreeMap::new();
    for file in crate::files() {
        let checked = checked_ops(&file);
        for build in &file.builds {
            let ops = if build.must_fail() { file.refused(build) } else { file.ops() };
            for (op, chip) in ops
                .into_iter()
                .flat_map(|op| chips(&build.words).into_iter().map(move |chip| (op, chip)))
            {
                let verdict =
                    verdicts.entry((op.to_owned(), chip.backend())).or_insert("no".to_owned());
                let (is_proof, otherwise) = match chip.backend().is_gpu() {
                    true => (DEFAULT_BUILDS.contains(&&*build.words), chip.to_string()),
                    false => (checked.contains(op), "builds".to_owned()),
                };
                if build.must_fail() {
                    continue;
                } else if is_proof {
                    *verdict = "yes".to_owned();
                } else if verdict == "no" {
                    *verdict = otherwise;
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

fn only_ops_that_bear_on_a_result_count_as_checked() {
    let project = Project::empty();
    let text = "// run: run 1 1\n// gives: x 0
        gpu.module @m {
          gpu.func @run(%x: memref<f32>, %a: f32) kernel {
            %stored = math.floor %a : f32
            %dropped = math.ceil %a : f32
            memref.store %stored, %x[] : memref<f32>
            gpu.return
          }
          gpu.func @never_run(%x: memref<f32>, %a: f32) kernel {
            %stored = math.trunc %a : f32
            memref.store %stored, %x[] : memref<f32>
            gpu.return
          }
        }";
    let checked = checked_ops(&File::read(&project.write("m.mlir", text).path("m.mlir")));
    assert_eq!(Vec::from_iter(checked.iter().filter(|op| op.starts_with("math."))), ["math.floor"]);
}
