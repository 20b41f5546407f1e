//! A module on a device, and the way of every launch: check, pack, order, start.

mod occupancy;
mod raw;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use gpukernel_model::{Access, Kernel};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::allocation::{Allocation, Home, Owner};
use crate::driver::{Code, Dispatch, Queue};
use crate::graph::{self, Step};
use crate::launch::geometry::{self, Geometry};
use crate::launch::pack;
use crate::slice::{Flaw, Region};
use crate::work::{self, Use};
use crate::{Argument, Device, Element, Error, Global, Image, Launch, Module, Result};

/// A module whose best image is loaded on a device. Clones share it.
///
/// The generated `Kernels` types wrap one. Use it directly to choose a kernel at run time.
#[derive(Clone)]
pub struct LoadedModule(Arc<Loaded>);

struct Loaded {
    module: &'static Module,
    image: &'static Image,
    kernels: &'static [Kernel],
    /// Each kernel's place in the list, and the bytes of its arguments.
    entries: FxHashMap<&'static str, (usize, usize)>,
    /// The symbol and the addresses of each variable.
    globals: FxHashMap<String, (String, Range<u64>)>,
    /// Stands for all of them, if there are any.
    variables: Option<Arc<Allocation>>,
    code: Arc<dyn Code>,
    device: Device,
}

/// A launch that has been checked and packed, for a graph.
#[derive(Clone)]
pub(crate) struct Prepared {
    module: LoadedModule,
    index: usize,
    geometry: Geometry,
    arguments: Vec<u8>,
    lent: Vec<Option<Range<u64>>>,
}

impl Prepared {
    pub(crate) fn kernel(&self) -> &'static Kernel {
        &self.module.0.kernels[self.index]
    }

    pub(crate) fn is_cooperative(&self) -> bool {
        self.geometry.is_cooperative
    }

    /// # Safety
    ///
    /// As for [`Code::launch`].
    pub(crate) unsafe fn start(&self, queue: &dyn Queue) -> Result<()> {
        let Self { module, index, geometry, arguments, lent } = self;
        let (kernel, lent) = (self.kernel(), &|param: usize| lent[param].clone());
        let dispatch = Dispatch { index: *index, kernel, geometry: *geometry, arguments, lent };
        // SAFETY: the caller vouches for the queue and the kernel.
        unsafe { module.0.code.launch(&dispatch, queue) }.map_err(blame(kernel))
    }
}

