//! Random kernels, whose results on the cpu must equal a plain evaluation here, bit for bit, and
//! which must assemble for both vendors. `GPUKERNEL_TEST_SEED` tries others.

mod numbers;

use std::env;
use std::fmt::Write;

use fastrand::Rng;
use gpukernel::{Argument, Launch};
use support::cpu;

use self::numbers::Kind;
use crate::compilation::Compilation;

crate::tests![integers, floats];

const KERNELS_PER_KIND: usize = 4;
const STEPS: usize = 14;
const THREADS: usize = 200;

fn integers() {
    check(&[8, 16, 32, 64].map(Kind::Integer));
}

fn floats() {
    check(&[Kind::F16, Kind::Bf16, Kind::F32, Kind::F64]);
}

/// One value of a kernel, from three earlier ones.
struct Step {
    operation: &'static str,
    operands: [usize; 3],
    shape: Shape,
}

enum Shape {
    Plain,
    /// The operation if the first operand is below the second, and else the third.
    Branch,
    /// The operation on its own result, as often as the thread's index modulo 4 says.
    Loop,
}

pub(crate) fn seed() -> u64 {
    env::var("GPUKERNEL_TEST_SEED").map_or(1, |seed| seed.parse().unwrap())
}

fn check(kinds: &[Kind]) {
    let seed = seed();
    let mut rng = Rng::with_seed(seed);
    let kinds = kinds.iter().flat_map(|&kind| [kind; KERNELS_PER_KIND]);
    let kernels: Vec<_> = kinds.map(|kind| (kind, steps(kind, &mut rng))).collect();
    let texts: Vec<_> = kernels
        .iter()
        .enumerate()
        .map(|(number, (kind, steps))| text(number, *kind, steps))
        .collect();
    let source = format!("gpu.module @random {{\n{}}}\n", texts.concat());
    let (module, _) =
        &Compilation::new("random.mlir", source, "sm_80 gfx942 gfx1100 cpu").succeeds().on_cpu()[0];

    for (number, (kind, steps)) in kernels.iter().enumerate() {
        let inputs: Vec<_> = (0..3 * THREADS).map(|_| kind.random(&mut rng) as i64).collect();
        let given = module.device().upload(&inputs).unwrap();
        let mut results = module.device().upload(&[0_i64; STEPS * THREADS]).unwrap();
        let arguments = [Argument::memory(&given), Argument::memory(&mut results)];
        cpu::launch(
            module,
            &format!("k{number}"),
            Launch::new([1, 1, 1], [THREADS, 1, 1]),
            &arguments,
        )
        .unwrap();
        let results = results.download().unwrap();

        for (thread, (inputs, results)) in inputs.chunks(3).zip(results.chunks(STEPS)).enumerate() {
            let mut values: Vec<_> = inputs.iter().map(|&bits| bits as u64).collect();
            for (step, &found) in steps.iter().zip(results) {
                let expected = evaluate(*kind, step, &values, thread);
                let at = values.len();
                assert!(
                    kind.same(found as u64, expected),
                    "seed {seed}: %v{at} is {found:x}, not {expected:x}, after {values:x?} in\n{}",
                    texts[number]
                );
                values.push(expected);
            }
        }
    }
}

fn steps(kind: Kind, rng: &mut Rng) -> Vec<Step> {
    let step = |known: usize| Step {
        operation: rng.choice(kind.operations()).unwrap(),
        operands: [(); 3].map(|()| rng.usize(..known)),
        shape: match rng.u8(..6) {
            0 => Shape::Branch,
            1 => Shape::Loop,
            _ => Shape::Plain,
        },
    };
    (3..3 + STEPS).map(step).collect()
}

fn evaluate(kind: Kind, step: &Step, values: &[u64], thread: usize) -> u64 {
    let [a, b, c] = step.operands.map(|at| values[at]);
    match step.shape {
        Shape::Branch if !kind.is_below(a, b) => c,
        Shape::Plain | Shape::Branch => kind.apply(step.operation, [a, b, c]),
        Shape::Loop => (0..thread % 4).fold(a, |a, _| kind.apply(step.operation, [a, b, c])),
    }
}

fn text(number: usize, kind: Kind, steps: &[Step]) -> String {
    let (ty, word) = (kind.name(), format!("i{}", kind.bits()));
    let (narrow, widen) =
        if kind.bits() == 64 { ("bitcast", "bitcast") } else { ("trunci", "extui") };
    let mut text = format!(
        "gpu.func @k{number}(%in: memref<{THREADS}x3xi64> {{llvm.readonly}}, %out: memref<{THREADS}x{STEPS}xi64>) kernel {{
         %t = gpu.thread_id x
         %rounds = affine.apply affine_map<()[t] -> (t mod 4)>()[%t]
         {}\n",
        kind.constants()
    );
    for at in 0..3 {
        writeln!(
            text,
            "%i{at} = arith.constant {at} : index
             %wide{at} = memref.load %in[%t, %i{at}] : memref<{THREADS}x3xi64>
             %bits{at} = arith.{narrow} %wide{at} : i64 to {word}
             %v{at} = arith.bitcast %bits{at} : {word} to {ty}"
        )
        .unwrap();
    }
    for (at, step) in (3..).zip(steps) {
        let [a, b, c] = step.operands.map(|operand| format!("%v{operand}"));
        let body = |a: &str| {
            format!("{{\n{}\nscf.yield %r : {ty} }}", kind.spell(step.operation, [a, &b, &c]))
        };
        let value = match step.shape {
            Shape::Plain => format!("scf.execute_region -> {ty} {}", body(&a)),
            Shape::Branch => {
                format!("scf.if %below{at} -> {ty} {} else {{ scf.yield {c} : {ty} }}", body(&a))
            }
            Shape::Loop => format!(
                "scf.for %i = %i0 to %rounds step %i1 iter_args(%a = {a}) -> {ty} {}",
                body("%a")
            ),
        };
        writeln!(
            text,
            "%below{at} = {}, {a}, {b} : {ty}
             %v{at} = {value}
             %bits{at} = arith.bitcast %v{at} : {ty} to {word}
             %wide{at} = arith.{widen} %bits{at} : {word} to i64
             %i{at} = arith.constant {} : index
             memref.store %wide{at}, %out[%t, %i{at}] : memref<{THREADS}x{STEPS}xi64>",
            kind.comparison(),
            at - 3
        )
        .unwrap();
    }
    text + "gpu.return }\n"
}
