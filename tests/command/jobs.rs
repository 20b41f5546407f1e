//! How many jobs run at a time.

use std::process::Command;

use support::{Project, Run};

use crate::rig::{package, ptxas};

fn assert_one_at_a_time(prepare: impl FnOnce(&Project) -> Command) {
    let project = package(ptxas::CUBINS, &["a", "b", "c"]);
    prepare(&project).env("CUDA_HOME", ptxas::watching_for_overlap(&project)).succeeds();
    assert!(project.path("ran").exists() && !project.path("overlap").exists());
}

/// Asserts that two jobs run at once: neither's `ptxas` goes on until the other's has started.
fn assert_two_at_a_time(prepare: impl FnOnce(&Project) -> Command) {
    let project = package(&format!("{}\nmax-job-seconds = 60", ptxas::CUBINS), &["a", "b"]);
    let meet = r#"echo $PPID >> "$PROJECT/workers"
                  until [ "$(sort -u "$PROJECT/workers" | wc -l)" = 2 ]; do sleep 0.02; done"#;
    prepare(&project).env("CUDA_HOME", ptxas::toolkit(&project, meet)).succeeds();
}

fn under(jobserver: &jobserver::Client, project: &Project) -> Command {
    let mut build = project.gpukernel("build -j4");
    jobserver.configure(&mut build);
    build
}

#[test]
fn j_is_the_number_of_worker_processes() {
    assert_one_at_a_time(|project| project.gpukernel("build -j1"));
    assert_two_at_a_time(|project| project.gpukernel("build -j2"));
}

#[test]
fn each_further_job_takes_a_token_and_gives_it_back() {
    let [none, one] = [0, 1].map(|tokens| jobserver::Client::new(tokens).unwrap());
    assert_one_at_a_time(|project| under(&none, project));
    assert_two_at_a_time(|project| under(&one, project));
    assert_eq!([none, one].map(|jobserver| jobserver.available().unwrap()), [0, 1]);
}

#[test]
fn a_terminal_shows_progress_and_a_pipe_does_not() {
    let project = package("targets = ['sm_80']", &["a", "b"]);
    let mut terminal = project.isolate(Command::new("script"));
    let build = r#"stty cols 100; "$COMPILER" build --no-cache"#;
    terminal.args(["--quiet", "--return", "--command", build, "/dev/null"]);
    terminal.env("COMPILER", support::compiler()).env("TERM", "xterm").env("SHELL", "/bin/sh");
    terminal.env_remove("CARGO_TARGET_DIR").env_remove("CARGO_TERM_PROGRESS_WHEN");
    terminal.succeeds().says("Building [").says("/2: `");
    project.gpukernel("build --no-cache").succeeds().never_says("Building [");
}
