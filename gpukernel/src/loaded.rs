//! A module on a device, and the way of every launch: check, pack, order, start.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use gpukernel_model::{Access, Kernel};

use crate::driver::{Dispatch, Program};
use crate::launch::{geometry, pack};
use crate::{Argument, Device, Error, Image, Launch, Module, Result};

/// A module whose best image is loaded on a device. Clones share it.
///
/// The generated `Kernels` types wrap one. Use it directly to choose a kernel at run time.
#[derive(Clone)]
pub struct LoadedModule(Arc<Loaded>);

struct Loaded {
    module: &'static Module,
    image: &'static Image,
    kernels: Vec<Kernel>,
    indices: HashMap<Arc<str>, usize>,
    program: Box<dyn Program>,
    device: Device,
}

impl LoadedModule {
    pub(crate) fn new(module: &'static Module, device: &Device) -> Result<Self> {
        let images = module.select(&device.description().chip, device)?;
        let mut outcome = Self::with_image(module, images[0], device);
        for image in &images[1..] {
            if outcome.as_ref().is_err_and(|error| device.driver().may_load_another(error)) {
                outcome = Self::with_image(module, image, device).or(outcome);
            }
        }
        outcome
    }

    fn with_image(module: &'static Module, image: &'static Image, device: &Device) -> Result<Self> {
        let kernels = image.kernels()?;
        let program = device.driver().load(image, &kernels).map_err(|error| {
            error.explained(|error| error.module = Some(format!("`{}` ({image})", module.name())))
        })?;
        let indices = kernels.iter().map(|kernel| kernel.name.as_str().into()).zip(0..).collect();
        let device = device.clone();
        Ok(Self(Arc::new(Loaded { module, image, kernels, indices, program, device })))
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The image that was chosen.
    pub fn image(&self) -> &'static Image {
        self.0.image
    }

    /// Whether the chosen image has the kernel that the source calls `name`.
    pub fn has_kernel(&self, name: &str) -> bool {
        self.0.indices.contains_key(name)
    }

    /// Launches the kernel that the source calls `name`, with one argument for each parameter in
    /// the source. It makes every check that a typed method does, and checks the types too.
    ///
    /// On a GPU this returns before the kernel ends.
    ///
    /// # Safety
    ///
    /// With this launch and these arguments the kernel must stay inside its buffers, have no data
    /// race, and write only valid values, to buffers that it does not declare read-only. Memory
    /// given by its address must stay allocated until the kernel ends.
    pub unsafe fn launch(
        &self,
        name: &str,
        launch: Launch<'_>,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let Loaded { kernels, indices, program, device, .. } = &*self.0;
        let (name, &index) = indices.get_key_value(name).ok_or_else(|| self.no_kernel(name))?;
        if launch.is_empty() {
            return Ok(());
        }
        let kernel = &kernels[index];
        let refuse = |reason| Error::Launch { kernel: kernel.name.clone(), reason };
        let blame = |error: Error| error.explained(|error| error.kernel = Some(name.to_string()));

        let stream = launch.stream().unwrap_or(device.default_stream()).state();
        if stream.space != device.space() {
            return Err(refuse(format!("the stream is not one of {device}")));
        }
        let mut limits = device.description().limits;
        limits.kernel_threads = program.max_threads(index, kernel).map_err(blame)?;
        let geometry = geometry::check(&launch, kernel, &limits).map_err(refuse)?;
        let block = pack::pack(kernel, arguments, device.space())?;

        let order = || {
            kernel.params.iter().zip(arguments).try_for_each(|(param, argument)| {
                let writes = pack::pointee(param).is_none_or(|to| to.access != Access::Read);
                argument.region().map_or(Ok(()), |region| region.owner.order(stream, writes))
            })
        };
        order().map_err(blame)?;
        let dispatch = Dispatch { index, kernel, geometry, arguments: &block };
        // SAFETY: the stream is this device's, the geometry and the arguments have been checked
        // against the kernel, and the caller vouches for what it does with them.
        unsafe { program.launch(&dispatch, &*stream.queue) }.map_err(blame)?;
        stream.note_launch(name);
        order().map_err(blame)
    }

    fn no_kernel(&self, name: &str) -> Error {
        let Loaded { module, image, .. } = *self.0;
        let has_it = |image: &&Image| matches!(image.symbol(name), Ok(Some(_)));
        let mut chips: Vec<_> = module.images().iter().filter(has_it).map(Image::chip).collect();
        chips.dedup();
        Error::NoKernel { kernel: name.into(), module: module.name(), loaded: image.chip(), chips }
    }
}

impl fmt::Debug for LoadedModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Loaded { module, image, device, .. } = &*self.0;
        write!(f, "LoadedModule(`{}` as {image} on {device})", module.name())
    }
}
