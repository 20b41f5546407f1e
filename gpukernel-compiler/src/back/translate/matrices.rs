//! The instructions for tensor cores.
//!
//! A matrix is tiles of 8 rows, and a warp is 8 *groups* of 4 lanes. Group `g` has row `g` of each
//! tile of A and of the sums, and column `g` of each tile of B. Of such a line, its lane `t` has
//! the words `t`, `t + 4` and so on; of a line of sums, the numbers `2t` and `2t + 1`. That is how
//! PTX defines `mma`. It leaves the layout of `wmma` open, which here is the same.

use super::Attempt;
use super::code::{F32, F64, Ty, Val};
use super::memory::{self, Space};
use super::products::{Factor, Product};
use super::step::Step;
use super::types::{Kind, Type};
use super::warps::Warp;
use crate::interface::Float;

#[derive(Clone, Copy, PartialEq)]
struct Shape {
    m: u32,
    n: u32,
    k: u32,
}

impl Shape {
    /// Takes it, with the modifiers that every such instruction has.
    fn of(step: &Step<'_, '_>) -> Attempt<Self> {
        step.has("sync");
        step.has("aligned");
        let shape = step.find(|modifier| {
            let (m, rest) = modifier.strip_prefix('m')?.split_once('n')?;
            let (n, k) = rest.split_once('k').unwrap_or((rest, "8"));
            let shape = Self { m: m.parse().ok()?, n: n.parse().ok()?, k: k.parse().ok()? };
            let is_side = |side| [8, 16, 32].contains(&side);
            (is_side(shape.m) && is_side(shape.n) && shape.k <= 256).then_some(shape)
        });
        shape.ok_or_else(|| "it lacks a shape that is translated".into())
    }

    /// The words that a lane has of one line of A or B.
    fn words(self, ty: Type) -> Attempt<usize> {
        match (self.k * ty.bits, 4 * word_of(ty).bits) {
            (line, group) if line > 0 && line % group == 0 => Ok((line / group) as usize),
            _ => Err("its shape does not suit its types".into()),
        }
    }
}

/// The type of the registers for numbers of `ty`.
fn word_of(ty: Type) -> Type {
    if ty.bits >= 32 && ty.kind != Kind::Tf32 { ty } else { Type::WORD }
}

/// The group of a lane, and its place in that.
fn place(warp: Warp<'_>) -> (Val<'_>, Val<'_>) {
    (warp.lane() >> 2, warp.lane() & 3)
}

fn check_square(step: &Step<'_, '_>) -> Attempt<()> {
    let shape = Shape::of(step)?;
    step.ty_that(|it| it.bits == 16 && (shape.m, shape.n) == (8, 8)).map(drop)
}

/// `ldmatrix`. Lane `8j + i` has the address of row `i` of matrix `j`.
pub(super) fn load_rows(step: &Step<'_, '_>) -> Attempt<()> {
    check_square(step)?;
    let count = match step.one_of(&["x1", "x2", "x4"])? {
        "x1" => 1u32,
        "x2" => 2,
        _ => 4,
    };
    let own = Space::Shared.address(memory::pointer(step, 1, Space::of(step))?).to(32);
    let (warp, is_transposed) = (Warp::of(step.routine), step.has("trans"));
    let (group, place) = place(warp);
    let row = |lane| Space::Shared.pointer(warp.read(own, lane));
    let words =
        Vec::from_iter((0..count).map(|matrix| match is_transposed {
            true => Val::join([0u32, 1].map(|next| {
                row(place * 2 + (8 * matrix + next)).offset(group * 2).load(Ty::Int(16))
            })),
            false => row(group + 8 * matrix).offset(place * 4).load(Ty::Int(32)),
        }));
    warp.sync();
    step.give_all(&words, false)
}

/// `movmatrix`.
pub(super) fn transpose(step: &Step<'_, '_>) -> Attempt<()> {
    check_square(step)?;
    step.one_of(&["trans"])?;
    let (warp, word) = (Warp::of(step.routine), step.read(1, Type::WORD)?);
    let (group, place) = place(warp);
    step.give(Val::join([0, 4].map(|next| {
        (warp.read(word, place * 8 + next + (group >> 1)) >> ((group & 1) << 4)).to(16)
    })))
}

fn is_sum(ty: Type) -> bool {
    matches!(ty.kind, Kind::Float(Float::F16 | Float::F32 | Float::F64)) && ty.count == 1
        || (ty.is_signed() && ty.bits == 32)
}

