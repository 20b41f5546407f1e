//! The device test suite: every kernel with a known answer and every call of the run time, on the
//! device that `GPUKERNEL_DEVICE` names or else the best one. Arguments choose checks by a part of
//! their names.
//!
//! A kernel that crashes takes its context or its process along. So the checks run in a child
//! process, and a new one goes on after each failure.

mod checks;
#[expect(dead_code, reason = "the compiler's tests use the rest")]
#[path = "../../compiler/directives.rs"]
mod directives;
#[path = "../../compiler/launch.rs"]
mod launch;
mod listening;
#[path = "../../compiler/runs.rs"]
mod runs;
mod timings;

mod kernels {
    gpukernel::include_kernels!();
}

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use checks::Check;
use gpukernel::Device;
use listening::launch_and_listen;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// In a child, the number of the first check that it runs.
const FIRST: &str = "GPUKERNEL_TEST_FIRST_CHECK";

/// What a child prints after each check that passes, and before that one's figures.
const PASSED: &str = "<passed>";

const PATIENCE: Duration = Duration::from_secs(120);

/// How much of a failure's output the report has.
const MOST_LINES: usize = 12;

fn main() -> Result<ExitCode> {
    let (device, words) = (Device::open()?, Vec::from_iter(env::args().skip(1)));
    let mut checks = checks::all();
    checks.retain(|it| words.is_empty() || words.iter().any(|word| it.title().contains(word)));
    if let Ok(first) = env::var(FIRST) {
        for check in &checks[first.parse()?..] {
            println!("\n{PASSED}{}", (check.run)(&device)?);
        }
        return Ok(ExitCode::SUCCESS);
    }

    let (start, mut outcomes) = (Instant::now(), Vec::new());
    while outcomes.len() < checks.len() {
        go_on(&words, checks.len(), &mut outcomes)?;
    }
    report(&device, &checks, &outcomes, start.elapsed())?;
    let has_passed = !outcomes.is_empty() && outcomes.iter().all(|it| it.is_ok());
    Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A check's figures, or what it said before it failed.
type Outcome = std::result::Result<String, Vec<String>>;

/// Has one child add outcomes, up to its first failure.
fn go_on(words: &[String], count: usize, outcomes: &mut Vec<Outcome>) -> Result {
    let (reader, writer) = io::pipe()?;
    let mut child = Command::new(env::current_exe()?)
        .args(words)
        .envs([(FIRST, &*outcomes.len().to_string()), ("RUST_BACKTRACE", "0")])
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    let (sender, lines) = mpsc::channel();
    let read = BufReader::new(reader).split(b'\n').map_while(io::Result::ok);
    thread::spawn(move || {
        read.map(|it| String::from_utf8_lossy(&it).into_owned()).try_for_each(|it| sender.send(it))
    });

    let (mut said, mut deadline) = (Vec::new(), Instant::now() + PATIENCE);
    let ending = loop {
        match lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(line) if line.starts_with(PASSED) => {
                outcomes.push(Ok(line[PASSED.len()..].to_owned()));
                (said, deadline) = (Vec::new(), Instant::now() + PATIENCE);
            }
            Ok(line) => said.extend((!line.is_empty() && said.len() < MOST_LINES).then_some(line)),
            Err(RecvTimeoutError::Disconnected) => break child.wait()?.to_string(),
            Err(RecvTimeoutError::Timeout) => {
                child.kill().and(child.wait())?;
                break format!("it did not end in {PATIENCE:?}");
            }
        }
    };
    if outcomes.len() < count {
        outcomes.push(Err([said, vec![ending]].concat()));
    }
    Ok(())
}

/// Prints Markdown, for a bug report.
fn report(device: &Device, checks: &[Check], outcomes: &[Outcome], time: Duration) -> Result {
    let (os, architecture) = (env::consts::OS, env::consts::ARCH);
    println!("# gpukernel's device tests\n\n- {device}, on {architecture} {os}");
    println!(
        "- {:?}\n- {:?}\n- {} checks in {time:.1?}\n",
        device.properties(),
        device.memory()?,
        checks.len()
    );

    let mut groups = BTreeMap::<_, [usize; 2]>::new();
    for (check, outcome) in checks.iter().zip(outcomes) {
        groups.entry(check.group).or_default()[usize::from(outcome.is_err())] += 1;
    }
    println!("| Checks | Passed | Failed |\n|---|---|---|");
    groups
        .iter()
        .for_each(|(group, [passed, failed])| println!("| {group} | {passed} | {failed} |"));
    println!("\n| Timed | Median |\n|---|---|");
    for (check, figures) in
        checks.iter().zip(outcomes).filter_map(|(check, it)| Some((check, it.as_ref().ok()?)))
    {
        if !figures.is_empty() {
            println!("| {} | {figures} |", check.name);
        }
    }
    for (check, said) in
        checks.iter().zip(outcomes).filter_map(|(check, it)| Some((check, it.as_ref().err()?)))
    {
        println!("\nFailed: {}\n\n```text\n{}\n```", check.title(), said.join("\n"));
    }
    Ok(())
}
