//! The code that GPUs get.

use support::{Run, llvm_tool};

use crate::{SET, gpukernel, package};

/// The PTX of `code` for sm_80, and its disassembly for gfx942.
#[track_caller]
fn compiled(options: &str, code: &str) -> [String; 2] {
    let project = package(
        &format!(
            "{{ chip = 'sm_80', formats = ['ptx', 'cubin'], {options} }}, {{ chip = 'gfx942', {options} }}"
        ),
        code,
    );
    gpukernel(&project, "build").succeeds().never_says("warning");
    let amd = llvm_tool("llvm-objdump")
        .arg("-d")
        .arg(project.path(format!("{SET}/k/gfx942.hsaco")))
        .succeeds();
    [project.read(format!("{SET}/k/sm_80.ptx")), amd.stdout]
}

#[test]
fn no_barrier_is_copied_into_the_sides_of_a_branch() {
    let code = "#[kernel] pub fn k(x: &[u32], n: u32, out: &[Atomic<u32>]) {
        let t = thread_id().x;
        let value = if t < n { Some(x[t as usize]) } else { None };
        sync_block();
        if let Some(value) = value { out[0].fetch_add(value); }
    }";
    for level in ["opt-level = 1", "opt-level = 3"] {
        let [ptx, amd] = compiled(level, code);
        assert_eq!(
            (ptx.matches("bar.sync").count(), amd.matches("s_barrier").count()),
            (1, 1),
            "{ptx}{amd}"
        );
    }
}

#[test]
fn a_panic_is_a_trap_and_takes_no_text_along() {
    let code =
        r#"#[kernel] pub fn k(x: &[f32], i: usize) { assert!(x[i] > 0.0, "negative: {}", x[i]) }"#;
    for level in ["opt-level = 0", "opt-level = 2"] {
        let [ptx, amd] = compiled(level, code);
        assert!(
            ptx.contains("trap;") && !ptx.contains(".b8 alloc") && amd.contains("s_trap"),
            "{ptx}{amd}"
        );
    }
}

#[test]
fn halves_and_math_are_the_chips_own() {
    let code = "#[kernel] pub fn k(x: Split<f16>) { for (_, x) in x.each() { *x = f16::from_f32(x.to_f32().sqrt().exp()) } }";
    let [ptx, amd] = compiled("opt-level = 2", code);
    for instruction in ["cvt.f32.f16", "sqrt.rn.f32", "ex2.approx", "cvt.rn.f16.f32"] {
        assert!(ptx.contains(instruction), "{instruction}\n{ptx}");
    }
    assert!(amd.contains("v_cvt_f16_f32") && amd.contains("v_exp_f32"), "{amd}");
}

#[test]
fn fast_math_keeps_infinities() {
    let code = "#[kernel] pub fn k(x: Split<f32>) { for (_, x) in x.each() { if *x != f32::NEG_INFINITY { *x = 1.0 / *x } } }";
    let [ptx, _] = compiled("fast-math = true", code);
    assert!(ptx.contains("0fFF800000") && ptx.contains(".approx"), "{ptx}");
}

#[test]
fn shared_memory_and_atomics_have_their_address_spaces_and_scope() {
    let code = "#[kernel(max_threads = 64)] pub fn k(out: &[Atomic<f32>], mut s: Shared<f32, 64>) {
        out[0].fetch_add(s.fill(|i| i as f32)[63 - block::thread_index()]);
    }";
    let [ptx, amd] = compiled("opt-level = 2", code);
    for text in [".maxntid 64", "st.shared", "ld.shared", "atom.global.add.f32"] {
        assert!(ptx.contains(text), "{text}\n{ptx}");
    }
    assert!(amd.contains("ds_write") && !amd.contains("flat_"), "{amd}");
}

#[test]
fn on_amd_a_panic_comes_before_the_barrier_that_follows_it() {
    let code = "#[kernel] pub fn k(x: &[u32], y: Split<u32>, mut s: Shared<u32, 128>) {
        let s = s.fill(|i| x[i]);
        y.each().for_each(|(i, y)| *y = s[127 - i % 128]);
    }";
    let project = package("'gfx942'", code);
    gpukernel(&project, "build --emit llvm-ir").succeeds();
    let ir = project.read(format!("{SET}/k/gfx942.ll"));
    assert!(ir.contains("call void @llvm.trap") && !ir.contains("  unreachable"), "{ir}");
}
