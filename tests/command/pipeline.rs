//! From a publisher's checkout, or an earlier CI job, to a machine with none of our tools.

use std::process::Command;
use std::{env, fs};

use support::{Project, Run, nested_target_dir, repository};

use crate::rig::script::{EMBEDDED, HOST, script_with_compiler};
use crate::rig::{copy_folder, module};

const LIBRARY: &str = r#"//! Doubles numbers.
mod kernels { gpukernel::include_kernels!(); }

/// The chips that have an image.
pub fn chips() -> Vec<&'static str> {
    kernels::a::MODULE.images().iter().map(|image| image.chip()).collect()
}

/// Doubles four numbers, on the CPU.
pub fn double(numbers: [f32; 4]) -> gpukernel::Result<Vec<f32>> {
    let device = gpukernel::Device::cpu()?;
    let mut x = device.upload(&numbers)?;
    // SAFETY: there is one thread for each number.
    unsafe { kernels::a::load(&device)?.double(gpukernel::Launch::linear(4, 4), &mut x)? };
    x.download()
}
"#;

fn program(library: &str) -> String {
    format!(
        r#"fn main() {{
            println!("{{:?}}", {library}::chips());
            match {library}::double([1.0, 2.0, 3.0, 4.0]) {{
                Ok(numbers) => println!("{{numbers:?}}"),
                Err(error) => println!("{{error}}"),
            }}
        }}"#
    )
}

/// Cargo, offline, where no compiler of ours can be found.
fn without_our_tools(project: &Project, args: &str) -> Command {
    let path = env::var_os("PATH").unwrap();
    let folders = env::split_paths(&path).filter(|folder| !folder.join("cargo-gpukernel").exists());
    let mut cargo = project.cargo(args);
    cargo.env_remove("GPUKERNEL_COMPILER").env("PATH", env::join_paths(folders).unwrap());
    cargo.env("CARGO_NET_OFFLINE", "true");
    cargo
}

/// Has the checkout stand in for the registry.
fn patch_registry(project: &Project) {
    let patch = |name| format!("{name} = {{ path = {:?} }}\n", repository().join(name));
    let patches = ["gpukernel", "gpukernel-build"].map(patch).concat();
    project.write(".cargo/config.toml", format!("[patch.crates-io]\n{patches}"));
    project.write("Cargo.lock", fs::read(repository().join("Cargo.lock")).unwrap());
}

/// A workspace whose member `name` is a prebuilt library, with its targets set by the workspace.
fn publisher(name: &str) -> Project {
    let project = Project::empty();
    let workspace = format!(
        "[workspace]\nmembers = ['crates/lib']\nresolver = '3'\n[workspace.metadata.gpukernel]\n\
         targets = ['sm_80', 'gfx942:xnack+', 'cpu']\ncpu-hosts = ['{HOST}']\nftz = true"
    );
    let version = env!("CARGO_PKG_VERSION");
    let dependencies = format!(
        "[dependencies]\ngpukernel = '{version}'\n[build-dependencies]\ngpukernel-build = '{version}'"
    );
    project.write("Cargo.toml", workspace).write_package("crates/lib", name, &dependencies);
    project.write("crates/lib/build.rs", "fn main() { gpukernel_build::build(); }");
    project.write("crates/lib/src/lib.rs", LIBRARY).write("crates/lib/kernels/a.mlir", module("a"));
    patch_registry(&project);
    project.gpukernel("prebuild").succeeds();
    project
}

