//! Choosing the device to open.

use crate::driver::{self, Presence};
use crate::{Device, DeviceKind, Error, Module, Result};

const VARIABLE: &str = "GPUKERNEL_DEVICE";

impl Device {
    /// Opens the device that `GPUKERNEL_DEVICE` names, or else the first of CUDA's, HIP's and the
    /// CPU. A driver that is installed but broken is an error, not a reason to try the next.
    pub fn open() -> Result<Self> {
        match named_in_environment()? {
            Some((kind, index)) => Self::open_at(kind, index.unwrap_or(0)),
            None => first_of(&DeviceKind::ALL, |_| Ok(())),
        }
    }

    /// Like [`open`](Self::open), but never takes the CPU.
    pub fn open_gpu() -> Result<Self> {
        match named_in_environment()? {
            Some((DeviceKind::Cpu, _)) => {
                Err(Error::NoDevice { tried: vec![format!("{VARIABLE} names the CPU, not a GPU")] })
            }
            Some((kind, index)) => Self::open_at(kind, index.unwrap_or(0)),
            None => first_of(&[DeviceKind::Cuda, DeviceKind::Hip], |_| Ok(())),
        }
    }

    /// Like [`open`](Self::open), but passes over the devices that cannot run `module`.
    pub fn open_for(module: &Module) -> Result<Self> {
        let runs = |device: &Self| module.select(&device.description().chip, device).map(drop);
        match named_in_environment()? {
            Some((kind, Some(index))) => {
                Self::open_at(kind, index).and_then(|device| runs(&device).map(|()| device))
            }
            Some((kind, None)) => first_of(&[kind], runs),
            None => first_of(&DeviceKind::ALL, runs),
        }
    }

    /// Opens one device, whatever the environment says.
    pub fn open_at(kind: DeviceKind, index: usize) -> Result<Self> {
        let reason = match driver::probe(kind)? {
            Presence::Present { count, open } if index < count => {
                return open(index).map(Self::new);
            }
            Presence::Present { count, .. } => {
                format!("there is no device {index}; the last is {}", count - 1)
            }
            Presence::Absent(reason) => reason,
        };
        Err(Error::NoDevice { tried: vec![format!("{kind}: {reason}")] })
    }

    /// Opens the host's processor, whatever the environment says.
    pub fn cpu() -> Result<Self> {
        Self::open_at(DeviceKind::Cpu, 0)
    }

    /// The number of devices of this kind; 0 if its driver is not installed.
    pub fn count(kind: DeviceKind) -> Result<usize> {
        Ok(match driver::probe(kind)? {
            Presence::Present { count, .. } => count,
            Presence::Absent(_) => 0,
        })
    }
}

fn first_of(kinds: &[DeviceKind], accept: impl Fn(&Device) -> Result<()>) -> Result<Device> {
    let mut tried = Vec::new();
    for &kind in kinds {
        match driver::probe(kind)? {
            Presence::Absent(reason) => tried.push(format!("{kind}: {reason}")),
            Presence::Present { count, open } => {
                for index in 0..count {
                    let device = Device::new(open(index)?);
                    match accept(&device) {
                        Ok(()) => return Ok(device),
                        Err(error) => tried.push(error.to_string().replace('\n', "\n  ")),
                    }
                }
            }
        }
    }
    Err(Error::NoDevice { tried })
}

fn named_in_environment() -> Result<Option<(DeviceKind, Option<usize>)>> {
    let value = std::env::var_os(VARIABLE).unwrap_or_default();
    let value = value.to_string_lossy();
    if value.trim().is_empty() {
        return Ok(None);
    }
    parse(value.trim()).map(Some).ok_or_else(|| Error::BadName {
        name: format!("{VARIABLE}={value}"),
        expected: "a device: write `cuda`, `hip` or `cpu`, with an optional `:INDEX`",
    })
}

fn parse(name: &str) -> Option<(DeviceKind, Option<usize>)> {
    let (name, index) = match name.split_once(':') {
        Some((name, index)) => (name, Some(index.parse().ok()?)),
        None => (name, None),
    };
    let named = |kind: &DeviceKind| kind.to_string().eq_ignore_ascii_case(name);
    Some((DeviceKind::ALL.into_iter().find(named)?, index))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_a_kind_with_an_optional_index() {
        assert_eq!(parse("hip"), Some((DeviceKind::Hip, None)));
        assert_eq!(parse("CUDA:2"), Some((DeviceKind::Cuda, Some(2))));
        for bad in ["gpu", "cuda:", "cuda:-1", "cuda:0:1", ":0"] {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }
}
