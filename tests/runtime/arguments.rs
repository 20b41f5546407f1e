//! Each kind of argument reaches the kernel, and one that the code does not expect does not.

use gpukernel::{Argument, Buffer, Device, DeviceKind, Error, Launch, RawSlice, Result, bf16, f16};

use crate::driver::{on_each_gpu, params, with_driver};
use crate::kernels::{bare_index64, compact_index32, hopper, values};
use crate::{cpu, refused};

const HALF: f16 = f16::from_f32_const(1.5);
const BRAIN: bf16 = bf16::from_f32_const(-0.25);

fn one() -> Launch<'static> {
    Launch::linear(1, 1)
}

fn scalars(device: &Device) -> Result<Buffer<[f64; 16]>> {
    let (values, mut out) = (values::load(device)?, device.zeros(1)?);
    // SAFETY: one thread writes the one element.
    unsafe {
        values.scalars(one(), true, -2, -3 << 40, -4, HALF, BRAIN, -7, 8.5, 9.5, 10, &mut out)?
    };
    Ok(out)
}

#[test]
fn scalars_arrive() {
    let [found] = scalars(&cpu()).unwrap().download().unwrap().try_into().unwrap();
    let long = (-3_i64 << 40) as f64;
    assert_eq!(found[..10], [1.0, -2.0, long, -4.0, 1.5, -0.25, -7.0, 8.5, 9.5, 10.0]);

    on_each_gpu(|driver, device| {
        let out = scalars(device).unwrap().address();
        let found = driver.launch().params;
        let long = -3_i64 << 40;
        assert_eq!(
            found,
            params![
                1_u8,
                (-2_i8),
                long,
                (-4_i16),
                HALF,
                BRAIN,
                (-7_i32),
                8.5_f64,
                9.5_f32,
                10_u64,
                out
            ]
        );
    });
}

#[test]
fn floats_of_8_bits_are_bytes() {
    let doubled = |device: &Device| -> Result<Buffer<u8>> {
        let mut x = device.upload(&[0x38_u8, 0xBC])?;
        // SAFETY: each thread has its own element.
        unsafe { values::load(device)?.scale_bytes(Launch::linear(2, 2), 0x40, &mut x)? };
        Ok(x)
    };
    assert_eq!(doubled(&cpu()).unwrap().download().unwrap(), [0x40, 0xC4], "1 and -1.5, times 2");
    on_each_gpu(|driver, device| {
        let x = doubled(device).unwrap().address();
        assert_eq!(driver.launch().params, params![0x40_u8, x, 2_u64]);
    });
}

fn vectors(device: &Device) -> Result<Buffer<[f32; 4]>> {
    let (values, mut out) = (values::load(device)?, device.zeros(2)?);
    // SAFETY: one thread writes the first element.
    unsafe {
        values.vectors(one(), 9, [1.0, 2.0, 3.0, 4.0], [HALF, f16::ONE], [5.0, 6.0], &mut out)?
    };
    Ok(out)
}

#[test]
fn vectors_arrive() {
    assert_eq!(vectors(&cpu()).unwrap().download().unwrap(), [[1.5, 2.0, 15.0, 24.0], [0.0; 4]]);

    with_driver(|driver| {
        // The cubin, the PTX and the hsaco.
        driver.machine().nvidia = vec![80, 90];
        for (kind, index) in [(DeviceKind::Cuda, 0), (DeviceKind::Cuda, 1), (DeviceKind::Hip, 0)] {
            let out = vectors(&Device::open_at(kind, index).unwrap()).unwrap().address();
            assert_eq!(
                driver.launch().params,
                params![
                    9_u8,
                    [1_f32, 2_f32, 3_f32, 4_f32],
                    [HALF, f16::ONE],
                    [5_f32, 6_f32],
                    out,
                    2_u64
                ]
            );
        }
    });
}

/// The first element is an addend, and the second gets the sum.
fn aggregates(device: &Device) -> Result<Buffer<f64>> {
    let numbers = device.upload(&[0.5, 0.0])?;
    let mixed = values::AggregatesMixed { field0: 1, field1: 20, field2: 300.0 };
    let span = values::AggregatesSpan { field0: 4000, field1: numbers.slice(1..).address() };
    // SAFETY: one thread reads the first element and writes the second, which outlives it.
    unsafe { values::load(device)?.aggregates(one(), 9, mixed, span, numbers.slice(..1))? };
    Ok(numbers)
}

