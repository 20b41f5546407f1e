//! Installs the few vendor files that builds can need, from pinned conda-forge packages.

mod pins;

use std::fs::{self, File};
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt};

use bytesize::ByteSize;
use clap::ValueEnum;
use gpukernel_build::shared::{Fallible, cannot, digest, set};
use gpukernel_compiler::RECEIPT;
use gpukernel_model::Diagnostic;
use rattler_conda_types::{Channel, ChannelConfig};

use self::pins::Pin;
use crate::cache::Digests;
use crate::shell::Shell;
use crate::{environment, network};

const CHANNEL: &str = "conda-forge";

/// A conda channel's name or URL, for those who reach conda-forge through a mirror.
const CHANNEL_VARIABLE: &str = "GPUKERNEL_SDK_CHANNEL";

/// A vendor's files.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Sdk {
    /// ptxas, fatbinary, libdevice and CUDA's headers
    Cuda,
    /// ROCm's device libraries
    Rocm,
    /// clang, and the standard headers of C and C++
    Clang,
    /// The compiler for kernels in Rust
    Rust,
}

/// Where a conda package keeps the texts of its licences.
const LICENCES: &str = "info/licenses";

impl fmt::Display for Sdk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cuda => "cuda",
            Self::Rocm => "rocm",
            Self::Clang => "clang",
            Self::Rust => "rust",
        })
    }
}

impl Sdk {
    pub(crate) const ALL: [Self; 4] = [Self::Cuda, Self::Rocm, Self::Clang, Self::Rust];

    /// Its root below the folder of `sdk install`. It is there whole or not at all.
    pub(crate) fn root_in(self, folder: &Path) -> PathBuf {
        match self {
            Self::Cuda | Self::Rocm => folder.join(self.to_string()),
            // No other release will do, and several of gpukernel may share the folder.
            Self::Clang | Self::Rust => folder.join(self.pins()[0].name()),
        }
    }

    fn pins(self) -> &'static [Pin] {
        match self {
            Self::Cuda => &pins::CUDA,
            Self::Rocm => &pins::ROCM,
            Self::Clang => &pins::CLANG,
            Self::Rust => &pins::RUST,
        }
    }

    fn licence(self) -> &'static str {
        match self {
            Self::Cuda => "the NVIDIA End User License Agreement",
            Self::Rocm => "the University of Illinois/NCSA Open Source License",
            Self::Clang => {
                "Apache 2.0 with LLVM's exception, the GPL with GCC's, the LGPL and a few more"
            }
            Self::Rust => "the MIT and Apache 2.0 licences",
        }
    }

    /// Installs it below `folder`, unless it is there.
    pub(crate) fn install(self, folder: &Path, shell: &mut Shell) -> Fallible<()> {
        let instead = match self {
            Self::Cuda => Some("install the CUDA toolkit, and set `CUDA_HOME`"),
            Self::Rocm => None,
            Self::Clang => Some("install clang 22 from your system's packages"),
            Self::Rust => Some("prebuild the kernels on such a machine"),
        };
        if let Some(help) =
            instead.filter(|_| (env::consts::OS, env::consts::ARCH) != ("linux", "x86_64"))
        {
            let message = format!("the {self} programs are pinned for x86-64 Linux only");
            return Err(Diagnostic::error(message).help(help).into());
        }
        fs::create_dir_all(folder).map_err(cannot("create", folder))?;
        let lock = File::open(folder).map_err(cannot("open", folder))?;
        lock.lock().map_err(cannot("lock", folder))?;

        let root = self.root_in(folder);
        let lines = self.pins().iter().map(|pin| format!("{}  {}\n", pin.sha256, pin.file));
        let receipt: String = lines.collect();
        let installed = fs::read_to_string(root.join(RECEIPT)).ok();
        let mut kept = self.pins().iter().flat_map(|pin| pin.keep);
        if installed.as_ref() == Some(&receipt) && kept.all(|path| root.join(path).exists()) {
            shell.status("Fresh", format_args!("{self} in {}", root.display()));
            return Ok(());
        }
        if installed.is_none() && root.exists() {
            let message =
                format!("`{}` is there, and `sdk install` did not make it", root.display());
            let help = format!("move it away, or set `{}` to another folder", environment::SDK_DIR);
            return Err(Diagnostic::error(message).help(help).into());
        }

        let staging = folder.join(format!(".{self}-partial"));
        remove_folder(&staging)?;
        shell.status("Licence", format_args!("the {self} files are under {}", self.licence()));
        for pin in self.pins() {
            let archive = download(pin, shell)?;
            unpack(pin, &archive, &staging.join("new")).map_err(cannot("unpack into", &staging))?;
        }
        if self != Self::Rust {
            Digests::note(&staging.join("new")).map_err(cannot("write in", &staging))?;
        }
        set::write_file(&staging.join("new").join(RECEIPT), receipt.as_bytes())?;
        if installed.is_some() {
            fs::rename(&root, staging.join("old")).map_err(cannot("replace", &root))?;
        }
        fs::rename(staging.join("new"), &root).map_err(cannot("create", &root))?;
        remove_folder(&staging)?;
        shell.status(
            "Installed",
            format_args!("{self} in {}, with its licence in {LICENCES}", root.display()),
        );
        Ok(())
    }
}

