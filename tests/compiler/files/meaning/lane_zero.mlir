// What only lane 0 computes reaches every lane, though all could have loaded it.
// build: sm_80
// code: shfl.sync.idx
// build: gfx1100
// no ir: {{phi.*(poison|undef)}}
// code: {{v_readlane|v_readfirstlane|ds_bpermute}}
// build: cpu
// run: run 1 32 x=32*4
// gives: y 32*5
gpu.module @m {
  gpu.func @run(%x: memref<32xf32> {llvm.readonly, llvm.noalias}, %y: memref<32xf32> {llvm.noalias}) kernel {
    %lane = gpu.lane_id
    %r = gpu.warp_execute_on_lane_0(%lane)[32] -> (f32) {
      %c0 = arith.constant 0 : index
      %one = arith.constant 1.0 : f32
      %v = memref.load %x[%c0] : memref<32xf32>
      %sum = arith.addf %v, %one : f32
      gpu.yield %sum : f32
    }
    memref.store %r, %y[%lane] : memref<32xf32>
    gpu.return
  }
}
