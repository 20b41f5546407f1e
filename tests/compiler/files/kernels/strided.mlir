// Only what a type leaves open is passed, and every slot is aligned.
// also build: sm_80 gfx942
// kernels: role:pointer,offset:8,size:8\},\{role:offset,offset:16,size:8\},\{role:\{size:1\},offset:24,size:8\},\{role:\{stride:0\},offset:32,size:8\}\]
// kernels: role:value,offset:48,size:16
gpu.module @strided {
  gpu.func @run(%flag: i1, %x: memref<4x?xf32, strided<[?, 1], offset: ?>>, %half: f16, %four: vector<4xf32>) kernel {
    %c1 = arith.constant 1 : index
    scf.if %flag {
      vector.store %four, %x[%c1, %c1] : memref<4x?xf32, strided<[?, 1], offset: ?>>, vector<4xf32>
    }
    gpu.return
  }
}
