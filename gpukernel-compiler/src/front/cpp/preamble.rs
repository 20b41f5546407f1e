//! Finds the header of CUDA's small floats that a source starts with, so that it can be precompiled.
//!
//! To read a header early changes nothing if the source would have read it before it declares or
//! defines anything. So the search ends at the first line that is no `#include` and no guard.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::source::normalize;

/// Each includes those before it.
pub(super) const HEADERS: [&str; 3] = ["cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h"];

/// Headers that define nothing that those ask for.
#[rustfmt::skip]
const HARMLESS: [&str; 18] = [
    "assert.h", "cassert", "cfloat", "climits", "cmath", "cstddef", "cstdint", "cstdio", "cstdlib",
    "cuda.h", "cuda_runtime.h", "float.h", "limits.h", "math.h", "stddef.h", "stdint.h", "stdio.h",
    "stdlib.h",
];

/// Headers include each other, also in circles.
const MOST_FILES: usize = 16;

/// The last of [`HEADERS`] that the source with this `text` starts with.
pub(super) fn header(text: &[u8], path: &Path) -> Option<&'static str> {
    let mut search = Search::default();
    search.reaches_end(text, path);
    search.last.map(|it| HEADERS[it])
}

#[derive(Default)]
struct Search {
    last: Option<usize>,
    files: usize,
    guards: Vec<String>,
}

impl Search {
    fn reaches_end(&mut self, text: &[u8], path: &Path) -> bool {
        static STEP: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"(?x)\A(?:
                \s | //(?:[^\n]*[^\\\s])?[\ \t]*\n | /\*(?s:.*?)\*/ | \#[\ \t]*pragma[\ \t]+once\b
                | \#[\ \t]*ifndef[\ \t]+(?<guard>\w+_(?:H|CUH|HPP)_*)\s+\#[\ \t]*define[\ \t]+(?<defined>\w+)[\ \t]*\n
                | \#[\ \t]*include[\ \t]*(?<quote>["<])(?<name>[^">\n]+)[">]
            )"#;
            Regex::new(pattern).expect("the pattern is valid")
        });
        let text = String::from_utf8_lossy(&normalize(text)).into_owned();
        let mut rest = &*text;
        while let Some(step) = STEP.captures(rest) {
            rest = &rest[step[0].len()..];
            if let Some(guard) = step.name("guard").map(|it| it.as_str().to_owned()) {
                // One that starts with `_` may be that of a header of CUDA's.
                if guard != step["defined"]
                    || guard.starts_with('_')
                    || self.guards.contains(&guard)
                {
                    return false;
                }
                self.guards.push(guard);
            }
            let Some(name) = step.name("name").map(|it| it.as_str()) else { continue };
            let beside = path.with_file_name(name);
            let goes_on = match fs::read(&beside).ok().filter(|_| &step["quote"] == "\"") {
                Some(own) => {
                    self.files += 1;
                    self.files <= MOST_FILES && self.reaches_end(&own, &beside)
                }
                None => {
                    self.last = self.last.max(HEADERS.iter().position(|it| *it == name));
                    HEADERS.contains(&name) || HARMLESS.contains(&name)
                }
            };
            if !goes_on {
                return false;
            }
        }
        rest.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(source: &str, own_header: &str, expected: Option<&str>) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("own.h"), own_header).unwrap();
        assert_eq!(header(source.as_bytes(), &folder.path().join("a.cu")), expected);
    }

    #[test]
    fn it_looks_past_comments_guards_and_standard_headers() {
        let start =
            "\u{FEFF}// A.\r\n//\n/* B\n*/ #include<stdint.h>\n#include \"cuda_bf16.h\" // C.\n";
        check(&format!("{start}#include <cuda_fp16.h>\n"), "", Some("cuda_bf16.h"));
        let guarded = "#ifndef OWN_H\n#define OWN_H\n#include <cuda_fp8.h>\nint x;\n#endif\n";
        check("#include \"own.h\"\n", guarded, Some("cuda_fp8.h"));
        check(
            "#include \"own.h\"\n#include <cuda_fp16.h>\n",
            "#pragma once\n",
            Some("cuda_fp16.h"),
        );
    }

    #[test]
    fn it_stops_at_whatever_could_change_the_header() {
        for before in [
            "#define __CUDA_NO_HALF_OPERATORS__\n",
            "#ifndef CUDA_NO_HALF\n#define CUDA_NO_HALF\n",
            "#if 0\n",
            "namespace own {\n",
            "#include <torch/all.h>\n",
            "// It hides the next line. \\\n",
            "#include \"own.h\"\n",
        ] {
            check(&format!("{before}#include <cuda_fp16.h>\n"), "#define CUDA_NO_HALF\n", None);
        }
        check("#include \"own.h\"\n#include <cuda_fp16.h>\n", "#include \"own.h\"\n", None);
    }
}
