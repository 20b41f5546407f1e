// Lane 0 sees the lanes' shares as one vector, and hands out another.
// build: sm_80 gfx1100 cpu
// build: gfx942
// fails: spans 32 lanes, but a subgroup of this target has 64
// run: run 1 32
// gives: x 496 497 498 499
gpu.module @lane_zero {
  gpu.func @run(%x: memref<32xf32>) kernel {
    %lane = gpu.lane_id
    %own = vector.load %x[%lane] : memref<32xf32>, vector<1xf32>
    %share = gpu.warp_execute_on_lane_0(%lane)[32] args(%own : vector<1xf32>) -> (vector<1xf32>) {
    ^whole(%all: vector<32xf32>):
      %sum = vector.reduction <add>, %all : vector<32xf32> into f32
      %sums = vector.broadcast %sum : f32 to vector<32xf32>
      %more = arith.addf %all, %sums : vector<32xf32>
      gpu.yield %more : vector<32xf32>
    }
    vector.store %share, %x[%lane] : memref<32xf32>, vector<1xf32>
    gpu.return
  }
}
