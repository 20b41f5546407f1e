!tile = memref<16x16xf32, #gpu.address_space<workgroup>>

gpu.module @blas {
  // y = a * x + y, with a thread for each element of y.
  gpu.func @saxpy(%a: f32,
                  %x: memref<?xf32> {llvm.readonly, llvm.noalias},
                  %y: memref<?xf32> {llvm.noalias}) kernel {
    %c0 = arith.constant 0 : index
    %length = memref.dim %y, %c0 : memref<?xf32>
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %length : index
    scf.if %inside {
      %xi = memref.load %x[%i] : memref<?xf32>
      %yi = memref.load %y[%i] : memref<?xf32>
      %product = arith.mulf %a, %xi : f32
      %sum = arith.addf %product, %yi : f32
      memref.store %sum, %y[%i] : memref<?xf32>
    }
    gpu.return
  }

  // c = a * b, with a thread for each element of c. A block walks along a's rows and b's columns,
  // and shares one tile of each at a time.
  gpu.func @matmul(%a: memref<?x?xf32> {llvm.readonly, llvm.noalias},
                   %b: memref<?x?xf32> {llvm.readonly, llvm.noalias},
                   %c: memref<?x?xf32> {llvm.noalias})
      workgroup(%a_tile: !tile, %b_tile: !tile)
      kernel attributes {known_block_size = array<i32: 16, 16, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %zero = arith.constant 0.0 : f32
    %rows = memref.dim %c, %c0 : memref<?x?xf32>
    %columns = memref.dim %c, %c1 : memref<?x?xf32>
    %depth = memref.dim %a, %c1 : memref<?x?xf32>
    %tx = gpu.thread_id x
    %ty = gpu.thread_id y
    %column = gpu.global_id x
    %row = gpu.global_id y
    %row_inside = arith.cmpi ult, %row, %rows : index
    %column_inside = arith.cmpi ult, %column, %columns : index

    %total = scf.for %start = %c0 to %depth step %c16 iter_args(%outer = %zero) -> f32 {
      %a_column = arith.addi %start, %tx : index
      %a_column_inside = arith.cmpi ult, %a_column, %depth : index
      %a_inside = arith.andi %row_inside, %a_column_inside : i1
      %a_value = scf.if %a_inside -> f32 {
        %value = memref.load %a[%row, %a_column] : memref<?x?xf32>
        scf.yield %value : f32
      } else {
        scf.yield %zero : f32
      }
      %b_row = arith.addi %start, %ty : index
      %b_row_inside = arith.cmpi ult, %b_row, %depth : index
      %b_inside = arith.andi %b_row_inside, %column_inside : i1
      %b_value = scf.if %b_inside -> f32 {
        %value = memref.load %b[%b_row, %column] : memref<?x?xf32>
        scf.yield %value : f32
      } else {
        scf.yield %zero : f32
      }
      memref.store %a_value, %a_tile[%ty, %tx] : !tile
      memref.store %b_value, %b_tile[%ty, %tx] : !tile
      gpu.barrier

      %next = scf.for %k = %c0 to %c16 step %c1 iter_args(%inner = %outer) -> f32 {
        %left = memref.load %a_tile[%ty, %k] : !tile
        %right = memref.load %b_tile[%k, %tx] : !tile
        %product = arith.mulf %left, %right : f32
        %sum = arith.addf %inner, %product : f32
        scf.yield %sum : f32
      }
      gpu.barrier
      scf.yield %next : f32
    }

    %inside = arith.andi %row_inside, %column_inside : i1
    scf.if %inside {
      memref.store %total, %c[%row, %column] : memref<?x?xf32>
    }
    gpu.return
  }
}
