//! `cargo gpukernel compile`.

use gpukernel_build::shared::Fallible;
use gpukernel_model::Diagnostic;
use serde_json::{Value, json};

use super::goal;
use crate::cli::Compile;
use crate::environment;
use crate::failure::{Failure, Result};
use crate::out_dir::Owner;
use crate::project::Project;
use crate::session::Session;

pub(super) fn run(args: &Compile, session: &mut Session<'_>) -> Result<()> {
    let mut settings = json!({});
    for line in &args.set {
        merge(&mut settings, parse(line).map_err(Failure::Usage)?);
    }
    settings.sort_all_objects();
    let root = environment::current_dir()?;
    let out_dir = root.join(&args.out_dir);
    let project = Project::of_files(root, &args.files, settings, session.shell)?;
    let set = session.build(&project, &goal(&args.targets, None, &args.emit))?;
    session.install(&set, &out_dir, Owner::User)
}

/// The table that one `--set` gives. A shell takes the quotes off a word, so a word is a string.
fn parse(line: &str) -> Fallible<Value> {
    let refuse = |why: &str| {
        Diagnostic::error(format!("cannot use `--set {line}`: {why}"))
            .help("write it like `--set opt-level=3` or `--set 'formats=[\"cubin\"]'`")
    };
    let (key, value) = line.split_once('=').ok_or_else(|| refuse("it has no `=`"))?;
    let is_word = value.chars().all(|c| c.is_alphanumeric() || "+-_.,".contains(c));
    let table: Value = match toml::from_str(line) {
        Err(_) if is_word && !value.is_empty() => toml::from_str(&format!("{key}='{value}'")),
        outcome => outcome,
    }
    .map_err(|cause| refuse(cause.message()))?;
    if ["sources", "exclude"].iter().any(|key| table.get(key).is_some()) {
        return Err(refuse("the sources are the files on the command line").into());
    }
    Ok(table)
}

fn merge(lower: &mut Value, upper: Value) {
    match (lower, upper) {
        (Value::Object(lower), Value::Object(upper)) => {
            upper
                .into_iter()
                .for_each(|(key, value)| merge(lower.entry(key).or_insert(Value::Null), value));
        }
        (lower, upper) => *lower = upper,
    }
}
