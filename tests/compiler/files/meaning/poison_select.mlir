// The side of a `select` that is poison is zero too.
// build: sm_80
// code: selp
// build: cpu
// run: run 1 4 x=9
// gives: y 9 0 0 0
gpu.module @m {
  gpu.func @run(%y: memref<4xi32>, %x: i32) kernel {
    %c0 = arith.constant 0 : index
    %poison = ub.poison : i32
    %t = gpu.thread_id x
    %is_first = arith.cmpi eq, %t, %c0 : index
    %value = arith.select %is_first, %x, %poison : i32
    memref.store %value, %y[%t] : memref<4xi32>
    gpu.return
  }
}
