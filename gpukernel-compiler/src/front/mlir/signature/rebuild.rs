//! Makes a `func.func` of a function's passed parameters, which puts the declared ones together.

use gpukernel_model::{Diagnostic, Role};

use super::{Param, function_type, pointee};
use crate::Outcome;
use crate::front::mlir::ir::{MemRefType, Op, Type, Value, entries, strides_and_offset};
use crate::front::mlir::lowering::Lowering;
use crate::front::mlir::rewrite::shared_variable;
use crate::front::mlir::snippet::{Snippet, op};
use crate::front::mlir::types;

/// Moves a function's body to a `func.func` whose parameters are the passed ones.
pub(super) fn rebuild<'m>(
    old: Op<'m>,
    params: &[Param<'m>],
    lowering: &Lowering<'_>,
) -> Outcome<Op<'m>> {
    let (module, context) = (old.module(), old.module().context());
    let passed: Vec<_> = params.iter().flat_map(|param| &param.passed).collect();
    let declared: Vec<_> =
        passed.iter().enumerate().map(|(at, (ty, _))| format!("%a{at}: {ty}")).collect();
    let new = module
        .parse_more(&format!("func.func @new({}) {{ return }}", declared.join(", ")))?
        .children()[0];
    new.move_before(old);
    new.walk().into_iter().for_each(|op| op.set_location(old.location()));

    let inputs: Vec<Type<'_>> = passed.iter().map(|(ty, _)| context.ty(ty)).collect();
    let (_, results) = function_type(old).unwrap_or_default();
    let dictionaries = passed.iter().map(|(_, attributes)| context.dictionary(attributes));
    let known_sizes = ["block", "grid", "cluster"]
        .map(|of| (format!("gpu.known_{of}_size"), old.attribute(&format!("known_{of}_size"))));
    for (name, value) in old
        .discardable_attributes()
        .into_iter()
        .chain(known_sizes.into_iter().filter_map(|(name, value)| Some((name, value?))))
    {
        new.set_attribute(&name, value);
    }
    new.set_text("sym_name", &old.symbol().unwrap_or_default());
    new.set_attribute("function_type", context.function_type(&inputs, &results));
    new.set_attribute("arg_attrs", context.array(dictionaries));

    let entry = new.body().expect("it was parsed with one");
    let placeholder = entry.ops()[0];
    let mut arguments =
        entry.arguments().into_iter().inspect(|argument| argument.set_location(old.location()));
    for param in params {
        let parts: Vec<_> = arguments.by_ref().take(param.passed.len()).collect();
        param.value.replace_uses(reassemble(placeholder, param, &parts, lowering)?);
    }
    let mut blocks = old.regions()[0].blocks().into_iter();
    let old_entry = blocks.next().expect("a kernel has a body");
    allocate_attributions(old, &old_entry.arguments()[params.len()..], placeholder)?;
    placeholder.erase();
    old_entry.ops().into_iter().for_each(|op| op.move_to_end(entry));
    blocks.for_each(|block| new.regions()[0].append(block));
    old.erase();

    for exit in new.find("gpu.return") {
        // `func.return` is checked against its function, so it takes its operands once in place.
        let (names, types): (Vec<_>, Vec<_>) = exit
            .operands()
            .iter()
            .enumerate()
            .map(|(at, value)| (format!("%a{at}"), value.ty().to_string()))
            .unzip();
        let params: Vec<_> =
            names.iter().zip(&types).map(|(name, ty)| format!("{name}: {ty}")).collect();
        let (names, types) = (names.join(", "), types.join(", "));
        let text = format!(
            "func.func @f({}) -> ({types}) {{ \"func.return\"({names}) : ({types}) -> () }}",
            params.join(", ")
        );
        let replacement = module.parse_more(&text)?.find("func.return")[0];
        exit.operands()
            .into_iter()
            .enumerate()
            .for_each(|(at, value)| replacement.set_operand(at, value));
        replacement.set_location(exit.location());
        replacement.move_before(exit);
        exit.erase();
    }
    Ok(new)
}

