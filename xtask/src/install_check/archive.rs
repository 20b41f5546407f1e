//! Takes the archive to a machine that has Rust and nothing else of what builds the command.

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use super::Stranger;
use crate::process::{Result, Run, command, repository, share_builds};
use crate::{dist, tutorial};

/// Hides LLVM, clang, every C and C++ header and any vendor's toolkit, and then runs its arguments.
const HIDING: &str = r#"set -e
for path in /usr/lib/llvm* /usr/lib/clang /usr/lib/*/libLLVM* /usr/lib/*/libclang* /usr/lib/*/libMLIR* \
    /usr/include /usr/local/include /usr/local/cuda* /opt/cuda /opt/rocm*; do
    if [ -L "$path" ]; then continue
    elif [ -d "$path" ]; then mount -t tmpfs hidden "$path"
    elif [ -f "$path" ]; then mount --bind /dev/null "$path"
    fi
done
! clang-22 --version >/dev/null 2>&1 || exit 1
exec "$@""#;

/// The tutorial has kernels in Rust and CUDA. These are the other languages, and the C++ library.
const SOURCES: [(&str, &str); 2] = [
    (
        "limits.hip",
        "#include <hip/hip_runtime.h>\n#include <algorithm>\n#include <limits>\n\
         __global__ void clamp(float *x) { *x = std::min(expf(*x), std::numeric_limits<float>::max()); }",
    ),
    (
        "sums.cu",
        "#include <cub/warp/warp_reduce.cuh>\n#include <cuda_fp16.h>\n\
         __global__ void sum(half *x) { __shared__ cub::WarpReduce<float>::TempStorage room;\n\
         x[0] = cub::WarpReduce<float>(room).Sum(float(x[threadIdx.x])); }",
    ),
];

/// Packs `built`, unpacks it for `stranger`, and has them follow the tutorial.
pub(super) fn check(built: &Path, stranger: &Stranger) -> Result<()> {
    let home = &stranger.home;
    let archive = dist::pack(built, &home.join("dist"), "gzip -1")?;
    let start = Instant::now();
    command("tar", "--extract --strip-components=1 --one-top-level=bin --file")
        .arg(archive)
        .current_dir(home)
        .run()?;
    let shell = || {
        let mut shell = command("unshare", "--map-root-user --mount sh -c");
        shell.args([HIDING, "sh", "sh", "-c"]).env("PATH", &stranger.path);
        isolate(&mut shell, home);
        shell
    };
    tutorial::follow("docs/tutorial.md", home, shell)?;
    eprintln!("The tutorial took {} s", start.elapsed().as_secs());

    fs::copy(repository().join("examples/demo/kernels/softmax.mlir"), home.join("softmax.mlir"))?;
    SOURCES.iter().try_for_each(|(name, text)| fs::write(home.join(name), text))?;
    let compile = "cargo gpukernel compile softmax.mlir limits.hip sums.cu --chips sm_80,gfx942,cpu --out-dir out";
    shell().arg(compile).current_dir(home).run()
}

fn isolate(shell: &mut Command, home: &Path) {
    for (name, _) in env::vars_os() {
        let is_ours = ["GPUKERNEL_", "CUDA_", "ROCM_", "LLVM_", "CXX"];
        if is_ours.iter().any(|it| name.to_string_lossy().starts_with(it))
            && name != "GPUKERNEL_SDK_CHANNEL"
        {
            shell.env_remove(name);
        }
    }
    shell.env("XDG_CACHE_HOME", home.join("cache")).env("XDG_DATA_HOME", home.join("data"));
    shell.env("CARGO_TERM_COLOR", "never");
    // Offline, Cargo takes the versions of other people's crates that are here, and built already.
    share_builds(shell).env("CARGO_NET_OFFLINE", "true");
}
