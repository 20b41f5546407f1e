//! The user's own types, on both sides.

use core::ops::Mul;

use gpukernel_device::{Element, Split, f16, kernel};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub(crate) struct Particle {
    pub tag: u8,
    pub position: [f64; 2],
    pub spin: Spin,
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub(crate) struct Spin(pub f16, pub i128);

#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Push {
    Not,
    By(f64),
}

#[kernel]
pub(crate) fn spawn(
    flag: bool,
    like: Particle,
    push: Push,
    r#in: [u8; 3],
    launch: u8,
    out: Split<Particle>,
) {
    let by = if let Push::By(by) = push { by } else { 0.0 };
    for (i, out) in out.each() {
        let tag = r#in[i] + u8::from(flag) + launch;
        *out = Particle { tag, position: like.position.map(|it| it + by), ..like };
    }
}

/// Multiplies each element by one of `by`, in turn.
///
/// ```
/// compile_error!("this example is not the method's");
/// ```
#[kernel(block = 16 * N, instances((f32, 1), (i64, 2), (Pair<u16>, 1)))]
pub(crate) fn scale<T: Copy + Mul<Output = T>, const N: usize>(by: [T; N], x: Split<T>) {
    x.each().for_each(|(i, x)| *x = *x * by[i % N]);
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub(crate) struct Pair<T>(pub T, pub T);

impl<T: Mul<Output = T>> Mul for Pair<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0, self.1 * other.1)
    }
}

pub(crate) mod inner {
    use super::*;

    #[kernel(instances(u8, f64))]
    pub(crate) fn spawn<T: Copy + Default>(first: T, out: Split<Pair<T>>) {
        out.each().for_each(|(_, out)| *out = Pair(first, T::default()));
    }
}

#[cfg(not(target_os = "cuda"))]
pub(crate) mod tests {
    use gpukernel::{Device, Launch, Result};

    use super::*;
    use crate::{filled, kernels};

    pub(crate) fn values_and_elements_are_the_very_same_types() {
        let it = kernels::types::load(&Device::open().unwrap()).unwrap();
        let like = Particle { tag: 0, position: [1.0, 2.0], spin: Spin(f16::PI, -1 << 100) };
        for (push, position) in [(Push::Not, [1.0, 2.0]), (Push::By(0.5), [1.5, 2.5])] {
            let found = filled(it.device(), 2, |out| {
                it.spawn(Launch::linear(2, 2), true, like, push, [3, 4, 5], 97, out)
            });
            assert_eq!(found, [101, 102].map(|tag| Particle { tag, position, ..like }));
        }
        let pairs = filled(it.device(), 1, |out| it.inner_spawn(Launch::linear(1, 1), 2.5, out));
        assert_eq!(pairs, [Pair(2.5, 0.0)]);
    }

    pub(crate) fn one_method_launches_each_instance() -> Result<()> {
        let device = Device::open()?;
        let it = kernels::types::load(&device)?;
        let (mut floats, mut integers) = (device.upload(&[1.5_f32])?, device.upload(&[1_i64; 3])?);
        let mut pairs = device.upload(&[Pair(2_u16, 3)])?;
        it.scale(Launch::linear(1, 16), [2.0], &mut floats)?;
        it.scale(Launch::linear(3, 32), [2, -3], &mut integers)?;
        it.scale(Launch::linear(1, 16), [Pair(5, 7)], &mut pairs)?;
        assert_eq!((floats.download()?, integers.download()?), (vec![3.0], vec![2, -3, 2]));
        assert_eq!(pairs.download()?, [Pair(10, 21)]);

        let refusal =
            it.scale(Launch::linear(3, 16), [2, -3], &mut integers).unwrap_err().to_string();
        assert!(refusal.contains("scale<i64, 2>") && refusal.contains("[32, 1, 1]"), "{refusal}");
        Ok(())
    }
}
