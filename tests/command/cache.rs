//! Nothing is compiled twice, and nothing stale is used.

use std::fs::{self, File};
use std::time::SystemTime;

use support::{Project, Run, llvm_tool, vendor_tool};

use crate::rig::script::script_with_compiler;
use crate::rig::{
    DAMAGES, SET, assert_is_true_build, damage, math_module, messages, module, package, ptxas,
    tally,
};

const BOTH: &str = "targets = ['sm_80', 'gfx942']";

#[test]
fn times_paths_and_cleaning_compile_nothing() {
    let project = package(BOTH, &["a", "b"]);
    let build = || tally(&mut project.gpukernel("build"));
    assert_eq!(build(), (4, 0));
    assert_eq!(build(), (0, 4));

    File::open(project.path("kernels/a.mlir")).unwrap().set_modified(SystemTime::now()).unwrap();
    fs::rename(project.path("kernels/b.mlir"), project.path("kernels/moved.mlir")).unwrap();
    fs::remove_dir_all(project.path("target")).unwrap();
    assert_eq!(build(), (0, 4));
    assert_is_true_build(&project, SET);

    let checkout = package(BOTH, &["a", "b"]);
    let mut build = checkout.gpukernel("build");
    assert_eq!(tally(build.env("GPUKERNEL_CACHE_DIR", project.cache_dir())), (0, 4));
}

#[test]
fn the_build_script_and_the_command_share_it() {
    let project = package(BOTH, &["a"]);
    script_with_compiler(&project, "").succeeds();
    assert_eq!(tally(&mut project.gpukernel("build")), (0, 2));
}

#[test]
fn an_edit_compiles_its_module_alone_and_going_back_compiles_nothing() {
    let project = Project::package("p", BOTH);
    let build_with = |first: String| {
        project.write("kernels/all.mlir", first + &module("b") + &module("c"));
        tally(&mut project.gpukernel("build"))
    };
    assert_eq!(build_with(module("a")), (6, 0));
    assert_eq!(build_with(module("a").replace("2.0 : f32", "3.0 : f32\n\n")), (2, 4));
    assert_is_true_build(&project, SET);
    assert_eq!(build_with(module("a")), (0, 6));
}

#[test]
fn warnings_replay_at_todays_line() {
    let project = package("targets = ['sm_80']\ncalling-convention = 'descriptor'", &["a"]);
    project.gpukernel("build").succeeds().says("warning").says("kernels/a.mlir:2:");
    fs::remove_file(project.path("kernels/a.mlir")).unwrap();
    project.write("kernels/moved.mlir", format!("\n\n\n{}", module("a")));
    let output = project.gpukernel("build").succeeds();
    output.says("0 compiled, 1 cached").says("noalias").says("kernels/moved.mlir:5:");
}

#[test]
fn no_image_or_cpu_error_keeps_a_stale_line() {
    let with_assertion = module("a").replace(
        "    memref.store",
        "    %ok = arith.cmpf ord, %old, %old : f32\n    cf.assert %ok, \"NaN\"\n    memref.store",
    );
    for (debug, source) in [(false, module("a")), (false, with_assertion), (true, module("a"))] {
        let settings = format!("targets = ['sm_80', 'gfx942', 'cpu']\ndebug = {debug}");
        let project = Project::package("p", &settings);
        let mut sets = Vec::new();
        let below = format!("// A comment.\n{source}");
        for text in [&source, &below, &below.replace("    %old =", "\n    %old =")] {
            project.write("kernels/a.mlir", text).gpukernel("build").succeeds();
            assert_is_true_build(&project, SET);
            sets.push(project.manifest(SET).modules);
        }
        assert!(sets[0] != sets[1] && sets[1] != sets[2], "the sets hold no lines");
    }
}

#[test]
fn verbose_says_why() {
    let project = package("targets = ['sm_80']\nlink = ['lib.bc']", &["a"]);
    let library = |value: u32| {
        project.write("lib.ll", format!("define i32 @unused() {{ ret i32 {value} }}"));
        llvm_tool("llvm-as").arg(project.path("lib.ll")).succeeds();
    };
    let check = |why: &str| _ = project.gpukernel("build -v").succeeds().says(why);
    library(1);
    check("Compiled `a` for sm_80: it is new");
    check("Fresh `a` for sm_80: in the cache");
    project.edit("kernels/a.mlir", "2.0", "4.0");
    check("Compiled `a` for sm_80: its source changed");
    project.edit("Cargo.toml", "link =", "ftz = true\nlink =");
    check("Compiled `a` for sm_80: its options changed");
    library(2);
    check("Compiled `a` for sm_80: a linked library changed");
    project.gpukernel("build -v --no-cache").succeeds().says("the cache is off");
}

#[test]
fn another_compiler_compiles_again() {
    let project = package("targets = ['sm_80']", &["a"]);
    project.gpukernel("build").succeeds();
    let note = [[4, 20, 3].map(u32::to_le_bytes).as_flattened(), b"GNU\0", &[7; 20]].concat();
    project.write("note", note);
    let mut copy = llvm_tool("llvm-objcopy");
    copy.args(["--update-section=.note.gnu.build-id=note", "--strip-all"]).arg(support::compiler());
    copy.arg("other").current_dir(project.root()).succeeds();
    let mut other = project.isolate(std::process::Command::new(project.path("other")));
    other.args(["build", "-v", "--out-dir=out"]).succeeds().says("the compiler changed");
}

