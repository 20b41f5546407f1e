func.func @fill(%out: memref<6xi32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %shared = arith.constant 128 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c3, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1)
             dynamic_shared_memory_size %shared {
    %i = gpu.global_id x
    %blocks = arith.index_cast %gx : index to i32
    memref.store %blocks, %out[%i] : memref<6xi32>
    gpu.terminator
  }
  return
}
