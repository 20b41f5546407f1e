// Every target. x[i] = 63 - x[i], for whole numbers from 0 to 63.
// also build: gfx942
// ir: {{alloca .*addrspace\(5\)}}
// run: run 1 3 x=0,1,63
// gives: x 63 62 0
gpu.module @stack_array {
  gpu.func @run(%x: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %v = memref.load %x[%i] : memref<?xf32>
    %c1 = arith.constant 1 : index
    %c63 = arith.constant 63 : index
    %c64 = arith.constant 64 : index
    %table = memref.alloca() : memref<64xf32>
    scf.for %j = %c0 to %c64 step %c1 {
      %back = arith.subi %c63, %j : index
      %int = arith.index_cast %back : index to i32
      %f = arith.sitofp %int : i32 to f32
      memref.store %f, %table[%j] : memref<64xf32>
    }
    %whole = arith.fptosi %v : f32 to i32
    %at = arith.index_cast %whole : i32 to index
    %r = memref.load %table[%at] : memref<64xf32>
    memref.store %r, %x[%i] : memref<?xf32>
    gpu.return
  }
}
