//! The list of all checks.

use std::rc::Rc;

use gpukernel::{Device, Launch, Module};

use crate::directives::File;
use crate::runs::{self, Build};
use crate::{Result, kernels, launch_and_listen, timings};

/// Gives a check's figures, if it has any. It may fail with a panic too.
type Run = dyn Fn(&Device) -> Result<String>;

pub(crate) struct Check {
    pub(crate) group: &'static str,
    pub(crate) name: String,
    pub(crate) run: Box<Run>,
}

impl Check {
    fn new(group: &'static str, name: &str, run: impl Fn(&Device) -> Result + 'static) -> Self {
        Self {
            group,
            name: name.to_owned(),
            run: Box::new(move |it| run(it).map(|()| String::new())),
        }
    }

    pub(crate) fn title(&self) -> String {
        format!("{}: {}", self.group, self.name)
    }
}

/// One of the compiler's test files, for one type.
struct Embedded {
    title: &'static str,
    ty: &'static str,
    text: &'static str,
    modules: &'static [&'static Module],
}

static FILES: &[Embedded] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

pub(crate) fn all() -> Vec<Check> {
    use call_tests::{bindings, graphs, host_code, launches, memory};
    let calls =
        [memory::CHECKS, launches::CHECKS, graphs::CHECKS, bindings::CHECKS, host_code::CHECKS]
            .concat();
    let calls =
        calls.into_iter().map(|(name, run)| Check::new("Calls", name, move |it| Ok(run(it)?)));
    let in_rust = rust_tests::CHECKS.iter().map(|&(name, run)| {
        Check::new("Rust kernels", name, move |_| {
            run();
            Ok(())
        })
    });
    let core = [
        &kernels::halves::MODULE,
        &kernels::library::MODULE,
        &kernels::blocks::MODULE,
        &kernels::numbers::MODULE,
        &kernels::warps::MODULE,
        &kernels::waves::MODULE,
    ];
    let core = core.map(|module| Check::new("C++ core", module.name(), |it| asserts(module, it)));
    let in_ptx = [
        &kernels::ptx_floats::MODULE,
        &kernels::ptx_integers::MODULE,
        &kernels::ptx_libraries::MODULE,
        &kernels::ptx_matrices::MODULE,
        &kernels::ptx_narrow::MODULE,
        &kernels::ptx_threads::MODULE,
    ];
    let in_ptx = in_ptx.map(|module| Check::new("PTX", module.name(), |it| asserts(module, it)));
    let timed = timings::all().into_iter().map(|(name, run)| Check {
        group: "Timings",
        name: name.to_owned(),
        run: Box::new(run),
    });
    let files = FILES.iter().flat_map(of_file);
    examples()
        .into_iter()
        .chain(calls)
        .chain(in_rust)
        .chain(core)
        .chain(in_ptx)
        .chain(files)
        .chain(timed)
        .collect()
}

fn examples() -> [Check; 6] {
    [
        Check::new("Examples", "demo", |it| demo::checks::all(&demo::InMlir(it.clone()))),
        Check::new("Examples", "rust-kernels", |it| {
            demo::checks::all(&rust_kernels::InRust(it.clone()))
        }),
        Check::new("Examples", "cuda-sources", cuda_sources::check_all),
        Check::new("Examples", "launchers", launchers::check_all),
        Check::new("Examples", "transformer", |it| transformer::generate(it).map(drop)),
        Check::new("Examples", "path-tracer", |it| {
            let (camera, shape) = (path_tracer::camera(37, 4), [21, 37]);
            assert!(
                path_tracer::render(it, camera, shape)?
                    == path_tracer::render_on_host(camera, shape)
            );
            Ok(())
        }),
    ]
}

/// Launches each kernel of a module whose kernels check themselves.
fn asserts(module: &'static Module, device: &Device) -> Result {
    let loaded = module.load(device)?;
    for name in loaded.image().kernel_names()? {
        let printed =
            launch_and_listen(&loaded, &name, Launch::linear(256, 128).shared_bytes(512), &[])?;
        assert!(["", "printed -1 -0.5 4\n"].contains(&&*printed), "{name}: {printed}");
    }
    Ok(())
}

/// A check for each `run` directive that has an answer, which a kernel with a bug has not.
fn of_file(embedded: &'static Embedded) -> Vec<Check> {
    let Embedded { title, ty, text, modules } = *embedded;
    let file = Rc::new(File::new(title.as_ref(), text.to_owned()));
    let runs = file.runs.iter().enumerate();
    let runs = runs.filter(|(_, run)| run.texts("stops").count() == 0);
    let check = |(index, run): (usize, &crate::directives::Group)| {
        let file = file.clone();
        Check::new("Ops", &format!("{title}, {ty}, {}", run.words), move |device| {
            let loaded =
                modules.iter().map(|it| it.load(device)).collect::<gpukernel::Result<Vec<_>>>()?;
            let build =
                Build { ty, subgroup_size: device.properties().subgroup_size, checks_races: false };
            runs::check(&file, &file.runs[index], &loaded, &build, title);
            Ok(())
        })
    };
    runs.map(check).collect()
}
