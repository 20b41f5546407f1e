//! The CPU runs a kernel as a GPU would.

use gpukernel::__private::capture_printf;
use gpukernel::{Buffer, Launch, Result};

use crate::cpu;
use crate::kernels::{simt_wave32, simt_wave64};

#[test]
fn subgroups_have_32_or_64_lanes() -> Result<()> {
    // Two blocks, each of which ends in half a subgroup of 64.
    let (launch, numbers) = (Launch::linear(192, 96), Vec::from_iter((0..192).map(|i| i * i)));
    let (x, mut out) = (cpu().upload(&numbers)?, cpu().zeros(192 * 3)?);
    let check = |out: &Buffer<i32>, size: usize| {
        let subgroups = numbers.chunks(96).flat_map(|block| block.chunks(size));
        let expected = subgroups.flat_map(|lanes| {
            (0..lanes.len()).flat_map(|lane| [size as i32, lanes[lane ^ 1], lanes.iter().sum()])
        });
        assert_eq!(out.download().unwrap(), Vec::from_iter(expected));
    };
    // SAFETY: each thread has its own row.
    unsafe { simt_wave32::load(&cpu())?.lanes(launch, &x, out.shaped_mut([192, 3]))? };
    check(&out, 32);
    // SAFETY: as above.
    unsafe { simt_wave64::load(&cpu())?.lanes(launch, &x, out.shaped_mut([192, 3]))? };
    check(&out, 64);
    Ok(())
}

#[test]
fn a_full_block_shares_more_than_48_kb() -> Result<()> {
    let mut x = cpu().upload(&Vec::from_iter(0..1024))?;
    let launch = Launch::linear(1024, 1024).shared_bytes(200_000 + 4096);
    // SAFETY: each thread has its own element, and shared memory has room for all.
    unsafe { simt_wave32::load(&cpu())?.reverse(launch, &mut x, 200_000)? };
    assert_eq!(x.download()?, Vec::from_iter((0..1024).rev()));
    Ok(())
}

#[test]
fn every_thread_of_a_grid_runs_once_and_atomics_lose_nothing() -> Result<()> {
    let (launch, shape) = (Launch::new([13, 7, 5], [6, 4, 3]), [5 * 3, 7 * 4, 13 * 6]);
    let threads = shape.iter().product();
    let (mut visits, mut total) = (cpu().zeros(threads)?, cpu().zeros(1)?);
    // SAFETY: the grid has the shape of `visits`, and all writes are atomic.
    unsafe { simt_wave32::load(&cpu())?.visit(launch, visits.shaped_mut(shape), &mut total)? };
    assert_eq!(visits.download()?, vec![1; threads]);
    assert_eq!(total.download()?, [threads as f32]);
    Ok(())
}

#[test]
fn output_is_in_the_order_of_the_grid() -> Result<()> {
    let simt = simt_wave32::load(&cpu())?;
    // SAFETY: it touches no memory.
    let (outcome, printed) = capture_printf(|| unsafe { simt.greet(Launch::linear(600, 3), 2.0) });
    let lines = (0..600).map(|thread| format!("{}.{}: 1.41\n", thread / 3, thread % 3));
    assert_eq!(printed, String::from_iter(lines));
    outcome
}

#[test]
fn launches_from_many_threads_do_not_meet() -> Result<()> {
    let simt = simt_wave64::load(&cpu())?;
    let reverse_often = |len: i32| {
        let mut x = cpu().upload(&Vec::from_iter(0..len)).unwrap();
        for _ in 0..11 {
            let launch = Launch::linear(len, len).shared_bytes(4 * len);
            // SAFETY: each thread has its own element, and shared memory has room for all.
            unsafe { simt.reverse(launch, &mut x, 0) }.unwrap();
        }
        assert_eq!(x.download().unwrap(), Vec::from_iter((0..len).rev()));
    };
    std::thread::scope(|scope| {
        (1..9).for_each(|n| drop(scope.spawn(move || reverse_often(n * 37))))
    });
    Ok(())
}

#[test]
fn a_launch_needs_no_thread_of_the_programs_own_pool() -> Result<()> {
    let simt = simt_wave32::load(&cpu())?;
    let counts = std::sync::Mutex::new((cpu().zeros(64)?, cpu().zeros(1)?));
    // All but one of the pool's threads wait for the lock, and that one launches.
    let launch = || {
        let (visits, total) = &mut *counts.lock().unwrap();
        // SAFETY: the grid has the shape of `visits`, and all writes are atomic.
        unsafe { simt.visit(Launch::linear(64, 4), visits.shaped_mut([1, 1, 64]), total) }.unwrap();
    };
    rayon_core::scope(|scope| (0..100).for_each(|_| scope.spawn(|_| launch())));
    assert_eq!(counts.lock().unwrap().0.download()?, [100; 64]);
    Ok(())
}

#[test]
fn launches_take_turns_at_stacks_when_those_run_short() -> Result<()> {
    let simt = simt_wave32::load(&cpu())?;
    let (launch, start) =
        (Launch::linear(1024, 1024).shared_bytes(4096), std::sync::Barrier::new(48));
    let reverse = || {
        let mut x = cpu().upload(&Vec::from_iter(0..1024)).unwrap();
        start.wait();
        // SAFETY: each thread has its own element, and shared memory has room for all.
        unsafe { simt.reverse(launch, &mut x, 0) }.unwrap();
        assert_eq!(x.download().unwrap()[0], 1023);
    };
    std::thread::scope(|scope| (0..48).for_each(|_| drop(scope.spawn(reverse))));
    Ok(())
}
