//! Makes one note of those that the parts of a module bring into its code object.
//!
//! ROCm would merge them as it loads, but other readers of a code object take the first.

use object::elf::{FileHeader64, PT_NOTE, ProgramHeader64, SHT_NOTE, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as Le, pod};
use rmpv::Value;

use super::metadata::NT_AMDGPU_METADATA;

/// The merged note is shorter than they are together, so it takes their place and nothing moves.
pub(super) fn merge(hsaco: &mut [u8]) -> Option<()> {
    let header = *FileHeader64::<Le>::parse(&*hsaco).ok()?;
    let sections = header.section_headers(Le, &*hsaco).ok()?;
    let index = sections.iter().position(|it| it.sh_type(Le) == SHT_NOTE)?;
    let (start, size) = sections[index].file_range(Le)?;

    let mut maps = Vec::new();
    for note in sections[index].notes(Le, &*hsaco).ok()?? {
        let note = note.ok().filter(|it| it.n_type(Le) == NT_AMDGPU_METADATA)?;
        maps.push(
            Vec::<(Value, Value)>::try_from(rmpv::decode::read_value(&mut note.desc()).ok()?)
                .ok()?,
        );
    }
    let mut merged = maps.remove(0);
    for (key, value) in maps.into_iter().flatten() {
        match (merged.iter_mut().find(|it| it.0 == key), value) {
            (Some((_, Value::Array(all))), Value::Array(own))
                if key.as_str() == Some("amdhsa.kernels") =>
            {
                all.extend(own);
            }
            (known, value) => (known?.1 == value).then_some(())?,
        }
    }
    let mut description = Vec::new();
    rmpv::encode::write_value(&mut description, &Value::Map(merged)).ok()?;
    let numbers = [7, description.len().try_into().ok()?, NT_AMDGPU_METADATA].map(u32::to_le_bytes);
    let note = [numbers.as_flattened(), b"AMDGPU\0\0", &description].concat();
    let length = note.len().next_multiple_of(4) as u64;

    let room = hsaco.get_mut(start as usize..(start + size) as usize)?;
    room.fill(0);
    room.get_mut(..note.len())?.copy_from_slice(&note);
    let table = hsaco.get_mut(header.e_shoff(Le) as usize..)?;
    pod::slice_from_bytes_mut::<SectionHeader64<Le>>(table, index + 1).ok()?.0[index]
        .sh_size
        .set(Le, length);
    let table = hsaco.get_mut(header.e_phoff(Le) as usize..)?;
    let (segments, _) =
        pod::slice_from_bytes_mut::<ProgramHeader64<Le>>(table, header.e_phnum(Le).into()).ok()?;
    let segment = segments.iter_mut().find(|it| it.p_type.get(Le) == PT_NOTE)?;
    segment.p_filesz.set(Le, length);
    segment.p_memsz.set(Le, length);
    Some(())
}
