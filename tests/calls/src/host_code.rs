//! The runtime API of host code, and a module that is joined from several sources.

use std::ffi::c_void;

use gpukernel::{Device, DeviceKind, Launch, Result};

use crate::kernels::joined;
use crate::refused;

checks! {
    memory_streams_and_facts,
    launches_in_every_form,
    a_failure_that_host_code_ignores_reaches_rust,
    a_graph_takes_the_launches_of_host_code,
    sources_of_three_languages_call_each_other,
}

/// The checks of `api.cuh` under one set of headers. Each gives the line at which it fails, or 0.
#[expect(missing_docs, reason = "the source describes them")]
pub struct Api {
    pub memory: extern "C" fn() -> i32,
    pub streams: extern "C" fn() -> i32,
    pub facts: extern "C" fn(u32) -> i32,
    pub launches: unsafe extern "C" fn(u64, &mut i32, *mut c_void) -> i32,
    pub with_scratch: unsafe extern "C" fn(u64) -> i32,
    pub carelessly: unsafe extern "C" fn(u64, i32),
}

macro_rules! api {
    ($prefix:literal) => {{
        unsafe extern "C" {
            #[link_name = concat!($prefix, "_memory")]
            safe fn memory() -> i32;
            #[link_name = concat!($prefix, "_streams")]
            safe fn streams() -> i32;
            #[link_name = concat!($prefix, "_facts")]
            safe fn facts(multiprocessors: u32) -> i32;
            #[link_name = concat!($prefix, "_launches")]
            fn launches(x: u64, sum: &mut i32, stream: *mut c_void) -> i32;
            #[link_name = concat!($prefix, "_with_scratch")]
            fn with_scratch(x: u64) -> i32;
            #[link_name = concat!($prefix, "_carelessly")]
            fn carelessly(x: u64, threads: i32);
        }
        Api { memory, streams, facts, launches, with_scratch, carelessly }
    }};
}

/// Makes `device` current, and gives those that run on it.
pub fn apis(device: &Device) -> Result<Vec<Api>> {
    device.make_current()?;
    let of_nvidia = (device.kind() == DeviceKind::Cuda).then_some(api!("nvidia"));
    Ok([api!("cuda"), api!("hip")].into_iter().chain(of_nvidia).collect())
}

/// It runs no kernel, so the stand-ins pass it too.
pub fn memory_streams_and_facts(device: &Device) -> Result<()> {
    for Api { memory, streams, facts, .. } in apis(device)? {
        assert_eq!([memory(), streams(), facts(device.multiprocessors())], [0; 3]);
    }
    Ok(())
}

fn launches_in_every_form(device: &Device) -> Result<()> {
    for api in apis(device)? {
        let (x, stream, mut sum) = (device.zeros::<i32>(2)?, device.new_stream()?, 0);
        device.synchronize()?;
        // SAFETY: it takes two numbers, and waits for the stream.
        assert_eq!(unsafe { (api.launches)(x.address(), &mut sum, stream.handle()) }, 0);
        assert_eq!((x.download()?, sum), (vec![20, 26], 46));
    }
    Ok(())
}

fn a_failure_that_host_code_ignores_reaches_rust(device: &Device) -> Result<()> {
    let (api, x) = (&apis(device)?[0], device.zeros::<i32>(2)?);
    // SAFETY: the launch is refused.
    unsafe { (api.carelessly)(x.address(), 129) };
    refused(x.download(), "at most 128 threads");
    if device.kind() == DeviceKind::Cpu {
        // SAFETY: the first is refused, and the cpu stops the third thread of the second.
        [129, 3].into_iter().for_each(|threads| unsafe { (api.carelessly)(x.address(), threads) });
        refused(device.synchronize(), "4 bytes past the end of `x`");
    }
    // That clears the thread's last error.
    assert_eq!((api.memory)(), 0);
    x.download().map(drop)
}

fn a_graph_takes_the_launches_of_host_code(device: &Device) -> Result<()> {
    let (api, x) = (&apis(device)?[0], device.zeros::<i32>(2)?);
    let graph = device.capture(|| {
        // SAFETY: there is a number for each thread, for as long as the graph lives.
        assert_eq!(unsafe { (api.with_scratch)(x.address()) }, 0);
        Ok(())
    })?;
    assert_eq!(x.download()?, [0, 0]);
    graph.launch().and(graph.launch())?;
    assert_eq!(x.download()?, [4, 6]);
    Ok(())
}

fn sources_of_three_languages_call_each_other(device: &Device) -> Result<()> {
    unsafe extern "C" {
        fn joined_steps(x: u64, offset: i32) -> i32;
    }
    device.make_current()?;
    let (kernels, mut x) = (joined::load(device)?, device.upload(&[3, -1, 1])?);
    // SAFETY: it takes three numbers.
    assert_eq!(unsafe { joined_steps(x.address(), 1) }, 0);
    assert_eq!(x.download()?, [1102, 1110, 1150]);

    kernels.globals().offset().fill(9)?;
    // SAFETY: it writes one number.
    unsafe { kernels.read_offset(Launch::linear(1, 1), &mut x) }?;
    assert_eq!(x.download()?[0], 9);
    Ok(())
}
