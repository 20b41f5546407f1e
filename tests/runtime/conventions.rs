//! Each calling convention and index width: the CPU computes the right thing, and a GPU gets the
//! right bytes in each parameter that its image declares.

use gpukernel::{Buffer, Device, Launch, Result};

use crate::driver::on_each_gpu;
use crate::{cpu, kernels, refused};

/// What a parameter of the machine code should hold.
#[derive(Clone, Copy)]
enum Part {
    Flag,
    Rows,
    Window,
    Out,
    Index(i64),
}
use Part::*;

const BARE: &[Part] = &[Flag, Rows, Index(77), Window, Out];

#[rustfmt::skip]
const COMPACT: &[Part] = &[
    Flag,
    Rows, Index(2), Index(3),
    Index(77),
    Window, Index(2), Index(2), Index(5),
    Out,
];

#[rustfmt::skip]
const DESCRIPTOR: &[Part] = &[
    Flag,
    Rows, Rows, Index(0), Index(2), Index(3), Index(3), Index(1),
    Index(77),
    Window, Window, Index(2), Index(2), Index(2), Index(5), Index(3),
    Out, Out, Index(0), Index(4), Index(1),
];

/// Launches one module's `gather` with `n`, and gives the buffers of its input and its output.
type Gather = fn(&Device, usize) -> Result<[Buffer<i32>; 2]>;

fn check(gather: Gather, parts: &[Part], index_bytes: usize) {
    on_each_gpu(|driver, device| {
        let [numbers, out] = gather(device, 77).unwrap();
        let bytes = |part: &Part| match *part {
            Flag => vec![-5_i8 as u8],
            Rows => numbers.address().to_le_bytes().to_vec(),
            Window => (numbers.address() + 4 * 10).to_le_bytes().to_vec(),
            Out => out.address().to_le_bytes().to_vec(),
            Index(number) => number.to_le_bytes()[..index_bytes].to_vec(),
        };
        assert_eq!(driver.launch().params, parts.iter().map(bytes).collect::<Vec<_>>());
    });

    let [_, out] = gather(&cpu(), 77).unwrap();
    assert_eq!(out.download().unwrap(), [-5, 77, 105, 120]);
    let large = gather(&cpu(), 1 << 31);
    match index_bytes {
        4 => refused(large, "argument `n` is 2147483648, which overflows the kernel's 32-bit"),
        _ => drop(large.unwrap()),
    }
}

macro_rules! conventions {
    ($($module:ident: $parts:expr, $index_bytes:expr;)*) => {$(
        #[test]
        fn $module() {
            let gather: Gather = |device, n| {
                let numbers = device.upload(&Vec::from_iter(100..130))?;
                let mut out = device.zeros(4)?;
                let rows = numbers.shaped([2, 3]);
                let window = numbers.slice(10..).strided(2, [2, 2], [5, 3]);
                let (kernels, launch) = (kernels::$module::load(device)?, Launch::linear(1, 1));
                // SAFETY: one thread reads inside both shapes.
                unsafe { kernels.gather(launch, -5, rows, n, window, &mut out)? };
                Ok([numbers, out])
            };
            check(gather, $parts, $index_bytes);
        }
    )*};
}

conventions! {
    bare_index64: BARE, 8;
    bare_index32: BARE, 4;
    compact_index64: COMPACT, 8;
    compact_index32: COMPACT, 4;
    descriptor_index64: DESCRIPTOR, 8;
    descriptor_index32: DESCRIPTOR, 4;
}

#[test]
fn a_stride_may_be_negative() {
    let device = cpu();
    let numbers = device.upload(&Vec::from_iter(100..130)).unwrap();
    let mut out = device.zeros(4).unwrap();
    let (rows, upwards) = (numbers.shaped([2, 3]), numbers.strided(20, [3, 2], [-10, 3]));
    let kernels = kernels::compact_index32::load(&device).unwrap();
    // SAFETY: one thread reads inside both shapes.
    unsafe { kernels.gather(Launch::linear(1, 1), 0, rows, 0, upwards, &mut out) }.unwrap();
    assert_eq!(out.download().unwrap()[3], 113);
}
