//! Modules and their images, as they are embedded in a program.

use std::fmt;
use std::sync::OnceLock;

use gpukernel_model::manifest::ChipFilter;
use gpukernel_model::selection::{self, Candidate};
use gpukernel_model::{Chip, CpuEntry, Format, Global, Kernel, PtxVersion};

use crate::{Device, Error, Gap, LoadedModule, Result};

/// A module of kernels, with an image for each chip and format that it was built for.
#[derive(Debug)]
pub struct Module {
    name: &'static str,
    images: &'static [Image],
    /// What `exclude-targets` took away.
    excluded: &'static [&'static str],
}

/// A module's code for one chip, in one format.
pub struct Image {
    source: &'static str,
    chip: &'static str,
    format: Format,
    bytes: &'static [u8],
    /// A list of [`Kernel`] as JSON, which costs rustc nothing and is read only if it is needed.
    kernels: &'static str,
    read_kernels: OnceLock<Vec<Kernel>>,
    /// A list of [`Global`] as JSON.
    globals: &'static str,
    ptx_version: Option<PtxVersion>,
    abi: Option<u32>,
    /// A [`CpuEntry`] as JSON, and the table that it names.
    cpu: Option<(&'static str, &'static ModuleTable)>,
}

/// Bytes with more alignment than any driver asks of an image.
#[repr(C, align(64))]
pub struct Aligned<T: ?Sized>(pub T);

/// The start of a cpu object's one symbol, which is the same in every version of its interface.
#[repr(C)]
pub struct ModuleTable {
    pub(crate) version: u32,
    pub(crate) kernel_count: u32,
    pub(crate) kernels: *const (),
}

// SAFETY: the table, and all that it points at, is constant.
unsafe impl Sync for ModuleTable {}

impl Module {
    /// # Safety
    ///
    /// Each image is as the compiler made it, since drivers read it unchecked.
    #[doc(hidden)]
    pub const unsafe fn new(name: &'static str, images: &'static [Image]) -> Self {
        Self { name, images, excluded: &[] }
    }

    #[doc(hidden)]
    pub const fn excluding(self, excluded: &'static [&'static str]) -> Self {
        Self { excluded, ..self }
    }

    /// The name in the source.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Every embedded image.
    pub fn images(&self) -> &'static [Image] {
        self.images
    }

    /// The best image for a device of this chip, for use with another driver binding. The chip is
    /// written as `sm_86` or `gfx90a:sramecc+:xnack-`, and its driver is taken to be up to date.
    pub fn image_for(&self, chip: &str) -> Result<&'static Image> {
        let device = selection::Device::named(chip).ok_or_else(|| Error::BadName {
            name: chip.to_owned(),
            expected: "a device's chip, such as `sm_86` or `gfx942`",
        })?;
        Ok(self.select(&device, &chip)?[0])
    }

    /// Loads the best image for `device`, to launch its kernels by name.
    pub fn load(&'static self, device: &Device) -> Result<LoadedModule> {
        LoadedModule::new(self, device)
    }

    /// The images that run on `device`, best first: at least one.
    pub(crate) fn select(
        &self,
        device: &selection::Device,
        label: &dyn fmt::Display,
    ) -> Result<Vec<&'static Image>> {
        let candidates = self.images.iter().map(Image::candidate).collect::<Result<Vec<_>>>()?;
        let ranked = device.select(&candidates).map_err(|misfits| Error::NoImage {
            module: self.name,
            device: label.to_string(),
            misfits: (self.images.iter().zip(misfits))
                .map(|(image, misfit)| format!("{image} {misfit}"))
                .collect(),
            target: device.suggested_chip().map(String::from),
            gap: self.gap(device.suggested_chip(), &candidates),
        })?;
        Ok(ranked.into_iter().map(|index| &self.images[index]).collect())
    }

    /// Why none of `images` runs on a device whose own chip is `wanted`.
    fn gap(&self, wanted: Option<Chip>, images: &[Candidate]) -> Gap {
        let mut exclusions = self.excluded.iter().flat_map(|name| name.parse::<ChipFilter>());
        match wanted {
            Some(chip) if exclusions.any(|filter| filter.matches(chip)) => Gap::Excluded,
            _ if images.is_empty() => Gap::NoTargets,
            None => Gap::UnknownDevice,
            Some(chip) if images.iter().any(|image| image.chip == chip) => Gap::OldDriver,
            Some(chip) if chip.backend().is_gpu() => Gap::NotBuilt,
            Some(_) => Gap::NotBuiltForHost,
        }
    }
}

