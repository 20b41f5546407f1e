//! Prebuilt objects outlive their release. This one is written from version 1 of docs/cpu-abi.md,
//! with its manifest entries as that release wrote them, and must never need a change.

use std::ffi::{c_char, c_void};

use gpukernel::__private::{ModuleTable, capture_printf};
use gpukernel::{Argument, Format, Image, Launch, LoadedModule, Module, Result};

use crate::{cpu, refused};

#[repr(C)]
struct Table(u32, u32, &'static KernelEntry);

#[repr(C)]
struct KernelEntry(unsafe extern "C" fn(*const u32, &Block, u32, u32, u32), u32, u32, u64);

#[repr(C)]
struct Block {
    runtime: &'static Runtime,
    state: State,
    shared: *mut u32,
    dynamic_shared: *mut u32,
    dynamic_shared_bytes: u32,
    block_id: [u32; 3],
    block_dim: [u32; 3],
    grid_dim: [u32; 3],
}

type State = *mut c_void;

#[repr(C)]
struct Runtime {
    fail: unsafe extern "C" fn(State, u32, u32, u32, u32, i64, i64),
    print: unsafe extern "C" fn(State, *const c_char, *const u64, u32),
    barrier: unsafe extern "C" fn(State, u32),
    shuffle: unsafe extern "C" fn(State, u32, u64, u32, u32) -> u32,
    ballot: unsafe extern "C" fn(State, u32, u64, u32) -> u64,
    active_lanes: unsafe extern "C" fn(State, u32) -> u64,
}

const KERNELS: &str = r#"[{"name": "all", "symbol": "all", "index_bits": 64, "shared_bytes": 4,
    "params": [{"name": "n", "type": {"value": {"scalar": "i32"}},
                "slots": [{"role": "value", "offset": 0, "size": 4}]}]}]"#;

const ENTRY: &str = r#"{"host": "any", "symbol": "table", "subgroup_size": 32, "sites": [
    {"kind": "barrier", "location": null}, {"kind": "subgroup", "location": null},
    {"kind": "index", "dimension": 1, "location": {"line": 12, "column": 5}}]}"#;

/// Uses every field and function. The second thread prints what it has seen, and fails.
unsafe extern "C" fn all(arguments: *const u32, block: &Block, x: u32, y: u32, z: u32) {
    let Block { runtime, state, shared, dynamic_shared, .. } = *block;
    // SAFETY: this keeps to the interface, and the test gives it four bytes of each memory.
    unsafe {
        if x == 0 {
            (*shared, *dynamic_shared) = (arguments.read_unaligned(), block.dynamic_shared_bytes);
        }
        (runtime.barrier)(state, 0);
        let shuffled = (runtime.shuffle)(state, 1, !0, 50 + x, 2);
        let votes = (runtime.ballot)(state, 1, !0, u32::from(x != 1));
        let active = (runtime.active_lanes)(state, 1);
        if x == 1 && block.block_id[1] == 1 {
            let seen = [*shared, *dynamic_shared, block.block_dim[0], block.grid_dim[1], shuffled];
            let seen = [&seen.map(u64::from)[..], &[votes, active]].concat().leak();
            (runtime.print)(state, c"%d %d %d %d %d %lx %lx".as_ptr(), seen.as_ptr(), 7);
            (runtime.fail)(state, 2, x, y, z, 9, 8);
        }
    }
}

fn load(version: u32) -> Result<LoadedModule> {
    let table: &Table = Box::leak(Box::new(Table(version, 1, &KernelEntry(all, 1, 4, 0))));
    // SAFETY: this is what the linker does with an object's symbol.
    let table = unsafe { &*std::ptr::from_ref(table).cast::<ModuleTable>() };
    let image =
        Image::new("old.mlir", "cpu", Format::Object, &[], KERNELS).with_table(ENTRY, table);
    // SAFETY: the table is written to the interface.
    Box::leak(Box::new(unsafe { Module::new("old", vec![image].leak()) })).load(&cpu())
}

#[test]
fn an_object_of_version_1_runs() {
    let (old, launch) = (load(1).unwrap(), Launch::new([1, 2, 1], [3, 1, 1]).shared_bytes(4));
    // SAFETY: the kernel stays in its shared memory.
    let run = || unsafe { old.launch("all", launch, &[Argument::value(&77)]) };
    let (outcome, printed) = capture_printf(run);
    assert_eq!(printed, "77 4 3 2 52 5 7");
    assert_eq!(
        outcome.unwrap_err().to_string(),
        "old.mlir:12: index 9 is out of bounds for dimension 1 of size 8 \
         (kernel `all`, block [0, 1, 0], thread [1, 0, 0])"
    );
}

#[test]
fn an_object_of_a_later_version_asks_for_a_later_release() {
    refused(load(99), "`old.mlir` needs a later release of gpukernel: its object has version 99");
}
