//! No fault may hang a build, leave a worker running, or leave something wrong that a later build
//! trusts.

use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Output, Stdio};
use std::thread;
use std::time::Instant;

use gpukernel_build::shared::set::ArtifactSet;
use support::{Project, Run};

use crate::rig::{SET, assert_is_true_build, eventually, module, package, ptxas, tally};

const TARGETS: &str = "targets = ['sm_80', 'gfx942']";

/// The ids and command lines of the live processes that work for `project`. All inherit the
/// variable that names its cache.
fn processes(project: &Project) -> Vec<(String, String)> {
    let mark = format!("GPUKERNEL_CACHE_DIR={}\0", project.cache_dir().display());
    let read = |id: &str, file| -> String {
        String::from_utf8_lossy(&fs::read(format!("/proc/{id}/{file}")).unwrap_or_default()).into()
    };
    let ids = fs::read_dir("/proc").unwrap().flatten().flat_map(|it| it.file_name().into_string());
    let ours = ids.filter(|id| read(id, "environ").contains(&mark));
    ours.map(|id| (id.clone(), read(&id, "cmdline"))).collect()
}

#[track_caller]
pub(crate) fn assert_nothing_runs(project: &Project) {
    eventually("the workers and their tools to end", || {
        processes(project).is_empty().then_some(())
    });
}

fn workers(project: &Project) -> impl Iterator<Item = String> {
    processes(project).into_iter().filter(|it| it.1.ends_with("worker\0")).map(|it| it.0)
}

