//! Calls the C launchers of CUDA sources, as a crate that used `cc` or `cudaforge` does.

use std::ffi::CStr;

use gpukernel::{Device, f16};

// This links the launchers, and is the one line that the crate's code gains.
mod kernels {
    gpukernel::include_kernels!();
}

/// The launchers. A pointer is a buffer's address.
#[expect(missing_docs, reason = "the sources describe them")]
pub mod ffi {
    use std::ffi::{c_char, c_int, c_void};

    use gpukernel::f16;

    type Stream = *mut c_void;

    unsafe extern "C" {
        pub fn rms_norm_f32(
            x: u64,
            y: u64,
            rows: c_int,
            columns: c_int,
            gain: f32,
            on: Stream,
        ) -> c_int;
        pub fn rms_norm_f16(
            x: u64,
            y: u64,
            rows: c_int,
            columns: c_int,
            gain: f16,
            on: Stream,
        ) -> c_int;
        pub fn count_between(
            x: u64,
            len: c_int,
            low: f32,
            high: f32,
            count: &mut u32,
            on: Stream,
        ) -> *const c_char;
    }
}

const ROWS: i32 = 3;
const COLUMNS: i32 = 70;

/// Runs each launcher on `device`, and compares its results with plain Rust's.
pub fn check_all(device: &Device) -> Result<(), Box<dyn std::error::Error>> {
    device.make_current()?;
    let values = Vec::from_iter((0..ROWS * COLUMNS).map(|it| (it % 17 - 5) as f32));
    let expected = values.chunks(COLUMNS as usize).flat_map(|row| {
        let mean = row.iter().map(|it| it * it).sum::<f32>() / COLUMNS as f32;
        row.iter().map(move |it| 1.5 * it / mean.sqrt())
    });

    let halves = Vec::from_iter(values.iter().copied().map(f16::from_f32));
    let (x, y) = (device.upload(&values)?, device.zeros::<f32>(values.len())?);
    let (x16, y16) = (device.upload(&halves)?, device.zeros::<f16>(values.len())?);
    let (on, mut count) = (device.default_stream().handle(), 0);
    // SAFETY: each buffer has all the rows, and the last launcher waits for the stream.
    unsafe {
        assert_eq!(ffi::rms_norm_f32(x.address(), y.address(), ROWS, COLUMNS, 1.5, on), 0);
        assert_eq!(
            ffi::rms_norm_f16(x16.address(), y16.address(), ROWS, COLUMNS, f16::from_f32(1.5), on),
            0
        );
        let error = ffi::count_between(x.address(), ROWS * COLUMNS, -1.0, 2.5, &mut count, on);
        assert!(error.is_null(), "{:?}", CStr::from_ptr(error));
    }

    assert_eq!(count as usize, values.iter().filter(|&it| (-1.0..2.5).contains(it)).count());
    for ((single, half), expected) in y.download()?.into_iter().zip(y16.download()?).zip(expected) {
        assert!((single - expected).abs() < 1e-5 && (half.to_f32() - expected).abs() < 1e-2);
    }
    Ok(())
}

#[test]
fn the_launchers_give_the_right_answers_on_the_cpu() {
    check_all(&Device::cpu().unwrap()).unwrap();
}
