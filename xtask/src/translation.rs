//! Builds the unchanged sources of published CUDA crates for chips that are not NVIDIA's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Stdio;

use serde_json::Value;

use crate::bench::{self, isolate, print_table, write_package};
use crate::process::{Result, command, target_dir};
use crate::published::{Crate, files};

const CHIPS: [&str; 3] = ["gfx942", "gfx1100", "cpu"];

/// Parts of the names of files that only instantiate a header, or stand in for others on old chips.
const LEFT_OUT: [&str; 2] = ["mmq_instance", "dummy"];

/// The first error of each module that does not build for some chip.
type Failures = BTreeMap<String, String>;

pub(crate) fn run(names: &[String]) -> Result<()> {
    let (crates, compiler) = (Crate::chosen(names)?, bench::compiler()?);
    crate::install_sdks(&compiler)?;
    let (mut rows, mut reasons) = (Vec::new(), Vec::new());
    for it in crates {
        // It stays, with its cache, so that another run is short.
        let folder = &target_dir().join("translation").join(it.name);
        it.copy_to(&folder.join("crate"))?;
        let is_wanted =
            |name: &str| name.ends_with(".cu") && !LEFT_OUT.iter().any(|it| name.contains(it));
        let mut sources = files(&folder.join("crate"), is_wanted);
        let count = sources.len();
        let mut row = vec![format!("{} {}", it.name, it.version), count.to_string()];
        for option in ["", "cuda-arch = 'sm_80'"] {
            if !sources.is_empty() {
                let paths = sources.iter().filter_map(|it| it.strip_prefix(folder).ok());
                let settings = format!("sources = {:?}\n{option}", Vec::from_iter(paths));
                let failures = build(&compiler, folder, &format!("{settings}\n{}", it.settings))?;
                let stem = |source: &Path| source.file_stem().unwrap_or_default().to_owned();
                sources.retain(|it| failures.contains_key(&*stem(it).to_string_lossy()));
                reasons.extend(
                    failures.iter().map(|(name, why)| [name, option, why].map(String::from)),
                );
            }
            row.push((count - sources.len()).to_string());
        }
        rows.push(<[String; 4]>::try_from(row).expect("there are two passes"));
    }
    print_table(["Crate", "Files", "Build for all three", "With `cuda-arch` for the rest"], &rows);
    println!();
    print_table(["File", "Option", "Its first error"], &reasons);
    Ok(())
}

fn build(compiler: &Path, folder: &Path, settings: &str) -> Result<Failures> {
    let tables = format!("[package.metadata.gpukernel]\ntargets = {CHIPS:?}\n{settings}");
    write_package(folder, &format!("{tables}\n[workspace]"), "")?;
    let mut build = command(compiler, "build --keep-going --message-format=json --out-dir=out");
    let output = isolate(&mut build, folder).stderr(Stdio::inherit()).output()?;
    let mut failures = Failures::new();
    for message in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
        let message = message?;
        if message["severity"] == "error" {
            let text = |field: &str| message[field].as_str().unwrap_or_default().to_owned();
            eprintln!("{}", text("rendered"));
            if !message["module"].is_string() {
                return Err(text("message").into());
            }
            let chips = message["chips"].as_array().into_iter().flatten();
            let chips = Vec::from_iter(BTreeSet::from_iter(chips.filter_map(Value::as_str)));
            let why = format!("{}: {}", chips.join(", "), text("message"));
            failures.entry(text("module")).or_insert(why);
        }
    }
    match output.status.success() || !failures.is_empty() {
        true => Ok(failures),
        false => Err(format!("the build ended with {}", output.status).into()),
    }
}
