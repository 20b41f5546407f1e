// Beside an op for warps, a subgroup has 32 lanes on every chip.
// build: gfx942 cpu wave64=true race-checks=true
// run: run 1 64
// gives: out 31*3203 3205 31*3303 3305
gpu.module @half_subgroups {
  gpu.func @run(%out: memref<64xi32>) kernel {
    %all = arith.constant -1 : i32
    %c1 = arith.constant 1 : i32
    %c31 = arith.constant 31 : i32
    %c32 = arith.constant 32 : i32
    %c100 = arith.constant 100 : i32
    %thread = gpu.thread_id x
    %lane_index = gpu.lane_id
    %id_index = gpu.subgroup_id : index
    %lane = arith.index_cast %lane_index : index to i32
    %id = arith.index_cast %id_index : index to i32

    %count = gpu.subgroup_reduce add %c1 : (i32) -> i32
    %hundreds = arith.addi %count, %id : i32
    %high = arith.muli %hundreds, %c100 : i32
    // The last lane has none above it, and so gets its own.
    %next, %valid = gpu.shuffle down %lane, %c1, %c32 : i32
    %step = arith.subi %next, %lane : i32
    %last = nvvm.shfl.sync idx %all, %lane, %c31, %c31 : i32 -> i32
    %is_last = arith.cmpi eq, %lane, %last : i32
    %c2 = arith.constant 2 : i32
    %c5 = arith.constant 5 : i32
    %mark = arith.select %is_last, %c5, %c2 : i32
    %low = arith.addi %mark, %step : i32
    %sum = arith.addi %high, %low : i32
    memref.store %sum, %out[%thread] : memref<64xi32>
    gpu.return
  }
}
