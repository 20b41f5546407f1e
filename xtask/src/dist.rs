//! Packs the command for machines that have no LLVM.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::process::{Result, Run, VERSION, cargo, clear, command, target_dir};

/// The parts of the C library.
const ALWAYS_THERE: [&str; 3] = ["ld-linux", "libc.", "libm."];

/// The glibc of Ubuntu 22.04 is 2.35.
const NEWEST_GLIBC: u32 = 35;

/// What a crate with kernels depends on. `init` finds these beside the command.
pub(crate) const USERS_CRATES: [&str; 5] =
    ["gpukernel-model", "gpukernel-macros", "gpukernel-device", "gpukernel", "gpukernel-build"];

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "cargo-gpukernel.bash"),
    ("fish", "cargo-gpukernel.fish"),
    ("zsh", "_cargo-gpukernel"),
];

pub(crate) fn run(_: &[String]) -> Result<()> {
    cargo("build --release --locked --package cargo-gpukernel").run()?;
    let built = target_dir().join("release/cargo-gpukernel");
    let archive = pack(&built, &target_dir().join("dist"), "gzip -9")?;
    eprintln!("Packed {} ({} MB)", archive.display(), archive.metadata()?.len() / 1_000_000);
    Ok(())
}

/// Makes an archive of the command `built` in the folder `dist`, with its checksum beside it.
pub(crate) fn pack(built: &Path, dist: &Path, compressor: &str) -> Result<PathBuf> {
    let name = format!("cargo-gpukernel-{VERSION}-{}-{}", env::consts::ARCH, env::consts::OS);
    let folder = dist.join(&name);
    clear(&folder)?;

    let binary = folder.join("cargo-gpukernel");
    command("strip", "-o").arg(&binary).arg(built).run()?;
    check_libraries(&binary)?;
    command("cp", "-r README.md docs LICENSE-APACHE LICENSE-MIT").arg(&folder).run()?;
    // Both are inside the binary.
    for (package, name) in [("llvm-22-dev", "LICENSE-LLVM"), ("libstdc++6", "LICENSE-GCC")] {
        fs::copy(format!("/usr/share/doc/{package}/copyright"), folder.join(name))
            .map_err(|cause| format!("cannot copy the licence of Debian's {package}: {cause}"))?;
    }
    fs::create_dir(folder.join("crates"))?;
    command("cp", "-r Cargo.toml README.md").args(USERS_CRATES).arg(folder.join("crates")).run()?;
    fs::create_dir(folder.join("completions"))?;
    for (shell, file) in COMPLETIONS {
        fs::write(
            folder.join("completions").join(file),
            command(&binary, "completions").arg(shell).read()?,
        )?;
    }

    let archive = format!("{name}.tar.gz");
    let tar = "--create --sort=name --owner=0 --group=0 --mtime=@0 --use-compress-program";
    command("tar", tar).args([compressor, "--file", &archive, &name]).current_dir(dist).run()?;
    let checksum = command("sha256sum", &archive).current_dir(dist).read()?;
    fs::write(dist.join(format!("{archive}.sha256")), checksum)?;
    Ok(dist.join(archive))
}

/// Fails if `binary` needs more than a C library as old as Ubuntu 22.04's.
pub(crate) fn check_libraries(binary: &Path) -> Result<()> {
    let headers = command("objdump", "--private-headers").arg(binary).read()?;
    let needed =
        headers.lines().filter_map(|line| line.trim().strip_prefix("NEEDED")).map(str::trim);
    let others = needed.filter(|library| !ALWAYS_THERE.iter().any(|it| library.starts_with(it)));
    let too_new = headers.split_whitespace().filter(|word| {
        let minor = word.strip_prefix("GLIBC_2.").and_then(|it| it.split('.').next()?.parse().ok());
        minor > Some(NEWEST_GLIBC) || word.starts_with("GLIBC_ABI")
    });
    match others.chain(too_new).next() {
        Some(library) => Err(format!("{} needs {library}", binary.display()).into()),
        None => Ok(()),
    }
}
