//! `cargo gpukernel report`, and the budgets.

use std::process::Command;

use serde_json::Value;
use support::{Project, Run, llvm_tool, vendor_tool};

use crate::rig::{SET, messages, module, package};

const TARGETS: &str = "targets = ['sm_80', 'gfx942']";

/// A module whose kernel has `floats` of shared memory.
fn tiled(floats: u32) -> String {
    let tile = format!("memref<{floats}xf32, #gpu.address_space<workgroup>>");
    format!(
        "gpu.module @tiled {{
           gpu.func @reverse(%x: memref<?xf32>, %j: index) workgroup(%tile: {tile}) kernel {{
             %i = gpu.thread_id x
             %old = memref.load %x[%i] : memref<?xf32>
             memref.store %old, %tile[%i] : {tile}
             gpu.barrier
             %new = memref.load %tile[%j] : {tile}
             memref.store %new, %x[%i] : memref<?xf32>
             gpu.return
           }}
         }}"
    )
}

fn project(settings: &str) -> Project {
    let project = package(settings, &[]);
    project.write("kernels/tiled.mlir", tiled(256));
    project
}

fn rows(project: &Project, args: &str) -> Vec<Value> {
    messages(&mut project.gpukernel(args), "kernel")
}

#[test]
fn the_figures_are_those_of_the_vendors_tools() {
    let project = project(TARGETS);
    project.gpukernel("build").succeeds();
    let [nvidia, amd] = &*rows(&project, "report") else { panic!("two chips, one kernel") };
    let image = |name| project.path(format!("{SET}/tiled/{name}"));
    for (row, file) in [(nvidia, "sm_80.ptx"), (amd, "gfx942.hsaco")] {
        assert_eq!([&row["module"], &row["kernel"]], ["tiled", "reverse"]);
        let figures = ["shared_bytes", "param_bytes", "spill_bytes", "stack_bytes"];
        assert_eq!(figures.map(|name| &row[name]), [1024, 24, 0, 0]);
        assert_eq!(row["occupancy_percent"], 100);
        assert_eq!(row["image_bytes"], image(file).metadata().unwrap().len());
    }
    let mut ptxas = Command::new(vendor_tool("ptxas"));
    ptxas.args(["-v", "--gpu-name=sm_80"]).arg(image("sm_80.ptx")).current_dir(project.root());
    ptxas.succeeds().says(&format!("Used {} registers", nvidia["registers"]));
    let notes = llvm_tool("llvm-readelf").arg("--notes").arg(image("gfx942.hsaco")).succeeds();
    notes.says(&format!(".vgpr_count:     {}\n", amd["registers"]));
    notes.says(&format!(".sgpr_count:     {}\n", amd["scalar_registers"]));

    project.edit("Cargo.toml", TARGETS, "targets = ['sm_80']\nformats = ['cubin']");
    assert_eq!(rows(&project, "report")[0]["registers"], nvidia["registers"]);
}

#[test]
fn names_stay_text_in_every_format() {
    let project = package("targets = ['gfx942']", &[]);
    let name = r#"@"a|b <img> \1B[31m\0A# `c`""#;
    project.write("kernels/a.mlir", module("a").replace("@double", name));
    let table = project.gpukernel("report --color always").succeeds().stdout;
    assert!(
        table.contains(r"a|b <img> \u{1b}[31m\n# `c`") && table.contains("Occupancy"),
        "{table}"
    );

    let markdown = project.gpukernel("report --format markdown").succeeds().stdout;
    let row = r"| `a` | `` a\|b <img> \u{1b}[31m\n# `c` `` | `gfx942` | ";
    assert!(markdown.starts_with("### `p`\n\n| Module |") && markdown.contains(row), "{markdown}");

    let json = project.gpukernel("report --format json").succeeds().messages();
    assert!(json.iter().any(|row| row["kernel"] == "a|b <img> \x1b[31m\n# `c`"), "{json:?}");
}