/// `mma`, and `wmma.mma`, which has no types for A and B if those are halves.
pub(super) fn multiply<'c>(step: &Step<'_, 'c>) -> Attempt<()> {
    if step.any_of(&["sp", "sp::ordered_metadata"]).is_some() {
        return Err("sparse matrices are not translated".into());
    }
    let shape = Shape::of(step)?;
    let layouts = [step.one_of(&["row", "col"])?, step.one_of(&["row", "col"])?];
    let types = Vec::from_iter(std::iter::from_fn(|| step.find(Type::named)));
    let half = Type::of_float(Float::F16);
    let [d_type, a_type, b_type, c_type] = match *types {
        [d, c] if step.name == "wmma" => [d, half, half, c],
        [d, a, b, c] => [d, a, b, c],
        _ => return Err("it lacks types that are translated".into()),
    };
    let exact = match a_type.kind {
        Kind::Float(Float::F64) => F64,
        _ if a_type.is_integer() => Ty::Int(32),
        _ => F32,
    };
    let suits = |ty: Type| is_sum(ty) && ty.is_integer() == a_type.is_integer();
    let is_alike = a_type.bits == b_type.bits && a_type.is_integer() == b_type.is_integer();
    let is_number = ![a_type, b_type].contains(&Type::PREDICATE);
    if !(is_number
        && is_alike
        && suits(c_type)
        && suits(d_type)
        && a_type.count * b_type.count == 1)
    {
        return Err("its types do not go together".into());
    }
    step.has("rn");

    let (a, b) = (step.read_all(1, word_of(a_type))?, step.read_all(2, word_of(b_type))?);
    let sums = if step.name == "mma" && (shape.k, a_type) == (4, half) {
        in_quad_pairs(step, &a, &b, layouts, c_type, d_type)?
    } else if step.name == "mma" && layouts != ["row", "col"] {
        return Err("it needs `.row.col`".into());
    } else {
        let (words, rows, columns) =
            (shape.words(a_type)?, shape.m as usize / 8, shape.n as usize / 8);
        if a.len() < words * rows || b.len() < words * columns {
            return Err("it has too few registers for its shape".into());
        }
        let of_a = (0..rows).map(|row| (0..words).map(|at| a[at * rows + row]).collect());
        let of_b = b.chunks(words).take(columns).map(<[_]>::to_vec);
        let logic =
            (a_type.bits == 1).then(|| step.one_of(&["popc"]).and(step.one_of(&["and", "xor"])));
        let product = Product {
            a: Factor { ty: a_type, lines: of_a.collect() },
            b: Factor { ty: b_type, lines: of_b.collect() },
            logic: logic.transpose()?,
            exact,
        };
        product.compute(step.routine)
    };

    let starts =
        step.read_all(3, word_of(c_type))?.into_iter().flat_map(|it| it.parts(c_type.bits));
    let starts = Vec::from_iter(starts);
    if starts.len() != sums.len() {
        return Err("its registers do not suit its shape".into());
    }
    let saturates = d_type.is_integer() && step.has("satfinite");
    let results =
        starts.into_iter().zip(sums).map(|(start, sum)| match (c_type.float(), d_type.float()) {
            (Some(from), Some(to)) => {
                (start.as_float(from).convert(exact) + sum).convert(Ty::Float(to))
            }
            _ if saturates => start.with("sadd.sat", sum),
            _ => start + sum,
        });
    let results = Vec::from_iter(results);
    let words = results.chunks((word_of(d_type).bits / d_type.bits) as usize);
    step.give_all(&Vec::from_iter(words.map(|it| Val::join(it.to_vec()))), false)
}

