use gpukernel_device::*;

fn t() -> usize {
    thread_id().x as usize
}

#[kernel]
pub unsafe fn buffer(y: *mut u32) {
    unsafe { *y.add(t()) = 1 }; // buffer
}

#[kernel]
pub unsafe fn misaligned(y: *mut u32, bytes: usize) {
    unsafe { *y.byte_add(bytes) = 1 }; // misaligned
}

#[kernel]
pub unsafe fn shared(mut cells: Shared<u32, 8>) {
    unsafe { *cells.as_mut_ptr().add(t()) = 1 }; // shared
}

#[kernel]
pub unsafe fn dynamic(mut cells: DynamicShared<u32>) {
    unsafe { *cells.as_mut_ptr().add(t()) = 1 }; // dynamic
}

#[kernel]
pub unsafe fn local(y: *mut usize, i: usize) {
    let cells = [t(); 4];
    unsafe { *y = *cells.as_ptr().add(i) }; // local
}

#[kernel]
pub unsafe fn stack(y: *mut u32, depth: u32) {
    fn descend(depth: u32) -> u32 {
        if depth < 2 { depth } else { descend(depth - 1) ^ (descend(depth - 2) / 3) }
    }
    unsafe { *y = descend(depth) };
}

#[kernel]
pub unsafe fn mirror(y: *mut usize, waits: bool, mut cells: Shared<usize, 8>) {
    let cells = cells.as_mut_ptr();
    unsafe { *cells.add(t()) = t() }; // write
    if waits {
        sync_block();
    }
    unsafe { *y.add(t()) = *cells.add(7 - t()) }; // read
}

#[kernel]
pub unsafe fn count(total: *mut u32) {
    unsafe { *total += 1 }; // count
}

#[kernel]
pub fn diverge() {
    if t() == 0 {
        sync_block(); // diverge
    }
}

#[kernel]
pub fn wait(flag: &[Atomic<u32>]) {
    while flag[0].load() == 0 {} // wait
}
