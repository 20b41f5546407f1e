//! Multiplies the tiles of two matrices that a warp holds: with AMD's matrix cores where those
//! have the types, and otherwise with shuffles.

use gpukernel_model::{Chip, Target};

use super::code::{Code, F32, Ty, Val};
use super::conversions::from_byte;
use super::routine::Routine;
use super::types::{Kind, Type};
use super::warps::Warp;
use crate::interface::{Float, Function, Shuffle};

/// What a chip has for tensor cores.
#[derive(Clone, Copy)]
pub(super) enum MatrixCores {
    /// MFMA, for a wave of 64, in its first, second or a later generation.
    Mfma(u32),
    /// WMMA, for a wave of 32. On gfx11 each half of the wave needs whole lines, and on gfx12 half of each.
    Wmma { splits_lines: bool },
}

impl MatrixCores {
    pub(super) fn of(target: &Target) -> Option<Self> {
        let chip = match target.chip() {
            Chip::Amd(chip) => chip,
            Chip::Nvidia(_) | Chip::Cpu => return None,
        };
        Some(match (chip.version(), target.subgroup_size()) {
            ((9, 0, 8), _) => Self::Mfma(1),
            ((9, 0, 10), _) => Self::Mfma(2),
            ((9, 4 | 5, _), _) => Self::Mfma(3),
            ((11, ..), 32) => Self::Wmma { splits_lines: false },
            ((12, 0, _), 32) => Self::Wmma { splits_lines: true },
            _ => return None,
        })
    }
}

/// A or B.
pub(super) struct Factor<'c> {
    pub(super) ty: Type,
    /// The words that the lane has of each tile.
    pub(super) lines: Vec<Vec<Val<'c>>>,
}

pub(super) struct Product<'a, 'c> {
    pub(super) a: Factor<'c>,
    pub(super) b: Factor<'c>,
    /// What takes the place of a multiplication for single bits.
    pub(super) logic: Option<&'a str>,
    /// The type that the sums are made in.
    pub(super) exact: Ty,
}

/// An instruction of AMD's for tiles of 16 by 16.
struct Native {
    name: &'static str,
    /// LLVM's type for an operand, and how many of each lane's words go into one.
    operand: String,
    words: usize,
}

