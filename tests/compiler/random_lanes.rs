//! Random kernels whose lanes work together, in MLIR and in CUDA. Optimised or not, they must give
//! on the cpu what a plain evaluation gives, and their GPU images must keep every store and atomic.

use std::fmt::Write;

use fastrand::Rng;
use gpukernel::{Argument, Launch};
use support::cpu;

use crate::compilation::Compilation;
use crate::random_kernels::seed;

crate::tests![mlir, cuda];

const KERNELS: usize = 12;
const STEPS: usize = 12;
const LANES: usize = 32;

/// How many values a lane starts with.
const INPUTS: usize = 3;

/// One 32-bit value of each lane, from two earlier ones, `a` and `b`.
#[derive(Clone, Copy)]
enum Step {
    /// `a * b + 1` in the lanes where `a < b`, and `b` in the others.
    Branch,
    /// `a << (b % 64)`.
    Shift,
    /// `a` as a float, times a factor, as a signed integer.
    Signed(i32),
    /// The same as an unsigned one.
    Unsigned(i32),
    /// A constant beyond any integer, as one.
    Folded(i32),
    /// `a` of the lane whose number differs in these bits.
    Butterfly(usize),
    /// `a` of the lane that `b` names.
    Pick,
    /// The lanes in which `a < b`.
    Vote,
    /// `a + b` of this lane. No other lane gives its variable a value.
    Lone(usize),
    /// What this lane alone draws from a counter.
    Ticket(usize),
}

type Kernel = Vec<(Step, [usize; 2])>;

fn mlir() {
    check("random.mlir", |kernels| format!("gpu.module @random {{\n{kernels}}}\n"), in_mlir);
}

fn cuda() {
    check("random.cu", str::to_owned, in_cuda);
}

fn check(name: &str, module: fn(&str) -> String, spell: fn(usize, &Kernel) -> String) {
    let mut rng = Rng::with_seed(seed());
    let kernels: Vec<_> = (0..KERNELS).map(|_| random(&mut rng)).collect();
    let texts: Vec<_> = kernels.iter().enumerate().map(|(at, it)| spell(at, it)).collect();
    let source = module(&texts.concat());
    for level in [0, 3] {
        let build = format!("sm_80 gfx1100 cpu opt-level={level} --emit=llvm-ir");
        let compilation = Compilation::new(name, &source, &build).succeeds();
        let (module, _) = &compilation.on_cpu()[0];
        for (number, kernel) in kernels.iter().enumerate() {
            let number_of = |_| if rng.bool() { rng.i32(..) } else { rng.i32(-40..40) };
            let inputs: Vec<_> = (0..INPUTS * LANES).map(number_of).collect();
            let given = module.device().upload(&inputs).unwrap();
            let mut results = module.device().upload(&[0; STEPS * LANES]).unwrap();
            let mut counter = module.device().upload(&[0]).unwrap();
            let arguments = [
                Argument::memory(&given),
                Argument::memory(&mut results),
                Argument::memory(&mut counter),
            ];
            cpu::launch(
                module,
                &format!("k{number}"),
                Launch::new([1, 1, 1], [LANES, 1, 1]),
                &arguments,
            )
            .unwrap();
            assert_eq!(
                results.download().unwrap(),
                evaluate(kernel, &inputs),
                "seed {}, level {level}:\n{}",
                seed(),
                texts[number]
            );
        }
        if level > 0 {
            for chip in ["sm_80", "gfx1100"] {
                let ir = compilation
                    .each_image(chip.parse().unwrap(), |image| compilation.llvm_ir(image));
                check_nothing_is_lost(&ir, &kernels);
            }
        }
    }
}

