//! Rust identifiers and symbols for the names in a source, which may be any text.

use heck::{ToSnakeCase, ToUpperCamelCase};

/// The keywords of every edition that can be written with `r#`.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

/// The keywords that cannot.
const PATH_KEYWORDS: &[&str] = &["crate", "self", "Self", "super"];

/// The name of a module, method, parameter or field, before [`escaped`].
pub fn snake(name: &str) -> String {
    starting_with_letter(ascii(name).to_snake_case(), "unnamed", "n")
}

/// The Rust module for a module of kernels, as it is written.
pub fn module(name: &str) -> String {
    match snake(name) {
        // It would hide the crate from the very call of `gpukernel::include_kernels!`.
        word if word == "gpukernel" => word + "_",
        word => escaped(&word),
    }
}

/// The name of a type, before [`escaped`].
pub fn camel(name: &str) -> String {
    starting_with_letter(ascii(name).to_upper_camel_case(), "Unnamed", "N")
}

/// The name of a constant.
pub fn upper(name: &str) -> String {
    snake(name).to_uppercase()
}

/// The Rust module, beside those of kernels, with the types that they share.
pub const SHARED: &str = "__shared";

/// A name that PTX, ELF and C all accept: letters, digits and `_`, and no digit at the start.
pub fn portable(name: &str) -> String {
    let plain: String =
        name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    // PTX keeps a lone `_` and `WARP_SZ` for itself.
    let is_free =
        plain.starts_with(|c: char| !c.is_ascii_digit()) && !["_", "WARP_SZ"].contains(&&*plain);
    if is_free { plain } else { format!("k_{plain}") }
}

/// The symbol of what is private to one of several joined sources, which is at `place` among them.
pub fn of_member(symbol: &str, place: u32) -> String {
    format!("{symbol}__in_{place}")
}

/// `word` as it must be written if it is a keyword.
pub fn escaped(word: &str) -> String {
    if KEYWORDS.contains(&word) {
        format!("r#{word}")
    } else if PATH_KEYWORDS.contains(&word) {
        format!("{word}_")
    } else {
        word.to_owned()
    }
}

/// Spells other characters by their code, since rustc lints them in ways that only a whole crate
/// can allow.
fn ascii(name: &str) -> String {
    let spell = |c: char| if c.is_ascii() { c.into() } else { format!("u{:04x}", u32::from(c)) };
    name.chars().map(spell).collect()
}

fn starting_with_letter(word: String, empty: &str, prefix: &str) -> String {
    match word.chars().next() {
        None => empty.to_owned(),
        Some('0'..='9') => format!("{prefix}{word}"),
        Some(_) => word,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_an_identifier() {
        for (name, expected) in [
            ("affine_f32", "affine_f32"),
            ("vecAdd", "vec_add"),
            ("layer.norm", "layer_norm"),
            ("ops::scale<float, 4>", "ops_scale_float_4"),
            ("match", "r#match"),
            ("Self", "self_"),
            ("2d", "n2d"),
            ("\"*/", "unnamed"),
            ("π", "u03c0"),
        ] {
            assert_eq!(escaped(&snake(name)), expected);
        }
        assert_eq!(escaped(&camel("ops::block_q4")), "OpsBlockQ4");
        assert_eq!(escaped(&camel("self")), "Self_");
    }
}
