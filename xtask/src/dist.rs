//! Packs the command for machines that have no LLVM.

use std::path::Path;
use std::{env, fs};

use crate::process::{Result, Run, VERSION, cargo, clear, command, repository, target_dir};

/// The shared libraries that even a minimal Debian has, as its package manager needs them.
const ALWAYS_THERE: &[&str] =
    &["ld-linux", "libc.", "libm.", "libffi.", "libgcc_s.", "libstdc++.", "libz.", "libzstd."];

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "cargo-gpukernel.bash"),
    ("fish", "cargo-gpukernel.fish"),
    ("zsh", "_cargo-gpukernel"),
];

pub(crate) fn run(_: &[String]) -> Result<()> {
    cargo("build --release --locked --package cargo-gpukernel").run()?;
    let name = format!("cargo-gpukernel-{VERSION}-{}-{}", env::consts::ARCH, env::consts::OS);
    let dist = target_dir().join("dist");
    let folder = dist.join(&name);
    clear(&folder)?;

    let binary = folder.join("cargo-gpukernel");
    command("strip", "-o").arg(&binary).arg(target_dir().join("release/cargo-gpukernel")).run()?;
    check_libraries(&binary)?;
    for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(repository().join(file), folder.join(file))?;
    }
    // LLVM, MLIR and LLD are inside the binary.
    fs::copy("/usr/share/doc/llvm-22-dev/copyright", folder.join("LICENSE-LLVM"))
        .map_err(|cause| format!("cannot copy LLVM's licence from Debian's package: {cause}"))?;
    fs::create_dir(folder.join("completions"))?;
    for (shell, file) in COMPLETIONS {
        fs::write(
            folder.join("completions").join(file),
            command(&binary, "completions").arg(shell).read()?,
        )?;
    }

    let archive = format!("{name}.tar.gz");
    let tar = "--create --gzip --sort=name --owner=0 --group=0 --mtime=@0 --file";
    command("tar", tar).args([&archive, &name]).current_dir(&dist).run()?;
    let checksum = command("sha256sum", &archive).current_dir(&dist).read()?;
    fs::write(dist.join(format!("{archive}.sha256")), checksum)?;
    eprintln!("Packed {}", dist.join(archive).display());
    Ok(())
}

/// Fails if `binary` needs a shared library that a machine without LLVM may lack.
pub(crate) fn check_libraries(binary: &Path) -> Result<()> {
    let headers = command("objdump", "--private-headers").arg(binary).read()?;
    let mut needed =
        headers.lines().filter_map(|line| line.trim().strip_prefix("NEEDED")).map(str::trim);
    match needed.find(|library| !ALWAYS_THERE.iter().any(|name| library.starts_with(name))) {
        Some(library) => Err(format!("{} needs {library}", binary.display()).into()),
        None => Ok(()),
    }
}
