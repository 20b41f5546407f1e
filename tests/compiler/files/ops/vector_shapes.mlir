// Moving elements within and between vectors.
// types: f16 bf16 f32 f64
// run: run 1 1 at=1
gpu.module @vector_shapes {
  gpu.func @run(%x: memref<8x!T>, %at: index) kernel {
    %c0 = arith.constant 0 : index
    %flat = vector.load %x[%c0] : memref<8x!T>, vector<6x!T>
    %grid = vector.shape_cast %flat : vector<6x!T> to vector<2x3x!T>
    %turned = vector.transpose %grid, [1, 0] : vector<2x3x!T> to vector<3x2x!T>
    vector.print %turned : vector<3x2x!T>  // prints: ( ( 0, 3 ), ( 1, 4 ), ( 2, 5 ) )
    %row = vector.extract %grid[1] : vector<3x!T> from vector<2x3x!T>
    %four = vector.extract %row[%at] : !T from vector<3x!T>
    %changed = vector.insert %four, %grid[0, %at] : !T into vector<2x3x!T>
    vector.print %changed : vector<2x3x!T>  // prints: ( ( 0, 4, 2 ), ( 3, 4, 5 ) )
    %some_row = vector.extract %turned[%at] : vector<2x!T> from vector<3x2x!T>
    vector.print %some_row : vector<2x!T>  // prints: ( 1, 4 )
    %doubled = vector.insert %row, %grid[%at] : vector<3x!T> into vector<2x3x!T>
    vector.print %doubled : vector<2x3x!T>  // prints: ( ( 0, 1, 2 ), ( 3, 4, 5 ) )
    %rows = vector.broadcast %row : vector<3x!T> to vector<2x3x!T>
    vector.print %rows : vector<2x3x!T>  // prints: ( ( 3, 4, 5 ), ( 3, 4, 5 ) )

    %right = vector.extract_strided_slice %grid {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]}
        : vector<2x3x!T> to vector<2x2x!T>
    %moved = vector.insert_strided_slice %right, %grid {offsets = [0, 0], strides = [1, 1]}
        : vector<2x2x!T> into vector<2x3x!T>
    vector.print %moved : vector<2x3x!T>  // prints: ( ( 1, 2, 2 ), ( 4, 5, 5 ) )
    %picked = vector.shuffle %right, %turned [4, 0] : vector<2x2x!T>, vector<3x2x!T>
    vector.print %picked : vector<2x2x!T>  // prints: ( ( 2, 5 ), ( 1, 2 ) )
    %zipped = vector.interleave %right, %picked : vector<2x2x!T> -> vector<2x4x!T>
    vector.print %zipped : vector<2x4x!T>  // prints: ( ( 1, 2, 2, 5 ), ( 4, 1, 5, 2 ) )
    %even, %odd = vector.deinterleave %zipped : vector<2x4x!T> -> vector<2x2x!T>
    %parts:4 = vector.to_elements %odd : vector<2x2x!T>
    %ends = vector.from_elements %parts#3, %parts#1 : vector<2x!T>
    vector.print %ends : vector<2x!T>  // prints: ( 2, 5 )

    %alone = vector.broadcast %four : !T to vector<!T>
    %again = vector.extract %alone[] : !T from vector<!T>
    vector.print %again : !T  // prints: 4
    gpu.return
  }
}
