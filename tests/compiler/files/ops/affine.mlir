// run: run 1 1 n=7
gpu.module @affine {
  gpu.func @run(%x: memref<16xf32>, %n: index) kernel {
    %mixed = affine.apply affine_map<()[n] -> ((-n) mod 3 + (-n) floordiv 2 + n ceildiv 2)>()[%n]
    vector.print %mixed : index  // prints: 2
    %least = affine.min affine_map<()[n] -> (n, 5)>()[%n]
    vector.print %least : index  // prints: 5
    %most = affine.max affine_map<()[n] -> (n, 5)>()[%n]
    %row, %column = affine.delinearize_index %most into (4, 3) : index, index
    gpu.printf "%d %d\n", %row, %column : index, index  // prints: 2 1
    %turned = affine.linearize_index [%column, %row] by (3, 4) : index
    vector.print %turned : index  // prints: 6

    // gives: x 0 1 4 3 16 5 36 7 0 1 4 3 12
    affine.for %i = 0 to %n {
      affine.prefetch %x[%i], read, locality<3>, data : memref<16xf32>
      affine.if affine_set<(i) : (i mod 2 == 0)>(%i) {
        %value = affine.load %x[%i] : memref<16xf32>
        %square = arith.mulf %value, %value : f32
        affine.store %square, %x[%i] : memref<16xf32>
      }
    }
    %four = affine.vector_load %x[0] : memref<16xf32>, vector<4xf32>
    affine.vector_store %four, %x[8] : memref<16xf32>, vector<4xf32>
    %sum = affine.parallel (%i) = (0) to (4) reduce ("addf") -> f32 {
      %value = affine.load %x[%i] : memref<16xf32>
      affine.yield %value : f32
    }
    vector.print %sum : f32  // prints: 8
    gpu.return
  }
}
