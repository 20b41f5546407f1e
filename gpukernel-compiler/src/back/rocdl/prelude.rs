//! The IR that AMD's back end adds to a unit.

use gpukernel_model::{AmdChip, Target};

use crate::back::Build;
use crate::back::floats::Liberties;
use crate::interface::{Axis, Function, Position};

/// The device interface.
pub(super) fn interface(target: &Target, chip: AmdChip) -> String {
    let size = target.subgroup_size();
    // On gfx10 and gfx11, `ds_bpermute` treats a wave of 64 as two of 32
    // (https://github.com/llvm/llvm-project/pull/185302).
    let has_halves = size == 64 && matches!(chip.version(), (10 | 11, ..));
    let read_lane = format!(
        "define internal i32 @read_lane(i32 %value, i32 %lane) alwaysinline convergent {{
           %result = call i32 @{}(i32 %value, i32 %lane)
           ret i32 %result
         }}\n",
        if has_halves { "read_each_lane" } else { "permute" }
    );
    let positions = Axis::ALL.map(|axis| positions(axis, target.options().abi >= Some(500)));

    let text = concat!(
        include_str!("prelude.ll"),
        include_str!("../shuffles.ll"),
        include_str!("../unchecked.ll")
    );
    text.replace("SUBGROUP_SIZE", &size.to_string()) + &read_lane + &positions.concat()
}

/// The position along one axis. From code object version 5 on, the implicit arguments start with
/// the grid's size in blocks and the block's size. Before it, the dispatch packet has the block's
/// size and the grid's size in threads.
fn positions(axis: Axis, has_implicit_sizes: bool) -> String {
    let [thread_id, block_id, block_dim, grid_dim] =
        Position::ALL.map(|position| Function::Position(position, axis).symbol());
    let (index, axis) = (axis as u32, axis.name());
    let (base, block, grid, divisor) = match has_implicit_sizes {
        true => ("implicitarg", 12 + 2 * index, 4 * index, "1"),
        false => ("dispatch", 4 + 2 * index, 12 + 4 * index, "%block"),
    };
    format!(
        "define i32 @{thread_id}() alwaysinline {{
           %result = call range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.{axis}()
           ret i32 %result
         }}
         define i32 @{block_id}() alwaysinline {{
           %result = call i32 @llvm.amdgcn.workgroup.id.{axis}()
           ret i32 %result
         }}
         define i32 @{block_dim}() alwaysinline {{
           %base = call ptr addrspace(4) @llvm.amdgcn.{base}.ptr()
           %field = getelementptr inbounds i8, ptr addrspace(4) %base, i64 {block}
           %size = load i16, ptr addrspace(4) %field, !invariant.load !{{}}, !range !{{i16 1, i16 1025}}
           %result = zext i16 %size to i32
           ret i32 %result
         }}
         define i32 @{grid_dim}() alwaysinline {{
           %base = call ptr addrspace(4) @llvm.amdgcn.{base}.ptr()
           %field = getelementptr inbounds i8, ptr addrspace(4) %base, i64 {grid}
           %size = load i32, ptr addrspace(4) %field, !invariant.load !{{}}
           %block = call i32 @{block_dim}()
           %result = udiv i32 %size, {divisor}
           ret i32 %result
         }}\n"
    )
}

/// The constants through which ROCm's libraries learn of the chip and the options.
pub(super) fn library_switches(build: &Build<'_>, chip: AmdChip) -> String {
    let (target, liberties) = (build.target(), Liberties::of(build));
    let (major, minor, stepping) = chip.version();
    let flags = [
        ("finite_only_opt", liberties.finite_only),
        ("daz_opt", liberties.flush_denormals),
        ("unsafe_math_opt", liberties.unsafe_math),
        ("correctly_rounded_sqrt32", !liberties.approximate_sqrt),
        ("wavefrontsize64", target.subgroup_size() == 64),
    ];
    let numbers = [
        ("wavefrontsize_log2", target.subgroup_size().ilog2()),
        ("ISA_version", major * 1000 + minor * 100 + stepping),
        ("ABI_version", target.options().abi.unwrap_or_default()),
    ];
    let switch =
        |name, ty, value: u32| format!("@__oclc_{name} = addrspace(4) constant {ty} {value}\n");
    let flags = flags.map(|(name, on)| switch(name, "i8", on.into()));
    flags.concat() + &numbers.map(|(name, number)| switch(name, "i32", number)).concat()
}
