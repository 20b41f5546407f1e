//! The same kernels under PoCL, the OpenCL for processors.

use std::ptr;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use crate::{Case, Result};

pub(crate) struct Pocl {
    pub(crate) name: String,
    context: Context,
    queue: CommandQueue,
    program: Program,
}

/// A kernel with its buffers.
pub(crate) struct Prepared<'a> {
    queue: &'a CommandQueue,
    case: &'a Case,
    kernel: Kernel,
    buffers: [Buffer<f32>; 2],
}

impl Pocl {
    pub(crate) fn open() -> Result<Self> {
        let is_pocl = |name: String| name == "Portable Computing Language";
        let platform = get_platforms()?.into_iter().find(|it| it.name().is_ok_and(is_pocl));
        let device = Device::new(
            platform.ok_or("PoCL is not installed")?.get_devices(CL_DEVICE_TYPE_CPU)?[0],
        );
        let context = Context::from_device(&device)?;
        let source = include_str!("../kernels/kernels.h");
        Ok(Self {
            name: format!("PoCL {} on {}", device.driver_version()?, device.name()?),
            program: Program::create_and_build_from_source(&context, source, "")?,
            queue: CommandQueue::create_default(&context, 0)?,
            context,
        })
    }

    pub(crate) fn prepare<'a>(&'a self, case: &'a Case, x: &[f32]) -> Result<Prepared<'a>> {
        // SAFETY: the buffers use no memory of ours, and the write ends before it returns.
        let buffers = unsafe {
            let buffer =
                |len| Buffer::create(&self.context, CL_MEM_READ_WRITE, len, ptr::null_mut());
            let mut buffers = [buffer(x.len())?, buffer(case.results)?];
            self.queue.enqueue_write_buffer(&mut buffers[0], CL_BLOCKING, 0, x, &[])?;
            buffers
        };
        Ok(Prepared {
            queue: &self.queue,
            case,
            kernel: Kernel::create(&self.program, case.name)?,
            buffers,
        })
    }
}

impl Prepared<'_> {
    pub(crate) fn run(&self) -> Result<()> {
        let Case { grid, block, n, .. } = *self.case;
        let mut launch = ExecuteKernel::new(&self.kernel);
        // SAFETY: these are the kernel's parameters, and the buffers have the sizes of its case.
        unsafe {
            launch.set_arg(&self.buffers[0]).set_arg(&self.buffers[1]).set_arg(&(n as i32));
            launch.set_global_work_sizes(&[0, 1, 2].map(|axis| grid[axis] * block[axis]));
            launch.set_local_work_sizes(&block).enqueue_nd_range(self.queue)?;
        }
        Ok(self.queue.finish()?)
    }

    pub(crate) fn results(&self) -> Result<Vec<f32>> {
        let mut y = vec![0.0; self.case.results];
        // SAFETY: the read ends before it returns.
        unsafe { self.queue.enqueue_read_buffer(&self.buffers[1], CL_BLOCKING, 0, &mut y, &[]) }?;
        Ok(y)
    }
}
