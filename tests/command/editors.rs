//! What rust-analyzer and clangd are given.

use std::path::PathBuf;

use serde_json::{Value, json};
use support::{Project, Run, llvm_tool, nested_target_dir};

/// A file, a line and a column.
type Place = (PathBuf, u64, u64);

/// The level, the message and the primary places of each of the package's own diagnostics.
fn check(project: &Project, succeeds: bool) -> Vec<(String, String, Vec<Place>)> {
    let mut check = project.gpukernel("check --all-targets");
    let cargo = project.cargo("");
    check.envs(cargo.get_envs().filter_map(|(name, value)| Some((name, value?))));
    for (name, _) in cargo.get_envs().filter(|it| it.1.is_none()) {
        check.env_remove(name);
    }
    check.env("CARGO_TARGET_DIR", nested_target_dir());
    let output = if succeeds { check.succeeds() } else { check.fails() };
    let messages = cargo_metadata::Message::parse_stream(output.stdout.as_bytes());
    let messages = Vec::from_iter(messages.map(Result::unwrap));
    assert!(matches!(messages.last(), Some(cargo_metadata::Message::BuildFinished(_))), "{output}");
    let diagnostics = messages.into_iter().filter_map(|message| match message {
        cargo_metadata::Message::CompilerMessage(it) => Some(it.message),
        cargo_metadata::Message::TextLine(line) => panic!("Cargo's reader does not know {line}"),
        _ => None,
    });
    let described = diagnostics.map(|it| {
        let places = it.spans.iter().filter(|it| it.is_primary).map(|it| {
            let path = project.path(&it.file_name);
            let path = path.strip_prefix(project.root()).unwrap_or(&path).to_owned();
            (path, it.line_start as u64, it.column_start as u64)
        });
        (format!("{:?}", it.level), it.message.clone(), places.collect())
    });
    described.collect()
}

#[test]
fn check_prints_the_kernels_diagnostics_as_cargo_would() {
    let project =
        Project::host_crate("edited", "targets = ['sm_80', 'cpu']\ndev-targets = ['cpu']");
    project.write("kernels/k.cu", "// é\r\n__global__ void k(int *x) { /* é */ x[0] = y; }\r\n");
    let places =
        |line, column| vec![("kernels/k.cu".into(), line, column), ("build.rs".into(), 1, 13)];
    let error = ("Error".into(), "use of undeclared identifier `y`".into(), places(2, 44));
    assert_eq!(check(&project, false), [error]);

    // The second time, Cargo does not run the script.
    project.write("kernels/k.cu", "__global__ void k(int *x) {\n  x[0] == 1;\n}\n");
    for _ in 0..2 {
        let warning = (
            "Warning".into(),
            "equality comparison result unused [-Wunused-comparison]".into(),
            places(2, 8),
        );
        assert_eq!(check(&project, true), [warning]);
    }

    project
        .write("kernels/k.cu", "__global__ void k() {}")
        .write("src/lib.rs", "\nfn f() -> u8 {}");
    let found = check(&project, false);
    assert_eq!(
        found[0],
        ("Error".into(), "mismatched types".into(), vec![("src/lib.rs".into(), 2, 11)])
    );
}

#[test]
fn check_prints_the_errors_of_a_dependency_in_another_workspace() {
    let (user, other) = (Project::empty(), Project::host_crate("depended-on", "targets = ['cpu']"));
    other.write("kernels/k.cu", "__global__ void k() { y; }");
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[dependencies]\ndepended-on.path = {:?}",
        other.root()
    );
    user.write("Cargo.toml", manifest).write("src/lib.rs", "");
    user.write("Cargo.lock", other.read("Cargo.lock"));
    let [(_, _, places)] = &check(&user, false)[..] else { panic!("there is one error") };
    assert_eq!(places[0], (other.path("kernels/k.cu"), 1, 23));
}

#[test]
fn compile_commands_follow_the_sources_whatever_the_rust_kernels_do() {
    let settings = "targets = ['sm_80']\nrust-sources = ['src/k.rs']\n\
                    [dependencies]\ngpukernel-device = '0.1'";
    let project = Project::package("p", settings);
    project.write("src/k.rs", "half written");
    for name in ["kernels/old.cu", "kernels/new.cu"] {
        project.write(name, "__global__ void k() {}");
        project.gpukernel("compile-commands").succeeds().never_says("warning");
        let [entry]: [Value; 1] =
            serde_json::from_str(&project.read("compile_commands.json")).unwrap();
        assert_eq!(entry["file"], json!(project.path(name)));
        std::fs::remove_file(project.path(name)).unwrap();
    }
}

#[test]
fn clangd_reads_each_source_as_a_build_does() {
    let source = "#include \"own.h\"\n#include <cuda_fp16.h>\n#include <limits>\n\
        __global__ void k(half *x) { x[threadIdx.x] = __shfl_xor_sync(~0u, x[TILE], own()); }\n";
    for target in ["sm_80", "gfx942", "cpu"] {
        let settings =
            format!("targets = ['{target}']\ndefines = ['TILE=4']\ninclude-dirs = ['include']");
        let project = Project::package("p", &settings);
        let others =
            json!({ "directory": "/elsewhere", "file": "a.c", "arguments": ["cc", "a.c"] });
        project.write("include/own.h", "__device__ inline int own() { return 1; }");
        project
            .write("kernels/k.cu", source)
            .write("compile_commands.json", json!([others]).to_string());
        project.write(
            "kernels/h.hip",
            "__global__ void h(float *x) { x[TILE] = rsqrtf(x[blockIdx.x]); }",
        );
        for _ in 0..2 {
            project.gpukernel("compile-commands").succeeds();
        }
        let entries: Vec<Value> =
            serde_json::from_str(&project.read("compile_commands.json")).unwrap();
        assert_eq!((entries.len(), &entries[0]), (3, &others));
        for file in ["kernels/k.cu", "kernels/h.hip"] {
            let check = format!("--check={}", project.path(file).display());
            let mut clangd = llvm_tool("clangd");
            clangd.args([&check, "--check-locations=false"]).succeeds().says("0 errors");
        }
    }
}
