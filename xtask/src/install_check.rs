//! Installs the command as a stranger would, outside the checkout, and starts a crate with it.
//!
//! It builds without optimisation and in the checkout's target folder, so that only our own crates
//! are compiled again. The next build in the checkout compiles those once more.

mod archive;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

use crate::dist::{USERS_CRATES, check_libraries};
use crate::process::{
    Result, Run, VERSION, cargo, clear, command, downstream, repository, target_dir,
};

fn crates() -> impl Iterator<Item = &'static str> {
    USERS_CRATES.into_iter().chain(["gpukernel-compiler", "cargo-gpukernel"])
}

pub(crate) fn run(args: &[String]) -> Result<()> {
    let check = match args {
        [] => from_git_and_archive,
        [part] if part == "packages" => from_packages,
        _ => return Err("usage: cargo xtask install-check [packages]".into()),
    };
    let scratch = env::temp_dir().join(format!("gpukernel-install-check-{}", process::id()));
    // Cargo would take the checkout's build of our crates for that of a clone.
    forget_our_crates()?;
    let outcome = check(&scratch);
    forget_our_crates()?;
    fs::remove_dir_all(scratch)?;
    outcome
}

fn our_crates() -> impl Iterator<Item = String> {
    crates().map(|name| format!("--package={name}"))
}

fn forget_our_crates() -> Result<()> {
    cargo("clean --quiet").args(our_crates()).run()
}

fn from_git_and_archive(scratch: &Path) -> Result<()> {
    let stranger = Stranger::new(scratch.join("git"))?;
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
    stranger.start_a_crate(&["--git", &url])?;
    let installed = stranger.home.join("bin/cargo-gpukernel");
    archive::check(&installed, &Stranger::new(scratch.join("archive"))?)
}

/// The crates as a registry would serve them. A patch stands in for the registry.
fn from_packages(scratch: &Path) -> Result<()> {
    let stranger = Stranger::new(scratch.join("packages"))?;
    cargo("package --no-verify --allow-dirty --quiet").args(our_crates()).run()?;
    let mut patches = "[patch.crates-io]\n".to_owned();
    for name in crates() {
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
            .env_remove("LLVM_SYS_221_PREFIX")
            .run()?;
        check_libraries(&self.home.join("bin/cargo-gpukernel"))
    }

    /// `cargo new`, `cargo gpukernel init`, `cargo run`. Only Rust needs an `sdk install` first.
    fn start_a_crate(&self, source: &[&str]) -> Result<()> {
        for (name, is_rust) in [("first-kernel", false), ("first-in-rust", true)] {
            let folder = self.home.join(name);
            self.cargo("new --quiet --vcs none", &self.home).arg(name).run()?;
            // The same versions of other people's crates, so that those are built already.
            fs::copy(repository().join("Cargo.lock"), folder.join("Cargo.lock"))?;
            let cargo = |args| {
                let mut cargo = self.cargo(args, &folder);
                if !is_rust {
                    cargo.env("GPUKERNEL_SDK_DIR", self.home.join("sdk"));
                }
                cargo
            };
            if is_rust {
                cargo("gpukernel sdk install rust").run()?;
            }
            cargo("gpukernel init").args(source).args(is_rust.then_some("--rust")).run()?;
            let answer = cargo("run").read()?;
            if answer != "3 * 1 + 2 = 5\n" {
                return Err(format!("the sample printed {answer:?}").into());
            }
            eprintln!("The sample printed: {}", answer.trim());
        }
        Ok(())
    }

    fn cargo(&self, args: &str, folder: &Path) -> Command {
        let mut cargo = downstream(args, folder);
        cargo.env("PATH", &self.path).env("GPUKERNEL_CACHE_DIR", self.home.join("cache"));
        cargo.env_remove("GPUKERNEL_COMPILER");
        cargo
    }
}