/// Signals a process or group that the test started. It may have ended already.
fn signal(name: &str, id: &str) {
    Command::new("sh").args(["-c", r#"kill -s "$0" -- "$1""#, name, id]).run();
}

fn start(build: &mut Command) -> Child {
    build.process_group(0).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Has `strike` hit builds at points spread over a build's time. Each build has new work to do, and
/// an older set to replace. A strike can come too early or too late, so this goes on until several
/// builds have ended as `is_hit` expects.
fn strike_at_random(strike: impl Fn(&Project, &mut Child), is_hit: impl Fn(&Output) -> bool) {
    let names = ["a", "b", "c"];
    let project = package(TARGETS, &names);
    let started = Instant::now();
    project.gpukernel("build --out-dir out").succeeds();
    let (whole, mut random) = (started.elapsed(), fastrand::Rng::with_seed(22));
    let mut hits = 0;
    for round in 0.. {
        if round >= 8 && hits >= 3 {
            break;
        }
        assert!(round < 200, "only {hits} of {round} strikes hit a build");
        for name in names {
            let source = module(name).replace("2.0", &format!("{round}.5"));
            project.write(format!("kernels/{name}.mlir"), source);
        }
        let mut build = start(&mut project.gpukernel("build -j2 --out-dir out"));
        thread::sleep(whole.mul_f64((f64::from(round % 8) + random.f64()) / 8.0));
        strike(&project, &mut build);
        let output = build.wait_with_output().unwrap();
        assert!(output.status.success() || is_hit(&output), "{output:?}");
        hits += u32::from(is_hit(&output));
        assert_nothing_runs(&project);
        project.gpukernel("build --out-dir out").succeeds();
        assert_is_true_build(&project, "out/p");
    }
}

#[test]
fn killing_the_command_at_any_point() {
    strike_at_random(|_, build| build.kill().unwrap(), |output| output.status.signal() == Some(9));
}

#[test]
fn killing_a_worker_at_any_point() {
    strike_at_random(
        |project, _| workers(project).take(1).for_each(|id| signal("KILL", &id)),
        |output| {
            output.status.code() == Some(1)
                && String::from_utf8_lossy(&output.stderr).contains("the compiler was killed while")
        },
    );
}

/// Starts a build, and waits until it is stuck in `ptxas`.
fn stuck(project: &Project) -> Child {
    let cuda = ptxas::toolkit(project, r#"touch "$PROJECT/stuck"; sleep 600"#);
    // Tests that a shell runs in the background would pass on that Ctrl-C is ignored.
    let mut build = project.isolate(Command::new("env"));
    build.arg("--default-signal").arg(support::compiler()).args(["build", "--out-dir=out"]);
    let build = start(build.env("CUDA_HOME", cuda));
    eventually("ptxas to start", || fs::remove_file(project.path("stuck")).ok());
    build
}

#[test]
fn ctrl_c_and_kill_end_a_worker_and_its_tool() {
    let project = package(ptxas::CUBINS, &["a"]);
    for name in ["INT", "TERM", "KILL"] {
        let mut build = stuck(&project);
        // A terminal signals the whole foreground group.
        signal(name, &format!("-{}", build.id()));
        assert!(!eventually("the command to end", || build.try_wait().unwrap()).success());
        assert_nothing_runs(&project);
        assert!(!project.path("out").exists());
    }
    assert_eq!(tally(&mut project.gpukernel("build")), (1, 0));
}

#[test]
fn a_killed_worker_is_named_and_takes_its_tool_along() {
    let project = package(ptxas::CUBINS, &["a"]);
    let build = stuck(&project);
    workers(&project).for_each(|id| signal("KILL", &id));
    let output = build.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1));
    assert!(said.contains("the compiler was killed while compiling `a` for sm_80"), "{said}");
    assert_nothing_runs(&project);
}

#[test]
fn a_ptxas_that_fails_or_is_too_old() {
    let project = package(ptxas::CUBINS, &["a"]);
    let with_ptxas = |commands: &str| {
        project.gpukernel("build").env("CUDA_HOME", ptxas::toolkit(&project, commands)).fails()
    };
    with_ptxas("echo 'out of cheese' >&2; exit 1").says("out of cheese").says("`a`");
    with_ptxas("kill -KILL $$").says("cannot assemble the module `a` for sm_80");
    with_ptxas("echo rubbish > output; exit 0").says("cannot assemble the module `a` for sm_80");
    assert!(!project.path(SET).exists());

    // The pinned ptxas knows PTX up to 8.8.
    let cuda = ptxas::toolkit(&project, "sed -i 's/^.version .*/.version 99.0/' input.ptx");
    let output = project.gpukernel("build").env("CUDA_HOME", cuda).fails();
    output.says("needs PTX 99.0").says("knows only up to ");
    let output = project.gpukernel("build --chips sm_110").fails();
    output.says("needs PTX 9.0 on sm_110").says("is of CUDA 12.9");
}

/// A build on a disk that fills up: no file can grow past `blocks` of 512 bytes.
fn on_a_full_disk(project: &Project, blocks: u32, args: &str) -> Command {
    let mut shell = project.isolate(Command::new("sh"));
    shell.arg("-c").arg(format!(r#"trap '' XFSZ; ulimit -f {blocks}; exec "$0" {args}"#));
    shell.arg(support::compiler());
    shell
}

#[test]
fn a_full_disk_leaves_the_old_set_whole() {
    let project = package(TARGETS, &["a"]);
    project.gpukernel("build --out-dir out").succeeds();
    let before = project.files("out");
    for blocks in [0, 1, 4] {
        // With a cold cache the compiler and the cache meet it first, with a warm one the set does.
        project.edit("kernels/a.mlir", "2.0", &format!("{blocks}2.0"));
        for _ in ["cold", "warm"] {
            on_a_full_disk(&project, blocks, "build --out-dir out").fails().says("File too large");
            assert_eq!(project.files("out"), before);
            project.gpukernel("build").succeeds();
        }
        assert_is_true_build(&project, SET);
    }
}

#[test]
fn an_interrupted_move_into_place_is_refused_and_then_finished() {
    let project = package(TARGETS, &["a"]);
    project.gpukernel("build --out-dir out").succeeds();
    project.edit("kernels/a.mlir", "2.0", "3.0").write("kernels/b.mlir", module("b"));
    project.gpukernel("build --out-dir new").succeeds();
    for (name, bytes) in project.files("new/p") {
        let has_moved = name.extension().is_some_and(|extension| extension == "ptx");
        let folder = project.path(if has_moved { "out/p" } else { "out/p/.gpukernel-staging" });
        project.write(folder.join(name), bytes);
    }
    assert!(ArtifactSet::read(&project.path("out/p")).is_err());
    project.gpukernel("build --out-dir out").succeeds();
    assert_is_true_build(&project, "out/p");
}

#[test]
fn eight_builds_at_once_on_one_cache_and_one_folder() {
    let project = package(TARGETS, &["a", "b", "c"]);
    let chips = ["sm_80,gfx942", "sm_80", "gfx942,sm_90", "sm_90"];
    thread::scope(|scope| {
        for chips in chips.iter().cycle().take(8) {
            let mut build = project.gpukernel(&format!("build --out-dir out --chips {chips}"));
            scope.spawn(move || _ = build.succeeds().never_says("warning"));
        }
    });
    let set = ArtifactSet::read(&project.path("out/p")).unwrap();
    assert_eq!(project.files("out/p").len(), set.files.len() + 1);
    assert_eq!(tally(&mut project.gpukernel("build --out-dir out")), (0, 6));
    assert_is_true_build(&project, "out/p");
}

#[test]
fn out_dir_loses_no_file_that_is_not_ours() {
    let project = package(TARGETS, &["a", "b"]);
    project.write("out/p/notes.txt", "mine").write("out/p/b/notes.txt", "mine");
    project.gpukernel("build --out-dir out").succeeds();
    project.write("out/p/b/sm_80.ptx", "mine");
    fs::remove_file(project.path("kernels/b.mlir")).unwrap();
    project.gpukernel("build --out-dir out").succeeds();
    assert!(!project.path("out/p/b/gfx942.hsaco").exists());

    project.write("out/p/a/sm_90.ptx", "mine").write("other/p/gpukernel.json", "mine");
    project.gpukernel("build --out-dir out --chips sm_90").fails().says("is in the way");
    project.gpukernel("build --out-dir other").fails().says("is in the way");
    for file in ["notes.txt", "b/notes.txt", "b/sm_80.ptx", "a/sm_90.ptx"] {
        assert_eq!(project.read(format!("out/p/{file}")), "mine");
    }
    assert_eq!(project.read("other/p/gpukernel.json"), "mine");
}

#[test]
fn a_tool_that_cuts_its_file_short_and_succeeds_is_not_believed() {
    let project = package(ptxas::CUBINS, &["a"]);
    let shorten = format!(
        r#"{:?} "$@" || exit; truncate -s -100 output; exit 0"#,
        support::vendor_tool("ptxas")
    );
    let toolkit = ptxas::toolkit(&project, &shorten);
    for _ in ["cold", "warm"] {
        project
            .gpukernel("build")
            .env("CUDA_HOME", &toolkit)
            .fails()
            .says("what it wrote is not whole");
    }
}
