//! Where in its source a value comes from.
//!
//! The name of a file that is not the user's starts with `<`, as in `<vendor>/cuda.h`.

use std::collections::HashSet;
use std::iter::successors;
use std::path::Path;

use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::LLVMMetadataRef;

use super::{Value, copy_text};

/// A file, a line and a column.
pub(crate) type Position = (String, u32, u32);

fn is_users((file, ..): &Position) -> bool {
    !file.trim_start_matches("./").starts_with('<')
}

/// # Safety
///
/// `scope` is a live `DIScope`.
unsafe fn file_of(scope: LLVMMetadataRef) -> String {
    let (mut folder_length, mut name_length) = (0, 0);
    // SAFETY: a scope has a file or null, and a file two names of the lengths given.
    unsafe {
        let file = LLVMDIScopeGetFile(scope);
        if file.is_null() {
            return String::new();
        }
        let folder = LLVMDIFileGetDirectory(file, &mut folder_length);
        let name = copy_text(LLVMDIFileGetFilename(file, &mut name_length), name_length as usize);
        Path::new(&copy_text(folder, folder_length as usize)).join(name).to_string_lossy().into()
    }
}

impl Value<'_> {
    /// Where a function is. For an instruction, where it is and then each call that it was inlined
    /// at.
    fn positions(self) -> Vec<Position> {
        let present = |node: LLVMMetadataRef| (!node.is_null()).then_some(node);
        // SAFETY: each accessor is for the kind checked, and gives null or what the next one takes.
        let mut positions: Vec<_> = unsafe {
            if self.is_function() {
                let declared = present(LLVMGetSubprogram(self.0));
                Vec::from_iter(declared.map(|it| (file_of(it), LLVMDISubprogramGetLine(it), 0)))
            } else {
                let first = self.opcode().and_then(|_| present(LLVMInstructionGetDebugLoc(self.0)));
                let all = successors(first, |&at| present(LLVMDILocationGetInlinedAt(at)));
                all.map(|at| {
                    let file = file_of(LLVMDILocationGetScope(at));
                    (file, LLVMDILocationGetLine(at), LLVMDILocationGetColumn(at))
                })
                .collect()
            }
        };
        positions.retain(|&(_, line, _)| line != 0);
        positions
    }

    /// The position of an instruction or a function, if it has line tables.
    pub(crate) fn position(self) -> Option<Position> {
        self.positions().into_iter().next()
    }

    /// Whether it is known to come from a file of the user's.
    pub(crate) fn is_users(self) -> bool {
        self.position().as_ref().is_some_and(is_users)
    }

    /// Its position, but for an instruction of an inlined library it is the user's call of that.
    pub(crate) fn blamed_position(self) -> Option<Position> {
        self.positions().into_iter().find(is_users).or_else(|| self.position())
    }

    /// The nearest place at which the user's own code leads to this function or variable.
    pub(crate) fn position_of_use(self) -> Option<Position> {
        let (mut pending, mut seen, mut next) = (vec![self], HashSet::from([self]), 0);
        while let Some(&used) = pending.get(next) {
            for user in used.users() {
                let own = user.parent().and_then(|_| user.positions().into_iter().find(is_users));
                if own.is_some() {
                    return own;
                }
                pending.extend(Some(user.parent().unwrap_or(user)).filter(|&it| seen.insert(it)));
            }
            next += 1;
        }
        None
    }
}