#[test]
fn structs_and_pointers_arrive() {
    assert_eq!(aggregates(&cpu()).unwrap().download().unwrap(), [0.5, 4321.5]);

    on_each_gpu(|driver, device| {
        let first = aggregates(device).unwrap().address();
        // Padding is zero, so a small field reads as a wide one.
        let expected = params![9_u8, [1_u32, 20_u32, 300_f64], [4000_u64, first + 8], first];
        assert_eq!(driver.launch().params, expected);
    });
}

#[test]
fn a_tensor_map_is_passed_whole() {
    with_driver(|driver| {
        let hopper = hopper::load(&Device::open().unwrap()).unwrap();
        let map: [i64; 16] = std::array::from_fn(|at| 0x0101_0101_0101_0101 * at as i64);
        // SAFETY: the stand-in runs nothing.
        unsafe { hopper.prefetch(one(), 7, map) }.unwrap();
        let map = map.map(i64::to_le_bytes).concat();
        assert_eq!(driver.launch().params, [vec![7, 0, 0, 0], map]);
    });
}

#[test]
fn memory_must_be_what_the_kernel_assumes() {
    on_each_gpu(|driver, device| {
        let (values, fixed) = (values::load(device).unwrap(), bare_index64::load(device).unwrap());
        let narrow = compact_index32::load(device).unwrap();
        let (x, mut out) = (device.zeros(12).unwrap(), device.zeros(4).unwrap());
        let (mixed, span) = Default::default();
        let (null, elsewhere) = (RawSlice::<f64>::null(), cpu().zeros(4).unwrap());
        let huge = RawSlice::from_address(x.address(), 1 << 32);
        let unaligned = RawSlice::from_address(x.address() + 4, 1);
        let (window, four) = (x.strided(2, [2, 2], [5, 3]), Launch::linear(4, 4));
        // SAFETY: none of these is launched, and the stand-in runs nothing.
        let outcomes = unsafe {
            [
                (
                    fixed.gather(one(), 0, x.slice(..5), 0, &x, &mut out),
                    "`rows` has 5 elements, and the shape [2, 3] needs 6",
                ),
                (
                    fixed.gather(one(), 0, &x, 0, x.slice(2..), &mut out),
                    "`window` has 10 elements, and the shape [2, 2] needs 11",
                ),
                (
                    fixed.gather(one(), 0, x.shaped([3, 2]), 0, &x, &mut out),
                    "`rows` has the shape [3, 2], where the kernel takes [2, 3]",
                ),
                (
                    narrow.gather(one(), 0, x.shaped([4, 4]), 0, window, &mut out),
                    "`rows` has 12 elements, and the shape [4, 4] needs 16",
                ),
                (
                    narrow.gather(one(), 0, x.shaped([2, 3]), 0, x.shaped([2, 2]), &mut out),
                    "`window` has the strides [2, 1], where the kernel takes [?, 3]",
                ),
                (
                    narrow.gather(one(), 0, huge.shaped([1 << 16; 2]), 0, window, &mut out),
                    "`rows` needs the index 4294967296, which overflows 32 bits",
                ),
                (values.aggregates(one(), 0, mixed, span, null), "`addend` is null"),
                (
                    values.aggregates(one(), 0, mixed, span, x.slice(..1)),
                    "`addend` has 4 bytes, and the kernel declares 8",
                ),
                (
                    values.vectors(one(), 0, [0.0; 4], [HALF; 2], [0.0; 2], unaligned),
                    "the kernel assumes a multiple of 16",
                ),
                (values.copy(one(), &elsewhere, &mut out), "`from` is on another device"),
                (
                    values.copy(one(), x.slice(5..13), &mut out),
                    "`from` is the range 5..13 of 12 elements",
                ),
                (
                    values.copy_apart(four, x.raw().slice(..4), x.raw().slice(3..)),
                    "`to` overlaps `from`",
                ),
            ]
        };
        for (outcome, expected) in outcomes {
            assert!(matches!(outcome, Err(Error::Argument { .. })), "{expected}: {outcome:?}");
            refused(outcome, expected);
        }
        assert_eq!(driver.launches(), []);
    });
}

