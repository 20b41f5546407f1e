//! Launches as host code makes them: with a pointer to each argument, on a stream that is not ours.

use std::ffi::c_void;
use std::ops::Range;
use std::slice;

use gpukernel_model::{Element, Param, ParamType};

use super::{Loaded, LoadedModule, Prepared, blame};
use crate::driver::{Dispatch, Queue};
use crate::graph::{self, Step};
use crate::launch::pack;
use crate::{DeviceKind, Error, Launch, Result, work};

impl LoadedModule {
    /// The addresses of the variable that has this symbol.
    pub(crate) fn addresses_of(&self, symbol: &str) -> Option<Range<u64>> {
        self.0.globals.values().find(|it| it.0 == symbol).map(|it| it.1.clone())
    }

    /// # Safety
    ///
    /// `arguments` has the address of a value for each parameter, `queue` is of this device, and the
    /// kernel does nothing undefined.
    pub(crate) unsafe fn launch_raw(
        &self,
        index: usize,
        launch: &Launch<'_>,
        arguments: *const *const c_void,
        queue: &dyn Queue,
    ) -> Result<()> {
        let Loaded { kernels, code, device, .. } = &*self.0;
        let (kernel, geometry) = (&kernels[index], self.geometry(index, launch)?);
        let mut block = pack::Block::new();
        pack::pad(&mut block, kernel.param_bytes() as usize);
        for (place, param) in kernel.params.iter().enumerate() {
            // A C++ parameter is at most one of the machine's.
            let Some(slot) = param.slots.first() else { continue };
            let to = &mut block[slot.offset as usize..][..slot.size as usize];
            // SAFETY: the caller gives a value of the parameter's type.
            unsafe { copy(param, (*arguments.add(place)).cast(), to) };
            // The cpu's code checks no access that an aligned parameter makes aligned.
            if device.kind() == DeviceKind::Cpu {
                check_alignment(param, to).map_err(|reason| Error::Argument {
                    kernel: kernel.name.clone(),
                    index: place,
                    name: param.name.clone(),
                    reason,
                })?;
            }
        }

        let uses = self.use_of_variables(kernel);
        if graph::is_capturing() {
            let (module, lent) = (self.clone(), vec![None; kernel.params.len()]);
            let prepared = Prepared { module, index, geometry, arguments: block.to_vec(), lent };
            return graph::add(
                device.default_stream().state(),
                uses.as_slice(),
                Step::Launch(prepared),
            );
        }
        let dispatch = Dispatch { index, kernel, geometry, arguments: &block, lent: &|_| None };
        // SAFETY: the geometry has been checked, and the caller vouches for the rest.
        work::gated(uses.as_slice(), || unsafe { code.launch(&dispatch, queue) })
            .map_err(blame(kernel))
    }
}

/// # Safety
///
/// `from` is the address of a value of the parameter's type.
unsafe fn copy(param: &Param, from: *const u8, to: &mut [u8]) {
    // SAFETY: the slot is no larger than the value, and the first way leaves its padding alone.
    unsafe {
        match &param.ty {
            ParamType::Value(element) => pack::copy_fields(element, from, to),
            _ => to.copy_from_slice(slice::from_raw_parts(from, to.len())),
        }
    }
}

fn check_alignment(param: &Param, bytes: &[u8]) -> Result<(), String> {
    let (ParamType::Pointer { element, .. }, Ok(bytes)) = (&param.ty, bytes.try_into()) else {
        return Ok(());
    };
    let (address, align) = (u64::from_le_bytes(bytes), element.as_ref().map_or(1, Element::align));
    match address.is_multiple_of(align) {
        true => Ok(()),
        false => Err(format!("is at {address:#x}, and the kernel assumes a multiple of {align}")),
    }
}
