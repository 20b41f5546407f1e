//! The statements of one piece of PTX, with its registers and labels.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use super::code::{Code, Local, Ty};
use super::step::Step;
use super::syntax::{Instruction, Operand, Statement};
use super::types::Type;
use super::{
    Attempt, CARRY, Lack, Setting, atomics, barriers, bits, comparisons, conversions, floats,
    integers, matrices, memory, video, warps,
};

/// The most registers that one declaration may stand for.
const MOST_REGISTERS: u32 = 1 << 12;

pub(super) struct Routine<'c> {
    pub(super) code: &'c Code,
    pub(super) setting: &'c Setting,
    /// The innermost is the last.
    scopes: Vec<Scope<'c>>,
    /// The instruction at hand.
    title: String,
    /// Its instructions for tensor cores that the chip has none for.
    pub(super) emulated: RefCell<BTreeSet<String>>,
    pub(super) barriers: RefCell<barriers::Barriers>,
}

#[derive(Default)]
struct Scope<'c> {
    registers: HashMap<String, Local<'c>>,
    labels: HashMap<String, String>,
}

impl<'c> Routine<'c> {
    /// `operands` are the registers `$0`, `$1` and so on.
    pub(super) fn new(code: &'c Code, setting: &'c Setting, operands: &[Local<'c>]) -> Self {
        let registers = operands.iter().enumerate().map(|(at, &it)| (format!("${at}"), it));
        let scopes = vec![Scope { registers: registers.collect(), labels: HashMap::new() }];
        Self {
            code,
            setting,
            scopes,
            title: String::new(),
            emulated: RefCell::default(),
            barriers: RefCell::default(),
        }
    }

    pub(super) fn run(&mut self, statements: &[Statement<'_>]) -> Result<(), Lack> {
        let mut scope = Scope::default();
        for statement in statements {
            if let Statement::Label(name) = *statement
                && scope.labels.insert(name.to_owned(), self.code.fresh()).is_some()
            {
                return Err(format!("it has the label `{name}` twice").into());
            }
        }
        self.scopes.push(scope);
        for statement in statements {
            match *statement {
                Statement::Scope(ref inner) => self.run(inner)?,
                Statement::Label(name) => self.code.enter(self.label(name)?),
                Statement::Register { ty, name, count } => self.declare(ty, name, count)?,
                Statement::Instruction(ref instruction) => {
                    self.title = instruction.title();
                    let at_fault = |reason| Lack { instruction: Some(instruction.title()), reason };
                    self.guarded(instruction).map_err(at_fault)?;
                }
            }
        }
        self.scopes.pop();
        Ok(())
    }

    fn declare(&mut self, ty: &str, name: &str, count: Option<u32>) -> Attempt<()> {
        let ty = Type::named(ty).ok_or(format!("registers of `.{ty}` are not translated"))?;
        let names = match count {
            None => vec![name.to_owned()],
            Some(count @ ..=MOST_REGISTERS) => (0..count).map(|at| format!("{name}{at}")).collect(),
            Some(_) => return Err(format!("it has over {MOST_REGISTERS} registers `{name}`")),
        };
        let (code, scope) = (self.code, self.scopes.last_mut().expect("`run` has opened one"));
        scope
            .registers
            .extend(names.into_iter().map(|it| (it, code.local(code.int(ty.width(), 0)))));
        Ok(())
    }

    pub(super) fn register(&self, name: &str) -> Attempt<Local<'c>> {
        let found = self.scopes.iter().rev().find_map(|it| it.registers.get(name));
        found.copied().ok_or_else(|| match name.starts_with('%') {
            true => format!(
                "`{name}` is no register that is translated, or that this statement declares"
            ),
            false => format!("`{name}` is no register that this statement declares"),
        })
    }

    fn label(&self, name: &str) -> Attempt<&str> {
        let found = self.scopes.iter().rev().find_map(|it| it.labels.get(name));
        found.map(String::as_str).ok_or_else(|| format!("`{name}` is no label of this statement"))
    }

    /// The carry flag, which lasts from one `asm` statement to the next.
    pub(super) fn carry(&self) -> Local<'c> {
        self.code.declare(format!("declare ptr @{CARRY}()"));
        let address = self.code.value(Ty::Pointer(0), format_args!("call ptr @{CARRY}()"));
        Local { address, ty: Ty::Int(1) }
    }

