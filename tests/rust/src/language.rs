//! The language, and `core`.

use core::fmt::Write;

use gpukernel_device::{Split, bf16, f16, kernel, println};

enum Shape {
    Dot,
    Line(u64),
    Box { sides: [u64; 2] },
}

trait Area {
    fn area(&self) -> u64;
}

impl Area for Shape {
    fn area(&self) -> u64 {
        match *self {
            Self::Dot => 0,
            Self::Line(length @ ..10) => length,
            Self::Line(_) => 10,
            Self::Box { sides: [a, b] } => a * b,
        }
    }
}

impl Area for u64 {
    fn area(&self) -> u64 {
        self * self
    }
}

const PRIMES: [u64; 5] = [2, 3, 5, 7, 11];
static NAMES: [&str; 3] = ["zero", "one", "three"];

/// Counts the digits that are written to it.
struct Digits(u64);

impl Write for Digits {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        self.0 += text.bytes().filter(u8::is_ascii_digit).count() as u64;
        Ok(())
    }
}

fn exact(i: u64) -> [u64; 10] {
    let shape =
        [Shape::Dot, Shape::Line(i), Shape::Box { sides: [i, 3] }].into_iter().nth(i as usize % 3);
    let chosen: &dyn Area = if i.is_multiple_of(2) { shape.as_ref().unwrap() } else { &i };
    let wide = (u128::from(i) << 70 | 12345) * 1_000_003 / u128::from(i + 3);
    let steps: [fn(u64) -> u64; 2] = [|it| it + 1, u64::reverse_bits];
    let mut digits = Digits(0);
    write!(digits, "{} {:?}", i * 997, Some(i)).unwrap();
    [
        chosen.area(),
        (wide >> 64) as u64 ^ wide as u64,
        (wide as f64).to_bits() ^ (i as f64 * 1e30) as u128 as u64,
        PRIMES.iter().zip(1..).filter(|&(p, _)| !i.is_multiple_of(*p)).map(|(p, n)| p * n).sum(),
        NAMES[i as usize % 3].len() as u64 + u64::from(NAMES[i as usize % 3] == "one"),
        steps[i as usize % 2](i),
        (f16::from_f32(i as f32 / 3.0) * f16::from_f32(1.7)).to_bits().into(),
        (bf16::from_f32(i as f32 / 3.0) + bf16::ONE).to_bits().into(),
        (i as f32 * -1e9) as i32 as u64
            ^ u64::from((i as u8).saturating_mul(9).rotate_left(i as u32)),
        digits.0,
    ]
}

#[kernel]
pub(crate) fn integers(out: Split<[u64; 10]>) {
    out.each().for_each(|(i, out)| *out = exact(i as u64));
}

fn rounded(i: usize) -> [f64; 8] {
    let (x, y) = (i as f32 / 9.0 + 0.1, i as f64 / 9.0 + 0.1);
    let singles = [
        x.sin() + 2.0,
        x.exp().ln_1p(),
        x.powf(1.5) + x.powi(3),
        x.atan2(2.0) + x.cbrt() + x % 0.7,
    ];
    let doubles = [y.tanh(), y.sqrt().hypot(1.0), y.log10() + 9.0, y.round() + y.exp2().floor()];
    core::array::from_fn(|at| if at < 4 { singles[at].into() } else { doubles[at - 4] })
}

#[kernel]
pub(crate) fn floats(out: Split<[f64; 8]>) {
    out.each().for_each(|(i, out)| *out = rounded(i));
}

#[kernel]
pub(crate) fn pick(x: &[u32], index: usize, out: Split<u32>) {
    let picked = x[index];
    assert!(picked != 7, "{picked} is unlucky at {:?}", [index]);
    out.each().for_each(|(_, out)| *out = picked);
}

#[kernel]
pub(crate) fn report(count: i32, share: f32) {
    println!("{count:>4}|{:.2}|{:x}|{}% {{}}", share, 255_u8, count < 0);
}

#[cfg(not(target_os = "cuda"))]
pub(crate) mod tests {
    use gpukernel::{Device, Error, FaultKind, Launch};

    use crate::{filled, kernels};

    pub(crate) fn kernels_compute_what_the_host_does() {
        let it = kernels::language::load(&Device::open().unwrap()).unwrap();
        let found = filled(it.device(), 40, |out| it.integers(Launch::linear(40, 16), out));
        assert_eq!(found, Vec::from_iter((0..40).map(super::exact)));

        for (i, found) in filled(it.device(), 40, |out| it.floats(Launch::linear(40, 16), out))
            .into_iter()
            .enumerate()
        {
            let expected = super::rounded(i);
            assert!(
                found.iter().zip(expected).all(|(a, b)| (a / b - 1.0).abs() < 1e-5),
                "{found:?} {expected:?}"
            );
        }
    }

    pub(crate) fn a_panic_has_its_message_file_and_line() {
        let device = Device::cpu().unwrap();
        let it = kernels::language::load(&device).unwrap();
        let (x, mut out) = (device.upload(&[1, 7]).unwrap(), device.zeros(1).unwrap());
        let line_of = |text| {
            include_str!("language.rs").lines().position(|it| it.contains(text)).unwrap() as u32 + 1
        };
        for (index, message, code) in [
            (1, "7 is unlucky at [1]", "assert!(picked"),
            (2, "the len is 2 but the index is 2", "= x[index]"),
        ] {
            let Err(Error::Fault(fault)) = it.pick(Launch::linear(1, 1), &x, index, &mut out)
            else {
                panic!("no fault")
            };
            assert_eq!(
                (fault.kind, &*fault.file, fault.line),
                (FaultKind::Panic, "src/language.rs", Some(line_of(code)))
            );
            assert!(fault.message.contains(message), "{fault:?}");
        }
        it.pick(Launch::linear(1, 1), &x, 0, &mut out).unwrap();
        assert_eq!(out.download().unwrap(), [1]);
    }

    pub(crate) fn a_kernel_prints() {
        let it = kernels::language::load(&Device::cpu().unwrap()).unwrap();
        let (outcome, text) =
            gpukernel::__private::capture_printf(|| it.report(Launch::linear(1, 1), -3, 0.126));
        outcome.unwrap();
        assert_eq!(text, "  -3|0.13|ff|true% {}\n");
    }
}
