//! Graphs of launches.

use std::thread;

use gpukernel::{Device, Launch, Result};

use crate::kernels::{grid, in_rust, variables};
use crate::refused;

checks! {
    a_graph_outlives_its_buffers_and_modules,
    a_graph_sees_variables_and_may_cooperate,
    what_the_host_waits_for_is_not_captured,
    a_graph_never_runs_beside_another_threads_work,
}

fn a_graph_outlives_its_buffers_and_modules(device: &Device) -> Result<()> {
    let (kernels, x, mut y) = (in_rust::load(device)?, device.upload(&[1, 2])?, device.zeros(2)?);
    let once = device.capture(|| kernels.add(Launch::linear(2, 2), &x, &mut y))?;
    let twice = device.capture(|| once.launch().and_then(|()| once.launch()))?;
    drop((kernels, x, once));
    let _reuse = device.upload(&[100_u32, 100])?;
    twice.launch()?;
    twice.launch_on(&device.new_stream()?)?;
    assert_eq!(y.download()?, [4, 8]);
    device.capture(|| Ok(()))?.launch()
}

fn a_graph_sees_variables_and_may_cooperate(device: &Device) -> Result<()> {
    let (variables, grid) = (variables::load(device)?, grid::load(device)?);
    let (mut x, mut y) = (device.upload(&[1, 2, 3])?, device.zeros(1)?);
    // SAFETY: each buffer has a number for each thread.
    let graph = device.capture(|| unsafe {
        variables.look_up(Launch::linear(1, 1), &mut y)?;
        grid.rotate(Launch::linear(3, 1).cooperative(), &mut x, 1)
    })?;
    for value in [3.0, 4.0] {
        variables.globals().table().fill(value)?;
        graph.launch()?;
        assert_eq!(y.download()?, [2.0 * value + 1.0]);
    }
    assert_eq!(
        (x.download()?, variables.globals().counter().download()?),
        (vec![3, 1, 2], vec![9])
    );
    Ok(())
}

fn what_the_host_waits_for_is_not_captured(device: &Device) -> Result<()> {
    let (mut x, pinned) = (device.zeros::<u8>(1)?, device.pinned::<u8>(1)?);
    refused(device.capture(|| x.download().map(drop)), "cannot capture a download");
    refused(device.capture(|| x.copy_from(&[1])), "cannot capture a copy from a slice");
    refused(device.capture(|| pinned.as_slice().map(drop)), "a look at pinned memory");
    refused(device.capture(|| device.synchronize()), "a wait for the device");
    refused(device.capture(|| device.default_stream().record().map(drop)), "an event");
    refused(device.capture(|| device.capture(|| Ok(())).map(drop)), "inside a capture");
    // Only the thread that captures is captured.
    device.capture(|| thread::scope(|scope| scope.spawn(|| x.fill(5)).join().unwrap()))?;
    assert_eq!(x.download()?, [5]);
    Ok(())
}

fn a_graph_never_runs_beside_another_threads_work(device: &Device) -> Result<()> {
    let (kernels, len) = (in_rust::load(device)?, 5000);
    let (ones, mut y) = (device.upload(&vec![1; len])?, device.zeros(len)?);
    let graph = device.capture(|| kernels.add(Launch::linear(len, 64), &ones, &mut y))?;
    thread::scope(|scope| {
        let replays =
            scope.spawn(|| (0..50).try_for_each(|_| graph.launch_on(&device.new_stream()?)));
        for _ in 0..50 {
            kernels.add(Launch::linear(len, 64), &ones, &mut y)?;
            let seen = y.download()?;
            assert!(seen.iter().all(|&it| it == seen[0]), "a download saw half a launch");
        }
        replays.join().unwrap()
    })?;
    assert!(y.download()? == vec![100; len]);
    Ok(())
}