#[test]
fn parts_of_one_buffer_can_go_to_one_launch() -> Result<()> {
    let (values, mut x) = (values::load(&cpu())?, cpu().upload(&[1, 2, 3, 4, 0, 0, 0, 0])?);
    let (low, high) = x.slice_mut(..).split_at(4);
    // SAFETY: each thread has its own element, and the kernel allows its arguments to alias.
    unsafe {
        values.copy_apart(Launch::linear(4, 4), low, high)?;
        values.copy(one(), x.raw().slice(3..), x.raw())?;
    }
    assert_eq!(x.download()?, [4, 2, 3, 4, 1, 2, 3, 4]);
    Ok(())
}

#[test]
fn unsigned_buffers_keep_their_bits() -> Result<()> {
    let (x, mut y) = (cpu().upload(&[u32::MAX])?, cpu().zeros::<u32>(1)?);
    let (from, to) = (x.slice(..).cast_signed(), y.slice_mut(..).cast_signed());
    // SAFETY: one thread copies one element.
    unsafe { values::load(&cpu())?.copy(one(), from, to)? };
    assert_eq!(y.download()?, [u32::MAX]);
    Ok(())
}

#[test]
fn a_launch_by_name_checks_the_types() -> Result<()> {
    let values = values::MODULE.load(&cpu())?;
    let (x, floats) = (cpu().upload(&[7])?, cpu().upload(&[7.0_f32])?);
    let mut y = cpu().zeros::<u32>(1)?;
    // SAFETY: one thread copies one element.
    let launch = |name, arguments: &[Argument]| unsafe { values.launch(name, one(), arguments) };
    launch("copy", &[Argument::memory(&x), Argument::memory(&mut y)])?;
    assert_eq!(y.download()?, [7]);

    refused(launch("copy", &[Argument::memory(&x)]), "it takes 2 arguments, not 1");
    refused(launch("copy", &[Argument::memory(&x), Argument::memory(&y)]), "`to` is read-only");
    refused(launch("copy", &[Argument::value(&1), Argument::memory(&mut y)]), "`from` is a value");
    refused(
        launch("copy", &[Argument::memory(&floats), Argument::memory(&mut y)]),
        "`from` has the type `f32`, where the kernel takes `i32`",
    );
    refused(launch("paste", &[]), "no embedded image of module `values` has a kernel `paste`");
    Ok(())
}

#[test]
fn copies_keep_to_their_range() {
    let check = |device: &Device| {
        let mut x = device.upload(&[1_u16, 2, 3, 4, 5]).unwrap();
        x.slice_mut(1..3).copy_from(&[8, 9]).unwrap();
        x.slice_mut(4..).fill_zeros().unwrap();
        assert_eq!(x.download().unwrap(), [1, 8, 9, 4, 0]);
        assert_eq!(x.slice(2..=3).download().unwrap(), [9, 4]);
        assert_eq!(device.zeros::<u64>(3).unwrap().download().unwrap(), [0; 3]);
        assert_eq!(device.upload::<f32>(&[]).unwrap().download().unwrap().len(), 0);
        refused(x.copy_from(&[1]), "has 5 elements, and the host's has 1");
        refused(x.slice(3..9).download(), "is the range 3..9 of 5 elements");
        refused(device.zeros::<u64>(usize::MAX), "fit no address space");
        assert!(device.zeros::<u8>(1 << 60).is_err());
    };
    check(&cpu());
    on_each_gpu(|_, device| check(device));
}

#[test]
fn a_name_that_is_taken_gets_a_suffix() -> Result<()> {
    let mut x = cpu().zeros(1)?;
    // SAFETY: one thread writes the one element.
    unsafe { crate::kernels::gpukernel_::load(&cpu())?.self_(one(), 7, &mut x)? };
    assert_eq!(x.download()?, [7]);
    Ok(())
}
