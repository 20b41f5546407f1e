// Each thread runs the whole of a `linalg` op. The inputs count from 0.
// types: f16 bf16 f32 f64
#same = affine_map<(i) -> (i)>
gpu.module @linalg {
  // run: products 1 1 one=1
  // gives: c 11 14 29 41
  // gives: w 5 15
  // gives: dot 5
  gpu.func @products(%a: memref<2x3x!T>, %b: memref<3x2x!T>, %c: memref<2x2x!T>, %v: memref<3x!T>,
                     %w: memref<2x!T>, %dot: memref<!T>, %one: !T) kernel {
    linalg.fill ins(%one : !T) outs(%c : memref<2x2x!T>)
    linalg.matmul ins(%a, %b : memref<2x3x!T>, memref<3x2x!T>) outs(%c : memref<2x2x!T>)
    linalg.matvec ins(%a, %v : memref<2x3x!T>, memref<3x!T>) outs(%w : memref<2x!T>)
    linalg.dot ins(%v, %v : memref<3x!T>, memref<3x!T>) outs(%dot : memref<!T>)
    gpu.return
  }

  // run: shapes 1 1
  // gives: turned 0 3 1 4 2 5
  // gives: sums 3 13
  // gives: spread 3 3 13 13
  gpu.func @shapes(%a: memref<2x3x!T>, %turned: memref<3x2x!T>, %sums: memref<2x!T>, %spread: memref<2x2x!T>) kernel {
    linalg.transpose ins(%a : memref<2x3x!T>) outs(%turned : memref<3x2x!T>) permutation = [1, 0]
    linalg.reduce { arith.addf } ins(%a : memref<2x3x!T>) outs(%sums : memref<2x!T>) dimensions = [1]
    linalg.broadcast ins(%sums : memref<2x!T>) outs(%spread : memref<2x2x!T>) dimensions = [1]
    gpu.return
  }

  // run: elements 1 1 x=1,2,3 y=0,0,0
  // gives: y 4 17 38
  gpu.func @elements(%x: memref<?x!T>, %y: memref<?x!T>) kernel {
    linalg.copy ins(%x : memref<?x!T>) outs(%y : memref<?x!T>)
    linalg.elementwise kind=#linalg.elementwise_kind<add> ins(%x, %y : memref<?x!T>, memref<?x!T>) outs(%y : memref<?x!T>)
    linalg.map { arith.mulf } ins(%y, %y : memref<?x!T>, memref<?x!T>) outs(%y : memref<?x!T>)
    linalg.generic {indexing_maps = [#same], iterator_types = ["parallel"]} outs(%y : memref<?x!T>) {
    ^element(%old: !T):
      %i = linalg.index 0 : index
      %int = arith.index_cast %i : index to i32
      %place = arith.sitofp %int : i32 to !T
      %new = arith.addf %old, %place : !T
      linalg.yield %new : !T
    }
    gpu.return
  }

  // run: windows 1 1 smooth=0,0,0 pooled=0,0
  // gives: smooth 1 2 3
  // gives: pooled 1 3
  gpu.func @windows(%x: memref<4x!T>, %taps: memref<2x!T>, %smooth: memref<3x!T>,
                    %image: memref<1x4x1x!T>, %pooled: memref<1x2x1x!T>) kernel {
    linalg.conv_1d ins(%x, %taps : memref<4x!T>, memref<2x!T>) outs(%smooth : memref<3x!T>)
    linalg.pooling_nwc_max {strides = dense<2> : tensor<1xi64>, dilations = dense<1> : tensor<1xi64>}
        ins(%image, %taps : memref<1x4x1x!T>, memref<2x!T>) outs(%pooled : memref<1x2x1x!T>)
    gpu.return
  }

  // run: softmax 1 1 x=1,2,50,50
  // gives: y 0.268941 0.731059 0.5 0.5
  gpu.func @softmax(%x: memref<2x2x!T>, %y: memref<2x2x!T>) kernel {
    linalg.softmax dimension(1) ins(%x : memref<2x2x!T>) outs(%y : memref<2x2x!T>)
    gpu.return
  }
}
