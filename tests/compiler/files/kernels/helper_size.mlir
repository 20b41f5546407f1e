// No launch checks the size that a device function states, so nothing assumes it.
gpu.module @helper_size {
  func.func @width() -> index attributes {gpu.known_block_size = array<i32: 2, 1, 1>} {
    %width = gpu.block_dim x
    return %width : index
  }

  // run: run 1 4
  // gives: x 4*4
  gpu.func @run(%x: memref<4xindex>) kernel {
    %t = gpu.thread_id x
    %width = func.call @width() : () -> index
    memref.store %width, %x[%t] : memref<4xindex>
    gpu.return
  }
}
