//! Says what to do about an obstacle that the compiler has met.

use gpukernel_model::{Diagnostic, Obstacle, Tool};

use crate::limits::MAX_NESTING_DEPTH;
use crate::shell::Subject;
use crate::toolkit::{self, Missing};

/// Where the user writes settings.
#[derive(Clone, Copy)]
pub(crate) enum Medium {
    CargoToml,
    Flags,
}

/// `diagnostic` with advice in the place of its obstacle. `subject` is the jobs that it came from.
pub(crate) fn advised(
    mut diagnostic: Diagnostic,
    medium: Medium,
    subject: Option<Subject<'_>>,
) -> Diagnostic {
    let Some(obstacle) = diagnostic.obstacle.take() else { return diagnostic };
    let advice = match (*obstacle, medium) {
        (Obstacle::Chip, _) => subject.map(|subject| leave_out(subject, medium)),
        (Obstacle::Host, Medium::CargoToml) => {
            Some("leave it out of this build with `GPUKERNEL_ONLY=nvvm,rocdl`".into())
        }
        (Obstacle::Host, Medium::Flags) => Some("leave it out with `--only nvvm,rocdl`".into()),
        (Obstacle::MissingTool(tool), _) => {
            toolkit::find_one(tool).err().map(|Missing { searched, help }| {
                let places = searched.iter().map(|place| format!("\n  {}", place.display()));
                diagnostic.notes.push(format!("looked for:{}", places.collect::<String>()));
                help
            })
        }
        (Obstacle::UnfitTool(tool), _) => Some(replace(tool)),
        (Obstacle::Option { key, value }, Medium::CargoToml) => {
            Some(format!("set `{key} = {value}` in Cargo.toml, in a rule for this module"))
        }
        (Obstacle::Option { key, value }, Medium::Flags) => {
            Some(format!("pass `--set {key}={value}`"))
        }
        (Obstacle::TemporaryFolder, _) => {
            Some("make room there, or name another folder in `TMPDIR`".into())
        }
        (Obstacle::Nesting, _) => Some(format!("flatten the code, or raise `{MAX_NESTING_DEPTH}`")),
    };
    let help =
        diagnostic.help.into_iter().chain(advice).reduce(|own, ours| format!("{own}; or {ours}"));
    Diagnostic { help, ..diagnostic }
}

fn leave_out(Subject { module, chips }: Subject<'_>, medium: Medium) -> String {
    let chips =
        |quote| chips.iter().map(|chip| format!("{quote}{chip}{quote}")).collect::<Vec<_>>();
    match medium {
        // A JSON string is a TOML string too.
        Medium::CargoToml => format!(
            "to build this module for its other targets alone, add to Cargo.toml:\n\
             [[package.metadata.gpukernel.modules]]\n\
             match = {}\n\
             exclude-targets = [{}]",
            serde_json::Value::from(regex::escape(module).replace("\\-", "-")),
            chips("\"").join(", ")
        ),
        Medium::Flags => format!("compile this file without {}", chips("").join(" and ")),
    }
}

fn replace(tool: Tool) -> String {
    match tool {
        Tool::Clang => toolkit::HOW_TO_GET_CLANG.to_owned(),
        Tool::Ptxas | Tool::Fatbinary => {
            "point CUDA_HOME at a toolkit that can assemble it".to_owned()
        }
        Tool::Libdevice | Tool::CudaHeaders => {
            "complete this toolkit, or run `cargo gpukernel sdk install cuda`".to_owned()
        }
        Tool::Ocml | Tool::Ockl | Tool::HipHeaders => "point ROCM_PATH at another ROCm".to_owned(),
        Tool::Rustc => {
            "run `cargo gpukernel sdk install rust` where its folder can be written".to_owned()
        }
    }
}
