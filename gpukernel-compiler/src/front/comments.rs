//! Finds the doc comment of a declaration, as C++ and MLIR write one: `///`, `//!` or `/** */` above
//! it, or `///<` behind it.

/// The text of the doc comment of what is named on `line`, which counts from 1.
pub(super) fn of(lines: &[&str], line: u32) -> Option<String> {
    let (own, above) = lines.get(..line as usize)?.split_last()?;
    let behind = ["///<", "//!<"].iter().find_map(|mark| own.split_once(mark));
    // After an open bracket, it is about a parameter.
    if let Some((_, behind)) = behind.filter(|(code, _)| code.rfind('(') <= code.rfind(')')) {
        return Some(behind.trim().to_owned());
    }
    // `template <…>`, attributes and a result's type may come before the name.
    let is_head = |line: &str| {
        let is_comment = line.contains("//") || line.ends_with("*/");
        let is_macro = line.starts_with('#') || line.ends_with(')') && !line.contains("__");
        let is_end = line.ends_with([';', '{', '}', ':'])
            || line.ends_with(',') && !line.starts_with("template");
        !(line.is_empty() || is_comment || is_macro || is_end)
    };
    let mut above = above.iter().rev().map(|it| it.trim()).skip_while(|it| is_head(it)).peekable();
    let mut text = Vec::new();
    if above.peek()?.ends_with("*/") {
        for line in above {
            let line = line.strip_suffix("*/").map_or(line, |it| it.trim_end_matches('*'));
            match line.split_once("/*") {
                Some(("", first)) => {
                    text.push(first.strip_prefix(['*', '!']).filter(|it| !it.starts_with('<'))?)
                }
                Some(_) => return None,
                None => {
                    text.push(line.strip_prefix('*').unwrap_or(line));
                    continue;
                }
            }
            break;
        }
    } else {
        let marked = above.map_while(|it| it.strip_prefix("///").or(it.strip_prefix("//!")));
        text.extend(marked.take_while(|it| !it.starts_with(['/', '<'])));
    }
    let text: Vec<_> =
        text.iter().rev().map(|it| it.strip_prefix(' ').unwrap_or(it).trim_end()).collect();
    Some(text.join("\n").trim().to_owned()).filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    /// The comment of the last line.
    fn of(text: &str) -> Option<String> {
        let lines: Vec<_> = text.lines().collect();
        super::of(&lines, lines.len() as u32)
    }

    #[test]
    fn each_style_is_found() {
        for text in [
            "/// One\n/// two\nvoid k();",
            "/**\n * One\n * two\n */\ntemplate <int N>\n__global__ void __launch_bounds__(N)\nk() {",
            "/// One\n/// two\ntemplate <class T,\n int N>\nvoid k(T x, ///< Of x",
            "int x;\n  //! One\n  //! two\n  int y;",
        ] {
            assert_eq!(of(text).as_deref(), Some("One\ntwo"), "{text}");
        }
        assert_eq!(of("int y; ///< Behind").as_deref(), Some("Behind"));
        assert_eq!(of("/** Short */\nint y;").as_deref(), Some("Short"));
    }

    #[test]
    fn that_of_something_else_is_not() {
        for text in [
            "/// Of x\nint x;\nint y;",
            "/// Of x\n__device__ int x;\nint y;",
            "/// Of the file\n\nint y;",
            "int x; ///< Of x\nint y;",
            "int x; /** Of x */\nint y;",
            "// Plain\nint y;",
            "/* Plain */\nint y;",
            "//////////\nint y;",
            "/// Of S\nstruct S {\nint y;",
            "/// Of f\nMAKE(f)\nMAKE(g)",
        ] {
            assert_eq!(of(text), None, "{text}");
        }
    }
}
