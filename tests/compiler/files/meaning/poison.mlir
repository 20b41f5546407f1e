// What only lane 0 computes reaches every lane, though all could have loaded it.
// build: sm_80
// code: shfl.sync.idx
// build: gfx942 gfx1100
// no ir: {{phi.*(poison|undef)}}
// code: {{v_readlane|v_readfirstlane|ds_bpermute}}
// build: cpu
// run: shuffle 1 32 x=32*4
// gives: y 32*5
gpu.module @poison {
  gpu.func @shuffle(%x: memref<?xf32> {llvm.readonly, llvm.noalias}, %y: memref<?xf32> {llvm.noalias}) kernel {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0 : i32
    %lanes = gpu.subgroup_size : index
    %width = arith.index_cast %lanes : index to i32
    %lane = gpu.lane_id
    %first = arith.cmpi eq, %lane, %c0 : index
    %own = scf.if %first -> f32 {
      %one = arith.constant 1.0 : f32
      %v = memref.load %x[%c0] : memref<?xf32>
      %sum = arith.addf %v, %one : f32
      scf.yield %sum : f32
    } else {
      %none = ub.poison : f32
      scf.yield %none : f32
    }
    %r, %valid = gpu.shuffle idx %own, %zero, %width : f32
    %t = gpu.thread_id x
    memref.store %r, %y[%t] : memref<?xf32>
    gpu.return
  }
}
