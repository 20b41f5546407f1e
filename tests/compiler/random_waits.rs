//! Random kernels with barriers and subgroup operations in loops and branches. Split into loops over
//! their threads, they must give what they give unoptimised, as fibers, and show no race.

use fastrand::Rng;
use gpukernel::{Argument, Launch};
use support::cpu;

use crate::compilation::Compilation;
use crate::random_kernels::seed;

crate::tests![split_or_not];

const KERNELS: usize = 8;
const BLOCKS: [[u32; 3]; 6] = [[64, 1, 1], [37, 1, 1], [8, 8, 2], [32, 3, 1], [5, 3, 5], [1, 1, 1]];

/// Which threads come to a statement together, but for those that have returned.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Company {
    Any,
    Subgroup,
    Block,
}

fn statements(rng: &mut Rng, company: Company, depth: u32) -> String {
    (0..rng.usize(1..=2 + depth as usize)).map(|_| statement(rng, company, depth) + "\n").collect()
}

fn statement(rng: &mut Rng, company: Company, depth: u32) -> String {
    let ([a, b, c], n) = ([(); 3].map(|()| format!("v{}", rng.u8(0..3))), rng.u32(1..32));
    let (among, differs) = match rng.u8(0..4) {
        0 => (Company::Any, format!("({b} >> 3)")),
        1 => (Company::Subgroup, "(t / 32 + u)".to_owned()),
        _ => (Company::Block, "(u + blockIdx.x)".to_owned()),
    };
    let inner = if among < company { among } else { company };
    let body = |rng: &mut Rng| statements(rng, inner, depth - 1);
    match rng.u8(0..16) {
        0 | 1 if depth > 0 => {
            format!("if ({differs} % 3) {{\n{}}} else {{\n{}}}", body(rng), body(rng))
        }
        2 | 3 if depth > 0 => {
            let rounds = format!("unsigned i = 0, end = {differs} % 4; i < end; i++");
            format!("for ({rounds}) {{\n{a} += i;\n{}}}", body(rng))
        }
        4 | 5 if company == Company::Block => format!(
            "cells[t] = {b}; __syncthreads(); {a} += cells[(t + {n}) % threads]; __syncthreads();"
        ),
        6 if company == Company::Block => format!("u = u * 5 + {n}; __syncthreads();"),
        7 if company > Company::Any => format!("{a} += __shfl_xor_sync(~0u, {b}, {n});"),
        8 if company > Company::Any => format!("{a} ^= __shfl_sync(~0u, {b}, {c} % 32);"),
        9 if company > Company::Any => format!("{a} += __ballot_sync(~0u, {b} & {n});"),
        10 if company > Company::Any => format!("{a} -= __shfl_down_sync(~0u, {b}, {n});"),
        11 => format!("own[{b} % 4] += {c}; {a} += own[{c} % 4];"),
        12 if rng.bool() => format!("if ({b} % 7 == 0) {{ *out = {a}; return; }}"),
        _ => format!("{a} = {b} * {} + ({c} >> 2);", 2 * n + 1),
    }
}

fn kernel(rng: &mut Rng, number: usize) -> String {
    // Without y and z, a group's threads are one row.
    let position = match rng.bool() {
        true => "(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x",
        false => "threadIdx.x",
    };
    format!(
        "extern \"C\" __global__ void k{number}(unsigned *out, unsigned u) {{
           __shared__ unsigned cells[128];
           unsigned t = {position}, threads = blockDim.x * blockDim.y * blockDim.z;
           unsigned v0 = t * 2654435761u, v1 = t + u, v2 = u, own[4] = {{1, 2, 3, t}};
           out += blockIdx.x * 128 + t;
           cells[t] = 0;
           __syncthreads();
           {}*out = v0 ^ v1 * 3 ^ v2 * 5 ^ u;
         }}\n",
        statements(rng, Company::Block, 3)
    )
}

fn split_or_not() {
    let mut rng = Rng::with_seed(seed());
    let kernels: Vec<_> = (0..KERNELS).map(|number| kernel(&mut rng, number)).collect();
    let builds = ["cpu opt-level=0", "cpu bounds-checks=false", "cpu race-checks=true"];
    let modules = builds
        .map(|build| Compilation::new("waits.cu", kernels.concat(), build).succeeds().on_cpu());
    for (number, text) in kernels.iter().enumerate() {
        for block in BLOCKS.into_iter().filter(|it| it[1] == 1 || text.contains("threadIdx.y")) {
            let start = rng.u32(..);
            let [fibers, split, checked] = modules.each_ref().map(|modules| {
                let mut out = modules[0].0.device().zeros::<u32>(3 * 128).unwrap();
                let arguments = [Argument::memory(&mut out), Argument::value(&start)];
                let outcome = cpu::launch(
                    &modules[0].0,
                    &format!("k{number}"),
                    Launch::new([3, 1, 1], block),
                    &arguments,
                );
                outcome
                    .unwrap_or_else(|error| panic!("seed {}, {block:?}: {error}\n{text}", seed()));
                out.download().unwrap()
            });
            assert!(split == fibers && checked == fibers, "seed {}, {block:?}:\n{text}", seed());
        }
    }
}
