//! New IR, written as text.
//!
//! A rewrite spells out its operations as they would stand in a file. MLIR's parser then builds and
//! verifies them, and they are moved into place with the location of what they replace.

use std::collections::BTreeMap;
use std::fmt::Display;

use gpukernel_model::Diagnostic;

use super::ir::{Op, Value};
use crate::Outcome;
use crate::interface::{Function, PREFIX, Passed};

/// Appends an operation with one result to a [`Snippet`], and gives the result's name.
macro_rules! op {
    ($snippet:expr, $($format:tt)+) => {{
        let text = format!($($format)+);
        $snippet.define(&text)
    }};
}

/// Appends any other line to a [`Snippet`].
macro_rules! text {
    ($snippet:expr, $($format:tt)+) => {{
        let text = format!($($format)+);
        $snippet.line(&text)
    }};
}

pub(super) use {op, text};

/// Operations that will go before one that exists.
pub(super) struct Snippet<'m> {
    place: Op<'m>,
    inputs: Vec<Value<'m>>,
    /// What the operations need at the top of the module, by symbol.
    globals: BTreeMap<String, String>,
    body: String,
    names: usize,
}

impl<'m> Snippet<'m> {
    pub(super) fn before(place: Op<'m>) -> Self {
        Self { place, inputs: Vec::new(), globals: BTreeMap::new(), body: String::new(), names: 0 }
    }

    /// The name by which the snippet can use an existing value.
    pub(super) fn input(&mut self, value: Value<'m>) -> String {
        self.inputs.push(value);
        format!("%in{}", self.inputs.len() - 1)
    }

