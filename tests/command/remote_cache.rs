//! The cache that machines share. Each [`Project`] is a machine, with a local cache of its own.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::Mutex;

use support::{Output, Project, Run};

use crate::rig::mock::{Mock, response};
use crate::rig::servers::{PASSWORD, Server, USER};
use crate::rig::{
    DAMAGES, SET, assert_is_true_build, damage, eventually, math_module, messages, package, tally,
};

const READ_ONLY: (&str, &str) = ("GPUKERNEL_REMOTE_CACHE_MODE", "read-only");

/// A machine with four jobs, two of which depend on vendor files.
fn machine() -> Project {
    let project = package("targets = ['sm_80', 'gfx942']", &["a"]);
    project.write("kernels/math.mlir", math_module("math"));
    project
}

/// A command that uses `store`, and none of the developer's credentials or proxies.
fn with_store(project: &Project, args: &str, store: &str) -> Command {
    let mut command = project.gpukernel(args);
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("AWS_") {
            command.env_remove(name);
        }
    }
    for name in ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"] {
        command.env(name, project.path("no-such-file"));
    }
    command.env("GPUKERNEL_REMOTE_CACHE", store).env("NO_PROXY", "127.0.0.1");
    command
}

/// What every kind of store must do.
fn check_store(store: &str, credentials: &[(&str, &str)]) {
    let build = |project: &Project, more: &[(&str, &str)]| {
        let mut build = with_store(project, "build --message-format json", store);
        let output = build.envs([credentials, more].concat()).succeeds();
        let finished = output.never_says("warning").messages().pop().unwrap();
        finished["compiled"].as_u64().unwrap()
    };
    assert_eq!(build(&machine(), &[READ_ONLY]), 4);
    assert_eq!(build(&machine(), &[]), 4, "a read-only build wrote to the store");
    let last = machine();
    assert_eq!(build(&last, &[READ_ONLY]), 0);
    assert_eq!(tally(&mut last.gpukernel("build")), (0, 4), "hits are kept locally");
    assert_is_true_build(&last, SET);
}

#[track_caller]
fn assert_one_discreet_warning(build: &mut Command, why: &str) -> Output {
    let output = build.succeeds();
    output.says("Finished 4 compiled").says(why).never_says(PASSWORD).never_says(USER);
    assert_eq!(output.stderr.matches("warning").count(), 1, "{output}");
    output
}

#[test]
fn a_shared_folder() {
    let shared = Project::empty();
    let store = shared.path("store");
    let project = machine();
    let mut build = with_store(&project, "build", store.to_str().unwrap());
    assert_one_discreet_warning(build.envs([READ_ONLY]), "folder does not exist");
    std::fs::create_dir(&store).expect("a read-only build makes no folder");
    check_store(store.to_str().unwrap(), &[]);

    for change in DAMAGES {
        shared.files("store").keys().for_each(|name| damage(&store.join(name), change));
        let project = machine();
        let mut build = with_store(&project, "build", &format!("file://{}", store.display()));
        assert_eq!(tally(&mut build), (4, 0));
        assert_is_true_build(&project, SET);
    }
}

#[test]
fn a_webdav_server() {
    let server = Server::webdav();
    let url = |login: &str| format!("http://{login}127.0.0.1:{}/cache", server.port);
    check_store(&url(&format!("{USER}:{PASSWORD}@")), &[]);
    assert!(server.folder.files("files/cache").len() >= 4);

    let project = machine();
    let mut build = with_store(&project, "build", &url(""));
    build.env("GPUKERNEL_REMOTE_CACHE_USER", USER);
    assert_eq!(tally(build.env("GPUKERNEL_REMOTE_CACHE_PASSWORD", PASSWORD)), (0, 4));

    let wrong = url(&format!("{USER}:{PASSWORD}-wrong@"));
    assert_one_discreet_warning(&mut with_store(&machine(), "build -v", &wrong), "credentials");
    with_store(&project, "doctor", &wrong).succeeds().says("WebDAV").never_says(PASSWORD);
}

#[test]
fn an_s3_bucket() {
    let server = Server::s3();
    let at = |prefix| format!("s3://kernels/{prefix}?endpoint=http://127.0.0.1:{}", server.port);
    eventually("the bucket to take uploads", || {
        let output = with_store(&machine(), "build", &at("first")).envs(KEYS).succeeds();
        (!output.stderr.contains("warning")).then_some(())
    });
    let store = at("ci");
    check_store(&store, &KEYS);

    let project = machine();
    let mut build = with_store(&project, "build -v", &store);
    build.env("AWS_ACCESS_KEY_ID", USER).env("AWS_SECRET_ACCESS_KEY", format!("{PASSWORD}-wrong"));
    assert_one_discreet_warning(&mut build, "permission was denied");
}