/// Where a value is undefined, LLVM drops its store, or the branch around the only lane that sets it.
fn check_nothing_is_lost(ir: &str, kernels: &[Kernel]) {
    for (number, kernel) in kernels.iter().enumerate() {
        let (_, rest) = ir.split_once(&format!(" @k{number}(")).unwrap();
        let (body, _) = rest.split_once("\n}\n").unwrap();
        let undefined = |line: &&str| {
            (line.contains(" phi ") || line.contains("store ") || line.contains("call "))
                && (line.contains("poison") || line.contains("undef "))
                && !line.contains("noundef ")
        };
        assert_eq!(body.lines().find(undefined), None, "seed {}:\n{body}", seed());
        assert!(body.matches("store i32").count() >= STEPS, "seed {}:\n{body}", seed());
        // The first block is what every lane runs.
        let (first, _) = body.split_once("\n  br ").unwrap_or((body, ""));
        let draws = kernel.iter().any(|(step, _)| matches!(step, Step::Ticket(_)));
        assert_eq!(body.contains("atomicrmw"), draws, "seed {}:\n{body}", seed());
        assert!(!first.contains("atomicrmw"), "seed {}:\n{body}", seed());
    }
}

fn random(rng: &mut Rng) -> Kernel {
    let step = |known| {
        let (lane, factor) = (rng.usize(..LANES), rng.choice([-4096, -1, 3, 1 << 20]).unwrap());
        let steps = [
            Step::Branch,
            Step::Shift,
            Step::Signed(factor),
            Step::Unsigned(factor),
            Step::Folded(factor),
            Step::Butterfly(lane),
            Step::Pick,
            Step::Vote,
            Step::Lone(lane),
            Step::Ticket(lane),
        ];
        (rng.choice(steps).unwrap(), [(); 2].map(|()| rng.usize(..known)))
    };
    (INPUTS..INPUTS + STEPS).map(step).collect()
}

/// Each step's value in each lane.
fn evaluate(kernel: &Kernel, inputs: &[i32]) -> Vec<i32> {
    let mut values: Vec<_> = inputs.chunks(LANES).map(<[i32]>::to_vec).collect();
    let mut tickets = 0;
    for &(step, operands) in kernel {
        let [a, b] = operands.map(|at| &values[at]);
        let value = |lane: usize| match step {
            Step::Branch if a[lane] < b[lane] => a[lane].wrapping_mul(b[lane]).wrapping_add(1),
            Step::Branch => b[lane],
            Step::Shift => a[lane].unbounded_shl(b[lane] as u32 % 64),
            Step::Signed(factor) => (a[lane] as f32 * factor as f32) as i32,
            Step::Unsigned(factor) => (a[lane] as f32 * factor as f32) as u32 as i32,
            Step::Folded(factor) => (1e12 * factor as f32) as i32,
            Step::Butterfly(bits) => a[lane ^ bits],
            Step::Pick => a[b[lane] as usize % LANES],
            Step::Vote => (0..LANES).fold(0, |bits, it| bits | i32::from(a[it] < b[it]) << it),
            Step::Lone(it) => a[it].wrapping_add(b[it]),
            Step::Ticket(_) => tickets,
        };
        values.push((0..LANES).map(value).collect());
        tickets += i32::from(matches!(step, Step::Ticket(_)));
    }
    values[INPUTS..].concat()
}

fn in_cuda(number: usize, kernel: &Kernel) -> String {
    let mut text = format!(
        "extern \"C\" __global__ void k{number}(const int *__restrict__ in, int *out, int *counter) {{
         int t = threadIdx.x, v0 = in[t], v1 = in[t + 32], v2 = in[t + 64];\n"
    );
    for (at, &(step, [a, b])) in (INPUTS..).zip(kernel) {
        let (v, a, b) = (format!("v{at}"), format!("v{a}"), format!("v{b}"));
        let lone = |lane, value| {
            format!("if (t == {lane}) {v} = {value}; {v} = __shfl_sync(~0u, {v}, {lane})")
        };
        let statements = match step {
            Step::Branch => format!("if ({a} < {b}) {v} = (unsigned){a} * {b} + 1; else {v} = {b}"),
            Step::Shift => format!("{v} = (unsigned){a} << ({b} & 63)"),
            Step::Signed(factor) => format!("{v} = (int)({a} * {factor}.0f)"),
            Step::Unsigned(factor) => format!("{v} = (unsigned)({a} * {factor}.0f)"),
            Step::Folded(factor) => format!("float f{at} = 1e12f * {factor}; {v} = (int)f{at}"),
            Step::Butterfly(bits) => format!("{v} = __shfl_xor_sync(~0u, {a}, {bits})"),
            Step::Pick => format!("{v} = __shfl_sync(~0u, {a}, {b} & 31)"),
            Step::Vote => format!("{v} = __ballot_sync(~0u, {a} < {b})"),
            Step::Lone(lane) => lone(lane, format!("(unsigned){a} + {b}")),
            Step::Ticket(lane) => lone(lane, "atomicAdd(counter, 1)".to_owned()),
        };
        writeln!(text, "int {v}; {statements}; out[t + {}] = {v};", (at - INPUTS) * LANES).unwrap();
    }
    text + "}\n"
}