fn blame(kernel: &Kernel) -> impl Fn(Error) -> Error {
    |error| error.explained(|error| error.kernel = Some(kernel.name.clone()))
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
        let explain = |error: Error| {
            error.explained(|error| error.module = Some(format!("`{}` ({image})", module.name())))
        };
        let code = Arc::<dyn Code>::from(device.driver().load(image, kernels).map_err(explain)?);
        let entries = kernels.iter().enumerate();
        let entries =
            entries.map(|(at, it)| (&*it.name, (at, it.param_bytes() as usize))).collect();
        let globals = image.globals()?.into_iter().map(|global| {
            // A driver may count padding too.
            let (Range { start, end }, bytes) =
                (code.global(&global)?, global.element.size() * global.len);
            Ok((global.name, (global.symbol, start..end.min(start + bytes))))
        });
        let globals = globals.collect::<Result<FxHashMap<_, _>>>().map_err(explain)?;
        let home = Home::Module { _code: code.clone() };
        let variables = (!globals.is_empty()).then(|| Allocation::new::<u8>(device, 0, home));
        let (variables, device) = (variables.transpose()?, device.clone());
        Ok(Self(Arc::new(Loaded {
            module,
            image,
            kernels,
            entries,
            globals,
            variables,
            code,
            device,
        })))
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
        self.0.entries.contains_key(name)
    }

    /// The variable that the source calls `name`. If the image lacks it, that is an error where it
    /// is used.
    ///
    /// # Safety
    ///
    /// Its elements are of the type `T`.
    #[doc(hidden)]
    pub unsafe fn __global<T: Element>(&self, name: &'static str) -> Global<'_, T> {
        Global::new(match self.0.globals.get(name).zip(self.0.variables.as_ref()) {
            Some(((_, Range { start, end }), all)) => {
                let len = ((end - start) as usize).checked_div(size_of::<T>()).unwrap_or(0);
                Region::new::<T>(Owner::Ours(all), *start, len)
            }
            None => {
                Region { flaw: Some(Flaw::Absent(name)), ..Region::new::<T>(Owner::Unknown, 0, 0) }
            }
        })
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
    /// given by its address must stay allocated until the kernel ends. In a graph, all this holds for
    /// each launch of the graph.
    pub unsafe fn launch(
        &self,
        name: &str,
        launch: Launch<'_>,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let Loaded { kernels, entries, code, device, .. } = &*self.0;
        let &(index, bytes) = entries.get(name).ok_or_else(|| self.no_kernel(name))?;
        if launch.is_empty() {
            return Ok(());
        }
        let kernel = &kernels[index];
        let refuse = |reason| Error::Launch { kernel: kernel.name.clone(), reason };

        let stream = launch.stream().unwrap_or(device.default_stream()).state();
        if stream.space != device.space() {
            return Err(refuse(format!("the stream is not one of {device}")));
        }
        let geometry = self.geometry(index, &launch)?;
        let mut block = pack::Block::new();
        pack::pad(&mut block, bytes);
        pack::pack(kernel, arguments, device.space(), &mut block)?;

        let mut uses = SmallVec::<[Use; 64]>::new();
        for (param, argument) in kernel.params.iter().zip(arguments) {
            if let Some(&Region { owner, .. }) = argument.region() {
                let writes = pack::pointee(param).is_none_or(|to| to.access != Access::Read);
                uses.push(Use { owner, writes, is_unborrowed: false });
            }
        }
        uses.extend(self.use_of_variables(kernel));
        let lent = &|param: usize| {
            let region = arguments[param].region().filter(|it| it.owner.space().is_some())?;
            Some(region.address..region.address_of(region.len))
        };
        if graph::is_capturing() {
            let (module, lent) = (self.clone(), (0..arguments.len()).map(lent).collect());
            let prepared = Prepared { module, index, geometry, arguments: block.to_vec(), lent };
            return graph::add(stream, &uses, Step::Launch(prepared));
        }
        let dispatch = Dispatch { index, kernel, geometry, arguments: &block, lent };
        // SAFETY: the stream is this device's, the geometry and the arguments have been checked
        // against the kernel, and the caller vouches for what it does with them.
        work::submit(stream, &uses, || unsafe { code.launch(&dispatch, &*stream.queue) })
            .map_err(blame(kernel))?;
        stream.note_launch(kernel);
        Ok(())
    }

    #[inline]
    fn geometry(&self, index: usize, launch: &Launch<'_>) -> Result<Geometry> {
        let kernel = &self.0.kernels[index];
        let refuse = |reason| Error::Launch { kernel: kernel.name.clone(), reason };
        let geometry = geometry::check(launch, kernel, &self.limits(index)?).map_err(refuse)?;
        if geometry.is_cooperative {
            self.check_residence(index, &geometry)?;
        }
        Ok(geometry)
    }

    #[inline]
    fn use_of_variables(&self, kernel: &Kernel) -> Option<Use<'_>> {
        // Grids that wait for themselves count their arrivals in one of them.
        let writes = kernel.bounds.is_cooperative;
        Some(Use { owner: Owner::Ours(self.0.variables.as_ref()?), writes, is_unborrowed: writes })
    }

    /// What the device allows one kernel.
    #[inline]
    fn limits(&self, index: usize) -> Result<geometry::Limits> {
        let kernel = &self.0.kernels[index];
        let kernel_threads = self.0.code.max_threads(index, kernel).map_err(blame(kernel))?;
        Ok(geometry::Limits { kernel_threads, ..self.device().description().limits })
    }

    #[cold]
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
