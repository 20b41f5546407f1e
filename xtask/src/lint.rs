//! Formatting and lints, for every language in the repository.

use crate::process::{Result, Run, cargo, command, examples, llvm_prefix, llvm_tool, target_dir};

pub(crate) fn run(_: &[String]) -> Result<()> {
    let compiler = target_dir().join("debug/cargo-gpukernel");
    cargo("fmt --all --check").run()?;
    examples("fmt --all --check", &compiler).run()?;

    let clippy = "clippy --workspace --all-targets -- --deny warnings";
    cargo(clippy).run()?;
    // The examples' build scripts need the command.
    cargo("build --quiet --package cargo-gpukernel").run()?;
    examples(clippy, &compiler).run()?;
    cargo("doc --workspace --no-deps").env("RUSTDOCFLAGS", "--deny warnings").run()?;

    let cpp = command("find", "gpukernel-compiler/src -name *.cpp").read()?;
    command(llvm_tool("clang-format"), "--dry-run --Werror").args(cpp.lines()).run()?;
    command(llvm_tool("clang-tidy"), "--quiet --warnings-as-errors=*")
        .args(cpp.lines())
        .args(["--", "-std=c++17", "-fno-exceptions", "-fno-rtti", "-isystem"])
        .arg(llvm_prefix().join("include"))
        .run()?;
    command("shellcheck", ".ci/run").run()
}