#[test]
fn instance_metadata_is_asked_only_on_request() {
    let [bucket, metadata] = [(); 2].map(|()| Mock::start(|_| response(404, b"")));
    let build = |query: &str| {
        let (project, store) =
            (machine(), format!("s3://kernels?endpoint={}{query}", bucket.url()));
        let mut build = with_store(&project, "build", &store);
        build.env("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata.url());
        assert_one_discreet_warning(&mut build, "credentials");
    };
    build("");
    assert_eq!(metadata.requests(), [""; 0]);
    build("&instance-metadata=true");
    assert!(metadata.requests()[0].contains("/latest/"));
}

#[test]
fn a_dead_slow_or_talkative_store_costs_one_warning() {
    let check = |address: String, why: &str| {
        let (project, store) = (machine(), format!("http://{USER}:{PASSWORD}@{address}/cache"));
        let mut build = with_store(&project, "build -v", &store);
        assert_one_discreet_warning(build.env("GPUKERNEL_REMOTE_CACHE_TIMEOUT", "1"), why);
    };
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    check(closed.to_string(), "Connection refused");

    let silent = Mock::start(|_| Vec::new());
    check(silent.address.to_string(), "cannot read the remote cache: it did not answer in time");
    assert!(silent.requests().len() <= 4, "it was asked again after it had failed");

    let stalls_uploads =
        Mock::start(|head| if head.starts_with("GET") { response(404, b"") } else { Vec::new() });
    check(stalls_uploads.address.to_string(), "the remote cache: it did not answer in time");

    let talkative = Mock::start(|_| response(500, format!("{USER} {PASSWORD}").as_bytes()));
    check(talkative.address.to_string(), "cannot read the remote cache");
}

#[test]
fn a_busy_store_is_asked_again() {
    let asked = Mutex::new(BTreeSet::new());
    let busy = Mock::start(move |head| {
        let is_first = asked.lock().unwrap().insert(head.to_owned());
        response(if is_first { 503 } else { 404 }, b"")
    });
    with_store(&machine(), "build", &busy.url()).envs([READ_ONLY]).succeeds().never_says("warning");
    assert_eq!(busy.requests().len(), 8);
}

#[test]
fn a_bad_address_is_refused_without_repeating_it() {
    let project = machine();
    let output = with_store(&project, "build", &format!("ftp://me:{PASSWORD}@127.0.0.1")).fails();
    output.says("cannot use `GPUKERNEL_REMOTE_CACHE`").never_says(PASSWORD);
}

#[test]
fn a_matrix_fills_the_cache_and_a_last_job_assembles() {
    let shared = Project::empty();
    let store = shared.root().to_str().unwrap();
    let modules = ["a", "b", "c", "d", "e", "f"];
    let machine = |modules: &[&str]| package("targets = ['sm_80', 'gfx942']", modules);
    let share = |k: u32, project: Project| -> BTreeSet<_> {
        let mut build = with_store(&project, &format!("build --partition {k}/3"), store);
        let jobs = messages(&mut build, "job");
        assert!(!project.path(SET).exists(), "a share is no artifact set");
        jobs.iter().map(|job| format!("{} {}", job["module"], job["chip"])).collect()
    };
    let shares = [1, 2, 3].map(|k| share(k, machine(&modules)));
    assert!(shares.iter().all(|share| !share.is_empty()));
    assert_eq!(shares.iter().map(BTreeSet::len).sum::<usize>(), 12);

    let last = machine(&modules);
    assert_eq!(tally(&mut with_store(&last, "build", store)), (0, 12));
    assert_is_true_build(&last, SET);

    let with_more = share(2, machine(&[&["_first"], &modules[..]].concat()));
    assert!(with_more.is_superset(&shares[1]), "a new module moved the others");
    last.gpukernel("build --partition 4/3").fails().says("K counts from 1 to N");
}

const KEYS: [(&str, &str); 2] = [("AWS_ACCESS_KEY_ID", USER), ("AWS_SECRET_ACCESS_KEY", PASSWORD)];

#[test]
fn a_bucket_that_may_not_be_listed_is_still_filled() {
    let bucket = Mock::start(|head| match head.starts_with("PUT") {
        true => response(200, b""),
        false => response(403, b"<Error><Code>AccessDenied</Code></Error>"),
    });
    let (project, store) = (machine(), format!("s3://kernels?endpoint={}", bucket.url()));
    with_store(&project, "build", &store).envs(KEYS).succeeds().never_says("warning");
    assert!(bucket.requests().iter().filter(|head| head.starts_with("PUT")).count() >= 4);
}

#[test]
fn the_region_can_come_from_awss_own_configuration() {
    for (profile, region) in [(None, "eu-west-1"), (Some("ci"), "ap-south-1")] {
        let (project, bucket) = (machine(), Mock::start(|_| response(404, b"")));
        project.write(
            "config",
            "[default]\r\nregion = eu-west-1\r\n[profile ci]\r\nregion=ap-south-1\r\n",
        );
        let mut build =
            with_store(&project, "build", &format!("s3://kernels?endpoint={}", bucket.url()));
        build.envs(KEYS).envs([READ_ONLY]).envs(profile.map(|name| ("AWS_PROFILE", name)));
        build.env("AWS_CONFIG_FILE", project.path("config")).succeeds();
        assert!(bucket.requests()[0].contains(&format!("/{region}/s3/aws4_request")));
    }
}

#[test]
fn an_endless_answer_is_cut_off() {
    for head in ["200 \r\ncontent-length: 1000000000000", "404 \r\nconnection: close"] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let store = format!("http://{}/cache", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                _ = stream.read(&mut [0; 4096]);
                _ = write!(stream, "HTTP/1.1 {head}\r\n\r\n");
                while stream.write_all(&[0; 1 << 16]).is_ok() {}
            }
        });
        let project = machine();
        let mut build = with_store(&project, "build", &store);
        assert_one_discreet_warning(
            build.env("GPUKERNEL_REMOTE_CACHE_TIMEOUT", "60"),
            "larger than 256",
        );
    }
}
