//! Pinned conda-forge packages that tests need. Each is fetched once, into `target/test-tools`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use gpukernel_build::shared::digest;
use rattler_conda_types::{Channel, ChannelConfig, Subdir};
use support::repository;

pub(crate) struct Package {
    file: &'static str,
    sha256: &'static str,
}

pub(crate) const ACTIONLINT: Package = Package {
    file: "actionlint-1.7.12-h8bc977c_0.conda",
    sha256: "1fff5ee0d83045ef90104ca83f52b4c44feb4ab2036fc7903fe9733f50721209",
};

pub(crate) const SEAWEEDFS: Package = Package {
    file: "seaweedfs-4.18-hfc2019e_0.conda",
    sha256: "9267bfd6eaa3b3c0fd8278f28cca98b8f63c8593b1ab02b309aad26043445288",
};

/// What `sdk install rocm` asks for.
pub(crate) const ROCM_DEVICE_LIBS: Package = Package {
    file: "rocm-device-libs-6.4.3-hc43e286_0.conda",
    sha256: "40ffc06c3bd954d703d98287ef7c9d412684b5cbf6466d012accbed6d9cff1af",
};

impl Package {
    /// The package as the channel serves it.
    pub(crate) fn archive(&self) -> Vec<u8> {
        fs::read(self.folder().join(self.file)).unwrap()
    }

    /// One of its programs.
    pub(crate) fn program(&self, name: &str) -> PathBuf {
        self.folder().join("bin").join(name)
    }

    fn folder(&self) -> PathBuf {
        let tools = repository().join("target/test-tools");
        let folder = tools.join(self.file.trim_end_matches(".conda"));
        fs::create_dir_all(&folder).unwrap();
        let lock = File::open(&folder).unwrap();
        lock.lock().unwrap();
        if !folder.join(self.file).exists() {
            // Past the test harness, which would keep it back.
            _ = writeln!(io::stderr(), "Fetching {} into {}", self.file, tools.display());
            let partial = folder.join("partial");
            fs::write(&partial, self.download().unwrap()).unwrap();
            let archive = File::open(&partial).unwrap();
            let content = rattler_package_streaming::seek::stream_conda_content(archive);
            content.unwrap().unpack(&folder).unwrap();
            fs::rename(partial, folder.join(self.file)).unwrap();
        }
        folder
    }

    fn download(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let config = ChannelConfig::default_with_root_dir(repository().into());
        let folder = Channel::from_str("conda-forge", &config)?.platform_url(Subdir::Linux64);
        #[allow(deprecated, reason = "the command's own provider, so it is compiled already")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let bytes = runtime.block_on(async {
            reqwest::get(format!("{folder}{}", self.file)).await?.error_for_status()?.bytes().await
        })?;
        assert_eq!(digest::of_bytes(&bytes), self.sha256, "{}", self.file);
        Ok(bytes.into())
    }
}
