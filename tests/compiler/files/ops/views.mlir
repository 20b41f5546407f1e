// Views of a buffer that counts from 0.
// types: f16 f64
gpu.module @views {
  // run: reshaped 1 1 x=0,1,2,3,4,5,6,7,8,9,10,11 one=1
  gpu.func @reshaped(%x: memref<?x!T>, %one: index) kernel {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %rows = memref.expand_shape %x [[0, 1]] output_shape [%c3, 4] : memref<?x!T> into memref<?x4x!T>
    %a = memref.load %rows[%c2, %one] : memref<?x4x!T>
    vector.print %a : !T  // prints: 9
    %flat = memref.collapse_shape %rows [[0, 1]] : memref<?x4x!T> into memref<?x!T>
    %length = memref.dim %flat, %c0 : memref<?x!T>
    vector.print %length : index  // prints: 12
    %rank = memref.rank %rows : memref<?x4x!T>
    vector.print %rank : index  // prints: 2

    %turned = memref.transpose %rows (i, j) -> (j, i) : memref<?x4x!T> to memref<4x?x!T, strided<[1, 4]>>
    %b = memref.load %turned[%c2, %one] : memref<4x?x!T, strided<[1, 4]>>
    vector.print %b : !T  // prints: 6
    %column = memref.subview %rows[%one, 3] [2, 1] [1, 1] : memref<?x4x!T> to memref<2x!T, strided<[4], offset: ?>>
    %c = memref.load %column[%one] : memref<2x!T, strided<[4], offset: ?>>
    vector.print %c : !T  // prints: 11
    %base, %offset, %size, %stride = memref.extract_strided_metadata %column
        : memref<2x!T, strided<[4], offset: ?>> -> memref<!T>, index, index, index
    gpu.printf "%d %d %d\n", %offset, %size, %stride : index, index, index  // prints: 7 2 4

    %backwards = memref.reinterpret_cast %x to offset: [11], sizes: [12], strides: [-1]
        : memref<?x!T> to memref<12x!T, strided<[-1], offset: 11>>
    %d = memref.load %backwards[%one] : memref<12x!T, strided<[-1], offset: 11>>
    vector.print %d : !T  // prints: 10

    %shape = memref.alloca() : memref<2xindex>
    %c6 = arith.constant 6 : index
    memref.store %c6, %shape[%c0] : memref<2xindex>
    memref.store %c2, %shape[%one] : memref<2xindex>
    %pairs = memref.reshape %x(%shape) : (memref<?x!T>, memref<2xindex>) -> memref<?x?x!T>
    %e = memref.load %pairs[%c2, %one] : memref<?x?x!T>
    vector.print %e : !T  // prints: 5
    gpu.return
  }

  // run: cast 1 1 x=0,1,2,3 one=1
  gpu.func @cast(%x: memref<?x!T>, %y: memref<?x!T>, %one: index) kernel {
    %left, %right = memref.distinct_objects %x, %y : memref<?x!T>, memref<?x!T>
    %aligned = memref.assume_alignment %left, 16 : memref<?x!T>
    %unranked = memref.cast %aligned : memref<?x!T> to memref<*x!T>
    %four = memref.cast %unranked : memref<*x!T> to memref<4x!T>
    %global = memref.memory_space_cast %four : memref<4x!T> to memref<4x!T, #gpu.address_space<global>>
    memref.prefetch %right[%one], read, locality<3>, data : memref<?x!T>
    %a = memref.load %global[%one] : memref<4x!T, #gpu.address_space<global>>
    vector.print %a : !T  // prints: 1

    %address = memref.extract_aligned_pointer_as_index %x : memref<?x!T> -> index
    %c15 = arith.constant 15 : index
    %low = arith.andi %address, %c15 : index
    vector.print %low : index  // prints: 0
    gpu.return
  }

  // run: copy 1 1
  // gives: y 0 1 2 3 4 0 1 7 8 2 3 11
  gpu.func @copy(%x: memref<2x2x!T>, %y: memref<?x?x!T>) kernel {
    %middle = memref.subview %y[1, 1] [2, 2] [1, 1] : memref<?x?x!T> to memref<2x2x!T, strided<[?, 1], offset: ?>>
    memref.copy %x, %middle : memref<2x2x!T> to memref<2x2x!T, strided<[?, 1], offset: ?>>
    gpu.return
  }
}
