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

const PTX: u64 = 1;
const ELF: u64 = 2;

/// The kind and the contents of each entry of a fatbin.
fn fatbin_entries(fatbin: &[u8]) -> Vec<(u64, Vec<u8>)> {
    let number = |at: usize, bytes: usize| {
        fatbin[at..at + bytes].iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte))
    };
    assert_eq!((number(0, 4), number(6, 2) + number(8, 8)), (0xBA55_ED50, fatbin.len()));
    let (mut at, mut entries) = (number(6, 2), Vec::new());
    while at < fatbin.len() {
        let (start, size) = (at + number(at + 4, 4), number(at + 8, 8));
        let contents = match number(at + 16, 4) {
            0 => fatbin[start..start + size].to_vec(),
            packed => {
                lz4_flex::decompress(&fatbin[start..start + packed], number(at + 56, 8)).unwrap()
            }
        };
        entries.push((number(at, 2) as u64, contents));
        at = start + size;
    }
    entries
}

fn a_fatbin_holds_the_cubin_and_the_ptx() {
    let source = fs::read(crate::folder().join("cases/precise_sqrt.mlir")).unwrap();
    let compilation =
        Compilation::new("sqrt.mlir", source, "sm_90a formats=['ptx','cubin','fatbin']").succeeds();
    let bytes = |format| {
        let image = compilation.images().into_iter().find(|image| image.format == format).unwrap();
        fs::read(compilation.project.path("out").join(image.path)).unwrap()
    };
    let entries = fatbin_entries(&bytes(Format::Fatbin));
    let [(ELF, cubin), (PTX, ptx)] = &entries[..] else { panic!("{entries:?}") };
    assert_eq!(*cubin, bytes(Format::Cubin));
    // `fatbinary` takes the comments and the indentation out.
    let words = |ptx: &[u8]| -> Vec<String> {
        let lines = str::from_utf8(ptx).unwrap().trim_end_matches('\0').lines();
        let code = lines.filter_map(|line| line.split("//").next());
        code.flat_map(str::split_whitespace).map(str::to_owned).collect()
    };
    assert_eq!(words(ptx), words(&bytes(Format::Ptx)));
    assert!(
        compilation
            .images()
            .iter()
            .any(|image| image.kernels[0].resources.is_some_and(|it| it.registers > 0))
    );
}
