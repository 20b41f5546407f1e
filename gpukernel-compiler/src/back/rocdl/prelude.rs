//! The IR that AMD's back end adds to a unit.

use gpukernel_model::{AmdChip, Target};

use crate::back::floats::Liberties;
use crate::back::printf::Reads;

/// The device interface.
pub(super) fn interface(target: &Target, chip: AmdChip) -> String {
    let size = target.subgroup_size();
    // On gfx10 and gfx11, `ds_bpermute` treats a wave of 64 as two of 32.
    let has_halves = size == 64 && matches!(chip.version(), (10 | 11, ..));
    let shuffle = if has_halves { "@read_each_lane(" } else { "@permute(" };
    let has_implicit_sizes = target.options().abi >= Some(500);
    let positions = ["x", "y", "z"]
        .into_iter()
        .zip(0..)
        .map(|(axis, index)| positions(axis, index, has_implicit_sizes));

    let text = concat!(include_str!("prelude.ll"), include_str!("../shuffles.ll"));
    text.replace("SUBGROUP_SIZE", &size.to_string()).replace("@shuffle(", shuffle)
        + &positions.collect::<String>()
}

/// The position along one axis. From code object version 5 on, the implicit arguments start with
/// the grid's size in blocks and the block's size. Before it, the dispatch packet has the block's
/// size and the grid's size in threads.
fn positions(axis: &str, index: u32, has_implicit_sizes: bool) -> String {
    let (base, block, grid, divisor) = match has_implicit_sizes {
        true => ("implicitarg", 12 + 2 * index, 4 * index, "1"),
        false => ("dispatch", 4 + 2 * index, 12 + 4 * index, "%block"),
    };
    format!(
        "define i32 @__gpukernel_thread_id_{axis}() alwaysinline {{
           %result = call range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.{axis}()
           ret i32 %result
         }}
         define i32 @__gpukernel_block_id_{axis}() alwaysinline {{
           %result = call i32 @llvm.amdgcn.workgroup.id.{axis}()
           ret i32 %result
         }}
         define i32 @__gpukernel_block_dim_{axis}() alwaysinline {{
           %base = call ptr addrspace(4) @llvm.amdgcn.{base}.ptr()
           %field = getelementptr inbounds i8, ptr addrspace(4) %base, i64 {block}
           %size = load i16, ptr addrspace(4) %field, !invariant.load !{{}}, !range !{{i16 1, i16 1025}}
           %result = zext i16 %size to i32
           ret i32 %result
         }}
         define i32 @__gpukernel_grid_dim_{axis}() alwaysinline {{
           %base = call ptr addrspace(4) @llvm.amdgcn.{base}.ptr()
           %field = getelementptr inbounds i8, ptr addrspace(4) %base, i64 {grid}
           %size = load i32, ptr addrspace(4) %field, !invariant.load !{{}}
           %block = call i32 @__gpukernel_block_dim_{axis}()
           %result = udiv i32 %size, {divisor}
           ret i32 %result
         }}\n"
    )
}

/// The constants through which ROCm's libraries learn of the chip and the options.
pub(super) fn library_switches(target: &Target, chip: AmdChip) -> String {
    let liberties = Liberties::of(target);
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

/// What [`printf`] calls: HIP's protocol, in which the host does the formatting.
pub(super) const PRINTF_DECLARATIONS: &str = "
    declare i64 @__ockl_printf_begin(i64)
    declare i64 @__ockl_printf_append_string_n(i64, ptr, i64, i32)
    declare i64 @__ockl_printf_append_args(i64, i32, i64, i64, i64, i64, i64, i64, i64, i32)

    define internal i64 @append_text(i64 %message, ptr %text, i32 %is_last) {
    start:
      %is_null = icmp eq ptr %text, null
      br i1 %is_null, label %done, label %next
    next:
      %at = phi i64 [ 0, %start ], [ %counted, %next ]
      %address = getelementptr i8, ptr %text, i64 %at
      %byte = load i8, ptr %address
      %counted = add i64 %at, 1
      %is_end = icmp eq i8 %byte, 0
      br i1 %is_end, label %done, label %next
    done:
      %bytes = phi i64 [ 0, %start ], [ %counted, %next ]
      %longer = call i64 @__ockl_printf_append_string_n(i64 %message, ptr %text, i64 %bytes, i32 %is_last)
      ret i64 %longer
    }";

/// Sends the format, and then each value.
pub(super) fn printf(values: &[Reads]) -> String {
    let is_last = |sent: usize| u32::from(sent == values.len());
    let start = format!(
        "%empty = call i64 @__ockl_printf_begin(i64 0)
         %message0 = call i64 @append_text(i64 %empty, ptr %format, i32 {})\n",
        is_last(0)
    );
    values.iter().enumerate().fold(start, |text, (at, reads)| {
        let (next, is_last) = (at + 1, is_last(at + 1));
        text + &match reads {
            Reads::Text => format!(
                "%text{at} = inttoptr i64 %v{at} to ptr
                 %message{next} = call i64 @append_text(i64 %message{at}, ptr %text{at}, i32 {is_last})\n"
            ),
            _ => format!(
                "%bits{at} = {} {} %v{at} to i64
                 %message{next} = call i64 @__ockl_printf_append_args(i64 %message{at}, i32 1, i64 %bits{at},
                     i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i32 {is_last})\n",
                reads.widening(),
                reads.ty()
            ),
        }
    })
}
