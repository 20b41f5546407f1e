//! Formatting and lints, for every language in the repository.

use std::thread;

use crate::process::{Result, Run, cargo, command, examples, llvm_prefix, llvm_tool};

const LOOKUPS: &str = "gpukernel-compiler/src/front/cpp/lookups.c";

pub(crate) fn run(args: &[String]) -> Result<()> {
    match args {
        // clang-tidy keeps only one processor busy.
        [] => thread::scope(|scope| {
            let others = scope.spawn(others);
            rust().and(others.join().expect("a lint fails without a panic"))
        }),
        [part] if part == "rust" => rust(),
        [part] if part == "others" => others(),
        _ => Err("usage: cargo xtask lint [rust|others]".into()),
    }
}

fn others() -> Result<()> {
    cpp()?;
    command("shellcheck", ".ci/run").run()
}

fn rust() -> Result<()> {
    // The examples' build scripts need the command.
    let compiler = crate::prepare()?;
    cargo("fmt --all --check").run()?;
    examples("fmt --all --check", &compiler).run()?;
    command("rustfmt", "--check --edition=2024 xtask/answers/lib.rs").run()?;

    let clippy = "clippy --workspace --all-targets -- --deny warnings";
    cargo(clippy).run()?;
    examples(clippy, &compiler).run()?;
    cargo("doc --workspace --no-deps").env("RUSTDOCFLAGS", "--deny warnings").run()
}

fn cpp() -> Result<()> {
    let cpp = command("find", "gpukernel-compiler/src -name *.cpp").read()?;
    let kernels = "gpukernel-compiler/src examples tests xtask -name target -prune -o \
                   ( -name *.h -o -name *.cu -o -name *.cuh -o -name *.hip ) -print";
    let kernels = command("find", kernels).read()?;
    let files = cpp.lines().chain(kernels.lines()).chain([LOOKUPS]);
    command(llvm_tool("clang-format"), "--dry-run --Werror").args(files).run()?;
    command(llvm_tool("clang-tidy"), "--quiet --warnings-as-errors=*")
        .args(cpp.lines())
        .args(["--", "-std=c++17", "-fno-exceptions", "-fno-rtti", "-isystem"])
        .arg(llvm_prefix().join("include"))
        .run()?;
    command(
        llvm_tool("clang-tidy"),
        &format!("--quiet --warnings-as-errors=* {LOOKUPS} -- -Wall -Wextra"),
    )
    .run()?;
    tidy_common_core()
}

/// Checks the headers of the common core as each kind of target reads them.
fn tidy_common_core() -> Result<()> {
    let folder = "gpukernel-compiler/src/front/cpp/include";
    for (target, headers) in [
        (
            "-xcuda --offload-arch=sm_89 --cuda-feature=+ptx87 -U__NVPTX__ -D__GPUKERNEL_CPU__",
            &["core", "groups", "fp8", "libraries", "matrices", "pipelines"][..],
        ),
        ("-xhip --offload-arch=gfx942", &["core", "groups", "more_halves"]),
    ] {
        let headers =
            String::from_iter(headers.iter().map(|it| format!("-include {folder}/{it}.h ")));
        let tidy = format!(
            "--quiet --warnings-as-errors=* --header-filter={folder} {folder}/constants.h -- {target} \
             {headers}--offload-device-only -nogpuinc -nogpulib -fdeclspec \
             -D__GPUKERNEL_SUBGROUP_SIZE=64 -Wall -Wextra -Wno-pragma-once-outside-header"
        );
        command(llvm_tool("clang-tidy"), &tidy).run()?;
    }
    Ok(())
}
