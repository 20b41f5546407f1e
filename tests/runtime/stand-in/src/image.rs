//! What an image itself says of its target and its kernels.

mod cubin;
mod hsaco;
mod ptx;

use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::slice;

use object::elf::{self, FileHeader64};
use object::{LittleEndian as Le, ObjectSymbol, SymbolKind};

pub(crate) struct Image {
    pub(crate) format: &'static str,
    /// `sm_90a`, `gfx942:xnack+`.
    pub(crate) target: String,
    /// Times ten, for PTX.
    pub(crate) ptx_version: Option<u32>,
    pub(crate) kernels: Vec<Kernel>,
    /// The size of each variable that a driver finds by its name.
    pub(crate) variables: BTreeMap<String, usize>,
}

#[derive(Clone)]
pub(crate) struct Kernel {
    pub(crate) symbol: String,
    /// Each parameter's place among the arguments.
    pub(crate) params: Vec<Range<usize>>,
    pub(crate) max_threads: u32,
    pub(crate) block: Option<[u32; 3]>,
    pub(crate) cluster: Option<[u32; 3]>,
}

impl Kernel {
    fn new(symbol: &str, params: Vec<Range<usize>>) -> Self {
        Self { symbol: symbol.into(), params, max_threads: 1024, block: None, cluster: None }
    }
}

fn variables<'a>(symbols: impl Iterator<Item = impl ObjectSymbol<'a>>) -> BTreeMap<String, usize> {
    let data =
        symbols.filter(|it| it.is_global() && it.kind() != SymbolKind::Text && it.size() > 0);
    data.map(|it| (it.name().unwrap().to_owned(), it.size() as usize)).collect()
}

const FATBIN_MAGIC: [u8; 4] = 0xBA55_ED50_u32.to_le_bytes();

/// Reads an image. Drivers are told only where it starts.
///
/// # Safety
///
/// `start` points at a whole image.
pub(crate) unsafe fn read(start: *const c_void) -> Image {
    assert!(start.addr().is_multiple_of(16), "the image is not aligned");
    // SAFETY: every format is longer than the part of it that says how long it is.
    let bytes = |len: u64| unsafe { slice::from_raw_parts(start.cast::<u8>(), len as usize) };
    if bytes(4) == FATBIN_MAGIC {
        let size = u64::from_le_bytes(bytes(16)[8..].try_into().unwrap());
        let all = bytes(16 + size);
        let cubin = all.windows(4).position(|four| four == elf::ELFMAG).expect("it has a cubin");
        return Image { format: "fatbin", ..cubin::read(&all[cubin..]) };
    } else if bytes(4) != elf::ELFMAG {
        // SAFETY: anything else is PTX, which ends in a NUL.
        return ptx::read(unsafe { CStr::from_ptr(start.cast()) }.to_str().unwrap());
    }
    // An ELF file ends in one of its two tables of headers.
    let (header, _) = object::from_bytes::<FileHeader64<Le>>(bytes(64)).unwrap();
    let sections = header.e_shoff.get(Le) + u64::from(header.e_shnum.get(Le)) * 64;
    let segments = header.e_phoff.get(Le) + u64::from(header.e_phnum.get(Le)) * 56;
    let bytes = bytes(sections.max(segments));
    match header.e_machine.get(Le) {
        elf::EM_CUDA => cubin::read(bytes),
        elf::EM_AMDGPU => hsaco::read(bytes),
        other => panic!("the image is for machine {other}"),
    }
}
