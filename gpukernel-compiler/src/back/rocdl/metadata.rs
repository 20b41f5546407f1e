//! Reads what each kernel uses from the note in a code object.

use std::collections::BTreeMap;

use gpukernel_model::Resources;
use object::LittleEndian;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};
use serde::Deserialize;

/// The type of the note whose contents are MessagePack.
pub(super) const NT_AMDGPU_METADATA: u32 = 32;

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
    let note = find_note(hsaco)
        .map_err(|error| error.to_string())?
        .ok_or("the code object has no metadata")?;
    let note: Note = rmp_serde::from_slice(note).map_err(|error| error.to_string())?;
    let kernels = note.kernels.into_iter().map(|entry| {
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

fn find_note(hsaco: &[u8]) -> object::Result<Option<&[u8]>> {
    for section in
        FileHeader64::<LittleEndian>::parse(hsaco)?.section_headers(LittleEndian, hsaco)?
    {
        for note in section.notes(LittleEndian, hsaco)?.into_iter().flatten() {
            let note = note?;
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian) == NT_AMDGPU_METADATA {
                return Ok(Some(note.desc()));
            }
        }
    }
    Ok(None)
}
