//! What `init` does for a crate that has CUDA or HIP sources already.

use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

use gpukernel_build::shared::package::Package;
use gpukernel_build::shared::{Fallible, scan};
use gpukernel_model::Diagnostic;
use regex::Regex;
use serde_json::json;
use toml_edit::{Array, Value};

use crate::project;

/// What an old build script may say, and what takes its place. `$1` is what the pattern's group holds.
const ADVICE: [(&str, &str); 13] = [
    (r#""--?use_fast_math""#, "`fast-math = true`"),
    (r#""-O([0-3])""#, "`opt-level = $1`"),
    (r#""-D([^"]+)""#, r#"`defines = ["$1"]`, or `Build::define` if the script computes it"#),
    (
        r#"\.define\(\s*"([^"]+)""#,
        "`$1` in `defines`, or `Build::define` if the script computes it",
    ),
    (r#""-I([^"]+)"|\.include\w*\("#, "`include-dirs`"),
    (r#""--?std=(c\+\+2\w)""#, r#"`clang-args = ["-std=$1"]`"#),
    (r#""--?fmad=false""#, r#"`clang-args = ["-ffp-contract=off"]`"#),
    (r#""--?(?:lineinfo|generate-line-info)""#, "`debug = true`"),
    (r#""--?(?:rdc|relocatable-device-code|dc)\b"#, "a rule with `join`"),
    (r#""[^"]+\.(?:c|cc|cpp|cxx)""#, "a `cc::Build` of its own, or a `.cu` file if it calls CUDA"),
    (r"\.exclude\(", "`exclude`, or a rule without `host-code` for files that only give PTX"),
    (r"compute_cap\(|CUDA_COMPUTE_CAP|-arch=|-gencode|gpu-architecture", "`targets`"),
    (r"link-lib=(?:\w+=)?(?:cudart|amdhip64)|\.cudart\(", "nothing; remove it"),
];

/// The C++ sources of a package that has no settings for them.
pub(super) struct Moving {
    /// The files and folders at the package's top that they are in.
    sources: BTreeSet<String>,
    /// Those that others include.
    included: Vec<String>,
    targets: BTreeSet<&'static str>,
    has_launchers: bool,
}

impl Moving {
    pub(super) fn find(package: &Package) -> Fallible<Option<Self>> {
        static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?m)^\s*#\s*include\s*["<](?:[^">]*/)?([^">/]+)"#)
                .expect("the pattern is valid")
        });
        let find = |settings, extensions: &[String]| {
            scan::scan(&package.root, &settings, extensions).map(|it| it.sources)
        };
        let all = find(json!({ "sources": ["."] }), &["cu", "hip", "cuh"].map(Into::into))?;
        let names = Vec::from_iter(all.iter().filter(|it| !it.ends_with(".cuh")).cloned());
        let is_ours = find(json!({}), &project::extensions())?.iter().any(|it| !names.contains(it));
        if names.is_empty() || is_ours || !package.settings.is_null() {
            return Ok(None);
        }

        let texts = all.iter().map(|it| fs::read(package.root.join(it)).unwrap_or_default());
        let text = String::from_utf8_lossy(&Vec::from_iter(texts).join(&b'\n')).into_owned();
        let included =
            BTreeSet::from_iter(INCLUDE.captures_iter(&text).map(|it| it.extract::<1>().1[0]));
        let is_included =
            |name: &&String| name.rsplit('/').next().is_some_and(|it| included.contains(it));
        Ok(Some(Self {
            sources: names.iter().filter_map(|it| Some(it.split('/').next()?.to_owned())).collect(),
            included: names.iter().filter(is_included).cloned().collect(),
            targets: names
                .iter()
                .map(|it| if it.ends_with(".hip") { "gfx942" } else { "sm_80" })
                .collect(),
            has_launchers: ["<<<", "LaunchKernel"].iter().any(|it| text.contains(it)),
        }))
    }

    pub(super) fn settings(&self, has_targets: bool) -> Vec<(&'static str, Value)> {
        let all = [
            ("sources", true, Array::from_iter(&self.sources).into()),
            ("exclude", !self.included.is_empty(), Array::from_iter(&self.included).into()),
            ("targets", !has_targets, Array::from_iter(self.targets.iter().copied()).into()),
            ("host-code", self.has_launchers, true.into()),
        ];
        all.into_iter().filter(|it| it.1).map(|(key, _, value)| (key, value)).collect()
    }
}

/// Adds to `warning` what to take from the old build script.
pub(super) fn advise(mut warning: Diagnostic, script: &str) -> Diagnostic {
    let patterns = ADVICE
        .map(|(pattern, advice)| (Regex::new(pattern).expect("the pattern is valid"), advice));
    for (number, line) in
        (1..).zip(script.lines()).filter(|it| !it.1.trim_start().starts_with("//"))
    {
        for (found, advice) in
            patterns.iter().flat_map(|it| it.0.captures_iter(line).map(|found| (found, it.1)))
        {
            let mut note = format!("line {number}, `{}`, becomes ", found[0].trim_end_matches('('));
            found.expand(advice, &mut note);
            warning = warning.note(note);
        }
    }
    warning.help("put `gpukernel_build::build();` in place of what runs nvcc or hipcc, and keep any `cfg` that it sets")
}
