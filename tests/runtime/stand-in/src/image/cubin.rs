//! Reads the parameters that ptxas lists in a cubin's `.nv.info` sections.

use object::read::elf::ElfFile64;
use object::{LittleEndian as Le, Object, ObjectSection};

use super::{Image, Kernel};

/// The format of an attribute whose value follows it.
const WITH_DATA: u8 = 4;

/// `EIATTR_KPARAM_INFO`.
const PARAM: u8 = 0x17;

pub(super) fn read(bytes: &[u8]) -> Image {
    let file = ElfFile64::<Le>::parse(bytes).unwrap();
    let header = file.elf_header();
    let flags = header.e_flags.get(Le).to_le_bytes();
    let chip = if header.e_ident.abi_version < 8 { flags[0] } else { flags[1] };
    let kernels = file.sections().filter_map(|section| {
        let symbol = section.name().ok()?.strip_prefix(".nv.info.")?;
        Some(Kernel::new(symbol, params(section.data().unwrap())))
    });
    let (target, kernels) = (format!("sm_{chip}"), kernels.collect());
    Image {
        format: "cubin",
        target,
        ptx_version: None,
        kernels,
        variables: super::variables(file.symbols()),
    }
}

fn params(mut attributes: &[u8]) -> Vec<std::ops::Range<usize>> {
    let number = |bytes: &[u8]| usize::from(u16::from_le_bytes([bytes[0], bytes[1]]));
    let mut params = Vec::new();
    while let [format, attribute, rest @ ..] = attributes {
        let (data, rest) = rest[2..].split_at(if *format == WITH_DATA { number(rest) } else { 0 });
        if *attribute == PARAM {
            let (offset, size) = (number(&data[6..]), number(&data[10..]) >> 2);
            params.push(offset..offset + size);
        }
        attributes = rest;
    }
    params.sort_by_key(|param| param.start);
    params
}
