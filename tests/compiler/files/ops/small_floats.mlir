// 8-bit floats: every one survives the way through f32 and f64, and others round to nearest even.
gpu.module @small_floats {
  // run: e4m3 1 256
  // gives: changed 256*0
  // run: e4m3 1 1 x=1.0625,1.1875,-18.5,1e6,0.003,-1e-30,464,nan
  // gives: x 1 1.25 -18 nan 0.00390625 -0 448 nan
  gpu.func @e4m3(%x: memref<?xf32>, %changed: memref<256xi1>) kernel {
    %t = gpu.thread_id x
    %byte = arith.index_cast %t : index to i8
    %small = arith.bitcast %byte : i8 to f8E4M3FN
    %double = arith.extf %small : f8E4M3FN to f64
    %again = arith.truncf %double : f64 to f8E4M3FN
    %bits = arith.bitcast %again : f8E4M3FN to i8
    %differs = arith.cmpi ne, %bits, %byte : i8
    %is_number = arith.cmpf ord, %double, %double : f64
    %is_changed = arith.andi %differs, %is_number : i1
    memref.store %is_changed, %changed[%t] : memref<256xi1>

    affine.if affine_set<()[t] : (t == 0)>()[%t] {
      %all = affine.vector_load %x[0] : memref<?xf32>, vector<8xf32>
      %narrow = arith.truncf %all : vector<8xf32> to vector<8xf8E4M3FN>
      %wide = arith.extf %narrow : vector<8xf8E4M3FN> to vector<8xf32>
      affine.vector_store %wide, %x[0] : memref<?xf32>, vector<8xf32>
    }
    gpu.return
  }

  // run: e5m2 1 256
  // gives: changed 256*0
  // run: e5m2 1 1 x=1.0625,1.1875,-18.5,1e6,1e-05,-1e-30,61439,nan
  // gives: x 1 1.25 -20 inf 1.52588e-05 -0 57344 nan
  gpu.func @e5m2(%x: memref<?xf32>, %changed: memref<256xi1>) kernel {
    %t = gpu.thread_id x
    %byte = arith.index_cast %t : index to i8
    %small = arith.bitcast %byte : i8 to f8E5M2
    %double = arith.extf %small : f8E5M2 to f64
    %again = arith.truncf %double : f64 to f8E5M2
    %bits = arith.bitcast %again : f8E5M2 to i8
    %differs = arith.cmpi ne, %bits, %byte : i8
    %is_number = arith.cmpf ord, %double, %double : f64
    %is_changed = arith.andi %differs, %is_number : i1
    memref.store %is_changed, %changed[%t] : memref<256xi1>

    affine.if affine_set<()[t] : (t == 0)>()[%t] {
      %all = affine.vector_load %x[0] : memref<?xf32>, vector<8xf32>
      %narrow = arith.truncf %all : vector<8xf32> to vector<8xf8E5M2>
      %wide = arith.extf %narrow : vector<8xf8E5M2> to vector<8xf32>
      affine.vector_store %wide, %x[0] : memref<?xf32>, vector<8xf32>
    }
    gpu.return
  }

  // run: e4m3_fnuz 1 256
  // gives: changed 256*0
  // run: e4m3_fnuz 1 1 x=1.0625,1.1875,-18.5,1e6,0.003,-1e-30,247,nan
  // gives: x 1 1.25 -18 nan 0.00292969 0 240 nan
  gpu.func @e4m3_fnuz(%x: memref<?xf32>, %changed: memref<256xi1>) kernel {
    %t = gpu.thread_id x
    %byte = arith.index_cast %t : index to i8
    %small = arith.bitcast %byte : i8 to f8E4M3FNUZ
    %double = arith.extf %small : f8E4M3FNUZ to f64
    %again = arith.truncf %double : f64 to f8E4M3FNUZ
    %bits = arith.bitcast %again : f8E4M3FNUZ to i8
    %differs = arith.cmpi ne, %bits, %byte : i8
    %is_number = arith.cmpf ord, %double, %double : f64
    %is_changed = arith.andi %differs, %is_number : i1
    memref.store %is_changed, %changed[%t] : memref<256xi1>

    affine.if affine_set<()[t] : (t == 0)>()[%t] {
      %all = affine.vector_load %x[0] : memref<?xf32>, vector<8xf32>
      %narrow = arith.truncf %all : vector<8xf32> to vector<8xf8E4M3FNUZ>
      %wide = arith.extf %narrow : vector<8xf8E4M3FNUZ> to vector<8xf32>
      affine.vector_store %wide, %x[0] : memref<?xf32>, vector<8xf32>
    }
    gpu.return
  }

  // run: e5m2_fnuz 1 256
  // gives: changed 256*0
  // run: e5m2_fnuz 1 1 x=1.0625,1.1875,-18.5,1e6,1e-05,-1e-30,61439,nan
  // gives: x 1 1.25 -20 nan 7.62939e-06 0 57344 nan
  gpu.func @e5m2_fnuz(%x: memref<?xf32>, %changed: memref<256xi1>) kernel {
    %t = gpu.thread_id x
    %byte = arith.index_cast %t : index to i8
    %small = arith.bitcast %byte : i8 to f8E5M2FNUZ
    %double = arith.extf %small : f8E5M2FNUZ to f64
    %again = arith.truncf %double : f64 to f8E5M2FNUZ
    %bits = arith.bitcast %again : f8E5M2FNUZ to i8
    %differs = arith.cmpi ne, %bits, %byte : i8
    %is_number = arith.cmpf ord, %double, %double : f64
    %is_changed = arith.andi %differs, %is_number : i1
    memref.store %is_changed, %changed[%t] : memref<256xi1>

    affine.if affine_set<()[t] : (t == 0)>()[%t] {
      %all = affine.vector_load %x[0] : memref<?xf32>, vector<8xf32>
      %narrow = arith.truncf %all : vector<8xf32> to vector<8xf8E5M2FNUZ>
      %wide = arith.extf %narrow : vector<8xf8E5M2FNUZ> to vector<8xf32>
      affine.vector_store %wide, %x[0] : memref<?xf32>, vector<8xf32>
    }
    gpu.return
  }
}
