// Two blocks of two threads bring -1, 1, 3 and 5.
// types: i8 i16 i32 i64
// run: run 2 2 x=9*2
// gives: x 10 -30 5 -1 -1 1 0 -1 -6
gpu.module @integer_atomics {
  gpu.func @run(%x: memref<3x3x!T>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %i = gpu.global_id x
    %odd = affine.apply affine_map<()[i] -> (2 * i - 1)>()[%i]
    %v = arith.index_cast %odd : index to !T
    memref.atomic_rmw addi %v, %x[%c0, %c0] : (!T, memref<3x3x!T>) -> !T
    memref.atomic_rmw muli %v, %x[%c0, %c1] : (!T, memref<3x3x!T>) -> !T
    memref.atomic_rmw maxs %v, %x[%c0, %c2] : (!T, memref<3x3x!T>) -> !T
    memref.atomic_rmw mins %v, %x[%c1, %c0] : (!T, memref<3x3x!T>) -> !T
    memref.atomic_rmw maxu %v, %x[%c1, %c1] : (!T, memref<3x3x!T>) -> !T
    memref.atomic_rmw minu %v, %x[%c1, %c2] : (!T, memref<3x3x!T>) -> !T
    memref.atomic_rmw andi %v, %x[%c2, %c0] : (!T, memref<3x3x!T>) -> !T
    memref.atomic_rmw ori %v, %x[%c2, %c1] : (!T, memref<3x3x!T>) -> !T
    memref.atomic_rmw xori %v, %x[%c2, %c2] : (!T, memref<3x3x!T>) -> !T
    gpu.return
  }
}
