//! The functions of libdevice, by what NVIDIA's documentation says of them. None of its code may
//! reach another vendor's chip.

use std::sync::LazyLock;

use regex::Regex;

use super::assembly::{Assembly, Signature, width};
use super::code::{Code, F32, F64, Ty, Val};
use super::rounding::split;
use super::{Attempt, Lack, Setting, Written, floats, special_functions};
use crate::interface::{Float, Math};
use crate::llvm::Type;

/// Those that are PTX. `$0` is the result, and the arguments follow.
#[rustfmt::skip]
const IN_PTX: &[(&str, &str)] = &[
    ("abs", "abs.s32 $0, $1;"),
    ("llabs", "abs.s64 $0, $1;"),
    ("min", "min.s32 $0, $1, $2;"),
    ("max", "max.s32 $0, $1, $2;"),
    ("umin", "min.u32 $0, $1, $2;"),
    ("umax", "max.u32 $0, $1, $2;"),
    ("llmin", "min.s64 $0, $1, $2;"),
    ("llmax", "max.s64 $0, $1, $2;"),
    ("ullmin", "min.u64 $0, $1, $2;"),
    ("ullmax", "max.u64 $0, $1, $2;"),
    ("brev", "brev.b32 $0, $1;"),
    ("brevll", "brev.b64 $0, $1;"),
    ("clz", "clz.b32 $0, $1;"),
    ("clzll", "clz.b64 $0, $1;"),
    ("popc", "popc.b32 $0, $1;"),
    ("popcll", "popc.b64 $0, $1;"),
    ("ffs", "brev.b32 $1, $1; bfind.shiftamt.u32 $0, $1; add.s32 $0, $0, 1;"),
    ("ffsll", "brev.b64 $1, $1; bfind.shiftamt.u64 $0, $1; add.s32 $0, $0, 1;"),
    ("byte_perm", "and.b32 $3, $3, 0x7777; prmt.b32 $0, $1, $2, $3;"),
    ("mul24", "mul24.lo.s32 $0, $1, $2;"),
    ("umul24", "mul24.lo.u32 $0, $1, $2;"),
    ("mulhi", "mul.hi.s32 $0, $1, $2;"),
    ("umulhi", "mul.hi.u32 $0, $1, $2;"),
    ("mul64hi", "mul.hi.s64 $0, $1, $2;"),
    ("umul64hi", "mul.hi.u64 $0, $1, $2;"),
    ("sad", "sad.s32 $0, $1, $2, $3;"),
    ("usad", "sad.u32 $0, $1, $2, $3;"),
    ("hadd", "and.b32 $0, $1, $2; xor.b32 $1, $1, $2; shr.s32 $1, $1, 1; add.s32 $0, $0, $1;"),
    ("uhadd", "and.b32 $0, $1, $2; xor.b32 $1, $1, $2; shr.u32 $1, $1, 1; add.s32 $0, $0, $1;"),
    ("rhadd", "or.b32 $0, $1, $2; xor.b32 $1, $1, $2; shr.s32 $1, $1, 1; sub.s32 $0, $0, $1;"),
    ("urhadd", "or.b32 $0, $1, $2; xor.b32 $1, $1, $2; shr.u32 $1, $1, 1; sub.s32 $0, $0, $1;"),
    ("float_as_int", "mov.b32 $0, $1;"),
    ("float_as_uint", "mov.b32 $0, $1;"),
    ("int_as_float", "mov.b32 $0, $1;"),
    ("uint_as_float", "mov.b32 $0, $1;"),
    ("double_as_longlong", "mov.b64 $0, $1;"),
    ("longlong_as_double", "mov.b64 $0, $1;"),
    ("double2loint", "mov.b64 {$0, _}, $1;"),
    ("double2hiint", "mov.b64 {_, $0}, $1;"),
    ("hiloint2double", "mov.b64 $0, {$2, $1};"),
    ("half2float", "cvt.f32.f16 $0, $1;"),
    ("float2half_rn", "cvt.rn.f16.f32 $0, $1;"),
    ("saturatef", "cvt.sat.f32.f32 $0, $1;"),
    ("fast_fdividef", "div.approx.f32 $0, $1, $2;"),
    ("llrintf", "cvt.rni.s64.f32 $0, $1;"),
    ("llrint", "cvt.rni.s64.f64 $0, $1;"),
    ("frsqrt_rn", ".reg .f64 x; cvt.f64.f32 x, $1; rsqrt.approx.f64 x, x; cvt.rn.f32.f64 $0, x;"),
];