    /// A name that nothing has yet.
    pub(super) fn fresh(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub(super) fn define(&mut self, operation: &str) -> String {
        let name = self.fresh();
        self.line(&format!("{name} = {operation}"));
        name
    }

    pub(super) fn line(&mut self, text: &str) {
        self.body += text;
        self.body.push('\n');
    }

    /// A number of a scalar type.
    pub(super) fn constant(&mut self, number: impl Display, ty: impl Display) -> String {
        op!(self, "arith.constant {number} : {ty}")
    }

    /// An LLVM struct or array with these (position, name) pairs in it.
    pub(super) fn aggregate(
        &mut self,
        ty: &str,
        fields: &[(impl Display, impl Display)],
    ) -> String {
        let empty = op!(self, "llvm.mlir.poison : {ty}");
        fields.iter().fold(empty, |whole, (at, value)| {
            op!(self, "llvm.insertvalue {value}, {whole}[{at}] : {ty}")
        })
    }

    /// Adds an operation to the module, unless that has one of this symbol.
    pub(super) fn global(&mut self, symbol: &str, operation: String) {
        self.globals.insert(symbol.to_owned(), operation);
    }

    /// A symbol that starts with `stem`, and that the module does not have yet.
    pub(super) fn fresh_symbol(&self, stem: &str) -> String {
        format!("{PREFIX}{stem}_{}", self.place.module().fresh_number())
    }

    /// Calls a function of the device interface, and gives the name of its result if it has one.
    pub(super) fn call(&mut self, function: Function, arguments: &[&str]) -> String {
        self.call_with_more(function, arguments, &[])
    }

    /// The same, with `more` (name, type) pairs for a function that takes any number.
    pub(super) fn call_with_more(
        &mut self,
        function: Function,
        arguments: &[&str],
        more: &[(String, String)],
    ) -> String {
        let (symbol, definition) = (function.symbol(), function.definition());
        assert_eq!(arguments.len(), definition.params.len(), "the arguments of `{symbol}`");
        let types: Vec<_> = definition.params.iter().map(|&(_, ty)| spelling(ty)).collect();
        let result = definition.result.map_or("()", spelling);
        let mut params = types.join(", ");
        let mut vararg = String::new();
        if definition.is_variadic {
            params += ", ...";
            vararg = format!("vararg(!llvm.func<{result} ({params})>)");
        }
        let attributes = if definition.waits_for.is_some() { "convergent" } else { "" };
        self.global(
            &symbol,
            format!("llvm.func @{symbol}({params}) -> {result} attributes {{{attributes}}}"),
        );

        let fixed = arguments.iter().copied().zip(types);
        let (names, types): (Vec<_>, Vec<_>) =
            fixed.chain(more.iter().map(|(name, ty)| (&**name, &**ty))).unzip();
        let (names, types) = (names.join(", "), types.join(", "));
        let call = format!("llvm.call @{symbol}({names}) {vararg} : ({types}) -> {result}");
        if definition.result.is_some() {
            return self.define(&call);
        }
        self.line(&call);
        String::new()
    }

    /// A pointer to a constant C string.
    pub(super) fn string(&mut self, text: &str) -> String {
        let symbol = self.fresh_symbol("text");
        let escaped: String = text.bytes().chain([0]).map(|byte| format!("\\{byte:02X}")).collect();
        self.global(&symbol, format!("llvm.mlir.global private unnamed_addr constant @{symbol}(\"{escaped}\") {{addr_space = 1 : i32}}"));
        let address = op!(self, "llvm.mlir.addressof @{symbol} : !llvm.ptr<1>");
        op!(self, "llvm.addrspacecast {address} : !llvm.ptr<1> to !llvm.ptr")
    }

    /// Inserts the operations, and gives the values of these (name, type) pairs.
    pub(super) fn insert(self, results: &[(&str, &dyn Display)]) -> Outcome<Vec<Value<'m>>> {
        let Self { place, inputs, globals, body, .. } = self;
        let params: Vec<_> = inputs
            .iter()
            .enumerate()
            .map(|(at, value)| format!("%in{at}: {}", value.ty()))
            .collect();
        let (names, types): (Vec<_>, Vec<_>) =
            results.iter().map(|(name, ty)| (*name, ty.to_string())).unzip();
        let (params, names, types) = (params.join(", "), names.join(", "), types.join(", "));
        let globals: String = globals.into_values().map(|global| global + "\n").collect();
        let text = format!(
            "{globals}func.func @snippet({params}) -> ({types}) {{\n{body}\"func.return\"({names}) : ({types}) -> ()\n}}"
        );

        let parsed = place.module().parse_more(&text).map_err(|errors| {
            let error =
                Diagnostic::error(format!("cannot compile this form of `{}`", place.name()))
                    .at(place.position());
            errors.into_iter().fold(error, |error, said| error.note(said.message))
        })?;
        for op in parsed.walk() {
            op.set_location(place.location());
            let blocks = op.regions().into_iter().flat_map(|region| region.blocks());
            blocks
                .flat_map(|block| block.arguments())
                .for_each(|argument| argument.set_location(place.location()));
        }

        let mut globals = parsed.children();
        let body = globals.pop().and_then(Op::body).expect("the function is last");
        let scope = scope(place);
        let known: Vec<_> = if globals.is_empty() {
            Vec::new()
        } else {
            scope.children().into_iter().map(Op::symbol).collect()
        };
        for global in globals.into_iter().filter(|global| !known.contains(&global.symbol())) {
            global.move_to_end(scope.body().expect("a module has a body"));
        }
        body.arguments()
            .into_iter()
            .zip(inputs)
            .for_each(|(argument, input)| argument.replace_uses(input));
        let mut ops = body.ops();
        let terminator = ops.pop().expect("the function returns");
        ops.into_iter().for_each(|op| op.move_before(place));
        let values = terminator.operands();
        terminator.erase();
        Ok(values)
    }

    /// Inserts the operations, and gives the value of this name and type.
    pub(super) fn value(self, name: &str, ty: impl Display) -> Outcome<Value<'m>> {
        Ok(self.insert(&[(name, &ty)])?[0])
    }

    /// Puts the operations in the place of the existing one, with a name for each of its results.
    pub(super) fn replace(self, names: &[&str]) -> Outcome<()> {
        let place = self.place;
        let types: Vec<_> = place.results().into_iter().map(Value::ty).collect();
        let results: Vec<_> =
            names.iter().zip(&types).map(|(&name, ty)| (name, ty as &dyn Display)).collect();
        place.replace(&self.insert(&results)?);
        Ok(())
    }
}

fn spelling(ty: Passed) -> &'static str {
    match ty {
        Passed::Bool => "i1",
        Passed::I32 => "i32",
        Passed::I64 => "i64",
        Passed::Text => "!llvm.ptr",
        Passed::Float(float) => float.name(),
    }
}

/// The `gpu.module` that an operation is in.
pub(super) fn scope(op: Op<'_>) -> Op<'_> {
    op.ancestors().find(|op| op.name() == "gpu.module").expect("all code is in a `gpu.module`")
}
