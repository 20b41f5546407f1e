//! The CPU reports bugs that a GPU hides, with their line, block and thread.

use gpukernel::{Error, Fault, FaultKind, Launch, Result};

use crate::cpu;
use crate::kernels::faults;

/// The line of the source that ends in this comment.
fn line(comment: &str) -> u32 {
    let mut lines = include_str!("kernels/faults.mlir").lines().zip(1..);
    lines.find(|(line, _)| line.ends_with(&format!("// {comment}"))).unwrap().1
}

#[track_caller]
fn fault(outcome: Result<()>, kind: FaultKind, comment: &str) -> Fault {
    let Err(Error::Fault(fault)) = outcome else { panic!("not a fault: {outcome:?}") };
    assert_eq!((fault.kind, fault.line), (kind, Some(line(comment))), "{fault}");
    assert_eq!(fault.file, "kernels/faults.mlir");
    *fault
}

#[test]
fn an_index_is_checked_in_each_dimension() -> Result<()> {
    let (faults, mut x) = (faults::load(&cpu())?, cpu().zeros(100)?);
    let launch = Launch::new([2, 3, 1], [4, 2, 1]);
    // SAFETY: the CPU checks each access.
    let mut run = |shape| unsafe { faults.unguarded(launch, x.shaped_mut(shape)) };
    // This element is inside the buffer, but it is another row's.
    assert_eq!(
        fault(run([6, 7]), FaultKind::OutOfBounds, "unguarded store").to_string(),
        format!(
            "kernels/faults.mlir:{}: index 7 is out of bounds for dimension 1 of size 7: 1 past the end of `x` \
             (kernel `unguarded`, block [1, 0, 0], thread [3, 0, 0])",
            line("unguarded store")
        )
    );
    let low = fault(run([5, 8]), FaultKind::OutOfBounds, "unguarded store");
    assert_eq!((low.block, low.thread), ([0, 2, 0], [0, 1, 0]));
    assert_eq!(x.download()?[42..], [0; 58]);
    Ok(())
}

#[test]
fn shared_memory_is_checked_too() -> Result<()> {
    let (faults, mut x) = (faults::load(&cpu())?, cpu().zeros(8)?);
    // SAFETY: the CPU checks each access.
    let outcome = unsafe { faults.small_tile(Launch::linear(8, 8), &mut x) };
    let found = fault(outcome, FaultKind::OutOfBounds, "left neighbour");
    assert_eq!(
        found.message,
        "index -1 is out of bounds for dimension 0 of size 8: 1 before the start of a shared array"
    );

    // SAFETY: as above.
    let mut run =
        |bytes| unsafe { faults.scratch(Launch::linear(8, 8).shared_bytes(bytes), &mut x) };
    let found = fault(run(31), FaultKind::OutOfBounds, "through a view");
    assert_eq!(found.message, "an access at byte 28 is out of bounds for a buffer of 31 bytes");
    run(32)?;
    assert_eq!(x.download()?, [-1; 8], "what was never written reads as all ones");
    Ok(())
}

#[test]
fn the_first_failed_assertion_of_the_grid_is_reported() -> Result<()> {
    let mut numbers = vec![1; 64_000];
    numbers[31_900..].fill(0);
    let (faults, x) = (faults::load(&cpu())?, cpu().upload(&numbers)?);
    for _ in 0..20 {
        // SAFETY: each thread reads its own element.
        let outcome = unsafe { faults.positive(Launch::linear(64_000, 64), &x) };
        let found = fault(outcome, FaultKind::Assertion, "assertion");
        assert_eq!(found.message, "assertion failed: x must be positive");
        assert_eq!((found.block, found.thread), ([498, 0, 0], [28, 0, 0]));
    }
    // SAFETY: as above. A fault leaves the device in order.
    unsafe { faults.positive(Launch::linear(640, 64), &x) }
}

#[test]
fn a_barrier_needs_every_thread() -> Result<()> {
    let (faults, launch) = (faults::load(&cpu())?, Launch::linear(256, 64));
    // SAFETY: these touch no memory.
    let [whole_blocks, early, apart, uneven] = unsafe {
        [
            faults.early_exit(launch, 128),
            faults.early_exit(launch, 170),
            faults.two_barriers(launch, 40),
            faults.uneven_loop(launch),
        ]
    };
    let early = fault(early, FaultKind::Divergence, "guarded barrier");
    assert_eq!((early.block, early.thread), ([2, 0, 0], [0, 0, 0]));
    assert_eq!(
        early.message,
        "only some threads reach this barrier: thread [42, 0, 0] has returned"
    );

    let apart = fault(apart, FaultKind::Divergence, "low barrier").message;
    let other =
        format!("[40, 0, 0] waits at the barrier at kernels/faults.mlir:{}", line("high barrier"));
    assert!(apart.ends_with(&other), "{apart}");

    assert_eq!(fault(uneven, FaultKind::Divergence, "looping barrier").thread, [1, 0, 0]);
    whole_blocks
}

#[test]
fn a_fault_ends_the_blocks_that_wait_for_its_block() -> Result<()> {
    let (faults, mut flag) = (faults::load(&cpu())?, cpu().zeros(1)?);
    // SAFETY: each access is atomic, and the CPU checks it.
    let mut run = |index| unsafe { faults.abandoned(Launch::linear(4, 1), &mut flag, index) };
    assert_eq!(fault(run(1), FaultKind::OutOfBounds, "the flag").block, [0; 3]);
    run(0)
}
