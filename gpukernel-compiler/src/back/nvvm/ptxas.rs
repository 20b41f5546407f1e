//! Runs NVIDIA's `ptxas` and `fatbinary`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use gpukernel_model::{Diagnostic, NvidiaChip, Obstacle, PtxVersion, Resources};
use object::LittleEndian;
use object::elf::FileHeader64;
use object::read::elf::FileHeader;
use regex::Regex;

use super::ptx;
use crate::back::Build;
use crate::scratch::Scratch;
use crate::{Outcome, Tool, Toolkit};

/// What a tool wrote: the file that it was asked for, unless it failed, and its messages.
struct Run {
    output: Option<Vec<u8>>,
    log: String,
}

/// Runs `program` in a new folder with `inputs` in it, and reads the file `output` if that
/// `is_whole`. The tools put their command line in what they write, so it holds no path.
fn run(
    program: &Path,
    arguments: &[String],
    inputs: &[(&str, &[u8])],
    is_whole: fn(&[u8]) -> bool,
) -> Outcome<Run> {
    let scratch = Scratch::new()?;
    inputs.iter().try_for_each(|(name, bytes)| scratch.write(name, bytes))?;
    let done = std::path::absolute(program).and_then(|program| {
        Command::new(program)
            .args(arguments)
            .current_dir(scratch.path())
            .stdin(Stdio::null())
            .output()
    });
    let done =
        done.map_err(|it| Diagnostic::error(format!("cannot run `{}`: {it}", program.display())))?;
    let mut log = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    let output = fs::read(scratch.path().join("output")).unwrap_or_default();
    if done.status.success() && is_whole(&output) {
        return Ok(Run { output: Some(output), log });
    }
    scratch.check_room(inputs.iter().map(|(_, bytes)| bytes.len()).sum())?;
    if done.status.success() {
        log = "what it wrote is not whole".to_owned();
    } else if log.trim().is_empty() {
        log = format!("it ended with {}", done.status);
    }
    Ok(Run { output: None, log })
}

/// A cubin ends in its tables of sections and segments.
fn is_whole_cubin(bytes: &[u8]) -> bool {
    FileHeader64::<LittleEndian>::parse(bytes).is_ok_and(|header| {
        header.section_headers(LittleEndian, bytes).is_ok_and(|sections| !sections.is_empty())
            && header.program_headers(LittleEndian, bytes).is_ok()
    })
}

/// A fatbin starts with a magic number, a version, and the sizes of its header and of the rest.
fn is_whole_fatbin(bytes: &[u8]) -> bool {
    let Some((&[0x50, 0xED, 0x55, 0xBA, _, _, low, high], rest)) = bytes.split_first_chunk() else {
        return false;
    };
    let header = u64::from(u16::from_le_bytes([low, high]));
    let size = rest.first_chunk().map(|&size| u64::from_le_bytes(size)).filter(|&size| size > 0);
    size.and_then(|size| size.checked_add(header)) == Some(bytes.len() as u64)
}

/// Has ptxas read `ptx` without compiling it. Gives the later version that it asks for, if any.
pub(super) fn judge(
    build: &mut Build<'_>,
    ptx: &str,
    chip: NvidiaChip,
) -> Outcome<Option<PtxVersion>> {
    static LATER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"requires PTX ISA (?:\.version )?([0-9]+)\.([0-9]) or later"));
    let purpose = format!("finding the PTX version of inline assembly for {chip}");
    let ptxas = build.job.toolkit.require(Tool::Ptxas, &purpose, None).map_err(|mut errors| {
        errors[0].help = Some("state the version in `target-features`, as in `+ptx80`".to_owned());
        errors
    })?;
    build.result.tools.insert(Tool::Ptxas);
    // The checks go by the `.target` in the text, and CUDA 13 has no chip before sm_75.
    let name =
        if chip.number() < 75 { "75".to_owned() } else { chip.to_string().replace("sm_", "") };
    let arguments = [format!("--gpu-name=compute_{name}"), "input.ptx".to_owned()];
    let Run { output, log } = run(ptxas, &arguments, &[("input.ptx", ptx.as_bytes())], |_| true)?;
    let asked =
        LATER.captures_iter(&log).filter_map(|it| format!("{}{}", &it[1], &it[2]).parse().ok());
    match asked
        .map(PtxVersion)
        .max()
        .filter(|version| !ptx.contains(&format!(".version {version}")))
    {
        None if output.is_none() => Err(refusal(build, ptxas, ptx, chip, &log).into()),
        later => Ok(later),
    }
}

