// Reductions and products, on ( ( 0, 1, 2 ), ( 3, 4, 5 ) ).
// types: f16 bf16 f32 f64
// run: run 1 1 n=2 one=1
#matmul = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}
#dot = {
  indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
  iterator_types = ["reduction"]
}
gpu.module @vector_math {
  gpu.func @run(%x: memref<2x3x!T>, %n: index, %one: !T) kernel {
    %c0 = arith.constant 0 : index
    %grid = vector.transfer_read %x[%c0, %c0], %one : memref<2x3x!T>, vector<2x3x!T>
    %row = vector.extract %grid[1] : vector<3x!T> from vector<2x3x!T>
    %sum = vector.reduction <add>, %row : vector<3x!T> into !T
    %product = vector.reduction <mul>, %row, %sum : vector<3x!T> into !T
    %most = vector.reduction <maximumf>, %row : vector<3x!T> into !T
    %least = vector.reduction <minnumf>, %row : vector<3x!T> into !T
    gpu.printf "%g %g %g %g\n", %sum, %product, %most, %least : !T, !T, !T, !T  // prints: 12 720 5 3
    %mask = vector.create_mask %n : vector<3xi1>
    %some = vector.mask %mask {
      %all = vector.reduction <add>, %row : vector<3x!T> into !T
      vector.yield %all : !T
    } : vector<3xi1> -> !T
    vector.print %some : !T  // prints: 7

    %ones = vector.broadcast %one : !T to vector<2x!T>
    %sums = vector.multi_reduction <add>, %grid, %ones [1] : vector<2x3x!T> to vector<2x!T>
    vector.print %sums : vector<2x!T>  // prints: ( 4, 13 )
    %total = vector.multi_reduction <maxnumf>, %grid, %one [0, 1] : vector<2x3x!T> to !T
    vector.print %total : !T  // prints: 5
    %running, %last = vector.scan <add>, %grid, %ones {inclusive = true, reduction_dim = 1} : vector<2x3x!T>, vector<2x!T>
    vector.print %running : vector<2x3x!T>  // prints: ( ( 0, 1, 3 ), ( 3, 7, 12 ) )
    %fused = vector.fma %grid, %grid, %grid : vector<2x3x!T>
    vector.print %fused : vector<2x3x!T>  // prints: ( ( 0, 2, 6 ), ( 12, 20, 30 ) )

    %outer = vector.outerproduct %ones, %sums : vector<2x!T>, vector<2x!T>
    %matrix = vector.contract #matmul %grid, %grid, %outer : vector<2x3x!T>, vector<2x3x!T> into vector<2x2x!T>
    vector.print %matrix : vector<2x2x!T>  // prints: ( ( 9, 27 ), ( 18, 63 ) )
    %dot = vector.contract #dot %row, %row, %one : vector<3x!T>, vector<3x!T> into !T
    vector.print %dot : !T  // prints: 51
    %part = vector.mask %mask { vector.contract #dot %row, %row, %one : vector<3x!T>, vector<3x!T> into !T } : vector<3xi1> -> !T
    vector.print %part : !T  // prints: 26
    gpu.return
  }
}
