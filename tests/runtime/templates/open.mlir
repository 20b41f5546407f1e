gpu.module @template {
  // out = [flag, n, rows[1, 2], window[1, 1]]
  gpu.func @gather(%flag: i8, %rows: memref<?x?xi32> {llvm.readonly}, %n: index,
                   %window: memref<?x2xi32, strided<[?, 3], offset: ?>> {llvm.readonly},
                   %out: memref<4xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %first = arith.extsi %flag : i8 to i32
    %second = arith.index_cast %n : index to i32
    %third = memref.load %rows[%c1, %c2] : memref<?x?xi32>
    %fourth = memref.load %window[%c1, %c1] : memref<?x2xi32, strided<[?, 3], offset: ?>>
    memref.store %first, %out[%c0] : memref<4xi32>
    memref.store %second, %out[%c1] : memref<4xi32>
    memref.store %third, %out[%c2] : memref<4xi32>
    memref.store %fourth, %out[%c3] : memref<4xi32>
    gpu.return
  }
}
