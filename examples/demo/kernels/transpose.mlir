// The extra column puts the elements of a column into different banks.
!tile = memref<16x17xf32, #gpu.address_space<workgroup>>

gpu.module @transpose {
  // y[j, i] = x[i, j], with a thread for each element of x. Going through a tile lets neighbouring
  // threads touch neighbouring elements of both.
  gpu.func @tiled(%x: memref<?x?xf32> {llvm.readonly, llvm.noalias},
                  %y: memref<?x?xf32> {llvm.noalias})
      workgroup(%tile: !tile)
      kernel attributes {known_block_size = array<i32: 16, 16, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %rows = memref.dim %x, %c0 : memref<?x?xf32>
    %columns = memref.dim %x, %c1 : memref<?x?xf32>
    %tx = gpu.thread_id x
    %ty = gpu.thread_id y
    %bx = gpu.block_id x
    %by = gpu.block_id y
    %left = arith.muli %bx, %c16 : index
    %top = arith.muli %by, %c16 : index

    %read_row = arith.addi %top, %ty : index
    %read_column = arith.addi %left, %tx : index
    %read_row_inside = arith.cmpi ult, %read_row, %rows : index
    %read_column_inside = arith.cmpi ult, %read_column, %columns : index
    %reads = arith.andi %read_row_inside, %read_column_inside : i1
    scf.if %reads {
      %value = memref.load %x[%read_row, %read_column] : memref<?x?xf32>
      memref.store %value, %tile[%ty, %tx] : !tile
    }
    gpu.barrier

    %row = arith.addi %top, %tx : index
    %column = arith.addi %left, %ty : index
    %row_inside = arith.cmpi ult, %row, %rows : index
    %column_inside = arith.cmpi ult, %column, %columns : index
    %writes = arith.andi %row_inside, %column_inside : i1
    scf.if %writes {
      %value = memref.load %tile[%tx, %ty] : !tile
      memref.store %value, %y[%column, %row] : memref<?x?xf32>
    }
    gpu.return
  }
}
