//! Launches a kernel with arguments that are plain numbers, whatever its types.

use std::collections::BTreeMap;

use gpukernel::{Argument, Buffer, Device, Launch, LoadedModule, bf16, f16};
use gpukernel_model::{Element, Layout, Param, ParamType, Role, Scalar};

/// The length of a dynamic dimension: of the only one, and of one of several.
const LENGTHS: [u64; 2] = [256, 4];

pub(crate) struct Launched {
    pub(crate) printed: gpukernel::Result<String>,
    /// What each named buffer holds afterwards.
    pub(crate) buffers: BTreeMap<String, Vec<f64>>,
    /// The names of those that hold something else than before.
    pub(crate) changed: Vec<String>,
}

struct Memory {
    scalar: Scalar,
    before: Vec<u8>,
    buffer: Buffer<u8>,
}

/// A list of numbers, in which `3*7` is three sevens.
pub(crate) fn numbers(list: &str) -> Vec<f64> {
    let runs = list.split([' ', ',']).map(|word| word.split_once('*').unwrap_or(("1", word)));
    runs.flat_map(|(count, number)| vec![number.parse().unwrap(); count.parse().unwrap()]).collect()
}

/// Launches the kernel `name`. A buffer that is not in `given` counts up from 0, and such a scalar is 1.
pub(crate) fn launch(
    modules: &[LoadedModule],
    name: &str,
    launch: Launch<'_>,
    given: &BTreeMap<&str, &str>,
) -> Launched {
    let (module, kernel) = modules
        .iter()
        .find_map(|module| {
            let kernels = gpukernel::__private::kernels(module.image()).unwrap();
            Some((module, kernels.iter().find(|kernel| kernel.name == name)?))
        })
        .unwrap_or_else(|| panic!("no kernel `{name}`"));
    let passed = kernel.params.iter().map(|param| {
        pass(
            module.device(),
            param,
            param.name.as_deref().and_then(|name| given.get(name).copied()),
        )
    });
    let passed: Vec<_> = passed.collect();
    let arguments: Vec<_> = passed.iter().map(|(bytes, _)| Argument::bytes(bytes)).collect();
    let printed = crate::launch_and_listen(module, name, launch, &arguments);

    let mut launched = Launched { printed, buffers: BTreeMap::new(), changed: Vec::new() };
    for (param, (_, memory)) in kernel.params.iter().zip(&passed) {
        let (Some(name), Some(Memory { scalar, before, buffer })) = (&param.name, memory) else {
            continue;
        };
        let after = buffer.download().unwrap();
        let numbers = after.chunks(scalar.size() as usize).map(|bytes| decode(*scalar, bytes));
        launched.buffers.insert(name.clone(), numbers.collect());
        launched.changed.extend((after != *before).then(|| name.clone()));
    }
    launched
}

/// The bytes of a parameter's slots, and the memory that they point to.
fn pass(device: &Device, param: &Param, word: Option<&str>) -> (Vec<u8>, Option<Memory>) {
    let is_valid = !matches!(word, Some("null" | "freed"));
    let given = word.filter(|_| is_valid).map(numbers);
    let given = given.as_ref();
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
        ParamType::Pointer { element: Some(element), .. } => (element, &[None][..]),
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
    let before: Vec<_> = numbers.flat_map(|number| encode(scalar, number)).collect();
    let buffer = device.upload(&before).unwrap();
    let address = if word == Some("null") { 0 } else { buffer.address() };
    let slots = param.slots.iter().flat_map(|slot| {
        let number = match slot.role {
            Role::Pointer | Role::Value => address,
            Role::Offset => 0,
            Role::Size(at) => shape[at as usize],
            Role::Stride(at) => shape[at as usize + 1..].iter().product(),
        };
        number.to_le_bytes().into_iter().take(slot.size as usize)
    });
    (slots.collect(), is_valid.then_some(Memory { scalar, before, buffer }))
}

fn scalar_of(element: &Element) -> Scalar {
    match element {
        Element::Scalar(scalar) | Element::Vector { scalar, .. } => *scalar,
        Element::Array { element, .. } => scalar_of(element),
        Element::Address => Scalar::I64,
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
