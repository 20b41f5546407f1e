// Masks, counters and casts.
// run: run 1 1 n=1
gpu.module @vector_bits {
  gpu.func @run(%x: memref<2x2xi16>, %n: index) kernel {
    %steps = vector.step : vector<3xindex>
    vector.print %steps : vector<3xindex>  // prints: ( 0, 1, 2 )
    %fixed = vector.constant_mask [1, 2] : vector<2x3xi1>
    vector.print %fixed : vector<2x3xi1>  // prints: ( ( 1, 1, 0 ), ( 0, 0, 0 ) )
    %open = vector.create_mask %n, %n : vector<2x3xi1>
    vector.print %open : vector<2x3xi1>  // prints: ( ( 1, 0, 0 ), ( 0, 0, 0 ) )

    %whole = vector.type_cast %x : memref<2x2xi16> to memref<vector<2x2xi16>>
    %halves = memref.load %whole[] : memref<vector<2x2xi16>>
    %words = vector.bitcast %halves : vector<2x2xi16> to vector<2x1xi32>
    vector.print %words : vector<2x1xi32>  // prints: ( ( 65536 ), ( 196610 ) )
    gpu.return
  }
}
