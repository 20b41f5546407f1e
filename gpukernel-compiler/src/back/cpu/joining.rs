//! The object of a module in parts.
//!
//! Each part counts its sites, its variables and its storage from 0, and adds its *bases* wherever
//! such a number leaves it. One more object defines those, and the table of all kernels.

use std::collections::HashMap;

use gpukernel_model::{CpuEntry, Format, Kernel, Storage};
use inkwell::llvm_sys::LLVMLinkage::LLVMExternalLinkage;
use regex::bytes::{NoExpand, Regex};
use sha2::{Digest, Sha256};

use super::entry::{self, Entry};
use crate::back::{Build, division};
use crate::llvm::{LlvmContext, Output, Unit};
use crate::{Compiled, Image, Outcome};

/// How a part's symbols start, until the module's own is known. It is as long as that.
const STAND_IN: &str = "gpukernel_of_a_module_that_is_to_be_joined";

const BASES: &str = "__gpukernel_bases";

/// Whether there is a linker for the host's objects.
pub(super) fn is_possible(build: &Build<'_>) -> bool {
    build.job.host.contains("-linux-") && !super::is_for_version_1(build)
}

fn symbol(kernels: &[Kernel], name: &str) -> String {
    format!("{STAND_IN}{name}_{}", division::tag(kernels))
}

/// Comes before the optimiser. In a whole module the bases are 0.
pub(super) fn settle_bases(build: &Build<'_>, unit: &Unit<'_>) {
    let (Some(bases), editor) = (unit.variable(BASES), unit.editor()) else { return };
    match build.part {
        Some(_) => {
            editor.rename(bases, &symbol(build.kernels(), BASES));
            editor.hide(bases);
        }
        None => editor.define_as_zero(bases),
    }
}

/// Whether the object that joins the parts defines `name`.
pub(super) fn provides(name: &str) -> bool {
    name.starts_with(STAND_IN)
}

/// Lets that object reach a part's entries.
pub(super) fn export(build: &mut Build<'_>, unit: &Unit<'_>, entries: &[Entry]) {
    let editor = unit.editor();
    for (index, entry) in entries.iter().enumerate() {
        let function = unit.function(&entry.function).expect("the optimiser was to keep it");
        editor.rename(function, &symbol(build.kernels(), &format!("_{index}")));
        editor.set_linkage(function, LLVMExternalLinkage);
        editor.hide(function);
        build.result.entries.push(entry.numbers);
    }
}

pub(super) fn join(build: &mut Build<'_>, pieces: &[Compiled]) -> Outcome<()> {
    let mut all = CpuEntry::default();
    let (mut text, mut preparing, mut of_kernels) = (String::new(), String::new(), HashMap::new());
    for piece in pieces {
        let own = piece.cpu.clone().unwrap_or_default();
        let start = own.storage.as_ref().map_or(0, |it| add_storage(&mut all.storage, it));
        let name = |name: &str| symbol(&piece.kernels, name);
        text += &format!(
            "@{} = hidden constant {{ i32, i32, i64 }} {{ i32 {}, i32 {}, i64 {start} }}\n",
            name(BASES),
            all.sites.len(),
            all.variables.len()
        );
        for (index, &numbers) in piece.entries.iter().enumerate() {
            let function = name(&format!("_{index}"));
            text += &format!("declare hidden void @{function}(ptr, ptr, i32, i32, i32)\n");
            match piece.kernels.get(index) {
                Some(kernel) => {
                    let places = own.shared_places.get(index).cloned().unwrap_or_default();
                    of_kernels.insert(&kernel.symbol, (Entry { function, numbers }, places));
                }
                None => {
                    preparing += &format!(
                        "call void @{function}(ptr %arguments, ptr %block, i32 0, i32 0, i32 0)\n"
                    );
                }
            }
        }
        all.sites.extend(own.sites);
        all.variables.extend(own.variables);
        all = CpuEntry {
            sites: all.sites,
            variables: all.variables,
            race_granule: all.race_granule.into_iter().chain(own.race_granule).min(),
            storage: all.storage,
            ..own
        };
    }
    let in_order = build.kernels().iter().filter_map(|it| of_kernels.remove(&it.symbol));
    let (mut entries, places): (Vec<_>, Vec<_>) = in_order.unzip();
    all.shared_places = if places.iter().all(Vec::is_empty) { Vec::new() } else { places };
    if all.storage.is_some() {
        text +=
            &entry::preparation(&preparing, &mut entries).replacen("define", "define internal", 1);
    }

    let mut digest =
        Sha256::new_with_prefix(format!("{:?}", (&build.program.name, build.target())));
    pieces.iter().for_each(|it| digest.update(&it.images[0].bytes));
    all.symbol = super::symbol_of(digest);
    text += &entry::table(build, &all.symbol, &entries);

    let llvm = LlvmContext::new();
    let mut unit = llvm.parse(text.as_bytes()).map_err(|it| build.failure(&it.message))?;
    build.machine.claim(&mut unit);
    let table = build.machine.emit(unit, Output::Object).map_err(|it| build.failure(&it))?;
    let objects = Vec::from_iter(pieces.iter().map(|it| &*it.images[0].bytes).chain([&*table]));
    let linked = build.link(&["--relocatable"], &objects)?;
    let stand_in = Regex::new(STAND_IN).expect("the pattern is valid");
    let bytes = stand_in.replace_all(&linked, NoExpand(all.symbol.as_bytes())).into_owned();
    build.result.cpu = Some(all);
    build.result.images.push(Image { format: Format::Object, bytes });
    Ok(())
}

/// Puts a part's storage after what `all` has, and gives where it starts.
fn add_storage(all: &mut Option<Storage>, own: &Storage) -> u64 {
    let all = all.get_or_insert_default();
    let start = all.bytes.next_multiple_of(own.align);
    (all.bytes, all.align) = (start + own.bytes, all.align.max(own.align));
    let moved = own.places.iter().map(|(name, &[at, bytes])| (name.clone(), [start + at, bytes]));
    all.places.extend(moved);
    start
}