/// The value that a parameter's `parts` stand for.
fn reassemble<'m>(
    place: Op<'m>,
    param: &Param<'m>,
    parts: &[Value<'m>],
    lowering: &Lowering<'_>,
) -> Outcome<Value<'m>> {
    let ty = param.value.ty();
    let mut code = Snippet::before(place);
    let (whole, whole_type) = match MemRefType::of(ty) {
        Some(memref) => descriptor(
            &mut code,
            memref,
            &param.declared.roles,
            parts,
            lowering.settings.index_bits,
        ),
        None if parts[0].ty() == ty => return Ok(parts[0]),
        None => (code.input(parts[0]), parts[0].ty().to_string()),
    };
    let value = op!(code, "builtin.unrealized_conversion_cast {whole} : {whole_type} to {ty}");
    code.value(&value, ty)
}

/// Builds the struct that MLIR lowers a memref to, and gives its name and type.
fn descriptor<'m>(
    code: &mut Snippet<'m>,
    memref: MemRefType<'m>,
    roles: &[Role],
    parts: &[Value<'m>],
    index_bits: u32,
) -> (String, String) {
    let (shape, rank, index) = (memref.shape(), memref.rank(), format!("i{index_bits}"));
    let (strides, offset) = strides_and_offset(memref).unwrap_or_default();
    let names: Vec<_> = parts.iter().map(|&part| code.input(part)).collect();
    // What the type states wins over what is passed, as it does in MLIR's own lowering.
    let field = |code: &mut Snippet<'m>, role, known: Option<i64>| match known {
        Some(number) => Some(op!(code, "llvm.mlir.constant({number} : {index}) : {index}")),
        None => roles.iter().position(|&it| it == role).map(|at| names[at].clone()),
    };

    let pointers = [0, roles.iter().rposition(|&role| role == Role::Pointer).unwrap_or(0)];
    let mut fields = vec![
        ("0".to_owned(), names[pointers[0]].clone()),
        ("1".to_owned(), names[pointers[1]].clone()),
    ];
    fields.extend(field(code, Role::Offset, offset).map(|offset| ("2".to_owned(), offset)));
    let mut row = String::new();
    for at in (0..rank).rev() {
        let size = field(code, Role::Size(at as u32), shape[at].map(|size| size as i64))
            .unwrap_or_default();
        let stride = field(code, Role::Stride(at as u32), strides[at]).unwrap_or(row);
        row = op!(code, "llvm.mul {stride}, {size} : {index}");
        fields.extend([(format!("3, {at}"), size), (format!("4, {at}"), stride)]);
    }

    let ty = types::descriptor(memref, index_bits).expect("its memory space is one that is passed");
    (code.aggregate(&ty, &fields), ty)
}

/// Gives each of a `gpu.func`'s workgroup and private attributions its memory.
fn allocate_attributions<'m>(
    function: Op<'m>,
    attributions: &[Value<'m>],
    place: Op<'m>,
) -> Outcome<()> {
    let shared = function.integer("workgroup_attributions").unwrap_or(0) as usize;
    for (index, &attribution) in attributions.iter().enumerate() {
        let (attributes, at) = if index < shared {
            ("workgroup_attrib_attrs", index)
        } else {
            ("private_attrib_attrs", index - shared)
        };
        let attributes =
            function.array(attributes).get(at).copied().map(entries).unwrap_or_default();
        let ty = attribution.ty();
        if !MemRefType::of(ty).is_some_and(|memref| memref.has_static_shape()) {
            let error = Diagnostic::error(format!("the attribution `{ty}` needs a static shape"))
                .at(function.position());
            return Err(error
                .help("`gpu.dynamic_shared_memory` has the size that the launch gives")
                .into());
        }

        let mut code = Snippet::before(place);
        let align = pointee(&attributes).align;
        let memory = match index < shared {
            true => shared_variable(&mut code, &ty.to_string(), align),
            false => op!(
                code,
                "memref.alloca() {{{}}} : {ty}",
                align.map(|align| format!("alignment = {align}")).unwrap_or_default()
            ),
        };
        attribution.replace_uses(code.value(&memory, ty)?);
    }
    Ok(())
}
