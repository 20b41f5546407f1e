//! Installs the command as a stranger would, outside the checkout, and starts a crate with it.
//!
//! It builds without optimisation and in the checkout's target folder, so that only our own crates
//! are compiled again.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

use crate::dist::check_libraries;
use crate::process::{
    Result, Run, VERSION, cargo, clear, command, downstream, repository, target_dir,
};

const CRATES: [&str; 5] =
    ["gpukernel-model", "gpukernel", "gpukernel-build", "gpukernel-compiler", "cargo-gpukernel"];

pub(crate) fn run(_: &[String]) -> Result<()> {
    let scratch = env::temp_dir().join(format!("gpukernel-install-check-{}", process::id()));
    from_git(&Stranger::new(scratch.join("git"))?)?;
    from_packages(&Stranger::new(scratch.join("packages"))?)?;
    Ok(fs::remove_dir_all(scratch)?)
}

fn from_git(stranger: &Stranger) -> Result<()> {
    // A repository of the files as they are now, committed or not.
    let origin = stranger.home.join("origin.git");
    command("git", "init --quiet --bare --initial-branch=main").arg(&origin).run()?;
    let commit =
        "-c user.name=xtask -c user.email= commit --quiet --no-gpg-sign --message=Snapshot";
    for args in ["add --all", commit] {
        command("git", args).env("GIT_DIR", &origin).env("GIT_WORK_TREE", repository()).run()?;
    }
    let url = format!("file://{}", origin.display());
    stranger.install(&["--git", &url, "cargo-gpukernel"])?;
    stranger.start_a_crate(&["--git", &url])
}

/// The crates as a registry would serve them. A patch stands in for the registry.
fn from_packages(stranger: &Stranger) -> Result<()> {
    let selection = CRATES.map(|name| format!("--package={name}"));
    cargo("package --no-verify --allow-dirty --quiet").args(selection).run()?;
    let mut patches = "[patch.crates-io]\n".to_owned();
    for name in CRATES {
        let folder = format!("{name}-{VERSION}");
        let archive = target_dir().join(format!("package/{folder}.crate"));
        command("tar", "--extract --touch --file")
            .arg(archive)
            .current_dir(&stranger.home)
            .run()?;
        for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
            fs::metadata(stranger.home.join(&folder).join(licence))
                .map_err(|_| format!("{name} has no {licence}"))?;
        }
        patches += &format!("{name} = {{ path = {folder:?} }}\n");
    }
    fs::create_dir(stranger.home.join(".cargo"))?;
    fs::write(stranger.home.join(".cargo/config.toml"), patches)?;

    let folder = stranger.home.join(format!("cargo-gpukernel-{VERSION}"));
    // Lets the packaged lock file take in the patch, and nothing else.
    cargo("fetch --quiet").current_dir(&folder).run()?;
    stranger.install(&["--path", &folder.to_string_lossy()])?;
    stranger.start_a_crate(&[])
}

/// Someone with a folder of their own, and nothing of ours on their `PATH`.
struct Stranger {
    home: PathBuf,
    path: OsString,
}

impl Stranger {
    fn new(home: PathBuf) -> Result<Self> {
        clear(&home)?;
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path =
            env::join_paths([home.join("bin")].into_iter().chain(env::split_paths(&inherited)))?;
        Ok(Self { home, path })
    }

    fn install(&self, source: &[&str]) -> Result<()> {
        let profile =
            "--config profile.dev.debug=false --config profile.dev.package.sha2.opt-level=3";
        cargo(&format!("install --locked --debug {profile}"))
            .args(source)
            .args(["--root".as_ref(), &*self.home, "--target-dir".as_ref(), &target_dir()])
            .current_dir(&self.home)
            .env("PATH", &self.path)
            .run()?;
        check_libraries(&self.home.join("bin/cargo-gpukernel"))
    }

    /// `cargo new`, `cargo gpukernel init`, `cargo run`, with no vendor file on the machine.
    fn start_a_crate(&self, init_args: &[&str]) -> Result<()> {
        let folder = self.home.join("first-kernel");
        self.cargo("new --quiet --vcs none first-kernel", &self.home).run()?;
        // The same versions of other people's crates, so that those are built already.
        fs::copy(repository().join("Cargo.lock"), folder.join("Cargo.lock"))?;
        self.cargo("gpukernel init", &folder).args(init_args).run()?;
        let answer = self.cargo("run", &folder).read()?;
        if answer != "3 * 1 + 2 = 5\n" {
            return Err(format!("the sample printed {answer:?}").into());
        }
        eprintln!("The sample printed: {}", answer.trim());
        Ok(())
    }

    fn cargo(&self, args: &str, folder: &Path) -> Command {
        let mut cargo = downstream(args, folder);
        cargo.env("PATH", &self.path).env("GPUKERNEL_CACHE_DIR", self.home.join("cache"));
        cargo
            .env("CUDA_HOME", &self.home)
            .env("ROCM_PATH", &self.home)
            .env_remove("GPUKERNEL_COMPILER");
        cargo
    }
}