/// The PTX for a function whose name says how it rounds, such as `fadd_rz` or `float2int_ru`.
fn rounded(name: &str) -> Option<String> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"^(?:([fd])(add|sub|mul|div|rcp|sqrt)|fma(f)?(?:_ieee)?|(\w+)2(\w+))_r([nzud])$";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let found = NAME.captures(name)?;
    let group = |at| found.get(at).map(|it| it.as_str());
    let mode = found[6].replace('u', "p").replace('d', "m");
    let float = if group(1) == Some("f") || group(3).is_some() { "f32" } else { "f64" };
    let ty = |name| {
        let types = [("int", "s32"), ("uint", "u32"), ("ll", "s64"), ("ull", "u64")];
        let mut types = types.into_iter().chain([("float", "f32"), ("double", "f64")]);
        types.find_map(|(in_c, in_ptx)| (in_c == name).then_some(in_ptx))
    };
    Some(match (group(2), group(4).zip(group(5))) {
        (Some(unary @ ("rcp" | "sqrt")), _) => format!("{unary}.r{mode}.{float} $0, $1;"),
        (Some(binary), _) => format!("{binary}.r{mode}.{float} $0, $1, $2;"),
        (_, Some((from, to))) => {
            let whole = if ty(to)?.starts_with('f') { "" } else { "i" };
            format!("cvt.r{mode}{whole}.{}.{} $0, $1;", ty(to)?, ty(from)?)
        }
        _ => format!("fma.r{mode}.{float} $0, $1, $2, $3;"),
    })
}

/// Writes the body of `__nv_` and `name`, which is called as a function of the type `ty`.
pub(super) fn write(
    code: &Code,
    setting: &Setting,
    name: &str,
    ty: Type<'_>,
) -> Result<Written, Lack> {
    let signature = Signature::of(ty)?;
    let listed = IN_PTX.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
    if let Some(text) = listed.or_else(|| rounded(name)) {
        let kinds =
            signature.results.iter().map(|_| "=h").chain(signature.params.iter().map(|_| "h"));
        let constraints = Vec::from_iter(kinds).join(",");
        return Assembly { text, constraints }.write(code, setting, ty);
    }

    let plain = |ty: Type<'_>| -> Attempt<Ty> {
        let number = Float::of(ty).map_or(Ty::Int(width(ty)?), Ty::Float);
        let plain = ty.address_space().map_or(number, Ty::Pointer);
        if ty.lanes().1.is_none() { Ok(plain) } else { Err("it takes no vectors".into()) }
    };
    let arguments = signature.params.iter().enumerate();
    let arguments = arguments.map(|(at, &ty)| Ok(code.named(plain(ty)?, format_args!("%a{at}"))));
    let results = of_floats(name, &arguments.collect::<Attempt<Vec<_>>>()?);
    let wanted = signature.results.iter().map(|&it| plain(it)).collect::<Attempt<Vec<_>>>()?;
    match results.filter(|it| it.iter().map(|it| it.ty).eq(wanted)) {
        Some(results) => {
            Ok(signature.give_back(code, &Vec::from_iter(results.iter().map(|it| it.name()))))
        }
        None => Err(format!("no such function of libdevice is translated for `{ty}`").into()),
    }
}

