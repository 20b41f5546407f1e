// Two blocks of two threads bring 1, 2, 3 and 4, in global and in shared memory.
// types: f16 bf16 f32 f64
// run: run 2 2 x=8*2
// gives: x 12 48 4 1 4 1 32 10
#shared = #gpu.address_space<workgroup>
gpu.module @float_atomics {
  gpu.func @run(%x: memref<2x4x!T>) workgroup(%local: memref<!T, #shared>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %i = gpu.global_id x
    %count = arith.addi %i, %c1 : index
    %int = arith.index_cast %count : index to i32
    %v = arith.sitofp %int : i32 to !T
    memref.atomic_rmw addf %v, %x[%c0, %c0] : (!T, memref<2x4x!T>) -> !T
    memref.atomic_rmw mulf %v, %x[%c0, %c1] : (!T, memref<2x4x!T>) -> !T
    memref.atomic_rmw maximumf %v, %x[%c0, %c2] : (!T, memref<2x4x!T>) -> !T
    memref.atomic_rmw minimumf %v, %x[%c0, %c3] : (!T, memref<2x4x!T>) -> !T
    memref.atomic_rmw maxnumf %v, %x[%c1, %c0] : (!T, memref<2x4x!T>) -> !T
    memref.atomic_rmw minnumf %v, %x[%c1, %c1] : (!T, memref<2x4x!T>) -> !T
    memref.generic_atomic_rmw %x[%c1, %c2] : memref<2x4x!T> {
    ^update(%current: !T):
      %twice = arith.addf %current, %current : !T
      memref.atomic_yield %twice : !T
    }

    %one = arith.constant 1.0 : !T
    memref.atomic_rmw assign %one, %local[] : (!T, memref<!T, #shared>) -> !T
    gpu.barrier
    %half = arith.constant 0.5 : !T
    memref.atomic_rmw addf %half, %local[] : (!T, memref<!T, #shared>) -> !T
    gpu.barrier
    %two = memref.load %local[] : memref<!T, #shared>
    memref.atomic_rmw addf %two, %x[%c1, %c3] : (!T, memref<2x4x!T>) -> !T
    gpu.return
  }
}
