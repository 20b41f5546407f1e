use buggy::kernels::k;
use gpukernel::{Device, Error, FaultKind, Launch, RawSlice, Result};

fn load() -> (Device, k::Kernels) {
    let device = Device::open().unwrap();
    let kernels = k::load(&device).unwrap();
    (device, kernels)
}

fn block(threads: u32) -> Launch<'static> {
    Launch::linear(threads, threads)
}

/// Checks that the fault's text has `words`, and the line that ends in each of `marks`.
#[track_caller]
fn is(outcome: Result<()>, kind: FaultKind, marks: &[&str], words: &str) {
    let Err(Error::Fault(fault)) = &outcome else { panic!("{outcome:?}") };
    let text = fault.to_string();
    assert!(fault.kind == kind && text.contains(words), "{text}");
    for mark in marks {
        let mut lines = include_str!("../src/k.rs").lines();
        let line = lines.position(|it| it.ends_with(&format!("// {mark}"))).unwrap() + 1;
        assert!(text.contains(&format!("src/k.rs:{line}")), "{mark}: {text}");
    }
}

#[test]
fn out_of_bounds() {
    let ((device, k), kind) = (load(), FaultKind::OutOfBounds);
    let (mut y, mut one) = (device.zeros::<u32>(8).unwrap(), device.zeros(1).unwrap());
    unsafe {
        k.buffer(block(8), &mut y).unwrap();
        is(k.buffer(block(5), y.slice_mut(..4)), kind, &["buffer"], "4 bytes past the end of `y`");
        is(k.shared(block(9)), kind, &["shared"], "4 bytes past the end");
        is(k.dynamic(block(8).shared_bytes(28)), kind, &["dynamic"], "4 bytes past the end");
        is(k.local(block(1), &mut one, 4), kind, &["local"], "8 bytes past the end");
    }
}

#[test]
fn bad_pointers() {
    let ((device, k), kind) = (load(), FaultKind::InvalidPointer);
    let mut y = device.zeros::<u32>(8).unwrap();
    let freed = RawSlice::from_address(device.zeros::<u32>(8).unwrap().address(), 8);
    let mut hosts = [0_u32; 8];
    unsafe {
        is(k.buffer(block(1), RawSlice::null()), kind, &["buffer"], "`y`, which is null");
        is(k.buffer(block(1), freed), kind, &["buffer"], "a freed buffer");
        is(k.misaligned(block(1), &mut y, 2), FaultKind::Misaligned, &["misaligned"], "2 bytes");
        k.buffer(block(8), RawSlice::from_address(y.address(), 1)).unwrap();
        k.buffer(block(8), RawSlice::from_address(hosts.as_mut_ptr() as u64, 8)).unwrap();
    }
    assert_eq!((y.download().unwrap(), hosts), (vec![1; 8], [1; 8]));
}

#[test]
fn a_stack_overflow() {
    let (device, k) = load();
    let outcome = unsafe { k.stack(block(1), &mut device.zeros(1).unwrap(), 100_000_000) };
    is(outcome, FaultKind::StackOverflow, &[], "src/k.rs:");
}

#[test]
fn races() {
    let (device, k) = load();
    let (mut y, mut total) = (device.zeros(8).unwrap(), device.zeros(1).unwrap());
    unsafe {
        k.mirror(block(8), &mut y, true).unwrap();
        is(k.mirror(block(8), &mut y, false), FaultKind::Race, &["write", "read"], "shared");
        is(k.mirror(block(4), &mut y, true), FaultKind::Uninitialized, &["read"], "shared");
        is(k.count(block(2), &mut total), FaultKind::Race, &["count"], "`total`");
        is(k.count(Launch::linear(2, 1), &mut total), FaultKind::Race, &["count"], "of block");
    }
}

#[test]
fn waits_in_vain() {
    let (device, k) = load();
    is(k.diverge(block(2)), FaultKind::Divergence, &["diverge"], "has returned");
    is(k.wait(block(2), &mut device.zeros(1).unwrap()), FaultKind::Deadlock, &["wait"], "deadlock");
}