#[test]
fn a_packaged_crate_works_with_no_tool_of_ours() {
    publisher("shipped").cargo("package --offline --no-verify").succeeds();

    // It lands below a stranger's workspace, whose settings are not its own.
    let user = Project::empty();
    let rest = "[dependencies]\nshipped = { path = 'vendor/shipped-0.1.0' }\n\
                [workspace]\nexclude = ['elsewhere']\nmetadata.gpukernel.targets = ['sm_75']";
    user.write_package("", "shipped-user", rest).write("src/main.rs", program("shipped"));
    patch_registry(&user);
    fs::create_dir(user.path("vendor")).unwrap();
    let mut unpack = Command::new("tar");
    unpack.arg("-xmf").arg(nested_target_dir().join("package/shipped-0.1.0.crate"));
    unpack.current_dir(user.path("vendor")).succeeds();
    let chmod = |mode| Command::new("chmod").args(["-R", mode]).arg(user.path("vendor")).succeeds();
    chmod("a-w");
    let sources = user.files("vendor");

    let run = without_our_tools(&user, "run").succeeds();
    assert_eq!(run.stdout, "[\"sm_80\", \"gfx942:xnack+\", \"cpu\"]\n[2.0, 4.0, 6.0, 8.0]\n");
    without_our_tools(&user, "clippy --package shipped -- --deny warnings").succeeds();
    without_our_tools(&user, "doc --no-deps --package shipped").env("DOCS_RS", "1").succeeds();
    assert!(nested_target_dir().join("doc/shipped/fn.double.html").exists());
    let run = without_our_tools(&user, "run").env("GPUKERNEL_ONLY", "nvvm").succeeds();
    run.says("[\"sm_80\"]\n").says("cpu");
    assert_eq!(user.files("vendor"), sources);

    // With the compiler, another chip gets the settings of the workspace that Cargo dropped.
    script_with_compiler(&user, "vendor/shipped-0.1.0").env("GPUKERNEL_CHIPS", "sm_90").succeeds();
    assert_eq!(user.manifest(EMBEDDED).modules[0].images[0].options.ftz, Some(true));
    chmod("u+w");
}

#[test]
fn a_stale_set_fails_the_publishers_verification() {
    let project = publisher("verified");
    let package = || project.cargo("package --offline");
    package().succeeds().says("Verifying verified");

    project.edit("Cargo.toml", "ftz = true", "ftz = false");
    package().fails().says("`ftz` changed in `[workspace.metadata.gpukernel]`");
    project.gpukernel("prebuild").succeeds();

    project.edit("crates/lib/kernels/a.mlir", "2.0", "3.0");
    let output = package().env("GPUKERNEL_PREBUILT", "ignore").fails();
    output.says("`kernels/a.mlir` changed").says("run `cargo gpukernel prebuild -p verified`");

    project.edit("crates/lib/Cargo.toml", "edition", "exclude = ['gpukernel-prebuilt']\nedition");
    package().fails().says("the published crate would lose `ftz`, `targets`");
    project.edit(
        "crates/lib/Cargo.toml",
        "[dependencies]",
        "targets = ['sm_80', 'cpu']\nftz = false\n[dependencies]",
    );
    package().succeeds().says("so its users will need cargo-gpukernel");
}

#[test]
fn on_another_host_the_gpu_images_work_and_the_cpu_explains_itself() {
    let settings = "targets = ['sm_80', 'cpu']\ncpu-hosts = ['aarch64-apple-darwin']";
    let project = Project::host_crate("other-host", settings);
    project.write("kernels/a.mlir", module("a")).write("src/lib.rs", LIBRARY);
    project.write("src/main.rs", program("other_host")).gpukernel("prebuild").succeeds();
    let run = without_our_tools(&project, "run --quiet").succeeds();
    run.says("[\"sm_80\"]\n").says("only for the hosts in `cpu-hosts`");
}

#[test]
fn one_job_compiles_and_the_next_only_embeds() {
    let [first, second] = [(); 2].map(|()| {
        let checkout = Project::host_crate("two-jobs", "targets = ['sm_90', 'gfx1100', 'cpu']");
        checkout.write("kernels/a.mlir", module("a")).write("src/lib.rs", LIBRARY);
        checkout.write("src/main.rs", program("two_jobs"));
        checkout
    });
    first.gpukernel("build --out-dir kernels-out").succeeds();
    first.gpukernel("report --artifacts kernels-out --format markdown").succeeds().says("`sm_90`");

    copy_folder(&first, "kernels-out", &second, "kernels-out");
    let mut run = without_our_tools(&second, "run");
    run.env("GPUKERNEL_ARTIFACTS", "kernels-out").env("GPUKERNEL_PREBUILT", "require");
    assert_eq!(run.succeeds().stdout, "[\"sm_90\", \"gfx1100\", \"cpu\"]\n[2.0, 4.0, 6.0, 8.0]\n");
    second.edit("kernels/a.mlir", "2.0", "3.0");
    run.fails().says("`kernels/a.mlir` changed");
}
