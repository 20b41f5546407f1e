//! The forms that a source can have.

use std::fs;

use support::{Project, Run, llvm_tool};

use crate::compilation::Compilation;

crate::tests![
    saved_forms_give_the_same_images,
    binary_forms_give_the_same_code,
    damaged_files_are_errors,
    written_targets_bring_their_options,
    a_job_does_not_depend_on_those_before_it,
];

const CHIPS: &str = "sm_80 gfx942 cpu";

fn sample(name: &str) -> String {
    fs::read_to_string(crate::folder().join(name)).unwrap()
}

fn digests(compilation: Compilation) -> Vec<String> {
    compilation.succeeds().images().into_iter().map(|image| image.sha256).collect()
}

/// `name` as MLIR bytecode or LLVM bitcode.
fn binary_form(name: &str) -> Vec<u8> {
    let project = Project::empty();
    let mut tool = llvm_tool(if name.ends_with(".ll") { "llvm-as" } else { "mlir-opt" });
    tool.args(name.ends_with(".mlir").then_some("--emit-bytecode"));
    tool.arg(crate::folder().join(name)).arg("-o").arg(project.path("binary")).succeeds();
    fs::read(project.path("binary")).unwrap()
}

fn saved_forms_give_the_same_images() {
    for (name, comment) in [("cases/assertion.mlir", "//"), ("kernels/portable.ll", ";")] {
        let clean = sample(name);
        let saved = format!("\u{FEFF}{comment} größe ✓ {}", clean.trim_end()).replace('\n', "\r\n");
        assert_eq!(
            digests(Compilation::new(name, saved, CHIPS)),
            digests(Compilation::new(name, &clean, CHIPS))
        );

        let wide: Vec<_> =
            format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(Compilation::new(name, wide, CHIPS).fails().contains("is saved as UTF-16"));
    }
}

fn binary_forms_give_the_same_code() {
    for (name, binary) in
        [("cases/stack_array.mlir", "stack_array.mlirbc"), ("kernels/portable.ll", "portable.bc")]
    {
        let text = digests(Compilation::new(name, sample(name), "sm_80 gfx942"));
        assert_eq!(digests(Compilation::new(binary, binary_form(name), "sm_80 gfx942")), text);
    }
}

fn damaged_files_are_errors() {
    for (name, binary) in
        [("cases/stack_array.mlir", "cut.mlirbc"), ("kernels/portable.ll", "cut.bc")]
    {
        let whole = binary_form(name);
        let said = Compilation::new(binary, &whole[..whole.len() / 2], CHIPS).fails();
        assert!(said.contains(binary), "{said}");
    }
    let said = Compilation::new("noise.mlir", b"gpu.module @\"\xFF\" { \xC0 }", CHIPS).fails();
    assert!(said.contains("noise.mlir:1:"), "{said}");
}

fn written_targets_bring_their_options() {
    let source = r#"
        gpu.module @first [#nvvm.target<chip = "sm_90", O = 3, features = "+ptx80", flags = {fast, ftz}>,
                           #rocdl.target<chip = "gfx1100", abi = "500", flags = {wave64, daz, unsafe_sqrt}>] {
          gpu.func @run() kernel { gpu.return }
        }
        gpu.module @second { gpu.func @run() kernel { gpu.return } }"#;
    let images = Compilation::new("two.mlir", source, "sm_80 formats=['ptx'] opt-level=1")
        .succeeds()
        .images();
    let chips: Vec<_> = images.iter().map(|image| image.chip.to_string()).collect();
    assert_eq!(chips, ["sm_90", "gfx1100", "sm_80"]);
    let [nvidia, amd, plain] = [0, 1, 2].map(|at| &images[at].options);
    assert_eq!((nvidia.opt_level, nvidia.fast_math, nvidia.ftz), (Some(3), Some(true), Some(true)));
    assert_eq!(images[0].ptx_version.unwrap().0, 80);
    assert_eq!(
        (amd.opt_level, amd.wave64, amd.daz, amd.correct_sqrt),
        (Some(1), Some(true), Some(true), Some(false))
    );
    assert_eq!(plain.fast_math, Some(false));
}

/// One worker compiles them all, with one MLIR context and one LLD.
fn a_job_does_not_depend_on_those_before_it() {
    let (name, others) = ("ops/positions.mlir", ["cases/assertion.mlir", "kernels/lowered.mlir"]);
    let after_others = Compilation::with(name, sample(name), CHIPS, |project, command| {
        for other in others {
            project.write(other, sample(other));
            command.arg(other);
        }
    });
    let after_others = digests(after_others);
    for digest in digests(Compilation::new(name, sample(name), CHIPS)) {
        assert!(after_others.contains(&digest));
    }
}