impl<'c> Product<'_, 'c> {
    /// The lane's two sums of each tile, with the tiles of one column together.
    pub(super) fn compute(&self, routine: &Routine<'c>) -> Vec<Val<'c>> {
        let (code, warp, cores) = (routine.code, Warp::of(routine), routine.setting.matrix_cores);
        match cores.and_then(|cores| Some((cores, self.native(cores)?))) {
            // MFMA heeds no mask, so it is only for two warps that are here together.
            Some((MatrixCores::Mfma(_), native)) => code.either(
                code.ask(Function::ActiveLanes, &[]).is("eq", -1),
                || self.with_mfma(code, &native),
                || self.with_shuffles(code, warp),
            ),
            Some((MatrixCores::Wmma { splits_lines }, native)) => {
                self.with_wmma(code, warp, &native, splits_lines)
            }
            None => {
                routine.note_emulation();
                self.with_shuffles(code, warp)
            }
        }
    }

    fn native(&self, cores: MatrixCores) -> Option<Native> {
        use Float::{Bf16, F16};
        let (a, b) = (self.a.ty, self.b.ty);
        let (name, operand, words) = match cores {
            MatrixCores::Mfma(generation) if a == b => match (a.kind, a.bits, generation) {
                (Kind::Float(F16), ..) => ("mfma.f32.16x16x16f16", "<4 x half>".into(), 2),
                (Kind::Float(Bf16), _, 2..) => ("mfma.f32.16x16x16bf16.1k", "<4 x i16>".into(), 2),
                (Kind::Tf32, ..) => ("mfma.f32.16x16x4f32", "float".into(), 1),
                (Kind::Signed, 8, 3) => ("mfma.i32.16x16x32.i8", "i64".into(), 2),
                (Kind::Signed, 8, _) => ("mfma.i32.16x16x16i8", "i32".into(), 1),
                _ => return None,
            },
            MatrixCores::Wmma { splits_lines } => {
                let of = |count, ty| format!("<{} x {ty}>", count >> u32::from(splits_lines));
                match (a.kind, a.bits) {
                    (Kind::Float(F16), _) if a == b => ("wmma.f32.16x16x16.f16", of(16, "half"), 2),
                    (Kind::Float(Bf16), _) if a == b => {
                        ("wmma.f32.16x16x16.bf16", of(16, "i16"), 2)
                    }
                    (Kind::Signed | Kind::Unsigned, 8) => {
                        ("wmma.i32.16x16x16.iu8", of(4, "i32"), 1)
                    }
                    _ => return None,
                }
            }
            MatrixCores::Mfma(_) => return None,
        };
        Some(Native { name, operand, words })
    }

    fn with_shuffles(&self, code: &'c Code, warp: Warp<'c>) -> Vec<Val<'c>> {
        let count = 2 * self.a.lines.len() * self.b.lines.len();
        let sums = Vec::from_iter((0..count).map(|_| code.local(code.number(self.exact, 0.0))));
        code.repeat(4, |place| {
            let fetch = |ty, line: &Vec<Val<'c>>, group: Val<'c>| {
                let words = line.iter().map(|&word| warp.read(word, group * 4 + place));
                Vec::from_iter(words.flat_map(|word| self.numbers(word, ty)))
            };
            let rows = Vec::from_iter(
                self.a.lines.iter().map(|it| fetch(self.a.ty, it, warp.lane() >> 2)),
            );
            let mut sums = sums.iter();
            for line in &self.b.lines {
                let columns =
                    [0, 1].map(|next| fetch(self.b.ty, line, (warp.lane() & 3) * 2 + next));
                let pairs = rows.iter().flat_map(|row| columns.iter().map(move |it| (row, it)));
                for ((row, column), sum) in pairs.zip(&mut sums) {
                    sum.set(row.iter().zip(column).fold(
                        sum.get(),
                        |sum, (&a, &b)| match self.logic {
                            Some(logic) => sum + a.binary(logic, b).apply("ctpop"),
                            None if a.bits() == 64 => a.fma(b, sum),
                            None => sum + a * b,
                        },
                    ));
                }
            }
        });
        sums.into_iter().map(|it| it.get()).collect()
    }

    /// The numbers in a word, each in the type of the sums. Single bits stay together.
    fn numbers(&self, word: Val<'c>, ty: Type) -> Vec<Val<'c>> {
        let parts = word.parts(if self.logic.is_some() { 32 } else { ty.bits }).into_iter();
        Vec::from_iter(parts.map(|part| match ty.kind {
            Kind::Float(float) => part.as_float(float).convert(self.exact),
            Kind::Byte(fraction) => from_byte(part, fraction).convert(F32),
            Kind::Tf32 => significant(part, ty).as_float(Float::F32),
            _ => part.resize(32, ty.is_signed()),
        }))
    }

    /// Both warps of a wave go into one tile of 16 by 16, of which each needs a quarter.
    ///
    /// Lane `l` gives MFMA a part `l / 16` of line `l % 16`, and gets rows `4 * (l / 16)` on of column
    /// `l % 16`. Its rows are B's columns here, ordered so that each lane gets two sums that count.
    fn with_mfma(&self, code: &'c Code, native: &Native) -> Vec<Val<'c>> {
        let lane = code.ask(Function::LaneId, &[]);
        let read = |word: Val<'c>, from| {
            let arguments = [code.int(64, -1), word.as_int(), from];
            code.ask(Function::Shuffle(Shuffle::Idx), &arguments).cast("bitcast", word.ty)
        };
        let (line, part) = (lane & 15, lane >> 4);
        let of_a = (line << 2) | part;
        let of_b = ((line & 2) << 4) | ((line >> 2) << 3) | ((line & 1) << 2) | part;
        let a = self.a.operands(native, |word| vec![read(word, of_a)]);
        let b = self.b.operands(native, |word| vec![read(word, of_b)]);
        self.each_tile(code, 4, &a, &b, |a, b, sums| {
            format!("@llvm.amdgcn.{}({b}, {a}, {sums}, i32 0, i32 0, i32 0)", native.name)
        })
        .flat_map(|sums| {
            let from = ((lane & 3) << 4) | (lane >> 2);
            [0, 1].map(|at| read(sums[at].unless((lane & 8).is("ne", 0), sums[at + 2]), from))
        })
        .collect()
    }

    /// One tile of 8 by 8 is spread over one of 16 by 16, so that each lane gets two sums that count.
    ///
    /// Lane `l` gives WMMA line `l % 16`, and gets 8 rows of column `l % 16`: those of its parity
    /// on gfx11, and those of its half on gfx12. Its rows are B's columns here.
    fn with_wmma(
        &self,
        code: &'c Code,
        warp: Warp<'c>,
        native: &Native,
        splits_lines: bool,
    ) -> Vec<Val<'c>> {
        let lane = warp.lane();
        let (places, column) = match splits_lines {
            true => {
                (vec![(lane >> 4) << 1, ((lane >> 4) << 1) | 1], ((lane & 8) >> 1) | (lane & 3))
            }
            false => {
                ((0..4).map(|it| code.int(32, it)).collect(), ((lane & 1) << 2) | ((lane >> 1) & 3))
            }
        };
        let gather = |word, group: Val<'c>| {
            Vec::from_iter(places.iter().map(|&it| warp.read(word, (group << 2) | it)))
        };
        let a = self.a.operands(native, |word| gather(word, lane & 7));
        let b = self.b.operands(native, |word| gather(word, column));
        let [a_sign, b_sign] = [self.a.ty, self.b.ty].map(Type::is_signed);
        self.each_tile(code, 8, &a, &b, |a, b, sums| match self.exact {
            Ty::Int(_) => format!(
                "@llvm.amdgcn.{}(i1 {b_sign}, {b}, i1 {a_sign}, {a}, {sums}, i1 false)",
                native.name
            ),
            _ => format!("@llvm.amdgcn.{}({b}, {a}, {sums})", native.name),
        })
        .flat_map(|sums| {
            let from = ((lane & 3) << 3) | (lane >> 2);
            [0, 1].map(|at| warp.read(sums[at].unless((lane & 8).is("ne", 0), sums[at + 2]), from))
        })
        .collect()
    }

    /// The first four of the `count` sums that a chain of `call`s leaves a lane, for each tile.
    fn each_tile(
        &self,
        code: &'c Code,
        count: u32,
        a: &[Vec<String>],
        b: &[Vec<String>],
        call: impl Fn(&str, &str, &str) -> String,
    ) -> impl Iterator<Item = [Val<'c>; 4]> {
        let ty = format!("<{count} x {}>", self.exact);
        let tiles = b.iter().flat_map(|column| a.iter().map(move |row| row.iter().zip(column)));
        let results = tiles.map(|steps| {
            let sums = steps.fold(format!("{ty} zeroinitializer"), |sums, (a, b)| {
                format!("{ty} {}", code.untyped(format_args!("call {ty} {}", call(a, b, &sums))))
            });
            [0, 1, 2, 3]
                .map(|at| code.value(self.exact, format_args!("extractelement {sums}, i32 {at}")))
        });
        Vec::from_iter(results).into_iter()
    }
}

impl<'c> Factor<'c> {
    /// The operands of `native` for each tile, with their types. `fetch` gives the words that take
    /// the place of one of the lane's own.
    fn operands(
        &self,
        native: &Native,
        fetch: impl Fn(Val<'c>) -> Vec<Val<'c>>,
    ) -> Vec<Vec<String>> {
        let operand = |words: &[Val<'c>]| {
            let fetched = words.iter().flat_map(|&it| fetch(significant(it, self.ty)));
            let bits = Val::join(fetched);
            // A short line ends in zeros.
            let bits = bits.to(bits.bits() * (native.words / words.len()) as u32);
            let name = bits.code.untyped(format_args!("bitcast {bits} to {}", native.operand));
            format!("{} {name}", native.operand)
        };
        self.lines.iter().map(|line| line.chunks(native.words).map(operand).collect()).collect()
    }
}

/// The bits of a word that a tensor core reads.
fn significant(word: Val<'_>, ty: Type) -> Val<'_> {
    if ty.kind == Kind::Tf32 { word & !0x1fff } else { word }
}
