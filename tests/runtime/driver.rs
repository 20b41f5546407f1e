//! Runs a test in a process of its own, whose drivers are the stand-in.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard};
use std::{env, fs, thread};

use gpukernel::{Device, DeviceKind};
use stand_in::{Event, Launched, Machine};

/// Set in the test's own process.
const INSIDE: &str = "GPUKERNEL_TEST_INSIDE";

/// The names that a machine without the vendors' toolkits has its drivers under.
pub(crate) const LIBRARIES: [&str; 2] = ["libcuda.so.1", "libamdhip64.so.6"];

/// The stand-in, which starts with an sm_90 on CUDA 12.9 and a gfx942 on ROCm 6.4.
pub(crate) struct Driver(&'static Mutex<Machine>);

/// Runs `test` against the stand-in, and checks that it gives back all that it took.
pub(crate) fn with_driver(test: impl FnOnce(&Driver)) {
    with_variable("", test);
}

/// The same, with this value in `GPUKERNEL_DEVICE`.
pub(crate) fn with_variable(device: &str, test: impl FnOnce(&Driver)) {
    in_own_process(device, install, || {
        let driver = Driver::open();
        test(&driver);
        assert_eq!(driver.machine().leaks(), 0);
    });
}

/// Runs `test` against the stand-in. Host code never unloads its modules.
pub(crate) fn with_lasting_modules(test: impl FnOnce(&Driver)) {
    in_own_process("", install, || test(&Driver::open()));
}

fn install(path: &Path) {
    symlink(stand_in_library(), path).unwrap();
}

/// Runs `test` once on an NVIDIA GPU and once on an AMD one.
pub(crate) fn on_each_gpu(test: impl Fn(&Driver, &Device)) {
    with_driver(|driver| {
        for kind in [DeviceKind::Cuda, DeviceKind::Hip] {
            println!("on {kind}");
            driver.events();
            test(driver, &Device::open_at(kind, 0).unwrap());
        }
    });
}

/// Runs the calling test again, in a process that finds what `install` makes of each library's
/// path. There it runs `test`.
pub(crate) fn in_own_process(device: &str, install: impl Fn(&Path), test: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let name = thread::current().name().unwrap().to_owned();
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("drivers").join(name.replace(':', "-"));
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    LIBRARIES.iter().for_each(|library| install(&folder.join(library)));
    // These are tried first, and must not lead to a driver that this machine really has.
    for (link, library) in ["libcuda.so", "libamdhip64.so"].iter().zip(LIBRARIES) {
        symlink(library, folder.join(link)).unwrap();
    }

    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", &name, "--nocapture"])
        .envs([(INSIDE, "1"), ("GPUKERNEL_DEVICE", device)])
        .env("LD_LIBRARY_PATH", &folder)
        .output()
        .unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success() && stdout.contains(" 1 passed"), "{stdout}{stderr}");
}

fn stand_in_library() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libstand_in.so")
}

impl Driver {
    fn open() -> Self {
        // SAFETY: the library and this program's copy of its types come from one run of rustc.
        let driver = Self(unsafe {
            let library = Box::leak(libloading::Library::new(stand_in_library()).unwrap().into());
            library.get::<fn() -> &'static Mutex<Machine>>("stand_in_machine").unwrap()()
        });
        let machine = &mut *driver.machine();
        (machine.nvidia, machine.cuda) = (vec![90], (12090, 88));
        (machine.amd, machine.hip) = (vec!["gfx942:sramecc+:xnack-"], 60_443_483);
        driver
    }

    pub(crate) fn machine(&self) -> MutexGuard<'static, Machine> {
        self.0.lock().unwrap()
    }

    /// Makes the next call of `function` fail.
    pub(crate) fn fail(&self, function: &'static str, status: u32) {
        self.machine().failures.insert(function, status);
    }

    /// What has happened since the last call.
    pub(crate) fn events(&self) -> Vec<Event> {
        std::mem::take(&mut self.machine().events)
    }

    /// The launches since the last call.
    pub(crate) fn launches(&self) -> Vec<Launched> {
        let launch = |event| if let Event::Launch(launch) = event { Some(launch) } else { None };
        self.events().into_iter().filter_map(launch).collect()
    }

    /// The one launch since the last call.
    #[track_caller]
    pub(crate) fn launch(&self) -> Launched {
        let [launch] = self.launches().try_into().unwrap();
        launch
    }
}

/// The bytes of each parameter, from a list of numbers or arrays of them.
macro_rules! params {
    ($($param:tt),* $(,)?) => { vec![$($crate::driver::params!(@one $param)),*] };
    (@one [$($part:expr),*]) => { [$(&$part.to_le_bytes()[..]),*].concat() };
    (@one $number:expr) => { $number.to_le_bytes().to_vec() };
}
pub(crate) use params;