fn remove_folder(folder: &Path) -> Fallible<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).map_err(cannot("remove", folder))
    } else {
        Ok(())
    }
}

/// Fetches a package, and checks it before anything reads it.
fn download(pin: &Pin, shell: &mut Shell) -> Fallible<Vec<u8>> {
    shell.status("Downloading", format_args!("{} ({})", pin.file, ByteSize(pin.bytes)));
    let failed = |cause: String| {
        Diagnostic::error(format!("cannot download `{}`", pin.file)).note(cause).help(format!(
            "check the network and `HTTPS_PROXY`, or name a mirror of {CHANNEL} in `{CHANNEL_VARIABLE}`"
        ))
    };
    let name = environment::text(CHANNEL_VARIABLE).unwrap_or_else(|| CHANNEL.to_owned());
    let config = ChannelConfig::default_with_root_dir(environment::current_dir()?);
    let channel = Channel::from_str(name, &config).map_err(|cause| failed(cause.to_string()))?;
    let url = format!("{}{}", channel.platform_url(pin.subdir), pin.file);

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|cause| failed(cause.to_string()))?;
    shell.start_progress("Downloading", pin.bytes as usize >> 10);
    let bytes = runtime.block_on(async {
        let request = network::client(Duration::from_secs(60))?.get(url);
        let mut response = request.send().await?.error_for_status()?;
        let mut bytes = Vec::new();
        while bytes.len() as u64 <= pin.bytes
            && let Some(chunk) = response.chunk().await?
        {
            bytes.extend_from_slice(&chunk);
            shell.set_progress(bytes.len() >> 10, pin.bytes as usize >> 10, "KiB");
        }
        Ok(bytes)
    });
    shell.end_progress();
    let bytes = bytes.map_err(|error: reqwest::Error| {
        // A mirror's URL can hold a token.
        let error = error.without_url();
        failed(network::causes(&error).map(ToString::to_string).collect::<Vec<_>>().join(": "))
    })?;
    let found = digest::of_bytes(&bytes);
    if found != pin.sha256 {
        return Err(failed(format!("its SHA-256 is {found}, and should be {}", pin.sha256)).into());
    }
    Ok(bytes)
}

fn unpack(pin: &Pin, archive: &[u8], root: &Path) -> io::Result<()> {
    use rattler_package_streaming::seek::{stream_conda_content, stream_conda_info};

    fs::create_dir_all(root)?;
    let mut content = stream_conda_content(Cursor::new(archive)).map_err(io::Error::other)?;
    let mut info = stream_conda_info(Cursor::new(archive)).map_err(io::Error::other)?;
    let is_kept =
        |path: &Path| pin.keep.iter().chain([&LICENCES]).any(|kept| path.starts_with(kept));
    for entry in content.entries()? {
        let mut entry = entry?;
        if is_kept(&entry.path()?) {
            entry.unpack_in(root)?;
        }
    }
    // Many packages call theirs `LICENSE`, so a second of one name gets its package's in front.
    for entry in info.entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        if path.starts_with(LICENCES) && root.join(&path).is_file() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            entry.unpack(root.join(LICENCES).join(format!("{}-{name}", pin.name())))?;
        } else if path.starts_with(LICENCES) {
            entry.unpack_in(root)?;
        }
    }
    Ok(())
}
