// Target ids, generic chips, code object versions and sizes of block.
// build: gfx90a:sramecc+:xnack- gfx942:xnack+ gfx906
// code: max_flat_workgroup_size: 1024
// CHECK: max_flat_workgroup_size: 96
// code: reqd_workgroup_size:
// CHECK-NEXT: - 32
// CHECK-NEXT: - 3
// CHECK-NEXT: - 1
// code: amdhsa.version:
// CHECK-NEXT: - 1
// CHECK-NEXT: - 2
// code: hidden_group_size_x
// build: gfx9-generic gfx9-4-generic gfx10-1-generic gfx10-3-generic gfx11-generic gfx12-generic
// build: gfx942 abi=400
// code: amdhsa.version:
// CHECK-NEXT: - 1
// CHECK-NEXT: - 1
// build: gfx11-generic abi=500
// fails: 600
gpu.module @targets {
  gpu.func @open(%out: memref<index>) kernel {
    %width = gpu.block_dim x
    %blocks = gpu.grid_dim y
    %product = arith.muli %width, %blocks : index
    memref.store %product, %out[] : memref<index>
    gpu.return
  }
  gpu.func @known() kernel attributes {known_block_size = array<i32: 32, 3, 1>} {
    gpu.return
  }
}
