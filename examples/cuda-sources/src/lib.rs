//! The `.cu` files in `kernels/`, and for each kernel a check of its results.

use std::iter::repeat_with;

use fastrand::Rng;
use gpukernel::{Device, Launch, f16};
use kernels::{count, norm};

/// A module for each file.
pub mod kernels {
    gpukernel::include_kernels!();
}

/// A launch that failed, or a result that is wrong.
pub type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Runs each kernel, and compares its results with what plain Rust computes.
pub fn check_all(device: &Device) -> Outcome {
    normalize(device)?;
    histogram(device)?;
    pack_flags(device)
}

/// Two instances of a template in a namespace, which take a struct by value.
fn normalize(device: &Device) -> Outcome {
    let (rows, columns, epsilon) = (5, 1001, 1e-5);
    let mut random = Rng::with_seed(1);
    let halves: Vec<_> = repeat_with(|| f16::from_f32(random.f32())).take(rows * columns).collect();
    let floats: Vec<_> = halves.iter().map(|half| half.to_f32()).collect();
    let expected = |centre: bool| {
        floats.chunks(columns).flat_map(move |row| {
            let mean = if centre { row.iter().sum::<f32>() / columns as f32 } else { 0.0 };
            let squares: f32 = row.iter().map(|x| (x - mean).powi(2)).sum();
            row.iter().map(move |x| (x - mean) / (squares / columns as f32 + epsilon).sqrt())
        })
    };

    let norm = norm::load(device)?;
    let launch = Launch::new([rows, 1, 1], [128, 1, 1]);
    let (as_floats, as_halves) = (device.upload(&floats)?, device.upload(&halves)?);
    let [mut of_floats, mut of_halves] = [device.zeros(floats.len())?, device.zeros(floats.len())?];
    for centre in [false, true] {
        let settings = norm::Settings { centre, columns, epsilon };
        // SAFETY: every buffer has a row of `columns` for each block.
        unsafe {
            norm.rows_normalize_float(launch, &as_floats, &mut of_floats, settings)?;
            norm.rows_normalize_half(launch, &as_halves, &mut of_halves, settings)?;
        }
        for found in [of_floats.download()?, of_halves.download()?] {
            check(
                "normalize",
                found.iter().zip(expected(centre)).all(|(a, b)| (a - b).abs() < 1e-4),
            )?;
        }
    }
    Ok(())
}

/// Shared memory, atomics, and a definition from `Cargo.toml`.
fn histogram(device: &Device) -> Outcome {
    let mut bytes = vec![0; 10_007];
    Rng::with_seed(2).fill(&mut bytes);
    let mut expected = [0; 16];
    bytes.iter().for_each(|&byte| expected[usize::from(byte) / 16] += 1);

    let launch = Launch::linear(bytes.len(), 256);
    let (input, mut counts) = (device.upload(&bytes)?, device.zeros(expected.len())?);
    // SAFETY: the length is that of `input`, and `counts` has an element for each bin.
    unsafe { count::load(device)?.histogram(launch, &input, input.len(), &mut counts)? };
    check("histogram", counts.download()? == expected)
}

/// A vote, over a buffer of `bool`.
fn pack_flags(device: &Device) -> Outcome {
    let mut random = Rng::with_seed(3);
    let flags: Vec<_> = repeat_with(|| random.bool()).take(1003).collect();
    let pack = |flags: &[bool]| flags.iter().rfold(0, |word, &flag| word << 1 | u32::from(flag));
    let expected: Vec<_> = flags.chunks(32).map(pack).collect();

    let launch = Launch::linear(flags.len(), 128);
    let (input, mut words) = (device.upload(&flags)?, device.zeros(expected.len())?);
    // SAFETY: the length is that of `input`, and `words` has a bit for each flag.
    unsafe { count::load(device)?.pack_flags(launch, &input, input.len(), &mut words)? };
    check("pack_flags", words.download()? == expected)
}

fn check(kernel: &str, is_right: bool) -> Outcome {
    if is_right { Ok(()) } else { Err(format!("`{kernel}` differs from plain Rust").into()) }
}

#[test]
fn results_match_plain_rust() -> Outcome {
    check_all(&Device::open_for(&norm::MODULE)?)
}

#[test]
fn both_vendors_are_embedded() {
    for module in [&norm::MODULE, &count::MODULE] {
        for chip in ["sm_80", "gfx942", "gfx1100"] {
            assert!(module.images().iter().any(|it| it.chip() == chip && !it.bytes().is_empty()));
        }
    }
}
