// Vectors whose elements do not lie side by side in memory, and factors narrower than their sum.
gpu.module @vector_layouts {
  // A memref has a byte for each boolean, where a vector has a bit.
  // run: booleans 1 1 x=1,0,0,1,1
  // gives: x 1 1 0 0 1
  gpu.func @booleans(%x: memref<?xi1>, %one: index) kernel {
    %c0 = arith.constant 0 : index
    %four = vector.load %x[%c0] : memref<?xi1>, vector<4xi1>
    vector.print %four : vector<4xi1>  // prints: ( 1, 0, 0, 1 )
    vector.store %four, %x[%one] : memref<?xi1>, vector<4xi1>
    gpu.return
  }

  // run: strided 1 1 pad=-1
  // gives: x 2 1 6 3 4
  gpu.func @strided(%x: memref<8xf32>, %one: index, %pad: f32) kernel {
    %c0 = arith.constant 0 : index
    %even = memref.subview %x[0] [4] [2] : memref<8xf32> to memref<4xf32, strided<[2]>>
    %on = arith.constant dense<[[true, false], [true, false]]> : vector<2x2xi1>
    %at = arith.constant dense<[[0, 9], [2, 9]]> : vector<2x2xi32>
    %pads = vector.broadcast %pad : f32 to vector<2x2xf32>
    %read = vector.transfer_read %even[%one], %pad : memref<4xf32, strided<[2]>>, vector<4xf32>
    vector.print %read : vector<4xf32>  // prints: ( 2, 4, 6, -1 )
    %spread = vector.expandload %x[%one], %on, %pads : memref<8xf32>, vector<2x2xi1>, vector<2x2xf32> into vector<2x2xf32>
    vector.print %spread : vector<2x2xf32>  // prints: ( ( 1, -1 ), ( 2, -1 ) )
    %picked = vector.gather %even[%one] [%at], %on, %pads
        : memref<4xf32, strided<[2]>>, vector<2x2xi32>, vector<2x2xi1>, vector<2x2xf32> into vector<2x2xf32>
    vector.compressstore %even[%c0], %on, %picked : memref<4xf32, strided<[2]>>, vector<2x2xi1>, vector<2x2xf32>
    gpu.return
  }

  // run: mixed 1 1 a=100,-100,3,4
  gpu.func @mixed(%a: vector<4xi8>, %one: i32) kernel {
    %dot = vector.contract {
      indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
      iterator_types = ["reduction"]
    } %a, %a, %one : vector<4xi8>, vector<4xi8> into i32
    vector.print %dot : i32  // prints: 20026
    %grid = vector.shape_cast %a : vector<4xi8> to vector<2x2xi8>
    %zeros = math.ctlz %grid : vector<2x2xi8>
    vector.print %zeros : vector<2x2xi8>  // prints: ( ( 1, 0 ), ( 6, 5 ) )
    %low, %high = arith.mulsi_extended %grid, %grid : vector<2x2xi8>
    vector.print %high : vector<2x2xi8>  // prints: ( ( 39, 39 ), ( 0, 0 ) )
    gpu.return
  }
}
