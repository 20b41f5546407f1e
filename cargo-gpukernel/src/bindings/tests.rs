//! Kernels are written as a manifest has them. The tests package compiles real bindings.

use serde_json::{Value, json};

use super::*;

fn kernel(name: &str, params: &[(&str, Value)]) -> Value {
    let params = params.iter().map(|(name, ty)| json!({"name": name, "type": ty, "slots": []}));
    let params: Vec<_> = params.collect();
    json!({"name": name, "symbol": "s", "params": params, "index_bits": 64, "shared_bytes": 0})
}

fn scalar(name: &str) -> Value {
    json!({"value": {"scalar": name}})
}

fn pointer(access: &str) -> Value {
    json!({"pointer": {"element": {"scalar": "f32"}, "pointee": {"access": access}}})
}

/// The code on one line, and the warnings.
fn bindings(images: &[(&str, &[Value])]) -> (String, Vec<String>) {
    let kernels = images.iter().map(|(_, kernels)| serde_json::from_value(json!(kernels)).unwrap());
    let kernels: Vec<Vec<Kernel>> = kernels.collect();
    let chips = images.iter().map(|(chip, _)| chip.parse().unwrap());
    let (text, warnings) = generate(
        &chips.zip(&kernels).map(|(chip, it)| Version::plain(chip, it)).collect::<Vec<_>>(),
        None,
        &[],
    );
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ").replace("::gpukernel::", "");
    (text, warnings.into_iter().map(|warning| warning.message).collect())
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in {text}");
    }
}

#[test]
fn one_signature_suits_every_image() {
    let version = |index, access| [kernel("k", &[("n", scalar(index)), ("x", pointer(access))])];
    let (text, warnings) =
        bindings(&[("sm_80", &version("index32", "read")), ("cpu", &version("index64", "write"))]);
    assert_has(
        &text,
        &["n: usize, x: impl Writable<Element = f32>", "read (on `sm_80`). written (on `cpu`)."],
    );
    assert!(warnings.is_empty());
}

#[test]
fn what_cannot_be_typed_is_raw_with_a_warning() {
    let odd = kernel("odd", &[("n", scalar("i8")), ("wide", json!({"unmapped": "i128"}))]);
    let (text, warnings) = bindings(&[
        ("sm_80", &[kernel("k", &[("a", scalar("f32"))]), odd]),
        ("gfx942", &[kernel("k", &[("a", scalar("f64"))])]),
    ]);
    assert_has(
        &text,
        &["arguments: &[Argument<'_>]", "n: i8, wide: &[u8]", "Only the images for `sm_80`"],
    );
    assert_eq!(
        warnings,
        [
            "the parameters of kernel `k` differ between sm_80 and gfx942",
            "kernel `odd` takes the type `i128`, which cannot be mapped to Rust"
        ]
    );
}

#[test]
fn colliding_names_are_numbered_whatever_their_order() {
    let params = ["launch", "type", "A", "a", "self"].map(|name| (name, scalar("i32")));
    let mut kernels = ["a.b", "a_b", "a_b_2", "into"].map(|name| kernel(name, &params));
    for _ in 0..2 {
        let (text, mut warnings) = bindings(&[("cpu", &kernels)]);
        assert_has(&text, &["launch_2: i32, r#type: i32, a: i32, a_2: i32, self_: i32"]);
        warnings.sort();
        assert_eq!(
            warnings,
            [
                "kernel `a.b` is the method `a_b_3`, since `a_b` is taken",
                "kernel `into` is the method `into_2`, since `into` is taken"
            ]
        );
        kernels.reverse();
    }
}

#[test]
fn names_stay_text() {
    let (text, _) = bindings(&[("cpu", &[kernel("\"}\n```\nfn main() {}\u{202e}", &[])])]);
    assert_has(
        &text,
        &[r#"Launches `\"}\n'''\nfn main() {}\u{202e}`."#, r#""\"}\n```\nfn main() {}\u{202e}""#],
    );
}

#[test]
fn structs_get_the_padding_that_rust_would_not_give() {
    let field = |name, offset, element| json!({"name": name, "offset": offset, "element": element});
    let of = |size, align, fields: &[Value]| {
        let layout = json!({"name": "ns::p", "size": size, "align": align, "fields": fields});
        bindings(&[("cpu", &[kernel("k", &[("p", json!({"value": {"struct": layout}}))])])]).0
    };
    let (byte, int) = (field("b", 0, json!({"scalar": "u8"})), json!({"scalar": "i32"}));
    let vector = field("v", 16, json!({"vector": {"scalar": "f32", "lanes": 4}}));
    assert_has(
        &of(32, 16, &[byte.clone(), vector]),
        &["p: NsP", "#[repr(C, align(16))]", "pub padding: [u8; 15]", "offset_of!(NsP, v) == 16"],
    );
    assert!(!of(8, 4, &[byte.clone(), field("i", 4, int.clone())]).contains("padding"));
    assert_has(&of(5, 1, &[byte.clone(), field("i", 1, int.clone())]), &["#[repr(C, packed)]"]);
    assert_has(&of(4, 4, &[byte, field("i", 0, int)]), &["pub bytes: [u8; 4]"]);
}

#[test]
fn a_module_without_images_still_loads() {
    assert_has(&bindings(&[]).0, &["pub fn load(", "impl Kernels {}"]);
}