#[test]
fn a_vendor_tool_counts_only_for_the_jobs_that_used_it() {
    let settings = format!("{BOTH}\nmodules = [{{ match = 'cubin', formats = ['cubin'] }}]");
    let project = package(&settings, &["cubin", "plain"]);
    project.write("kernels/math.mlir", math_module("math"));
    let compiled_with = |ptxas: &str| {
        let mut build = project.gpukernel("build");
        let jobs = messages(build.env("CUDA_HOME", ptxas::toolkit(&project, ptxas)), "job");
        let compiled = jobs.iter().filter(|job| job["cached"] == false);
        compiled.map(|job| format!("{} {} {}", job["module"], job["chip"], job["why"])).collect()
    };
    let _: Vec<_> = compiled_with("# One release.");
    assert_eq!(compiled_with("# Another."), [r#""cubin" "sm_80" "ptxas changed""#]);
    assert_eq!(compiled_with("# One release."), [""; 0]);

    let libdevice = project.path("cuda/nvvm/libdevice/libdevice.10.bc");
    fs::remove_file(&libdevice).unwrap();
    let mut rewrite = llvm_tool("llvm-extract");
    rewrite.args(["--func=__nv_tanf", "--recursive", "--keep-const-init", "--rglob=.*", "-o"]);
    rewrite.args([libdevice, vendor_tool("libdevice")]).succeeds();
    assert_eq!(compiled_with("# One release."), [r#""math" "sm_80" "libdevice changed""#]);
}

#[test]
fn a_result_is_not_stored_under_a_tool_that_came_while_it_ran() {
    let project = package(ptxas::CUBINS, &["a"]);
    let swap = r#"[ -e "$PROJECT/swapped" ] || echo '# New.' >> "$0"; touch "$PROJECT/swapped""#;
    let cuda = ptxas::toolkit(&project, swap);
    let build = || tally(project.gpukernel("build").env("CUDA_HOME", &cuda));
    assert_eq!([build(), build(), build()], [(1, 0), (1, 0), (0, 1)]);
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let project = package(BOTH, &["a"]);
    project.write("kernels/math.mlir", math_module("math")).gpukernel("build").succeeds();
    for change in DAMAGES {
        let entries = project.files(project.cache_dir());
        entries.keys().for_each(|name| damage(&project.cache_dir().join(name), change));
        let output = project.gpukernel("build -v").succeeds();
        output.says("Finished 4 compiled").says("its cache entry was damaged");
        assert_is_true_build(&project, SET);
        assert_eq!(tally(&mut project.gpukernel("build")), (0, 4));
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_one_warning() {
    let project = package(BOTH, &["a", "b"]);
    let mut build = project.gpukernel("build");
    let output = build.env("GPUKERNEL_CACHE_DIR", project.path("Cargo.toml/cache")).succeeds();
    assert_eq!(output.stderr.matches("warning: cannot write to the cache").count(), 1);
    assert_is_true_build(&project, SET);
}

#[test]
fn no_cache_neither_reads_nor_writes() {
    let project = package(BOTH, &["a"]);
    assert_eq!(tally(&mut project.gpukernel("build --no-cache")), (2, 0));
    assert!(!project.cache_dir().exists());
    project.gpukernel("build").succeeds();
    assert_eq!(tally(&mut project.gpukernel("build --no-cache")), (2, 0));
}

fn size(project: &Project) -> u64 {
    messages(&mut project.gpukernel("cache info"), "cache")[0]["bytes"].as_u64().unwrap()
}

#[test]
fn over_its_limit_it_drops_the_least_recently_used() {
    let project = package("", &["a"]);
    let build = |chip: &str, limit: u64| {
        let mut build = project.gpukernel(&format!("build --chips {chip}"));
        tally(build.env("GPUKERNEL_CACHE_SIZE", limit.to_string()))
    };
    for chip in ["gfx906", "gfx908", "gfx90a", "gfx906"] {
        build(chip, u64::from(u32::MAX));
    }
    let limit = size(&project) * 5 / 4;
    build("gfx942", limit);
    assert!(size(&project) <= limit);
    assert_eq!(build("gfx906,gfx942", limit), (0, 2));
    assert_eq!(build("gfx908", limit), (1, 0));
}

#[test]
fn clean_removes_entries_and_nothing_else() {
    let project = package(BOTH, &["a"]);
    project.gpukernel("build").succeeds();
    project.write(project.cache_dir().join("mine.txt"), "kept");
    assert!(size(&project) > 1000);
    project.gpukernel("cache info").succeeds().says(project.cache_dir().to_str().unwrap());
    project.gpukernel("cache clean").succeeds().says("Removed");
    assert_eq!((size(&project), project.files(project.cache_dir()).len()), (0, 1));
    assert_eq!(tally(&mut project.gpukernel("build")), (2, 0));
}
