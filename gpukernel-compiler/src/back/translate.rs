//! Translates what is NVIDIA's in a program to the device interface, for a chip of another kind.
//!
//! PTX is the one language that is translated. Inline assembly is in it already, LLVM says which
//! PTX an NVVM intrinsic is, and most of libdevice is a line of it. Each different piece becomes a
//! function, which is then inlined.

mod assembly;
mod atomics;
mod barriers;
mod bits;
mod code;
mod comparisons;
mod conversions;
mod floats;
mod integers;
mod intrinsics;
mod libdevice;
mod matrices;
mod memory;
mod positions;
mod products;
mod rounding;
mod routine;
mod special_functions;
mod step;
mod syntax;
mod types;
mod video;
mod warps;

use std::collections::{BTreeSet, HashMap};

use gpukernel_model::Diagnostic;
use inkwell::llvm_sys::LLVMOpcode::LLVMCallBr;

use self::assembly::Assembly;
use self::barriers::Barriers;
use self::code::Code;
use self::products::MatrixCores;
use self::routine::Routine;
use super::{Build, floats::Liberties, nvvm, printf};
use crate::Outcome;
use crate::interface::{Function, PREFIX};
use crate::llvm::{Place, Unit, Value};

/// The function that stands for the address of the carry flag, until that has a place.
const CARRY: &str = "__gpukernel_carry";

/// A result, or why there is no translation.
type Attempt<T> = Result<T, String>;

/// Why a piece has no translation.
struct Lack {
    /// The instruction at fault.
    instruction: Option<String>,
    reason: String,
}

impl From<String> for Lack {
    fn from(reason: String) -> Self {
        Self { instruction: None, reason }
    }
}

/// What a translation depends on.
struct Setting {
    subgroup_size: u32,
    /// Whether the two warps of a subgroup can only go on together.
    warps_run_in_step: bool,
    block_scope: &'static str,
    device_scope: &'static str,
    matrix_cores: Option<MatrixCores>,
}

/// The functions that have been written so far.
struct Library {
    setting: Setting,
    /// The name of each, by what it stands for.
    names: HashMap<String, String>,
    definitions: String,
    declarations: BTreeSet<String>,
    /// The instructions that each emulates, where there are any.
    emulated: HashMap<String, BTreeSet<String>>,
    barriers: HashMap<String, Barriers>,
}

pub(super) fn from_nvidia(build: &mut Build<'_>, unit: &mut Unit<'_>) -> Outcome<()> {
    let (target, traits) = (build.target(), build.traits);
    let mut library = Library {
        setting: Setting {
            subgroup_size: target.subgroup_size(),
            warps_run_in_step: target.subgroup_size() == 64 && target.chip().backend().is_gpu(),
            block_scope: traits.block_scope,
            device_scope: traits.device_scope,
            matrix_cores: MatrixCores::of(target),
        },
        names: HashMap::new(),
        definitions: String::new(),
        declarations: BTreeSet::new(),
        emulated: HashMap::new(),
        barriers: HashMap::new(),
    };
    replace_driver_calls(build, unit)?;
    replace_pieces(build, unit, &mut library)?;
    if library.definitions.is_empty() {
        return Ok(());
    }
    library.link(unit)?;
    check_barriers(build, unit, &library)?;
    clear_counters(unit, &mut library)?;
    note_emulation(build, unit, &library);
    place_carry(build, unit)
}

/// Answers libdevice's questions, and replaces the functions that NVIDIA's driver would link in.
fn replace_driver_calls(build: &Build<'_>, unit: &Unit<'_>) -> Outcome<()> {
    let number = build.target().cuda_arch().map_or(0, |it| it.number());
    nvvm::answer_reflection(&Liberties::of(build), unit, number.into());
    let imported = |name| unit.function(name).filter(|it| it.is_declaration()).map(Value::calls);
    for call in imported("vprintf").unwrap_or_default() {
        printf::unpack(build, unit, call)?;
    }
    let editor = unit.editor();
    // This is `__syncthreads`, to which all threads come at one instruction.
    for call in imported("llvm.nvvm.barrier.cta.sync.aligned.all").unwrap_or_default() {
        if call.arguments()[0].as_integer() == Some(0) {
            editor.replace_with_call(call, &Function::Barrier.symbol(), &[]);
        }
    }
    for call in imported("__assertfail").unwrap_or_default() {
        if let [arguments @ .., _] = &*call.arguments() {
            editor.replace_with_call(call, &Function::AssertFail.symbol(), arguments);
        }
    }
    Ok(())
}

