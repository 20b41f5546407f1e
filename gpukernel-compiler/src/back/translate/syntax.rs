//! Reads PTX, as far as it can stand in inline assembly.
//!
//! An instruction is only taken apart. Which modifiers and operands it may have is for its
//! translation to say.

use std::sync::LazyLock;

use regex::Regex;

use super::Attempt;

/// How deep scopes, lists and parentheses may nest.
const MOST_LEVELS: u32 = 64;

/// The binary operators of constants, from the loosest.
const OPERATORS: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/"]];

#[derive(Debug, PartialEq)]
pub(super) enum Statement<'t> {
    Scope(Vec<Statement<'t>>),
    Label(&'t str),
    /// With a count, `name<2>` stands for `name0` and `name1`.
    Register {
        ty: &'t str,
        name: &'t str,
        count: Option<u32>,
    },
    Instruction(Instruction<'t>),
}

#[derive(Debug, PartialEq)]
pub(super) struct Instruction<'t> {
    pub(super) guard: Option<Operand<'t>>,
    pub(super) name: &'t str,
    pub(super) modifiers: Vec<&'t str>,
    pub(super) operands: Vec<Operand<'t>>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Operand<'t> {
    /// A register or a label. `selector` is what follows a dot, and `sign` a `!` or `-` before it.
    Name {
        name: &'t str,
        selector: Option<&'t str>,
        sign: Option<char>,
    },
    Integer(i64),
    /// The bits of an `f32`.
    Single(u32),
    Double(f64),
    /// `{a, b}`
    List(Vec<Operand<'t>>),
    /// `a|b`
    Pair(Box<[Operand<'t>; 2]>),
    /// `[base + offset]`
    Address(Box<[Operand<'t>; 2]>),
}

impl Instruction<'_> {
    /// Its name with its modifiers.
    pub(super) fn title(&self) -> String {
        [&[self.name], &*self.modifiers].concat().join(".")
    }
}

pub(super) fn parse(text: &str) -> Attempt<Vec<Statement<'_>>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?x) //.* | (?s: /\*.*?\*/ ) | ( "[^"]*" | [%$_A-Za-z.] (?: [\w$.] | :: )*
            | 0[xXbBfFdD] [[:xdigit:]]+ U? | \d+ \.? \d* [eE] [-+]? \d+ | \d+ \. \d* | \d+ U? | << | >> | \S )"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let tokens = TOKEN.captures_iter(text).filter_map(|it| Some(it.get(1)?.as_str()));
    let mut parser = Parser { tokens: tokens.collect(), next: 0, levels: 0 };
    let statements = parser.statements()?;
    match parser.peek() {
        "" => Ok(statements),
        _ => Err("it closes a scope that another `asm` statement opens".into()),
    }
}

struct Parser<'t> {
    tokens: Vec<&'t str>,
    next: usize,
    levels: u32,
}

fn is_word(token: &str) -> bool {
    token.starts_with(|it: char| it.is_ascii_alphabetic() || "%$_".contains(it))
}

impl<'t> Parser<'t> {
    /// Past the end, a token is empty.
    fn peek(&self) -> &'t str {
        self.tokens.get(self.next).copied().unwrap_or_default()
    }

    fn take(&mut self) -> &'t str {
        let token = self.peek();
        self.next += 1;
        token
    }

    fn skips(&mut self, token: &str) -> bool {
        let is_there = self.peek() == token;
        self.next += usize::from(is_there);
        is_there
    }

    fn unexpected<T>(&self, wanted: &str) -> Attempt<T> {
        Err(match self.peek() {
            "" => format!("it ends where {wanted} should follow"),
            found => format!("it has `{found}` where {wanted} should be"),
        })
    }

    fn expect(&mut self, token: &str) -> Attempt<()> {
        if self.skips(token) { Ok(()) } else { self.unexpected(&format!("`{token}`")) }
    }

    fn word(&mut self) -> Attempt<&'t str> {
        if is_word(self.peek()) { Ok(self.take()) } else { self.unexpected("a name") }
    }

    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Attempt<T>) -> Attempt<T> {
        self.levels += 1;
        if self.levels > MOST_LEVELS {
            return Err(format!("it nests more than {MOST_LEVELS} deep"));
        }
        let outcome = inner(self);
        self.levels -= 1;
        outcome
    }

    fn separated<T>(&mut self, item: impl Fn(&mut Self) -> Attempt<T>) -> Attempt<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.skips(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The parts of `first` and of the modifiers behind it, which may stand apart.
    fn dotted(&mut self, first: &'t str) -> Vec<&'t str> {
        let mut words = vec![first];
        while self.peek().starts_with('.') {
            words.push(self.take());
        }
        words.into_iter().flat_map(|it| it.split('.')).filter(|it| !it.is_empty()).collect()
    }

    fn statements(&mut self) -> Attempt<Vec<Statement<'t>>> {
        let mut statements = Vec::new();
        while !matches!(self.peek(), "" | "}") {
            if self.skips(";") {
            } else if self.skips("{") {
                statements.push(Statement::Scope(self.nested(Self::statements)?));
                if !self.skips("}") {
                    return Err("it opens a scope that another `asm` statement closes".into());
                }
            } else if self.peek().starts_with('.') {
                statements.extend(self.directive()?);
            } else if self.tokens.get(self.next + 1) == Some(&":") {
                statements.push(Statement::Label(self.word()?));
                self.take();
            } else {
                statements.push(Statement::Instruction(self.instruction()?));
            }
        }
        Ok(statements)
    }

    fn directive(&mut self) -> Attempt<Vec<Statement<'t>>> {
        let statements = match *self.dotted("") {
            ["reg", ty] => self.separated(|parser| {
                let (name, mut count) = (parser.word()?, None);
                if parser.skips("<") {
                    count = Some(parser.constant(0)?.try_into().unwrap_or(0));
                    parser.expect(">")?;
                }
                Ok(Statement::Register { ty, name, count })
            })?,
            ["pragma"] => self
                .separated(|parser| Ok(parser.take()))
                .map(|_| vec![Statement::Scope(Vec::new())])?,
            ref other => return Err(format!("`.{}` is not translated", other.join(" ."))),
        };
        self.expect(";").map(|()| statements)
    }

    fn instruction(&mut self) -> Attempt<Instruction<'t>> {
        let guard = self.skips("@").then(|| self.name()).transpose()?;
        let first = self.word()?;
        let mut modifiers = self.dotted(first);
        let operands = if self.peek() == ";" { Vec::new() } else { self.separated(Self::operand)? };
        self.expect(";")?;
        Ok(Instruction { guard, name: modifiers.remove(0), modifiers, operands })
    }

    fn operand(&mut self) -> Attempt<Operand<'t>> {
        if self.skips("{") {
            let items = self.nested(|parser| parser.separated(Self::operand))?;
            return self.expect("}").map(|()| Operand::List(items));
        }
        if self.skips("[") {
            let base = self.single()?;
            let has_offset = self.skips("+") || self.peek() == "-";
            let offset = if has_offset { self.single()? } else { Operand::Integer(0) };
            let address = Operand::Address(Box::new([base, offset]));
            // Textures and tensors have coordinates behind it.
            let mut more = match self.skips(",") {
                true => self.nested(|parser| parser.separated(Self::operand))?,
                false => return self.expect("]").map(|()| address),
            };
            more.insert(0, address);
            return self.expect("]").map(|()| Operand::List(more));
        }
        let first = self.single()?;
        Ok(if self.skips("|") { Operand::Pair(Box::new([first, self.name()?])) } else { first })
    }

    /// A name or a number.
    fn single(&mut self) -> Attempt<Operand<'t>> {
        let signs = usize::from(matches!(self.peek(), "-" | "!"));
        let token = self.tokens.get(self.next + signs).copied().unwrap_or_default();
        if is_word(token) && token != "WARP_SZ" {
            return self.name();
        }
        let is_negative = self.peek() == "-";
        let signed = |number: f64| Operand::Double(if is_negative { -number } else { number });
        let float = match token.split_at_checked(2) {
            Some(("0f" | "0F", digits)) if signs == 0 => {
                u32::from_str_radix(digits, 16).ok().map(Operand::Single)
            }
            Some(("0d" | "0D", digits)) => {
                u64::from_str_radix(digits, 16).ok().map(f64::from_bits).map(signed)
            }
            _ => token.parse().ok().filter(|_| token.contains(['.', 'e', 'E'])).map(signed),
        };
        self.next += float.as_ref().map_or(0, |_| signs + 1);
        float.map_or_else(|| self.constant(0).map(Operand::Integer), Ok)
    }

    fn name(&mut self) -> Attempt<Operand<'t>> {
        let sign = ['!', '-'].into_iter().find(|it| self.skips(&it.to_string()));
        let word = self.word()?;
        let (name, selector) = word.split_once('.').map_or((word, None), |it| (it.0, Some(it.1)));
        Ok(Operand::Name { name, selector, sign })
    }

    /// An integer expression with no operator that is looser than those of `level`.
    fn constant(&mut self, level: usize) -> Attempt<i64> {
        let Some(operators) = OPERATORS.get(level) else { return self.nested(Self::factor) };
        let mut left = self.constant(level + 1)?;
        while operators.contains(&self.peek()) {
            let (operator, right) = (self.take(), self.constant(level + 1)?);
            // Below zero, these would depend on which operands PTX takes for unsigned.
            let natural = |result: Option<i64>| result.filter(|_| left >= 0 && right >= 0);
            let result = match operator {
                "|" => Some(left | right),
                "^" => Some(left ^ right),
                "&" => Some(left & right),
                "+" => Some(left.wrapping_add(right)),
                "-" => Some(left.wrapping_sub(right)),
                "*" => Some(left.wrapping_mul(right)),
                "<<" => right.try_into().ok().and_then(|it| left.checked_shl(it)),
                ">>" => natural(right.try_into().ok().and_then(|it| left.checked_shr(it))),
                _ => natural(left.checked_div(right)),
            };
            left = result.ok_or(format!("`{left} {operator} {right}` has no sure value"))?;
        }
        Ok(left)
    }

    fn factor(&mut self) -> Attempt<i64> {
        let number = match self.take() {
            "(" => return self.constant(0).and_then(|inner| self.expect(")").map(|()| inner)),
            "+" => return self.nested(Self::factor),
            "-" => return self.nested(Self::factor).map(i64::wrapping_neg),
            "~" => return self.nested(Self::factor).map(|it| !it),
            "WARP_SZ" => return Ok(32),
            token => token.trim_end_matches('U'),
        };
        let (digits, radix) = match number.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => (digits, 16),
            Some(("0b" | "0B", digits)) => (digits, 2),
            _ => (number, if number.starts_with('0') { 8 } else { 10 }),
        };
        u64::from_str_radix(digits, radix).map(u64::cast_signed).or_else(|_| {
            self.next -= 1;
            self.unexpected("an operand")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, operand: Operand<'_>) {
        let text = format!("mov.b32 {text}; // a remark");
        let statements = parse(&text).unwrap();
        let [Statement::Instruction(instruction)] = &*statements else { panic!("{statements:?}") };
        assert_eq!(instruction.operands, [operand]);
    }

    #[test]
    fn numbers_have_every_spelling() {
        check("(0xf0 & 0xcc) | 0xaaU", Operand::Integer(0xea));
        check("1 + 010 * WARP_SZ << 0b1", Operand::Integer(514));
        check("-~5", Operand::Integer(6));
        check("0xffffffffffffffff", Operand::Integer(-1));
        check("0f3F800000", Operand::Single(0x3f80_0000));
        check("-1.5e+2", Operand::Double(-150.0));
        check("1e-3", Operand::Double(0.001));
        check("0x1e", Operand::Integer(30));
        check("0d4000000000000000", Operand::Double(2.0));
    }

    #[test]
    fn bad_text_is_an_error() {
        let deep = ["{", "mov.b32 {", "mov.b32 (", "mov.b32 -"]
            .map(|it| it.to_owned() + &it[it.len() - 1..].repeat(100_000));
        let short =
            ["}", "{", "mov.b32 a", "mov.b32 a,;", "mov.b32 1/0;", ".reg;", "@;", "é;", "."];
        for text in deep.iter().map(String::as_str).chain(short) {
            assert!(parse(text).is_err(), "{text:.20}");
        }
    }
}
