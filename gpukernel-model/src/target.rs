//! Targets: a chip with the options to compile for it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{AmdChip, CallingConvention, Chip, Format, NvidiaChip, Options, PtxVersion};

/// A chip with options that it can have. Defaults are filled in, so two targets are equal exactly
/// when they compile alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    chip: Chip,
    options: Options,
}

/// An option that a chip cannot have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetError {
    /// The option's key.
    pub key: &'static str,
    /// What is wrong with it.
    pub message: String,
    /// What to write in its place.
    pub help: String,
}

impl fmt::Display for TargetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for TargetError {}

fn refuse(key: &'static str, message: String, help: impl Into<String>) -> Result<(), TargetError> {
    Err(TargetError { key, message, help: help.into() })
}

fn defaults(chip: Chip) -> Options {
    let mut options = Options {
        opt_level: Some(2),
        fast_math: Some(false),
        formats: Some(vec![Format::Ptx]),
        ftz: Some(false),
        wave64: Some(false),
        daz: Some(false),
        finite_only: Some(false),
        unsafe_math: Some(false),
        correct_sqrt: Some(true),
        calling_convention: Some(CallingConvention::Compact),
        index_bits: Some(64),
        debug: Some(false),
        bounds_checks: Some(true),
        ..Options::default()
    };
    match chip {
        Chip::Nvidia(_) => options.triple = Some("nvptx64-nvidia-cuda".into()),
        Chip::Amd(chip) => {
            options.triple = Some("amdgcn-amd-amdhsa".into());
            options.abi = Some(if chip.is_generic() { 600 } else { 500 });
            options.wave64 = Some(chip.subgroup_sizes()[0] == 64);
        }
        Chip::Cpu => {}
    }
    options.retain_known(chip.backend());
    options
}

impl Target {
    /// Checks `options` against `chip`, and fills in the defaults.
    pub fn new(chip: Chip, mut options: Options) -> Result<Self, TargetError> {
        if let Some(key) = options.retain_known(chip.backend()).first() {
            let help = format!("remove `{key}` from this target");
            refuse(key, format!("`{chip}` has no option `{key}`"), help)?;
        }
        if let Some(formats) = &mut options.formats {
            formats.sort();
            formats.dedup();
        }
        options.target_features.take_if(|features| features.trim().is_empty());

        let target = Self { chip, options: defaults(chip).overlaid(&options) };
        target.check_common()?;
        match chip {
            Chip::Nvidia(chip) => target.check_nvidia(chip)?,
            Chip::Amd(chip) => target.check_amd(chip)?,
            Chip::Cpu => {}
        }
        Ok(target)
    }

    /// The chip.
    pub fn chip(&self) -> Chip {
        self.chip
    }

    /// The options. Each one that the chip knows and that has a default is set.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The images that compiling for this target gives.
    pub fn formats(&self) -> &[Format] {
        match self.chip {
            Chip::Nvidia(_) => self.options.formats.as_deref().unwrap_or_default(),
            Chip::Amd(_) => &[Format::Hsaco],
            Chip::Cpu => &[Format::Object],
        }
    }

