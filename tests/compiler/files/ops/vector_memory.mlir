// Loads and stores of vectors, on buffers that count from 0.
// types: f16 bf16 f32 f64
gpu.module @vector_memory {
  // run: masked 1 1 x=0,1,2,3,4,5,6,7 mask=1,0,1,0 pad=-1
  // gives: x 0 1 7 3 5 5 7 6
  gpu.func @masked(%x: memref<?x!T>, %mask: vector<4xi32>, %pad: !T) kernel {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c5 = arith.constant 5 : index
    %c6 = arith.constant 6 : index
    %on = arith.trunci %mask : vector<4xi32> to vector<4xi1>
    %pads = vector.broadcast %pad : !T to vector<4x!T>
    %at = arith.constant dense<[7, 99, 5, 99]> : vector<4xindex>

    %a = vector.maskedload %x[%c5], %on, %pads : memref<?x!T>, vector<4xi1>, vector<4x!T> into vector<4x!T>
    vector.print %a : vector<4x!T>  // prints: ( 5, -1, 7, -1 )
    %b = vector.expandload %x[%c6], %on, %pads : memref<?x!T>, vector<4xi1>, vector<4x!T> into vector<4x!T>
    vector.print %b : vector<4x!T>  // prints: ( 6, -1, 7, -1 )
    %c = vector.gather %x[%c0] [%at], %on, %pads : memref<?x!T>, vector<4xindex>, vector<4xi1>, vector<4x!T> into vector<4x!T>
    vector.print %c : vector<4x!T>  // prints: ( 7, -1, 5, -1 )

    vector.maskedstore %x[%c2], %on, %c : memref<?x!T>, vector<4xi1>, vector<4x!T>
    vector.compressstore %x[%c5], %on, %a : memref<?x!T>, vector<4xi1>, vector<4x!T>
    %last = arith.constant dense<[7, 99, 6, 99]> : vector<4xi32>
    vector.scatter %x[%c0] [%last], %on, %b : memref<?x!T>, vector<4xi32>, vector<4xi1>, vector<4x!T>
    gpu.return
  }

  // run: transfers 1 1 pad=-1 three=3
  // gives: x 0 1 2 3 4 5 6 7 8 9 10 1 12 13 14 2
  gpu.func @transfers(%x: memref<?x?x!T>, %pad: !T, %three: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %corner = vector.transfer_read %x[%three, %c2], %pad : memref<?x?x!T>, vector<2x3x!T>
    vector.print %corner : vector<2x3x!T>  // prints: ( ( 14, 15, -1 ), ( -1, -1, -1 ) )
    %turned = vector.transfer_read %x[%c0, %c1], %pad {permutation_map = affine_map<(i, j) -> (j, i)>}
        : memref<?x?x!T>, vector<2x2x!T>
    vector.print %turned : vector<2x2x!T>  // prints: ( ( 1, 5 ), ( 2, 6 ) )
    %column = vector.transfer_read %x[%c2, %c1], %pad {permutation_map = affine_map<(i, j) -> (i)>}
        : memref<?x?x!T>, vector<3x!T>
    vector.print %column : vector<3x!T>  // prints: ( 9, 13, -1 )
    %spread = vector.transfer_read %x[%c1, %c0], %pad {permutation_map = affine_map<(i, j) -> (0, j)>, in_bounds = [true, true]}
        : memref<?x?x!T>, vector<2x2x!T>
    vector.print %spread : vector<2x2x!T>  // prints: ( ( 4, 5 ), ( 4, 5 ) )
    %mask = vector.create_mask %c1, %c2 : vector<2x3xi1>
    %some = vector.mask %mask { vector.transfer_read %x[%c0, %c0], %pad : memref<?x?x!T>, vector<2x3x!T> }
        : vector<2x3xi1> -> vector<2x3x!T>
    vector.print %some : vector<2x3x!T>  // prints: ( ( 0, 1, -1 ), ( -1, -1, -1 ) )
    vector.transfer_write %turned, %x[%c2, %three] : vector<2x2x!T>, memref<?x?x!T>
    gpu.return
  }

  // run: tiles 1 1 pad=-1
  // gives: x 5 6 2 3 9 10 6 7 15 9 10 0
  gpu.func @tiles(%x: memref<4x4x!T>, %pad: !T) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %at = arith.constant dense<[[15, 0], [3, 12]]> : vector<2x2xindex>
    %on = arith.constant dense<[[true, true], [false, true]]> : vector<2x2xi1>
    %pads = vector.broadcast %pad : !T to vector<2x2x!T>
    %picked = vector.gather %x[%c0, %c0] [%at], %on, %pads
        : memref<4x4x!T>, vector<2x2xindex>, vector<2x2xi1>, vector<2x2x!T> into vector<2x2x!T>
    vector.print %picked : vector<2x2x!T>  // prints: ( ( 15, 0 ), ( -1, 12 ) )

    %tile = vector.load %x[%c1, %c1] : memref<4x4x!T>, vector<2x2x!T>
    vector.store %tile, %x[%c0, %c0] : memref<4x4x!T>, vector<2x2x!T>
    %to = arith.constant dense<[[8, 11], [9, 12]]> : vector<2x2xindex>
    vector.scatter %x[%c0, %c0] [%to], %on, %picked
        : memref<4x4x!T>, vector<2x2xindex>, vector<2x2xi1>, vector<2x2x!T>
    gpu.return
  }
}