/// The result of a function of `math.h` or one of CUDA's like them, or none for one that has none.
fn of_floats<'c>(name: &str, arguments: &[Val<'c>]) -> Option<Vec<Val<'c>>> {
    let (is_rough, name) = name.strip_prefix("fast_").map_or((false, name), |rest| (true, rest));
    let &x = arguments.first()?;
    let name = match (x.ty, name) {
        (F32, _) => name.strip_suffix('f')?,
        (F64, "isnand" | "isinfd" | "isfinited" | "signbitd") => &name[..name.len() - 1],
        (F64, _) => name,
        _ => return None,
    };
    let types = Vec::from_iter(arguments.iter().map(|it| it.ty));
    if types.iter().any(|&it| it != x.ty) {
        return with_others(name, arguments, &types[1..]);
    }
    let (code, size) = (x.code, || x.apply("fabs"));
    Some(vec![match (name, arguments) {
        _ if Math::named(name).is_some_and(|it| it.arity() == arguments.len()) => {
            let has_intrinsic =
                ["cos", "exp", "exp10", "log", "log10", "log2", "pow", "sin", "tan"];
            floats::library(name, arguments, is_rough && has_intrinsic.contains(&name))
        }
        ("ceil" | "fabs" | "floor" | "nearbyint" | "rint" | "round" | "sqrt" | "trunc", [_]) => {
            x.apply(name)
        }
        ("copysign", &[_, y]) => x.with(name, y),
        ("fmin", &[_, y]) => x.with("minimumnum", y),
        ("fmax", &[_, y]) => x.with("maximumnum", y),
        ("fdim", &[_, y]) => (x - y).unless(x.is("ole", y), 0),
        ("fma", &[_, y, z]) => x.fma(y, z),
        ("rsqrt", [_]) => code.number(x.ty, 1.0) / x.apply("sqrt"),
        ("llround", [_]) => code.intrinsic(Ty::Int(64), "fptosi.sat", &[x.apply("round")]),
        ("isnan", [_]) => x.is_nan().to(32),
        ("isinf", [_]) => size().is("oeq", f64::INFINITY).to(32),
        ("finite" | "isfinite", [_]) => size().is("olt", f64::INFINITY).to(32),
        ("signbit", [_]) => x.as_int().is("slt", 0).to(32),
        ("ilogb", [_]) => (split(x).1 - 1)
            .unless(x.is("ueq", 0), i32::MIN)
            .unless(size().is("oeq", f64::INFINITY), i32::MAX),
        ("logb", [_]) => (split(x).1 - 1)
            .cast("sitofp", x.ty)
            .unless(x.is("oeq", 0), f64::NEG_INFINITY)
            .unless(size().is("ueq", f64::INFINITY), size()),
        _ => {
            let wide = Vec::from_iter(arguments.iter().map(|it| it.convert(F64)));
            special_functions::compute(name, &wide)?.convert(x.ty)
        }
    }])
}

/// The same for those whose later arguments, of the types `others`, are integers or pointers.
fn with_others<'c>(name: &str, arguments: &[Val<'c>], others: &[Ty]) -> Option<Vec<Val<'c>>> {
    let (x, second) = (arguments[0], arguments[1]);
    Some(match (name, others) {
        ("ldexp" | "scalbn", [Ty::Int(32)]) => vec![x.with("ldexp", second)],
        ("powi", [Ty::Int(32)]) => {
            let operands = [x.convert(F64), second.cast("sitofp", F64)];
            vec![floats::library("pow", &operands, false).convert(x.ty)]
        }
        ("frexp", [Ty::Pointer(_)]) => {
            let (fraction, power) = split(x);
            second.store(power);
            vec![fraction]
        }
        ("modf", [Ty::Pointer(_)]) => {
            let whole = x.apply("trunc");
            second.store(whole);
            vec![(x - whole).unless(x.is("oeq", whole), 0).with("copysign", x)]
        }
        ("sincos" | "sincospi", [Ty::Pointer(_), Ty::Pointer(_)]) => {
            let end = format!("{}{}", &name["sincos".len()..], if x.ty == F32 { "f" } else { "" });
            second.store(of_floats(&format!("sin{end}"), &[x])?[0]);
            arguments[2].store(of_floats(&format!("cos{end}"), &[x])?[0]);
            Vec::new()
        }
        _ => return None,
    })
}