fn run_ptxas(ptxas: &Path, ptx: &[u8], chip: NvidiaChip, options: &[String]) -> Outcome<Run> {
    let arguments =
        [&format!("--gpu-name={chip}"), "--verbose", "--output-file=output", "input.ptx"]
            .map(str::to_owned);
    run(ptxas, &[options, &arguments].concat(), &[("input.ptx", ptx)], is_whole_cubin)
}

/// Makes a cubin, and notes what each kernel uses.
pub(super) fn assemble(build: &mut Build<'_>, ptx: &str, chip: NvidiaChip) -> Outcome<Vec<u8>> {
    let ptxas = build.job.toolkit.require(Tool::Ptxas, &format!("a cubin for {chip}"), None)?;
    build.result.tools.insert(Tool::Ptxas);
    // ptxas is an optimiser of its own, whose default is what the driver would use on the PTX.
    let mut options = Vec::new();
    if let Some(level @ 0..=1) = build.target().options().opt_level {
        options.push(format!("--opt-level={level}"));
    }
    if build.target().options().debug == Some(true) {
        options.push("--generate-line-info".to_owned());
    }

    // `--split-compile` would use more threads, but it changes the order of the cubin's symbols.
    let Run { output, log } = run_ptxas(ptxas, ptx.as_bytes(), chip, &options)?;
    let cubin = output.ok_or_else(|| refusal(build, ptxas, ptx, chip, &log))?;
    let measured = resources(&log);
    for kernel in &mut build.result.kernels {
        kernel.resources = measured.get(&kernel.symbol).copied();
        kernel.shared_bytes = kernel.resources.map_or(kernel.shared_bytes, |it| it.shared_bytes);
    }
    Ok(cubin)
}

/// Makes a fatbin of a cubin and its PTX.
pub(super) fn pack(
    build: &mut Build<'_>,
    ptx: &str,
    cubin: &[u8],
    chip: NvidiaChip,
) -> Outcome<Vec<u8>> {
    let fatbinary =
        build.job.toolkit.require(Tool::Fatbinary, &format!("a fatbin for {chip}"), None)?;
    build.result.tools.insert(Tool::Fatbinary);
    let sm = chip.to_string().replace("sm_", "");
    let image = |kind, file| format!("--image3=kind={kind},sm={sm},file={file}");
    let arguments = [
        "-64".to_owned(),
        image("elf", "input.cubin"),
        image("ptx", "input.ptx"),
        "--create=output".to_owned(),
    ];
    let Run { output, log } = run(
        fatbinary,
        &arguments,
        &[("input.cubin", cubin), ("input.ptx", ptx.as_bytes())],
        is_whole_fatbin,
    )?;
    output.ok_or_else(|| {
        Diagnostic::error(format!(
            "`{}` cannot pack the module `{}` for {chip}",
            fatbinary.display(),
            build.program.name
        ))
        .note(log.trim())
        .into()
    })
}

