//! Writes `include/interface.h` from the device interface. The file is kept in the repository, so
//! that editors and clang-tidy can read the headers that use it.

use std::{env, fs};

use crate::interface::{Float, Function, Passed};

const HEAD: &str = "\
// The device interface. @generated from `src/interface.rs` by a test, under UPDATE_SNAPSHOTS=1.

#pragma once

#include <stdint.h>

#define __device__ __attribute__((device))

// clang-format off
extern \"C\" {
";

/// What stands before a name of this type, unless the common core has no use for it.
fn spelling(ty: Passed) -> Option<&'static str> {
    Some(match ty {
        Passed::Bool => "bool ",
        Passed::I32 => "unsigned ",
        Passed::I64 => "uint64_t ",
        Passed::Text => "const char *",
        Passed::Float(Float::F32) => "float ",
        Passed::Float(Float::F64) => "double ",
        Passed::Float(Float::F16 | Float::Bf16) => return None,
    })
}

fn declaration(function: Function) -> Option<String> {
    let definition = function.definition();
    let params = definition.params.iter().map(|&(name, ty)| Some(spelling(ty)?.to_owned() + name));
    let mut params: Vec<_> = params.collect::<Option<_>>()?;
    params.extend(definition.is_variadic.then(|| "...".to_owned()));
    let result = definition.result.map_or(Some("void "), spelling)?;
    Some(format!("__device__ {result}{}({});\n", function.symbol(), params.join(", ")))
}

#[test]
fn the_header_declares_the_interface() {
    let declarations: String = Function::all().filter_map(declaration).collect();
    let wanted = format!("{HEAD}{declarations}}}\n");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/front/cpp/include/interface.h");
    if env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(path, &wanted).unwrap();
    }
    assert_eq!(fs::read_to_string(path).unwrap(), wanted, "UPDATE_SNAPSHOTS=1 rewrites the header");
}