    /// Notes that the instruction at hand does without tensor cores.
    pub(super) fn note_emulation(&self) {
        self.emulated.borrow_mut().insert(self.title.clone());
    }

    fn guarded(&self, instruction: &Instruction<'_>) -> Attempt<()> {
        let step = Step::new(self, instruction);
        match &instruction.guard {
            Some(guard) => {
                self.code.when(step.value(guard, Type::PREDICATE)?, || translate(&step))?
            }
            None => translate(&step)?,
        }
        step.finish()
    }
}

fn translate(step: &Step<'_, '_>) -> Attempt<()> {
    let of_floats = step.is_of_floats();
    match step.name {
        "add" | "sub" | "mul" | "mad" | "fma" | "div" | "rcp" | "sqrt" if of_floats => {
            floats::arithmetic(step)
        }
        "abs" | "neg" | "copysign" if of_floats => floats::sign(step),
        "min" | "max" if of_floats => floats::extreme(step),
        "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" => floats::approximation(step),

        "add" | "addc" | "sub" | "subc" => integers::sum(step),
        "mul" | "mad" | "madc" | "mul24" | "mad24" => integers::product(step),
        "div" | "rem" => integers::quotient(step),
        "abs" | "neg" | "min" | "max" | "sad" => integers::plain(step),
        "dp4a" | "dp2a" => integers::dot(step),

        "and" | "or" | "xor" | "not" | "cnot" => bits::logic(step),
        "lop3" => bits::by_table(step),
        "shl" | "shr" => bits::shift(step),
        "shf" => bits::funnel(step),
        "popc" | "clz" | "brev" | "bfind" => bits::count(step),
        "fns" => bits::nth_set(step),
        "bfe" | "bfi" => bits::field(step),
        "szext" | "bmsk" => bits::mask(step),
        "prmt" => bits::permute(step),
        "mov" => bits::copy(step),

        "set" | "setp" => comparisons::compare(step),
        "selp" | "slct" => comparisons::select(step),
        "testp" => comparisons::classify(step),
        "cvt" => conversions::convert(step),

        "vadd" | "vsub" | "vabsdiff" | "vmin" | "vmax" | "vshl" | "vshr" | "vset" => {
            video::scalar(step)
        }
        "vmad" => video::multiply(step),
        name if video::is_packed(name) => video::packed(step),

        "ld" | "ldu" | "st" => memory::access(step),
        "cp" => memory::copy(step),
        "cvta" => memory::convert_address(step),
        "isspacep" => memory::is_in_space(step),
        "prefetch" | "prefetchu" | "applypriority" | "discard" | "createpolicy" => {
            memory::hint(step)
        }
        "atom" | "red" => atomics::update(step),
        "fence" | "membar" => atomics::fence(step),

        "shfl" => warps::shuffle(step),
        "vote" => warps::vote(step),
        "activemask" => warps::active(step),
        "match" => warps::matching(step),
        "redux" => warps::reduce(step),
        "bar" | "barrier" => barriers::barrier(step),
        "mbarrier" => barriers::in_memory(step),

        "ldmatrix" => matrices::load_rows(step),
        "movmatrix" => matrices::transpose(step),
        "mma" => matrices::multiply(step),
        "wmma" => matrices::whole(step),

        _ => control(step),
    }
}

fn control(step: &Step<'_, '_>) -> Attempt<()> {
    match step.name {
        "bra" => {
            step.has("uni");
            let Operand::Name { name, .. } = step.operand(0)? else {
                return Err("it needs a label".into());
            };
            step.code.leave(format_args!("br label %{}", step.routine.label(name)?));
        }
        "trap" | "brkpt" => step.code.leave("call void @llvm.trap()\nunreachable"),
        // The time that it sleeps for may be none.
        "nanosleep" => drop(step.read(0, step.word()?)?),
        // Here a launch starts only once the one before it has ended.
        "griddepcontrol" => drop(step.one_of(&["launch_dependents", "wait"])?),
        _ => return Err("it is none of the PTX instructions that are translated".into()),
    }
    Ok(())
}
