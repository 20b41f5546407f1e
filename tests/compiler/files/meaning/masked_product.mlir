// The masks stay when AMD's multiplications of 24 bits are fused with an addition of 64.
// build: gfx942 gfx1100
// code: {{v_and_b32.*0xffffff|v_mul_u32_u24}}
// build: cpu
// run: run 1 1 x=16777219,16777221,7
// gives: x 22 16777221 7
gpu.module @m {
  gpu.func @run(%x: memref<3xi64>) kernel {
    %i = gpu.thread_id x
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %j = arith.addi %i, %c1 : index
    %k = arith.addi %i, %c2 : index
    %mask = arith.constant 0xffffff : i64
    %a = memref.load %x[%i] : memref<3xi64>
    %b = memref.load %x[%j] : memref<3xi64>
    %c = memref.load %x[%k] : memref<3xi64>
    %low_a = arith.andi %a, %mask : i64
    %low_b = arith.andi %b, %mask : i64
    %product = arith.muli %low_a, %low_b : i64
    %sum = arith.addi %product, %c : i64
    memref.store %sum, %x[%i] : memref<3xi64>
    gpu.return
  }
}
