// The last thread of the last block prints where it is.
// also build: gfx1100 cpu wave64=true
// also build: gfx90a abi=400
// run: run 2,3,4 5,6,7
gpu.module @positions {
  gpu.func @run() kernel {
    %x = gpu.global_id x
    %y = gpu.global_id y
    %z = gpu.global_id z
    %left = affine.apply affine_map<()[x, y, z] -> (9 + 17 + 27 - x - y - z)>()[%x, %y, %z]
    %c0 = arith.constant 0 : index
    %is_last = arith.cmpi eq, %left, %c0 : index
    scf.if %is_last {
      %thread = gpu.thread_id y
      %block = gpu.block_id z
      %width = gpu.block_dim z
      %blocks = gpu.grid_dim y
      gpu.printf "%d %d %d %d\n", %thread, %block, %width, %blocks : index, index, index, index  // prints: 5 3 7 3
      %lane = gpu.lane_id
      %subgroup = gpu.subgroup_id : index
      %size = gpu.subgroup_size : index
      %count = gpu.num_subgroups : index
      // prints on 32: 17 6 32 7
      // prints on 64: 17 3 64 4
      gpu.printf "%d %d %d %d\n", %lane, %subgroup, %size, %count : index, index, index, index
    }
    gpu.return
  }
}
