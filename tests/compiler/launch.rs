//! Launches a kernel on the cpu with arguments that are plain numbers, whatever its types.

use std::collections::BTreeMap;

use gpukernel::{Argument, Launch, LoadedModule, bf16, f16};
use gpukernel_model::manifest::Image;
use gpukernel_model::{Element, Layout, Param, ParamType, Role, Scalar};

/// The length of a dynamic dimension: of the only one, and of one of several.
const LENGTHS: [u64; 2] = [256, 4];

pub(crate) struct Launched {
    pub(crate) printed: gpukernel::Result<String>,
    /// What each named buffer holds afterwards.
    pub(crate) buffers: BTreeMap<String, Vec<f64>>,
}

/// Memory that is aligned for any vector.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u8; 64]);

struct Memory {
    scalar: Scalar,
    length: usize,
    lines: Vec<Line>,
}

/// Launches the kernel `name`. A buffer that is not in `given` counts up from 0, and such a scalar is 1.
pub(crate) fn launch(
    modules: &[(LoadedModule, Image)],
    name: &str,
    launch: Launch<'_>,
    given: &BTreeMap<&str, Vec<f64>>,
) -> Launched {
    let (module, kernel) = modules
        .iter()
        .find_map(|(module, image)| {
            Some((module, image.kernels.iter().find(|kernel| kernel.name == name)?))
        })
        .unwrap_or_else(|| panic!("no kernel `{name}`"));
    let passed = kernel
        .params
        .iter()
        .map(|param| pass(param, param.name.as_deref().and_then(|name| given.get(name))));
    let passed: Vec<_> = passed.collect();
    let arguments: Vec<_> = passed.iter().map(|(bytes, _)| Argument::bytes(bytes)).collect();
    let printed = support::cpu::launch(module, name, launch, &arguments);

    let buffers = kernel.params.iter().zip(&passed).filter_map(|(param, (_, memory))| {
        let Memory { scalar, length, lines } = memory.as_ref()?;
        let bytes: Vec<_> = lines.iter().flat_map(|line| line.0).collect();
        let numbers =
            bytes.chunks(scalar.size() as usize).take(*length).map(|bytes| decode(*scalar, bytes));
        Some((param.name.clone()?, numbers.collect()))
    });
    Launched { printed, buffers: buffers.collect() }
}

/// The bytes of a parameter's slots, and the memory that they point to.
fn pass(param: &Param, given: Option<&Vec<f64>>) -> (Vec<u8>, Option<Memory>) {
    let (element, shape) = match &param.ty {
        ParamType::Value(element) => {
            let numbers = given.cloned().unwrap_or(vec![1.0]);
            return (
                numbers.into_iter().flat_map(|number| encode(scalar_of(element), number)).collect(),
                None,
            );
        }
        ParamType::Memref(memref) => {
            assert_eq!(memref.layout, Layout::Contiguous);
            (&memref.element, &*memref.shape)
        }
        _ => (&Element::Scalar(Scalar::F32), &[None][..]),
    };
    let open = if shape.len() > 1 {
        LENGTHS[1]
    } else {
        given.map_or(LENGTHS[0], |numbers| numbers.len() as u64)
    };
    let shape: Vec<_> = shape.iter().map(|size| size.unwrap_or(open)).collect();
    let scalar = scalar_of(element);
    let length =
        (shape.iter().product::<u64>() * element.size() / u64::from(scalar.size())) as usize;

    let numbers =
        (0..length).map(|at| given.map_or(at as f64, |numbers| numbers[at % numbers.len()]));
    let bytes: Vec<_> = numbers.flat_map(|number| encode(scalar, number)).collect();
    let mut lines = vec![Line([0; 64]); bytes.len().div_ceil(64)];
    lines
        .iter_mut()
        .zip(bytes.chunks(64))
        .for_each(|(line, bytes)| line.0[..bytes.len()].copy_from_slice(bytes));

    let address = lines.as_mut_ptr().expose_provenance() as u64;
    let slots = param.slots.iter().flat_map(|slot| {
        let number = match slot.role {
            Role::Pointer | Role::Value => address,
            Role::Offset => 0,
            Role::Size(at) => shape[at as usize],
            Role::Stride(at) => shape[at as usize + 1..].iter().product(),
        };
        number.to_le_bytes().into_iter().take(slot.size as usize)
    });
    (slots.collect(), Some(Memory { scalar, length, lines }))
}

fn scalar_of(element: &Element) -> Scalar {
    match element {
        Element::Scalar(scalar) | Element::Vector { scalar, .. } => *scalar,
        Element::Array { element, .. } => scalar_of(element),
        other => panic!("cannot make a {other:?} of numbers"),
    }
}

fn encode(scalar: Scalar, number: f64) -> Vec<u8> {
    let bits = match scalar {
        Scalar::F16 => f16::from_f64(number).to_bits().into(),
        Scalar::Bf16 => bf16::from_f64(number).to_bits().into(),
        Scalar::F32 => (number as f32).to_bits().into(),
        Scalar::F64 => number.to_bits(),
        _ => number as i64 as u64,
    };
    bits.to_le_bytes()[..scalar.size() as usize].to_vec()
}

fn decode(scalar: Scalar, bytes: &[u8]) -> f64 {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let unused = 64 - 8 * scalar.size();
    match scalar {
        Scalar::F16 => f16::from_bits(bits as u16).to_f64(),
        Scalar::Bf16 => bf16::from_bits(bits as u16).to_f64(),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        Scalar::F64 => f64::from_bits(bits),
        _ => ((bits << unused) as i64 >> unused) as f64,
    }
}
