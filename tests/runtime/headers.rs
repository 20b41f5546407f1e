//! Compares the run time's declarations with the vendors' `cuda.h` and `hip_runtime_api.h`.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The size of a parameter, and of what it points to if the driver writes that.
struct Param(usize, Option<usize>);

fn param<T>(spelling: &str) -> Param {
    let written = spelling.strip_prefix("&mut ").map(|it| match it {
        "c_int" | "c_uint" | "f32" => 4,
        _ => 8,
    });
    Param(size_of::<T>(), written)
}

macro_rules! constants {
    ($($name:ident = $cuda:tt $in_cuda:literal | $hip:tt $in_hip:literal;)*) => {
        pub(super) const CONSTANTS: &[[(&str, u32); 2]] =
            &[$([(stringify!($cuda), $in_cuda), (stringify!($hip), $in_hip)]),*];
    };
}

macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*) = $cuda:tt | $hip:tt;)*) => {
        pub(super) fn functions() -> Vec<([&'static str; 2], Vec<super::Param>)> {
            vec![$((
                [stringify!($cuda), stringify!($hip)],
                vec![$(super::param::<$type>(stringify!($type))),*],
            )),*]
        }
    };
}

#[path = "../../gpukernel/src/driver/gpu/header.rs"]
mod header;

/// What HIP has from 5.5 on. The run time does without it before.
const LATER: [&str; 1] = ["hipModuleLaunchCooperativeKernel"];

/// Has clang check each fact of the vendor at `place` in the pairs, and `more`, against its header.
fn compare(place: usize, folder: &Path, file: &str, more: &[String]) {
    let constants = header::CONSTANTS.iter().map(|it| it[place]).filter(|it| it.0 != "_");
    let mut facts: Vec<_> =
        constants.map(|(name, value)| format!("(size_t){name} == {value}")).collect();
    let mut text = "template <class T> constexpr size_t target(T *) { return sizeof(T); }
        template <class R, class... P> constexpr size_t count(R (*)(P...)) { return sizeof...(P); }
        template <int N, class R, class... P> __type_pack_element<N, P...> param(R (*)(P...));\n"
        .to_owned();
    for (names, params) in header::functions().into_iter().filter(|it| it.0[place] != "_") {
        let name = names[place];
        let mut own = vec![format!("count(Of_{name}()) == {}", params.len())];
        for (at, Param(size, written)) in params.into_iter().enumerate() {
            let ty = format!("decltype(param<{at}>(Of_{name}()))");
            own.push(format!("sizeof({ty}) == {size}"));
            own.extend(written.map(|it| format!("target({ty}()) == {it}")));
        }
        let since = if LATER.contains(&name) { "HIP_VERSION >= 50500000" } else { "1" };
        let own = String::from_iter(own.iter().map(|it| format!("static_assert({it});\n")));
        text += &format!("#if {since}\nusing Of_{name} = __typeof__(&c::{name});\n{own}#endif\n");
    }
    facts.extend_from_slice(more);
    // In this form clang takes a pointer's address for a constant.
    text.extend(
        facts.iter().map(|it| format!("static_assert(__builtin_constant_p({it}) ? {it} : 0);\n")),
    );

    // Without `__cplusplus`, a header has no overloads.
    let head = format!(
        "typedef int wchar_t;\n#include <stddef.h>\n#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n#include <limits.h>
         #include <stdbool.h>\n#undef __cplusplus\nnamespace c {{\n#include <{file}>\n}}\nusing namespace c;\n"
    );
    assert!(folder.join(file).exists(), "{} is missing: run `cargo xtask test`", folder.display());
    let mut clang = Command::new(Path::new(env!("LLVM_SYS_221_PREFIX")).join("bin/clang"))
        .args(["-xc++", "-", "-std=gnu++20", "-D__HIP_PLATFORM_AMD__", "-fsyntax-only", "-w"])
        .args(["-Xclang", "-fno-wchar", "-I"])
        .arg(folder)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    clang.stdin.take().unwrap().write_all((head + &text).as_bytes()).unwrap();
    assert!(clang.wait().unwrap().success(), "clang has said why");
}

#[test]
fn each_function_and_constant_is_that_of_cuda() {
    let installed = || {
        let doctor =
            Command::new(env::var_os("GPUKERNEL_COMPILER").unwrap()).arg("doctor").output();
        let found = String::from_utf8(doctor.unwrap().stdout).unwrap();
        let mut paths = found.lines().filter_map(|it| Some(Path::new(&it[it.find('/')?..])));
        paths.find(|it| it.with_file_name("cuda.h").exists()).expect(&found).with_file_name("")
    };
    let folder = env::var_os("GPUKERNEL_TEST_CUDA_INCLUDE").map_or_else(installed, PathBuf::from);
    compare(0, &folder, "cuda.h", &[]);
}

#[test]
fn each_function_and_constant_is_that_of_hip() {
    let unpacked = || {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        repository.join("target/test-tools/libamdhip64-dev/usr/include")
    };
    let folder = env::var_os("GPUKERNEL_TEST_HIP_INCLUDE").map_or_else(unpacked, PathBuf::from);
    let [(_, since_6), (_, before_6)] = header::PROPERTIES;
    let layout = [
        format!(
            "offsetof(hipDeviceProp_t, gcnArchName) == (HIP_VERSION_MAJOR < 6 ? {before_6} : {since_6})"
        ),
        "offsetof(hipDeviceProp_t, name) == 0 && sizeof(hipDeviceProp_t) <= 4096".into(),
    ];
    compare(1, &folder, "hip/hip_runtime_api.h", &layout);
}
