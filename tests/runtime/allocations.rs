//! A launch on a GPU allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use call_tests::kernels::variables;
use gpukernel::Launch;

use crate::driver::on_each_gpu;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn only_a_kernels_first_launch_allocates() {
    on_each_gpu(|driver, device| {
        driver.machine().ignores_launches = true;
        let (blas, variables) =
            (demo::kernels::blas::load(device).unwrap(), variables::load(device).unwrap());
        let (stream, x, mut y) =
            (device.new_stream().unwrap(), device.zeros(16).unwrap(), device.zeros(16).unwrap());
        let graph = device.capture(|| y.copy_from_device(&x)).unwrap();
        let mut allocations = || {
            let (before, tile) = (ALLOCATIONS.get(), Launch::new([1; 3], [16, 16, 1]).on(&stream));
            // SAFETY: the stand-in runs nothing.
            unsafe {
                blas.saxpy(Launch::linear(16, 256).on(&stream), 2.0, &x, &mut y).unwrap();
                let rows = x.strided(0, [4, 4], [4, 1]);
                blas.matmul(tile, rows, x.shaped([4, 4]), y.shaped_mut([4, 4])).unwrap();
                variables.look_up(Launch::linear(6, 6).on(&stream), &mut y).unwrap();
            }
            graph.launch_on(&stream).unwrap();
            ALLOCATIONS.get() - before
        };
        assert!(allocations() > 0);
        assert_eq!(allocations(), 0);
    });
}
