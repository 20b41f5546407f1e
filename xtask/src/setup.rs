//! Installs what building and testing need from Debian, and says so first.

use std::fs;
use std::process::{Command, Stdio};

use crate::process::{Result, Run, cargo, clear, command, llvm_prefix, llvm_tool, repository};

#[rustfmt::skip]
const PACKAGES: &[&str] = &[
    // To build.
    "build-essential", "ca-certificates", "pkg-config", "libzstd-dev", "zlib1g-dev",
    "llvm-22-dev", "libmlir-22-dev", "liblld-22-dev", "libpolly-22-dev",
    // To test, lint and measure.
    "clang-22", "clangd-22", "clang-format-22", "clang-tidy-22", "lld-22", "llvm-22-tools", "mlir-22-tools",
    "ccache", "gdb", "git", "shellcheck", "time",
];

/// Packages that tests use from `target/test-tools`. Installed, the first would start a web server,
/// and the second would bring in all of ROCm.
const UNPACKED: &[&str] = &["nginx", "libamdhip64-dev"];

/// Installs whatever is missing.
pub(crate) fn system() -> Result<()> {
    let format = "--showformat=${db:Status-Status} ${Package}\n";
    let Ok(known) = Command::new("dpkg-query").args(["--show", format]).read() else {
        if llvm_tool("llvm-config").exists() {
            return Ok(());
        }
        let packages = PACKAGES.join(" ");
        return Err(format!(
            "this is not Debian: install your system's like of {packages}, and set \
             LLVM_SYS_221_PREFIX to where LLVM 22 is"
        )
        .into());
    };
    let is_installed =
        |package| known.lines().any(|line| line.strip_prefix("installed ") == Some(package));
    let has_own_llvm = llvm_prefix() != "/usr/lib/llvm-22";
    let wanted = PACKAGES.iter().copied().filter(|name| !(has_own_llvm && name.contains("-22")));
    let missing: Vec<_> = wanted.filter(|&package| !is_installed(package)).collect();
    if !missing.is_empty() {
        eprintln!("Installing from Debian, as root: {}", missing.join(" "));
        apt_as_root("update")?.run()?;
        let mut head_start = head_start().spawn()?;
        let outcome = apt_as_root("install --yes --no-install-recommends")?.args(missing).run();
        eprintln!("Compiling dependencies, which takes a minute or two");
        // Whatever went wrong there will again, in the build that shows its errors.
        head_start.wait()?;
        outcome?;
    }
    UNPACKED.iter().try_for_each(|package| unpack(package))
}

/// Installs packages that only one task needs. Elsewhere than on Debian, that is left to the user.
pub(crate) fn install(packages: &[&str]) -> Result<()> {
    let status = Command::new("dpkg-query").arg("--status").args(packages).output();
    if status.is_ok_and(|it| !it.status.success()) {
        eprintln!("Installing from Debian, as root: {}", packages.join(" "));
        apt_as_root("update")?.run()?;
        apt_as_root("install --yes --no-install-recommends")?.args(packages).run()?;
    }
    Ok(())
}

/// Compiles large dependencies that need nothing from Debian, while apt leaves processors idle.
fn head_start() -> Command {
    let mut build = cargo("build --package opendal --package rattler_package_streaming");
    build.stdin(Stdio::null()).stderr(Stdio::null());
    build
}

fn unpack(package: &str) -> Result<()> {
    let folder = repository().join("target/test-tools").join(package);
    if folder.join("usr").exists() {
        return Ok(());
    }
    eprintln!("Unpacking Debian's {package} into {}, for the tests", folder.display());
    let partial = folder.with_extension("partial");
    clear(&partial)?;
    let download = || command("apt-get", "download -qq").arg(package).current_dir(&partial).run();
    download().or_else(|_| apt_as_root("update")?.run().and_then(|()| download()))?;
    let archive = partial.read_dir()?.next().ok_or("apt-get downloaded nothing")??.path();
    command("dpkg-deb", "--extract").arg(archive).arg(&partial).run()?;
    Ok(fs::rename(partial, folder)?)
}

fn apt_as_root(args: &str) -> Result<Command> {
    let apt = format!("DEBIAN_FRONTEND=noninteractive apt-get --quiet {args}");
    let is_root = command("id", "-u").read()?.trim() == "0";
    Ok(if is_root { command("env", &apt) } else { command("sudo", &format!("env {apt}")) })
}