/// What each kernel of `ptx` uses on `chip`, by its symbol, as ptxas reports it.
pub fn measure_ptx(
    ptx: &[u8],
    chip: NvidiaChip,
    toolkit: &Toolkit,
) -> Outcome<BTreeMap<String, Resources>> {
    let ptxas =
        toolkit.require(Tool::Ptxas, &format!("counting the registers of PTX for {chip}"), None)?;
    let Run { output, log } = run_ptxas(ptxas, ptx, chip, &[])?;
    match output {
        Some(_) => Ok(resources(&log)),
        None => {
            let error = too_old(ptxas, &String::from_utf8_lossy(ptx), "this module", chip, &log);
            let refusal = format!("`{}` refuses the PTX for {chip}", ptxas.display());
            Err(error.unwrap_or_else(|| Diagnostic::error(refusal).note(log.trim())).into())
        }
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The error for a `log` in which ptxas knows either the PTX's version or its chip not at all.
fn too_old(
    ptxas: &Path,
    ptx: &str,
    module: &str,
    chip: NvidiaChip,
    log: &str,
) -> Option<Diagnostic> {
    let capture = |regex, text: &str| Some(pattern(regex).captures(text)?[1].to_owned());
    let lack = match capture(r"Unsupported \.version .*current version is '([0-9.]+)'", log) {
        Some(known) => format!("knows only up to {known}"),
        None if log.contains("is not defined for option 'gpu-name'") => {
            let banner = run(ptxas, &["--version".to_owned()], &[], |_| true).ok()?.log;
            format!("is of CUDA {}, and lacks that chip", capture(r"release ([0-9.]+)", &banner)?)
        }
        None => return None,
    };
    let needed = [log, ptx].into_iter().find_map(|text| capture(r"\.version ([0-9.]+)", text))?;
    let ptxas = ptxas.display();
    let message = format!("{module} needs PTX {needed} on {chip}, but `{ptxas}` {lack}");
    Some(Diagnostic::error(message).because(Obstacle::UnfitTool(Tool::Ptxas)))
}

fn refusal(build: &Build<'_>, ptxas: &Path, ptx: &str, chip: NvidiaChip, log: &str) -> Diagnostic {
    static AT_LINE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"line ([0-9]+); (?:error|fatal) *: (.*)"));
    let name = &build.program.name;
    if let Some(error) = too_old(ptxas, ptx, &format!("the module `{name}`"), chip, log) {
        return if build.has_assembly {
            error
        } else {
            error.note("`formats = [\"ptx\"]` needs no ptxas")
        };
    }
    let ptxas = ptxas.display();
    let placed = AT_LINE.captures(log).and_then(|found| {
        let location = ptx::locate(build, ptx, found[1].parse().ok()?)?;
        Some(build.unsupported_at(Some(location), "asm").note(format!("ptxas says: {}", &found[2])))
    });
    placed.unwrap_or_else(|| {
        let said: Vec<_> =
            log.lines().filter(|line| !line.starts_with("ptxas info")).take(5).collect();
        Diagnostic::error(format!("`{ptxas}` cannot assemble the module `{name}` for {chip}"))
            .note(said.join("\n"))
    })
}

/// Reads the report of `ptxas --verbose`.
fn resources(log: &str) -> BTreeMap<String, Resources> {
    let number = |text: &str, unit: &str| {
        let (before, _) = text.split_once(unit)?;
        before.split_whitespace().next_back()?.parse::<u32>().ok()
    };
    let entries = log.split("Compiling entry function '").skip(1).filter_map(|entry| {
        let (symbol, _) = entry.split_once('\'')?;
        let (_, own) = entry.split_once(&format!("Function properties for {symbol}\n"))?;
        // The functions that it calls follow it, each with its own spills.
        let spills = own.lines().filter_map(|line| number(line, " bytes spill stores"));
        let resources = Resources {
            registers: number(own, " registers")?,
            scalar_registers: None,
            spill_bytes: spills.reduce(u32::saturating_add)?,
            stack_bytes: number(own, " bytes cumulative stack size")
                .or(number(own, " bytes stack frame"))?,
            shared_bytes: number(own, " bytes smem").unwrap_or(0),
        };
        Some((symbol.to_owned(), resources))
    });
    entries.collect()
}
