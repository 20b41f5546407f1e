//! The published CUDA crates that tasks build, and what each needs.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::nvidia::fetch;
use crate::process::{Result, Run, command};

pub(crate) struct Crate {
    pub(crate) name: &'static str,
    pub(crate) version: &'static str,
    /// What its build script tells nvcc for sm_80, and the same as settings.
    pub(crate) flags: &'static str,
    pub(crate) settings: &'static str,
}

const CRATES: [Crate; 4] = [
    Crate {
        name: "dfdx",
        version: "0.13.0",
        flags: "--default-stream per-thread -Isrc/tensor_ops/utilities",
        settings: "include-dirs = ['crate/src/tensor_ops/utilities']",
    },
    Crate {
        name: "candle-kernels",
        version: "0.11.1",
        flags: "-std=c++17 -O3 --expt-relaxed-constexpr",
        settings: "modules = [{ match = 'moe_.*|mmq_.*|mmvq_gguf', host-code = true }]",
    },
    Crate {
        name: "mistralrs-quant",
        version: "0.8.1",
        flags: "-std=c++17 -O3 --expt-relaxed-constexpr --expt-extended-lambda --use_fast_math",
        settings: "exclude = ['**/*dummy*.cu']\nhost-code = true\nfast-math = true",
    },
    Crate {
        name: "mistralrs-paged-attn",
        version: "0.8.1",
        flags: "-std=c++17 -O3 --expt-relaxed-constexpr --expt-extended-lambda --use_fast_math -DENABLE_FP8",
        settings: "host-code = true\nfast-math = true\ndefines = ['ENABLE_FP8']",
    },
];

impl Crate {
    /// Those in `names`, or all.
    pub(crate) fn chosen(names: &[String]) -> Result<Vec<&'static Self>> {
        match names {
            [] => Ok(CRATES.iter().collect()),
            _ => names.iter().map(|it| Self::named(it)).collect(),
        }
    }

    pub(crate) fn named(name: &str) -> Result<&'static Self> {
        let known = CRATES.map(|it| it.name).join(", ");
        let found = CRATES.iter().find(|it| it.name == name);
        Ok(found.ok_or(format!("there is no crate `{name}`; try {known}"))?)
    }

    /// Puts its files at `copy`, which is in a package of ours, unless they are there.
    pub(crate) fn copy_to(&self, copy: &Path) -> Result<()> {
        if !copy.exists() {
            let fetched = fetch(&copy.with_file_name("fetch"), self.name, self.version)?;
            command("cp", "-r").arg(fetched).arg(copy).run()?;
            fs::remove_file(copy.join("Cargo.toml"))?;
        }
        Ok(())
    }
}

pub(crate) fn files(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let all = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    all.filter(|it| is_wanted(&it.file_name().to_string_lossy())).map(|it| it.into_path()).collect()
}
