//! Safe code that would race or leave its memory does not compile.

use support::Run;

use crate::{cargo, gpukernel, host_crate, package};

/// Each kernel, and what is said of it.
#[track_caller]
fn assert_refused(cases: &[(&str, &str)]) {
    let project = package("'cpu'", "");
    for (code, said) in cases {
        project.write("src/k.rs", format!("use gpukernel_device::*;\n{code}\n"));
        gpukernel(&project, "build").fails().says(said).says("src/k.rs:");
    }
}

#[test]
fn parameters_that_threads_would_share() {
    assert_refused(&[
        ("#[kernel] pub fn k(x: &mut [f32]) {}", "every thread would get this `&mut`"),
        ("#[kernel] pub fn k(x: *mut f32) {}", "must be an `unsafe fn`"),
        ("#[kernel] pub fn k(x: &[core::cell::Cell<u32>]) {}", "Cell<u32>"),
        ("#[kernel] pub fn k(x: &'static [u32]) {}", "borrow lasts for `'static`"),
        (
            "type Mine<'a> = Split<'a, u32>; #[kernel] pub fn k(x: Mine) {}",
            "does not see through an alias",
        ),
        (
            "use gpukernel_device::Split as Matrix; #[kernel] pub fn k(x: Matrix<u32>) {}",
            "not what its name says",
        ),
        (
            "#[derive(Clone, Copy)] #[repr(C)] pub struct A(&'static u32); #[kernel] pub fn k(a: A) {}",
            "holds a reference",
        ),
        (
            "#[derive(Clone, Copy)] pub struct A(u8, u32); #[kernel] pub fn k(a: A) {}",
            "`#[repr(C)]`",
        ),
        (
            "#[derive(Clone, Copy, Element)] #[repr(C)] pub struct A(core::num::NonZeroU8);",
            "attempted to zero-initialize",
        ),
        ("#[kernel] pub fn k(a: DynamicShared<u8>, b: DynamicShared<u8>) {}", "only one dynamic"),
        ("#[kernel] pub fn k<T: Copy>(x: Split<T>) {}", "instances(f32, f64)"),
    ]);
}

#[test]
fn memory_that_is_used_twice_or_written_while_it_is_read() {
    assert_refused(&[
        ("#[kernel] pub fn k(x: Split<u32>) { x.each().zip(x.each()); }", "moved value"),
        (
            "#[kernel] pub fn k(mut x: Split<u32>) { x.reborrow().each().zip(x.reborrow().each()); }",
            "more than once",
        ),
        (
            "#[kernel] pub fn k(mut s: Shared<u32, 4>) { let old = s.fill(|_| 0); s.fill(|i| old[i]); }",
            "more than once",
        ),
        ("#[kernel] pub fn k(mut s: Shared<u32, 4>) { s.fill(|_| 0)[0] = 1; }", "cannot assign"),
        (
            "#[kernel] pub fn k(mut s: Shared<core::cell::Cell<u32>, 4>) { s.fill(|_| 0.into()); }",
            "Sync",
        ),
        (
            "#[kernel] pub fn k(mut s: Shared<&u32, 4>) { let own = 1; s.fill(|_| &own); }",
            "'static",
        ),
    ]);
}

#[test]
fn barriers_that_only_some_threads_reach() {
    let of = |body: &str| {
        format!(
            "#[kernel] pub fn k<'s>(x: Split<u32>, n: &[Atomic<u32>], mut a: Shared<'s, u32, 4>, mut b: Shared<'s, u32, 4>) {{ let t = thread_id().x;\n{body} }}"
        )
    };
    let some = "only some threads of a block may come to this barrier";
    assert_refused(&[
        (&of("if t < 2 { a.fill(|_| 0); }"), some),
        (&of("if t > 2 { return } block::reduce(t, u32::max);"), some),
        (&of("for _ in x.each() { a.fill(|_| 0); }"), some),
        (&of("while n[0].load() == 0 { a.fill(|_| 0); }"), some),
        (&of("if t == 5 { loop {} } a.fill(|_| 0);"), some),
        (&of("a.fill(|_| b.fill(|_| 0)[0]);"), some),
        (&of("a.fill(|_| 0); if t == 0 { sync_block() }"), some),
        (
            &of(
                "let mut own = [0; 8]; own[t as usize] = 1; if own[block::index()] == 1 { a.fill(|_| 0); }",
            ),
            some,
        ),
        (&of("(if t == 0 { &mut a } else { &mut b }).fill(|_| 0);"), "another shared memory"),
        (
            &of(
                "fn deep(s: &mut Shared<u32, 4>, n: u32) { if n > 0 { deep(s, n / 2); deep(s, n / 3); s.fill(|_| 0); } } deep(&mut a, t);",
            ),
            "cannot tell",
        ),
    ]);
}

#[test]
fn launches_and_layouts_that_do_not_fit() {
    let kernels = "#[derive(Clone, Copy)] #[repr(C)]
        pub struct Mixed { #[cfg(target_os = \"cuda\")] pub a: u32, pub b: u32, #[cfg(not(target_os = \"cuda\"))] pub a: u32 }
        #[kernel(instances(f32, f64))] pub fn copy<T: Copy>(_x: &[T], _y: Split<T>) {}
        #[kernel] pub unsafe fn raw(_x: *mut f32) {}";
    let project = host_crate("misused-rust", "rust-sources = ['src/k.rs']", kernels);
    let library = project.read("src/lib.rs");
    for (call, said) in [
        ("k.copy(launch, &x, &mut x)", "cannot borrow `x` as mutable"),
        ("k.copy(launch, &x, &x)", "the kernel may write to this argument"),
        ("k.copy(launch, &x, x.slice(..).raw())", "a safe kernel cannot take"),
        (
            "k.copy(launch, &d.zeros::<u8>(1)?, &mut d.zeros::<u8>(1)?)",
            "the kernel is not compiled for `(u8,)`",
        ),
        ("k.raw(launch, &mut x)", "requires unsafe"),
    ] {
        let head = "pub fn f(k: kernels::k::Kernels, d: gpukernel::Device, launch: gpukernel::Launch, mut x: gpukernel::Buffer<f32>)";
        project
            .write("src/lib.rs", format!("{library}{head} -> gpukernel::Result<()> {{ {call} }}"));
        cargo(&project, "check").fails().says(said);
    }
    project.write("src/lib.rs", library).edit("src/k.rs", "_x: *mut f32", "_x: Mixed");
    cargo(&project, "check")
        .fails()
        .says("`Mixed` has another layout here than in the kernel `raw`");
    let modes = "#[derive(Clone, Copy, Element)] #[repr(u8)] pub enum Mode { A, #[cfg(debug_assertions)] B }
        #[derive(Clone, Copy, Element)] #[repr(C)] pub struct Modes([Mode; 2]);";
    project.edit(
        "src/k.rs",
        "_x: Mixed) {}",
        &format!(
            "_x: &[Modes]) {{}}
{modes}"
        ),
    );
    cargo(&project, "check").fails().says("other variants or fields here than in the kernel `raw`");
}