#[test]
fn a_baseline_shows_what_changed() {
    let project = project("targets = ['sm_80']");
    project.write("kernels/same.mlir", module("same")).write("kernels/m.mlir", module("gone"));
    project.gpukernel("build --out-dir before").succeeds();
    project.gpukernel("report --baseline before").succeeds().says("No change from the baseline");

    project.write("kernels/m.mlir", module("new")).write("kernels/tiled.mlir", tiled(12_000));
    let table = project.gpukernel("report --baseline before").succeeds();
    table.says("48000 (+46976)").says("38% (-62)").says("1 row with no change").never_says("same");

    // A later job needs only the two sets.
    project.gpukernel("build --out-dir after").succeeds();
    std::fs::remove_file(project.path("Cargo.toml")).unwrap();
    let rows = rows(&project, "report --artifacts after --baseline before/p");
    let changes: Vec<_> = rows.iter().map(|row| [&row["module"], &row["change"]]).collect();
    let expected =
        [["new", "added"], ["same", "unchanged"], ["tiled", "changed"], ["gone", "removed"]];
    assert_eq!(changes, expected);
    assert_eq!(rows[2]["baseline"]["shared_bytes"], 1024);
    project.gpukernel("report --artifacts kernels").fails().says("there is no artifact set");
}

#[test]
fn a_budget_names_kernel_chip_and_both_numbers() {
    let project = project(TARGETS);
    let used: Vec<_> = rows(&project, "report").iter().map(|it| it["registers"].clone()).collect();
    project.write_package(
        "",
        "p",
        &format!("{TARGETS}\nmax-registers = 1\nmax-shared-bytes = 1023"),
    );
    let output = project.gpukernel("build").fails();
    for (chip, used) in ["sm_80", "gfx942"].iter().zip(&used) {
        output
            .says(&format!("`reverse` uses {used} registers on {chip}, and `max-registers` is 1"));
        output.says(&format!(
            "1024 bytes of shared memory on {chip}, and `max-shared-bytes` is 1023"
        ));
    }
    assert!(!project.path(SET).exists());
    project.gpukernel("report").fails().says("Occupancy").says("`max-registers` is 1");

    let exact = format!("nvvm.max-registers = {}\nrocdl.max-registers = {}", used[0], used[1]);
    project.write_package("", "p", &format!("{TARGETS}\n{exact}\nmax-shared-bytes = 1024"));
    project.gpukernel("build").succeeds().says("0 compiled");
}

#[test]
fn spills_have_a_budget() {
    let project = package("targets = ['sm_80']\nmax-spill-bytes = 0", &[]);
    let lines = |line: fn(u32) -> String| (0..64).map(line).collect::<String>();
    let loads = lines(|i| format!("  %v{i} = load volatile i32, ptr %x\n"));
    let stores = lines(|i| format!("  store volatile i32 %v{i}, ptr %x\n"));
    let head = r#"define ptx_kernel void @hoard(ptr %x) "nvvm.maxnreg"="32""#;
    project.write("kernels/a.ll", format!("{head} {{\n{loads}{stores}  ret void\n}}\n"));
    let output = project.gpukernel("build").fails();
    output.says("`hoard` uses ").says(" bytes of spills on sm_80, and `max-spill-bytes` is 0");

    // Those of a function that it calls count too.
    let source = format!(
        "define void @hoard(ptr %x) noinline {{\n{loads}{stores}  ret void\n}}
         define ptx_kernel void @caller(ptr %x) \"nvvm.maxnreg\"=\"32\" {{
           call void @hoard(ptr %x)
           ret void
         }}"
    );
    project.write("kernels/a.ll", source).gpukernel("build").fails().says("`caller` uses ");
}

#[test]
fn only_what_is_gone_counts_as_removed() {
    let settings = "targets = ['sm_80', 'gfx942']
        modules = [{ match = 'gemm', required-features = ['gemm'] }]
        [features]
        gemm = []";
    let project = package(settings, &["a", "gemm"]);
    project.gpukernel("build --all-features --out-dir before").succeeds();
    project.gpukernel("report --baseline before").succeeds().says("No change from the baseline");

    project.edit("Cargo.toml", "\"p\"", "\"q\"").gpukernel("build --out-dir after").succeeds();
    let rows = rows(&project, "report --artifacts after --baseline before --chips gfx942");
    let changes: Vec<_> = rows.iter().map(|row| [&row["package"], &row["change"]]).collect();
    assert_eq!(changes, [["q", "added"], ["p", "removed"], ["p", "removed"]]);
    project.gpukernel("report --artifacts after -p p").fails().says("has no artifact set of `p`");
}