    /// The entries of `target-features`.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        let features = self.options.target_features.as_deref().unwrap_or_default();
        features.split(',').map(str::trim).filter(|feature| !feature.is_empty())
    }

    /// The PTX version that `target-features` fixes, if it does.
    pub fn stated_ptx(&self) -> Option<PtxVersion> {
        let versions =
            self.features().filter_map(|feature| feature.strip_prefix("+ptx")?.parse().ok());
        versions.map(PtxVersion).max()
    }

    /// The chip that `cuda-arch` names.
    pub fn cuda_arch(&self) -> Option<NvidiaChip> {
        match self.options.cuda_arch.as_ref()?.parse().ok()? {
            Chip::Nvidia(chip) => Some(chip),
            Chip::Amd(_) | Chip::Cpu => None,
        }
    }

    /// The number of lanes in a subgroup.
    pub fn subgroup_size(&self) -> u32 {
        if self.options.wave64 == Some(true) { 64 } else { 32 }
    }

    fn check_common(&self) -> Result<(), TargetError> {
        if let Some(level @ 4..) = self.options.opt_level {
            refuse("opt-level", format!("`opt-level` cannot be {level}"), "use 0, 1, 2 or 3")?;
        }
        if let Some(bits) = self.options.index_bits.filter(|bits| ![32, 64].contains(bits)) {
            refuse("index-bits", format!("`index-bits` cannot be {bits}"), "use 32 or 64")?;
        }
        if let Some(name) = self.options.cuda_arch.as_ref().filter(|_| self.cuda_arch().is_none()) {
            let message = format!("`cuda-arch` cannot be `{name}`");
            refuse("cuda-arch", message, "name one of NVIDIA's chips, such as `sm_80`")?;
        }
        if let Some(feature) = self.features().find(|feature| !feature.starts_with(['+', '-'])) {
            let help = format!("write `+{feature}` or `-{feature}`");
            refuse("target-features", format!("the feature `{feature}` has no sign"), help)?;
        }
        Ok(())
    }

    fn check_triple(&self, allowed: &[&str]) -> Result<(), TargetError> {
        let triple = self.options.triple.as_deref().unwrap_or_default();
        if allowed.contains(&triple) {
            return Ok(());
        }
        let message = format!("`{}` cannot have the triple `{triple}`", self.chip);
        refuse("triple", message, format!("use `{}`", allowed.join("` or `")))
    }

    fn check_nvidia(&self, chip: NvidiaChip) -> Result<(), TargetError> {
        self.check_triple(&[
            "nvptx64-nvidia-cuda",
            "nvptx64-nvidia-gpulibs",
            "nvptx64-unknown-cuda",
        ])?;
        let formats = self.formats();
        let known = [Format::Ptx, Format::Cubin, Format::Fatbin];
        if formats.is_empty() || formats.iter().any(|format| !known.contains(format)) {
            let message =
                format!("`formats` for `{chip}` must be some of `ptx`, `cubin` and `fatbin`");
            refuse("formats", message, "write, for example, `formats = [\"cubin\", \"ptx\"]`")?;
        }
        let Some(stated) = self.stated_ptx() else { return Ok(()) };
        let least = chip.min_ptx();
        let help = format!(
            "use `+ptx{}` or later, or leave the version out to get the lowest that works",
            least.0
        );
        if stated < least {
            refuse("target-features", format!("`{chip}` needs PTX {least}, not {stated}"), help)
        } else if !PtxVersion::known().any(|version| version == stated) {
            refuse("target-features", format!("PTX {stated} is unknown to this compiler"), help)
        } else {
            Ok(())
        }
    }

    fn check_amd(&self, chip: AmdChip) -> Result<(), TargetError> {
        self.check_triple(&["amdgcn-amd-amdhsa", "amdgcn-unknown-amdhsa"])?;
        match self.options.abi.unwrap_or_default() {
            600 => {}
            abi if chip.is_generic() => {
                refuse("abi", format!("`{chip}` needs `abi` 600, not {abi}"), "leave `abi` out")?;
            }
            400 | 500 => {}
            abi => refuse("abi", format!("`abi` cannot be {abi}"), "use 400, 500 or 600")?,
        }
        let size = self.subgroup_size();
        if !chip.subgroup_sizes().contains(&size) {
            refuse(
                "wave64",
                format!("`{chip}` has no subgroups of {size}"),
                "leave `wave64` out for this chip",
            )?;
        }
        // A feature that contradicts the option or the chip would give code that disagrees with
        // its libraries or its manifest.
        let other_size = format!("+wavefrontsize{}", 96 - size);
        for feature in self.features() {
            let message = format!("`{feature}` cannot be set through `target-features`");
            if feature == other_size || feature == format!("-wavefrontsize{size}") {
                refuse("target-features", message, "set `wave64` in its place")?;
            } else if let Some((sign, mode @ ("xnack" | "sramecc"))) = feature.split_at_checked(1) {
                let help = format!("name the chip `{}:{mode}{sign}`", chip.processor());
                refuse("target-features", message, help)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(chip: &str, options: &str) -> Result<Target, TargetError> {
        Target::new(chip.parse().unwrap(), serde_json::from_str(options).unwrap())
    }

    #[track_caller]
    fn check(chip: &str, options: &str, message: &str) {
        assert_eq!(target(chip, options).unwrap_err().message, message);
    }

    #[test]
    fn stating_a_default_changes_nothing() {
        assert_eq!(
            target("sm_80", r#"{"opt-level": 2, "formats": ["ptx", "ptx"]}"#),
            target("sm_80", "{}")
        );
        assert_eq!(target("gfx942", r#"{"wave64": true, "abi": 500}"#), target("gfx942", "{}"));
        assert_eq!(
            target("gfx11-generic", r#"{"wave64": false, "abi": 600}"#),
            target("gfx11-generic", "{}")
        );
    }

    #[test]
    fn options_that_a_chip_cannot_have_are_refused() {
        check("sm_80", r#"{"daz": true}"#, "`sm_80` has no option `daz`");
        check("cpu", r#"{"opt-level": 4}"#, "`opt-level` cannot be 4");
        check("sm_90a", r#"{"target-features": "+ptx78"}"#, "`sm_90a` needs PTX 8.0, not 7.8");
        check("sm_80", r#"{"target-features": "+ptx79"}"#, "PTX 7.9 is unknown to this compiler");
        check(
            "sm_80",
            r#"{"triple": "nvptx-nvidia-cuda"}"#,
            "`sm_80` cannot have the triple `nvptx-nvidia-cuda`",
        );
        check("gfx942", r#"{"wave64": false}"#, "`gfx942` has no subgroups of 32");
        check("gfx11-generic", r#"{"abi": 500}"#, "`gfx11-generic` needs `abi` 600, not 500");
        check(
            "gfx1100",
            r#"{"target-features": "+wavefrontsize64"}"#,
            "`+wavefrontsize64` cannot be set through `target-features`",
        );
    }
}
