//! Reads what each kernel uses from the notes in a code object.

use std::collections::BTreeMap;

use gpukernel_model::Resources;
use object::LittleEndian;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};
use serde::Deserialize;

/// The type of the note whose contents are MessagePack.
const NT_AMDGPU_METADATA: u32 = 32;

#[derive(Deserialize)]
struct Note {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".vgpr_count")]
    vector_registers: u32,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: u32,
    #[serde(rename = ".vgpr_spill_count", default)]
    vector_spills: u32,
    #[serde(rename = ".sgpr_spill_count", default)]
    scalar_spills: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    stack_bytes: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    shared_bytes: u32,
}

/// The resources of each kernel, by its symbol.
pub(super) fn read(hsaco: &[u8]) -> Result<BTreeMap<String, Resources>, String> {
    let notes = notes(hsaco).map_err(|error| error.to_string())?;
    let notes = notes.into_iter().map(rmp_serde::from_slice).collect::<Result<Vec<Note>, _>>();
    let notes = notes.map_err(|error| error.to_string())?;
    if notes.is_empty() {
        return Err("the code object has no metadata".to_owned());
    }
    let kernels = notes.into_iter().flat_map(|it| it.kernels).map(|entry| {
        let resources = Resources {
            registers: entry.vector_registers,
            scalar_registers: Some(entry.scalar_registers),
            spill_bytes: 4 * (entry.vector_spills + entry.scalar_spills),
            stack_bytes: entry.stack_bytes,
            shared_bytes: entry.shared_bytes,
        };
        (entry.name, resources)
    });
    Ok(kernels.collect())
}

/// There is one for each object that was linked.
fn notes(hsaco: &[u8]) -> object::Result<Vec<&[u8]>> {
    let mut found = Vec::new();
    for section in
        FileHeader64::<LittleEndian>::parse(hsaco)?.section_headers(LittleEndian, hsaco)?
    {
        for note in section.notes(LittleEndian, hsaco)?.into_iter().flatten() {
            let note = note?;
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian) == NT_AMDGPU_METADATA {
                found.push(note.desc());
            }
        }
    }
    Ok(found)
}