fn in_mlir(number: usize, kernel: &Kernel) -> String {
    let (inputs, outputs) = (format!("memref<{INPUTS}x32xi32>"), format!("memref<{STEPS}x32xi32>"));
    let mut text = format!(
        "gpu.func @k{number}(%in: {inputs} {{llvm.readonly, llvm.noalias}}, %out: {outputs}, %counter: memref<i32>) kernel {{
         %t = gpu.thread_id x
         %lane = arith.index_cast %t : index to i32\n"
    );
    for number in (0..=32).chain([63]) {
        writeln!(text, "%c{number} = arith.constant {number} : i32\n%i{number} = arith.constant {number} : index").unwrap();
    }
    for at in 0..INPUTS {
        writeln!(text, "%v{at} = memref.load %in[%i{at}, %t] : {inputs}").unwrap();
    }
    for (at, &(step, [a, b])) in (INPUTS..).zip(kernel) {
        let (a, b) = (format!("%v{a}"), format!("%v{b}"));
        let below = format!("%below = arith.cmpi slt, {a}, {b} : i32");
        let cast = |float: &str, factor: i32, sign: char| {
            format!(
                "%float = {float}
             %factor = arith.constant {factor}.0 : f32
             %product = arith.mulf %float, %factor : f32
             %r = arith.fpto{sign}i %product : f32 to i32"
            )
        };
        let float = format!("arith.sitofp {a} : i32 to f32");
        let lone = |lane, value: &str| {
            format!(
                "%is_it = arith.cmpi eq, %lane, %c{lane} : i32
             %own = scf.if %is_it -> i32 {{ %set = {value} scf.yield %set : i32 }}
                    else {{ %unset = ub.poison : i32 scf.yield %unset : i32 }}
             %r, %valid = gpu.shuffle idx %own, %c{lane}, %c32 : i32"
            )
        };
        let body = match step {
            Step::Branch => format!(
                "{below}
                 %r = scf.if %below -> i32 {{
                   %product = arith.muli {a}, {b} : i32
                   %sum = arith.addi %product, %c1 : i32
                   scf.yield %sum : i32
                 }} else {{ scf.yield {b} : i32 }}"
            ),
            Step::Shift => {
                format!("%by = arith.andi {b}, %c63 : i32\n%r = arith.shli {a}, %by : i32")
            }
            Step::Signed(factor) => cast(&float, factor, 's'),
            Step::Unsigned(factor) => cast(&float, factor, 'u'),
            Step::Folded(factor) => cast("arith.constant 1.0e12 : f32", factor, 's'),
            Step::Butterfly(bits) => {
                format!("%r, %valid = gpu.shuffle xor {a}, %c{bits}, %c32 : i32")
            }
            Step::Pick => format!(
                "%from = arith.andi {b}, %c31 : i32\n%r, %valid = gpu.shuffle idx {a}, %from, %c32 : i32"
            ),
            Step::Vote => format!(
                "{below}
                 %flag = arith.extui %below : i1 to i32
                 %bit = arith.shli %flag, %lane : i32
                 %r = gpu.subgroup_reduce or %bit : (i32) -> i32"
            ),
            Step::Lone(lane) => lone(lane, &format!("arith.addi {a}, {b} : i32")),
            Step::Ticket(lane) => {
                lone(lane, "memref.atomic_rmw addi %c1, %counter[] : (i32, memref<i32>) -> i32")
            }
        };
        writeln!(
            text,
            "%v{at} = scf.execute_region -> i32 {{\n{body}\nscf.yield %r : i32 }}
             memref.store %v{at}, %out[%i{}, %t] : {outputs}",
            at - INPUTS
        )
        .unwrap();
    }
    text + "gpu.return }\n"
}
