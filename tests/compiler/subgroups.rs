//! What every lane gets from each subgroup op, at both sizes, also where lanes are missing.

use std::collections::BTreeMap;

use gpukernel::Launch;

use crate::compilation::Compilation;
use crate::launch::launch;

crate::tests![of_32_lanes, of_64_lanes];

/// One thread's view of a block.
#[derive(Clone, Copy)]
struct Thread {
    index: usize,
    block: usize,
    size: usize,
}

fn value(thread: usize) -> i64 {
    (thread as i64 * 37) % 101 - 40
}

impl Thread {
    fn lane(self) -> usize {
        self.index % self.size
    }

    /// The threads of this subgroup.
    fn peers(self) -> impl Iterator<Item = usize> {
        let first = self.index - self.lane();
        first..self.block.min(first + self.size)
    }

    /// The value of a lane, or -1 if it is outside the subgroup.
    fn of_lane(self, lane: usize) -> i64 {
        if lane < self.size { value(self.index - self.lane() + lane) } else { -1 }
    }

    fn sum(self, takes_part: impl Fn(usize) -> bool) -> i64 {
        self.peers().filter(|&peer| takes_part(peer)).map(value).sum()
    }
}

/// Code that makes `%r` of the thread's `%v` and index `%t`, and what that is.
type Case = (&'static str, fn(Thread) -> i64);

/// For blocks of whole subgroups. `%r` is -1 where a shuffle says that it is not valid.
const SHUFFLES: &[Case] = &[
    ("gpu.shuffle xor %v, %three, %size : i32", |it| it.of_lane(it.lane() ^ 3)),
    ("gpu.shuffle up %v, %three, %size : i32", |it| it.of_lane(it.lane().wrapping_sub(3))),
    ("gpu.shuffle down %v, %three, %size : i32", |it| it.of_lane(it.lane() + 3)),
    ("gpu.shuffle idx %v, %three, %size : i32", |it| it.of_lane(3)),
    ("gpu.shuffle down %v, %three, %eight : i32", |it| {
        if it.lane() < 5 { it.of_lane(it.lane() + 3) } else { -1 }
    }),
    (
        "gpu.rotate %v, 3, 8 : i32",
        |it| if it.lane() < 8 { it.of_lane((it.lane() + 3) % 8) } else { -1 },
    ),
];

const REDUCTIONS: &[Case] = &[
    ("%r = gpu.subgroup_reduce add %v : (i32) -> i32", |it| it.sum(|_| true)),
    ("%r = gpu.subgroup_reduce minsi %v uniform : (i32) -> i32", |it| {
        it.peers().map(value).min().unwrap()
    }),
    ("%r = gpu.subgroup_reduce add %v cluster(size = 4) : (i32) -> i32", |it| {
        it.sum(|peer| peer / 4 == it.index / 4)
    }),
    ("%r = gpu.subgroup_reduce add %v cluster(size = 4, stride = 2) : (i32) -> i32", |it| {
        it.sum(|peer| peer & !6 == it.index & !6)
    }),
    ("%r = gpu.all_reduce add %v uniform {} : (i32) -> i32", |it| (0..it.block).map(value).sum()),
    ("%r = gpu.all_reduce xor %v {} : (i32) -> i32", |it| {
        (0..it.block).map(value).fold(0, |a, b| a ^ b)
    }),
    // Wider than a word.
    (
        "%wide = arith.extsi %v : i32 to i64
         %shift = arith.constant 30 : i64
         %high = arith.shli %wide, %shift : i64
         %sum = gpu.subgroup_reduce add %high : (i64) -> i64
         %low = arith.shrsi %sum, %shift : i64
         %r = arith.trunci %low : i64 to i32",
        |it| it.sum(|_| true),
    ),
    // Each side of a branch on its own.
    (
        "%r = scf.if %is_third -> i32 {
           %sum = gpu.subgroup_reduce add %v : (i32) -> i32
           scf.yield %sum : i32
         } else {
           %first = gpu.subgroup_broadcast %v, first_active_lane : i32
           scf.yield %first : i32
         }",
        |it| match it.index % 3 {
            0 => it.sum(|peer| peer % 3 == 0),
            _ => value(it.peers().find(|peer| peer % 3 != 0).unwrap()),
        },
    ),
    // The lanes that are still in a loop, in a function that the loop calls.
    (
        "%r = scf.for %round = %c0 to %third step %c1 iter_args(%last = %v) -> i32 {
           %sum = func.call @sum(%v) : (i32) -> i32
           scf.yield %sum : i32
         }",
        |it| {
            if it.index % 3 == 0 {
                value(it.index)
            } else {
                it.sum(|peer| peer % 3 >= it.index % 3)
            }
        },
    ),
    // The same in unstructured code.
    (
        "cf.cond_br %is_third, ^some, ^done(%v : i32)
         ^some:
           %sum = gpu.subgroup_reduce add %v : (i32) -> i32
           cf.br ^done(%sum : i32)
         ^done(%r: i32):",
        |it| if it.index % 3 == 0 { it.sum(|peer| peer % 3 == 0) } else { value(it.index) },
    ),
    // A block's reduction again and again, with no thread running ahead.
    (
        "%c3 = arith.constant 3 : index
         %r = scf.for %round = %c0 to %c3 step %c1 iter_args(%last = %v) -> i32 {
           %most = gpu.all_reduce maxsi %last {} : (i32) -> i32
           %next = arith.addi %most, %v : i32
           scf.yield %next : i32
         }",
        |it| 3 * (0..it.block).map(value).max().unwrap() + value(it.index),
    ),
];

