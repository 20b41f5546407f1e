//! What needs the vendors' files, and what does not.

use std::fs;

use gpukernel_model::Format;

use crate::compilation::Compilation;

crate::tests![
    exact_math_needs_no_vendor_file,
    a_missing_library_is_named_at_its_use,
    a_fatbin_holds_the_cubin_and_the_ptx
];

/// Compiles one kernel for both vendors, on a machine that has neither's files.
fn without_vendor_files(body: &str) -> Compilation {
    let kernels = ["f16", "bf16", "f32", "f64"].map(|ty| {
        format!("gpu.func @in_{ty}(%out: memref<{ty}>, %a: {ty}, %b: {ty}) kernel {{\n{}\ngpu.return }}\n", body.replace("!T", ty))
    });
    let source = format!("gpu.module @bare {{\n{}}}", kernels.concat());
    Compilation::with(
        "bare.mlir",
        source,
        "sm_80 gfx942 gfx1100 formats=['ptx']",
        |project, command| {
            command
                .env("CUDA_HOME", project.path("nothing"))
                .env("ROCM_PATH", project.path("nothing"));
        },
    )
}

fn exact_math_needs_no_vendor_file() {
    let of_one = ["sqrt", "rsqrt", "absf", "floor", "ceil", "trunc", "round", "roundeven"]
        .map(|name| format!("math.{name} %a"));
    let of_two = [
        "math.copysign",
        "arith.maximumf",
        "arith.minimumf",
        "arith.maxnumf",
        "arith.minnumf",
        "arith.divf",
    ]
    .map(|name| format!("{name} %a, %b"));
    let others = ["math.fma %a, %b, %a", "math.clampf %a to [%b, %b]"].map(str::to_owned);
    let steps = [&of_one[..], &of_two, &others].concat().into_iter().enumerate().map(|(at, op)| {
        format!("%r{at} = {op} : !T\nmemref.store %r{at}, %out[] : memref<!T>\ngpu.barrier\n")
    });
    let position = "%width = gpu.block_dim x\n%blocks = gpu.grid_dim x
                    %is_square = arith.cmpi eq, %width, %blocks : index\ncf.assert %is_square, \"not square\"";
    assert_eq!(
        without_vendor_files(&(steps.collect::<String>() + position)).succeeds().images().len(),
        3
    );
}

fn a_missing_library_is_named_at_its_use() {
    let said =
        without_vendor_files("%r = math.exp %a : !T\nmemref.store %r, %out[] : memref<!T>").fails();
    for expected in [
        "cannot find libdevice",
        "cannot find ocml",
        "| %r = math.exp",
        "nothing",
        "sdk install rocm",
    ] {
        assert!(said.contains(expected), "no {expected:?} in\n{said}");
    }
}

fn a_fatbin_holds_the_cubin_and_the_ptx() {
    let source = fs::read(crate::folder().join("cases/precise_sqrt.mlir")).unwrap();
    let compilation =
        Compilation::new("sqrt.mlir", source, "sm_90a formats=['ptx','cubin','fatbin']").succeeds();
    let bytes = |format| {
        let image = compilation.images().into_iter().find(|image| image.format == format).unwrap();
        fs::read(compilation.project.path("out").join(image.path)).unwrap()
    };
    let (cubin, fatbin) = (bytes(Format::Cubin), bytes(Format::Fatbin));
    assert!(fatbin.starts_with(&0xBA55_ED50_u32.to_le_bytes()));
    assert!(fatbin.windows(cubin.len()).any(|window| window == cubin));
    assert!(fatbin.len() > cubin.len() + 200, "no room for the PTX");
    assert!(
        compilation
            .images()
            .iter()
            .any(|image| image.kernels[0].resources.is_some_and(|it| it.registers > 0))
    );
}