fn replace_pieces(build: &Build<'_>, unit: &Unit<'_>, library: &mut Library) -> Outcome<()> {
    let (editor, traits) = (unit.editor(), build.traits);
    let scopes = [
        ("block", traits.block_scope),
        ("cluster", traits.block_scope),
        ("device", traits.device_scope),
    ];
    let (mut errors, mut failed) = (Vec::new(), BTreeSet::new());
    for instruction in unit.instructions() {
        if let Some((_, own)) = scopes.iter().find(|it| instruction.has_scope(it.0)) {
            editor.set_scope(instruction, own);
        }
        if instruction.opcode() == Some(LLVMCallBr) {
            let error = build.unsupported_at(build.locate(instruction), "asm goto");
            errors.push(error.note("a jump out of inline assembly is not translated"));
        }
        let Some(piece) = Piece::of(instruction, traits.register_classes) else { continue };
        let key = piece.key(instruction);
        if failed.contains(&key) {
            continue;
        }
        match library.define(&key, |code, setting| piece.write(code, setting, instruction)) {
            Ok(name) => editor.replace_with_call(instruction, &name, &instruction.arguments()),
            Err(lack) => {
                errors.push(refusal(build, instruction, lack));
                failed.insert(key);
            }
        }
    }
    // One operation of a source can be several pieces.
    errors.dedup_by(|a, b| (&a.location, &a.message) == (&b.location, &b.message));
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn refusal(build: &Build<'_>, call: Value<'_>, Lack { instruction, reason }: Lack) -> Diagnostic {
    // In a library's header, it is the fault of the line that led there.
    let user = call.parent().filter(|_| !call.is_users()).and_then(Value::position_of_use);
    let location = user.map(|(file, line, column)| build.location(&file, line, column));
    let location = location.or_else(|| build.locate(call));
    let callee = call.callee().filter(|it| it.is_function()).map(Value::name);
    match (callee, instruction) {
        (Some(name), Some(instruction)) => build
            .unsupported_at(location, &name)
            .note(format!("that is `{instruction}`, and {reason}")),
        (name, instruction) => {
            let name = name.or(instruction).unwrap_or("asm".into());
            build.unsupported_at(location, &name).note(reason)
        }
    }
}

/// What a call asks of NVIDIA's tools.
enum Piece {
    Assembly(Assembly),
    Intrinsic(String),
    Libdevice(String),
}

impl Piece {
    /// `register_classes` are the constraints of the chip's own inline assembly.
    fn of(call: Value<'_>, register_classes: &str) -> Option<Self> {
        let callee = call.callee()?;
        if callee.is_inline_asm() {
            return Some(Assembly::of(call))
                .filter(|it| !it.is_for(register_classes))
                .map(Self::Assembly);
        }
        match callee.is_declaration().then(|| callee.name())? {
            name if name.starts_with("llvm.nvvm.") => Some(Self::Intrinsic(name)),
            name => Some(Self::Libdevice(name.strip_prefix(nvvm::LIBDEVICE)?.to_owned())),
        }
    }

    /// What all calls have in common that one function can serve.
    fn key(&self, call: Value<'_>) -> String {
        let what = match self {
            Self::Assembly(Assembly { text, constraints }) => format!("{text} {constraints}"),
            Self::Intrinsic(name) => format!("{name} {:?}", intrinsics::constants(call)),
            Self::Libdevice(name) => name.clone(),
        };
        format!("{what} {}", call.called_type())
    }

    fn write(&self, code: &Code, setting: &Setting, call: Value<'_>) -> Result<Written, Lack> {
        let ty = call.called_type();
        match self {
            Self::Assembly(assembly) => assembly.write(code, setting, ty),
            Self::Intrinsic(name) => intrinsics::assembly(name, call)?.write(code, setting, ty),
            Self::Libdevice(name) => libdevice::write(code, setting, name, ty),
        }
    }
}

/// A function whose body is done.
#[derive(Default)]
struct Written {
    /// Its result's type and its parameters, as LLVM spells them.
    result: String,
    params: String,
    emulated: BTreeSet<String>,
    barriers: Barriers,
}

impl Library {
    /// The name of the function for `key`. If that is new, `write` gives it its body.
    fn define(
        &mut self,
        key: &str,
        write: impl FnOnce(&Code, &Setting) -> Result<Written, Lack>,
    ) -> Result<String, Lack> {
        if !self.names.contains_key(key) {
            let (code, name) = (Code::default(), format!("{PREFIX}ptx_{}", self.names.len()));
            let Written { result, params, emulated, barriers } = write(&code, &self.setting)?;
            let (definition, declarations) = code.finish(&format!("{result} @{name}({params})"));
            self.definitions += &definition;
            self.declarations.extend(declarations);
            self.emulated.extend((!emulated.is_empty()).then(|| (name.clone(), emulated)));
            self.barriers.insert(name.clone(), barriers);
            self.names.insert(key.to_owned(), name);
        }
        Ok(self.names[key].clone())
    }

    /// Moves what has been written into `unit`.
    fn link(&mut self, unit: &mut Unit<'_>) -> Outcome<()> {
        let declarations = String::from_iter(std::mem::take(&mut self.declarations));
        let text = declarations + &std::mem::take(&mut self.definitions);
        unit.define_needed_after(
            &text,
            "function(mem2reg,instsimplify,simplifycfg<no-speculate-blocks>,adce)",
        )
    }
}

/// Refuses a kernel that uses one barrier with a number of threads and without.
fn check_barriers(build: &Build<'_>, unit: &Unit<'_>, library: &Library) -> Outcome<()> {
    for kernel in
        unit.kernels().into_iter().filter(|_| library.barriers.values().any(|it| it.counted != 0))
    {
        let reached = kernel.reachable().into_iter();
        let used =
            Vec::from_iter(reached.filter_map(|it| Some((it, library.barriers.get(&it.name())?))));
        let counted = used.iter().fold(0, |all, it| all | it.1.counted);
        if let Some((function, _)) = used.iter().find(|it| it.1.whole & counted != 0) {
            let error = build.unsupported_at(build.locate_use(*function), "bar.sync");
            return Err(error
                .note("its kernel may also use that barrier for a number of threads")
                .help("state the number of threads here too")
                .into());
        }
    }
    Ok(())
}

/// Has each kernel whose barriers count threads start with those counts at zero.
fn clear_counters(unit: &mut Unit<'_>, library: &mut Library) -> Outcome<()> {
    let Some(counters) = unit.variable(barriers::COUNTERS) else { return Ok(()) };
    let (editor, name) = (unit.editor(), format!("{PREFIX}clear_counters"));
    for kernel in unit.kernels().into_iter().filter(|it| it.reachable().contains(&counters)) {
        let first = kernel.instructions().into_iter().find(|it| !it.is_static_alloca());
        editor.call_before(first.expect("a block has an end"), &name, &[], editor.void());
    }
    drop(editor);
    let code = Code::default();
    barriers::clear_counters(&Routine::new(&code, &library.setting, &[]));
    code.line("ret void");
    (library.definitions, library.declarations) = code.finish(&format!("void @{name}()"));
    library.link(unit)
}

fn note_emulation(build: &mut Build<'_>, unit: &Unit<'_>, library: &Library) {
    for kernel in build.result.kernels.iter_mut().filter(|_| !library.emulated.is_empty()) {
        let reached = unit.function(&kernel.symbol).map(Value::reachable).unwrap_or_default();
        let emulated = reached.into_iter().filter_map(|it| library.emulated.get(&it.name()));
        kernel.emulated = BTreeSet::from_iter(emulated.flatten().cloned()).into_iter().collect();
    }
}

/// Makes the carry flag a local variable. Sources give each instruction of a chain a function of
/// its own, so those are inlined first, as they are for NVIDIA.
fn place_carry(build: &Build<'_>, unit: &mut Unit<'_>) -> Outcome<()> {
    let Some(carry) = unit.function(CARRY) else { return Ok(()) };
    let (editor, kernels) = (unit.editor(), unit.kernels());
    for function in carry.callers().into_iter().filter(|it| !kernels.contains(it)) {
        if !function.has_attribute(Place::Function, "noinline") {
            editor.set_attribute(function, "alwaysinline", "");
        }
    }
    drop(editor);
    build.machine.run(unit, "always-inline").map_err(|error| build.failure(&error))?;

    let (editor, mut flags) = (unit.editor(), HashMap::new());
    for call in unit.function(CARRY).map(Value::calls).unwrap_or_default() {
        let start = call.parent().expect("a call is in a function").first_instruction();
        let flag = flags
            .entry(call.parent())
            .or_insert_with(|| editor.at(start).local(editor.integer(1), 1));
        editor.replace(call, *flag);
    }
    Ok(())
}