fn of_32_lanes() {
    check(32, "sm_70 gfx1100 cpu");
}

fn of_64_lanes() {
    check(64, "gfx942 gfx1100 cpu wave64=true");
}

fn kernel(number: usize, body: &str) -> String {
    format!(
        "gpu.func @k{number}(%x: memref<?xi32>) kernel {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %three = arith.constant 3 : i32
           %eight = arith.constant 8 : i32
           %invalid = arith.constant -1 : i32
           %lanes = gpu.subgroup_size : index
           %size = arith.index_cast %lanes : index to i32
           %column = gpu.thread_id x
           %row = gpu.thread_id y
           %t = affine.apply affine_map<()[x, y] -> (x + 2 * y)>()[%column, %row]
           %third = affine.apply affine_map<()[t] -> (t mod 3)>()[%t]
           %is_third = arith.cmpi eq, %third, %c0 : index
           %v = memref.load %x[%t] : memref<?xi32>
           {body}
           memref.store %r, %x[%t] : memref<?xi32>
           gpu.return
         }}\n"
    )
}

fn check(size: usize, build: &str) {
    let shuffles = SHUFFLES.iter().map(|(shuffle, model)| {
        (
            format!(
                "%moved, %is_valid = {shuffle}\n%r = arith.select %is_valid, %moved, %invalid : i32"
            ),
            model,
            &[128][..],
        )
    });
    let reductions =
        REDUCTIONS.iter().map(|(body, model)| (body.to_string(), model, &[2, 70, 128][..]));
    let cases: Vec<_> = shuffles.chain(reductions).collect();
    let kernels: String =
        cases.iter().enumerate().map(|(number, (body, ..))| kernel(number, body)).collect();
    let source = format!(
        "gpu.module @subgroups {{
           func.func @sum(%v: i32) -> i32 {{
             %sum = gpu.subgroup_reduce add %v : (i32) -> i32
             return %sum : i32
           }}
           {kernels}
         }}"
    );
    let modules = Compilation::new("subgroups.mlir", source, build).succeeds().on_cpu();
    let modules: Vec<_> = modules.into_iter().map(|(module, _)| module).collect();

    for (number, (body, model, blocks)) in cases.iter().enumerate() {
        for &block in *blocks {
            let values: Vec<_> = (0..block).map(|thread| value(thread).to_string()).collect();
            let values = values.join(",");
            let given = BTreeMap::from([("x", &*values)]);
            let launched = launch(
                &modules,
                &format!("k{number}"),
                Launch::new([1, 1, 1], [2, block / 2, 1]),
                &given,
            );
            launched.printed.unwrap_or_else(|error| panic!("{error}\n{body}"));
            let expected: Vec<_> =
                (0..block).map(|index| model(Thread { index, block, size }) as f64).collect();
            assert_eq!(launched.buffers["x"], expected, "in a block of {block}:\n{body}");
        }
    }
}
