//! Reads the metadata note of an AMD code object.

use object::read::elf::{ElfFile64, ProgramHeader};
use object::{LittleEndian as Le, Object};
use serde::Deserialize;

use super::{Image, Kernel};

const NT_AMDGPU_METADATA: u32 = 32;

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.target")]
    target: String,
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".args", default)]
    arguments: Vec<Argument>,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_threads: u32,
    #[serde(rename = ".reqd_workgroup_size")]
    block: Option<[u32; 3]>,
}

#[derive(Deserialize)]
struct Argument {
    #[serde(rename = ".offset")]
    offset: usize,
    #[serde(rename = ".size")]
    size: usize,
    #[serde(rename = ".value_kind")]
    kind: String,
}

pub(super) fn read(bytes: &[u8]) -> Image {
    let file = ElfFile64::<Le>::parse(bytes).unwrap();
    let segments = file.elf_program_headers().iter();
    let mut notes = segments.filter_map(|it| it.notes(Le, bytes).unwrap()).flatten().flatten();
    let note = notes.find(|note| note.n_type(Le) == NT_AMDGPU_METADATA).expect("it has metadata");
    let metadata: Metadata = rmp_serde::from_slice(note.desc()).unwrap();

    let kernels =
        metadata.kernels.into_iter().map(|Entry { name, arguments, max_threads, block }| {
            // HIP fills in the hidden ones.
            let given = arguments.iter().filter(|argument| !argument.kind.starts_with("hidden_"));
            let params = given.map(|argument| argument.offset..argument.offset + argument.size);
            Kernel { max_threads, block, ..Kernel::new(&name, params.collect()) }
        });
    let target = metadata.target.strip_prefix("amdgcn-amd-amdhsa--").unwrap().to_owned();
    Image {
        format: "hsaco",
        target,
        ptx_version: None,
        kernels: kernels.collect(),
        variables: super::variables(file.dynamic_symbols()),
    }
}