impl Image {
    #[doc(hidden)]
    pub const fn new(
        source: &'static str,
        chip: &'static str,
        format: Format,
        bytes: &'static [u8],
        kernels: &'static str,
    ) -> Self {
        Self {
            source,
            chip,
            format,
            bytes,
            kernels,
            read_kernels: OnceLock::new(),
            globals: "[]",
            ptx_version: None,
            abi: None,
            cpu: None,
        }
    }

    #[doc(hidden)]
    pub const fn with_globals(mut self, globals: &'static str) -> Self {
        self.globals = globals;
        self
    }

    #[doc(hidden)]
    pub const fn with_ptx_version(mut self, version: u16) -> Self {
        self.ptx_version = Some(PtxVersion(version));
        self
    }

    #[doc(hidden)]
    pub const fn with_abi(mut self, abi: u32) -> Self {
        self.abi = Some(abi);
        self
    }

    #[doc(hidden)]
    pub const fn with_table(mut self, entry: &'static str, table: &'static ModuleTable) -> Self {
        self.cpu = Some((entry, table));
        self
    }

    /// The chip that it was compiled for: `sm_90a`, `gfx942:xnack+`, `cpu`.
    pub fn chip(&self) -> &'static str {
        self.chip
    }

    /// What the bytes are.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The bytes to hand to a driver, aligned to 64. PTX ends in a NUL. A cpu image has none,
    /// since it is linked into the program.
    pub fn bytes(&self) -> &'static [u8] {
        self.bytes
    }

    /// The text of a PTX image, without the NUL.
    pub fn ptx(&self) -> Option<&'static str> {
        let text = self.bytes.strip_suffix(b"\0").filter(|_| self.format == Format::Ptx)?;
        std::str::from_utf8(text).ok()
    }

    /// The names of its kernels in the source.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        Ok(self.kernels()?.iter().map(|kernel| kernel.name.clone()).collect())
    }

    /// The symbol to ask a driver for, to get the kernel that the source calls `name`.
    pub fn symbol(&self, name: &str) -> Result<Option<String>> {
        Ok(self.kernels()?.iter().find(|kernel| kernel.name == name).map(|it| it.symbol.clone()))
    }

    pub(crate) fn source(&self) -> &'static str {
        self.source
    }

    pub(crate) fn kernels(&self) -> Result<&[Kernel]> {
        if let Some(kernels) = self.read_kernels.get() {
            return Ok(kernels);
        }
        let kernels =
            serde_json::from_str(self.kernels).map_err(|error| self.incompatible(error))?;
        Ok(self.read_kernels.get_or_init(|| kernels))
    }

    pub(crate) fn globals(&self) -> Result<Vec<Global>> {
        serde_json::from_str(self.globals).map_err(|error| self.incompatible(error))
    }

    pub(crate) fn cpu(&self) -> Result<(CpuEntry, &'static ModuleTable)> {
        let (entry, table) = self.cpu.ok_or_else(|| self.incompatible("it has no table"))?;
        Ok((serde_json::from_str(entry).map_err(|error| self.incompatible(error))?, table))
    }

    pub(crate) fn incompatible(&self, reason: impl fmt::Display) -> Error {
        Error::Incompatible { source: self.source, reason: reason.to_string() }
    }

    fn candidate(&self) -> Result<Candidate> {
        let chip = self.chip.parse().map_err(|error| self.incompatible(error))?;
        Ok(Candidate { chip, format: self.format, ptx_version: self.ptx_version, abi: self.abi })
    }
}

/// What an image says of its kernels.
pub fn kernels(image: &Image) -> Result<&[Kernel]> {
    image.kernels()
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} {}", self.chip, self.format))
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({self}, {} bytes)", self.bytes.len())
    }
}