/// The products of `mma.m8n8k4` for halves. Each pair of groups, 16 lanes apart, has its own matrices.
fn in_quad_pairs<'c>(
    step: &Step<'_, 'c>,
    a: &[Val<'c>],
    b: &[Val<'c>],
    layouts: [&str; 2],
    c_type: Type,
    d_type: Type,
) -> Attempt<Vec<Val<'c>>> {
    if a.len() != 2 || b.len() != 2 || c_type != d_type {
        return Err(
            "it is translated for two registers each of A and B, and one type of sums".into()
        );
    }
    step.routine.note_emulation();
    let (code, warp) = (step.code, Warp::of(step.routine));
    let lane = warp.lane();
    // The number `k` of a row of A or a column of B. A lane has either such a line, or one `k` of four.
    let element = |words: &[Val<'c>], has_lines: bool, line: Val<'c>, k: Val<'c>| {
        let (place, at) = if has_lines { (line & 3, k) } else { (k, line & 3) };
        let all = warp.read(Val::join(words.to_vec()), (lane & 12) | ((line & 4) << 2) | place);
        (all >> (at << 4).to(64)).to(16).as_float(Float::F16).convert(F32)
    };
    let sums = Vec::from_iter((0..8).map(|_| code.local(code.number(F32, 0.0))));
    code.repeat(4, |k| {
        for (at, sum) in (0u32..).zip(&sums) {
            let (row, column) = match d_type.bits {
                16 => (lane & 3, code.int(32, at)),
                _ => ((lane & 1) + (at & 2), (lane & 2) + (at & 5)),
            };
            let of_a = element(a, layouts[0] == "row", row | ((lane & 16) >> 2), k);
            sum.set(sum.get() + of_a * element(b, layouts[1] == "col", column, k));
        }
    });
    Ok(sums.into_iter().map(|it| it.get()).collect())
}

/// `wmma`.
pub(super) fn whole<'c>(step: &Step<'_, 'c>) -> Attempt<()> {
    let is_load = match step.one_of(&["load", "store", "mma"])? {
        "mma" => return multiply(step),
        kind => kind == "load",
    };
    let which = step.one_of(if is_load { &["a", "b", "c"] } else { &["d"] })?;
    let (shape, by_rows) = (Shape::of(step)?, step.one_of(&["row", "col"])? == "row");
    let ty = step.ty_that(|it| it.count == 1 && (matches!(which, "a" | "b") || is_sum(it)))?;
    let (rows, columns) = match which {
        "a" => (shape.m, shape.k),
        "b" => (shape.k, shape.n),
        _ => (shape.m, shape.n),
    };
    let (code, warp, word) = (step.code, Warp::of(step.routine), word_of(ty));
    let start = memory::pointer(step, is_load.into(), Space::of(step))?;
    let stride = match step.count() {
        2 => code.int(32, if by_rows { columns } else { rows }),
        _ => step.read(2, Type::WORD)?,
    };

    // Where each of the lane's numbers is, by its line and its place along that.
    let ((group, place), packed) = (place(warp), word.bits / ty.bits);
    let (tiles, words) =
        (if which == "b" { columns } else { rows } / 8, shape.words(ty).unwrap_or(0) as u32);
    let (run, runs): (_, Vec<_>) = match which {
        "a" => (packed, (0..words).flat_map(|at| (0..tiles).map(move |tile| (tile, at))).collect()),
        "b" => (packed, (0..tiles).flat_map(|tile| (0..words).map(move |at| (tile, at))).collect()),
        _ => (2, (0..columns / 8).flat_map(|at| (0..tiles).map(move |tile| (tile, at))).collect()),
    };
    let is_dense = by_rows == (which != "b");
    if runs.is_empty() || (ty.bits < 8 && !is_dense) {
        return Err("its shape or its layout does not suit its type".into());
    }
    let at_once = if is_dense { packed } else { 1 };
    let pointers = runs.into_iter().flat_map(|(tile, at)| {
        (0..run).step_by(at_once as usize).map(move |next| {
            let (line, along) =
                ((group + 8 * tile).to(64), (place * run + (4 * run * at + next)).to(64));
            let index =
                if is_dense { line * stride.to(64) + along } else { along * stride.to(64) + line };
            start.offset((index * ty.bits) >> 3)
        })
    });

    // All lanes come to the instruction together, and leave it together.
    warp.sync();
    let (pointers, piece) = (Vec::from_iter(pointers), ty.bits * at_once);
    if is_load {
        let pieces = Vec::from_iter(pointers.into_iter().map(|it| it.load(Ty::Int(piece))));
        let words = pieces.chunks((word.bits / piece) as usize).map(|it| Val::join(it.to_vec()));
        // For halves, PTX has more registers than that, which hold the same again.
        let words = Vec::from_iter(words);
        let count = step.items(0)?.len().max(words.len());
        step.give_all(&Vec::from_iter(words.into_iter().cycle().take(count)), false)?;
    } else {
        let pieces =
            Vec::from_iter(step.read_all(1, word)?.into_iter().flat_map(|it| it.parts(piece)));
        if pieces.len() != pointers.len() {
            return Err("its registers do not suit its shape".into());
        }
        pointers.into_iter().zip(pieces).for_each(|(pointer, piece)| pointer.store(piece));
    }
    warp.sync();
    Ok(())
}
