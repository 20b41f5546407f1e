//! The front end for LLVM IR, which only has to find the kernels.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::LazyLock;

use gpukernel_model::{Diagnostic, Location};
use inkwell::llvm_sys::LLVMLinkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
use regex::Regex;
use sha2::{Digest, Sha256};

use super::{FrontEnd, Request, nesting};
use crate::llvm::{LlvmContext, Unit, Value};
use crate::program::{DeclaredGlobal, DeclaredParam, Program, Signature};
use crate::{ModuleInfo, Outcome, Source};

const BITCODE_MAGIC: &[u8] = b"BC\xC0\xDE";

#[derive(Default)]
pub(super) struct LlvmIr;

impl FrontEnd for LlvmIr {
    fn scan(&mut self, source: &Source, max_depth: u64) -> Outcome<Vec<ModuleInfo>> {
        nesting::check(&source.bytes, b";", max_depth)?;
        let contents = source.contents(BITCODE_MAGIC)?;
        parse(&LlvmContext::new(), source, &contents)?;
        Ok(vec![ModuleInfo {
            index: 0,
            name: source.stem(),
            location: None,
            targets: Vec::new(),
            fingerprint: format!(
                "{:x}",
                Sha256::new()
                    .chain_update(source.stem())
                    .chain_update([0])
                    .chain_update(&contents)
                    .finalize()
            ),
            first_line: 0,
            has_assertions: false,
            docs: Default::default(),
        }])
    }

    fn lower(&mut self, request: &Request<'_>) -> Outcome<Rc<Program>> {
        let source = request.source;
        let contents = source.contents(BITCODE_MAGIC)?;
        let llvm = LlvmContext::new();
        let unit = parse(&llvm, source, &contents)?;
        check_target(&unit, request)?;
        super::ported::adapt(&unit, request)?;

        let mentions = if contents.starts_with(BITCODE_MAGIC) {
            BTreeMap::new()
        } else {
            mentions(&String::from_utf8_lossy(&contents))
        };
        let kernels = unit.kernels().into_iter().map(|function| Signature {
            name: function.name(),
            function: function.name(),
            location: mentions.get(&function.name()).cloned(),
            params: function
                .params()
                .into_iter()
                .map(|param| {
                    DeclaredParam::plain(Some(param.name()).filter(|name| !name.is_empty()))
                })
                .collect(),
            index_bits: 64,
            ..Signature::default()
        });
        let kernels = kernels.collect();
        let visible = unit
            .variables()
            .into_iter()
            .filter(|it| !matches!(it.linkage(), LLVMInternalLinkage | LLVMPrivateLinkage));
        Ok(Rc::new(Program {
            bitcode: unit.bitcode(),
            kernels,
            globals: visible.filter_map(DeclaredGlobal::plain).collect(),
            mentions,
            ..request.program(source.stem())
        }))
    }
}

fn parse<'s>(llvm: &'s LlvmContext, source: &Source, contents: &[u8]) -> Outcome<Unit<'s>> {
    let invalid = |said: &str| {
        Diagnostic::error(format!("`{}` is not valid LLVM IR", source.name)).note(said.trim())
    };
    let unit = llvm.parse(contents).map_err(|error| match error.position {
        Some((line, column)) => {
            Diagnostic::error(error.message).at(Location { file: None, line, column })
        }
        None => invalid(&error.message),
    })?;
    unit.verify().map_err(|error| invalid(&error))?;
    Ok(unit)
}

/// Refuses IR whose maker has built in sizes that the target does not have.
fn check_target(unit: &Unit<'_>, request: &Request<'_>) -> Outcome<()> {
    let (name, target) = (&request.source.name, &request.job.target);
    if unit.layout().pointer_size() != 8 {
        return Err(Diagnostic::error(format!(
            "`{name}` was made for {}, whose pointers are not 64 bits",
            unit.triple()
        ))
        .into());
    }
    let size = target.subgroup_size();
    let other = 96 - size;
    let is_for_other = |function: Value<'_>| {
        function
            .text_attribute("target-features")
            .is_some_and(|list| list.split(',').any(|it| it == format!("+wavefrontsize{other}")))
    };
    if unit.functions().into_iter().any(is_for_other) {
        let error = Diagnostic::error(format!(
            "`{name}` was made for subgroups of {other}, but {} has {size} here",
            target.chip()
        ));
        return Err(error.help("make it again for this chip, or set `wave64` to match").into());
    }
    Ok(())
}

/// Where each global name is first written, with a use preferred to a declaration.
fn mentions(text: &str) -> BTreeMap<String, Location> {
    static GLOBAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"@(?:"([^"]*)"|([-\w$.]+))"#).expect("the pattern is valid"));
    let mut lines: Vec<_> = (1..).zip(text.lines()).collect();
    lines
        .sort_by_key(|(_, line)| line.starts_with("declare") || line.trim_start().starts_with(';'));
    let mut found = BTreeMap::new();
    for (line, code) in lines {
        for name in GLOBAL.captures_iter(code).filter_map(|global| global.get(1).or(global.get(2)))
        {
            found.entry(name.as_str().to_owned()).or_insert(Location {
                file: None,
                line,
                column: name.start() as u32,
            });
        }
    }
    found
}
